//! Decisions about text, composed from two primitives: embed and entail.
//!
//! Capabilities see the models only through [`Networks`], and reach them only through
//! [`Turns`], which shares the machine fairly between callers.
#![forbid(unsafe_code)]

mod capabilities;
mod decider;
mod distribution;
mod error;
mod grammar;
mod networks;
mod passages;
mod reading;
mod slots;

pub use capabilities::{Hints, Label, Level, Node};
pub use decider::{Decider, Session};
pub use distribution::Distribution;
pub use error::{DecideError, ModelFault};
pub use networks::{BuiltinNetworks, Claim, Encoder, Measure, ModelNames, Networks};
pub use slots::Slots;
