use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;
use weirgate_decide::{Evidence, Extraction, Field};

use super::results::Results;
use super::sample::{Form, INVOICE, Sample, SampleInput};
use super::{Capability, Place, Subject, Task};
use crate::checker::{Checker, Path};
use crate::effort::Effort;
use crate::image::{EXTRACTION_TOKENS, check_field_count};
use crate::rounded::Rounded;
use crate::schemas::{Property, entries, object, of_type, written};
use crate::{ApiError, Expected, Limits, json_schema};

const SAMPLE_SCHEMA: &str = r#"{"type": "object", "properties": {
  "vendor": {"type": "string"},
  "date": {"type": "string"},
  "total": {"type": "number"}
}}"#;

pub static CAPABILITY: Capability = Capability {
    name: "extract",
    summary: "Fill a schema",
    sample: Sample {
        text: INVOICE,
        inputs: &[
            SampleInput::new("schema", "JSON Schema", Form::Json, SAMPLE_SCHEMA),
            SampleInput::new("evidence", "", Form::Flag, ""),
        ],
    },
    image_tokens: EXTRACTION_TOKENS,
    reads_documents: true,
    properties,
    result: written::<Extracted>,
    parse: |checker, limits| Ok(Box::new(Extract::parse(checker, limits)?)),
};

fn properties(limits: &Limits) -> Vec<Property> {
    let fields = entries(of_type("object"), 0..=limits.schema_fields.get());
    vec![
        ("schema", object([("properties", fields, "")]), "A JSON Schema of an object."),
        ("evidence?", of_type("boolean"), "Adds each field's probability and place."),
    ]
}

struct Extract {
    fields: Vec<Field>,
    wants_evidence: bool,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Extracted {
    /// The schema's fields, with null for what the text does not say.
    data: Value,
    /// By each field's path, if it was asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    evidence: Option<ByPath>,
}

/// Written as a map, which a large table's evidence is too much to be turned into.
#[derive(schemars::JsonSchema)]
#[schemars(inline, description = "")]
struct ByPath(#[schemars(with = "BTreeMap<String, Grounds>")] Vec<(String, Grounds)>);

impl serde::Serialize for ByPath {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(path, grounds)| (path, grounds)))
    }
}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Grounds {
    probability: Rounded,
    #[serde(flatten)]
    place: Place,
}

impl Extract {
    fn parse(checker: &mut Checker, limits: &Limits) -> Result<Self, ApiError> {
        let fields = match checker.field("schema") {
            Some(schema @ Value::Object(_)) => json_schema::fields(schema, limits)?,
            other => {
                checker.wrong_type(Path::Field("schema"), "record", other);
                Vec::new()
            }
        };
        Ok(Self { fields, wants_evidence: checker.flag("evidence") })
    }
}

#[async_trait::async_trait]
impl Task for Extract {
    fn check_for_image(&self) -> Result<(), ApiError> {
        check_field_count(&self.fields)
    }

    fn effort(&self, texts: &[Arc<str>]) -> Effort {
        Effort::extract(texts, &[&self.fields], self.wants_evidence)
    }

    async fn decide(&self, subject: Subject<'_>, results: &mut Results) -> Result<(), ApiError> {
        let Extraction { data, mut evidence } =
            subject.inquiry.extract(&subject.texts[0], &self.fields).await?;
        let grounds = |Evidence { path, probability, place }| {
            (path, Grounds { probability: Rounded(probability), place: subject.place(place) })
        };
        let evidence = self.wants_evidence.then(|| {
            evidence.sort_unstable_by(|a, b| a.path.cmp(&b.path));
            evidence.dedup_by(|a, b| a.path == b.path);
            ByPath(evidence.into_iter().map(grounds).collect())
        });
        results.push(&Extracted { data, evidence })
    }

    fn expected(&self, value: &Value) -> Option<Expected> {
        value.is_object().then(|| Expected::Data(value.clone()))
    }
}
