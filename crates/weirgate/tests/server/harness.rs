use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicUsize, Ordering};
use std::time::Duration;

use axum::Router;
use axum::body::Body;
use axum::http::{HeaderMap, Request};
use jiff::Timestamp;
use parking_lot::{Condvar, Mutex};
use serde_json::{Value, json};
use tower::ServiceExt;
use weirgate::app::{App, Parts};
use weirgate::config::Config;
use weirgate_accounts::Accounts;
use weirgate_decide::{
    Claim, Encoder, Measure, ModelFault, Name, Networks, PdfReader, Question, Span, SpanFinders,
};
use weirgate_limits::Store;

use crate::stores;

pub const ADMIN_TOKEN: &str = "the admin token of the tests";
pub const ENGINE_KEY: &str = "the-engines-own-key";
pub const HELD_TEXT: &str = "a text whose embedding can be held up";
pub const DAY: Duration = Duration::from_hours(24);

/// Says yes to a claim whose last word is in its premise.
#[derive(Default)]
pub struct FakeNetworks {
    pub fails: AtomicBool,
    pub started_calls: AtomicUsize,
    pub asked_questions: AtomicUsize,
    /// Otherwise every text has the same embedding.
    pub embeds_words: AtomicBool,
    pub fails_to_embed: AtomicBool,
    pub embedded: Mutex<Vec<Arc<str>>>,
    /// Embedding [`HELD_TEXT`] waits while this is set.
    pub holds_text: AtomicBool,
    /// How many more entailment calls may finish; `None` for all.
    allowance: Mutex<Option<usize>>,
    allowed: Condvar,
}

impl FakeNetworks {
    pub fn allow(&self, calls: Option<usize>) {
        *self.allowance.lock() = calls;
        self.allowed.notify_all();
    }

    pub fn release_text(&self) {
        self.holds_text.store(false, Ordering::SeqCst);
        self.allow(None);
    }

    pub async fn wait_for_calls(&self, count: usize) {
        eventually(async || self.started_calls.load(Ordering::SeqCst) >= count).await;
    }
}

/// Texts are the more alike, the more words they share.
fn bag_of_words(text: &str) -> Vec<f32> {
    let mut counts = vec![0.0_f32; 128];
    for word in text.split(' ') {
        counts[word.bytes().fold(7, |sum, byte| (sum * 31 + usize::from(byte)) % 127)] += 1.0;
    }
    let length = counts.iter().map(|count| count * count).sum::<f32>().sqrt();
    counts.iter().map(|count| count / length).collect()
}

impl Networks for FakeNetworks {
    fn measure(&self, text: &str) -> Result<Measure, ModelFault> {
        Ok(Measure { tokens: text.len() / 4, familiar_letters: text.len() })
    }

    fn embed_layers(
        &self,
        _: Encoder,
        texts: &[Arc<str>],
    ) -> Result<Vec<[Vec<f32>; 2]>, ModelFault> {
        if !self.embeds_words.load(Ordering::SeqCst) {
            return Ok(vec![[vec![1.0], vec![1.0]]; texts.len()]);
        }
        self.embedded.lock().extend_from_slice(texts);
        if texts.iter().any(|text| &**text == HELD_TEXT) {
            let is_held = |_: &mut _| self.holds_text.load(Ordering::SeqCst);
            self.allowed.wait_while(&mut self.allowance.lock(), is_held);
        }
        match self.fails_to_embed.load(Ordering::SeqCst) {
            true => Err(ModelFault("told to fail")),
            false => Ok(texts.iter().map(|text| [text; 2].map(|it| bag_of_words(it))).collect()),
        }
    }

    fn entail(&self, claims: &[Claim]) -> Result<Vec<f32>, ModelFault> {
        self.started_calls.fetch_add(1, Ordering::SeqCst);
        let mut allowance = self.allowance.lock();
        self.allowed.wait_while(&mut allowance, |calls| *calls == Some(0));
        *allowance = allowance.map(|calls| calls - 1);
        if self.fails.load(Ordering::SeqCst) {
            return Err(ModelFault("told to fail"));
        }
        let holds = |claim: &Claim| {
            claim
                .premise
                .contains(claim.hypothesis.rsplit(' ').next().unwrap().trim_end_matches('.'))
        };
        Ok(claims.iter().map(|claim| if holds(claim) { 30.0 } else { -30.0 }).collect())
    }

