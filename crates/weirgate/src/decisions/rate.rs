use std::sync::Arc;

use serde::Serialize;
use serde_json::{Value, json};
use weirgate_decide::{DecideError, Distribution, Framing, Judge};

use super::{LEVELS, PHRASE};
use crate::wire::{Checker, Rounded};

pub struct Rate {
    pub scale: Vec<String>,
    pub framing: Framing,
}

#[derive(Serialize, schemars::JsonSchema)]
pub(super) struct Rating<'a> {
    /// The mean level, from 0.
    score: Rounded,
    level: usize,
    label: &'a str,
    confidence: Rounded,
    scores: Vec<Rounded>,
}

impl Rate {
    pub(super) fn parse(checker: &mut Checker) -> Self {
        Self {
            framing: Framing::default(),
            scale: checker
                .strings("scale", LEVELS, PHRASE)
                .into_iter()
                .map(str::to_owned)
                .collect(),
        }
    }

    pub(super) async fn decide(
        &self,
        judge: &Judge<'_>,
        texts: &[Arc<str>],
    ) -> Result<Vec<Value>, DecideError> {
        let rating = |levels: &Distribution| {
            json!(Rating {
                score: Rounded(levels.expectation()),
                level: levels.winner(),
                label: &self.scale[levels.winner()],
                confidence: Rounded(levels.confidence()),
                scores: levels.probabilities().iter().copied().map(Rounded).collect(),
            })
        };
        Ok(judge.rate(texts, &self.scale, &self.framing).await?.iter().map(rating).collect())
    }
}
