use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value, json};
use weirgate_decide::{DecideError, Distribution, Framing, Judge, Label};

use super::{PHRASE, PHRASE_OR_EMPTY, check_phrase};
use crate::config::Limits;
use crate::wire::{Checker, Path, Rounded};

pub(super) const LISTED_LABELS: RangeInclusive<usize> = 2..=64;

pub struct Classify {
    pub labels: Vec<Label>,
    pub framing: Framing,
}

#[derive(Serialize, schemars::JsonSchema)]
pub(super) struct Choice<'a> {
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

/// Reads a field that is an array of names, or a map from names to descriptions.
pub(super) fn parse_labels(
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
            checker.size(path, ("object", "entries"), described.len(), 1..=limits.labels.get());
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

pub(super) fn check_name(checker: &mut Checker, map: Path, name: &str) {
    if name.is_empty() {
        checker.problem(map.key(name), "Invalid key in record");
    }
    check_phrase(checker, map.key(name), name);
}

impl Classify {
    pub(super) fn parse(checker: &mut Checker, limits: &Limits) -> Self {
        Self {
            labels: parse_labels(checker, "labels", LISTED_LABELS, limits),
            framing: Framing::default(),
        }
    }

    pub(super) async fn decide(
        &self,
        judge: &Judge<'_>,
        texts: &[Arc<str>],
    ) -> Result<Vec<Value>, DecideError> {
        let distributions = judge.classify(texts, &self.labels, &self.framing).await?;
        Ok(distributions
            .iter()
            .map(|scores| json!(Choice::new(self.labels.iter(), scores)))
            .collect())
    }
}
