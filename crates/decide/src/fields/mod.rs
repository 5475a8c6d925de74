//! Finding a field's value in a document: code proposes candidates, and models rank them.

mod candidates;
mod choice;
mod columns;
mod features;
mod lexicon;
mod rank;

use std::ops::Range;
use std::sync::Arc;

pub use self::candidates::Sheet;
pub use self::columns::SAMPLE_ROWS;
pub use self::rank::{Fits, Ranked};
use crate::document::addresses::Part;
use crate::document::patterns::{self, Kind};
use crate::document::range_of;
use crate::grammar::{content_words, one_line, words_of_name};

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    /// May be empty.
    pub description: String,
    pub shape: Shape,
}

#[derive(Clone, Debug)]
pub enum Shape {
    Text,
    Number,
    Integer,
    Boolean,
    Enum(Vec<serde_json::Value>),
    Array(Box<Shape>),
    Object(Vec<Field>),
}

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
    address_part: Option<Part>,
    name_words: Vec<String>,
    phrase_words: Vec<String>,
}

impl Wanted {
    pub fn new(field: &Field, parent: &str) -> Self {
        let (name, parent) =
            (words_of_name(&field.name).to_lowercase(), words_of_name(parent).to_lowercase());
        let (description, full_name) =
            (one_line(&field.description), format!("{parent} {name}").trim().to_owned());
        let (shape, is_list) = match &field.shape {
            Shape::Array(item) => (&**item, true),
            shape => (shape, false),
        };
        let is_number = matches!(shape, Shape::Number | Shape::Integer);
        let kind = Kind::asked_by(&full_name).or_else(|| Kind::asked_by(&description));
        let phrase = if description.is_empty() {
            full_name.clone()
        } else {
            description.trim_end_matches('.').to_owned()
        };
        Self {
            is_party: kind.is_none()
                && !is_number
                && name.rsplit(' ').next().is_some_and(lexicon::is_party),
            kind: kind.filter(|kind| !is_number || kind.is_numeric()),
            is_integer: matches!(shape, Shape::Integer),
            address_part: None,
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
        let is_in_address = Kind::asked_by(&self.parent) == Some(Kind::Address);
        let Some(part) =
            Part::named(&self.name).filter(|part| is_in_address || *part != Part::City)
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
        if marked_keys.any(|&key| Part::named(&sheet.keys[key].words.join(" ")).is_some()) {
            return self;
        }
        let address = if is_in_address {
            self.parent.to_string()
        } else {
            format!("{} address", self.parent)
        };
        Self { address_part: Some(part), ..named(address) }
    }

    /// The part of a span that the field asks for: of an address or a name, or a thing without its count.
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
        let part = match (&*self.name, value.rsplit_once(' ')) {
            ("first name" | "given name" | "forename", Some((first, _))) => first,
            ("last name" | "family name" | "surname", Some((_, last))) => last,
            _ if self.kind.is_none() && !self.is_number => without_count(value),
            _ => value,
        };
        Some(range_of(text, part))
    }

    /// The phrase as it follows "the".
    fn noun(&self) -> String {
        let phrase = crate::grammar::lower_first(&self.phrase);
        ["the ", "a ", "an "]
            .iter()
            .find_map(|article| phrase.strip_prefix(article))
            .unwrap_or(&phrase)
            .to_owned()
    }

    fn question(&self) -> Arc<str> {
        let is_question = ["who ", "what ", "when ", "where ", "which ", "how "]
            .iter()
            .any(|word| self.noun().starts_with(word));
        match is_question || self.phrase.ends_with('?') {
            true => format!("{}?", self.phrase.trim_end_matches('?')).into(),
            false => {
                format!("What {} the {}?", if self.is_list { "are" } else { "is" }, self.noun())
                    .into()
            }
        }
    }

    fn claim(&self, value: &str) -> Arc<str> {
        format!("The {} is {value}.", self.noun().trim_end_matches('?')).into()
    }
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
