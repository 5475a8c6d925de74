//! Lets an engine model take decisions.

use std::sync::Arc;

use axum::http::HeaderMap;
use serde_json::{Map, Value, json};
use tokio::sync::watch;
use weirgate_decide::{ChatEngine, DecideError, DecisionServer, EngineTier, ServerTier};
use weirgate_engines::{CHAT, Engine, EngineError, Kind, Request, Whole};

use crate::catalog::Catalog;
use crate::config::Decisions;

/// Ollama cuts a prompt to no less than half its context, and no usable context is under 512.
const NEVER_CUT_TOKENS: u64 = 256;

type Catalogs = watch::Receiver<Arc<Catalog>>;

struct Upstream {
    model: String,
    catalogs: Catalogs,
}

pub fn chat_tier(settings: &Decisions, model: String, catalogs: Catalogs) -> EngineTier {
    let engine = Arc::new(Upstream { model, catalogs });
    EngineTier { engine, has_vision: settings.vision, timeout: settings.timeout }
}

pub fn server_tier(settings: &Decisions, model: String, catalogs: Catalogs) -> ServerTier {
    ServerTier { server: Arc::new(Upstream { model, catalogs }), timeout: settings.timeout }
}

impl Upstream {
    fn engine(&self) -> Result<Arc<Engine>, DecideError> {
        let catalog = self.catalogs.borrow();
        let served = catalog.engines.get(self.model.as_str());
        served.map(|served| Arc::clone(&served.engine)).ok_or(DecideError::ModelUnavailable)
    }
}

#[async_trait::async_trait]
impl DecisionServer for Upstream {
    fn max_options(&self) -> Result<usize, DecideError> {
        Ok(self.engine()?.settings().max_options)
    }

    async fn ask(
        &self,
        organization: u64,
        state: &Value,
        questions: &Map<String, Value>,
    ) -> Result<Vec<Vec<f64>>, DecideError> {
        let engine = self.engine()?;
        let call = Request::of_questions(state, questions)
            .and_then(|request| engine.prepare_decision(request, organization))
            .map_err(|error| DecideError::EngineRefused(error.0))?;
        Ok(call.decide(|_| {}).await.map_err(failure)?.scores)
    }
}

#[async_trait::async_trait]
impl ChatEngine for Upstream {
    async fn complete(&self, organization: u64, mut body: Value) -> Result<Value, DecideError> {
        let engine = &self.engine()?;
        body["model"] = json!(self.model);
        // A model that thinks first would spend the few tokens that it is given on that.
        match engine.settings().kind {
            Kind::LlamaCpp | Kind::Vllm | Kind::Sglang => {
                body["chat_template_kwargs"] = json!({ "enable_thinking": false })
            }
            Kind::Ollama => body["reasoning_effort"] = json!("none"),
            Kind::OpenAi => {}
        }
        let whole = send(engine, organization, &body).await?;
        if engine.settings().kind == Kind::Ollama {
            check_uncut(engine, organization, body, &whole).await?;
        }
        serde_json::from_slice(whole.body.as_ref())
            .map_err(|_| DecideError::EngineFailed("the engine's answer is not JSON"))
    }
}

async fn send(engine: &Arc<Engine>, organization: u64, body: &Value) -> Result<Whole, DecideError> {
    let call = Request::parse(&CHAT, body.to_string())
        .and_then(|request| engine.prepare(request, organization, &HeaderMap::new()))
        .map_err(|error| DecideError::EngineRefused(error.0))?;
    call.whole(|_| {}).await.map_err(failure)
}

fn failure(error: EngineError) -> DecideError {
    match error {
        EngineError::Refused(message) => DecideError::EngineRefused(message),
        EngineError::ContextFull(message) => DecideError::ContextFull(message),
        EngineError::NoReplica | EngineError::Busy | EngineError::RateLimited { .. } => {
            DecideError::ModelUnavailable
        }
        EngineError::Broken(reason) => DecideError::EngineFailed(reason),
        EngineError::NoRoute | EngineError::Status(_) | EngineError::Timeout => {
            DecideError::EngineFailed("the engine failed")
        }
    }
}

/// Ollama cuts a prompt that passes its context, or that its answer pushes past it, and says
/// nothing. A cut prompt's count no longer grows. So the prompt is sent again with as many more
/// words as its answer took, and they must all be counted. The engine's cache has the rest.
async fn check_uncut(
    engine: &Arc<Engine>,
    organization: u64,
    mut body: Value,
    first: &Whole,
) -> Result<(), DecideError> {
    let (prompt_tokens, added_words) =
        (first.counts.input, first.counts.output.min(engine.settings().max_completion_tokens) + 1);
    if prompt_tokens + added_words <= NEVER_CUT_TOKENS {
        return Ok(());
    }
    let content = body["messages"].as_array_mut().and_then(|messages| messages.last_mut());
    let text = content.and_then(|message| match &mut message["content"] {
        Value::Array(parts) => parts.last_mut()?.get_mut("text"),
        text => Some(text),
    });
    if let Some(Value::String(text)) = text {
        text.push_str(&" a".repeat(added_words as usize));
    }
    body["max_tokens"] = json!(1);
    if send(engine, organization, &body).await?.counts.input >= prompt_tokens + added_words {
        return Ok(());
    }
    Err(DecideError::ContextFull(
        "The text does not fit the context of the model that decides. Send a shorter one, or ask \
         the operator to raise OLLAMA_CONTEXT_LENGTH."
            .to_owned(),
    ))
}
