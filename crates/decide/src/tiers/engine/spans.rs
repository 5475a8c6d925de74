//! Answer, entities and verify: the engine copies words, which are then looked up in the text.

use std::collections::HashSet;

use serde_json::json;

use super::chat::{Chat, object_schema, or_null, quoted};
use super::excerpts::excerpts;
use super::room::{Room, ask_whole};
use crate::tasks::verification::Claimed;
use crate::{Answer, DecideError, Entity, Label, Verification};

const FIRST_SPAN_TOKENS: usize = 512;
const FIRST_MENTIONS: usize = 64;
const FIRST_MENTION_TOKENS: usize = 4_096;

async fn copy(chat: Chat<'_>, text: &str, wanted: &str) -> Result<Option<Answer>, DecideError> {
    let task = chat.prompts.copy.fill(&[("wanted", wanted)]);
    let schema = |room: Room| object_schema(json!({ "answer": or_null(room.span_schema()) }));
    let reply = ask_whole(chat, text, &task, Room::new(1, FIRST_SPAN_TOKENS), schema).await?;
    let written = &reply.json["answer"];
    let answer = |excerpt| Answer { excerpt, probability: reply.probability_of(written) };
    Ok(excerpts(chat, text, written).into_iter().next().map(answer))
}

pub async fn answer(
    chat: Chat<'_>,
    text: &str,
    question: &str,
) -> Result<Option<Answer>, DecideError> {
    copy(chat, text, &chat.prompts.question.fill(&[("question", &quoted(question))])).await
}

/// The engine is not shown the value, so that it cannot be led to it.
pub async fn verify(
    chat: Chat<'_>,
    text: &str,
    field: &Label,
    value: &str,
) -> Result<Verification, DecideError> {
    let wanted = chat.prompts.verify.fill(&[("field", &quoted(&field.phrase()))]);
    Ok(match copy(chat, text, &wanted).await? {
        Some(Answer { excerpt, probability }) => {
            Verification::of_found(&Claimed::new(field, value), text, excerpt, probability)
        }
        None => Verification { probability: 0.0, found: Vec::new() },
    })
}

pub async fn entities(
    chat: Chat<'_>,
    text: &str,
    types: &[Label],
) -> Result<Vec<Entity>, DecideError> {
    let listed: String = types
        .iter()
        .map(|kind| format!("- {} {}\n", quoted(&kind.name), quoted(&kind.description)))
        .collect();
    let task = chat.prompts.entities.fill(&[("types", &listed)]);
    let names: Vec<&str> = types.iter().map(|kind| kind.name.as_str()).collect();
    let most = if chat.image_url.is_some() {
        FIRST_MENTIONS
    } else {
        text.len().div_ceil(8).min(FIRST_MENTIONS)
    };
    let schema = |room: Room| {
        let kind = json!({ "type": "string", "enum": names });
        let mention = object_schema(json!({ "text": room.span_schema(), "type": kind }));
        let list = json!({ "type": "array", "items": mention, "maxItems": room.items });
        object_schema(json!({ "entities": list }))
    };
    let reply = ask_whole(chat, text, &task, Room::new(most, FIRST_MENTION_TOKENS), schema).await?;

    let mut entities = Vec::new();
    let mut seen = HashSet::new();
    for mention in reply.json["entities"].as_array().into_iter().flatten() {
        let probability = reply.probability_of(&mention["text"]);
        let label = names.iter().position(|name| mention["type"] == *name);
        if let Some(label) = label.filter(|_| seen.insert(&mention["text"])) {
            let found = excerpts(chat, text, &mention["text"]).into_iter();
            entities.extend(found.map(|excerpt| Entity { label, excerpt, probability }));
        }
    }
    // Of mentions that overlap, the one that starts first and ends last stays.
    entities.sort_by_key(|entity| (entity.excerpt.start, std::cmp::Reverse(entity.excerpt.end)));
    entities
        .dedup_by(|later, kept| later.excerpt.start < kept.excerpt.end && later.excerpt.end > 0);
    Ok(entities)
}
