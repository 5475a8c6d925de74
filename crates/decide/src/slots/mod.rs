//! A fixed number of slots for model calls, shared by turns.
//!
//! Organizations take turns, and so do the requests of one organization. A turn is a bounded
//! piece of work (some tokens, a window of audio, a page), so a large job cannot starve a small one.

#[cfg(test)]
mod tests;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};
use weirgate_nn::ComputePool;
use weirgate_turns::{Queue, Slot};

use crate::{DecideError, ModelFault};

/// The most tokens of the largest model that one turn on a slot may process.
pub const TURN_TOKENS: usize = 512;

pub struct Slots {
    queue: Arc<Queue>,
    compute: ComputePool,
    count: usize,
    wait: Duration,
    next_request: AtomicU64,
}

impl Slots {
    /// A request that gets no slot for all of `wait` is refused.
    pub fn new(count: NonZeroUsize, wait: Duration, compute: ComputePool) -> Self {
        let count = count.get();
        Self { queue: Queue::new(count), compute, count, wait, next_request: AtomicU64::new(0) }
    }

    pub(crate) fn wait(&self) -> Duration {
        self.wait
    }

    pub(crate) fn busy(&self) -> usize {
        self.queue.taken_slots()
    }

    /// Starts one request of `organization`.
    pub fn enter(&self, organization: u64) -> Turns<'_> {
        Turns {
            slots: self,
            organization,
            request: self.next_request.fetch_add(1, Ordering::Relaxed),
            state: Mutex::new(TurnState {
                last_slot_at: Instant::now(),
                kept: None,
                calls_in_flight: 0,
                inference: Duration::ZERO,
                waited: Duration::ZERO,
            }),
        }
    }
}

/// One request's access to the slots. Dropping it, or a call's future, withdraws its work.
pub struct Turns<'slots> {
    slots: &'slots Slots,
    organization: u64,
    request: u64,
    state: Mutex<TurnState>,
}

struct TurnState {
    last_slot_at: Instant,
    /// A slot with the tokens left of its turn. A small request makes its few calls in one turn,
    /// instead of queueing behind a batch for each.
    kept: Option<(Slot, usize)>,
    calls_in_flight: usize,
    inference: Duration,
    waited: Duration,
}

impl Turns<'_> {
    pub fn organization(&self) -> u64 {
        self.organization
    }

    /// Gives up a slot that was kept for the next call, before a wait for something else.
    pub fn release_kept_slot(&self) {
        self.state.lock().kept = None;
    }

    /// The time that this request's model calls have taken, summed.
    pub fn inference_time(&self) -> Duration {
        self.state.lock().inference
    }

    /// The time in which it waited for a slot and got none.
    pub fn wait_time(&self) -> Duration {
        self.state.lock().waited
    }

    /// Runs `call` over `items`, in order, in groups that each fit one turn.
    pub async fn run_all<Item, Output>(
        &self,
        items: Vec<Item>,
        cost_tokens: impl Fn(&Item) -> usize,
        call: impl Fn(&[Item]) -> Result<Vec<Output>, ModelFault> + Send + Sync + 'static,
    ) -> Result<Vec<Output>, DecideError>
    where
        Item: Send + Sync + 'static,
        Output: Send + 'static,
    {
        let mut groups: Vec<(Vec<Item>, usize)> = Vec::new();
        for item in items {
            let cost = cost_tokens(&item);
            match groups.last_mut() {
                Some((group, total)) if *total + cost <= TURN_TOKENS => {
                    group.push(item);
                    *total += cost;
                }
                _ => groups.push((vec![item], cost)),
            }
        }
        let call = Arc::new(call);
        let runs = groups.into_iter().map(|(group, cost)| {
            let call = Arc::clone(&call);
            self.run(cost, move || call(&group))
        });
        // Unordered, so that a slow group does not keep the request's other slots idle.
        let numbered: Vec<_> = runs
            .enumerate()
            .map(|(index, run)| async move { run.await.map(|group| (index, group)) })
            .collect();
        let mut outputs: Vec<(usize, Vec<Output>)> =
            stream::iter(numbered).buffer_unordered(self.slots.count).try_collect().await?;
        outputs.sort_by_key(|(index, _)| *index);
        Ok(outputs.into_iter().flat_map(|(_, group)| group).collect())
    }

    /// Runs one model call on a slot, and once more on another if it fails or panics.
    pub async fn run<Output: Send + 'static>(
        &self,
        cost_tokens: usize,
        call: impl Fn() -> Result<Output, ModelFault> + Send + Sync + 'static,
    ) -> Result<Output, DecideError> {
        let call = Arc::new(call);
        self.state.lock().calls_in_flight += 1;
        for _attempt in 0..2 {
            let (slot, turn_tokens) = self.take_slot(cost_tokens).await?;
            let (sender, receiver) = oneshot::channel();
            let call = Arc::clone(&call);
            // The job owns the slot, so that a caller who leaves cannot free it early.
            self.slots.compute.spawn(move || {
                if !sender.is_closed() {
                    let started = Instant::now();
                    let output = call();
                    let _ = sender.send((output, started.elapsed(), slot));
                }
            });
            match receiver.await {
                Ok((Ok(output), elapsed, slot)) => {
                    let mut state = self.state.lock();
                    state.inference += elapsed;
                    state.calls_in_flight -= 1;
                    if state.calls_in_flight == 0 && turn_tokens > cost_tokens {
                        state.kept = Some((slot, turn_tokens - cost_tokens));
                    }
                    return Ok(output);
                }
                Ok((Err(fault), ..)) => tracing::warn!("a model call failed: {fault}"),
                Err(_) => tracing::warn!("a model call panicked"),
            }
        }
        Err(DecideError::FailedTwice)
    }

    /// Holds a slot for work that another process does.
    pub async fn occupy<Output>(
        &self,
        work: impl Future<Output = Output>,
    ) -> Result<Output, DecideError> {
        let _slot = self.take_slot(TURN_TOKENS).await?;
        Ok(self.count_time(work).await)
    }

    /// Counts work that is done elsewhere as inference.
    pub async fn count_time<Output>(&self, work: impl Future<Output = Output>) -> Output {
        let started = Instant::now();
        let output = work.await;
        self.state.lock().inference += started.elapsed();
        output
    }

    /// Returns a slot, and the tokens that its turn has left.
    async fn take_slot(&self, cost_tokens: usize) -> Result<(Slot, usize), DecideError> {
        let kept = self.state.lock().kept.take();
        if let Some(kept) = kept.filter(|(_, left_tokens)| cost_tokens <= *left_tokens) {
            return Ok(kept);
        }
        let (mut granted, joined_at) =
            (self.slots.queue.join(self.organization, self.request), Instant::now());
        // The window starts again whenever another call of this request gets a slot.
        loop {
            let window_start = self.state.lock().last_slot_at.max(joined_at);
            let waited = timeout_at(window_start + self.slots.wait, &mut granted).await;
            let mut state = self.state.lock();
            match waited {
                Ok(Ok(slot)) => {
                    let idle_since = std::mem::replace(&mut state.last_slot_at, Instant::now());
                    state.waited += idle_since.max(joined_at).elapsed();
                    return Ok((slot, TURN_TOKENS));
                }
                Err(_) if state.last_slot_at > window_start => {}
                _ => return Err(DecideError::Overloaded),
            }
        }
    }
}
