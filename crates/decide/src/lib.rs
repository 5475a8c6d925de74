//! Decisions about text and images, and transcripts. A [`Judge`] takes a decision from the built-in
//! models, which compose it from four primitives (embed, entail, find a span, tag), or from an engine.
//!
//! Capabilities see the text models only through [`Networks`] and [`Readers`]. All model work takes
//! its turn on the [`Slots`], which share the machine fairly between callers.
#![forbid(unsafe_code)]

mod capabilities;
mod consultation;
mod decider;
mod distribution;
mod document;
mod error;
mod fields;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod grammar;
mod judge;
mod networks;
mod on_demand;
mod passages;
mod progress;
mod readers;
mod reading;
mod sight;
mod slots;
mod transcription;
pub mod work;

pub use capabilities::{
    Answer, Entity, Evidence, Extraction, Hints, Label, Level, Node, Verification,
};
pub use consultation::{Advisor, ChatEngine};
pub use decider::{Decider, Session};
pub use distribution::Distribution;
pub use document::Excerpt;
pub use error::{DecideError, ModelFault};
pub use fields::{Field, Shape};
pub use judge::{Deciders, Framing, Judge};
pub use networks::{BuiltinNetworks, Claim, Encoder, Measure, ModelNames, Networks};
pub use progress::Progress;
pub use readers::{BuiltinReaders, Class, Name, Question, Readers, Span};
pub use sight::Image;
pub use slots::{Slots, Turns};
pub use transcription::{Transcript, TranscriptSegment};
