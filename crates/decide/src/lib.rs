//! Decisions about text, composed from four primitives: embed, entail, find a span, and tag.
//!
//! Capabilities see the models only through [`Networks`] and [`Readers`], and reach them only through
//! [`Turns`], which shares the machine fairly between callers.
#![forbid(unsafe_code)]

mod capabilities;
mod decider;
mod distribution;
mod document;
mod error;
mod fields;
mod grammar;
mod networks;
mod passages;
mod readers;
mod reading;
mod slots;

pub use capabilities::{
    Answer, Entity, Evidence, Extraction, Hints, Label, Level, Node, Verification,
};
pub use decider::{Decider, Session};
pub use distribution::Distribution;
pub use document::Excerpt;
pub use error::{DecideError, ModelFault};
pub use fields::{Field, Shape};
pub use networks::{BuiltinNetworks, Claim, Encoder, Measure, ModelNames, Networks};
pub use readers::{BuiltinReaders, Class, Name, Question, Readers, Span};
pub use slots::Slots;
