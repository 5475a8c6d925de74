//! What the words of a field's name, or of an entity type, ask for.

use crate::{AddressPart, Kind};

/// Whether a word names a side of a deal, which may be a person or a company.
pub fn is_party(word: &str) -> bool {
    const PARTIES: &str = "party client customer buyer purchaser seller owner holder lord lessor \
        lessee payer payee borrower lender debtor creditor guarantor licensor licensee contractor \
        provider manufacturer publisher issuer insurer carrier shipper consignee donor sponsor \
        organizer requester reporter approver reviewer signer receiver subscriber member user \
        cashier doctor driver passenger instructor speaker attendee director supervisor \
        patient guest student insured claimant renter physician inspector recipient retailer";
    word == "name" || PARTIES.split(' ').any(|party| word.ends_with(party))
}

pub fn address_part_named(name: &str) -> Option<AddressPart> {
    Some(match name {
        "street" | "street address" | "line1" | "line 1" | "address line 1" => AddressPart::Street,
        "city" | "town" => AddressPart::City,
        "postal code" | "postcode" | "post code" | "zip" | "zip code" | "zipcode" => {
            AddressPart::Postcode
        }
        _ => return None,
    })
}

fn kind_of_word(word: &str) -> Option<Kind> {
    Some(match word.strip_suffix('s').filter(|stem| !stem.ends_with('s')).unwrap_or(word) {
        "email" | "mail" => Kind::Email,
        "url" | "website" | "link" | "homepage" => Kind::Url,
        "date" | "deadline" | "birthday" | "dob" | "expiry" | "expiration" | "until" | "dated"
        | "when" => Kind::Date,
        "time" => Kind::Time,
        "amount" | "price" | "cost" | "total" | "subtotal" | "fee" | "salary" | "rent"
        | "deposit" | "balance" | "tip" | "discount" | "charge" | "money" | "budget" | "tax"
        | "vat" | "gst" => Kind::Money,
        "percent" | "percentage" | "pct" => Kind::Percent,
        "phone" | "telephone" | "tel" | "mobile" | "fax" => Kind::Phone,
        "id" | "identifier" | "number" | "no" | "ref" | "reference" | "code" | "sku" | "serial"
        | "iban" | "num" | "nr" | "po" | "vin" => Kind::Identifier,
        "duration" | "period" | "dosage" | "dose" | "weight" => Kind::Quantity,
        "quantity" | "qty" | "count" => Kind::Number,
        "address" | "addresse" => Kind::Address,
        "company" | "companie" | "organization" | "organisation" | "vendor" | "supplier"
        | "employer" | "merchant" | "business" | "shop" | "store" => Kind::Organization,
        "person" | "people" | "sender" | "author" | "candidate" | "employee" | "tenant"
        | "manager" | "agent" | "technician" | "applicant" | "assignee" | "who" => Kind::Person,
        "city" | "citie" | "country" | "location" | "town" | "origin" | "destination" | "place" => {
            Kind::Place
        }
        _ => return None,
    })
}

/// What a phrase such as "email address" or "name of the company" asks for: the kind of its
/// head noun, unless a word before it says more.
pub fn kind_asked_by(phrase: &str) -> Option<Kind> {
    const LINKS: [&str; 12] =
        ["of", "for", "that", "which", "to", "in", "on", "by", "from", "with", "as", "such"];
    const RATED_IN_PERCENT: [&str; 7] =
        ["tax", "vat", "gst", "interest", "discount", "commission", "percentage"];
    const DIALLED: [&str; 4] = ["callback", "contact", "landline", "whatsapp"];
    let phrase = phrase.to_lowercase();
    let clause = phrase.split([',', ';', ':', '(']).next().unwrap_or_default();
    let words: Vec<&str> =
        clause.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let (head, rest) = words.split_at(
        words.iter().skip(1).position(|word| LINKS.contains(word)).map_or(words.len(), |at| at + 1),
    );
    match rest {
        ["on" | "from"] => return Some(Kind::Date),
        ["in"] if head == ["check"] => return Some(Kind::Date),
        ["by"] if matches!(head, ["due" | "pay" | "deliver" | "required" | "needed"]) => {
            return Some(Kind::Date);
        }
        ["by"] => return Some(Kind::Person),
        // "Ship to address" asks for an address, and "link to the address" for none.
        ["to" | "from", detail @ ..] if matches!(head, [verb] if kind_of_word(verb).is_none()) => {
            let kind =
                detail.iter().find_map(|word| kind_of_word(word).filter(|it| it.is_contact()));
            if kind.is_some() && !detail.contains(&"the") {
                return kind;
            }
        }
        _ => {}
    }
    let kinds = || head.iter().rev().filter_map(|word| kind_of_word(word));
    match (*head.last()?, kind_of_word(head.last()?)) {
        ("number", _) if rest.first() == Some(&"of") && rest.get(1) != Some(&"the") => {
            Some(Kind::Number)
        }
        ("number" | "no", _) if head.iter().nth_back(1).is_some_and(|it| DIALLED.contains(it)) => {
            Some(Kind::Phone)
        }
        ("rate", _) if head.iter().any(|word| RATED_IN_PERCENT.contains(word)) => {
            Some(Kind::Percent)
        }
        ("at", _) if rest.is_empty() => Some(Kind::Time),
        ("name", _) => {
            let named =
                words.iter().filter_map(|word| kind_of_word(word)).find(|kind| kind.is_name());
            named.or(["full", "first", "last"].contains(&head[0]).then_some(Kind::Person))
        }
        (_, own @ Some(Kind::Address | Kind::Identifier)) => {
            kinds().find(|kind| matches!(kind, Kind::Email | Kind::Phone | Kind::Url)).or(own)
        }
        ("order", _) if head.ends_with(&["purchase", "order"]) => Some(Kind::Identifier),
        ("account", _) if head.contains(&"bank") => Some(Kind::Identifier),
        ("out", _) if head == ["check", "out"] => Some(Kind::Date),
        ("start" | "end", _) if head.contains(&"period") => Some(Kind::Date),
        ("due", _) => kinds().next().or(Some(Kind::Date)),
        (last, None) if last.ends_with("ed") || last == "paid" => kinds().next(),
        (_, own) => own,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_phrase_asks_for_the_kind_of_its_head() {
        for (phrase, kind) in [
            ("email address of the company", Some(Kind::Email)),
            ("name of the company", Some(Kind::Organization)),
            ("total amount paid", Some(Kind::Money)),
            ("order number", Some(Kind::Identifier)),
            ("best contact number", Some(Kind::Phone)),
            ("ship to address", Some(Kind::Address)),
            ("number of seats", Some(Kind::Number)),
            ("sales tax rate", Some(Kind::Percent)),
            ("hourly rate", None),
            ("email subject", None),
        ] {
            assert_eq!(kind_asked_by(phrase), kind, "{phrase}");
        }
    }
}
