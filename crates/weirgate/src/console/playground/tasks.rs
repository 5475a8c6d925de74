//! What each tab of the playground asks for, and how that becomes a request.

use serde_json::Value;

pub const TRANSCRIBE: &str = "transcribe";

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Line,
    Lines,
    Json,
}

pub struct Input {
    pub field: &'static str,
    pub label: &'static str,
    pub form: Form,
    pub example: &'static str,
}

pub struct Task {
    pub name: &'static str,
    pub text: &'static str,
    pub inputs: &'static [Input],
}

const TICKET: &str =
    "I was charged twice for my order this month, and nobody has answered my emails.";
const INVOICE: &str = "Invoice 2041 from Harbour Bakery Ltd\nDate: 14 March 2027\nContact: Ida Brandt\nSubtotal: $120.00\nTotal: $129.60";
const TREE: &str = r#"{
  "billing": {"labels": {"double charge": "", "price question": ""}},
  "shipping": {"labels": {"late parcel": "", "damaged parcel": ""}}
}"#;
const SCHEMA: &str = r#"{"type": "object", "properties": {
  "vendor": {"type": "string"},
  "date": {"type": "string"},
  "total": {"type": "number"}
}}"#;

const fn input(
    field: &'static str,
    label: &'static str,
    form: Form,
    example: &'static str,
) -> Input {
    Input { field, label, form, example }
}

pub const TASKS: [Task; 9] = [
    Task {
        name: "classify",
        text: TICKET,
        inputs: &[input(
            "labels",
            "Labels, one a line",
            Form::Lines,
            "billing\nshipping\nlogin\nother",
        )],
    },
    Task {
        name: "yes-no",
        text: TICKET,
        inputs: &[input(
            "statement",
            "Statement",
            Form::Line,
            "The customer reports a billing problem.",
        )],
    },
    Task {
        name: "classify-tree",
        text: TICKET,
        inputs: &[input("tree", "Tree, as JSON", Form::Json, TREE)],
    },
    Task {
        name: "rate",
        text: TICKET,
        inputs: &[input(
            "scale",
            "Levels from low to high, one a line",
            Form::Lines,
            "unhappy\nneutral\nhappy",
        )],
    },
    Task {
        name: "answer",
        text: INVOICE,
        inputs: &[input("question", "Question", Form::Line, "Who is the contact?")],
    },
    Task {
        name: "entities",
        text: INVOICE,
        inputs: &[input("types", "Types, one a line", Form::Lines, "person\ncompany\ndate")],
    },
    Task {
        name: "extract",
        text: INVOICE,
        inputs: &[input("schema", "JSON Schema", Form::Json, SCHEMA)],
    },
    Task {
        name: "verify",
        text: INVOICE,
        inputs: &[
            input("field", "Field, as JSON", Form::Json, r#"{"name": "total"}"#),
            input("value", "Value", Form::Line, "129.60"),
        ],
    },
    Task { name: TRANSCRIBE, text: "", inputs: &[] },
];

impl Input {
    pub fn value(&self, typed: &str) -> Result<Value, String> {
        match self.form {
            Form::Line => Ok(typed.into()),
            Form::Lines => {
                Ok(typed.lines().map(str::trim).filter(|line| !line.is_empty()).collect())
            }
            Form::Json => {
                serde_json::from_str(typed).map_err(|error| format!("{}: {error}", self.field))
            }
        }
    }
}
