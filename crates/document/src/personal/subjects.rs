//! What the words of a text, or of a caller's type, speak of.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use super::form::Form::{self, *};
use crate::english::personal::{self as words, Spellings};
use crate::english::{is_listed, is_party, kind_asked_by};
use crate::{Kind, letter_runs, range_of};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Subject {
    Forms(&'static [Form]),
    /// An order, a parcel or the like.
    Reference,
    Version,
}

const LABEL_BYTES: usize = 32;

const NATIONAL_IDS: &[Form] = &[
    Ssn, Itin, Nino, Nhs, CanadianSin, Aadhaar, IndianPan, Cpf, Dni, AustralianTfn, DutchBsn,
    Pesel, Personnummer, CodiceFiscale, FrenchNir, GermanTaxId, Nric, ChineseId, Curp, NationalId,
];
const TAX_IDS: &[Form] =
    &[Ssn, Itin, Ein, IndianPan, Cpf, Cnpj, Dni, AustralianTfn, CodiceFiscale, GermanTaxId, TaxId];
const PAPERS: &[Form] = &[Passport, DrivingLicence, TaxId, Ein];
const BANK_DETAILS: &[Form] = &[Iban, Account, Routing, SortCode, Bic];
const OTHER_PERSONAL: &[Form] = &[
    Card, SecurityCode, Ipv4, Ipv6, Mac, Phone, Plate, MedicalRecord, Pin, Password, ApiKey,
    BirthDate,
];
static GOVERNMENT_IDS: LazyLock<Vec<Form>> = LazyLock::new(|| [NATIONAL_IDS, PAPERS].concat());
static ANY_PERSONAL: LazyLock<Vec<Form>> =
    LazyLock::new(|| [NATIONAL_IDS, PAPERS, BANK_DETAILS, OTHER_PERSONAL].concat());

const FORMS: &[(Spellings, &[Form])] = &[
    (words::CARD, &[Card]),
    (words::PAN, &[Card, IndianPan]),
    (words::CARD_EXPIRY, &[CardExpiry]),
    (words::SECURITY_CODE, &[SecurityCode]),
    (words::IBAN, &[Iban]),
    (words::ACCOUNT, &[Account, Iban]),
    (words::BANK_DETAILS, BANK_DETAILS),
    (words::ROUTING, &[Routing]),
    (words::SORT_CODE, &[SortCode]),
    (words::BIC, &[Bic]),
    (words::WALLET, &[Wallet]),
    (words::IP, &[Ipv4, Ipv6]),
    (words::MAC, &[Mac]),
    (words::PHONE, &[Phone]),
    (words::SSN, &[Ssn]),
    (words::ITIN, &[Itin]),
    (words::EIN, &[Ein]),
    (words::NINO, &[Nino]),
    (words::NHS, &[Nhs]),
    (words::CANADIAN_SIN, &[CanadianSin]),
    (words::AADHAAR, &[Aadhaar]),
    (words::INDIAN_PAN, &[IndianPan]),
    (words::CPF, &[Cpf]),
    (words::CNPJ, &[Cnpj]),
    (words::DNI, &[Dni]),
    (words::AUSTRALIAN_TFN, &[AustralianTfn]),
    (words::DUTCH_BSN, &[DutchBsn]),
    (words::PESEL, &[Pesel]),
    (words::PERSONNUMMER, &[Personnummer]),
    (words::CODICE_FISCALE, &[CodiceFiscale]),
    (words::FRENCH_NIR, &[FrenchNir]),
    (words::GERMAN_TAX_ID, &[GermanTaxId]),
    (words::NRIC, &[Nric]),
    (words::CHINESE_ID, &[ChineseId]),
    (words::CURP, &[Curp]),
    (words::NATIONAL_ID, NATIONAL_IDS),
    (words::TAX_ID, TAX_IDS),
    (words::PASSPORT, &[Passport]),
    (words::DRIVING_LICENCE, &[DrivingLicence]),
    (words::PLATE, &[Plate]),
    (words::MEDICAL_RECORD, &[MedicalRecord]),
    (words::POSTCODE, &[Postcode]),
    (words::PIN, &[Pin]),
    (words::PASSWORD, &[Password]),
    (words::API_KEY, &[ApiKey]),
    (words::SECRET, &[Password, ApiKey]),
    (words::USERNAME, &[Username]),
    (words::BIRTH_DATE, &[BirthDate]),
];

struct Phrase {
    words: Vec<&'static str>,
    subject: Subject,
    is_hint: bool,
}

/// By their first word, the longest first.
static PHRASES: LazyLock<HashMap<&str, Vec<Phrase>>> = LazyLock::new(|| {
    let others = [
        (words::GOVERNMENT_ID, Subject::Forms(&GOVERNMENT_IDS)),
        (words::ANY_PERSONAL, Subject::Forms(&ANY_PERSONAL)),
        (words::REFERENCE, Subject::Reference),
        (words::VERSION, Subject::Version),
    ];
    let forms = FORMS.iter().map(|(spellings, forms)| (*spellings, Subject::Forms(forms)));
    let mut phrases: HashMap<&str, Vec<Phrase>> = HashMap::new();
    for ((names, hints), subject) in forms.chain(others) {
        for (list, is_hint) in [(names, false), (hints, true)] {
            for phrase in list.split_terminator(',') {
                let words: Vec<&str> = phrase.split(' ').collect();
                phrases.entry(words[0]).or_default().push(Phrase { words, subject, is_hint });
            }
        }
    }
    for alike in phrases.values_mut() {
        alike.sort_by_key(|phrase| std::cmp::Reverse(phrase.words.len()));
    }
    phrases
});

/// Runs of letters, with `homePhone` as two.
pub fn words_of(text: &str) -> impl Iterator<Item = &str> {
    let mut runs = letter_runs(text);
    let mut rest = "";
    std::iter::from_fn(move || {
        let run = if rest.is_empty() { runs.next()? } else { rest };
        let is_hump = |pair: &[u8]| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase();
        let end = run.as_bytes().windows(2).position(is_hump).map_or(run.len(), |at| at + 1);
        rest = &run[end..];
        Some(&run[..end])
    })
}

fn singulars(word: &str) -> [&str; 3] {
    let without = |end| word.strip_suffix(end).filter(|stem| stem.len() > 1).unwrap_or(word);
    [word, without("s"), without("es")]
}

pub fn is_filler(word: &str) -> bool {
    singulars(word).iter().any(|word| is_listed(words::FILLERS, word))
}

/// A phrase that speaks of a subject.
pub struct Named {
    pub range: Range<usize>,
    pub subject: Subject,
    is_hint: bool,
}

/// In order, and none overlaps another.
pub fn named_in(text: &str) -> Vec<Named> {
    let lower = text.to_ascii_lowercase();
    let words: Vec<&str> = words_of(text).map(|word| &lower[range_of(text, word)]).collect();
    let (mut named, mut at) = (Vec::new(), 0);
    while let Some(first) = words.get(at) {
        let stands_here = |phrase: &&Phrase| {
            let here = words.get(at..at + phrase.words.len()).unwrap_or_default();
            let is_joined =
                |pair: &[&str]| range_of(&lower, pair[1]).start - range_of(&lower, pair[0]).end < 3;
            !here.is_empty()
                && here.iter().zip(&phrase.words).all(|(word, own)| singulars(word).contains(own))
                && here.windows(2).all(is_joined)
        };
        let alike = singulars(first).into_iter().find_map(|word| PHRASES.get(word));
        let phrase = alike.into_iter().flatten().find(stands_here);
        let count = phrase.map_or(1, |phrase| phrase.words.len());
        named.extend(phrase.map(|&Phrase { subject, is_hint, .. }| Named {
            range: range_of(&lower, first).start..range_of(&lower, words[at + count - 1]).end,
            subject,
            is_hint,
        }));
        at += count;
    }
    named
}

/// The subjects that a phrase is about: "card number" is about a card, but "card holder" and
/// "name on the card" are not.
fn heads(phrase: &str) -> Vec<Subject> {
    let is_link = |word: &str| is_listed(words::LINKS, word);
    let named = named_in(phrase);
    let (mut heads, mut read_to) = (Vec::new(), 0);
    let mut is_only_numbered = true;
    for (index, Named { range, subject, is_hint }) in named.iter().enumerate() {
        for word in words_of(&phrase[read_to..range.start]) {
            if is_link(word) && (!is_only_numbered || !heads.is_empty()) {
                return heads;
            }
            is_only_numbered &= is_filler(word);
        }
        read_to = range.end;
        let next = named.get(index + 1).filter(|next| !next.is_hint);
        let after = &phrase[range.end..next.map_or(phrase.len(), |next| next.range.start)];
        let clause = after.split([',', ';', ':', '(', ')', '.', '/']).next().unwrap_or_default();
        let ends_here = match words_of(clause).find(|word| is_link(word) || !is_filler(word)) {
            Some(word) => is_link(word) || is_listed("or and in", word),
            None => next.is_none() || clause.len() < after.len(),
        };
        heads.extend((ends_here && !is_hint).then_some(*subject));
    }
    heads
}

/// Whether a type's name, such as "ID number", says no more than that it is an identifier.
pub fn is_any_identifier(name: &str) -> bool {
    words_of(name).all(|word| singulars(word).iter().any(|it| is_listed(words::GENERIC_IDS, it)))
}

/// Whether a type's name, such as "PII", stands for all that is personal.
pub fn is_any_personal(name: &str) -> bool {
    heads(name).contains(&Subject::Forms(&ANY_PERSONAL))
}

/// Whether a type, such as "full name", takes any person's name and no other.
pub fn names_people(name: &str, description: &str) -> bool {
    let is_personal = |word: &str| is_listed(words::PERSON_TYPES, singulars(word)[1]);
    let is_of_things = kind_asked_by(description).is_some_and(|kind| kind != Kind::Person);
    is_any_personal(name)
        || (words_of(name).next().is_some() && words_of(name).all(is_personal) && !is_of_things)
}

/// Whose name a type such as "customer name" takes, if that may be a person.
pub fn bearer_of_name(name: &str) -> Option<&str> {
    let bearer = name.strip_suffix(" name").or(name.strip_suffix(" names"))?;
    let bearer = bearer.trim_end_matches("'s").trim_end_matches(" full");
    let head = bearer.rsplit(' ').next()?;
    let is_person = kind_asked_by(head) == Some(Kind::Person) || is_listed(words::ROLES, head);
    (is_person || is_party(head)).then_some(bearer)
}

/// Whether a type such as "order number" has its own word shortly before `at`.
pub fn is_labelled_as(name: &str, text: &str, at: usize) -> bool {
    let before = &text[text.ceil_char_boundary(at.saturating_sub(LABEL_BYTES))..at];
    let label = words_of(before).filter(|word| !is_filler(word)).last();
    label.is_some_and(|label| words_of(name).any(|word| word.eq_ignore_ascii_case(label)))
}

/// The forms that a type or a field stands for. Its description counts if its name says nothing.
pub fn forms_asked_by(name: &str, description: &str) -> Vec<Form> {
    let mut subjects = heads(name);
    let is_open = kind_asked_by(name).is_none_or(|kind| kind == Kind::Identifier);
    if subjects.is_empty() && is_open {
        subjects = heads(description);
    }
    let forms = |subject| match subject {
        Subject::Forms(forms) => forms,
        _ => &[],
    };
    let mut forms: Vec<Form> = subjects.into_iter().flat_map(forms).copied().collect();
    match ["v4", "v6"].map(|version| name.to_lowercase().contains(version)) {
        [true, false] => forms.retain(|form| *form != Ipv6),
        [false, true] => forms.retain(|form| *form != Ipv4),
        _ => {}
    }
    forms
}
