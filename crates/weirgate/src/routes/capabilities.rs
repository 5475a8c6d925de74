//! `POST /v1/decision-machine-1/{capability}`.

use super::builtin;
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
        let parse = |mut body: serde_json::Value| {
            let decision = Decision::parse(capability, &body, &app.config.limits)?;
            body.as_object_mut().and_then(|fields| fields.remove("image"));
            Ok((builtin::input_tokens(&body) + decision.image_tokens(), decision))
        };
        let ((input_tokens, decision), memory) = builtin::read_json(app, request, parse).await?;
        Ok(Self { decision, input_tokens, _memory: memory })
    }

    fn price(&self, app: &App) -> Price {
        builtin::price(app, self.decision.request_units(), self.input_tokens)
    }

    async fn run(self, ticket: &mut Ticket) -> Result<Served, ApiError> {
        let mut judge = ticket.judge()?;
        let app = ticket.app();
        let (turns, size) = (judge.turns(), (&self.decision.effort, self.decision.image.is_some()));
        let reply = builtin::work(app, turns, size, Box::pin(self.decision.decide(&mut judge)));
        let reply = builtin::json(reply.await?);
        Ok(builtin::served(reply, judge, self.input_tokens, Some(self.decision.input_characters())))
    }
}
