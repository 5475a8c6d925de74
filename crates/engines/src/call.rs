//! Forwards a call to an engine's replicas, until one answers.

use std::fmt::Write;
use std::sync::Arc;

use bytes::Bytes;
use hyper::body::Incoming;
use hyper::header::{CONTENT_TYPE, HeaderValue};
use hyper::{HeaderMap, Method};
use serde_json::json;
use tokio::time::timeout;

use crate::client::read_text;
use crate::replicas::Lease;
use crate::request::Demand;
use crate::tally::Tally;
use crate::{
    Counts, Dialect, Engine, EngineError, EventStream, Kind, Request, RequestError, Whole,
};

const MAX_REPLICAS_TRIED: usize = 3;
const MAX_ERROR_BYTES: usize = 1 << 20;
/// No other header of a caller's is passed on: some attach to another caller's generation.
const FORWARDED_HEADERS: [&str; 2] = ["anthropic-version", "anthropic-beta"];

/// A request that is ready to be forwarded.
pub struct Call {
    pub(crate) engine: Arc<Engine>,
    request: Request,
    pub(crate) demand: Demand,
    /// For each choice; 0 where nothing is generated.
    cap: u64,
    headers: HeaderMap,
}

impl Engine {
    pub fn prepare(
        self: &Arc<Self>,
        request: Request,
        caller_headers: &HeaderMap,
    ) -> Result<Call, RequestError> {
        let demand = request.demand()?;
        let limit = if request.dialect.cap_fields().is_empty() {
            0
        } else {
            self.settings.max_completion_tokens
        };
        let mut headers = HeaderMap::new();
        for name in FORWARDED_HEADERS {
            caller_headers
                .get_all(name)
                .iter()
                .for_each(|value| _ = headers.append(name, value.clone()));
        }
        let cap = demand.cap.map_or(limit, |(_, cap)| cap.min(limit));
        Ok(Call { engine: Arc::clone(self), request, demand, cap, headers })
    }
}

