use std::ops::RangeInclusive;
use std::sync::Arc;

use serde_json::Value;
use weirgate_decide::{Framing, Label};

use super::by_classifier::ByClassifier;
use super::examples::{self, parse_examples};
use super::labels::{Choice, parse_labels, property};
use super::results::Results;
use super::sample::{Form, Sample, SampleInput, TICKET};
use super::{Capability, Subject, Task};
use crate::checker::Checker;
use crate::effort::Effort;
use crate::schemas::written;
use crate::scoring::find;
use crate::{ApiError, Expected, Limits};

const LISTED_LABELS: RangeInclusive<usize> = 2..=64;

pub static CAPABILITY: Capability = Capability {
    name: "classify",
    summary: "Which label fits?",
    sample: Sample {
        text: TICKET,
        inputs: &[SampleInput::new(
            "labels",
            "Labels, one a line",
            Form::Lines,
            "billing\nshipping\nlogin\nother",
        )],
    },
    image_tokens: 1_000,
    reads_documents: false,
    properties: |limits| {
        vec![
            property("labels?", LISTED_LABELS, limits),
            examples::property("A label's name."),
            ByClassifier::property(),
        ]
    },
    result: written::<Choice>,
    parse: |checker, limits| match ByClassifier::parse(checker) {
        Some(stored) => Ok(Box::new(stored)),
        None => Ok(Box::new(Classify::parse(checker, limits))),
    },
};

struct Classify {
    labels: Vec<Label>,
    framing: Framing,
}

impl Classify {
    fn parse(checker: &mut Checker, limits: &Limits) -> Self {
        let labels = examples::labels_of(checker)
            .unwrap_or_else(|| parse_labels(checker, "labels", LISTED_LABELS, limits));
        let names: Vec<&str> = labels.iter().map(|label| label.name.as_str()).collect();
        let index_of = |label: &Value| find(&names, label).ok_or("one of the labels");
        let teaching = parse_examples(checker, names.len(), index_of);
        Self { labels, framing: Framing { teaching, ..Framing::default() } }
    }
}

#[async_trait::async_trait]
impl Task for Classify {
    fn effort(&self, texts: &[Arc<str>]) -> Effort {
        Effort::classify(texts, &self.labels).taught(self.framing.teaching.as_ref())
    }

    async fn decide(&self, subject: Subject<'_>, results: &mut Results) -> Result<(), ApiError> {
        let decided = subject.inquiry.classify(subject.texts, &self.labels, &self.framing).await?;
        results.extend(decided.iter().map(|scores| Choice::new(self.labels.iter(), scores)))
    }

    fn expected(&self, value: &Value) -> Option<Expected> {
        Expected::label(self.labels.iter().map(|label| label.name.as_str()).collect(), value)
    }
}
