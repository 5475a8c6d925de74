//! Extract: the engine fills a schema, and its answer is held to the caller's fields.

use std::ops::Range;

use serde_json::{Map, Value, json};
use weirgate_document::dates::DayOrder;

use super::chat::{Chat, object_schema, or_null, quoted};
use super::excerpts::excerpts;
use super::reply::Reply;
use super::room::{Room, ask_whole};
use crate::profile::sections::{EnginePrompts, Shapes};
use crate::tasks::number_value;
use crate::tasks::schema::{conform, plain};
use crate::{DecideError, Evidence, Extraction, Field, Format, Shape};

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

/// A tuple as the object that the engine writes for it.
fn tuple_fields(places: &[Field], rest: &Option<Box<Shape>>) -> Vec<Field> {
    let rest = rest.clone().map(|item| Field {
        name: "more".to_owned(),
        description: String::new(),
        shape: Shape::Array(item),
    });
    let numbered = |(index, place): (usize, Field)| Field {
        name: format!("{} {}", index + 1, place.name).trim_end().to_owned(),
        ..place
    };
    places.iter().cloned().enumerate().map(numbered).chain(rest).collect()
}

fn schema(shape: &Shape, may_be_null: bool, room: Room) -> Value {
    let own = match shape {
        Shape::Object(fields) => return fields_schema(fields, room),
        Shape::Array(item) => {
            let items = schema(item, false, room);
            return json!({ "type": "array", "items": items, "maxItems": room.items });
        }
        // A strict schema has no open keys, and not every engine knows tuples.
        Shape::Dictionary(value) => {
            let entry = json!({ "key": room.span_schema(), "value": schema(value, false, room) });
            let items = object_schema(entry);
            return json!({ "type": "array", "items": items, "maxItems": room.items });
        }
        Shape::Tuple { places, rest } => return fields_schema(&tuple_fields(places, rest), room),
        Shape::Number => json!({ "type": "number" }),
        Shape::Integer => json!({ "type": "integer" }),
        Shape::Boolean => json!({ "type": "boolean" }),
        Shape::Enum(members) => json!({ "enum": members }),
        // A date is copied like any text, so that it can be looked up and read by code.
        _ => room.span_schema(),
    };
    if may_be_null { or_null(own) } else { own }
}

/// A schema only constrains the answer, so the prompt must say what the fields mean.
fn outline(prompts: &EnginePrompts, fields: &[Field], depth: usize, lines: &mut String) {
    for Field { name, description, shape } in fields {
        *lines += &format!("{:depth$}- {}", "", quoted(name));
        lines.extend((!description.is_empty()).then(|| format!(": {}", quoted(description))));
        let item = if let Shape::Array(it) | Shape::Dictionary(it) = shape { it } else { shape };
        if let Shape::Enum(members) = item {
            let spelled =
                |member: &Value| member.as_str().map_or_else(|| member.to_string(), quoted);
            let members = members.iter().map(spelled).collect::<Vec<_>>().join(", ");
            *lines += &prompts.members.fill(&[("members", &members)]);
        }
        lines.extend(matches!(shape, Shape::Array(_)).then_some(prompts.list.as_str()));
        lines.extend(matches!(shape, Shape::Dictionary(_)).then_some(prompts.dictionary.as_str()));
        lines.push('\n');
        match item {
            Shape::Object(children) => outline(prompts, children, depth + 2, lines),
            Shape::Tuple { places, rest } => {
                outline(prompts, &tuple_fields(places, rest), depth + 2, lines)
            }
            _ => {}
        }
    }
}

