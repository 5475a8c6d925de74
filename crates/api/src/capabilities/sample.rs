//! A request to show: in the playground's form, and as the API description's example.

use serde_json::{Value, json};

use crate::{ApiError, parse_json};

pub const TICKET: &str =
    "I was charged twice for my order this month, and nobody has answered my emails.";
pub const INVOICE: &str = "Invoice 2041 from Harbour Bakery Ltd\nDate: 14 March 2027\n\
    Contact: Ida Brandt\nSubtotal: $120.00\nTotal: $129.60";

pub struct Sample {
    pub text: &'static str,
    pub inputs: &'static [SampleInput],
}

pub struct SampleInput {
    pub field: &'static str,
    pub label: &'static str,
    pub form: Form,
    pub example: &'static str,
}

/// How a person types a field.
#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Line,
    /// A list, with an item on each line.
    Lines,
    Json,
    /// It is always true, and not shown.
    Flag,
}

impl SampleInput {
    pub const fn new(
        field: &'static str,
        label: &'static str,
        form: Form,
        example: &'static str,
    ) -> Self {
        Self { field, label, form, example }
    }

    fn value(&self, typed: &str) -> Result<Value, ApiError> {
        match self.form {
            Form::Line => Ok(typed.into()),
            Form::Lines => {
                Ok(typed.lines().map(str::trim).filter(|line| !line.is_empty()).collect())
            }
            Form::Json => parse_json(typed.as_bytes()).map_err(|error| {
                ApiError::InvalidRequest(error.to_string().replacen("body", self.field, 1))
            }),
            Form::Flag => Ok(true.into()),
        }
    }
}

impl Sample {
    /// `typed` is given a field's name and its example, and returns what was typed for it.
    pub fn body(&self, typed: impl Fn(&str, &str) -> String) -> Result<Value, ApiError> {
        let mut body = json!({ "text": typed("text", self.text) });
        for input in self.inputs {
            body[input.field] = input.value(&typed(input.field, input.example))?;
        }
        Ok(body)
    }
}
