//! `/chat/completions`, `/completions` and `/embeddings`.

use std::borrow::Cow;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::{CachedDetails, Dialect, Part, Reading, Text, parsed};
use crate::tally::Tally;
use crate::{Counts, Kind, sse};

pub struct OpenAi {
    path: &'static str,
    prompt_field: &'static str,
    cap_fields: &'static [&'static str],
}

const CAP_FIELDS: &[&str] = &["max_completion_tokens", "max_tokens"];
pub static CHAT: OpenAi =
    OpenAi { path: "/chat/completions", prompt_field: "messages", cap_fields: CAP_FIELDS };
pub static COMPLETIONS: OpenAi =
    OpenAi { path: "/completions", prompt_field: "prompt", cap_fields: CAP_FIELDS };
pub static EMBEDDINGS: OpenAi =
    OpenAi { path: "/embeddings", prompt_field: "input", cap_fields: &[] };

#[derive(Deserialize)]
struct Chunk<'a> {
    #[serde(borrow)]
    model: Option<&'a RawValue>,
    choices: Option<Vec<Choice<'a>>>,
    /// Embeddings.
    data: Option<Vec<IgnoredAny>>,
    /// llama.cpp's inner state, with its cached count.
    #[serde(rename = "__verbose")]
    verbose: Option<&'a RawValue>,
    usage: Option<&'a RawValue>,
    timings: Option<&'a RawValue>,
    error: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Choice<'a> {
    index: Option<usize>,
    #[serde(borrow)]
    text: Text<'a>,
    delta: Option<Delta<'a>>,
    /// Boxed, since it would double the size of every event's choice.
    message: Option<Box<Delta<'a>>>,
    finish_reason: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Delta<'a> {
    #[serde(borrow)]
    content: Text<'a>,
    refusal: Text<'a>,
    reasoning: Text<'a>,
    reasoning_content: Text<'a>,
    tool_calls: Option<Vec<ToolCall<'a>>>,
    function_call: Option<Function<'a>>,
}

#[derive(Deserialize)]
struct ToolCall<'a> {
    #[serde(borrow)]
    function: Option<Function<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Function<'a> {
    #[serde(borrow)]
    name: Text<'a>,
    arguments: Text<'a>,
}

#[derive(Deserialize)]
struct Usage {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
    prompt_tokens_details: Option<CachedDetails>,
}

/// llama.cpp's running counts, for the choice of its chunk.
#[derive(Deserialize)]
struct Timings {
    cache_n: Option<u64>,
    /// Uncached tokens only.
    prompt_n: u64,
    predicted_n: u64,
}

impl<'a> Choice<'a> {
    /// All that it has generated, as one text.
    fn generated(&self) -> Cow<'a, str> {
        let mut all = Cow::Borrowed("");
        for delta in self.delta.iter().chain(self.message.as_deref()) {
            delta.content.add_to(&mut all);
            delta.refusal.add_to(&mut all);
            // Some engines send the same reasoning under both names.
            let has_reasoning = !delta.reasoning.get().is_empty();
            if has_reasoning { delta.reasoning } else { delta.reasoning_content }.add_to(&mut all);
            let calls = delta.tool_calls.as_deref().unwrap_or_default().iter();
            for function in
                calls.filter_map(|call| call.function.as_ref()).chain(&delta.function_call)
            {
                function.name.add_to(&mut all);
                function.arguments.add_to(&mut all);
            }
        }
        self.text.add_to(&mut all);
        all
    }
}

