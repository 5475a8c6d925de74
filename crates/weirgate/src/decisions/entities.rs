use std::sync::Arc;

use serde_json::{Value, json};
use weirgate_decide::{DecideError, Entity, Judge, Label};

use super::Place;
use super::classify::parse_labels;
use crate::config::Limits;
use crate::wire::{Checker, Rounded};

pub(super) const LISTED_TYPES: std::ops::RangeInclusive<usize> = 1..=64;

pub struct Entities {
    pub types: Vec<Label>,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
pub(super) struct Mentions<'a> {
    entities: Vec<Mention<'a>>,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Mention<'a> {
    r#type: &'a str,
    text: String,
    /// Null on an image.
    probability: Option<Rounded>,
    #[serde(flatten)]
    place: Place,
}

impl Entities {
    pub(super) fn parse(checker: &mut Checker, limits: &Limits) -> Self {
        Self { types: parse_labels(checker, "types", LISTED_TYPES, limits) }
    }

    pub(super) async fn decide(
        &self,
        judge: &Judge<'_>,
        text: &Arc<str>,
    ) -> Result<Value, DecideError> {
        let mention = |Entity { label, excerpt, probability }| Mention {
            r#type: &self.types[label].name,
            place: Place::of(Some(excerpt.start..excerpt.end)),
            text: excerpt.text,
            probability: Some(Rounded(probability)),
        };
        Ok(json!(Mentions {
            entities: judge.entities(text, &self.types).await?.into_iter().map(mention).collect()
        }))
    }
}
