//! Lets an engine model take decisions.

use std::collections::BTreeMap;
use std::sync::Arc;

use axum::http::HeaderMap;
use serde_json::{Value, json};
use weirgate_decide::{Advisor, ChatEngine, DecideError};
use weirgate_engines::{CHAT, Engine, EngineError, Kind, Request};

use crate::app::EngineModel;
use crate::config::Decisions;

struct Consulted(Arc<Engine>);

pub fn of(settings: &Decisions, engines: &BTreeMap<Arc<str>, EngineModel>) -> Option<Advisor> {
    let engine = Arc::clone(&engines.get(settings.engine.as_deref()?)?.engine);
    Some(Advisor {
        engine: Arc::new(Consulted(engine)),
        escalate_below: settings.escalate_below,
        has_vision: settings.vision,
        timeout: settings.timeout,
    })
}

#[async_trait::async_trait]
impl ChatEngine for Consulted {
    async fn complete(&self, organization: u64, mut body: Value) -> Result<Value, DecideError> {
        // The engine puts its own name for the model in this one's place.
        body["model"] = json!("");
        // A model that thinks first would spend the few tokens that it is given on that.
        match self.0.kind() {
            Kind::LlamaCpp | Kind::Vllm | Kind::Sglang => {
                body["chat_template_kwargs"] = json!({ "enable_thinking": false })
            }
            Kind::Ollama => body["reasoning_effort"] = json!("none"),
            Kind::OpenAi => {}
        }
        let call = Request::parse(&CHAT, body.to_string().into_bytes())
            .and_then(|request| self.0.prepare(request, &HeaderMap::new()))
            .map_err(|error| DecideError::EngineRefused(error.0))?;
        let whole = call.whole(organization, |_| {}).await.map_err(|error| match error {
            EngineError::Refused(message) => DecideError::EngineRefused(message),
            EngineError::NoReplica | EngineError::Busy => DecideError::ModelUnavailable,
            EngineError::Broken(reason) => DecideError::EngineFailed(reason),
            EngineError::Status(_) | EngineError::Timeout => {
                DecideError::EngineFailed("the engine failed")
            }
        })?;
        serde_json::from_slice(whole.body.as_ref())
            .map_err(|_| DecideError::EngineFailed("the engine's answer is not JSON"))
    }
}