struct Checking<'a> {
    chat: Chat<'a>,
    text: &'a str,
    reply: &'a Reply,
    profile: &'a Shapes,
    order: DayOrder,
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
        let mut share = 1.0;
        let (value, place) = match shape {
            Shape::Object(fields) => return self.object(fields, written, &format!("{path}.")),
            Shape::Array(item) => return self.list(item, written, path),
            Shape::Dictionary(value) => return self.dictionary(value, written, path),
            Shape::Tuple { places, rest } => return self.tuple((places, rest), written, path),
            Shape::Formatted(format) => {
                let (value, place, own_share) = self.formatted(format, written).unwrap_or_default();
                share = if value.is_null() { 1.0 } else { own_share };
                (Some(value).filter(|value| !value.is_null()), place)
            }
            Shape::Number => (written.as_f64().map(number_value), None),
            Shape::Integer => {
                (written.as_f64().filter(|number| number.fract() == 0.0).map(number_value), None)
            }
            Shape::Boolean => (written.as_bool().map(Value::Bool), None),
            Shape::Enum(members) => {
                (members.iter().find(|member| *member == written).cloned(), None)
            }
            _ => match excerpts(self.chat, self.text, written).into_iter().next() {
                Some(excerpt) => (Some(excerpt.text.into()), Some(excerpt.start..excerpt.end)),
                None => (None, None),
            },
        };
        let probability = share * self.reply.probability_of(written);
        let probability =
            if value.is_none() && !written.is_null() { 1.0 - probability } else { probability };
        self.evidence.push(Evidence { path: path.to_owned(), probability, place });
        value.unwrap_or_default()
    }

    /// With its place, and the share of its probability that it keeps.
    fn formatted(
        &self,
        format: &Format,
        written: &Value,
    ) -> Option<(Value, Option<Range<usize>>, f64)> {
        let excerpt = excerpts(self.chat, self.text, written).into_iter().next();
        let Some(excerpt) = excerpt else {
            // An engine may respell a date although it is told to copy. The text must then have it.
            let words = written.as_str()?;
            let own = format.read(words, 0..words.len(), self.order)?;
            let values = weirgate_document::patterns::values(self.text).into_iter();
            let mut readings = (values.filter(|(kind, _)| Some(*kind) == format.kind()))
                .filter_map(|(_, range)| format.read(self.text, range, self.order));
            let same = readings.find(|reading| reading.text == own.text)?;
            return Some((same.text.into(), None, self.profile.share(same.certainty).into()));
        };
        let reading = format.read(&excerpt.text, 0..excerpt.text.len(), self.order)?;
        let share = self.profile.share(reading.certainty).into();
        Some((reading.text.into(), Some(excerpt.start..excerpt.end), share))
    }

    /// Only keys that the text holds are kept.
    fn dictionary(&mut self, shape: &Shape, written: &Value, path: &str) -> Value {
        let mut entries = Map::new();
        for entry in written.as_array().into_iter().flatten() {
            let key = excerpts(self.chat, self.text, &entry["key"]).into_iter().next();
            let Some(key) = key.filter(|key| !entries.contains_key(&key.text)) else {
                self.evidence.push(Evidence {
                    path: path.to_owned(),
                    probability: self.profile.broken_rule_share,
                    place: None,
                });
                continue;
            };
            let value = self.value(shape, &entry["value"], &format!("{path}.{}", key.text));
            entries.extend((!value.is_null()).then_some((key.text, value)));
        }
        Some(entries).filter(|entries| !entries.is_empty()).into()
    }

    fn tuple(
        &mut self,
        (places, rest): (&[Field], &Option<Box<Shape>>),
        written: &Value,
        path: &str,
    ) -> Value {
        let evidence_count = self.evidence.len();
        let mut items = Vec::new();
        for Field { name, shape, .. } in tuple_fields(places, rest) {
            match (self.value(&shape, &written[name], path), shape) {
                (more, Shape::Array(_)) => {
                    items.extend(more.as_array().into_iter().flatten().cloned())
                }
                (item, _) => items.push(item),
            }
        }
        let own = self.evidence.drain(evidence_count..).map(|own| own.probability);
        let probability = own.fold(1.0, f64::min);
        self.evidence.push(Evidence { path: path.to_owned(), probability, place: None });
        Some(items).filter(|items| !items.iter().all(Value::is_null)).into()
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
    profile: &Shapes,
) -> Result<Extraction, DecideError> {
    let sought = plain(fields);
    let mut lines = String::new();
    outline(chat.prompts, &sought, 0, &mut lines);
    let task = chat.prompts.extract.fill(&[("fields", &lines)]);
    let room = Room::new(FIRST_ITEMS, FIRST_EXTRACTION_TOKENS);
    let reply = ask_whole(chat, text, &task, room, |room| fields_schema(&sought, room)).await?;
    let order = DayOrder::of(text);
    let mut checking = Checking { chat, text, reply: &reply, profile, order, evidence: Vec::new() };
    let data = checking.object(&sought, &reply.json, "");
    Ok(conform(Extraction { data, evidence: checking.evidence }, fields, text, profile))
}
