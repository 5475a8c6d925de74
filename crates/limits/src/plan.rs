//! A plan: a number of places with a queue before them, and one pace that they share.
//!
//! The pace is a bucket of one second's worth. It counts thousandths of a token, so a pace of `n`
//! tokens a second regains exactly `n` a millisecond.

use std::collections::VecDeque;
use std::num::NonZeroU32;

use crate::CallId;

pub const THOUSANDTHS_PER_TOKEN: i64 = 1_000;
const MAX_SPENT_THOUSANDTHS: i64 = 1 << 52;

#[derive(Clone, Copy, Debug)]
pub struct PlanClaim {
    pub tokens_per_second: NonZeroU32,
    pub places: NonZeroU32,
    /// How many more calls may wait for a place.
    pub queue_length: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PlanReading {
    pub running_calls: usize,
    pub queued_calls: usize,
    /// The tokens that must be waited out before the next one, rounded up.
    pub debt_tokens: u64,
}

#[derive(Debug, Default)]
pub struct Plan {
    places: usize,
    running: Vec<CallId>,
    queue: VecDeque<CallId>,
    tokens_per_second: i64,
    spent_thousandths: i64,
    updated_ms: u64,
}

impl Plan {
    pub fn has_room(&self, claim: &PlanClaim) -> bool {
        self.running.len() + self.queue.len()
            < claim.places.get() as usize + claim.queue_length as usize
    }

    /// Says whether the call has to wait.
    pub fn join(&mut self, call: CallId, claim: &PlanClaim, now_ms: u64) -> bool {
        self.pace(claim.tokens_per_second, 0, now_ms);
        self.places = claim.places.get() as usize;
        self.queue.push_back(call);
        self.promote();
        self.is_queued(call)
    }

    pub fn is_queued(&self, call: CallId) -> bool {
        self.queue.contains(&call)
    }

    pub fn leave(&mut self, call: CallId, owed_thousandths: i64, now_ms: u64) {
        self.spend(owed_thousandths, now_ms);
        self.running.retain(|other| *other != call);
        self.queue.retain(|other| *other != call);
        self.promote();
    }

    fn promote(&mut self) {
        let free_places = self.places.saturating_sub(self.running.len());
        self.running.extend(self.queue.drain(..free_places.min(self.queue.len())));
    }

    /// Takes `tokens`, and says how long their taker must wait before it sends them.
    pub fn pace(&mut self, tokens_per_second: NonZeroU32, tokens: u32, now_ms: u64) -> u64 {
        self.spend(i64::from(tokens) * THOUSANDTHS_PER_TOKEN, now_ms);
        self.tokens_per_second = tokens_per_second.get().into();
        self.overdrawn_thousandths().div_ceil(tokens_per_second.get().into())
    }

    fn spend(&mut self, thousandths: i64, now_ms: u64) {
        let regained = now_ms
            .saturating_sub(self.updated_ms)
            .cast_signed()
            .saturating_mul(self.tokens_per_second);
        self.updated_ms = self.updated_ms.max(now_ms);
        let spent = (self.spent_thousandths - regained).max(0);
        self.spent_thousandths = spent.saturating_add(thousandths).clamp(0, MAX_SPENT_THOUSANDTHS);
    }

    fn overdrawn_thousandths(&self) -> u64 {
        (self.spent_thousandths - self.tokens_per_second * THOUSANDTHS_PER_TOKEN)
            .max(0)
            .cast_unsigned()
    }

    pub fn reading(&mut self, now_ms: u64) -> PlanReading {
        self.spend(0, now_ms);
        PlanReading {
            running_calls: self.running.len(),
            queued_calls: self.queue.len(),
            debt_tokens: self
                .overdrawn_thousandths()
                .div_ceil(THOUSANDTHS_PER_TOKEN.cast_unsigned()),
        }
    }
}
