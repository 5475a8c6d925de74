//! A decision server with the limits, the errors and the usage of Ollama or llama.cpp, by their
//! source. It favours an option or a statement whose last word is in the state.

use std::sync::Arc;

use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use parking_lot::Mutex;
use serde_json::{Map, Value, json};

/// What it counts for each question.
pub const QUESTION_TOKENS: u64 = 100;

/// It changes a status and a reply before they are sent.
pub type Fault = fn(&mut u16, &mut Value);

#[derive(Clone)]
pub struct FakeServer {
    pub url: String,
    kind: &'static str,
    requests: Arc<Mutex<Vec<Value>>>,
    fault: Arc<Mutex<Fault>>,
}

impl FakeServer {
    pub async fn start(kind: &'static str) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let fault = Arc::new(Mutex::new((|_, _| {}) as Fault));
        let server = Self { url, kind, requests: Arc::default(), fault };
        let own = server.clone();
        let answer = async move |body: String| {
            let (mut status, mut reply) = own.answer(&body);
            (own.fault.lock())(&mut status, &mut reply);
            (StatusCode::from_u16(status).unwrap(), Json(reply))
        };
        let router = Router::new().route("/v1/systemone", post(answer));
        tokio::spawn(axum::serve(listener, router).into_future());
        server
    }

    pub fn spoil(&self, fault: Fault) {
        *self.fault.lock() = fault;
    }

    /// Those since it was last asked.
    pub fn take_requests(&self) -> Vec<Value> {
        std::mem::take(&mut self.requests.lock())
    }

    fn answer(&self, body: &str) -> (u16, Value) {
        let request: Value = serde_json::from_str(body).unwrap();
        self.requests.lock().push(request.clone());
        let questions = request["questions"].as_object().unwrap();
        let is_ollama = self.kind == "ollama";
        if is_ollama && body.len() > 64 << 10 {
            return (413, json!({ "error": "request body must not exceed 64 KiB without images" }));
        } else if is_ollama && let Some(message) = ollamas_objection(questions) {
            return (400, json!({ "error": message }));
        } else if !is_ollama && let Some(message) = questions.values().find_map(llamas_objection) {
            let error = json!({ "code": 400, "message": message, "type": "invalid_request_error" });
            return (400, json!({ "error": error }));
        }
        let state = request["state"].to_string();
        let answers: Value =
            questions.iter().map(|(name, it)| (name, decide(&state, it))).collect();
        let count = questions.len() as u64;
        let output = if is_ollama { count } else { 0 };
        let usage = json!({ "input_tokens": count * QUESTION_TOKENS, "output_tokens": output });
        let mut reply = json!({ "model": request["model"], "answers": answers, "usage": usage });
        if is_ollama {
            reply["prompt_eval_cached_count"] = json!(40);
        }
        (200, reply)
    }
}

fn criteria(question: &Value) -> Vec<(String, &Value)> {
    match &question["criteria"] {
        Value::Object(options) => options.iter().map(|(name, it)| (name.clone(), it)).collect(),
        Value::Array(levels) => (0..).map(|at: u8| at.to_string()).zip(levels).collect(),
        _ => Vec::new(),
    }
}

fn ollamas_objection(questions: &Map<String, Value>) -> Option<&'static str> {
    if questions.len() > 64 {
        return Some("questions must contain 1–64 fields");
    }
    questions.values().find_map(|question| {
        let (criteria, kind) = (criteria(question), &question["type"]);
        let is_read = |said: &Value| said.is_string() || said.is_null() && kind == "choice";
        if question["instructions"].is_null() || question["instructions"] == "" {
            Some("instructions must be a nonempty string, object, or array")
        } else if !criteria.iter().all(|(_, said)| is_read(said)) {
            Some("descriptions must be strings")
        } else {
            (kind != "noul" && !(2..=26).contains(&criteria.len()))
                .then_some("criteria must contain 2–26 candidates")
        }
    })
}

fn llamas_objection(question: &Value) -> Option<String> {
    let count = criteria(question).len();
    if question["instructions"].is_null() {
        return Some("\"instructions\" must be provided".to_owned());
    }
    (count > 52).then(|| format!("too many options ({count}), this model supports at most 52"))
}

fn decide(state: &str, question: &Value) -> Value {
    let is_stated = |words: &str| state.contains(words.rsplit(' ').next().unwrap());
    if question["type"] == "noul" {
        let holds = question["instructions"].as_str().is_some_and(is_stated);
        return json!({ "type": "noul", "noul": if holds { 0.9 } else { 0.1 } });
    }
    let options = criteria(question);
    let is_favoured = |(name, said): &(String, &Value)| match question["type"] == "choice" {
        true => is_stated(name),
        false => said.as_str().is_some_and(is_stated),
    };
    let winner = options.iter().position(is_favoured).unwrap_or(0);
    let share = |at| if at == winner { 0.8 } else { 0.2 / (options.len() - 1) as f64 };
    let shares: Value = options.iter().enumerate().map(|(at, it)| (&it.0, share(at))).collect();
    let mut answer =
        json!({ "type": question["type"], "probabilities": shares, "confidence": 0.6 });
    match question["type"] == "choice" {
        true => answer["choice"] = json!(options[winner].0),
        false => {
            answer["score"] = (0..options.len()).map(|at| at as f64 * share(at)).sum::<f64>().into()
        }
    }
    answer
}
