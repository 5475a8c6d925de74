//! Finding a field's value in a document: code proposes candidates, and models rank them.

mod asking;
mod candidate;
mod candidates;
mod checks;
mod choice;
mod columns;
mod counts;
mod features;
mod key_fit;
mod named_columns;
mod owners;
mod rank;
mod ranked;
mod rivals;
mod seek;
mod sought;
mod survey;

use std::ops::Range;
use std::sync::Arc;

use weirgate_document::english::words::{ARTICLE_LEADS, FIRST_NAMES, LAST_NAMES, QUESTION_LEADS};
use weirgate_document::english::{
    address_part_named, content_words, is_party, kind_asked_by, lower_first, owner_in,
};
use weirgate_document::{
    AddressPart, COLUMN_GAP, Kind, one_line, patterns, range_of, words_of_name,
};

use self::candidate::Candidate;
pub use self::candidates::{Sheet, read_sheet};
pub use self::choice::{Choice, Form};
pub use self::columns::choose_columns;
pub use self::rank::{Fits, key_fits, rank_candidates};
pub use self::ranked::Ranked;
use self::sought::Sought;
use crate::profile::sections::Prompts;
use crate::tasks::verification::kind_of_field;
use crate::{Field, Shape};

/// A leaf field, as the models are asked about it.
#[derive(Clone)]
pub struct Wanted {
    /// Its own name, as words.
    pub name: Arc<str>,
    /// The name of the object that it is in; may be empty.
    pub parent: Arc<str>,
    /// Its description, or else its parent's name and its own.
    pub phrase: Arc<str>,
    pub kind: Option<Kind>,
    /// It asks for someone: a person or a company.
    is_party: bool,
    pub is_number: bool,
    pub is_integer: bool,
    pub is_list: bool,
    /// Set if the field is this part of the address that is sought.
    address_part: Option<AddressPart>,
    sought: Sought,
    name_words: Vec<String>,
    phrase_words: Vec<String>,
}

impl Wanted {
    pub fn new(field: &Field, parent: &str) -> Self {
        let name = words_of_name(&field.name).to_lowercase();
        let parent = words_of_name(parent).to_lowercase();
        let description = one_line(&field.description);
        let full_name = format!("{parent} {name}").trim().to_owned();
        let (shape, is_list) = match &field.shape {
            Shape::Array(item) => (&**item, true),
            shape => (shape, false),
        };
        let is_number = matches!(shape, Shape::Number | Shape::Integer);
        let of_format = if let Shape::Formatted(format) = shape { format.kind() } else { None };
        let kind = of_format.or_else(|| kind_of_field(&full_name, &description));
        let own_kind = kind.filter(|kind| !is_number || kind.is_numeric());
        let phrase = if description.is_empty() {
            full_name.clone()
        } else {
            description.trim_end_matches('.').to_owned()
        };
        Self {
            is_party: kind.is_none() && !is_number && name.rsplit(' ').next().is_some_and(is_party),
            kind: own_kind,
            is_integer: matches!(shape, Shape::Integer),
            address_part: None,
            sought: Sought::new(&full_name, &description, own_kind, is_number),
            name_words: content_words(&name),
            phrase_words: content_words(&format!("{full_name} {phrase}")),
            name: name.into(),
            parent: parent.into(),
            phrase: phrase.into(),
            is_number,
            is_list,
        }
    }

    /// Seeks a street, city or postcode as part of its address, unless a key of the text names it.
    pub fn suited_to(self, sheet: &Sheet) -> Self {
        let is_in_address = kind_asked_by(&self.parent) == Some(Kind::Address);
        let Some(part) = address_part_named(&self.name)
            .filter(|part| is_in_address || *part != AddressPart::City)
        else {
            return self;
        };
        let named = |name: String| {
            Self::new(&Field { name, description: String::new(), shape: Shape::Text }, "")
        };
        if !sheet.candidates.iter().any(|candidate| candidate.kind == Some(Kind::Address)) {
            return if &*self.parent == "address" { named(self.name.to_string()) } else { self };
        }
        let mut marked_keys =
            sheet.candidates.iter().flat_map(|candidate| &candidate.explicit_keys);
        if marked_keys.any(|&key| address_part_named(&sheet.keys[key].words.join(" ")).is_some()) {
            return self;
        }
        let address = if is_in_address {
            self.parent.to_string()
        } else {
            format!("{} address", self.parent)
        };
        Self { address_part: Some(part), ..named(address) }
    }

