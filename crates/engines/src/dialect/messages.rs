//! `/messages` and `/messages/count_tokens`.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{Dialect, Part, Reading, Text, count, parsed};
use crate::tally::{Counts, Tally};
use crate::{Kind, sse};

pub struct Messages {
    only_counts: bool,
}

pub static MESSAGES: Messages = Messages { only_counts: false };
pub static COUNT_TOKENS: Messages = Messages { only_counts: true };

/// An event, or a message: a whole answer is one, and `message_start` holds one.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
    #[serde(borrow)]
    r#type: Cow<'a, str>,
    model: Option<&'a RawValue>,
    message: Option<&'a RawValue>,
    content: Option<Vec<Block<'a>>>,
    content_block: Option<Block<'a>>,
    delta: Option<Block<'a>>,
    usage: Option<&'a RawValue>,
    /// The answer of a count.
    input_tokens: Option<u64>,
    error: Option<&'a RawValue>,
}

/// A content block, or a delta of one.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Block<'a> {
    #[serde(borrow)]
    text: Text<'a>,
    thinking: Text<'a>,
    name: Text<'a>,
    partial_json: Text<'a>,
    input: Text<'a>,
}

#[derive(Deserialize)]
struct Usage {
    /// Without those that were read from the cache or written to it.
    input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

impl Usage {
    fn report_input(&self, tally: &mut Tally) {
        let Some(uncached) = self.input_tokens else { return };
        // A later event may repeat `input_tokens` alone.
        let cached = self.cache_read_input_tokens.or(tally.reported_cached());
        let parts = [cached, self.cache_creation_input_tokens].into_iter().flatten();
        tally.report_input(parts.fold(uncached, u64::saturating_add), cached);
    }
}

impl Dialect for Messages {
    fn path(&self) -> &'static str {
        if self.only_counts { "/messages/count_tokens" } else { "/messages" }
    }

    fn cap_fields(&self) -> &'static [&'static str] {
        if self.only_counts { &[] } else { &["max_tokens"] }
    }

    fn prompt_fields(&self) -> (Option<&'static str>, &'static str) {
        (Some("system"), "messages")
    }

    fn uses_tokens(&self) -> bool {
        !self.only_counts
    }

    fn read<'data>(
        &self,
        data: &'data str,
        _: Part,
        tally: &mut Tally,
    ) -> serde_json::Result<Reading<'data>> {
        let event: Event = serde_json::from_str(data)?;
        let mut reading = Reading { model: event.model, error: event.error, ..Reading::default() };
        for block in event.content.iter().flatten().chain(&event.delta).chain(&event.content_block)
        {
            // A block that only starts has an empty object for its input.
            let input = event.content.as_ref().map(|_| block.input);
            reading.has_output |= count(
                tally,
                0,
                [block.text, block.thinking, block.name, block.partial_json]
                    .into_iter()
                    .chain(input),
            );
        }
        (reading.figures[0], reading.splits_input) = (event.usage, true);
        tally.has_answer |= match self.only_counts {
            true => event.input_tokens.is_some(),
            false => event.content.is_some() || event.message.is_some() || reading.has_output,
        };
        if let Some(usage) = parsed::<Usage>(event.usage) {
            usage.report_input(tally);
            tally.report_total(usage.output_tokens.unwrap_or(0));
        }
        match (&*event.r#type, event.message) {
            ("message_start", Some(message)) => {
                let message: Event = serde_json::from_str(message.get())?;
                match parsed::<Usage>(message.usage) {
                    // Ollama has not read the prompt yet, and gives a quarter of its length.
                    Some(usage) if tally.kind == Kind::Ollama => {
                        tally.guess_input(usage.input_tokens.unwrap_or(0));
                    }
                    Some(usage) => usage.report_input(tally),
                    None => {}
                }
                (reading.model, reading.figures[0]) = (message.model, message.usage);
            }
            ("message_delta", _) => tally.has_finished = true,
            ("message_stop", _) => reading.is_last = true,
            _ => {}
        }
        Ok(reading)
    }

    fn cut_off(&self, last: &str, _: Part, _: &Tally, served: Counts) -> Vec<u8> {
        let last: Value = serde_json::from_str(last).unwrap_or_default();
        let delta = json!({ "stop_reason": "max_tokens", "stop_sequence": null });
        let usage = json!({ "output_tokens": served.output });
        let events = [
            json!({ "type": "content_block_stop", "index": last["index"].as_u64().unwrap_or(0) }),
            json!({ "type": "message_delta", "delta": delta, "usage": usage }),
            json!({ "type": "message_stop" }),
        ];
        events
            .iter()
            .flat_map(|event| {
                sse::encode(event["type"].as_str().unwrap_or_default(), &event.to_string())
            })
            .collect()
    }

    fn error_event(&self, code: &str, message: &str) -> Vec<u8> {
        let event = json!({
            "type": "error",
            "error": { "type": "api_error", "code": code, "message": message },
        });
        sse::encode("error", &event.to_string())
    }
}
