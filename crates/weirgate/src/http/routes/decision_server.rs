//! A call to `/v1/systemone` or `/v1/decisions` that names the model of a decision server.

use std::sync::Arc;

use bytes::Bytes;
use tokio::time::Instant;
use weirgate_api::{ApiError, Forwarded, Protocol};
use weirgate_engines::{DecisionCall, Request, SYSTEM_ONE};
use weirgate_meter::{
    Call, MemoryShare, Metering, Offer, Price, Rejection, Served, Tariff, Tenant, Ticket,
};

use super::fallbacks::{Fallbacks, Route};
use super::progress;
use crate::app::App;
use crate::catalog::EngineModel;

pub struct ServerCall {
    call: DecisionCall,
    forwarded: Forwarded,
    model: Arc<str>,
    tariff: Tariff,
    pub fallbacks: Option<Box<Fallbacks>>,
    _memory: Arc<MemoryShare>,
}

impl ServerCall {
    /// `None` if the body names no such model, and so is for the built-in one.
    pub fn request_in(app: &App, body: &Bytes) -> Option<Request> {
        let catalog = app.catalog();
        let decides = |served: &EngineModel| served.engine.settings().systemone;
        catalog.engines.values().find(|served| decides(served))?;
        let request = Request::parse(&SYSTEM_ONE, body.clone()).ok()?;
        decides(catalog.engine(&request.model)?.1).then_some(request)
    }

    pub fn new(
        app: &App,
        (protocol, request): (Protocol, Request),
        tenant: Tenant,
        memory: Arc<MemoryShare>,
    ) -> Result<Self, Rejection<ApiError>> {
        let catalog = app.catalog();
        let unknown = || app.unknown_model(&request.model);
        let (model, served) = catalog.engine(&request.model).ok_or_else(unknown)?;
        let fallbacks =
            Fallbacks::of(served, &request, &memory, || Route::DecisionServer(protocol));
        let prepared = protocol.forward(request).and_then(|(request, forwarded)| {
            let call = served.engine.prepare_decision(request, tenant.organization)?;
            let (model, tariff) = (Arc::clone(model), served.tariff);
            Ok(Self { call, forwarded, model, tariff, fallbacks, _memory: memory })
        });
        prepared.map_err(|error| Rejection { error, engine_model: Some(Arc::clone(model)) })
    }
}

impl Call for ServerCall {
    type Reply = Bytes;
    type Error = ApiError;

    fn price(&self, _: &Offer) -> Price {
        Price::of_engine(&self.model, self.tariff, self.call.hold(), Metering::Usual)
    }

    async fn run(self, ticket: &mut Ticket) -> Result<Served<Bytes>, ApiError> {
        let started = Instant::now();
        ticket.wait_out_debt().await?;
        let decided =
            self.call.decide(progress::follow(ticket, self.call.prompt(), started)).await?;
        let used = decided.counts;
        ticket.owed = used.prompt_only();
        ticket.pace(used.output).await?;
        let reply = self.forwarded.reply(&self.model, decided).to_string().into();
        Ok(Served::Whole { reply, used })
    }
}
