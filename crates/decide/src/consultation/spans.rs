//! Answer, entities and verify: the engine copies words, which are then looked up in the text.

use std::collections::HashSet;
use std::ops::Range;

use regex::RegexBuilder;
use serde_json::{Value, json};

use super::room::Room;
use super::{Consultation, object_schema, or_null, quoted};
use crate::grammar::is_inside_word;
use crate::{Answer, DecideError, Entity, Excerpt, Label, Verification};

const FIRST_SPAN_TOKENS: usize = 512;
const FIRST_MENTIONS: usize = 64;
const FIRST_MENTION_TOKENS: usize = 4_096;

/// Where `words` stand in `text`, whole. Letter case and spacing may differ if nothing is exact.
fn places(text: &str, words: &str) -> Vec<Range<usize>> {
    let joins = |at: usize| is_inside_word(text, at);
    let is_whole =
        |place: &Range<usize>| !place.is_empty() && !joins(place.start) && !joins(place.end);
    let exact: Vec<_> =
        text.match_indices(words).map(|(at, _)| at..at + words.len()).filter(is_whole).collect();
    if !exact.is_empty() {
        return exact;
    }
    let pattern = words.split_whitespace().map(regex::escape).collect::<Vec<_>>().join(r"\s+");
    let loose = RegexBuilder::new(&pattern).case_insensitive(true).build();
    loose
        .iter()
        .flat_map(|loose| loose.find_iter(text))
        .map(|found| found.range())
        .filter(is_whole)
        .collect()
}

impl Consultation<'_> {
    /// The mentions of what the engine wrote. What it read in an image has no place to check.
    pub(super) fn excerpts(self, text: &str, written: &Value) -> Vec<Excerpt> {
        let words = written.as_str().unwrap_or_default().trim();
        let (mut byte, mut start) = (0, 0);
        let mut excerpts: Vec<Excerpt> = (places(text, words).into_iter())
            .map(|place| {
                start += text[byte..place.start].chars().count();
                byte = place.start;
                Excerpt {
                    start,
                    end: start + text[place.clone()].chars().count(),
                    text: text[place].to_owned(),
                }
            })
            .collect();
        if excerpts.is_empty() && !words.is_empty() && self.image_url.is_some() {
            excerpts.push(Excerpt { text: words.to_owned(), start: 0, end: 0 });
        }
        excerpts
    }

    async fn copy(self, text: &str, wanted: &str) -> Result<Option<Answer>, DecideError> {
        let task = format!(
            "{wanted}\nReply as {{\"answer\": the fewest words that give it, copied exactly from the text, or null if the text does not say}}."
        );
        let schema = |room: Room| object_schema(json!({ "answer": or_null(room.span_schema()) }));
        let reply = self.ask_whole(text, &task, Room::new(1, FIRST_SPAN_TOKENS), schema).await?;
        let (written, answer) = (&reply.json["answer"], |excerpt| Answer {
            excerpt,
            probability: reply.probability_of(&reply.json["answer"]),
        });
        Ok(self.excerpts(text, written).into_iter().next().map(answer))
    }

    pub async fn answer(self, text: &str, question: &str) -> Result<Option<Answer>, DecideError> {
        self.copy(text, &format!("Question: {}", quoted(question))).await
    }

    /// The engine is not shown the value, so that it cannot be led to it.
    pub async fn verify(
        self,
        text: &str,
        field: &Label,
        value: &str,
    ) -> Result<Verification, DecideError> {
        Ok(
            match self
                .copy(
                    text,
                    &format!("What is the value of this field: {}", quoted(&field.phrase())),
                )
                .await?
            {
                Some(Answer { excerpt, probability }) => {
                    Verification::of_reading(field, value, excerpt.text, probability)
                }
                None => Verification { probability: 0.0, found: Vec::new() },
            },
        )
    }

    pub async fn entities(self, text: &str, types: &[Label]) -> Result<Vec<Entity>, DecideError> {
        let listed: String = types
            .iter()
            .map(|kind| format!("- {} {}\n", quoted(&kind.name), quoted(&kind.description)))
            .collect();
        let task = format!(
            "List what the text mentions of these types:\n{listed}Reply as {{\"entities\": a list of {{\"text\": the words, copied exactly, \"type\": their type}}}}."
        );
        let names: Vec<&str> = types.iter().map(|kind| kind.name.as_str()).collect();
        let most = if self.image_url.is_some() {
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
        let reply =
            self.ask_whole(text, &task, Room::new(most, FIRST_MENTION_TOKENS), schema).await?;

        let (mut entities, mut seen) = (Vec::new(), HashSet::new());
        for mention in reply.json["entities"].as_array().into_iter().flatten() {
            let probability = reply.probability_of(&mention["text"]);
            let label = names.iter().position(|name| mention["type"] == *name);
            if let Some(label) = label.filter(|_| seen.insert(&mention["text"])) {
                let excerpts = self.excerpts(text, &mention["text"]).into_iter();
                entities.extend(excerpts.map(|excerpt| Entity { label, excerpt, probability }));
            }
        }
        // Of mentions that overlap, the one that starts first and ends last stays.
        entities
            .sort_by_key(|entity| (entity.excerpt.start, std::cmp::Reverse(entity.excerpt.end)));
        entities.dedup_by(|later, kept| {
            later.excerpt.start < kept.excerpt.end && later.excerpt.end > 0
        });
        Ok(entities)
    }
}
