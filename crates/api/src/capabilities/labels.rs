//! Labels as a request lists them, and the choice between them as a reply shows it.

use std::collections::HashSet;
use std::ops::RangeInclusive;

use serde::Serialize;
use serde_json::{Map, Value, json};
use weirgate_decide::{Distribution, Label};

use crate::Limits;
use crate::checker::{Checker, Path};
use crate::limits::{PHRASE, PHRASE_OR_EMPTY};
use crate::rounded::Rounded;
use crate::schemas::{Property, any_of, array, entries, string};

#[derive(Serialize, schemars::JsonSchema)]
pub struct Choice<'a> {
    pub label: &'a str,
    probability: Rounded,
    /// 0 for an even split between the labels, and 1 for certainty.
    confidence: Rounded,
    #[schemars(with = "std::collections::BTreeMap<String, Rounded>")]
    scores: Map<String, Value>,
}

impl<'a> Choice<'a> {
    pub fn new(
        labels: impl Iterator<Item = &'a Label> + Clone,
        distribution: &Distribution,
    ) -> Self {
        let names = labels.map(|label| label.name.as_str());
        let scores = names.clone().zip(distribution.probabilities());
        Self {
            label: names.clone().nth(distribution.winner()).unwrap_or_default(),
            probability: Rounded(distribution.winning_probability()),
            confidence: Rounded(distribution.confidence()),
            scores: scores.map(|(name, score)| (name.to_owned(), json!(Rounded(*score)))).collect(),
        }
    }
}

fn described_labels(limits: &Limits) -> RangeInclusive<usize> {
    1..=limits.labels.get()
}

pub fn property(name: &'static str, listed: RangeInclusive<usize>, limits: &Limits) -> Property {
    let described = entries(string(PHRASE_OR_EMPTY), described_labels(limits));
    let schema = any_of([array(string(PHRASE), listed), described]);
    (name, schema, "Names, or a map from names to descriptions.")
}

/// Reads a field that is an array of names, or a map from names to descriptions.
pub fn parse_labels(
    checker: &mut Checker,
    name: &str,
    array_items: RangeInclusive<usize>,
    limits: &Limits,
) -> Vec<Label> {
    let path = Path::Field(name);
    let label = |name: &str, description: &str| Label {
        name: name.to_owned(),
        description: description.to_owned(),
    };
    match checker.field(name) {
        Some(Value::Array(_)) => {
            // A name can stand only once in `scores`.
            let mut seen = HashSet::new();
            let names = checker.strings(name, array_items, PHRASE).into_iter();
            names.filter(|name| seen.insert(*name)).map(|name| label(name, "")).collect()
        }
        Some(Value::Object(described)) => {
            checker.size(path, ("object", "entries"), described.len(), described_labels(limits));
            let mut entry = |name: &str, description| {
                check_name(checker, path, name);
                label(name, checker.string(path.key(name), Some(description), PHRASE_OR_EMPTY))
            };
            described
                .iter()
                .take(limits.labels.get())
                .map(|(name, text)| entry(name, text))
                .collect()
        }
        _ => {
            checker.problem(path, "Invalid input");
            Vec::new()
        }
    }
}

pub fn check_name(checker: &mut Checker, map: Path, name: &str) {
    if name.is_empty() {
        checker.problem(map.key(name), "Invalid key in record");
    }
    checker.phrase(map.key(name), name);
}
