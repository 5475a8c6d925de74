//! How business documents name their amounts, dates, numbers and parties.
//!
//! In each list the first term that has a phrase in a label is the label's, so that "total tax" is
//! a tax and "tax invoice no" an invoice's number.

use crate::terms::Term;

pub struct Vocabulary {
    /// Each term's phrases, parted by `|`.
    pub terms: &'static [(Term, &'static str)],
    /// Words that leave a label's meaning as it is.
    pub fillers: &'static str,
}

pub const AMOUNTS: Vocabulary = Vocabulary {
    terms: &[
        (
            Term::PreviousBalance,
            "previous|prior balance|opening|beginning balance|starting balance|balance forward\
            |brought forward|last bill|last statement|past due|arrears",
        ),
        (Term::Minimum, "minimum|min"),
        (Term::Limit, "limit|available credit|credit available"),
        (Term::Change, "change"),
        (
            Term::Subtotal,
            "subtotal|sub total|subttl|untaxed|pretax|taxable|net amount|amount net|net value\
            |item total|items total|goods total|merchandise total",
        ),
        (Term::Total, "rounded total|total rounded|rounded|nett total"),
        (Term::Rounding, "rounding|round|rnd|adjustment|adj|roundoff"),
        (Term::Discount, "discount|disc|saving|savings|saved|coupon|voucher|rebate|promo|off"),
        (Term::Tax, TAXES),
        (Term::Shipping, "shipping|delivery|freight|postage|carriage|handling|sh|pp"),
        (Term::Tip, "tip|gratuity"),
        (Term::Surcharge, "service charge|service fee|svc|surcharge|late fee|finance charge"),
        (Term::UnitPrice, "unit price|unit cost|price each|each|per unit"),
        (Term::Count, "qty|quantity|item count|total item|total items|points|pcs|pax|weight"),
        (Term::Payable, "total due|total payable|total amount due|total to pay|amount payable"),
        (Term::Due, "due|payable|balance|owing|owed|owe|outstanding|to pay|please pay|remaining"),
        (Term::Tendered, "cash|tendered|tender"),
        (Term::Deposit, "deposit|down payment|advance|prepaid|prepayment"),
        (Term::Paid, "paid|payment|payments|received|charged|card|visa|mastercard|amex"),
        (Term::Net, "net|nett"),
        (Term::Total, "total|ttl|gross|invoice amount|invoice value|bill amount|in all"),
    ],
    fillers: "amount amt total sum value cost price charge charges fee fees sales sale invoice \
        order bill receipt grand final new closing ending current now less plus add rate gross \
        due received payment balance rm usd eur gbp cad aud inr chf rs myr sgd comes came",
};

pub const DATES: Vocabulary = Vocabulary {
    terms: &[
        (Term::BirthDate, "birth|dob|born|birthday|birthdate"),
        (Term::DueDate, "due|payable|pay by|paid by|payment by|pay before|deadline"),
        (Term::PrintDate, "print|printed"),
        (Term::DeliveryDate, "delivery|delivered|deliver|arrive|arrives|eta|required by|needed by"),
        (Term::ShipDate, "ship|ships|shipped|shipping|shipment|dispatch|dispatched|despatched"),
        (Term::EndDate, "end|ends|ending|expiry|expires|expiration|exp|until|check out|checkout"),
        (Term::StartDate, "start|starts|starting|effective|commencement|begins|check in|checkin"),
        (Term::OrderDate, "order|ordered|placed|purchase|purchased|po"),
        (Term::PaymentDate, "paid|payment"),
        (Term::IssueDate, "invoice|invoiced|inv|issue|issued|bill|billing|statement|tax point"),
        (Term::IssueDate, "receipt|document|doc|transaction"),
        (Term::AnyDate, "date|dated"),
    ],
    fillers: "date dated day time payment expected estimated est valid tax",
};

pub const NUMBERS: Vocabulary = Vocabulary {
    terms: &[
        (Term::PostBox, "box|po box"),
        (Term::Fax, "fax"),
        (Term::Phone, "phone|telephone|tel|ph|mobile|cell|call"),
        (Term::InvoiceNumber, "invoice|inv|bill"),
        (Term::PurchaseOrder, "po|purchase order|customer order"),
        (Term::Tracking, "tracking|waybill|awb|consignment"),
        (Term::OrderNumber, "order"),
        (Term::Booking, "booking|reservation|confirmation"),
        (Term::Receipt, "receipt|rcpt|slip|doc|document|transaction|trans"),
        (Term::TaxNumber, "vat|gst|gstin|tax|tin|ein|abn|taxpayer"),
        (Term::Registration, "reg|registration|registered|company no|company number"),
        (Term::Iban, "iban"),
        (Term::Bic, "bic|swift"),
        (Term::Routing, "routing|sort code|aba|bsb|ifsc"),
        (Term::CustomerNumber, "customer|client|cust"),
        (Term::Account, "account|acct|acc|ac"),
        (Term::Quote, "quote|quotation|estimate"),
        (Term::Policy, "policy"),
        (Term::Claim, "claim"),
        (Term::Serial, "serial|sn"),
    ],
    fillers: "no nr num number id ref reference code tax reg registration sales cash bank",
};

