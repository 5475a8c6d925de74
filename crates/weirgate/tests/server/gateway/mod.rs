//! Engine models, against fake engines on loopback. Most tests are faults that other gateways had.

mod dialects;
mod failures;
mod fake;
mod fallbacks;
mod holds;
mod plans;
mod reach;
mod replicas;
mod shared_cache;
mod usage;

use axum::body::Body;
use http_body_util::BodyExt;
use serde_json::{Value, json};

use self::fake::{FakeEngine, Script};
use crate::harness::{Reply, Server, eventually, request};

const CHAT: &str = "POST /v1/chat/completions";

/// A gateway with the model `smol`, and one customer of it. A token costs 1,000 billionths of a
/// dollar as input, 100 as cached input and 4,000 as output.
#[derive(Clone)]
struct Gateway {
    server: Server,
    engine: FakeEngine,
    organization: String,
    key: String,
}

fn engine_config(kind: &str, urls: &[&str], settings: &str) -> String {
    let price = "price = { input = '1', cached_input = '0.1', output = '4' }";
    format!(
        "[[engines]]\nmodel = 'smol'\nupstream_model = 'smol.gguf'\nkind = '{kind}'\nurls = {urls:?}\n{price}\n{settings}"
    )
}

/// A chat request with some fields added or replaced.
fn chat(fields: Value) -> Value {
    let mut body = json!({ "model": "smol", "messages": [{ "role": "user", "content": "Hi" }] });
    body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    body
}

impl Gateway {
    /// `settings` continue the engine's table, and may start others.
    async fn start(kind: &'static str, settings: &str, script: Script) -> Self {
        let engine = FakeEngine::start(kind, script).await;
        Self::in_front_of(engine.clone(), &engine_config(kind, &[&engine.url], settings)).await
    }

    async fn in_front_of(engine: FakeEngine, config: &str) -> Self {
        let server = Server::start(&format!("models.builtin = false\n{config}")).await;
        let gateway = Self { server, engine, organization: String::new(), key: String::new() };
        gateway.for_customer(json!({}), "10").await
    }

    async fn for_customer(&self, mut settings: Value, credit: &str) -> Self {
        if !credit.is_empty() {
            settings["tier_override"] = json!(1);
        }
        let organization = self.server.organization(settings).await;
        if !credit.is_empty() {
            self.server.pay(&organization, &organization, credit, "credit").await.ok();
        }
        Self { organization, ..self.clone() }.with_key(json!({ "kind": "production" })).await
    }

    async fn with_key(&self, settings: Value) -> Self {
        Self { key: self.server.key_with(&self.organization, settings).await, ..self.clone() }
    }

    async fn with_token_limit(&self, per_minute: u64) -> Self {
        self.with_key(json!({ "kind": "production", "tokens_per_minute": per_minute })).await
    }

    async fn post(&self, line: &str, body: &Value) -> Reply {
        self.server.call(&self.key, line, body.to_string()).await
    }

    async fn chat(&self, fields: Value) -> Reply {
        self.post(CHAT, &chat(fields)).await
    }

    fn spawn_chat(&self, fields: Value) -> tokio::task::JoinHandle<Reply> {
        let gateway = self.clone();
        tokio::spawn(async move { gateway.chat(fields).await })
    }

    /// Reads a stream until `count` of its events hold `marker`, and hangs up.
    async fn hang_up_after(&self, line: &str, body: &Value, marker: &str, count: usize) {
        let mut body: Body =
            self.server.respond(request(&self.key, line, body.to_string())).await.into_body();
        let mut seen = 0;
        while seen < count {
            let frame = body.frame().await.unwrap().unwrap().into_data().unwrap();
            seen += usize::from(String::from_utf8_lossy(&frame).contains(marker));
        }
        drop(body);
        self.server.app.settled().await;
    }

    async fn last_call(&self) -> Value {
        self.server.get(&format!("{}/calls?limit=1", self.organization)).await["data"][0].clone()
    }

    /// The input, cached and output tokens of the last call in the ledger.
    async fn last_tokens(&self) -> [u64; 3] {
        let call = self.last_call().await;
        ["input_tokens", "cached_tokens", "output_tokens"]
            .map(|field| call[field].as_u64().unwrap())
    }

    async fn account(&self) -> Value {
        self.server.call(&self.key, "GET /v1/account", "").await.ok()
    }

    /// How far the key's token bucket is below full.
    async fn tokens_taken(&self) -> u64 {
        let bucket = &self.account().await["engine_limits"]["tokens"];
        bucket["per_minute"].as_u64().unwrap() - bucket["remaining"].as_u64().unwrap()
    }

    async fn wait_for_requests(&self, count: usize) {
        eventually(async || self.engine.requests().len() >= count).await;
    }
}

/// The JSON of a stream's events.
fn events(reply: &Reply) -> Vec<Value> {
    let data = reply.body.as_str().unwrap().lines().filter_map(|line| line.strip_prefix("data: "));
    data.filter_map(|data| serde_json::from_str(data).ok()).collect()
}
