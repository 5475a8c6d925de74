use std::sync::Arc;

use serde_json::Value;
use weirgate_decide::{Label, Verification};

use super::results::Results;
use super::sample::{Form, INVOICE, Sample, SampleInput};
use super::{Capability, Subject, Task};
use crate::checker::{Checker, Path};
use crate::effort::Effort;
use crate::image::EXTRACTION_TOKENS;
use crate::limits::{PHRASE, PHRASE_OR_EMPTY, TEXT_OR_EMPTY};
use crate::rounded::Rounded;
use crate::schemas::{Property, any_of, object, of_type, string, written};
use crate::{ApiError, Expected, Limits};

pub static CAPABILITY: Capability = Capability {
    name: "verify",
    summary: "Does a field have this value?",
    sample: Sample {
        text: INVOICE,
        inputs: &[
            SampleInput::new("field", "Field, as JSON", Form::Json, r#"{"name": "total"}"#),
            SampleInput::new("value", "Value", Form::Line, "129.60"),
        ],
    },
    image_tokens: EXTRACTION_TOKENS,
    reads_documents: true,
    properties,
    result: written::<Verified>,
    parse: |checker, _| Ok(Box::new(Verify::parse(checker))),
};

fn properties(_: &Limits) -> Vec<Property> {
    let field =
        object([("name", string(PHRASE), ""), ("description?", string(PHRASE_OR_EMPTY), "")]);
    vec![("field", field, ""), ("value", any_of([string(TEXT_OR_EMPTY), of_type("number")]), "")]
}

struct Verify {
    field: Label,
    value: String,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Verified {
    matches: bool,
    probability: Rounded,
    /// What was read for the field, the likeliest first.
    found: Vec<String>,
}

impl Verify {
    fn parse(checker: &mut Checker) -> Self {
        let path = Path::Field("field");
        let mut field = Label { name: String::new(), description: String::new() };
        match checker.field("field") {
            Some(Value::Object(parts)) => {
                field.name = checker.string(path.key("name"), parts.get("name"), PHRASE).to_owned();
                if let Some(description) = parts.get("description").filter(|value| !value.is_null())
                {
                    field.description = checker
                        .string(path.key("description"), Some(description), PHRASE_OR_EMPTY)
                        .to_owned();
                }
            }
            other => checker.wrong_type(path, "object", other),
        }
        let value = match checker.field("value") {
            text @ Some(Value::String(_)) => {
                checker.string(Path::Field("value"), text, TEXT_OR_EMPTY).to_owned()
            }
            Some(Value::Number(number)) => number.to_string(),
            _ => {
                checker.problem(Path::Field("value"), "Invalid input");
                String::new()
            }
        };
        Self { field, value }
    }
}

#[async_trait::async_trait]
impl Task for Verify {
    fn effort(&self, texts: &[Arc<str>]) -> Effort {
        Effort::verify(texts, &self.field)
    }

    async fn decide(&self, subject: Subject<'_>, results: &mut Results) -> Result<(), ApiError> {
        let Verification { mut probability, mut found } =
            subject.inquiry.verify(&subject.texts[0], &self.field, &self.value).await?;
        let matches = probability >= 0.5;
        // The hosted API gives no more than this of an image, but a doubtful word must show.
        if subject.is_image() {
            found.truncate(1);
            let is_doubtful = |words: &String| subject.inquiry.doubts(&subject.texts[0], words);
            if !found.iter().any(is_doubtful) {
                probability = f64::from(u8::from(matches));
            }
        }
        results.push(&Verified { matches, probability: Rounded::keeping_side(probability), found })
    }

    fn expected(&self, value: &Value) -> Option<Expected> {
        Expected::flag("matches", value)
    }
}
