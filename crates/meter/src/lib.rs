//! The one way through: price → admit → run → settle.
//!
//! Whoever has a caller and a typed [`Call`] hands both to [`Gate::serve`]. A call cannot answer
//! without saying what it used, and it starts only with the [`Ticket`] that admission hands it.
#![forbid(unsafe_code)]

mod admission;
mod arrival;
mod call;
mod error;
mod gate;
mod memory;
mod observer;
mod offer;
mod pools;
mod price;
mod settler;
#[cfg(test)]
mod simulation;
mod terms;
mod ticket;

pub use weirgate_engines::Counts;
pub use weirgate_slots::Tenant;

pub use admission::Standing;
pub use arrival::{Arrival, Fault, note_refusal};
pub use call::{Call, Metered, Rejection, Served};
pub use error::{LimitCause, MeterError, RateLimit};
pub use gate::{Gate, GateParts};
pub use memory::{MemoryBudget, MemoryShare};
pub use observer::Observer;
pub use offer::{Offer, Pace, Plan, Plans, RateLimits, Rates};
pub use pools::read_spent;
pub use price::{Metering, Policy, Price, Tariff};
pub use settler::Settler;
pub use terms::{Terms, tenant_of};
pub use ticket::Ticket;