    fn capacity_tokens(&self) -> usize {
        509
    }
}

/// Finds nothing, which leaves what patterns and keys give.
impl SpanFinders for FakeNetworks {
    fn find_spans(&self, questions: &[Question], _: &[f32]) -> Result<Vec<Vec<Span>>, ModelFault> {
        self.asked_questions.fetch_add(questions.len(), Ordering::SeqCst);
        Ok(vec![Vec::new(); questions.len()])
    }

    fn tag(&self, texts: &[Arc<str>]) -> Result<Vec<Vec<Name>>, ModelFault> {
        Ok(vec![Vec::new(); texts.len()])
    }
}

/// Waits for work on another thread. The bound only turns a hang into a failure.
pub async fn eventually(condition: impl AsyncFn() -> bool) {
    for _ in 0..60_000 {
        if condition().await {
            return;
        }
        tokio::time::sleep(Duration::from_millis(1)).await;
    }
    panic!("the condition never held");
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    /// Text that is not JSON stands here as a string.
    pub body: Value,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(|value| value.to_str().unwrap())
    }

    pub fn number(&self, header: &str) -> u64 {
        self.header(header).unwrap_or_else(|| panic!("no {header} in {self:?}")).parse().unwrap()
    }

    pub fn error(&self) -> (u16, &str) {
        (self.status, self.body["error"]["code"].as_str().unwrap_or_default())
    }

    pub fn message(&self) -> &str {
        self.body["error"]["message"].as_str().unwrap_or_default()
    }

    #[track_caller]
    pub fn ok(self) -> Value {
        assert_eq!(self.status, 200, "{}", self.body);
        self.body
    }
}

fn secrets(name: &str) -> Option<String> {
    Some(if name == "WEIRGATE_ADMIN_TOKEN" { ADMIN_TOKEN } else { ENGINE_KEY }.to_owned())
}

#[derive(Clone)]
pub struct Server {
    pub app: Arc<App>,
    pub networks: Arc<FakeNetworks>,
    pub folder: Arc<tempfile::TempDir>,
    router: Router,
    now_ms: Arc<AtomicI64>,
}

impl Server {
    pub async fn start(config: &str) -> Self {
        let server = Self::start_without_models(config, tempfile::tempdir().unwrap()).await;
        server.provide_models();
        server
    }

    /// Its clock stands at the start of 10 March 2027 until it is advanced.
    pub async fn start_without_models(config: &str, folder: tempfile::TempDir) -> Self {
        let config: Config = toml::from_str(config).unwrap();
        let start: Timestamp = "2027-03-10T00:00:00Z".parse().unwrap();
        let now_ms = Arc::new(AtomicI64::new(start.as_millisecond()));
        let (for_accounts, for_limits) = (Arc::clone(&now_ms), Arc::clone(&now_ms));
        let clock = Arc::new(move || {
            Timestamp::from_millisecond(for_accounts.load(Ordering::SeqCst)).unwrap()
        });
        let (accounts, limits) = stores::open(&config, folder.path(), clock, move || {
            for_limits.load(Ordering::SeqCst) as u64
        })
        .await;
        Self::on(config, (accounts, limits), folder.into(), now_ms)
    }

    /// On the same stores, with nothing loaded. Its clock is ahead, so that its calls' ids differ.
    pub async fn second_node(&self) -> Self {
        let (config, now) = (Config::default(), self.app.accounts.now() + Duration::from_secs(60));
        let accounts = stores::open_again(&config, self.folder.path(), Arc::new(move || now)).await;
        let stores = (accounts, Arc::clone(&self.app.gate.limits));
        let node = Self::on(config, stores, Arc::clone(&self.folder), Arc::clone(&self.now_ms));
        node.networks.embeds_words.store(true, Ordering::SeqCst);
        node.provide_models();
        node
    }

    fn on(
        config: Config,
        (accounts, limits): (Arc<Accounts>, Arc<dyn Store>),
        folder: Arc<tempfile::TempDir>,
        now_ms: Arc<AtomicI64>,
    ) -> Self {
        let pdf_reader = PdfReader { program: env!("CARGO_BIN_EXE_weirgate").into() };
        let app = App::start(Parts { config, accounts, limits, secrets, pdf_reader }).unwrap();
        let router = weirgate::http::router(Arc::clone(&app));
        Self { app, networks: Arc::default(), folder, router, now_ms }
    }

