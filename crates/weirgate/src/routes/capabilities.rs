//! `POST /v1/decision-machine-1/{capability}`.

use axum::Json;

use super::builtin::{self, BuiltinBody};
use crate::app::App;
use crate::decisions::{Capability, Decision};
use crate::error::ApiError;
use crate::pipeline::{BudgetShare, Incoming, Price, Rejection, Route, Served, Ticket};

pub struct Call {
    decision: Decision,
    input_tokens: u64,
    _memory: BudgetShare,
}

impl Route for Call {
    async fn parse(app: &App, request: Incoming) -> Result<Self, Rejection> {
        let name = request.parts.uri.path().rsplit('/').next().unwrap_or_default();
        let capability: Capability = name.parse().map_err(|_| ApiError::Internal)?;
        let mut body = BuiltinBody::read(app, request).await?;
        let decision = Decision::parse(capability, &body.json, &app.config.limits)?;
        body.json.as_object_mut().and_then(|fields| fields.remove("image"));
        let input_tokens = body.input_tokens() + decision.image_tokens();
        Ok(Self { decision, input_tokens, _memory: body.memory })
    }

    fn price(&self, app: &App) -> Price {
        builtin::price(app, self.decision.request_units(), self.input_tokens)
    }

    async fn run(self, ticket: &mut Ticket) -> Result<Served, ApiError> {
        let mut judge = ticket.judge()?;
        let result = self.decision.decide(&mut judge).await?;
        Ok(builtin::served(
            Json(result),
            judge,
            self.input_tokens,
            Some(self.decision.input_characters()),
        ))
    }
}
