//! JSON as prose, since the models read sentences better than braces.

use std::sync::Arc;

use serde_json::Value;
use weirgate_decide::StatePart;
use weirgate_document::english::answers::answer_in;
use weirgate_document::english::relations::as_answered;
use weirgate_document::words_of_name;

/// A string stays as it is. A transcript gets a line for each turn, and an object one for each
/// value.
pub fn render(state: &Value) -> String {
    let mut lines = Vec::new();
    add_lines(state, "", &mut lines);
    lines.join("\n")
}

/// The last turn of a transcript that has several.
pub fn last_turn(state: &Value) -> Option<Arc<str>> {
    let [_, .., last] = &state.as_array()?[..] else { return None };
    last.get("role").map(|_| render(last).into())
}

/// An object's fields. Of a transcript: its instructions, its last question, and the reply to that.
pub fn parts(state: &Value) -> Arc<[StatePart]> {
    let field = |(name, value): (&String, &Value)| {
        let mut lines = Vec::new();
        add_lines(value, name.replace('_', " ").trim(), &mut lines);
        let text = match value {
            Value::Array(items) => items.iter().map(part_text).collect::<Vec<_>>().join("\n"),
            _ => part_text(value),
        };
        let name = words_of_name(name).to_lowercase();
        StatePart { name, text, lines: Some(lines.join("\n")) }
    };
    let side = |role: &str| {
        let turns = state.as_array()?;
        let turn = turns.iter().rfind(|turn| turn["role"] == role)?;
        let is_current = role != "assistant" || turns.last() == Some(turn);
        let text = render(turn.get("content").filter(|_| is_current)?);
        Some(StatePart { name: role.to_owned(), text, lines: None })
    };
    match state {
        Value::Object(fields) => fields.iter().map(field).collect(),
        _ => ["system", "user", "assistant"].into_iter().filter_map(side).collect(),
    }
}

/// A question with its yes or no is a fact, and is read as one.
fn part_text(value: &Value) -> String {
    let is_yes = value["answer"].as_bool().or_else(|| answer_in(value["answer"].as_str()?));
    match value["question"].as_str().zip(is_yes) {
        Some((question, is_yes)) if value.as_object().is_some_and(|it| it.len() == 2) => {
            as_answered(question, is_yes)
        }
        _ => render(value),
    }
}

fn add_lines(value: &Value, label: &str, lines: &mut Vec<String>) {
    let speaker = ["role", "speaker", "from"].iter().find_map(|key| value[key].as_str());
    let said = ["content", "text", "message"].iter().find_map(|key| value.get(key));
    match (value, speaker.zip(said)) {
        (Value::Object(turn), Some((speaker, said)))
            if turn.len() <= 2 || turn.contains_key("role") =>
        {
            add_lines(said, speaker, lines)
        }
        (Value::Object(part), _) if part.contains_key("type") && part.contains_key("text") => {
            add_lines(&part["text"], label, lines)
        }
        (Value::Object(fields), _) => {
            // Only the nearest name is repeated, so that deep nesting cannot multiply the length.
            let parent = label.rsplit(' ').next().unwrap_or_default();
            fields.iter().for_each(|(name, value)| {
                add_lines(value, format!("{parent:.40} {}", name.replace('_', " ")).trim(), lines)
            });
        }
        (Value::Array(items), _)
            if items.iter().any(|item| item.is_object() || item.is_array()) =>
        {
            // A long name stands once in whole, and its start before each item.
            let start = format!("{label:.80}");
            lines.extend((start != label).then(|| format!("{label}:")));
            items.iter().for_each(|item| add_lines(item, &start, lines));
        }
        _ if label.is_empty() => lines.push(scalar(value)),
        _ => {
            let text = scalar(value);
            lines.push(format!(
                "{label}: {text}{}",
                if text.ends_with(['.', '!', '?']) { "" } else { "." }
            ));
        }
    }
}

fn scalar(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Bool(flag) => if *flag { "yes" } else { "no" }.to_owned(),
        Value::Array(items) if !items.is_empty() => {
            items.iter().map(scalar).collect::<Vec<_>>().join(", ")
        }
        Value::Null | Value::Array(_) => "none".to_owned(),
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    #[test]
    fn objects_and_transcripts_become_lines() {
        let state = json!({ "customer": { "is_new": true, "tags": ["a", "b"] }, "chat": [{ "role": "user", "content": "Hi!" }] });
        assert_eq!(super::render(&state), "customer is new: yes.\ncustomer tags: a, b.\nuser: Hi!");
    }
}