    pub fn provide_models(&self) {
        if let Some(cascade) = self.app.cascade() {
            cascade.models().provide(self.networks.clone());
        }
    }

    pub fn set_clock(&self, time: Timestamp) {
        self.now_ms.store(time.as_millisecond(), Ordering::SeqCst);
    }

    pub fn advance(&self, time: Duration) {
        self.now_ms.fetch_add(time.as_millis() as i64, Ordering::SeqCst);
    }

    pub async fn respond(&self, request: Request<Body>) -> axum::response::Response {
        self.router.clone().oneshot(request).await.unwrap()
    }

    pub async fn send(&self, request: Request<Body>) -> Reply {
        let (parts, body) = self.respond(request).await.into_parts();
        let bytes = axum::body::to_bytes(body, usize::MAX).await.unwrap();
        let body = serde_json::from_slice(&bytes)
            .unwrap_or_else(|_| json!(String::from_utf8_lossy(&bytes)));
        Reply { status: parts.status.as_u16(), headers: parts.headers, body }
    }

    /// `line` is a method and a path.
    pub async fn call(&self, key: &str, line: &str, body: impl Into<Body>) -> Reply {
        self.send(request(key, line, body)).await
    }

    pub async fn admin(&self, line: &str, body: Value) -> Reply {
        let body = if body.is_null() { String::new() } else { body.to_string() };
        self.call(ADMIN_TOKEN, &line.replacen(' ', " /admin/v1", 1), body).await
    }

    pub async fn get(&self, path: &str) -> Value {
        self.admin(&format!("GET {path}"), Value::Null).await.ok()
    }

    /// Returns the organization's path, `/orgs/{id}`.
    pub async fn organization(&self, mut settings: Value) -> String {
        settings.as_object_mut().unwrap().entry("name").or_insert("Acme".into());
        format!("/orgs/{}", self.admin("POST /orgs", settings).await.ok()["id"].as_str().unwrap())
    }

    pub async fn key(&self, organization: &str, kind: &str) -> String {
        self.key_with(organization, json!({ "kind": kind })).await
    }

    pub async fn key_with(&self, organization: &str, settings: Value) -> String {
        let created = self.admin(&format!("POST {organization}/keys"), settings).await.ok();
        created["key"].as_str().unwrap().to_owned()
    }

    pub async fn unmetered_key(&self) -> String {
        self.key(
            &self.organization(json!({ "unmetered": true, "tier_override": 4 })).await,
            "production",
        )
        .await
    }

    pub async fn pay(
        &self,
        organization: &str,
        reference: &str,
        amount: &str,
        kind: &str,
    ) -> Reply {
        let payment = json!({ "reference": reference, "amount_usd": amount, "kind": kind });
        self.admin(&format!("POST {organization}/payments"), payment).await
    }

    pub async fn decide(&self, key: &str, capability: &str, body: Value) -> Reply {
        self.call(key, &format!("POST /v1/decision-machine-1/{capability}"), body.to_string()).await
    }

    /// One request unit, and 206 input tokens.
    pub async fn ask(&self, key: &str) -> Reply {
        self.decide(key, "yes-no", json!({ "text": "a leak", "statement": "leak" })).await
    }

    pub fn spawn_ask(&self, key: &str) -> tokio::task::JoinHandle<Reply> {
        let (server, key) = (self.clone(), key.to_owned());
        tokio::spawn(async move { server.ask(&key).await })
    }

    /// Runs SQL on the store, behind the server's back.
    pub async fn execute(&self, sql: &str) -> sqlx::Result<()> {
        stores::execute(self.folder.path(), sql).await
    }

    /// Makes every write of a call fail, or work again.
    pub async fn set_disk_full(&self, is_full: bool) {
        let (from, to) = if is_full { ("calls", "gone") } else { ("gone", "calls") };
        self.execute(&format!("ALTER TABLE {from} RENAME TO {to}")).await.unwrap();
    }
}

pub fn request(key: &str, line: &str, body: impl Into<Body>) -> Request<Body> {
    let (method, path) = line.split_once(' ').unwrap();
    let builder = Request::builder()
        .method(method)
        .uri(path)
        .header("authorization", format!("Bearer {key}"));
    builder.body(body.into()).unwrap()
}
