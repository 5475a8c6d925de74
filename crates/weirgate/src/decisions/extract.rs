use std::sync::Arc;

use serde_json::{Value, json};
use weirgate_decide::{DecideError, Evidence, Extraction, Field, Judge};

use super::schema;
use crate::config::Limits;
use crate::error::ApiError;
use crate::wire::{Checker, Path, Rounded};

pub struct Extract {
    pub(super) fields: Vec<Field>,
    wants_evidence: bool,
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
        let mut result = json!({ "data": data });
        if self.wants_evidence {
            let entry = |Evidence { path, probability, place }| {
                let (start, end) = place.map(|place| (place.start, place.end)).unzip();
                (path, json!({ "probability": Rounded(probability), "start": start, "end": end }))
            };
            result["evidence"] = evidence.into_iter().map(entry).collect();
        }
        Ok(result)
    }
}