impl Call {
    pub fn dialect(&self) -> &'static dyn Dialect {
        self.request.dialect
    }

    pub fn is_stream(&self) -> bool {
        self.demand.is_stream
    }

    /// The most that it could use: its whole prompt, estimated, and the cap for every choice.
    pub fn hold(&self) -> Counts {
        if !self.dialect().uses_tokens() {
            return Counts::default();
        }
        Counts { output: self.cap * self.demand.choice_count as u64, ..self.tally().counts() }
    }

    pub(crate) fn tally(&self) -> Tally {
        Tally::new(
            self.engine.settings.kind,
            self.demand.estimated_input,
            self.demand.choice_count,
            self.demand.n,
            self.cap,
        )
    }

    /// `on_sent` is told `true` while an engine has the request, and `false` while none has.
    pub async fn whole(
        &self,
        organization: u64,
        on_sent: impl FnMut(bool),
    ) -> Result<Whole, EngineError> {
        self.forward(organization, on_sent, |body, lease| Whole::read(self, body, lease)).await
    }

    /// Returns once the first event has come, so that a failure before it can still fail over.
    pub async fn stream(
        &self,
        organization: u64,
        on_sent: impl FnMut(bool),
    ) -> Result<EventStream, EngineError> {
        self.forward(organization, on_sent, |body, lease| EventStream::open(self, body, lease))
            .await
    }

    async fn forward<Answer, Reading: Future<Output = Result<Answer, EngineError>>>(
        &self,
        organization: u64,
        mut on_sent: impl FnMut(bool),
        read: impl Fn(Incoming, Lease) -> Reading,
    ) -> Result<Answer, EngineError> {
        let Engine { settings, replicas, .. } = &*self.engine;
        let conversation = if replicas.urls.len() > 1 { self.request.conversation() } else { 0 };
        let (mut tried, mut failure, mut cap) =
            (Vec::new(), EngineError::NoReplica, Some(self.cap));
        while tried.len() < MAX_REPLICAS_TRIED {
            let lease =
                match replicas.lease(organization, conversation, &tried, settings.wait).await {
                    Err(EngineError::NoReplica) => break,
                    lease => lease?,
                };
            let replica = lease.index;
            on_sent(true);
            let answer = async { read(self.send(replica, organization, cap).await?, lease).await };
            let error = match answer.await {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            on_sent(false);
            match error {
                EngineError::Refused(ref message) => {
                    cap = self.smaller_cap(cap, message).ok_or(error)?
                }
                _ => {
                    tracing::warn!(
                        "{} at {}: {error}",
                        settings.model,
                        replicas.urls[replica].as_str()
                    );
                    tried.push(replica);
                    failure = if error == EngineError::NoReplica { failure } else { error };
                }
            }
        }
        Err(failure)
    }

    /// vLLM and SGLang refuse a prompt and a cap that together pass the context. If the cap was
    /// ours, the call is tried with one that should fit, and then with none: the engine then stops
    /// at the end of its context, which the refusal showed to come before our cap.
    fn smaller_cap(&self, refused: Option<u64>, message: &str) -> Option<Option<u64>> {
        let refused = refused.filter(|cap| *cap > 0 && self.demand.cap.is_none())?;
        let (engine, prompt) = (&self.engine, self.demand.estimated_input);
        let numbers = |text: &str| {
            text.split(|c: char| !c.is_ascii_digit())
                .filter_map(|number| number.parse().ok())
                .collect::<Vec<u64>>()
        };
        let context = engine
            .context_tokens()
            .or_else(|| numbers(message.split_once("context length")?.1).first().copied());
        let checks_sum = matches!(engine.settings.kind, Kind::Vllm | Kind::Sglang | Kind::OpenAi);
        let is_about_length =
            ["context", "token", "length"].iter().any(|word| message.contains(word));
        let is_about_cap = numbers(message).contains(&refused)
            || engine.context_tokens().is_some_and(|context| 2 * prompt + refused > context);
        let fitting = context.and_then(|context| {
            // The message usually gives the prompt's true length, unless it only gives a bound.
            let is_prompt = |number: &u64| {
                *number < context && *number != refused && number + refused >= context
            };
            let quoted = numbers(message)
                .into_iter()
                .find(is_prompt)
                .filter(|_| !message.contains("at least"));
            context.checked_sub(quoted.map_or(prompt + prompt / 10 + 8, |prompt| prompt + 1))
        });
        (checks_sum && is_about_length && is_about_cap)
            .then(|| fitting.filter(|cap| (1..refused).contains(cap)))
    }

    async fn send(
        &self,
        replica: usize,
        organization: u64,
        cap: Option<u64>,
    ) -> Result<Incoming, EngineError> {
        let engine = &self.engine;
        let mut request = (engine.request(Method::POST, replica, self.dialect().path()))
            .header(CONTENT_TYPE, HeaderValue::from_static("application/json"))
            .body(Bytes::from(self.body(organization, cap)).into())
            .map_err(|_| EngineError::Broken("the engine's URL or key cannot be sent"))?;
        request.headers_mut().extend(self.headers.clone());
        let response = match timeout(engine.settings.timeout, engine.client.request(request)).await
        {
            Ok(Ok(response)) => response,
            Ok(Err(error)) if error.is_connect() => {
                let cause = std::error::Error::source(&error)
                    .map(|cause| format!("{cause:?}"))
                    .unwrap_or_default();
                tracing::warn!(
                    "cannot connect to {}: {cause}",
                    engine.replicas.urls[replica].as_str()
                );
                engine.replicas.set_health(replica, false);
                return Err(EngineError::NoReplica);
            }
            Ok(Err(_)) => return Err(EngineError::Broken("the connection to the engine broke")),
            Err(_) => return Err(EngineError::Timeout),
        };
        let (status, body) = (response.status(), response.into_body());
        if status.is_success() {
            return Ok(body);
        }
        let text = read_text(body, MAX_ERROR_BYTES, engine.settings.timeout).await;
        Err(engine.failure(status.as_u16(), &text.unwrap_or_else(|_| status.to_string())))
    }

    fn body(&self, organization: u64, cap: Option<u64>) -> String {
        let (settings, demand) = (&self.engine.settings, &self.demand);
        let mut body = String::with_capacity(self.request.body().len() + 256);
        // Writing to a string cannot fail.
        let _ = write!(body, r#"{{"model":{}"#, json!(settings.upstream_model));
        for (name, value) in self.request.forwarded_fields() {
            let _ = write!(body, ",{}:{value}", json!(name));
        }
        if let Some(usual_field) = self.dialect().cap_fields().last() {
            // An unknown server may read only the field that its own users send.
            let field = demand
                .cap
                .filter(|_| settings.kind == Kind::OpenAi)
                .map_or(*usual_field, |(field, _)| field);
            let _ = write!(body, r#","{field}":{},"stream":{}"#, json!(cap), demand.is_stream);
        }
        if demand.n > 1 {
            let _ = write!(body, r#","n":{}"#, demand.n);
        }
        if matches!(settings.kind, Kind::Vllm | Kind::Sglang) {
            let _ = write!(body, r#","cache_salt":"weirgate-{organization}""#);
        }
        body + self.dialect().added_fields(settings.kind, demand.is_stream) + "}"
    }
}
