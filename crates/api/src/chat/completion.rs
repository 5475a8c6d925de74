//! A decision in the form of a chat completion.

use serde_json::{Value, json};

use super::reply::{Reply, Said};
use crate::{MODEL, random_id};

pub struct Completion {
    id: String,
    created: i64,
    message: Value,
    finish_reason: &'static str,
    usage: Value,
}

impl Completion {
    pub fn new(reply: Reply) -> Self {
        let completion_tokens = reply.output_tokens();
        let Reply { said, input_tokens: prompt_tokens, created_second: created } = reply;
        let usage = json!({
            "prompt_tokens": prompt_tokens,
            "completion_tokens": completion_tokens,
            "total_tokens": prompt_tokens + completion_tokens,
        });
        let (message, finish_reason) = match said {
            Said::Nothing => (json!({ "role": "assistant", "content": "" }), "stop"),
            Said::Data(json) => (json!({ "role": "assistant", "content": json }), "stop"),
            Said::Call { name, arguments } => {
                let function = json!({ "name": name, "arguments": arguments });
                let call =
                    json!({ "id": random_id("call_"), "type": "function", "function": function });
                (
                    json!({ "role": "assistant", "content": null, "tool_calls": [call] }),
                    "tool_calls",
                )
            }
        };
        Self { id: random_id("chatcmpl-"), created, message, finish_reason, usage }
    }

    fn frame(&self, object: &str, choices: Value) -> Value {
        json!({
            "id": self.id,
            "object": object,
            "created": self.created,
            "model": MODEL,
            "choices": choices,
        })
    }

    pub fn whole(&self) -> Value {
        let choice =
            json!({ "index": 0, "message": self.message, "finish_reason": self.finish_reason });
        let mut whole = self.frame("chat.completion", json!([choice]));
        whole["usage"] = self.usage.clone();
        whole
    }

    /// The answer is known at once, so its stream is sent whole.
    pub fn events(&self, wants_usage: bool) -> String {
        let mut delta = self.message.clone();
        if let Some(calls) = delta.get_mut("tool_calls") {
            calls[0]["index"] = json!(0);
        }
        let chunk = |choices| self.frame("chat.completion.chunk", choices);
        let mut chunks = vec![
            chunk(json!([{ "index": 0, "delta": delta, "finish_reason": null }])),
            chunk(json!([{ "index": 0, "delta": {}, "finish_reason": self.finish_reason }])),
        ];
        if wants_usage {
            chunks.push(chunk(json!([])));
            chunks[2]["usage"] = self.usage.clone();
        }
        chunks.iter().map(|chunk| format!("data: {chunk}\n\n")).collect::<String>()
            + "data: [DONE]\n\n"
    }
}
