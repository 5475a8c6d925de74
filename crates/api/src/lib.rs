//! The decision API without its transport: what a request may hold, what it costs, and what it is
//! told.
//!
//! Each parser gives a [`Request`]. The [`Service`] makes a [`Decision`] of it, which the meter
//! runs.
#![forbid(unsafe_code)]

mod attachment;
mod audio;
mod capabilities;
mod chat;
mod checker;
pub mod classifiers;
mod effort;
mod encoded;
mod error;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod ids;
mod image;
mod json;
mod json_schema;
mod limits;
mod memory;
mod pdf;
mod questionnaire;
mod request;
mod rounded;
pub mod schemas;
mod scoring;
mod service;
pub mod sheet;
pub mod spellings;

pub use audio::{Transcribe, TranscriptFormat, Transcription};
pub use capabilities::{CAPABILITIES, Capability, Form, Sample, SampleInput, named_schemas};
pub use chat::Chat;
pub use error::{ApiError, of_each_code};
pub use ids::{AUDIO_MODEL, MODEL, random_id};
pub use json::parse_json;
pub use limits::Limits;
pub use questionnaire::{Forwarded, Protocol};
pub use request::Request;
pub use scoring::{Expected, Grade, words_of};
pub use service::{Answer, Decision, Service};
