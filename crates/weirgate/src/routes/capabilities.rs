//! `POST /v1/decision-machine-1/{capability}`.

use axum::Json;
use axum::extract::Request;

use super::builtin::{self, BuiltinBody};
use crate::app::App;
use crate::decisions::{Capability, Decision};
use crate::error::ApiError;
use crate::pipeline::{BudgetShare, Price, Rejection, Route, Served, Ticket};

pub struct Call {
    decision: Decision,
    input_tokens: u64,
    _memory: BudgetShare,
}

impl Route for Call {
    async fn parse(app: &App, request: Request) -> Result<Self, Rejection> {
        let name = request.uri().path().rsplit('/').next().unwrap_or_default();
        let capability: Capability = name.parse().map_err(|_| ApiError::Internal)?;
        let BuiltinBody { json, input_tokens, memory } = BuiltinBody::read(app, request).await?;
        Ok(Self {
            decision: Decision::parse(capability, &json, &app.config.limits)?,
            input_tokens,
            _memory: memory,
        })
    }

    fn price(&self, app: &App) -> Price {
        builtin::price(app, self.decision.request_units(), self.input_tokens)
    }

    async fn run(self, ticket: &mut Ticket) -> Result<Served, ApiError> {
        let session = ticket.session()?;
        let result = self.decision.decide(&session).await?;
        Ok(builtin::served(
            Json(result),
            session,
            self.input_tokens,
            Some(self.decision.input_characters()),
        ))
    }
}
