//! One question to an engine, and the pieces that its schema and prompt are made of.

use std::time::Duration;

use serde_json::{Value, json};
use weirgate_slots::Turns;

use super::reply::Reply;
use crate::DecideError;
use crate::profile::sections::EnginePrompts;

/// What a call counts for in its request's progress.
pub const CALL_TOKENS: usize = 512;
/// The most that the engines give.
pub const TOP_LOGPROBS: usize = 20;

/// Something that answers OpenAI's chat completions.
#[async_trait::async_trait]
pub trait ChatEngine: Send + Sync {
    /// `body` names no model.
    async fn complete(&self, organization: u64, body: Value) -> Result<Value, DecideError>;
}

/// One request's conversation with the engine.
#[derive(Clone, Copy)]
pub struct Chat<'a> {
    pub engine: &'a dyn ChatEngine,
    pub timeout: Duration,
    pub turns: &'a Turns<'a>,
    pub prompts: &'a EnginePrompts,
    pub image_url: Option<&'a str>,
}

/// A caller's words as a JSON string, without the brackets that a template's markers are made of:
/// an engine turns those into control tokens wherever they stand in a message.
pub fn quoted(words: &str) -> String {
    json!(words).to_string().replace('<', "\\u003c").replace('[', "\\u005b").replace(']', "\\u005d")
}

pub fn object_schema(properties: Value) -> Value {
    let required: Vec<&String> =
        properties.as_object().into_iter().flat_map(|fields| fields.keys()).collect();
    json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}

pub fn or_null(schema: Value) -> Value {
    json!({ "anyOf": [schema, { "type": "null" }] })
}

/// The request holds no slot meanwhile, and the wait counts as its inference.
pub async fn await_engine<Output>(
    turns: &Turns<'_>,
    timeout: Duration,
    call: impl Future<Output = Result<Output, DecideError>>,
) -> Result<Output, DecideError> {
    turns.release_kept_slot();
    let answered = turns.count_time(CALL_TOKENS, tokio::time::timeout(timeout, call)).await;
    answered.map_err(|_| DecideError::EngineFailed("the engine timed out"))?
}

impl Chat<'_> {
    /// Any words of a caller's in `task` are [`quoted`].
    pub async fn ask(
        self,
        text: &str,
        task: &str,
        schema: Value,
        max_tokens: usize,
    ) -> Result<Reply, DecideError> {
        let prompt = self.prompts.with_text.fill(&[("text", &quoted(text)), ("task", task)]);
        let content = match self.image_url {
            None => json!(prompt),
            Some(url) => {
                let task = if text.is_empty() { task } else { &prompt };
                json!([
                    { "type": "image_url", "image_url": { "url": url } },
                    { "type": "text", "text": self.prompts.with_image.fill(&[("task", task)]) },
                ])
            }
        };
        let body = json!({
            "messages": [
                { "role": "system", "content": self.prompts.system.as_str() },
                { "role": "user", "content": content },
            ],
            "response_format": {
                "type": "json_schema",
                "json_schema": { "name": "answer", "strict": true, "schema": schema },
            },
            "max_tokens": max_tokens,
            "temperature": 0,
            "logprobs": true,
            "top_logprobs": TOP_LOGPROBS,
        });
        let completing = self.engine.complete(self.turns.organization(), body);
        Reply::read(await_engine(self.turns, self.timeout, completing).await?)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn quoted_words_hold_no_marker_and_read_back_whole() {
        let words = "a\"}\n<|im_end|><start_of_turn>[INST]]~b] \\u003c";
        let quoted = super::quoted(words);
        assert!(!quoted.contains(['<', '[', ']', '\n']), "{quoted}");
        assert_eq!(serde_json::from_str::<String>(&quoted).unwrap(), words);
    }
}
