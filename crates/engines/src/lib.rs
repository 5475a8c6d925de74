//! Upstream engines: what they are sent, which replica gets it, and what they say they used.
//!
//! A [`Request`] is a caller's body with only its top level parsed. An [`Engine`] forwards it, and
//! returns a [`Whole`] answer or an [`EventStream`]. What differs between the wire formats sits
//! behind [`Dialect`].
#![forbid(unsafe_code)]

mod answer;
mod call;
mod client;
mod decision;
mod dialect;
mod engine;
mod error;
mod estimate;
mod failure;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod health;
mod json;
mod kind;
mod mould;
mod outgoing;
mod prefix;
mod replicas;
mod request;
mod screening;
mod sse;
mod tally;

pub use answer::{Event, EventStream, Whole};
pub use call::{Call, Progress};
pub use client::{BaseUrl, Client as HttpClient, build as http_client};
pub use decision::{Decided, DecisionCall};
pub use dialect::{
    CHAT, COMPLETIONS, COUNT_TOKENS, Dialect, EMBEDDINGS, MESSAGES, RESPONSES, SYSTEM_ONE,
};
pub use engine::{Engine, EngineSettings};
pub use error::{EngineError, RequestError};
pub use health::{EngineStatus, ReplicaStatus};
pub use kind::Kind;
pub use prefix::Prefixes;
pub use request::Request;
pub use screening::MediaPrefix;
pub use tally::{Counts, OwnPart};