pub const PARTIES: Vocabulary = Vocabulary {
    terms: &[
        (Term::Bank, "bank"),
        (Term::Carrier, "carrier|courier|ship via|shipped via"),
        (Term::Staff, "cashier|server|served by|salesperson|sales rep|operator|prepared by"),
        (Term::Recipient, "ship to|shipped to|shipping|deliver to|delivered to|delivery|consignee"),
        (
            Term::Buyer,
            "bill to|billed to|sold to|invoice to|invoiced to|issued to|prepared for|billing|being billed\
            |payer|customer|client|buyer|purchaser|ordered by|guest|account holder|attn|attention",
        ),
        (
            Term::Seller,
            "vendor|supplier|seller|sold by|issuer|issued|issuing|merchant|bill from|billed by\
            |payee|paid to|remit to|pay to|payable to|store|shop|biller",
        ),
    ],
    fillers: "name address details information info company business full invoice receipt \
        document email phone",
};

pub const TAXES: &str = "tax|taxes|vat|gst|hst|pst|qst|sst|cgst|sgst|igst";
/// With a tax or the like, these say that a total has it, or lacks it.
pub const WITH: &str = "incl|inc|including|inclusive|included|includes|with|after";
pub const WITHOUT: &str = "excl|exc|ex|excluding|exclusive|excluded|without|before|pre";
pub const EXTRAS: &str = "discount|discounts|shipping|delivery|rounding|adj|adjustment|tip";
/// They name an amount without saying which.
pub const ANY_AMOUNT: &str = "total|subtotal|amount|amt|sum|price|cost|value|sales|due|payable";
/// They mark the last of several totals.
pub const FINAL: &str = "grand|final|gross|rounded|payable|nett|closing|ending|new";
/// As whole labels, these name the writer of a document and its reader.
pub const WRITER: &str = "from";
pub const READER: &str = "to";
pub const SUBJECT: &str = "subject";
pub const MAIL_KEYS: [&str; 8] = ["from", "to", "cc", "bcc", "reply-to", "date", "sent", SUBJECT];
/// Before a word such as "assigned", these say that a value is missing.
pub const UNSTATED_LEADS: [&str; 3] = ["not ", "to be ", "yet to be "];
/// The words of a field, and what stands before its place in running text.
pub const DIRECTIONS: [(&str, &str); 2] =
    [("origin|departure|source|pickup|from", " from "), ("destination|arrival|dropoff|to", " to ")];
pub const BUSINESS: &str = "company|business|organization|organisation|firm";
/// As a field's whole name, each is most often a total.
pub const VAGUE_AMOUNTS: [&str; 3] = ["amount", "sum", "cost"];
/// After an amount, these lead on to the next, and do not name it.
pub const JOINERS: [&str; 7] = ["and", "plus", "but", "or", "less", "minus", "so"];
/// After an amount, these make it a subtotal.
pub const PLUS_TAX: &str = "plus tax|plus vat|plus gst";

/// Before a value, these say that it replaces another, or was replaced.
pub const NEWER: &str = "new|now|corrected|correct|revised|updated|amended|actually|moved|changed\
    |rescheduled|postponed|extended|reduced|increased|raised|should be|make it|make that";
/// Anywhere in a reply, these too say that it changes something.
pub const CORRECTIONS: &str = "instead|correction|change|wrong|mistake|final";
/// A field with one of these asks for an end of a range.
pub const LOW_ENDS: &str = "min|minimum|lower|lowest|low|least";
pub const HIGH_ENDS: &str = "max|maximum|upper|highest|high|most";
/// A field with one of these is of whoever signs a mail.
pub const SIGNERS: &str = "sender|author|from|contact|signature|signer";
/// A page under a person's name, such as a CV, is by this one and never says so.
pub const SELF_DESCRIBERS: &str = "applicant|candidate";
pub const WRITERS: &str = "sender|author|writer";
/// None of these is the writer of the page that mentions them.
pub const THIRD_PARTIES: &str = "recipient|addressee|referee|reference|emergency|kin|witness";
pub const OLDER: &str = "old|former|formerly|earlier|originally|original|previous|previously\
    |instead of|rather than|not|no longer|replaces|supersedes|moved from|changed from|up from\
    |down from";

/// A line of nothing but these says what a document is, and not whose.
pub const TITLE_WORDS: &str = "invoice invoices taxinvoice receipt bill statement quote quotation \
    estimate order purchase sales sale tax cash credit debit note memo delivery packing slip list \
    proforma pro forma commercial official original duplicate copy customer merchant simplified \
    retail payment remittance advice account confirmation agreement contract service services \
    form application reminder notice final paid posted page of and for your guest check summary \
    monthly overdue draft gst vat details";
/// A buyer writes these.
pub const BUYERS_TITLES: [&str; 2] = ["purchase order", "remittance advice"];
pub const BILL_TITLES: &str =
    "invoice|receipt|bill|statement|confirmation|delivery note|packing slip";
pub const GREETINGS: &str = "thank|thanks|welcome|dear|hi|hello|please|regards|sincerely";
/// They lead up to a name.
pub const NAME_LEADS: [&str; 5] =
    ["welcome to ", "receipt from ", "invoice from ", "thank you for shopping at ", "sold by "];
/// Names of businesses often hold one.
pub const TRADE_WORDS: &str = "company enterprise enterprises trading traders group holdings \
    partners associates services solutions systems supply supplies industries works studio \
    studios shop store stores market mart supermarket restaurant cafe café bistro bar grill \
    kitchen bakery hotel inn pharmacy hardware stationery books motors garage clinic bank \
    insurance energy logistics consulting electric electrical plumbing foods sons";
/// Streets and buildings, beyond those that the pattern of an address knows. English documents
/// carry addresses from everywhere.
pub const PLACE_WORDS: &str = "level|block|blk|flr|tower|building|bldg|plot|flat|apt|hwy|pkwy\
    |plaza|estate|wharf|rue|via|calle|avenida|jalan|jln|marg|strasse";
