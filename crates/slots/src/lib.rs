//! Fair turns on bounded capacity: a [`Queue`] whose waiters take turns, and the [`Slots`] on which
//! all model work runs.
#![forbid(unsafe_code)]

mod error;
mod lane;
mod progress;
mod queue;
mod tenant;
mod turns;

pub use error::{ModelFault, SlotError};
pub use lane::Place;
pub use progress::Progress;
pub use queue::{Queue, Slot};
pub use tenant::Tenant;
pub use turns::{LONG_CALL_TOKENS, MAX_WORK_TOKENS, Slots, Turns};
