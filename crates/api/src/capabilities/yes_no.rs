use std::sync::Arc;

use serde_json::Value;
use weirgate_decide::Hints;

use super::examples::{self, parse_examples};
use super::one_or_many::{OneOrMany, phrase_properties};
use super::results::Results;
use super::sample::{Form, Sample, SampleInput, TICKET};
use super::{Capability, Subject, Task};
use crate::checker::Checker;
use crate::effort::Effort;
use crate::limits::{PHRASE, PHRASE_OR_EMPTY};
use crate::rounded::Rounded;
use crate::schemas::{Property, string, written};
use crate::scoring::truth_of;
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
        examples::property("True or false."),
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
        let index_of = |label: &Value| truth_of(label).map(usize::from).ok_or("true or false");
        let teaching = parse_examples(checker, 2, index_of);
        let is_single = statements.items.len() <= 1;
        checker.require(teaching.is_none() || is_single, "send examples with one statement");
        let mut hint = |name| checker.optional_string(name, PHRASE_OR_EMPTY).map(str::to_owned);
        Self {
            statements,
            hints: Hints {
                when_true: hint("when_true"),
                when_false: hint("when_false"),
                teaching,
                ..Hints::default()
            },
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
            .taught(self.hints.teaching.as_ref())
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
