use std::sync::Arc;

use serde_json::{Value, json};
use weirgate_decide::{DecideError, Judge, Label, Verification};

use super::{PHRASE, PHRASE_OR_EMPTY, TEXT_LENGTH};
use crate::wire::{Checker, Path, Rounded};

pub struct Verify {
    pub(super) field: Label,
    value: String,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
pub(super) struct Verified {
    matches: bool,
    probability: Rounded,
    /// What was read for the field, the likeliest first.
    found: Vec<String>,
}

impl Verify {
    pub(super) fn parse(checker: &mut Checker) -> Self {
        let (path, mut field) =
            (Path::Field("field"), Label { name: String::new(), description: String::new() });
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
                checker.string(Path::Field("value"), text, 0..=*TEXT_LENGTH.end()).to_owned()
            }
            Some(Value::Number(number)) => number.to_string(),
            _ => {
                checker.problem(Path::Field("value"), "Invalid input");
                String::new()
            }
        };
        Self { field, value }
    }

    pub(super) async fn decide(
        &self,
        judge: &Judge<'_>,
        text: &Arc<str>,
    ) -> Result<Value, DecideError> {
        let Verification { probability, found } =
            judge.verify(text, &self.field, &self.value).await?;
        Ok(json!(Verified {
            matches: probability >= 0.5,
            probability: Rounded::keeping_side(probability),
            found
        }))
    }
}
