//! The routes of engine models: chat, completions, embeddings, responses and messages.

use std::collections::VecDeque;
use std::sync::Arc;

use axum::extract::Request;
use axum::http::{HeaderMap, header};
use axum::response::IntoResponse;
use bytes::Bytes;
use futures_util::StreamExt;
use weirgate_engines::{
    CHAT, COMPLETIONS, COUNT_TOKENS, Call, Dialect, EMBEDDINGS, EngineError, Event, EventStream,
    MESSAGES, RESPONSES,
};

use crate::app::App;
use crate::error::ApiError;
use crate::pipeline::{
    BudgetShare, Events, Metering, Policy, Price, Rejection, Route, Served, Tariff, Ticket, Tokens,
};

/// One stream may take at most this part of the node's budget for reading ahead.
const READ_AHEAD_SHARES: usize = 16;

pub static DIALECTS: [&dyn Dialect; 6] =
    [&CHAT, &COMPLETIONS, &EMBEDDINGS, &RESPONSES, &MESSAGES, &COUNT_TOKENS];

pub struct EngineCall {
    call: Call,
    model: Arc<str>,
    tariff: Tariff,
    _memory: BudgetShare,
}

/// A body in one of the engines' dialects, whose model is not looked up yet.
pub struct EngineBody {
    pub request: weirgate_engines::Request,
    headers: HeaderMap,
    pub memory: BudgetShare,
}

impl EngineBody {
    pub async fn read(app: &App, request: Request) -> Result<Self, ApiError> {
        let (parts, body) = request.into_parts();
        let path = parts.uri.path().strip_prefix("/v1");
        let dialect = DIALECTS
            .into_iter()
            .find(|dialect| Some(dialect.path()) == path)
            .ok_or(ApiError::Internal)?;
        let (bytes, memory) = app.read_body(&parts.headers, body).await?;
        Ok(Self {
            request: weirgate_engines::Request::parse(dialect, bytes)?,
            headers: parts.headers,
            memory,
        })
    }
}

impl Route for EngineCall {
    const LIKELY_POLICY: Policy = Policy::Engine;

    async fn parse(app: &App, request: Request) -> Result<Self, Rejection> {
        Self::new(app, EngineBody::read(app, request).await?)
    }

    fn price(&self, _: &App) -> Price {
        Price {
            model: Arc::clone(&self.model),
            policy: Policy::Engine,
            units: 1,
            tariff: self.tariff,
            most: self.call.hold().into(),
            metering: if self.call.dialect().uses_tokens() {
                Metering::Usual
            } else {
                Metering::UnitsOnly
            },
        }
    }

    async fn run(self, ticket: &mut Ticket) -> Result<Served, ApiError> {
        if self.call.is_stream() {
            let dialect = self.call.dialect();
            return Ok(Served::Stream { events: Box::new(|ticket| self.relay(ticket)), dialect });
        }
        ticket.wait_out_debt().await?;
        let whole = self.call.whole(ticket.tenant(), self.owing_prompt(ticket)).await?;
        let used = Tokens::from(whole.counts);
        ticket.owed = used.prompt_only();
        ticket.pace(used.output).await?;
        let response = ([(header::CONTENT_TYPE, "application/json")], whole.body).into_response();
        Ok(Served::Whole { response, used })
    }
}

impl EngineCall {
    pub fn new(
        app: &App,
        EngineBody { request, headers, memory }: EngineBody,
    ) -> Result<Self, Rejection> {
        let catalog = app.catalog();
        let Some((model, served)) = catalog.engines.get_key_value(request.model.as_str()) else {
            return Err(super::models::unknown(app, &request.model).into());
        };
        let call = served.engine.prepare(request, &headers);
        let call = call.map_err(|error| Rejection {
            error: error.into(),
            engine_model: Some(Arc::clone(model)),
        })?;
        Ok(Self { call, model: Arc::clone(model), tariff: served.tariff, _memory: memory })
    }

    /// A client that hangs up pays for its prompt only while an engine has it.
    fn owing_prompt(&self, ticket: &mut Ticket) -> impl FnMut(bool) {
        let prompt = Tokens::from(self.call.hold()).prompt_only();
        move |is_sent| ticket.owed = if is_sent { prompt } else { Tokens::default() }
    }

