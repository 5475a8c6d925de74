//! One stretch of a document that could be a value, and what is known of it.

use std::ops::Range;

use weirgate_document::Kind;
use weirgate_document::letterhead::Heading;
use weirgate_document::sums::Role;
use weirgate_document::terms::{Meaning, Term};

use crate::tiers::networks::primitives::Vector;

const MAX_CODE_WORDS: usize = 9;
/// A code's word without a digit is a short prefix, as in "INV 204".
const MAX_PREFIX_BYTES: usize = 4;

#[derive(Clone, Default)]
pub struct Candidate {
    pub range: Range<usize>,
    pub kind: Option<Kind>,
    pub number: Option<f64>,
    /// Indexes into the sheet's keys: words that may name it, and those that are marked as its key.
    pub keys: Vec<usize>,
    pub explicit_keys: Vec<usize>,
    /// It is all that a key names, or a whole line of the letterhead.
    pub is_whole: bool,
    pub has_legal_form: bool,
    /// It only says that there is no value, as "n/a" does.
    pub is_placeholder: bool,
    /// How often the same value stands in the document.
    pub repeats: usize,
    /// Its place among the candidates of its kind.
    pub ordinal: usize,
    pub is_only_of_kind: bool,
    /// The largest of the amounts that stand more than once, or of all if none does.
    pub is_largest: bool,
    /// It lies inside a longer value of a known kind, or of a few words under a marked key.
    pub is_part: bool,
    /// It is the likeliest cut of an address that runs down the page.
    pub is_likeliest_address: bool,
    pub heading: Option<Heading>,
    /// It lies inside a line of the letterhead, or inside a longer name with a legal form.
    pub is_cut_name: bool,
    pub standing: Standing,
    pub vector: Option<Vector>,
}

/// One candidate's place in its document.
#[derive(Clone, Default)]
pub struct Standing {
    /// Those of its nearest words come before those of its keys.
    pub meanings: Vec<Meaning>,
    /// The party in whose block it stands.
    pub side: Option<Term>,
    pub role: Role,
    /// The rate before it on its line gives it from a subtotal.
    pub is_at_its_rate: bool,
    /// It is one of several under a table's heading.
    pub is_in_column: bool,
    pub is_called_new: bool,
    pub is_called_old: bool,
}

impl Candidate {
    /// Its number, if it is written as money is.
    pub fn amount(&self, text: &str) -> Option<f64> {
        let has_cents = || {
            let cents = text[self.range.clone()].trim_end_matches('-').rsplit_once(['.', ',']);
            cents.is_some_and(|(_, cents)| cents.len() == 2)
        };
        self.number.filter(|_| {
            self.kind == Some(Kind::Money) || (self.kind == Some(Kind::Number) && has_cents())
        })
    }

    /// Whether it only numbers a clause or a list's item, as in "5. Rent" or "4.2) Notice".
    pub fn is_enumerator(&self, text: &str) -> bool {
        let (before, after) = (&text[..self.range.start], &text[self.range.end..]);
        let item = after.strip_prefix(". ").or(after.strip_prefix(") "));
        self.kind == Some(Kind::Number)
            && text[self.range.clone()].split('.').all(|part| part.len() <= 2)
            && (before.is_empty() || (before.ends_with('\n') && self.explicit_keys.is_empty()))
            && item.is_some_and(|item| item.starts_with(char::is_uppercase))
    }

    pub fn has_digit(&self, text: &str) -> bool {
        text[self.range.clone()].contains(|c: char| c.is_ascii_digit())
    }

    /// Whether it could be the number of an invoice, an account or the like.
    pub fn is_code(&self, text: &str) -> bool {
        let value = &text[self.range.clone()];
        let has_digit = |word: &str| word.contains(|c: char| c.is_ascii_digit());
        let is_group = |word: &str| {
            word.chars().all(|c| c.is_alphanumeric() || "-/_#".contains(c))
                && (has_digit(word)
                    || (word.len() <= MAX_PREFIX_BYTES && !word.contains(char::is_lowercase)))
        };
        match self.kind {
            Some(Kind::Identifier) => true,
            Some(Kind::Number) => has_digit(value) && self.amount(text).is_none(),
            None | Some(Kind::Phone) => {
                self.is_whole
                    && has_digit(value)
                    && value.split(' ').count() <= MAX_CODE_WORDS
                    && value.split(' ').all(is_group)
            }
            _ => false,
        }
    }
}
