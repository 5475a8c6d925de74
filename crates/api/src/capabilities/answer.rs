use std::sync::Arc;

use serde_json::Value;

use super::one_or_many::{OneOrMany, phrase_properties};
use super::results::Results;
use super::sample::{Form, INVOICE, Sample, SampleInput};
use super::{Capability, Place, Subject, Task};
use crate::checker::Checker;
use crate::effort::Effort;
use crate::limits::PHRASE;
use crate::rounded::Rounded;
use crate::schemas::written;
use crate::{ApiError, Expected};

pub static CAPABILITY: Capability = Capability {
    name: "answer",
    summary: "Which words answer a question?",
    sample: Sample {
        text: INVOICE,
        inputs: &[SampleInput::new("question", "Question", Form::Line, "Who is the contact?")],
    },
    image_tokens: 1_500,
    reads_documents: true,
    properties: |_| phrase_properties("question?", "questions?"),
    result: written::<Answered>,
    parse: |checker, _| Ok(Box::new(Questions::parse(checker))),
};

struct Questions(OneOrMany<String>);

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Answered<'a> {
    question: &'a str,
    /// Words of the text, or null if it does not say.
    answer: Option<&'a str>,
    probability: Rounded,
    #[serde(flatten)]
    place: Place,
}

impl Questions {
    fn parse(checker: &mut Checker) -> Self {
        Self(OneOrMany::parse(
            checker,
            "question",
            PHRASE,
            "provide question or questions, not both",
        ))
    }
}

#[async_trait::async_trait]
impl Task for Questions {
    fn batch_size(&self) -> Option<usize> {
        self.0.batch_size()
    }

    fn effort(&self, texts: &[Arc<str>]) -> Effort {
        Effort::answer(texts, &self.0.items)
    }

    async fn decide(&self, subject: Subject<'_>, results: &mut Results) -> Result<(), ApiError> {
        let answers = subject.inquiry.answer(&subject.texts[0], &self.0.items).await?;
        let answered = self.0.items.iter().zip(&answers).map(|(question, answer)| {
            let excerpt = answer.as_ref().map(|answer| &answer.excerpt);
            Answered {
                question,
                answer: excerpt.map(|excerpt| &*excerpt.text),
                probability: Rounded(answer.as_ref().map_or(0.0, |answer| answer.probability)),
                place: subject.place(excerpt.map(|excerpt| excerpt.start..excerpt.end)),
            }
        });
        results.push(&self.0.envelope(answered))
    }

    fn expected(&self, value: &Value) -> Option<Expected> {
        Expected::answers(value)
    }
}
