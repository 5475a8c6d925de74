//! Where a server takes less than TypeSafe's clients may send.

use serde_json::Value;

use crate::Kind;

/// Ollama's limit on a body without images, less room for the model's name and the punctuation.
const OLLAMA_CONTENT_BYTES: usize = (64 << 10) - 512;

/// Of the state and the questions together.
pub fn max_content_bytes(kind: Kind) -> usize {
    if kind == Kind::Ollama { OLLAMA_CONTENT_BYTES } else { usize::MAX }
}

/// Says the same in a form that the server accepts. What is no question is left for it to refuse.
pub fn suit(kind: Kind, name: &str, question: &mut Value) {
    let Value::Object(fields) = question else { return };
    if !matches!(kind, Kind::Ollama | Kind::LlamaCpp) {
        return;
    }
    // Both insist on instructions. A name such as `is_spam` says what is asked.
    let instructions = fields.entry("instructions").or_insert(Value::Null);
    if instructions.is_null() || instructions.as_str().is_some_and(|it| it.trim().is_empty()) {
        *instructions = name.into();
    }
    let is_yes_no = fields.get("type").is_some_and(|kind| kind == "noul");
    fields.retain(|_, value| !value.is_null());
    // Ollama reads a description only as a string.
    let as_text = |description: &mut Value| {
        if kind == Kind::Ollama && !description.is_string() && !description.is_null() {
            *description = description.to_string().into();
        }
    };
    match fields.get_mut("criteria") {
        Some(Value::Array(levels)) => levels.iter_mut().for_each(as_text),
        Some(Value::Object(options)) => {
            let is_side = |key: &str| matches!(key, "true" | "false");
            options.retain(|key, said| !is_yes_no || is_side(key) && !said.is_null());
            options.values_mut().for_each(as_text);
        }
        _ => {}
    }
}
