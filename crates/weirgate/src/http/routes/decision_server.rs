//! A call to `/v1/systemone` or `/v1/decisions` that names the model of a decision server.

use std::sync::Arc;

use bytes::Bytes;
use weirgate_api::{ApiError, Forwarded, Protocol};
use weirgate_engines::{Counts, DecisionCall, Request, SYSTEM_ONE};
use weirgate_meter::{Call, Metering, Offer, Price, Rejection, Served, Tariff, Ticket};

use crate::app::App;

pub struct ServerCall {
    call: DecisionCall,
    forwarded: Forwarded,
    model: Arc<str>,
    tariff: Tariff,
}

impl ServerCall {
    /// `None` if the body names no such model, and so is for the built-in one.
    pub fn of(
        app: &App,
        protocol: Protocol,
        body: &Bytes,
        tenant: u64,
    ) -> Option<Result<Self, Rejection<ApiError>>> {
        let catalog = app.catalog();
        let mut servers =
            catalog.engines.iter().filter(|(_, it)| it.engine.settings().systemone).peekable();
        servers.peek()?;
        let request = Request::parse(&SYSTEM_ONE, body.clone()).ok()?;
        let (model, served) = servers.find(|(model, _)| ***model == *request.model)?;
        let prepared = protocol.forward(request).and_then(|(request, forwarded)| {
            let call = served.engine.prepare_decision(request, tenant)?;
            Ok(Self { call, forwarded, model: Arc::clone(model), tariff: served.tariff })
        });
        Some(prepared.map_err(|error| Rejection { error, engine_model: Some(Arc::clone(model)) }))
    }
}

impl Call for ServerCall {
    type Reply = Bytes;
    type Error = ApiError;

    fn price(&self, _: &Offer) -> Price {
        Price::of_engine(&self.model, self.tariff, self.call.hold(), Metering::Usual)
    }

    async fn run(self, ticket: &mut Ticket) -> Result<Served<Bytes>, ApiError> {
        ticket.wait_out_debt().await?;
        // A client that hangs up pays for its prompt only while the server has it.
        let prompt = self.call.prompt();
        let owe = |is_sent| ticket.owed = if is_sent { prompt } else { Counts::default() };
        let decided = self.call.decide(owe).await?;
        let used = decided.counts;
        ticket.owed = used.prompt_only();
        ticket.pace(used.output).await?;
        let reply = self.forwarded.reply(&self.model, decided).to_string().into();
        Ok(Served::Whole { reply, used })
    }
}
