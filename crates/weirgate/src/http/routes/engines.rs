//! The routes of engine models: chat, completions, embeddings, responses and messages.

use std::sync::Arc;

use axum::http::HeaderMap;
use bytes::Bytes;
use futures_util::StreamExt;
use tokio::time::Instant;
use weirgate_api::ApiError;
use weirgate_engines::{Dialect, Progress, RESPONSES};
use weirgate_meter::{
    Call, MemoryShare, Metering, Offer, Price, Rejection, Served, Tariff, Tenant, Ticket,
};

use super::fallbacks::{Fallbacks, Route};
use super::own_cache::SentPrompt;
use super::progress;
use super::read_ahead::ReadAhead;
use super::stream::Events;
use crate::app::App;
use crate::http::body::Incoming;

pub struct EngineCall {
    app: Arc<App>,
    call: weirgate_engines::Call,
    model: Arc<str>,
    tariff: Tariff,
    /// Codex learns of a full context only from an event, and never from a status.
    is_from_codex: bool,
    pub fallbacks: Option<Box<Fallbacks>>,
    _memory: Arc<MemoryShare>,
}

pub enum Relayed {
    Whole(Bytes),
    Stream(Events, &'static dyn Dialect),
}

/// A body in one of the engines' dialects, whose model is not looked up yet.
pub struct EngineBody {
    pub request: weirgate_engines::Request,
    pub headers: HeaderMap,
    pub tenant: Tenant,
    pub memory: Arc<MemoryShare>,
}

impl EngineBody {
    pub async fn read(
        app: &App,
        dialect: &'static dyn Dialect,
        mut request: Incoming,
    ) -> Result<Self, ApiError> {
        let (bytes, memory) = request.read(app).await?;
        Ok(Self {
            request: weirgate_engines::Request::parse(dialect, bytes)?,
            tenant: request.tenant,
            headers: request.parts.headers,
            memory: memory.into(),
        })
    }
}

impl Call for EngineCall {
    type Reply = Relayed;
    type Error = ApiError;

    fn price(&self, _: &Offer) -> Price {
        let uses_tokens = self.call.dialect().uses_tokens();
        let metering = if uses_tokens { Metering::Usual } else { Metering::UnitsOnly };
        Price::of_engine(&self.model, self.tariff, self.call.hold(), metering)
    }

    async fn run(mut self, ticket: &mut Ticket) -> Result<Served<Relayed>, ApiError> {
        if self.call.is_stream() {
            let dialect = self.call.dialect();
            let start = move |ticket| Relayed::Stream(self.relay(ticket), dialect);
            return Ok(Served::Stream(Box::new(start)));
        }
        let started = Instant::now();
        ticket.wait_out_debt().await?;
        let mut prompt = SentPrompt::recall(&self.app, &mut self.call, ticket).await?;
        let whole = self.call.whole(self.follow(ticket, started)).await?;
        // A pace can hold the answer for minutes, and the body is no longer needed.
        drop(self);
        let used = whole.counts;
        ticket.owed = used.prompt_only();
        prompt.remember(used, ticket).await;
        ticket.pace(used.output).await?;
        Ok(Served::Whole { reply: Relayed::Whole(whole.body), used })
    }
}

impl EngineCall {
    pub fn new(
        app: &Arc<App>,
        EngineBody { request, headers, tenant, memory }: EngineBody,
    ) -> Result<Self, Rejection<ApiError>> {
        let catalog = app.catalog();
        let Some((model, served)) = catalog.engine(&request.model) else {
            return Err(app.unknown_model(&request.model).into());
        };
        let fallbacks = Fallbacks::of(served, &request, &memory, || Route::Engine(headers.clone()));
        let call = served.engine.prepare(request, tenant.organization, &headers);
        let call = call.map_err(|error| Rejection {
            error: error.into(),
            engine_model: Some(Arc::clone(model)),
        })?;
        let is_from_codex = call.dialect().path() == RESPONSES.path()
            && headers
                .get("originator")
                .is_some_and(|name| name.as_bytes().to_ascii_lowercase().starts_with(b"codex"));
        Ok(Self {
            app: Arc::clone(app),
            call,
            model: Arc::clone(model),
            tariff: served.tariff,
            is_from_codex,
            fallbacks,
            _memory: memory,
        })
    }

    fn follow(&self, ticket: &mut Ticket, started: Instant) -> impl FnMut(Progress) {
        progress::follow(ticket, self.call.hold().prompt_only(), started)
    }

    async fn open(mut self, ticket: &mut Ticket) -> Result<(ReadAhead, SentPrompt), ApiError> {
        let started = Instant::now();
        ticket.wait_out_debt().await?;
        let prompt = SentPrompt::recall(&self.app, &mut self.call, ticket).await?;
        let upstream = self.call.stream(self.follow(ticket, started)).await?;
        ticket.note_first_token();
        Ok((ReadAhead::new(upstream, &self.app, ticket.tenant().organization), prompt))
    }

    /// The last event is sent only once the call is in the ledger.
    fn relay(self, mut ticket: Box<Ticket>) -> Events {
        let events = async_stream::stream! {
            // What arrives with the last event waits for it, so that both leave in one write.
            let mut held = None;
            let is_from_codex = self.is_from_codex;
            // Boxed, so that a stream that runs for minutes does not keep the room for opening it.
            let error = match Box::pin(self.open(&mut ticket)).await {
                Err(error) => error,
                Ok((mut source, mut prompt)) => loop {
                    let event = source.next_paced(&mut ticket).await;
                    prompt.remember(ticket.owed, &ticket).await;
                    match event {
                        Err(error) => break error,
                        Ok(event) if event.is_last => {
                            let settled = ticket.complete_stream().await.map_err(ApiError::from);
                            if let Some(bytes) = held {
                                yield Ok(bytes);
                            }
                            yield settled.map(|()| Bytes::from(event.bytes));
                            return;
                        }
                        Ok(event) if event.bytes.is_empty() => {}
                        Ok(event) if !ticket.is_paced() && source.is_ending() => {
                            held = Some(Bytes::from(event.bytes));
                        }
                        Ok(event) => yield Ok(Bytes::from(event.bytes)),
                    }
                },
            };
            let error = ticket.fail(error).await;
            if is_from_codex && matches!(error, ApiError::ContextLengthExceeded(_)) {
                yield Ok(Bytes::new());
            }
            yield Err(error);
        };
        events.boxed()
    }
}
