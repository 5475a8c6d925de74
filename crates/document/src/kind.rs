/// What a value is, or what a field or an entity type asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Email,
    Url,
    Date,
    Time,
    Money,
    Percent,
    Phone,
    Identifier,
    /// A number with a unit, such as "30 days" or "500 mg".
    Quantity,
    Number,
    Address,
    Organization,
    Person,
    Place,
}

impl Kind {
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Money | Self::Percent | Self::Quantity | Self::Number)
    }

    pub fn is_name(self) -> bool {
        matches!(self, Self::Organization | Self::Person | Self::Place)
    }

    /// Whether someone is reached by it.
    pub fn is_contact(self) -> bool {
        matches!(self, Self::Address | Self::Email | Self::Phone | Self::Url)
    }

    /// Whether a pattern alone finds a value of this kind, whole.
    pub fn is_spelled_out(self) -> bool {
        !self.is_name() && self != Self::Address
    }
}

/// A part of a postal address.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AddressPart {
    Street,
    City,
    Postcode,
}

/// What a table's column holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// What was bought or done.
    Thing,
    Code,
    /// The row's own number.
    Position,
    Quantity,
    Unit,
    UnitPrice,
    Amount,
    Tax,
    Discount,
    Date,
    Debit,
    Credit,
    Balance,
}

impl Role {
    pub fn holds_figures(self) -> bool {
        !matches!(self, Self::Thing | Self::Code | Self::Unit)
    }
}
