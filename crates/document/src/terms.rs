//! What a label means in a business document, whichever words it uses.

/// The sorts of value that a label can name. One label can mean something in each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Amount,
    Date,
    Number,
    Party,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Term {
    Total,
    /// "Total due", which is a total and what is owed.
    Payable,
    /// Before tax in some countries, and after it in others.
    Net,
    Subtotal,
    Tax,
    Discount,
    Shipping,
    Tip,
    Surcharge,
    Rounding,
    Due,
    Paid,
    Deposit,
    Tendered,
    Change,
    PreviousBalance,
    Minimum,
    Limit,
    UnitPrice,
    Count,

    AnyDate,
    IssueDate,
    DueDate,
    OrderDate,
    ShipDate,
    DeliveryDate,
    PaymentDate,
    StartDate,
    EndDate,
    BirthDate,
    PrintDate,
    /// When a mail was sent.
    MailDate,

    InvoiceNumber,
    Receipt,
    PurchaseOrder,
    OrderNumber,
    Booking,
    Quote,
    Tracking,
    CustomerNumber,
    Account,
    Iban,
    Bic,
    Routing,
    TaxNumber,
    Registration,
    Policy,
    Claim,
    Serial,
    Phone,
    Fax,
    PostBox,

    Seller,
    Buyer,
    /// To whom the goods go.
    Recipient,
    Staff,
    Bank,
    Carrier,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Meaning {
    pub family: Family,
    pub term: Term,
    /// The label has no other word that could make it something else.
    pub is_plain: bool,
    /// It marks the last of several, as "grand total" does.
    pub is_final: bool,
}

impl Meaning {
    pub fn plain(family: Family, term: Term) -> Self {
        Self { family, term, is_plain: true, is_final: false }
    }
}

/// How a label's term stands to the one that is sought.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Same,
    /// It may stand in, where the document has nothing closer.
    Near,
    Other,
}

impl Term {
    /// `self` is sought, and `found` is a label's.
    pub fn relation(self, found: Self) -> Relation {
        use Term::*;
        match (self, found) {
            _ if self == found => Relation::Same,
            (Total | Due, Payable)
            | (Payable, Due)
            | (Net, Subtotal)
            | (AnyDate, IssueDate | MailDate)
            | (IssueDate, AnyDate) => Relation::Same,
            (Total | Payable | Due | Paid, Total | Net)
            | (Total, Due | Paid)
            | (Subtotal, Net)
            | (Net, Total | Payable)
            | (Paid, Deposit | Tendered)
            | (Tendered | Deposit, Paid)
            | (AnyDate, OrderDate | PaymentDate | StartDate | DeliveryDate | ShipDate)
            | (OrderDate | PaymentDate | StartDate, AnyDate)
            | (OrderDate, IssueDate)
            | (IssueDate | OrderDate, MailDate)
            | (DueDate, PaymentDate)
            | (PaymentDate, DueDate)
            | (InvoiceNumber, Receipt)
            | (Receipt, InvoiceNumber | OrderNumber)
            | (PurchaseOrder | Booking, OrderNumber)
            | (OrderNumber, PurchaseOrder | Booking)
            | (CustomerNumber | Iban, Account)
            | (Account, CustomerNumber | Iban)
            | (Registration, TaxNumber)
            | (Buyer, Recipient)
            | (Recipient, Buyer) => Relation::Near,
            _ => Relation::Other,
        }
    }

    /// Whether it is what a bill comes to.
    pub fn is_total(self) -> bool {
        matches!(self, Self::Total | Self::Payable)
    }

    /// Whether it is, on most bills, the day of the bill itself.
    pub fn dates_a_bill(self) -> bool {
        matches!(self, Self::AnyDate | Self::IssueDate | Self::OrderDate)
    }

    /// Whether it is added to a subtotal, or taken from it.
    pub fn is_extra(self) -> bool {
        matches!(self, Self::Tax | Self::Discount | Self::Shipping | Self::Tip | Self::Surcharge)
    }
}