impl Dialect for OpenAi {
    fn path(&self) -> &'static str {
        self.path
    }

    fn cap_fields(&self) -> &'static [&'static str] {
        self.cap_fields
    }

    fn prompt_fields(&self) -> (Option<&'static str>, &'static str) {
        (None, self.prompt_field)
    }

    fn has_choices(&self) -> bool {
        !self.cap_fields.is_empty()
    }

    /// An array of numbers is one prompt of token ids; any other array is several prompts.
    fn prompt_count(&self, prompts: &str) -> usize {
        let is_several = (prompts.strip_prefix('['))
            .filter(|_| self.path == COMPLETIONS.path)
            .is_some_and(|items| items.trim_start().starts_with(['"', '[', '{']));
        if is_several {
            serde_json::from_str::<Vec<IgnoredAny>>(prompts).map_or(1, |all| all.len())
        } else {
            1
        }
    }

    /// A client that hangs up never sees the last chunk, so running counts are asked for too.
    fn added_fields(&self, kind: Kind, is_stream: bool) -> &'static str {
        match kind {
            _ if !is_stream => "",
            Kind::LlamaCpp => {
                r#","stream_options":{"include_usage":true},"timings_per_token":true"#
            }
            Kind::Vllm | Kind::Sglang => {
                r#","stream_options":{"include_usage":true,"continuous_usage_stats":true}"#
            }
            Kind::Ollama | Kind::OpenAi => r#","stream_options":{"include_usage":true}"#,
        }
    }

    fn read<'data>(
        &self,
        data: &'data str,
        part: Part,
        tally: &mut Tally,
    ) -> serde_json::Result<Reading<'data>> {
        if data.trim() == "[DONE]" {
            return Ok(Reading { is_last: true, ..Reading::default() });
        }
        let chunk: Chunk = serde_json::from_str(data)?;
        let choices = chunk.choices.as_deref().unwrap_or_default();
        let mut reading = Reading { model: chunk.model, error: chunk.error, ..Reading::default() };
        (reading.unasked[2], reading.figures) = (chunk.verbose, [chunk.usage, chunk.timings]);
        tally.has_answer |= match self.has_choices() {
            true => !choices.is_empty(),
            false => chunk.data.is_some_and(|embeddings| !embeddings.is_empty()),
        };
        let extras = [chunk.usage, chunk.timings, chunk.verbose, chunk.error];
        let is_plain = choices.len() == 1 && extras.iter().all(Option::is_none);
        for choice in choices {
            let generated = choice.generated();
            tally.add_text(choice.index.unwrap_or(0), &generated);
            reading.has_output |= !generated.is_empty();
            if let Cow::Borrowed(text) = generated {
                let is_all = is_plain && choice.finish_reason.is_none() && !text.is_empty();
                reading.only_text = is_all.then_some((choice.index.unwrap_or(0), text));
            }
            if choice.finish_reason.is_some() && tally.awaiting_usage.len() < tally.choice_count() {
                tally.awaiting_usage.push_back(choice.index.unwrap_or(0));
                tally.has_finished = true;
            }
        }
        let usage = parsed::<Usage>(chunk.usage);
        let timings = parsed::<Timings>(chunk.timings);
        let Part::Event { wants_usage } = part else {
            count_whole(tally, choices, usage.as_ref(), timings.as_ref());
            return Ok(reading);
        };
        count_event(
            tally,
            choices.first().map(|choice| choice.index.unwrap_or(0)),
            usage.as_ref(),
            timings.as_ref(),
        );
        // Clients add up the usage of all chunks, so running counts must not reach them.
        let is_running = matches!(tally.kind, Kind::Vllm | Kind::Sglang) && !choices.is_empty();
        for (index, is_hidden) in
            [is_running || !wants_usage, usage.is_none()].into_iter().enumerate()
        {
            reading.unasked[index] = reading.figures[index].take_if(|_| is_hidden);
        }
        if chunk.choices.is_none() && serde_json::from_str::<Value>(data)?["object"] == "error" {
            reading.error = reading.error.or(serde_json::from_str(data)?);
        }
        reading.is_unasked = choices.is_empty() && !wants_usage;
        Ok(reading)
    }

    fn cut_off(&self, last: &str, part: Part, tally: &Tally, served: Counts) -> Vec<u8> {
        let last: Value = serde_json::from_str(last).unwrap_or_default();
        let choice = |index| match self.path == CHAT.path {
            true => json!({ "index": index, "delta": {}, "finish_reason": "length" }),
            false => json!({ "index": index, "text": "", "finish_reason": "length" }),
        };
        let choices: Value = (0..tally.choice_count()).map(choice).collect();
        let mut end = json!({
            "id": last["id"],
            "object": last["object"],
            "created": last["created"],
            "model": last["model"],
            "choices": choices,
        });
        let mut bytes = sse::encode("", &end.to_string());
        if part == (Part::Event { wants_usage: true }) {
            let Counts { input, output, .. } = served;
            end["choices"] = json!([]);
            end["usage"] = json!({
                "prompt_tokens": input,
                "completion_tokens": output,
                "total_tokens": input + output,
            });
            sse::append(&mut bytes, "", &end.to_string());
        }
        sse::append(&mut bytes, "", "[DONE]");
        bytes
    }

    fn error_event(&self, code: &str, message: &str) -> Vec<u8> {
        sse::encode("", &json!({ "error": { "code": code, "message": message } }).to_string())
    }
}

impl Timings {
    fn prompt(&self) -> u64 {
        self.prompt_n.saturating_add(self.cache_n.unwrap_or(0))
    }
}

impl Usage {
    /// Reports the prompt, and returns the output.
    fn report_input(&self, tally: &mut Tally, choice: Option<usize>) -> u64 {
        let cached = self.prompt_tokens_details.and_then(|details| details.cached_tokens);
        tally.report_prompt(choice, self.prompt_tokens.unwrap_or(0), cached);
        self.completion_tokens.unwrap_or(0)
    }
}

fn count_event(
    tally: &mut Tally,
    choice: Option<usize>,
    usage: Option<&Usage>,
    timings: Option<&Timings>,
) {
    if let (Some(choice), Some(timings)) = (choice, timings) {
        tally.report_prompt(Some(choice), timings.prompt(), timings.cache_n);
        tally.report_choice(choice, timings.predicted_n);
    }
    let Some(usage) = usage else { return };
    let owner = match tally.kind {
        // It sends one usage chunk for each choice, in the order in which they finish.
        Kind::LlamaCpp => choice.or(tally.awaiting_usage.pop_front()),
        Kind::Vllm | Kind::Sglang => choice,
        Kind::Ollama | Kind::OpenAi => None,
    };
    let output = usage.report_input(tally, owner);
    match owner {
        Some(choice) => tally.report_choice(choice, output),
        None => tally.report_total(output),
    }
}

fn count_whole(
    tally: &mut Tally,
    choices: &[Choice],
    usage: Option<&Usage>,
    timings: Option<&Timings>,
) {
    let estimated = tally.counts().output;
    let Some(usage) = usage else { return };
    let is_first_prompt =
        timings.is_some_and(|timings| usage.prompt_tokens == Some(timings.prompt()));
    let output = usage.report_input(tally, is_first_prompt.then_some(0));
    tally.report_total(output);
    // Some builds of llama.cpp report only the first of several choices. Their usage then equals
    // the timings, which are always the first choice's, and is far too little for all the text.
    if let ([first, _, ..], Some(timings)) = (choices, timings) {
        let of_first = crate::estimate::of_output(&first.generated());
        if output == timings.predicted_n
            && output <= tally.cap
            && output.abs_diff(of_first) < output.abs_diff(estimated)
        {
            let others = estimated.saturating_sub(of_first) * output / of_first.max(1);
            tally.add_unreported(others.min(tally.cap * (choices.len() as u64 - 1)));
        }
    }
}
