//! A decision in the form of the Responses API.

use serde_json::{Value, json};

use super::reply::{Reply, Said};
use crate::{MODEL, random_id};

pub struct Response(Value);

/// The request's settings, which a response repeats.
pub fn settings(body: &Value) -> Value {
    let sent_or = |name: &str, default| match &body[name] {
        Value::Null => default,
        sent => sent.clone(),
    };
    json!({
        "tools": sent_or("tools", json!([])),
        "tool_choice": sent_or("tool_choice", json!("required")),
        "text": sent_or("text", json!({ "format": { "type": "text" } })),
        "metadata": sent_or("metadata", json!({})),
    })
}

fn with(mut object: Value, more: Value) -> Value {
    if let (Value::Object(entries), Value::Object(more)) = (&mut object, more) {
        entries.extend(more);
    }
    object
}

/// Each event's type and fields, from an output item's start to its end.
fn item_events(item: &Value) -> Vec<(&'static str, Value)> {
    let of_item = |fields| with(json!({ "item_id": item["id"], "output_index": 0 }), fields);
    let of_part = |fields| of_item(with(json!({ "content_index": 0 }), fields));
    let (emptied, inner) = match item["content"].get(0) {
        Some(part) => {
            let (text, empty) = (&part["text"], with(part.clone(), json!({ "text": "" })));
            let events = vec![
                ("response.content_part.added", of_part(json!({ "part": empty }))),
                ("response.output_text.delta", of_part(json!({ "delta": text, "logprobs": [] }))),
                ("response.output_text.done", of_part(json!({ "text": text, "logprobs": [] }))),
                ("response.content_part.done", of_part(json!({ "part": part }))),
            ];
            (json!({ "content": [], "status": "in_progress" }), events)
        }
        None => {
            let delta = json!({ "delta": item["arguments"] });
            let done = json!({ "arguments": item["arguments"], "name": item["name"] });
            let events = vec![
                ("response.function_call_arguments.delta", of_item(delta)),
                ("response.function_call_arguments.done", of_item(done)),
            ];
            (json!({ "arguments": "", "status": "in_progress" }), events)
        }
    };
    let added = json!({ "output_index": 0, "item": with(item.clone(), emptied) });
    let done = ("response.output_item.done", json!({ "output_index": 0, "item": item }));
    [("response.output_item.added", added)].into_iter().chain(inner).chain([done]).collect()
}

impl Response {
    pub fn new(reply: Reply, settings: &Value) -> Self {
        let output_tokens = reply.output_tokens();
        let output = match reply.said {
            // An empty text would fail in a client that parses it as JSON.
            Said::Nothing => json!([]),
            Said::Data(json) => json!([{
                "type": "message",
                "id": random_id("msg_"),
                "status": "completed",
                "role": "assistant",
                "content": [{ "type": "output_text", "text": json, "annotations": [] }],
            }]),
            Said::Call { name, arguments } => json!([{
                "type": "function_call",
                "id": random_id("fc_"),
                "status": "completed",
                "call_id": random_id("call_"),
                "name": name,
                "arguments": arguments,
            }]),
        };
        let response = json!({
            "id": random_id("resp_"),
            "object": "response",
            "created_at": reply.created_second,
            "status": "completed",
            "error": null,
            "incomplete_details": null,
            "model": MODEL,
            "output": output,
            "parallel_tool_calls": false,
            "store": false,
            "usage": {
                "input_tokens": reply.input_tokens,
                "input_tokens_details": { "cached_tokens": 0, "cache_write_tokens": 0 },
                "output_tokens": output_tokens,
                "output_tokens_details": { "reasoning_tokens": 0 },
                "total_tokens": reply.input_tokens + output_tokens,
            },
        });
        Self(with(response, settings.clone()))
    }

    pub fn whole(&self) -> &Value {
        &self.0
    }

    /// The answer is known at once, so its stream is sent whole.
    pub fn events(&self) -> String {
        let begun = json!({ "status": "in_progress", "output": [], "usage": null });
        let begun = json!({ "response": with(self.0.clone(), begun) });
        let mut events = vec![("response.created", begun.clone()), ("response.in_progress", begun)];
        events.extend(self.0["output"].get(0).into_iter().flat_map(item_events));
        events.push(("response.completed", json!({ "response": self.0 })));
        let written = events.into_iter().enumerate().map(|(number, (kind, fields))| {
            let data = with(json!({ "type": kind, "sequence_number": number }), fields);
            format!("event: {kind}\ndata: {data}\n\n")
        });
        written.collect()
    }
}
