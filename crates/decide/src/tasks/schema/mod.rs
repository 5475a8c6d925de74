//! What extract is asked for, and what it gives.
//!
//! A tier fills the [`plain`] form of a schema, and [`conform`] then holds its answer to the rest.

mod conform;
mod format;
mod plain;
mod rules;
#[cfg(test)]
mod tests;

use std::ops::Range;

use serde_json::{Value, json};
use weirgate_document::words_of_name;

pub use self::conform::conform;
pub use self::format::{Format, Pattern};
pub use self::plain::plain;
pub use self::rules::Rules;

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    /// May be empty.
    pub description: String,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Text,
    Formatted(Format),
    Number,
    Integer,
    Boolean,
    Enum(Vec<Value>),
    Array(Box<Shape>),
    Object(Vec<Field>),
    /// An object whose keys are the document's.
    Dictionary(Box<Shape>),
    /// Scalars, each in its place, and then any number of `rest`. A place's name may be empty.
    Tuple {
        places: Vec<Field>,
        rest: Option<Box<Shape>>,
    },
    /// The schema itself gives the value. No tier sees this shape or those below it.
    Constant(Value),
    Ruled(Box<Shape>, Box<Rules>),
    /// One of several objects, or of several scalars. `sought` is a plain shape that covers all.
    Union {
        branches: Vec<Shape>,
        sought: Box<Shape>,
    },
    /// A field whose entries belong to the object that it is in.
    Spread(Box<Shape>),
}

impl Field {
    pub const SPREAD_NAME: &str = "*";

    pub fn spread(shape: Shape) -> Self {
        let name = Self::SPREAD_NAME.to_owned();
        Self { name, description: String::new(), shape: Shape::Spread(shape.into()) }
    }
}

impl Shape {
    pub fn without_rules(&self) -> &Self {
        if let Self::Ruled(shape, _) = self { shape.without_rules() } else { self }
    }

    /// That of an array's items, or else itself.
    pub(crate) fn item(&self) -> &Self {
        if let Self::Array(item) = self { item } else { self }
    }

    /// Whether its value is read from one stretch of a text.
    pub(crate) fn is_span(&self) -> bool {
        matches!(self, Self::Text | Self::Formatted(_) | Self::Number | Self::Integer)
    }

    pub fn is_scalar(&self) -> bool {
        match self.without_rules() {
            Self::Union { sought, .. } => sought.is_scalar(),
            Self::Array(_) | Self::Object(_) | Self::Dictionary(_) => false,
            Self::Tuple { .. } | Self::Spread(_) => false,
            _ => true,
        }
    }
}

/// Why a field has its value, for a person to review.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// Such as `landlord.name` or `items.0.price`.
    pub path: String,
    /// For a null, the probability that the field is absent.
    pub probability: f64,
    /// In code points. `None` for a null, and for what is decided from the text as a whole.
    pub place: Option<Range<usize>>,
}

#[derive(Clone, Debug)]
pub struct Extraction {
    pub data: Value,
    pub evidence: Vec<Evidence>,
}

/// An enum's member as a text would write it. A short member's sign is a part of it, as in "B-".
pub fn words_of_member(member: &Value) -> String {
    let name = member.as_str().map_or_else(|| member.to_string(), str::to_owned);
    if name.len() > 3 { words_of_name(&name) } else { name }
}

pub fn number_value(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < 9e15 { json!(number as i64) } else { json!(number) }
}
