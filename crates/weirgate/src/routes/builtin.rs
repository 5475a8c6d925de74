//! What the routes of the built-in model share: the body, the price and the per-call headers.

use axum::http::HeaderValue;
use axum::response::IntoResponse;
use serde_json::Value;
use weirgate_decide::{Deciders, Judge};
use weirgate_engines::Counts;

use crate::app::App;
use crate::decisions::MODEL;
use crate::error::ApiError;
use crate::observe::SlotWait;
use crate::pipeline::{BudgetShare, Incoming, Metering, Policy, Price, Served, Tariff};
use crate::wire::{billed_tokens, compact_length, parse_json};

pub struct BuiltinBody {
    pub json: Value,
    pub memory: BudgetShare,
}

impl BuiltinBody {
    pub async fn read(app: &App, mut request: Incoming) -> Result<Self, ApiError> {
        if app.decider.is_none() {
            return Err(super::models::unknown(app, MODEL));
        }
        let (bytes, memory) = request.read(app).await?;
        let json = parse_json(&bytes)?;
        Ok(Self { json, memory })
    }

    pub fn input_tokens(&self) -> u64 {
        billed_tokens(compact_length(&self.json))
    }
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
