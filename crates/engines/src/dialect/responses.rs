//! `/responses`.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::json;
use serde_json::value::RawValue;

use super::{CachedDetails, Dialect, Part, Reading, Text, count, parsed};
use crate::tally::{Counts, Tally};
use crate::{Kind, sse};

pub struct Responses;

pub static RESPONSES: Responses = Responses;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Event<'a> {
    #[serde(borrow)]
    r#type: Cow<'a, str>,
    delta: Text<'a>,
    response: Option<Response<'a>>,
    timings: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Response<'a> {
    #[serde(borrow)]
    model: Option<&'a RawValue>,
    output: Option<Vec<Item<'a>>>,
    status: Option<&'a RawValue>,
    usage: Option<&'a RawValue>,
    timings: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
}

/// An output item, or a part of one.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Item<'a> {
    #[serde(borrow)]
    text: Text<'a>,
    arguments: Text<'a>,
    content: Option<Vec<Item<'a>>>,
}

#[derive(Deserialize)]
struct Usage {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    input_tokens_details: Option<CachedDetails>,
}

impl Dialect for Responses {
    fn path(&self) -> &'static str {
        "/responses"
    }

    fn cap_fields(&self) -> &'static [&'static str] {
        &["max_output_tokens"]
    }

    fn prompt_fields(&self) -> (Option<&'static str>, &'static str) {
        (Some("instructions"), "input")
    }

    /// An engine keeps one store for all tenants, so nothing may be kept there or fetched from it.
    fn storing_fields(&self) -> &'static [&'static str] {
        &["previous_response_id", "conversation", "background"]
    }

    fn added_fields(&self, _: Kind, _: bool) -> &'static str {
        r#","store":false"#
    }

    fn read<'data>(
        &self,
        data: &'data str,
        part: Part,
        tally: &mut Tally,
    ) -> serde_json::Result<Reading<'data>> {
        let event = match part {
            Part::Whole => {
                Event { response: Some(serde_json::from_str(data)?), ..Event::default() }
            }
            Part::Event { .. } => serde_json::from_str(data)?,
        };
        let is_last = matches!(&*event.r#type, "response.completed" | "response.incomplete");
        let has_output = count(tally, 0, [event.delta]);
        let mut reading = Reading { is_last, has_output, error: event.error, ..Reading::default() };
        tally.has_answer |= event.r#type.starts_with("response.");
        reading.figures[1] = event.timings;
        if let Some(response) = event.response {
            let has_failed = response.status.is_some_and(|status| status.get() == r#""failed""#);
            tally.has_answer |= response.output.is_some() && !has_failed;
            reading.figures = [response.usage, response.timings.or(event.timings)];
            (reading.model, reading.error) = (response.model, reading.error.or(response.error));
            for item in response.output.iter().flatten().filter(|_| part == Part::Whole) {
                count(
                    tally,
                    0,
                    item.content.iter().flatten().map(|part| part.text).chain([item.arguments]),
                );
            }
            if let Some(usage) = parsed::<Usage>(response.usage) {
                let cached = usage.input_tokens_details.and_then(|details| details.cached_tokens);
                tally.report_input(usage.input_tokens.unwrap_or(0), cached);
                tally.report_total(usage.output_tokens.unwrap_or(0));
            }
        }
        if matches!(&*event.r#type, "error" | "response.failed") && reading.error.is_none() {
            reading.error = Some(serde_json::from_str(data)?);
        }
        Ok(reading)
    }

    fn cut_off(&self, _: &str, _: Part, _: &Tally, served: Counts) -> Vec<u8> {
        let Counts { input, output, .. } = served;
        let usage = json!({
            "input_tokens": input,
            "output_tokens": output,
            "total_tokens": input + output,
        });
        let details = json!({ "reason": "max_output_tokens" });
        let response = json!({
            "object": "response",
            "status": "incomplete",
            "incomplete_details": details,
            "output": [],
            "usage": usage,
        });
        sse::encode(
            "response.incomplete",
            &json!({ "type": "response.incomplete", "response": response }).to_string(),
        )
    }

    /// Codex reads only the first event, and OpenAI's clients raise only the second.
    fn error_event(&self, code: &str, message: &str) -> Vec<u8> {
        let error = json!({ "code": code, "message": message });
        let response =
            json!({ "object": "response", "status": "failed", "output": [], "error": error });
        let failed = json!({ "type": "response.failed", "response": response });
        let event = json!({ "type": "error", "code": code, "message": message, "error": error });
        let mut bytes = sse::encode("response.failed", &failed.to_string());
        sse::append(&mut bytes, "error", &event.to_string());
        bytes
    }
}
