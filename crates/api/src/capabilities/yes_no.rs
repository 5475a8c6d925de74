use std::sync::Arc;

use serde_json::Value;
use weirgate_decide::Hints;

use super::one_or_many::{OneOrMany, phrase_properties};
use super::results::Results;
use super::sample::{Form, Sample, SampleInput, TICKET};
use super::{Capability, Subject, Task};
use crate::checker::Checker;
use crate::effort::Effort;
use crate::limits::{PHRASE, PHRASE_OR_EMPTY};
use crate::rounded::Rounded;
use crate::schemas::{Property, string, written};
use crate::{ApiError, Expected, Limits};

pub static CAPABILITY: Capability = Capability {
    name: "yes-no",
    summary: "Is a statement true of the text?",
    sample: Sample {
        text: TICKET,
        inputs: &[SampleInput::new(
            "statement",
            "Statement",
            Form::Line,
            "The customer reports a billing problem.",
        )],
    },
    image_tokens: 1_000,
    reads_documents: false,
    properties,
    result: written::<Verdict>,
    parse: |checker, _| Ok(Box::new(YesNo::parse(checker))),
};

fn properties(_: &Limits) -> Vec<Property> {
    let hints = vec![
        ("when_true?", string(PHRASE_OR_EMPTY), "What counts as yes."),
        ("when_false?", string(PHRASE_OR_EMPTY), "What counts as no."),
    ];
    [phrase_properties("statement?", "statements?"), hints].concat()
}

struct YesNo {
    statements: OneOrMany<String>,
    hints: Hints,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Verdict<'a> {
    statement: &'a str,
    answer: bool,
    probability: Rounded,
}

impl YesNo {
    fn parse(checker: &mut Checker) -> Self {
        let rule = "provide statement or statements, not both";
        let statements = OneOrMany::parse(checker, "statement", PHRASE, rule);
        let mut hint = |name| checker.optional_string(name, PHRASE_OR_EMPTY).map(str::to_owned);
        Self {
            statements,
            hints: Hints { when_true: hint("when_true"), when_false: hint("when_false") },
        }
    }
}

#[async_trait::async_trait]
impl Task for YesNo {
    fn batch_size(&self) -> Option<usize> {
        self.statements.batch_size()
    }

    fn effort(&self, texts: &[Arc<str>]) -> Effort {
        Effort::yes_no(texts, &self.statements.items, &self.hints)
    }

    async fn decide(&self, subject: Subject<'_>, results: &mut Results) -> Result<(), ApiError> {
        let statements = &self.statements.items;
        let decided = subject.inquiry.yes_no(subject.texts, statements, &self.hints).await?;
        results.extend(decided.into_iter().map(|probabilities| {
            let verdicts = statements.iter().zip(probabilities);
            self.statements.envelope(verdicts.map(|(statement, probability)| Verdict {
                statement,
                answer: probability >= 0.5,
                probability: Rounded::keeping_side(probability),
            }))
        }))
    }

    fn expected(&self, value: &Value) -> Option<Expected> {
        Expected::flag("answer", value)
    }
}
