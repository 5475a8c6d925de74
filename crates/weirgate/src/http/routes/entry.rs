//! What each route that uses a model reads, and the typed call that it makes of that.

use std::sync::Arc;

use bytes::Bytes;
use serde_json::Value;
use weirgate_api::{
    Answer, ApiError, Capability, Chat, Decision, Limits, MODEL, Protocol, Request, parse_json,
};
use weirgate_engines::{CHAT, Dialect, MESSAGES, RESPONSES};
use weirgate_meter::{Call, MemoryShare, Offer, Policy, Price, Rejection, Served, Tenant, Ticket};

use super::decision_server::ServerCall;
use super::engines::{EngineBody, EngineCall, Relayed};
use super::fallbacks::{Fallbacks, Route};
use super::upload::Upload;
use crate::app::App;
use crate::http::body::Incoming;

#[derive(Clone, Copy)]
pub enum Entry {
    Capability(&'static Capability),
    Questionnaire(Protocol),
    /// For these two, the model decides who answers: an engine, or the built-in model.
    Chat,
    Responses,
    Engine(&'static dyn Dialect),
    Recording,
    RecordingForm,
}

pub enum AnyCall {
    /// The body's share of memory stands for what was parsed.
    Builtin(Box<Decision>, Arc<MemoryShare>),
    Engine(Box<EngineCall>),
    DecisionServer(Box<ServerCall>),
}

pub enum AnyReply {
    Builtin(Answer),
    Engine(Relayed),
}

impl Entry {
    /// Words a failure that comes before the model is known.
    pub fn likely_policy(self) -> Policy {
        match self {
            Self::Chat | Self::Responses | Self::Engine(_) => Policy::Engine,
            _ => Policy::Builtin,
        }
    }

    pub fn takes_key_header(self) -> bool {
        matches!(self, Self::Engine(dialect) if dialect.path().starts_with(MESSAGES.path()))
    }

    /// The built-in model's parts are boxed, so that a call to an engine does not carry their room.
    pub async fn parse(
        self,
        app: &Arc<App>,
        mut request: Incoming,
    ) -> Result<AnyCall, Rejection<ApiError>> {
        let dialect = match self {
            Self::Capability(capability) => {
                let parse = |body, limits: &Limits| capability.parse(body, limits);
                app.service_for(MODEL)?;
                let body = request.read(app).await?;
                return Ok(Box::pin(for_builtin(app, request.tenant, body, parse)).await?);
            }
            Self::Questionnaire(protocol) => {
                let body = request.read(app).await?;
                if let Some(asked) = ServerCall::request_in(app, &body.0) {
                    let call =
                        ServerCall::new(app, (protocol, asked), request.tenant, body.1.into());
                    return Ok(AnyCall::DecisionServer(call?.into()));
                }
                let parse = |body, limits: &Limits| protocol.parse(&body, limits);
                return Ok(Box::pin(for_builtin(app, request.tenant, body, parse)).await?);
            }
            Self::Recording | Self::RecordingForm => {
                let is_form = matches!(self, Self::RecordingForm);
                let (decision, memory) = Box::pin(Upload::parse(app, request, is_form)).await?;
                return Ok(AnyCall::Builtin(decision.into(), memory.into()));
            }
            Self::Chat => &CHAT as &dyn Dialect,
            Self::Responses => &RESPONSES,
            Self::Engine(dialect) => dialect,
        };
        let body = EngineBody::read(app, dialect, request).await?;
        match &app.service {
            Some(service) if !matches!(self, Self::Engine(_)) && body.request.model == MODEL => {
                let bytes = body.request.body().as_bytes();
                let is_chat = matches!(self, Self::Chat);
                let parse = if is_chat { Chat::parse } else { Chat::parse_response };
                let parse = |limits: &Limits| parse(&parse_json(bytes)?, limits);
                let decision = Box::pin(service.parse(body.tenant, bytes.len(), parse)).await?;
                Ok(AnyCall::Builtin(decision.into(), body.memory))
            }
            _ => Ok(AnyCall::Engine(EngineCall::new(app, body)?.into())),
        }
    }
}

async fn for_builtin(
    app: &App,
    tenant: Tenant,
    (bytes, memory): (Bytes, MemoryShare),
    parse: impl FnOnce(Value, &Limits) -> Result<Box<dyn Request>, ApiError> + Send,
) -> Result<AnyCall, ApiError> {
    let service = app.service_for(MODEL)?;
    let body_bytes = bytes.len();
    let parse = move |limits: &Limits| parse(parse_json(&bytes)?, limits);
    Ok(AnyCall::Builtin(service.parse(tenant, body_bytes, parse).await?.into(), memory.into()))
}

impl AnyCall {
    pub fn take_fallbacks(&mut self) -> Option<Box<Fallbacks>> {
        match self {
            Self::Builtin(..) => None,
            Self::Engine(call) => call.fallbacks.take(),
            Self::DecisionServer(call) => call.fallbacks.take(),
        }
    }
}

/// A call that stands in for one that failed.
pub struct Fallback(AnyCall);

impl Fallback {
    /// `None` if its model does not take the request.
    pub fn new(
        app: &Arc<App>,
        request: weirgate_engines::Request,
        tenant: Tenant,
        Fallbacks { route, memory, .. }: &Fallbacks,
    ) -> Option<Self> {
        let memory = Arc::clone(memory);
        Some(Self(match route {
            Route::Engine(headers) => {
                let body = EngineBody { request, headers: headers.clone(), tenant, memory };
                AnyCall::Engine(EngineCall::new(app, body).ok()?.into())
            }
            Route::DecisionServer(protocol) => {
                let call = ServerCall::new(app, (*protocol, request), tenant, memory);
                AnyCall::DecisionServer(call.ok()?.into())
            }
        }))
    }
}

impl Call for Fallback {
    type Reply = AnyReply;
    type Error = ApiError;

    fn price(&self, offer: &Offer) -> Price {
        self.0.price(offer)
    }

    fn is_fallback(&self) -> bool {
        true
    }

    async fn run(self, ticket: &mut Ticket) -> Result<Served<AnyReply>, ApiError> {
        self.0.run(ticket).await
    }
}

impl Call for AnyCall {
    type Reply = AnyReply;
    type Error = ApiError;

    fn price(&self, offer: &Offer) -> Price {
        match self {
            Self::Builtin(decision, _) => decision.price(offer),
            Self::Engine(call) => call.price(offer),
            Self::DecisionServer(call) => call.price(offer),
        }
    }

    async fn run(self, ticket: &mut Ticket) -> Result<Served<AnyReply>, ApiError> {
        Ok(match self {
            Self::Builtin(decision, _memory) => {
                Box::pin(decision.run(ticket)).await?.map(AnyReply::Builtin)
            }
            Self::Engine(call) => call.run(ticket).await?.map(AnyReply::Engine),
            Self::DecisionServer(call) => {
                Box::pin(call.run(ticket)).await?.map(|body| AnyReply::Engine(Relayed::Whole(body)))
            }
        })
    }
}
