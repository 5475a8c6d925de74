//! Which replica gets a call.
//!
//! A conversation's home is found by rendezvous hashing, so every node picks the same one without
//! keeping state, and a replica that fails moves only its own conversations.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use weirgate_slots::{Queue, Slot};

use crate::{BaseUrl, EngineError};

/// Home is overloaded once it has this many calls more than twice those of the idlest replica.
const TOLERATED_EXTRA_CALLS: usize = 16;

#[derive(Clone, Copy)]
pub struct ReplicaState {
    pub is_healthy: bool,
    pub running_calls: usize,
}

pub struct Replicas {
    pub urls: Vec<BaseUrl>,
    states: Mutex<Vec<ReplicaState>>,
    /// It has a slot for each call that the healthy replicas can take.
    queue: Arc<Queue>,
    max_calls: usize,
}

/// One call's share of a replica.
pub struct Lease {
    pub index: usize,
    replicas: Arc<Replicas>,
    _slot: Slot,
}

impl Replicas {
    pub fn new(urls: Vec<BaseUrl>, max_calls: usize) -> Arc<Self> {
        let states =
            Mutex::new(vec![ReplicaState { is_healthy: true, running_calls: 0 }; urls.len()]);
        Arc::new(Self {
            queue: Queue::new(urls.len().saturating_mul(max_calls)),
            urls,
            states,
            max_calls,
        })
    }

    pub fn states(&self) -> Vec<ReplicaState> {
        self.states.lock().clone()
    }

    pub fn set_health(&self, index: usize, is_healthy: bool) {
        let mut states = self.states.lock();
        if std::mem::replace(&mut states[index].is_healthy, is_healthy) != is_healthy {
            let state = if is_healthy { "is healthy again" } else { "is down" };
            tracing::warn!("the replica at {} {state}", self.urls[index].as_str());
            self.queue.resize(
                states
                    .iter()
                    .filter(|state| state.is_healthy)
                    .count()
                    .saturating_mul(self.max_calls),
            );
        }
    }

    /// Waits its turn if every replica is full, and picks one that is not in `tried`.
    pub async fn lease(
        self: &Arc<Self>,
        organization: u64,
        conversation: u64,
        tried: &[usize],
        wait: Duration,
    ) -> Result<Lease, EngineError> {
        let is_open =
            |(index, state): &(usize, &ReplicaState)| state.is_healthy && !tried.contains(index);
        let slot = match self.queue.try_take() {
            Some(slot) => slot,
            None if !self.states.lock().iter().enumerate().any(|replica| is_open(&replica)) => {
                return Err(EngineError::NoReplica);
            }
            // An organization's calls share one place in line, and so keep their order.
            None => tokio::time::timeout(wait, self.queue.join(organization, 0))
                .await
                .ok()
                .and_then(Result::ok)
                .ok_or(EngineError::Busy)?,
        };
        let mut states = self.states.lock();
        let open = || {
            states
                .iter()
                .enumerate()
                .filter(is_open)
                .filter(|(_, state)| state.running_calls < self.max_calls)
        };
        let least_calls = open().map(|(_, state)| state.running_calls).min().unwrap_or(0);
        let preference = |(index, _): &(usize, &ReplicaState)| {
            let mut hasher = DefaultHasher::new();
            (organization, conversation, self.urls[*index].as_str()).hash(&mut hasher);
            hasher.finish()
        };
        let able = open()
            .filter(|(_, state)| state.running_calls < 2 * least_calls + TOLERATED_EXTRA_CALLS);
        let (index, _) = able.max_by_key(preference).ok_or(EngineError::NoReplica)?;
        states[index].running_calls += 1;
        Ok(Lease { index, replicas: Arc::clone(self), _slot: slot })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.replicas.states.lock()[self.index].running_calls -= 1;
    }
}
