//! `POST /v1/decision-machine-1/{capability}`.

use axum::Json;
use axum::extract::Request;
use axum::http::HeaderValue;
use axum::response::IntoResponse;

use crate::app::App;
use crate::decisions::{Capability, Decision, MODEL};
use crate::error::ApiError;
use crate::pipeline::{
    BudgetShare, Policy, Price, Rejection, Route, Served, Tariff, Ticket, Tokens,
};
use crate::wire::{billed_tokens, compact_length, parse_json};

pub struct Call {
    decision: Decision,
    input_tokens: u64,
    _memory: BudgetShare,
}

impl Route for Call {
    async fn parse(app: &App, request: Request) -> Result<Self, Rejection> {
        let name = request.uri().path().rsplit('/').next().unwrap_or_default();
        let capability: Capability = name.parse().map_err(|_| ApiError::Internal)?;
        if app.decider.is_none() {
            return Err(ApiError::ModelNotFound(format!(
                "This server does not serve \"{MODEL}\"."
            ))
            .into());
        }
        let (bytes, memory) = app.read_body(request.into_body()).await?;
        let body = parse_json(&bytes)?;
        let decision = Decision::parse(capability, &body, &app.config.limits)?;
        Ok(Self { decision, input_tokens: billed_tokens(compact_length(&body)), _memory: memory })
    }

    fn price(&self, app: &App) -> Price {
        Price {
            model: MODEL.into(),
            policy: Policy::Builtin,
            is_free: false,
            units: self.decision.request_units(),
            tariff: Tariff::input_only(app.config.billing.price),
            most: Tokens::input(self.input_tokens),
        }
    }

    async fn run(self, ticket: &mut Ticket) -> Result<Served, ApiError> {
        let session = ticket.session()?;
        let result = self.decision.decide(&session).await?;
        let inference_ms = session.inference_time().as_millis() as u64;
        drop(session);
        let headers: [(&str, HeaderValue); 3] = [
            ("x-input-chars", self.decision.input_characters().into()),
            ("x-input-tokens", self.input_tokens.into()),
            ("x-inference-ms", inference_ms.into()),
        ];
        Ok(Served::Whole {
            response: (headers, Json(result)).into_response(),
            used: Tokens::input(self.input_tokens),
        })
    }
}
