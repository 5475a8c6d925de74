//! An engine that reports usage as llama.cpp, vLLM, SGLang or Ollama does, by their source.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::watch;

#[derive(Clone)]
pub struct Script {
    pub prompt: u64,
    /// `None` for an engine that does not say.
    pub cached: Option<u64>,
    /// One choice's deltas, with the tokens of each.
    pub deltas: Vec<(Value, u64)>,
    pub reports_usage: bool,
    /// After so many events it waits for [`FakeEngine::release`]; 0 also holds a whole answer.
    pub stalls_after: Option<usize>,
    pub dies_after: Option<usize>,
    /// vLLM refuses a prompt and a cap that together pass this.
    pub context: Option<u64>,
    /// A fixed status and body, in place of all the above.
    pub fixed: Option<(u16, String)>,
}

impl Script {
    pub fn words(prompt: u64, count: usize) -> Self {
        Self::of(prompt, json!({ "content": " word" }), count)
    }

    pub fn of(prompt: u64, delta: Value, count: usize) -> Self {
        let deltas = vec![(delta, 1); count];
        Self {
            prompt,
            cached: Some(0),
            deltas,
            reports_usage: true,
            stalls_after: None,
            dies_after: None,
            context: None,
            fixed: None,
        }
    }

    pub fn fixed(status: u16, body: impl ToString) -> Self {
        Self { fixed: Some((status, body.to_string())), ..Self::words(0, 0) }
    }

    pub fn stalling(self, after_events: usize) -> Self {
        Self { stalls_after: Some(after_events), ..self }
    }

    fn usage(&self, output: u64, has_cached: bool) -> Value {
        let details =
            self.cached.filter(|_| has_cached).map(|cached| json!({ "cached_tokens": cached }));
        json!({ "prompt_tokens": self.prompt, "completion_tokens": output, "prompt_tokens_details": details })
    }

    fn output(&self) -> u64 {
        self.deltas.iter().map(|(_, tokens)| tokens).sum()
    }

    fn chunks(&self, kind: &str, request: &Value) -> Vec<Value> {
        let (options, n) = (&request["stream_options"], request["n"].as_u64().unwrap_or(1));
        let includes_usage = self.reports_usage && options["include_usage"] == true;
        let is_continuous = includes_usage
            && options["continuous_usage_stats"] == true
            && matches!(kind, "vllm" | "sglang");
        let chunk =
            |choices: Value| json!({ "id": "c1", "model": "smol.gguf", "choices": choices });
        let (mut chunks, mut generated) = (Vec::new(), 0);
        let steps = [(json!({ "role": "assistant" }), 0)].into_iter().chain(self.deltas.clone());
        for (delta, tokens) in steps {
            generated += tokens;
            for index in 0..n {
                let mut next =
                    chunk(json!([{ "index": index, "delta": delta, "finish_reason": null }]));
                if is_continuous {
                    next["usage"] = self.usage(generated, kind == "sglang" || chunks.is_empty());
                } else if kind == "llama.cpp"
                    && request["timings_per_token"] == true
                    && generated > 0
                {
                    let cached = self.cached.unwrap_or(0);
                    next["timings"] = json!({ "cache_n": cached, "prompt_n": self.prompt - cached, "predicted_n": generated });
                }
                chunks.push(next);
            }
        }
        for index in 0..n {
            chunks.push(chunk(json!([{ "index": index, "delta": {}, "finish_reason": "stop" }])));
            if includes_usage && (kind == "llama.cpp" || index + 1 == n) {
                let mut last = chunk(json!([]));
                last["usage"] = self.usage(
                    if kind == "llama.cpp" { generated } else { generated * n },
                    kind != "ollama",
                );
                chunks.push(last);
            }
        }
        chunks
    }
}

#[derive(Clone)]
pub struct FakeEngine {
    pub url: String,
    kind: &'static str,
    script: Arc<Mutex<Script>>,
    requests: Arc<Mutex<Vec<(String, HeaderMap, Value)>>>,
    open_answers: Arc<AtomicUsize>,
    is_released: watch::Sender<bool>,
}

