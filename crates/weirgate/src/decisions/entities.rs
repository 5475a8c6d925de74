use std::sync::Arc;

use serde_json::{Value, json};
use weirgate_decide::{DecideError, Entity, Judge, Label};

use super::classify::parse_labels;
use crate::config::Limits;
use crate::wire::{Checker, Rounded};

pub struct Entities {
    pub types: Vec<Label>,
}

impl Entities {
    pub(super) fn parse(checker: &mut Checker, limits: &Limits) -> Self {
        Self { types: parse_labels(checker, "types", 1..=64, limits) }
    }

    pub(super) async fn decide(
        &self,
        judge: &Judge<'_>,
        text: &Arc<str>,
    ) -> Result<Value, DecideError> {
        let entity = |Entity { label, excerpt, probability }| json!({ "type": self.types[label].name, "text": excerpt.text, "probability": Rounded(probability), "start": excerpt.start, "end": excerpt.end });
        Ok(
            json!({ "entities": judge.entities(text, &self.types).await?.into_iter().map(entity).collect::<Value>() }),
        )
    }
}
