//! Extract: the engine fills a schema, and its answer is held to the caller's fields.

use serde_json::{Value, json};

use super::chat::{Chat, object_schema, or_null, quoted};
use super::excerpts::excerpts;
use super::reply::Reply;
use super::room::{Room, ask_whole};
use crate::profile::sections::EnginePrompts;
use crate::tasks::number_value;
use crate::{DecideError, Evidence, Extraction, Field, Shape};

const FIRST_ITEMS: usize = 64;
const FIRST_EXTRACTION_TOKENS: usize = 4_096;

fn fields_schema(fields: &[Field], room: Room) -> Value {
    object_schema(
        fields
            .iter()
            .map(|field| (field.name.as_str(), schema(&field.shape, true, room)))
            .collect(),
    )
}

fn schema(shape: &Shape, may_be_null: bool, room: Room) -> Value {
    let own = match shape {
        Shape::Object(fields) => return fields_schema(fields, room),
        Shape::Array(item) => {
            let items = schema(item, false, room);
            return json!({ "type": "array", "items": items, "maxItems": room.items });
        }
        Shape::Text => room.span_schema(),
        Shape::Number => json!({ "type": "number" }),
        Shape::Integer => json!({ "type": "integer" }),
        Shape::Boolean => json!({ "type": "boolean" }),
        Shape::Enum(members) => json!({ "enum": members }),
    };
    if may_be_null { or_null(own) } else { own }
}

/// A schema only constrains the answer, so the prompt must say what the fields mean.
fn outline(prompts: &EnginePrompts, fields: &[Field], depth: usize, lines: &mut String) {
    for Field { name, description, shape } in fields {
        *lines += &format!("{:depth$}- {}", "", quoted(name));
        lines.extend((!description.is_empty()).then(|| format!(": {}", quoted(description))));
        let item = if let Shape::Array(item) = shape { item } else { shape };
        if let Shape::Enum(members) = item {
            let spelled =
                |member: &Value| member.as_str().map_or_else(|| member.to_string(), quoted);
            let members = members.iter().map(spelled).collect::<Vec<_>>().join(", ");
            *lines += &prompts.members.fill(&[("members", &members)]);
        }
        lines.extend(matches!(shape, Shape::Array(_)).then_some(prompts.list.as_str()));
        lines.push('\n');
        if let Shape::Object(children) = item {
            outline(prompts, children, depth + 2, lines);
        }
    }
}

struct Checking<'a> {
    chat: Chat<'a>,
    text: &'a str,
    reply: &'a Reply,
    evidence: Vec<Evidence>,
}

impl Checking<'_> {
    fn object(&mut self, fields: &[Field], written: &Value, path: &str) -> Value {
        let field = |Field { name, shape, .. }: &Field| {
            (name.clone(), self.value(shape, &written[name], &format!("{path}{name}")))
        };
        fields.iter().map(field).collect()
    }

    /// Null for what has the wrong type, and for words that the text does not hold.
    fn value(&mut self, shape: &Shape, written: &Value, path: &str) -> Value {
        let (value, place) = match shape {
            Shape::Object(fields) => return self.object(fields, written, &format!("{path}.")),
            Shape::Array(item) => return self.list(item, written, path),
            Shape::Text => match excerpts(self.chat, self.text, written).into_iter().next() {
                Some(excerpt) => (Some(excerpt.text.into()), Some(excerpt.start..excerpt.end)),
                None => (None, None),
            },
            Shape::Number => (written.as_f64().map(number_value), None),
            Shape::Integer => {
                (written.as_f64().filter(|number| number.fract() == 0.0).map(number_value), None)
            }
            Shape::Boolean => (written.as_bool().map(Value::Bool), None),
            Shape::Enum(members) => {
                (members.iter().find(|member| *member == written).cloned(), None)
            }
        };
        let probability = self.reply.probability_of(written);
        let probability =
            if value.is_none() && !written.is_null() { 1.0 - probability } else { probability };
        self.evidence.push(Evidence { path: path.to_owned(), probability, place });
        value.unwrap_or_default()
    }

    fn list(&mut self, shape: &Shape, written: &Value, path: &str) -> Value {
        let mut items = Vec::new();
        for item in written.as_array().into_iter().flatten() {
            let evidence_count = self.evidence.len();
            match self.value(shape, item, &format!("{path}.{}", items.len())) {
                Value::Object(fields) if fields.values().all(Value::is_null) => {
                    self.evidence.truncate(evidence_count)
                }
                Value::Null => self.evidence.truncate(evidence_count),
                item => items.push(item),
            }
        }
        Some(items).filter(|items| !items.is_empty()).into()
    }
}

pub async fn extract(
    chat: Chat<'_>,
    text: &str,
    fields: &[Field],
) -> Result<Extraction, DecideError> {
    let mut lines = String::new();
    outline(chat.prompts, fields, 0, &mut lines);
    let task = chat.prompts.extract.fill(&[("fields", &lines)]);
    let room = Room::new(FIRST_ITEMS, FIRST_EXTRACTION_TOKENS);
    let reply = ask_whole(chat, text, &task, room, |room| fields_schema(fields, room)).await?;
    let mut checking = Checking { chat, text, reply: &reply, evidence: Vec::new() };
    Ok(Extraction { data: checking.object(fields, &reply.json, ""), evidence: checking.evidence })
}