struct OpenAnswer(Arc<AtomicUsize>);

impl Drop for OpenAnswer {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Ordering::SeqCst);
    }
}

impl FakeEngine {
    pub async fn start(kind: &'static str, script: Script) -> Self {
        Self::start_at("127.0.0.1:0", kind, script).await
    }

    pub async fn start_at(address: &str, kind: &'static str, script: Script) -> Self {
        let listener = tokio::net::TcpListener::bind(address).await.unwrap();
        let engine = Self {
            url: format!("http://{}/v1", listener.local_addr().unwrap()),
            kind,
            script: Arc::new(Mutex::new(script)),
            requests: Arc::default(),
            open_answers: Arc::default(),
            is_released: watch::Sender::new(false),
        };
        let models =
            get(async || Json(json!({ "data": [{ "id": "smol.gguf", "max_model_len": 8_192 }] })));
        let router = Router::new().route("/v1/models", models).route("/v1/{*path}", post(answer));
        let router =
            router.layer(axum::extract::DefaultBodyLimit::disable()).with_state(engine.clone());
        tokio::spawn(axum::serve(listener, router).into_future());
        engine
    }

    pub fn play(&self, script: Script) {
        *self.script.lock() = script;
    }

    pub fn release(&self) {
        self.is_released.send_replace(true);
    }

    /// The path, the headers and the body of each.
    pub fn requests(&self) -> Vec<(String, HeaderMap, Value)> {
        self.requests.lock().clone()
    }

    pub fn last_body(&self) -> Value {
        self.requests.lock().last().unwrap().2.clone()
    }

    /// An answer stays open until it is sent or its connection is closed.
    pub fn open_answers(&self) -> usize {
        self.open_answers.load(Ordering::SeqCst)
    }
}

async fn answer(
    State(engine): State<FakeEngine>,
    uri: Uri,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    let (script, mut is_released) = (engine.script.lock().clone(), engine.is_released.subscribe());
    engine.open_answers.fetch_add(1, Ordering::SeqCst);
    let open = OpenAnswer(Arc::clone(&engine.open_answers));
    engine.requests.lock().push((uri.path().to_owned(), headers, request.clone()));
    if script.stalls_after == Some(0) {
        is_released.wait_for(|is_released| *is_released).await.unwrap();
    }
    if let Some((status, body)) = script.fixed {
        return (StatusCode::from_u16(status).unwrap(), [("retry-after", "17")], body)
            .into_response();
    }
    let cap = request["max_tokens"].as_u64().unwrap_or(0);
    if let Some(context) = script.context.filter(|context| script.prompt + cap > *context) {
        let message = format!(
            "The maximum context length is {context} tokens, and you asked for {cap} output tokens."
        );
        return (StatusCode::BAD_REQUEST, Json(json!({ "error": { "message": message } })))
            .into_response();
    }
    if request["stream"] != true {
        let choices = json!([{ "index": 0, "message": { "content": " word".repeat(script.deltas.len()) }, "finish_reason": "stop" }]);
        let usage =
            script.reports_usage.then(|| script.usage(script.output(), engine.kind != "ollama"));
        return Json(json!({ "model": "smol.gguf", "choices": choices, "usage": usage }))
            .into_response();
    }
    let chunks = script.chunks(engine.kind, &request);
    let events = async_stream::stream! {
        let _open = open;
        for (sent, data) in chunks.iter().map(Value::to_string).chain(["[DONE]".to_owned()]).enumerate() {
            if script.dies_after == Some(sent) {
                return;
            } else if script.stalls_after == Some(sent) {
                is_released.wait_for(|is_released| *is_released).await.unwrap();
            }
            yield Ok::<_, std::io::Error>(format!("data: {data}\n\n"));
        }
    };
    Body::from_stream(events).into_response()
}
