//! Lets an engine model take decisions.

use std::sync::Arc;

use axum::http::HeaderMap;
use serde_json::{Value, json};
use tokio::sync::watch;
use weirgate_decide::{Advisor, ChatEngine, DecideError};
use weirgate_engines::{CHAT, EngineError, Kind, Request};

use crate::catalog::Catalog;
use crate::config::Decisions;

struct Consulted {
    model: String,
    catalogs: watch::Receiver<Arc<Catalog>>,
}

pub fn of(settings: &Decisions, catalogs: watch::Receiver<Arc<Catalog>>) -> Option<Advisor> {
    Some(Advisor {
        engine: Arc::new(Consulted { model: settings.engine.clone()?, catalogs }),
        escalate_below: settings.escalate_below,
        has_vision: settings.vision,
        timeout: settings.timeout,
    })
}

#[async_trait::async_trait]
impl ChatEngine for Consulted {
    async fn complete(&self, organization: u64, mut body: Value) -> Result<Value, DecideError> {
        let catalog = Arc::clone(&self.catalogs.borrow());
        let engine =
            &catalog.engines.get(self.model.as_str()).ok_or(DecideError::ModelUnavailable)?.engine;
        body["model"] = json!(self.model);
        // A model that thinks first would spend the few tokens that it is given on that.
        match engine.settings().kind {
            Kind::LlamaCpp | Kind::Vllm | Kind::Sglang => {
                body["chat_template_kwargs"] = json!({ "enable_thinking": false })
            }
            Kind::Ollama => body["reasoning_effort"] = json!("none"),
            Kind::OpenAi => {}
        }
        let call = Request::parse(&CHAT, body.to_string().into_bytes())
            .and_then(|request| engine.prepare(request, &HeaderMap::new()))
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
