//! What the routes of the built-in model share: the body, the price and the per-call headers.

use axum::extract::Request;
use axum::response::IntoResponse;
use serde_json::Value;
use weirgate_decide::Session;

use crate::app::App;
use crate::decisions::MODEL;
use crate::error::ApiError;
use crate::pipeline::{BudgetShare, Policy, Price, Served, Tariff, Tokens};
use crate::wire::{billed_tokens, compact_length, parse_json};

pub struct BuiltinBody {
    pub json: Value,
    pub input_tokens: u64,
    pub memory: BudgetShare,
}

impl BuiltinBody {
    pub async fn read(app: &App, request: Request) -> Result<Self, ApiError> {
        if app.decider.is_none() {
            return Err(super::models::unknown(app, MODEL));
        }
        let (parts, body) = request.into_parts();
        let (bytes, memory) = app.read_body(&parts.headers, body).await?;
        let json = parse_json(&bytes)?;
        Ok(Self { input_tokens: billed_tokens(compact_length(&json)), json, memory })
    }
}

pub fn price(app: &App, units: u64, input_tokens: u64) -> Price {
    let (tariff, most) =
        (Tariff::input_only(app.config.billing.price), Tokens::input(input_tokens));
    Price { model: MODEL.into(), policy: Policy::Builtin, units, tariff, most, is_free: false }
}

/// Without `input_characters`, the two input headers are left out.
pub fn served(
    reply: impl IntoResponse,
    session: Session,
    input_tokens: u64,
    input_characters: Option<usize>,
) -> Served {
    let mut response = reply.into_response();
    let headers = response.headers_mut();
    if let Some(characters) = input_characters {
        headers.insert("x-input-chars", characters.into());
        headers.insert("x-input-tokens", input_tokens.into());
    }
    headers.insert("x-inference-ms", (session.inference_time().as_millis() as u64).into());
    Served::Whole { response, used: Tokens::input(input_tokens) }
}

pub fn random_id(prefix: &str) -> String {
    format!("{prefix}{:024x}", rand::random::<u128>() >> 32)
}
