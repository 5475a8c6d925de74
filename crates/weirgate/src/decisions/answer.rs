use std::sync::Arc;

use serde_json::{Value, json};
use weirgate_decide::{Answer, DecideError, Judge};

use super::{OneOrMany, PHRASE, Place};
use crate::wire::{Checker, Rounded};

pub struct Questions(pub OneOrMany<String>);

#[derive(serde::Serialize, schemars::JsonSchema)]
pub(super) struct Answered<'a> {
    question: &'a str,
    /// Words of the text, or null if it does not say.
    answer: Option<&'a str>,
    probability: Rounded,
    #[serde(flatten)]
    place: Place,
}

impl Questions {
    pub(super) fn parse(checker: &mut Checker) -> Self {
        Self(OneOrMany::parse(
            checker,
            "question",
            PHRASE,
            "provide question or questions, not both",
        ))
    }

    pub(super) async fn decide(
        &self,
        judge: &Judge<'_>,
        text: &Arc<str>,
    ) -> Result<Value, DecideError> {
        let result = |(question, answer): (&String, Option<Answer>)| {
            let (excerpt, probability) = (
                answer.as_ref().map(|answer| &answer.excerpt),
                answer.as_ref().map_or(0.0, |answer| answer.probability),
            );
            json!(Answered {
                question,
                answer: excerpt.map(|excerpt| &*excerpt.text),
                probability: Rounded(probability),
                place: Place::of(excerpt.map(|excerpt| excerpt.start..excerpt.end))
            })
        };
        Ok(self.0.envelope(
            self.0.items.iter().zip(judge.answer(text, &self.0.items).await?).map(result),
        ))
    }
}
