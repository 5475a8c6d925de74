//! `POST /v1/chat/completions`, whose model decides who answers: an engine, or the built-in model.

use axum::http::header;
use serde_json::{Value, json};

use super::builtin::{self, Sender};
use super::engines::{EngineBody, EngineCall};
use crate::app::App;
use crate::decisions::MODEL;
use crate::decisions::chat::{Chat, ChatAnswer};
use crate::error::ApiError;
use crate::observe::random_id;
use crate::pipeline::{BudgetShare, Incoming, Policy, Price, Rejection, Route, Served, Ticket};
use crate::wire::{parse_json, tokens_of_length, utf16_length};

pub enum Call {
    Builtin { chat: Chat, _memory: BudgetShare },
    Engine(Box<EngineCall>),
}

impl Route for Call {
    const LIKELY_POLICY: Policy = Policy::Engine;

    async fn parse(app: &App, request: Incoming) -> Result<Self, Rejection> {
        let sender = Sender::of(&request);
        let body = EngineBody::read(app, request).await?;
        if body.request.model != MODEL || app.decider.is_none() {
            return Ok(Self::Engine(EngineCall::new(app, body)?.into()));
        }
        let bytes = body.request.body().as_bytes();
        let parse = || Chat::parse(&parse_json(bytes)?, &app.config.limits);
        let chat = Box::pin(sender.parse(app, bytes.len(), parse)).await?;
        Ok(Self::Builtin { chat, _memory: body.memory })
    }

    fn price(&self, app: &App) -> Price {
        match self {
            Self::Builtin { chat, .. } => builtin::price(app, 1, chat.input_tokens),
            Self::Engine(call) => call.price(app),
        }
    }

    async fn run(self, ticket: &mut Ticket) -> Result<Served, ApiError> {
        let chat = match self {
            Self::Builtin { ref chat, .. } => chat,
            Self::Engine(call) => return call.run(ticket).await,
        };
        let mut judge = ticket.judge()?;
        let (turns, accounts) = (judge.turns(), &ticket.app().accounts);
        // Boxed, so that a call to an engine does not carry the room for a decision.
        let writing = Box::pin(async {
            let answer = chat.decide(&mut judge).await?;
            let completion = Completion::new(chat, answer, accounts.now().as_second());
            Ok(match chat.is_stream {
                true => completion.events(chat.wants_usage).into_bytes(),
                false => completion.whole().to_string().into_bytes(),
            })
        });
        let size = (&chat.effort, chat.has_image());
        let reply = Box::pin(builtin::work(ticket.app(), turns, size, writing)).await?;
        let content_type = if chat.is_stream { "text/event-stream" } else { "application/json" };
        let reply = ([(header::CONTENT_TYPE, content_type)], reply);
        Ok(builtin::served(reply, judge, chat.input_tokens, None))
    }
}

struct Completion {
    id: String,
    created: i64,
    message: Value,
    finish_reason: &'static str,
    usage: Value,
}

impl Completion {
    fn new(chat: &Chat, ChatAnswer { tool, json }: ChatAnswer, created: i64) -> Self {
        let (prompt, completion) = (chat.input_tokens, tokens_of_length(utf16_length(&json)));
        let usage = json!({ "prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": prompt + completion });
        let (message, finish_reason) = match tool {
            None => (json!({ "role": "assistant", "content": json }), "stop"),
            Some(name) => {
                let call = json!({ "id": random_id("call_"), "type": "function", "function": { "name": name, "arguments": json } });
                (
                    json!({ "role": "assistant", "content": null, "tool_calls": [call] }),
                    "tool_calls",
                )
            }
        };
        Self { id: random_id("chatcmpl-"), created, message, finish_reason, usage }
    }

    fn frame(&self, object: &str, choices: Value) -> Value {
        json!({ "id": self.id, "object": object, "created": self.created, "model": MODEL, "choices": choices })
    }

    fn whole(&self) -> Value {
        let mut whole = self.frame(
            "chat.completion",
            json!([{ "index": 0, "message": self.message, "finish_reason": self.finish_reason }]),
        );
        whole["usage"] = self.usage.clone();
        whole
    }

    /// The answer is known at once, so its stream is sent whole.
    fn events(&self, wants_usage: bool) -> String {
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
