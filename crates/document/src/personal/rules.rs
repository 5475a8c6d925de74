//! How each form is spelled, and what else it takes to believe it.

use std::sync::LazyLock;

use regex::Regex;

use self::Needs::{DirectCue, Doubt, NearCue, NoDenial, Nothing};
use super::checksums::{self as sums, digits};
use super::form::Form::{self, *};
use super::phones;
use crate::english::personal::EXTENSION;

/// What a spelling needs beside its check.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Needs {
    /// Next to nothing else is spelled so.
    Nothing,
    /// It stands unless the text calls it something else.
    NoDenial,
    NearCue,
    DirectCue,
    /// It is what a direct cue says, though it fails the form's check.
    Doubt,
}

pub struct Rule {
    pub form: Form,
    pub needs: Needs,
    pub pattern: Regex,
    pub check: Check,
}

type Check = fn(&str) -> bool;
/// In a pattern, `~` is a space or a dash, and `¤` hides a digit.
type Row = (Form, Needs, &'static str, Check);

fn any(_: &str) -> bool {
    true
}

fn has_digits<const LEAST: usize, const MOST: usize>(value: &str) -> bool {
    (LEAST..=MOST).contains(&digits(value).len())
}

fn is_masked_card(value: &str) -> bool {
    let hidden = value.chars().filter(|c| "*xX•●#".contains(*c)).count();
    hidden >= 4 && (14..=19).contains(&(hidden + digits(value).len()))
}

/// Sixteen digits end a card, so that an expiry or a code after it is left off.
fn is_card_length(value: &str) -> bool {
    has_digits::<13, 16>(value) || (has_digits::<17, 19>(value) && !value.contains(' '))
}

/// It has enough digits to be no word, and is no date.
fn is_code(value: &str) -> bool {
    let lengths: Vec<usize> = value.split('-').map(str::len).collect();
    has_digits::<4, 24>(value) && value.len() >= 5 && !matches!(lengths[..], [4, 2, 2] | [2, 2, 4])
}

fn is_plate(value: &str) -> bool {
    has_digits::<1, 6>(value) && value.contains(char::is_alphabetic) && value.len() >= 5
}

/// Wide gaps and a wrapped line may part the groups of a number that has a checksum.
const CARD_IN_FOURS: &str = r"\d{4}(?:(?:~|[.\n_]| [|-] )\d{4}){3}(?:~\d{3})?|\d{13,19}";
const CARD_IN_ANY_GROUPS: &str = r"\d(?:(?:~|\.)?\d){12,18}";
const IBAN: &str = r"[A-Za-z]{2} ?\d{2}(?:(?:~|[.\n]| \| )?[A-Za-z0-9]){11,30}";
const NINE_DIGITS: &str = r"\d{3}(?:~|\.)?\d{2}(?:~|\.)?\d{4}|\d{3}~\d{3}~\d{3}";
const IN_THREES: &str = r"\d{3}(?:~|\.)?\d{3}(?:~|\.)?\d{3}";
const NINO: &str = r"(?i)[a-z]{2}~?\d{2}~?\d{2}~?\d{2}(?:~?[a-d])?";
const DNI: &str = r"(?i)(?:\d{2}|[xyz]-?\d)\.?\d{3}\.?\d{3}-?[a-z]";
const PREFIXED_KEY: &str = r"(?:[spr]k[-_]|gh[opsu]_|github_pat_|xox[abp]-|AIza)[\w-]{16,200}";
const CODE: &str = concat!(
    r"(?:[A-Z]{1,3} |[A-Za-z]{1,6}-)?[A-Za-z]{0,9}\d[A-Za-z0-9]{0,19}",
    r"(?:[-./][A-Za-z0-9]{1,12}| \d{2,8}){0,5}",
);

const MONEY: &[Row] = &[
    (Card, Nothing, CARD_IN_FOURS, sums::card),
    (Card, Nothing, r"\d{4}~\d{6}~\d{4,5}", sums::card),
    (Card, NoDenial, r"\d{3,8}(?:~\d{1,12}){1,5}", sums::card),
    (Card, NearCue, CARD_IN_ANY_GROUPS, sums::card),
    (Card, NoDenial, r"(?:\d{4}~?\d{0,2})?(?:¤~?){4,15}\d{4,5}", is_masked_card),
    (Card, NearCue, r"(?:¤~?){2,15}\d{4}", any),
    (Card, Doubt, CARD_IN_ANY_GROUPS, is_card_length),
    (CardExpiry, DirectCue, r"[01]?\d ?[/-] ?(?:20)?\d{2}", any),
    (SecurityCode, DirectCue, r"\d{3,4}", any),
    (Iban, Nothing, IBAN, sums::iban),
    (Iban, Doubt, IBAN, sums::has_iban_length),
    (Iban, Doubt, r"[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?\d{1,3})?", is_code),
    (Routing, NearCue, IN_THREES, sums::routing),
    (Routing, Doubt, IN_THREES, any),
    (SortCode, DirectCue, r"\d{2}~?\d{2}~?\d{2}|\d{3}~\d{3}", any),
    (Bic, DirectCue, r"[A-Z]{6}[A-Z0-9]{2}(?:[A-Z0-9]{3})?", any),
    (Wallet, NoDenial, r"0x[0-9a-fA-F]{40}|bc1[a-z0-9]{25,60}", any),
    (Wallet, NearCue, r"[13][a-km-zA-HJ-NP-Z1-9]{25,34}", any),
    (Account, DirectCue, r"(?:[A-Z]{1,5}-?)?\d{2,20}(?:~\d{2,12}){0,4}|¤{2,14}~?\d{4}", is_code),
];

const PHONES: &[Row] = &[
    (Phone, Nothing, r"\(?\+ ?[1-9](?:\)?(?:~|[./])?\(?\d){7,16}", phones::is_international),
    (Phone, NoDenial, r"00 ?[1-9]\d{0,2}(?:~\(?\d{1,10}\)?){1,6}", phones::is_international),
    (Phone, Nothing, r"(?:1~?)?\(\d{2,5}\)~?\d{3,5}(?:~|\.)?\d{3,4}", phones::is_full_length),
    (Phone, NoDenial, r"(?:1(?:~|\.))?(?:\d{3}(?:~|[./])|\(\d{3}\) ?)\d{3}(?:~|\.)\d{4}", any),
    (Phone, NoDenial, r"\(?0[1-9]\d{0,3}\)?(?:(?:~|[./]| / )\d{2,8}){1,4}", phones::is_national),
    (Phone, NoDenial, r"07\d{9}|[6-9]\d{4} \d{5}|555-\d{4}|1[3-9]\d~\d{4}~\d{4}", any),
    (Phone, NoDenial, r"(?:1-)?8\d{2}-[A-Z0-9]{2,9}(?:-[A-Z]{2,5}){0,2}", phones::is_lettered),
    (Phone, NearCue, r"\(?\d(?:\)?(?:~|[./])?\(?\d){8,12}", phones::is_full_length),
    (Phone, NearCue, r"[2-9]\d{2}-\d{4}", any),
    (Phone, DirectCue, r"\(?\d(?:\)?(?:~|[./])?\(?\d){6,12}", phones::is_any_length),
];

const IDS: &[Row] = &[
    (Ssn, NoDenial, r"\d{3}~\d{2}~\d{4}", sums::ssn),
    (Ssn, NoDenial, r"¤{3}~¤{2}~\d{4}", any),
    (Ssn, NearCue, NINE_DIGITS, sums::ssn),
    (Ssn, NearCue, r"¤{5}\d{4}", any),
    (Ssn, Doubt, NINE_DIGITS, any),
    (Itin, NoDenial, r"9\d{2}~\d{2}~\d{4}", sums::itin),
    (Itin, NearCue, NINE_DIGITS, sums::itin),
    (Itin, Doubt, NINE_DIGITS, any),
    (Ein, NoDenial, r"\d{2}-\d{7}", any),
    (Ein, NearCue, r"\d{2} ?\d{7}", any),
    (Nino, NoDenial, r"[A-Z]{2} ?\d{2} ?\d{2} ?\d{2} ?[A-D]", sums::nino),
    (Nino, NearCue, NINO, sums::nino),
    (Nino, Doubt, NINO, any),
    (Nhs, NoDenial, r"\d{3} \d{3} \d{4}", sums::nhs),
    (Nhs, NearCue, r"\d{3}~?\d{3}~?\d{4}", sums::nhs),
    (Nhs, Doubt, r"\d{3}~?\d{3}~?\d{4}", any),
    (CanadianSin, NoDenial, r"\d{3}~\d{3}~\d{3}", sums::canadian_sin),
    (CanadianSin, NearCue, IN_THREES, sums::canadian_sin),
    (CanadianSin, Doubt, IN_THREES, any),
    (Aadhaar, NoDenial, r"\d{4}~\d{4}~\d{4}", sums::aadhaar),
    (Aadhaar, NearCue, r"\d{12}", sums::aadhaar),
    (Aadhaar, Doubt, r"(?:\d{4}~?\d{4}|¤{4}~?¤{4})~?\d{4}", any),
    (IndianPan, NoDenial, r"[A-Z]{3}[ABCFGHJLPT][A-Z]\d{4}[A-Z]", any),
    (IndianPan, NearCue, r"(?i)[a-z]{5}\d{4}[a-z]", any),
    (Cpf, Nothing, r"\d{3}\.\d{3}\.\d{3}-\d{2}", sums::cpf),
    (Cpf, NearCue, r"\d{9}-?\d{2}", sums::cpf),
    (Cpf, Doubt, r"\d{3}[. ]?\d{3}[. ]?\d{3}~?\d{2}", any),
    (Cnpj, Nothing, r"\d{2}\.\d{3}\.\d{3}/\d{4}-\d{2}", sums::cnpj),
    (Cnpj, NearCue, r"\d{14}", sums::cnpj),
    (Cnpj, Doubt, r"\d{2}\.?\d{3}\.?\d{3}/?\d{4}-?\d{2}", any),
    (Dni, NoDenial, DNI, sums::dni),
    (Dni, Doubt, DNI, any),
    (AustralianTfn, NearCue, IN_THREES, sums::australian_tfn),
    (AustralianTfn, Doubt, IN_THREES, any),
    (DutchBsn, NearCue, r"\d(?:[. ]?\d){8}", sums::dutch_bsn),
    (DutchBsn, Doubt, IN_THREES, any),
    (Pesel, NearCue, r"\d{11}", sums::pesel),
    (Pesel, Doubt, r"\d{11}", any),
    (Personnummer, NoDenial, r"(?:19|20)?\d{6}[-+]\d{4}", sums::personnummer),
    (Personnummer, NearCue, r"(?:19|20)?\d{10}", sums::personnummer),
    (Personnummer, Doubt, r"(?:19|20)?\d{6}[-+]?\d{4}", any),
    (CodiceFiscale, Nothing, r"(?i)[a-z]{6}\d{2}[a-z]\d{2}[a-z]\d{3}[a-z]", sums::codice_fiscale),
    (CodiceFiscale, Doubt, r"[A-Z]{6}\d[A-Z0-9]{9}", any),
    (FrenchNir, NoDenial, r"[12] ?\d{2} ?[01]\d ?\d{2} ?\d{3} ?\d{3} ?\d{2}", sums::french_nir),
    (FrenchNir, Doubt, r"[12](?: ?\d){12,14}", any),
    (GermanTaxId, NearCue, r"\d{2} ?\d{3} ?\d{3} ?\d{3}", sums::german_tax_id),
    (GermanTaxId, Doubt, r"\d{2} ?\d{3} ?\d{3} ?\d{3}", any),
    (Nric, NoDenial, r"[STFGM]\d{7}[A-Z]", sums::nric),
    (Nric, Doubt, r"(?i)[stfgm]\d{7}[a-z]", any),
    (ChineseId, NoDenial, r"[1-8]\d{5}(?:19|20)\d{2}[01]\d[0-3]\d{4}[\dXx]", sums::chinese_id),
    (Curp, Nothing, r"[A-Z]{4}\d{2}[01]\d[0-3]\d[HM][A-Z]{5}[A-Z0-9]\d", any),
    (NationalId, DirectCue, CODE, is_code),
    (TaxId, DirectCue, CODE, is_code),
    (Passport, DirectCue, CODE, is_code),
    (Passport, NearCue, r"[A-Z]{1,2}\d{6,8}|\d{9}", any),
    (DrivingLicence, DirectCue, CODE, is_code),
    (DrivingLicence, NearCue, r"[A-Z]\d{3,14}(?:-\d{2,5}){0,4}|[A-Z9]{5}\d{6}[A-Z0-9]{5}", is_code),
    (MedicalRecord, DirectCue, CODE, is_code),
];

const OTHERS: &[Row] = &[
    (Plate, DirectCue, r"[A-Z0-9]{1,8}(?:~[A-Z0-9]{1,4}){0,2}", is_plate),
    (Postcode, NoDenial, r"[A-Z]{1,2}\d[A-Z0-9]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d", any),
    (Postcode, DirectCue, r"\d{4} ?[A-Z]{2}|\d{4,6}(?:-\d{3,4})?|\d{2,3}~\d{2,4}", any),
    (Postcode, DirectCue, r"(?i)[a-z]{1,2}\d[a-z0-9]? ?\d[a-z][a-z0-9]", any),
    (Pin, DirectCue, r"\d{4,8}", any),
    (ApiKey, Nothing, PREFIXED_KEY, has_digits::<1, 200>),
    (ApiKey, Nothing, r"A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,200}\.[\w-]+\.[\w-]+", any),
];

/// Of two readings of the same characters that are as good, the earlier comes first.
pub static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let rule = |&(form, needs, pattern, check): &Row| {
        let extension = format!(r"(?:,? ?(?i-u:{EXTENSION}) ?\d{{1,6}})?");
        let pattern = format!("(?:{pattern}){}", if form == Phone { &extension } else { "" })
            .replace(r"\d", "[0-9]")
            .replace(r"\w", "[A-Za-z0-9_]")
            .replace("(?i)", "(?i-u)");
        let pattern = pattern.replace('~', "(?u:[- ‐‑‒–])").replace('¤', "[*xX•●#]");
        Rule { form, needs, pattern: crate::pattern(&pattern), check }
    };
    [MONEY, PHONES, IDS, OTHERS].into_iter().flatten().map(rule).collect()
});
