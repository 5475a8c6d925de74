//! What extract is asked for, and what it gives.

use std::ops::Range;

use serde_json::{Value, json};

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
    Enum(Vec<Value>),
    Array(Box<Shape>),
    Object(Vec<Field>),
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

#[derive(Debug)]
pub struct Extraction {
    pub data: Value,
    pub evidence: Vec<Evidence>,
}

pub fn number_value(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < 9e15 { json!(number as i64) } else { json!(number) }
}
