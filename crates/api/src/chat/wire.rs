//! Where OpenAI's two APIs keep the same things.

use serde_json::Value;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wire {
    Completions,
    Responses,
}

impl Wire {
    pub fn messages_field(self) -> &'static str {
        match self {
            Self::Completions => "messages",
            Self::Responses => "input",
        }
    }

    pub fn format(self, body: &Value) -> &Value {
        match self {
            Self::Completions => &body["response_format"],
            Self::Responses => &body["text"]["format"],
        }
    }

    /// Chat completions wrap a tool, a format or a file in an object under `key`.
    pub fn inside<'body>(self, value: &'body Value, key: &str) -> &'body Value {
        match self {
            Self::Completions => &value[key],
            Self::Responses => value,
        }
    }

    pub fn does_not_chat(self) -> &'static str {
        match self {
            Self::Completions => {
                "decision-machine-1 decides, it does not chat. Send response_format.json_schema \
                 for structured extraction, tools for function calling, or use the capability \
                 endpoints under /v1/decision-machine-1/."
            }
            Self::Responses => {
                "decision-machine-1 decides, it does not chat. Send a text.format of type \
                 json_schema for structured extraction, tools for function calling, or use the \
                 capability endpoints under /v1/decision-machine-1/."
            }
        }
    }
}
