//! What the routes of the built-in model share: the body, the price, the work and the headers.

use std::sync::Arc;
use std::time::Duration;

use axum::body::Bytes;
use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::{IntoResponse, Response};
use serde_json::Value;
use weirgate_accounts::Caller;
use weirgate_decide::{Deciders, Judge, Turns};
use weirgate_engines::Counts;

use crate::app::{App, WORK_BUDGET_BYTES};
use crate::decisions::{Effort, MODEL};
use crate::error::ApiError;
use crate::observe::SlotWait;
use crate::pipeline::{
    BudgetShare, Incoming, Metering, Policy, Price, Served, Tariff, authenticate,
};
use crate::wire::{billed_tokens, compact_length, parse_json};

/// A body up to this size is parsed in well under a millisecond.
const SMALL_BODY_BYTES: usize = 4 << 10;
/// Small calls stay outside the budget, so that large ones cannot shut them out.
const UNBUDGETED_BYTES: usize = 1 << 20;
const BUDGET_RETRY: Duration = Duration::from_millis(50);

/// Whose turn the parsing of a body takes.
pub enum Sender {
    Tenant(u64),
    Bearer(Option<HeaderValue>),
}

impl Sender {
    pub fn of(request: &Incoming) -> Self {
        match request.parts.extensions.get::<Caller>() {
            Some(caller) => Self::Tenant(caller.organization.id.0.cast_unsigned()),
            None => Self::Bearer(request.parts.headers.get(header::AUTHORIZATION).cloned()),
        }
    }

    /// Runs `parse` off the async threads, unless the body is small.
    pub async fn parse<Parsed>(
        self,
        app: &App,
        body_bytes: usize,
        parse: impl FnOnce() -> Result<Parsed, ApiError>,
    ) -> Result<Parsed, ApiError> {
        let Some(decider) = app.decider.as_ref().filter(|_| body_bytes > SMALL_BODY_BYTES) else {
            return parse();
        };
        let tenant = match self {
            Self::Tenant(tenant) => tenant,
            Self::Bearer(key) => {
                let headers = HeaderMap::from_iter(key.map(|key| (header::AUTHORIZATION, key)));
                authenticate(app, &headers, false).await?.organization.id.0.cast_unsigned()
            }
        };
        decider.turns(tenant).at_desk(async { parse() }).await?
    }
}

/// Also returns the body's share of memory, which stands for what was parsed.
pub async fn read_json<Parsed>(
    app: &App,
    mut request: Incoming,
    parse: impl FnOnce(Value) -> Result<Parsed, ApiError>,
) -> Result<(Parsed, BudgetShare), ApiError> {
    if app.decider.is_none() {
        return Err(super::models::unknown(app, MODEL));
    }
    let (bytes, memory) = request.read(app).await?;
    let sender = Sender::of(&request);
    Ok((sender.parse(app, bytes.len(), move || parse(parse_json(&bytes)?)).await?, memory))
}

pub fn input_tokens(body: &Value) -> u64 {
    billed_tokens(compact_length(body))
}

/// It stays in the budget until its caller has read it.
struct HeldReply {
    bytes: Vec<u8>,
    _memory: BudgetShare,
}

impl AsRef<[u8]> for HeldReply {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// Runs a decision within the budget of memory, and off the async threads unless it is small.
pub async fn work(
    app: &App,
    turns: Arc<Turns<'_>>,
    (effort, has_image): (&Effort, bool),
    writing: impl Future<Output = Result<Vec<u8>, ApiError>>,
) -> Result<Bytes, ApiError> {
    let mut memory = app.work_budget.share(turns.organization());
    let budgeted = |bytes: usize| bytes.saturating_sub(UNBUDGETED_BYTES).min(WORK_BUDGET_BYTES);
    let making_room = async {
        while !memory.resize(budgeted(effort.memory_bytes())) {
            tokio::time::sleep(BUDGET_RETRY).await;
        }
    };
    let wait = app.config.slots.wait;
    tokio::time::timeout(wait, making_room).await.map_err(|_| ApiError::Overloaded)?;
    let mut bytes = match effort.is_small() && !has_image {
        true => writing.await?,
        false => turns.at_desk(writing).await??,
    };
    bytes.shrink_to_fit();
    memory.resize(budgeted(bytes.len()));
    Ok(Bytes::from_owner(HeldReply { bytes, _memory: memory }))
}

pub fn json(reply: Bytes) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], reply).into_response()
}

pub fn price(app: &App, units: u64, input_tokens: u64) -> Price {
    let (tariff, most) =
        (Tariff::input_only(app.catalog().builtin_price), Counts::of_input(input_tokens));
    Price {
        model: MODEL.into(),
        policy: Policy::Builtin,
        units,
        tariff,
        most,
        metering: Metering::Usual,
    }
}

/// Without `input_characters`, the two input headers are left out.
pub fn served(
    reply: impl IntoResponse,
    judge: Judge,
    input_tokens: u64,
    input_characters: Option<usize>,
) -> Served {
    let mut response = reply.into_response();
    let headers = response.headers_mut();
    if let Some(characters) = input_characters {
        headers.insert("x-input-chars", characters.into());
        headers.insert("x-input-tokens", input_tokens.into());
    }
    headers.insert("x-inference-ms", (judge.inference_time().as_millis() as u64).into());
    let decided_by = match judge.deciders() {
        Deciders { engine: 0, .. } => "builtin",
        Deciders { builtin: 0, .. } => "engine",
        _ => "builtin, engine",
    };
    headers.insert("x-decided-by", HeaderValue::from_static(decided_by));
    response.extensions_mut().insert(SlotWait(judge.slot_wait_time()));
    Served::Whole { response, used: Counts::of_input(input_tokens) }
}