    /// The part of a span that the field asks for: of an address or a name, or a thing without its
    /// count.
    pub fn narrow(&self, text: &str, range: Range<usize>) -> Option<Range<usize>> {
        let mut value = text[range.clone()].trim_start_matches("# ");
        if let Some(part) = self.address_part {
            return Some(range_of(text, &value[part.find(value)?]));
        }
        // A name that heads a line, as in a letterhead, ends with it.
        if self.kind == Some(Kind::Person)
            && !self.is_list
            && (range.start == 0 || text[..range.start].ends_with('\n'))
        {
            value = value.lines().next()?;
        }
        let is_cell =
            text[..range.start].ends_with(COLUMN_GAP) || text[range.end..].starts_with(COLUMN_GAP);
        let part = match (&*self.name, value.rsplit_once(' ')) {
            (name, Some((first, _))) if FIRST_NAMES.contains(&name) => first,
            (name, Some((_, last))) if LAST_NAMES.contains(&name) => last,
            _ if self.kind.is_none() && !self.is_number && !is_cell => without_count(value),
            _ => value,
        };
        Some(range_of(text, part))
    }

    /// Whether a passage has a word that tells this field from others of its kind, if there is one.
    fn is_named_in(&self, passage: &str) -> bool {
        let passage = passage.to_lowercase();
        let mut telling = self.phrase_words.iter().filter(|it| kind_asked_by(it).is_none());
        telling.clone().next().is_none() || telling.any(|word| passage.contains(word))
    }

    /// The word for whose contact it is, as "patient" in "patient phone number".
    pub fn owner(&self) -> Option<String> {
        self.kind.filter(|kind| kind.is_contact())?;
        owner_in(&format!("{} {}", self.parent, self.name))
    }

    fn has_word(&self, word: &str) -> bool {
        self.phrase_words.iter().any(|own| own == word)
    }

    fn seeks_a_name(&self) -> bool {
        self.is_party
            || matches!(self.kind, Some(Kind::Organization | Kind::Person))
            || (self.kind.is_none() && self.sought.side.is_some())
    }

    /// Whether a candidate of `text` is the sort of name, address or contact that is sought.
    fn could_be_partys(&self, candidate: &Candidate, text: &str) -> bool {
        let is_name = match candidate.kind {
            None => !text[candidate.range.clone()].starts_with(|c: char| c.is_ascii_digit()),
            kind => matches!(kind, Some(Kind::Person | Kind::Organization)),
        };
        self.is_kind_of(candidate, text) || (self.seeks_a_name() && is_name)
    }

    /// Whether a candidate of `text` is the sort of value that the field asks for.
    fn is_kind_of(&self, candidate: &Candidate, text: &str) -> bool {
        match self.kind {
            Some(Kind::Identifier) => candidate.is_code(text),
            Some(Kind::Money) => candidate.amount(text).is_some(),
            None => self.is_number && candidate.number.is_some(),
            kind => candidate.kind == kind,
        }
    }

    /// The phrase as it follows "the".
    fn noun(&self) -> String {
        let phrase = lower_first(&self.phrase);
        ARTICLE_LEADS
            .iter()
            .find_map(|article| phrase.strip_prefix(article))
            .unwrap_or(&phrase)
            .to_owned()
    }

    fn question(&self, prompts: &Prompts) -> Arc<str> {
        let noun = self.noun();
        if QUESTION_LEADS.iter().any(|word| noun.starts_with(word)) || self.phrase.ends_with('?') {
            return format!("{}?", self.phrase.trim_end_matches('?')).into();
        }
        let prompt = if self.is_list { &prompts.list_question } else { &prompts.field_question };
        prompt.fill(&[("field", &noun)]).into()
    }

    fn claim(&self, value: &str, prompts: &Prompts) -> Arc<str> {
        let noun = self.noun();
        prompts.field_value.fill(&[("field", noun.trim_end_matches('?')), ("value", value)]).into()
    }
}

impl Sheet<'_> {
    /// A field that is named in the document's language is read in English, as its keys are.
    pub fn wanted(&self, field: &Field, parent: &str) -> Wanted {
        let document = &self.text.document;
        if document.language().is_none() {
            return Wanted::new(field, parent);
        }
        let named = |name: &str| document.in_own_terms(&words_of_name(name));
        let description = document.in_own_terms(&field.description);
        let field = Field { name: named(&field.name), description, shape: field.shape.clone() };
        Wanted::new(&field, &named(parent))
    }
}

/// A feature's value for what holds or does not.
fn flag(holds: bool) -> f32 {
    holds.into()
}

/// "3 x chairs" and "3 chairs" without their "3".
fn without_count(value: &str) -> &str {
    let Some((Kind::Number, Range { start: 0, end })) = patterns::values(value).into_iter().next()
    else {
        return value;
    };
    let thing = value[end..].strip_prefix(' ').filter(|rest| rest.starts_with(char::is_lowercase));
    thing.map_or(value, |thing| thing.strip_prefix("x ").unwrap_or(thing))
}
