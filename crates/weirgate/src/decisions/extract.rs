use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use weirgate_decide::{DecideError, Evidence, Extraction, Field, Judge};

use super::{Place, schema};
use crate::config::Limits;
use crate::error::ApiError;
use crate::wire::{Checker, Path, Rounded};

pub struct Extract {
    pub(super) fields: Vec<Field>,
    pub(super) wants_evidence: bool,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
pub(super) struct Extracted {
    /// The schema's fields, with null for what the text does not say.
    data: Value,
    /// By each field's path, if it was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<ByPath>,
}

/// Written as a map, which a large table's evidence is too much to be turned into.
#[derive(schemars::JsonSchema)]
#[schemars(inline, description = "")]
struct ByPath(#[schemars(with = "BTreeMap<String, Grounds>")] Vec<Evidence>);

impl serde::Serialize for ByPath {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|Evidence { path, probability, place }| {
            (path, Grounds { probability: Rounded(*probability), place: Place::of(place.clone()) })
        }))
    }
}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Grounds {
    probability: Rounded,
    #[serde(flatten)]
    place: Place,
}

impl Extract {
    pub(super) fn parse(checker: &mut Checker, limits: &Limits) -> Result<Self, ApiError> {
        let fields = match checker.field("schema") {
            Some(schema @ Value::Object(_)) => schema::fields(schema, limits)?,
            other => {
                checker.wrong_type(Path::Field("schema"), "record", other);
                Vec::new()
            }
        };
        Ok(Self { fields, wants_evidence: checker.flag("evidence") })
    }

    pub(super) async fn decide(
        &self,
        judge: &Judge<'_>,
        text: &Arc<str>,
    ) -> Result<Extracted, DecideError> {
        let Extraction { data, mut evidence } = judge.extract(text, &self.fields).await?;
        let evidence = self.wants_evidence.then(|| {
            evidence.sort_unstable_by(|a, b| a.path.cmp(&b.path));
            evidence.dedup_by(|a, b| a.path == b.path);
            ByPath(evidence)
        });
        Ok(Extracted { data, evidence })
    }
}
