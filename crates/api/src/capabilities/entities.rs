use std::sync::Arc;

use serde_json::Value;
use weirgate_decide::{Entity, Label};

use super::labels::{parse_labels, property};
use super::results::Results;
use super::sample::{Form, INVOICE, Sample, SampleInput};
use super::{Capability, Place, Subject, Task};
use crate::checker::Checker;
use crate::effort::Effort;
use crate::image::EXTRACTION_TOKENS;
use crate::rounded::Rounded;
use crate::schemas::written;
use crate::{ApiError, Expected, Limits};

const LISTED_TYPES: std::ops::RangeInclusive<usize> = 1..=64;

pub static CAPABILITY: Capability = Capability {
    name: "entities",
    summary: "Which words name things of these types?",
    sample: Sample {
        text: INVOICE,
        inputs: &[SampleInput::new(
            "types",
            "Types, one a line",
            Form::Lines,
            "person\ncompany\ndate",
        )],
    },
    image_tokens: EXTRACTION_TOKENS,
    reads_documents: true,
    properties: |limits| vec![property("types", LISTED_TYPES, limits)],
    result: written::<Mentions>,
    parse: |checker, limits| Ok(Box::new(Entities::parse(checker, limits))),
};

struct Entities {
    types: Vec<Label>,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Mentions<'a> {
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
    fn parse(checker: &mut Checker, limits: &Limits) -> Self {
        Self { types: parse_labels(checker, "types", LISTED_TYPES, limits) }
    }
}

#[async_trait::async_trait]
impl Task for Entities {
    fn effort(&self, texts: &[Arc<str>]) -> Effort {
        Effort::entities(texts, &self.types)
    }

    async fn decide(&self, subject: Subject<'_>, results: &mut Results) -> Result<(), ApiError> {
        let found = subject.inquiry.entities(&subject.texts[0], &self.types).await?;
        let mention = |Entity { label, excerpt, probability }| Mention {
            r#type: &self.types[label].name,
            place: subject.place(Some(excerpt.start..excerpt.end)),
            text: excerpt.text,
            probability: Some(Rounded(probability)).filter(|_| !subject.is_image()),
        };
        results.push(&Mentions { entities: found.into_iter().map(mention).collect() })
    }

    fn expected(&self, value: &Value) -> Option<Expected> {
        Expected::entities(value)
    }
}
