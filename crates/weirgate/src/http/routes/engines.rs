//! The routes of engine models: chat, completions, embeddings, responses and messages.

use std::sync::Arc;

use axum::http::HeaderMap;
use bytes::Bytes;
use futures_util::StreamExt;
use weirgate_api::ApiError;
use weirgate_engines::{Counts, Dialect, RESPONSES};
use weirgate_meter::{
    BudgetShare, Call, Metering, Offer, Price, Rejection, Served, Tariff, Tenant, Ticket,
};

use super::own_cache::SentPrompt;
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
    _memory: BudgetShare,
}

pub enum Relayed {
    Whole(Bytes),
    Stream(Events, &'static dyn Dialect),
}

/// A body in one of the engines' dialects, whose model is not looked up yet.
pub struct EngineBody {
    pub request: weirgate_engines::Request,
    headers: HeaderMap,
    pub tenant: Tenant,
    pub memory: BudgetShare,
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
            memory,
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
        ticket.wait_out_debt().await?;
        let mut prompt = SentPrompt::recall(&self.app, &mut self.call, ticket).await?;
        let whole = self.call.whole(self.owing_prompt(ticket)).await?;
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
        let Some((model, served)) = catalog.engines.get_key_value(request.model.as_str()) else {
            return Err(app.unknown_model(&request.model).into());
        };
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
            _memory: memory,
        })
    }

    /// A client that hangs up pays for its prompt only while an engine has it.
    fn owing_prompt(&self, ticket: &mut Ticket) -> impl FnMut(bool) {
        let prompt = self.call.hold().prompt_only();
        move |is_sent| ticket.owed = if is_sent { prompt } else { Counts::default() }
    }

    async fn open(mut self, ticket: &mut Ticket) -> Result<(ReadAhead, SentPrompt), ApiError> {
        ticket.wait_out_debt().await?;
        let prompt = SentPrompt::recall(&self.app, &mut self.call, ticket).await?;
        let upstream = self.call.stream(self.owing_prompt(ticket)).await?;
        Ok((ReadAhead::new(upstream, &self.app, ticket.tenant().organization), prompt))
    }

    /// The last event is sent only once the call is in the ledger.
    fn relay(self, mut ticket: Ticket) -> Events {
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
