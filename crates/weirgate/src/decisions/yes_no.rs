use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;
use weirgate_decide::{DecideError, Hints, Judge};

use super::{OneOrMany, PHRASE, PHRASE_OR_EMPTY};
use crate::wire::{Checker, Rounded};

pub struct YesNo {
    pub statements: OneOrMany<String>,
    pub(super) hints: Hints,
}

#[derive(Serialize, schemars::JsonSchema)]
pub(super) struct Verdict<'a> {
    statement: &'a str,
    answer: bool,
    probability: Rounded,
}

impl YesNo {
    pub(super) fn parse(checker: &mut Checker) -> Self {
        let rule = "provide statement or statements, not both";
        let statements = OneOrMany::parse(checker, "statement", PHRASE, rule);
        let mut hint = |name| checker.optional_string(name, PHRASE_OR_EMPTY).map(str::to_owned);
        Self {
            statements,
            hints: Hints { when_true: hint("when_true"), when_false: hint("when_false") },
        }
    }

    pub(super) async fn decide(
        &self,
        judge: &Judge<'_>,
        texts: &[Arc<str>],
    ) -> Result<Vec<Value>, DecideError> {
        let statements = &self.statements.items;
        let for_text = |probabilities: Vec<f64>| {
            self.statements.envelope(statements.iter().zip(probabilities).map(
                |(statement, probability)| Verdict {
                    statement,
                    answer: probability >= 0.5,
                    probability: Rounded::keeping_side(probability),
                },
            ))
        };
        Ok(judge.yes_no(texts, statements, &self.hints).await?.into_iter().map(for_text).collect())
    }
}
