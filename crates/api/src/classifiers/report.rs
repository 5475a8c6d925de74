//! What a caller is told about a classifier.

use std::collections::BTreeMap;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use weirgate_accounts::{Classifier, KeyKind};
use weirgate_decide::{Assessment, Label};

use super::damaged;
use super::example_set::ExampleSet;
use crate::ApiError;
use crate::rounded::Rounded;

#[derive(Serialize, JsonSchema)]
pub struct Listing {
    pub data: Vec<Summary>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Report {
    #[serde(flatten)]
    pub summary: Summary,
    #[serde(flatten)]
    pub findings: Findings,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Summary {
    pub name: String,
    /// Rises by one whenever the examples or the labels are changed.
    pub version: u64,
    /// `test` while a test key may read and change it, and otherwise `production`.
    pub made_by: KeyKind,
    pub label_count: u64,
    pub example_count: u64,
    /// By cross-validation. Null if no label has two examples.
    pub accuracy: Option<Rounded>,
    pub size_bytes: u64,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
}

/// It is stored as it is shown.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Findings {
    /// From names to descriptions.
    #[schemars(with = "BTreeMap<String, String>")]
    pub labels: Map<String, Value>,
    #[schemars(with = "BTreeMap<String, u64>")]
    pub examples_by_label: Map<String, Value>,
    /// The commonest first.
    pub confusions: Vec<Confusion>,
    /// Examples that look mislabelled.
    pub suspects: Vec<Suspect>,
    /// Null if no probability gives that precision.
    pub threshold: Option<Threshold>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Confusion {
    pub label: String,
    pub taken_for: String,
    pub count: usize,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Suspect {
    pub text: String,
    pub label: String,
    pub suggested: String,
    pub probability: Rounded,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Threshold {
    pub precision: Rounded,
    /// Answers of at least this probability have that precision.
    pub probability: Rounded,
    /// The share of the examples that reach it.
    pub coverage: Rounded,
}

impl Summary {
    pub fn of(stored: &Classifier) -> Self {
        Self {
            name: stored.name.clone(),
            version: stored.version,
            made_by: if stored.is_production { KeyKind::Production } else { KeyKind::Test },
            label_count: stored.label_count,
            example_count: stored.example_count,
            accuracy: stored.accuracy.map(Rounded),
            size_bytes: stored.size_bytes,
            created_at: stored.created_at,
            updated_at: stored.updated_at,
        }
    }
}

impl Findings {
    pub(super) fn new(set: &ExampleSet, assessment: &Assessment) -> Self {
        let name = |label: usize| set.labels[label].name.clone();
        let mut counts = vec![0_u64; set.labels.len()];
        set.examples.iter().for_each(|example| counts[example.label] += 1);
        let confusions = assessment.confusions.iter().map(|it| Confusion {
            label: name(it.label),
            taken_for: name(it.taken_for),
            count: it.count,
        });
        let suspects = assessment.suspects.iter().map(|it| Suspect {
            text: set.examples[it.example].text.to_string(),
            label: name(set.examples[it.example].label),
            suggested: name(it.suggested),
            probability: Rounded(it.probability),
        });
        let labels = set.labels.iter().map(|it| (it.name.clone(), it.description.as_str().into()));
        Self {
            labels: labels.collect(),
            examples_by_label: (0..).zip(counts).map(|(at, it)| (name(at), it.into())).collect(),
            confusions: confusions.collect(),
            suspects: suspects.collect(),
            threshold: assessment.threshold.as_ref().map(|it| Threshold {
                precision: Rounded(weirgate_decide::Threshold::PRECISION),
                // Downward, so that it shuts out none of the answers that it covers.
                probability: Rounded((it.probability * 1_000.0).floor() / 1_000.0),
                coverage: Rounded(it.coverage),
            }),
        }
    }

    pub(super) fn read(file: &[u8]) -> Result<Self, ApiError> {
        serde_json::from_slice(file).map_err(|_| damaged())
    }

    pub(super) fn label_list(&self) -> Vec<Label> {
        let label = |(name, description): (&String, &Value)| Label {
            name: name.clone(),
            description: description.as_str().unwrap_or_default().to_owned(),
        };
        self.labels.iter().map(label).collect()
    }
}
