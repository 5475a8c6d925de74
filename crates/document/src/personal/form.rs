use crate::Kind;

/// A kind of personal datum that its spelling, or the words before it, give away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Card,
    CardExpiry,
    SecurityCode,
    Iban,
    Account,
    Routing,
    SortCode,
    Bic,
    Wallet,
    Ipv4,
    Ipv6,
    Mac,
    Phone,
    Ssn,
    Itin,
    Ein,
    Nino,
    Nhs,
    CanadianSin,
    Aadhaar,
    IndianPan,
    Cpf,
    Cnpj,
    /// A Spanish DNI or NIE.
    Dni,
    AustralianTfn,
    DutchBsn,
    Pesel,
    Personnummer,
    CodiceFiscale,
    FrenchNir,
    GermanTaxId,
    Nric,
    ChineseId,
    Curp,
    /// Announced as a national or a tax number, of whatever country.
    NationalId,
    TaxId,
    Passport,
    DrivingLicence,
    Plate,
    MedicalRecord,
    Postcode,
    Pin,
    Password,
    ApiKey,
    Username,
    /// Only ever a cue: the dates themselves are found with the other values.
    BirthDate,
}

impl Form {
    pub fn kind(self) -> Kind {
        match self {
            Self::Phone => Kind::Phone,
            Self::BirthDate | Self::CardExpiry => Kind::Date,
            _ => Kind::Identifier,
        }
    }
}
