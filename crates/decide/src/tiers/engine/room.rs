//! Bounds on an answer's lists and spans. They end a small model's loop, and must cut nothing else.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::chat::Chat;
use super::excerpts::excerpts;
use super::reply::Reply;
use crate::DecideError;

const SPAN_CHARACTERS: usize = 400;
const GROWTH: usize = 4;
const MAX_ATTEMPTS: u32 = 5;
const MAX_TOKENS: usize = 32_768;

#[derive(Clone, Copy)]
pub struct Room {
    pub items: usize,
    characters: usize,
    tokens: usize,
}

impl Room {
    pub fn new(items: usize, tokens: usize) -> Self {
        Self { items, characters: SPAN_CHARACTERS, tokens }
    }

    pub fn span_schema(self) -> Value {
        json!({ "type": "string", "maxLength": self.characters })
    }
}

fn first_words(value: &Value) -> Option<&str> {
    match value {
        Value::Object(fields) => fields.values().find_map(first_words),
        other => other.as_str().filter(|words| !words.is_empty()),
    }
}

/// Asks again, with more room, while the answer fills its room with what the text holds.
pub async fn ask_whole(
    chat: Chat<'_>,
    text: &str,
    task: &str,
    mut room: Room,
    schema: impl Fn(Room) -> Value,
) -> Result<Reply, DecideError> {
    for _ in 0..MAX_ATTEMPTS {
        let reply = chat.ask(text, task, schema(room), room.tokens).await?;
        if !is_full(chat, text, &reply.json, room) {
            return Ok(reply);
        }
        room = Room {
            items: room.items * GROWTH,
            characters: room.characters * GROWTH,
            tokens: (room.tokens * GROWTH).min(MAX_TOKENS),
        };
    }
    Err(DecideError::EngineFailed("the engine's answer has no end"))
}

fn is_full(chat: Chat<'_>, text: &str, written: &Value, room: Room) -> bool {
    match written {
        Value::String(words) => {
            words.chars().count() == room.characters && !excerpts(chat, text, written).is_empty()
        }
        Value::Object(fields) => fields.values().any(|field| is_full(chat, text, field, room)),
        Value::Array(items) => {
            (items.len() == room.items && 2 * count_real(chat, text, items) > items.len())
                || items.iter().any(|item| is_full(chat, text, item, room))
        }
        _ => false,
    }
}

/// An item counts no more often than the text has its words.
fn count_real(chat: Chat<'_>, text: &str, items: &[Value]) -> usize {
    let mut repeats = HashMap::<&Value, usize>::new();
    items.iter().for_each(|item| *repeats.entry(item).or_default() += 1);
    let real = |(item, repeats): (&Value, usize)| match first_words(item) {
        Some(words) => excerpts(chat, text, &words.into()).len().min(repeats),
        None => text.matches(&item.to_string()).count().clamp(1, repeats),
    };
    repeats.into_iter().map(real).sum()
}
