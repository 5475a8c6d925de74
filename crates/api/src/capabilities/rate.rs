use std::sync::Arc;

use serde_json::Value;
use weirgate_decide::Framing;

use super::examples::{self, parse_examples};
use super::results::Results;
use super::sample::{Form, Sample, SampleInput, TICKET};
use super::{Capability, Subject, Task};
use crate::checker::Checker;
use crate::effort::Effort;
use crate::limits::{LEVELS, PHRASE};
use crate::rounded::Rounded;
use crate::schemas::{array, string, written};
use crate::scoring::level_of;
use crate::{ApiError, Expected};

pub static CAPABILITY: Capability = Capability {
    name: "rate",
    summary: "Where does it stand on a scale?",
    sample: Sample {
        text: TICKET,
        inputs: &[SampleInput::new(
            "scale",
            "Levels from low to high, one a line",
            Form::Lines,
            "unhappy\nneutral\nhappy",
        )],
    },
    image_tokens: 1_000,
    reads_documents: false,
    properties: |_| {
        vec![
            ("scale", array(string(PHRASE), LEVELS), "From low to high."),
            examples::property("A level's name, or its index from 0."),
        ]
    },
    result: written::<Rating>,
    parse: |checker, _| Ok(Box::new(Rate::parse(checker))),
};

struct Rate {
    scale: Vec<String>,
    framing: Framing,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Rating<'a> {
    /// The mean level, from 0.
    score: Rounded,
    level: usize,
    label: &'a str,
    confidence: Rounded,
    scores: Vec<Rounded>,
}

impl Rate {
    fn parse(checker: &mut Checker) -> Self {
        let levels = checker.strings("scale", LEVELS, PHRASE);
        let scale: Vec<String> = levels.into_iter().map(str::to_owned).collect();
        let index_of =
            |label: &Value| level_of(&scale, label).ok_or("a level, or its index from 0");
        let teaching = parse_examples(checker, scale.len(), index_of);
        Self { scale, framing: Framing { teaching, ..Framing::default() } }
    }
}

#[async_trait::async_trait]
impl Task for Rate {
    fn effort(&self, texts: &[Arc<str>]) -> Effort {
        Effort::rate(texts, &self.scale).taught(self.framing.teaching.as_ref())
    }

    async fn decide(&self, subject: Subject<'_>, results: &mut Results) -> Result<(), ApiError> {
        let decided = subject.inquiry.rate(subject.texts, &self.scale, &self.framing).await?;
        results.extend(decided.iter().map(|levels| Rating {
            score: Rounded(levels.expectation()),
            level: levels.winner(),
            label: &self.scale[levels.winner()],
            confidence: Rounded(levels.confidence()),
            scores: levels.probabilities().iter().copied().map(Rounded).collect(),
        }))
    }

    fn expected(&self, value: &Value) -> Option<Expected> {
        Expected::level(&self.scale, value)
    }
}
