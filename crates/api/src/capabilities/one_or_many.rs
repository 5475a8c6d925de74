use std::ops::RangeInclusive;

use serde::Serialize;
use serde_json::{Value, json};

use crate::checker::Checker;
use crate::limits::{BATCH_ITEMS, PHRASE};
use crate::schemas::{Property, array, string};

/// A field such as `text`, or its plural. The form picks the envelope, even for one item.
pub struct OneOrMany<T> {
    pub items: Vec<T>,
    pub is_many: bool,
}

/// The schemas of a phrase and of its plural.
pub fn phrase_properties(one: &'static str, many: &'static str) -> Vec<Property> {
    vec![
        (one, string(PHRASE), "Send this or its plural."),
        (many, array(string(PHRASE), BATCH_ITEMS), ""),
    ]
}

impl<T: for<'a> From<&'a str>> OneOrMany<T> {
    pub fn parse(
        checker: &mut Checker,
        name: &str,
        length: RangeInclusive<usize>,
        rule: &'static str,
    ) -> Self {
        let plural = format!("{name}s");
        let one = checker.optional_string(name, length.clone());
        let many = checker.field(&plural).map(|_| checker.strings(&plural, BATCH_ITEMS, length));
        checker.require(one.is_some() != many.is_some(), rule);
        let is_many = many.is_some();
        Self { items: many.into_iter().flatten().chain(one).map(T::from).collect(), is_many }
    }
}

impl<T> OneOrMany<T> {
    pub fn one(item: T) -> Self {
        Self { items: vec![item], is_many: false }
    }

    pub fn batch_size(&self) -> Option<usize> {
        self.is_many.then_some(self.items.len())
    }

    /// One result bare, or many under `results`.
    pub fn envelope(&self, mut results: impl Iterator<Item = impl Serialize>) -> Value {
        if self.is_many {
            json!({ "results": results.collect::<Vec<_>>() })
        } else {
            json!(results.next())
        }
    }
}
