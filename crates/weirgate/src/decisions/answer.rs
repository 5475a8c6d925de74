use std::sync::Arc;

use serde_json::{Value, json};
use weirgate_decide::{Answer, DecideError, Judge};

use super::{NOT_EMPTY, OneOrMany};
use crate::wire::{Checker, Rounded};

pub struct Questions(pub OneOrMany<String>);

impl Questions {
    pub(super) fn parse(checker: &mut Checker) -> Self {
        Self(OneOrMany::parse(
            checker,
            "question",
            NOT_EMPTY,
            "provide question or questions, not both",
        ))
    }

    pub(super) async fn decide(
        &self,
        judge: &Judge<'_>,
        text: &Arc<str>,
    ) -> Result<Value, DecideError> {
        let result = |(question, answer): (&String, Option<Answer>)| match answer {
            Some(Answer { excerpt, probability }) => json!({
                "question": question, "answer": excerpt.text, "probability": Rounded(probability), "start": excerpt.start, "end": excerpt.end,
            }),
            None => {
                json!({ "question": question, "answer": null, "probability": 0, "start": null, "end": null })
            }
        };
        Ok(self.0.envelope(
            self.0.items.iter().zip(judge.answer(text, &self.0.items).await?).map(result),
        ))
    }
}
