use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::{Value, json};
use weirgate_decide::{DecideError, Evidence, Extraction, Field, Judge};

use super::{Place, schema};
use crate::config::Limits;
use crate::error::ApiError;
use crate::wire::{Checker, Path, Rounded};

pub struct Extract {
    pub(super) fields: Vec<Field>,
    wants_evidence: bool,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
pub(super) struct Extracted {
    /// The schema's fields, with null for what the text does not say.
    data: Value,
    /// By each field's path, if it was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<BTreeMap<String, Grounds>>,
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
    ) -> Result<Value, DecideError> {
        let Extraction { data, evidence } = judge.extract(text, &self.fields).await?;
        let entry = |Evidence { path, probability, place }| {
            (path, Grounds { probability: Rounded(probability), place: Place::of(place) })
        };
        Ok(json!(Extracted {
            data,
            evidence: self.wants_evidence.then(|| evidence.into_iter().map(entry).collect())
        }))
    }
}
