//! Forwards a call to an engine's replicas, until one answers.

use std::sync::Arc;

use hyper::body::Incoming;
use hyper::header::{CONTENT_TYPE, HeaderValue, RETRY_AFTER};
use hyper::{HeaderMap, Method};
use serde_json::json;
use tokio::time::timeout;

use crate::answer::Counter;
use crate::client::read_text;
use crate::dialect::Part;
use crate::outgoing::Outgoing;
use crate::replicas::Lease;
use crate::request::Demand;
use crate::screening::{Screened, screen};
use crate::tally::Tally;
use crate::{
    BaseUrl, Counts, Dialect, Engine, EngineError, EventStream, Kind, OwnPart, Prefixes, Request,
    RequestError, Whole,
};

const MAX_REPLICAS_TRIED: usize = 3;
const MAX_ERROR_BYTES: usize = 1 << 20;
/// No other header of a caller's is passed on: some attach to another caller's generation.
const FORWARDED_HEADERS: [&str; 2] = ["anthropic-version", "anthropic-beta"];

/// A top-level field's name, and its JSON.
type Field<'a> = (&'a str, &'a str);

/// What becomes of a call on its way. An engine has it from a `Sent` until a `Failed`.
pub enum Progress<'a> {
    Sent(&'a BaseUrl),
    Failed(&'a EngineError),
}

/// A request that is ready to be forwarded.
pub struct Call {
    engine: Arc<Engine>,
    request: Request,
    organization: u64,
    demand: Demand,
    screened: Screened,
    own_part: Option<OwnPart>,
    /// For each choice; 0 where nothing is generated.
    cap: u64,
    headers: HeaderMap,
}

impl Engine {
    pub fn prepare(
        self: &Arc<Self>,
        request: Request,
        organization: u64,
        caller_headers: &HeaderMap,
    ) -> Result<Call, RequestError> {
        let demand = request.demand()?;
        let screened = screen(&request, organization, &self.settings.media_urls)?;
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
        let engine = Arc::clone(self);
        Ok(Call { engine, request, organization, demand, screened, own_part: None, cap, headers })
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

    /// Whether its cached count could tell of other organizations' prompts.
    pub fn shares_a_cache(&self) -> bool {
        self.engine.settings.kind.shares_its_cache() && self.cap > 0
    }

    pub fn prefixes(&self, secret: &[u8]) -> Prefixes {
        let model = &self.engine.settings.upstream_model;
        let path = self.dialect().path();
        let seed = [secret, &self.organization.to_le_bytes(), model.as_bytes(), path.as_bytes()];
        Prefixes::of(&self.request, &self.screened.media_offsets, &seed)
    }

    /// No more than `own_part` will be shown and counted as cached.
    pub fn limit_cached(&mut self, own_part: OwnPart) {
        self.own_part = Some(own_part);
    }

    fn counter(&self) -> Counter {
        Counter {
            engine: Arc::clone(&self.engine),
            dialect: self.dialect(),
            part: Part::Event { wants_usage: self.demand.wants_usage },
            tally: self.tally(),
            is_cut_off: false,
            mould: None,
        }
    }

    fn tally(&self) -> Tally {
        let mut tally = Tally::new(
            self.engine.settings.kind,
            self.demand.estimated_input,
            self.demand.choice_count,
            self.demand.n,
            self.cap,
        );
        tally.own_part = self.own_part;
        tally
    }

    pub async fn whole(&self, watch: impl FnMut(Progress)) -> Result<Whole, EngineError> {
        self.forward(None, watch, |body, lease| Whole::read(self.counter(), body, lease)).await
    }

    /// With one field replaced. An answer that `read` refuses is its replica's failure.
    pub(crate) async fn whole_with<Answer>(
        &self,
        replaced: Field<'_>,
        watch: impl FnMut(Progress),
        read: impl Fn(Whole) -> Result<Answer, EngineError>,
    ) -> Result<Answer, EngineError> {
        let read = &read;
        let reading =
            |body, lease| async move { read(Whole::read(self.counter(), body, lease).await?) };
        self.forward(Some(replaced), watch, reading).await
    }

    /// Returns once the first event has come, so that a failure before it can still fail over.
    pub async fn stream(&self, watch: impl FnMut(Progress)) -> Result<EventStream, EngineError> {
        self.forward(None, watch, |body, lease| EventStream::open(self.counter(), body, lease))
            .await
    }

    async fn forward<Answer, Reading: Future<Output = Result<Answer, EngineError>>>(
        &self,
        replaced: Option<Field<'_>>,
        mut watch: impl FnMut(Progress),
        read: impl Fn(Incoming, Lease) -> Reading,
    ) -> Result<Answer, EngineError> {
        let Engine { settings, replicas, .. } = &*self.engine;
        let conversation = if replicas.urls.len() > 1 { self.request.conversation() } else { 0 };
        let mut tried = Vec::new();
        let mut failure = EngineError::NoReplica;
        let mut cap = self.cap;
        while tried.len() < MAX_REPLICAS_TRIED {
            let lease = match replicas
                .lease(self.organization, conversation, &tried, settings.wait)
                .await
            {
                Err(EngineError::NoReplica) if !tried.is_empty() => break,
                lease => lease.inspect_err(|error| watch(Progress::Failed(error)))?,
            };
            let replica = lease.index;
            watch(Progress::Sent(&replicas.urls[replica]));
            let answer =
                async { read(self.send(replica, self.body(cap, replaced)).await?, lease).await };
            let error = match answer.await {
                Ok(answer) => return Ok(answer),
                Err(error) => error,
            };
            watch(Progress::Failed(&error));
            match error {
                EngineError::Refused(_) => return Err(error),
                EngineError::ContextFull(ref message) => {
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
    /// ours, the call is tried with one that should fit, and then with half as much, down to 1.
    fn smaller_cap(&self, refused: u64, message: &str) -> Option<u64> {
        let engine = &self.engine;
        let estimate = self.demand.estimated_input;
        let checks_sum = matches!(engine.settings.kind, Kind::Vllm | Kind::Sglang | Kind::OpenAi);
        if !checks_sum || self.demand.cap.is_some() || refused <= 1 {
            return None;
        }
        let numbers = |text: &str| {
            text.split(|c: char| !c.is_ascii_digit())
                .filter_map(|number| number.parse().ok())
                .collect::<Vec<u64>>()
        };
        let stated = || numbers(message.split_once("context length")?.1).first().copied();
        let Some(context) = engine.context_tokens().or_else(stated).filter(|_| refused == self.cap)
        else {
            return Some(refused / 2);
        };
        // The message usually gives the prompt's true length, unless it only gives a bound.
        let is_prompt = |number: &u64| {
            *number < context && *number != refused && number.saturating_add(refused) >= context
        };
        let quoted = numbers(message).into_iter().find(is_prompt);
        let prompt = (quoted.filter(|_| !message.contains("at least")))
            .map_or(estimate + estimate / 10 + 8, |prompt| prompt + 1);
        Some(context.saturating_sub(prompt))
            .filter(|cap| (1..refused).contains(cap))
            .or(Some(refused / 2))
    }

    async fn send(&self, replica: usize, body: Outgoing) -> Result<Incoming, EngineError> {
        let engine = &self.engine;
        let mut request = (engine.request(Method::POST, replica, self.dialect().path()))
            .header(CONTENT_TYPE, HeaderValue::from_static("application/json"))
            .body(body)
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
        let retry_after = response.headers().get(RETRY_AFTER).cloned();
        let status = response.status();
        let body = response.into_body();
        if status.is_success() {
            return Ok(body);
        }
        let text = read_text(body, MAX_ERROR_BYTES, engine.settings.timeout).await;
        Err(match engine.failure(status.as_u16(), &text.unwrap_or_else(|_| status.to_string())) {
            EngineError::RateLimited { .. } => EngineError::RateLimited { retry_after },
            other => other,
        })
    }

    fn write_callers_fields(&self, body: &mut Outgoing, replaced: Option<Field<'_>>) {
        let text = self.request.body();
        let bytes = self.request.bytes();
        let Screened { edits, has_lost_all_tools, .. } = &self.screened;
        for (name, range) in self.request.forwarded_fields() {
            if *has_lost_all_tools && matches!(name, "tools" | "tool_choice") {
                continue;
            }
            write!(body, ",{}:", json!(name));
            if let Some((_, value)) = replaced.filter(|(field, _)| *field == name) {
                write!(body, "{value}");
                continue;
            }
            let mut copied = range.start;
            for (edited, new) in edits.iter().filter(|(edited, _)| range.contains(&edited.start)) {
                body.share(bytes, &text[copied..edited.start]);
                write!(body, "{new}");
                copied = edited.end;
            }
            body.share(bytes, &text[copied..range.end]);
        }
    }

    fn body(&self, cap: u64, replaced: Option<Field<'_>>) -> Outgoing {
        let settings = &self.engine.settings;
        let demand = &self.demand;
        let mut body = Outgoing::with_capacity(self.request.body().len() + 256);
        write!(body, r#"{{"model":{}"#, json!(settings.upstream_model));
        self.write_callers_fields(&mut body, replaced);
        if let Some(usual_field) = self.dialect().cap_fields().last() {
            // An unknown server may read only the field that its own users send.
            let field = demand
                .cap
                .filter(|_| settings.kind == Kind::OpenAi)
                .map_or(*usual_field, |(field, _)| field);
            write!(body, r#","{field}":{cap},"stream":{}"#, demand.is_stream);
        }
        if demand.n > 1 {
            write!(body, r#","n":{}"#, demand.n);
        }
        if matches!(settings.kind, Kind::Vllm | Kind::Sglang) {
            write!(body, r#","cache_salt":"weirgate-{}""#, self.organization);
        }
        write!(body, "{}}}", self.dialect().added_fields(settings.kind, demand.is_stream));
        body
    }
}
