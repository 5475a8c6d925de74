//! Exact admission control.
//!
//! A call claims request units, tokens, credit, budgets and a place in one [`Admission`]. A
//! [`Store`] grants all of it or none of it, and remembers what is only held until the call's
//! [`Settlement`]. All arithmetic is in integers and takes the time as an argument.
//!
//! ```
//! use weirgate_limits::*;
//!
//! let per_minute = PerMinute::new(60).unwrap();
//! let id = BucketId { kind: 0, owner: 0 };
//! let requests = BucketClaim { id, per_minute, demand: Demand::Exactly(40) };
//! let admission = |call| Admission::new(Scope(1), CallId(call), requests);
//!
//! let mut state = ScopeState::default();
//! assert_eq!(state.admit(&admission(1), 0).refusal, None);
//! let refusal = state.admit(&admission(2), 0).refusal;
//! assert_eq!(refusal, Some(Refusal::Wait { meter: Meter::Requests, wait_ms: 20_000 }));
//! assert_eq!(state.admit(&admission(3), 20_000).refusal, None);
//! ```
#![forbid(unsafe_code)]

mod bucket;
mod claim;
mod ids;
mod memory;
mod pacer;
mod plan;
mod pool;
mod scope;
mod store;
mod valkey;

pub use bucket::{Demand, PerMinute, Reading};
pub use claim::{
    Admission, BUDGETS, BucketClaim, BucketId, Decision, Meter, PoolClaim, PoolId, Refusal,
    Settlement,
};
pub use ids::{CallId, Scope};
pub use memory::MemoryStore;
pub use pacer::Pacer;
pub use plan::{PlanClaim, PlanReading, THOUSANDTHS_PER_TOKEN};
pub use pool::PoolReading;
pub use scope::ScopeState;
pub use store::{Store, StoreError};
pub use valkey::{ReadBooks, ValkeySettings, ValkeyStore};
