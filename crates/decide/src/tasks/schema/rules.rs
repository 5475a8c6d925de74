//! A schema's constraints on a value.

use std::ops::{Bound, RangeBounds, RangeInclusive};

use serde_json::Value;

use super::Pattern;

/// Decimal fractions are not exact in binary.
const MULTIPLE_TOLERANCE: f64 = 1e-9;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rules {
    pub ranges: Vec<(Bound<f64>, Bound<f64>)>,
    pub multiples_of: Vec<f64>,
    /// Of a text's characters, a list's items or a dictionary's entries.
    pub counts: Vec<RangeInclusive<usize>>,
    pub patterns: Vec<Pattern>,
    pub excluded: Vec<Value>,
    /// A dictionary takes only the entries whose keys keep these.
    pub keys: Option<Box<Rules>>,
    /// A list holds each item once.
    pub is_set: bool,
    /// An object leaves out what is absent, as a dictionary does.
    pub omits_nulls: bool,
}

impl Rules {
    pub fn allow(&self, value: &Value) -> bool {
        let has_count = |count: usize| self.counts.iter().all(|counts| counts.contains(&count));
        let keeps_own = match value {
            Value::Number(number) => {
                number.as_f64().is_some_and(|number| self.allow_number(number))
            }
            Value::String(text) => {
                has_count(text.chars().count()) && self.patterns.iter().all(|it| it.matches(text))
            }
            Value::Array(items) => has_count(items.len()),
            Value::Object(entries) => has_count(entries.len()),
            Value::Null | Value::Bool(_) => true,
        };
        keeps_own && !self.excluded.contains(value)
    }

    fn allow_number(&self, number: f64) -> bool {
        let divides = |step: &f64| {
            let times = number / step;
            (times - times.round()).abs() <= MULTIPLE_TOLERANCE * times.abs().max(1.0)
        };
        self.ranges.iter().all(|range| range.contains(&number))
            && self.multiples_of.iter().all(divides)
    }
}