    async fn open(self, ticket: &mut Ticket) -> Result<ReadAhead, ApiError> {
        ticket.wait_out_debt().await?;
        let upstream = self.call.stream(ticket.tenant(), self.owing_prompt(ticket)).await?;
        Ok(ReadAhead {
            upstream: Some(upstream),
            queue: VecDeque::new(),
            memory: BudgetShare::default(),
            queued_bytes: 0,
        })
    }

    /// The last event is sent only once the call is in the ledger.
    fn relay(self, mut ticket: Ticket) -> Events {
        let events = async_stream::stream! {
            // Boxed, so that a stream that runs for minutes does not keep the room for opening it.
            let error = match Box::pin(self.open(&mut ticket)).await {
                Err(error) => error,
                Ok(mut source) => loop {
                    match source.next_paced(&mut ticket).await {
                        Err(error) => break error,
                        Ok(event) if event.is_last => {
                            yield ticket.complete_stream().await.map(|()| Bytes::from(event.bytes));
                            return;
                        }
                        Ok(event) if event.bytes.is_empty() => {}
                        Ok(event) => yield Ok(Bytes::from(event.bytes)),
                    }
                },
            };
            yield Err(ticket.fail(error).await);
        };
        events.boxed()
    }
}

/// Reads on while an event waits for its pace, so that a slow plan does not pin the engine.
struct ReadAhead {
    /// `None` once its last event or its error is queued.
    upstream: Option<EventStream>,
    queue: VecDeque<Result<Event, EngineError>>,
    memory: BudgetShare,
    queued_bytes: usize,
}

fn memory_bytes(item: &Result<Event, EngineError>) -> usize {
    // The queue may have twice the room that it uses.
    2 * size_of_val(item) + item.as_ref().map_or(0, |event| event.bytes.capacity())
}

impl ReadAhead {
    /// The next event, once its tokens may be sent. They are then owed.
    async fn next_paced(&mut self, ticket: &mut Ticket) -> Result<Event, ApiError> {
        if self.queue.is_empty() {
            self.read_one().await;
        }
        let item = self.queue.pop_front().ok_or(ApiError::Internal)?;
        self.queued_bytes -= memory_bytes(&item);
        if self.queue.capacity() > 2 * self.queue.len() + 4 {
            self.queue.shrink_to(self.queue.len() * 3 / 2);
        }
        let mut event = item?;
        if let Some(upstream) = self.upstream.as_mut().filter(|_| !ticket.is_paced()) {
            upstream.join_arrived(&mut event);
        }
        self.owe(ticket, &event, None);
        if ticket.is_paced() {
            let app = Arc::clone(ticket.app());
            let most_bytes = app.config.server.read_ahead_bytes / READ_AHEAD_SHARES;
            loop {
                let has_room = self.memory.resize(&app.read_ahead_budget, self.queued_bytes)
                    && self.queued_bytes < most_bytes;
                tokio::select! {
                    biased;
                    paced = ticket.pace(event.counts.output) => break paced?,
                    () = self.read_one(), if has_room && self.upstream.is_some() => self.owe(ticket, &event, None),
                }
            }
        }
        self.owe(ticket, &event, Some(event.counts.output));
        Ok(event)
    }

    /// Output is owed as it is served, but the prompt by the best count that has been read.
    fn owe(&self, ticket: &mut Ticket, current: &Event, served_output: Option<u64>) {
        let newest = self.queue.iter().rev().find_map(|item| item.as_ref().ok()).unwrap_or(current);
        let output = served_output.unwrap_or(ticket.owed.output).min(newest.counts.output);
        ticket.owed = Tokens {
            output,
            is_output_estimated: current.counts.is_output_estimated,
            ..newest.counts.into()
        };
    }

    /// Safe to cancel.
    async fn read_one(&mut self) {
        let Some(upstream) = &mut self.upstream else { return };
        let item = upstream.next().await;
        if !item.as_ref().is_ok_and(|event| !event.is_last) {
            self.upstream = None;
        }
        self.queued_bytes += memory_bytes(&item);
        self.queue.push_back(item);
    }
}
