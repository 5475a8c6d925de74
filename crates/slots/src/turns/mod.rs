//! A fixed number of slots for model calls, shared by turns.
//!
//! Organizations take turns, and so do the requests of one organization. A turn is a short piece of
//! work, so a large job cannot starve a small one. What cannot be cut short runs beside the slots,
//! in a [`Lane`].

mod desk;
#[cfg(test)]
mod tests;

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};
use weirgate_nn::ComputePool;

use crate::lane::{Lane, Place};
use crate::{ModelFault, Progress, Queue, Slot, SlotError, Tenant};

/// The most tokens of the largest model that one turn on a slot may process.
const TURN_TOKENS: usize = 512;
/// A call of this cost or more is no short turn, and runs beside the slots.
pub const LONG_CALL_TOKENS: usize = 768;
/// Work in a lane takes seconds, so its queue is given this many times the wait for a slot.
const LANE_WAITS: u32 = 6;
/// The most that a request may be estimated at: hours on two cores.
pub const MAX_WORK_TOKENS: usize = 10_000_000;
/// Ends a request whose estimate was far too low.
const MAX_QUEUED_TOKENS: usize = 4 * MAX_WORK_TOKENS;

pub struct Slots {
    queue: Arc<Queue>,
    compute: ComputePool,
    count: usize,
    wait: Duration,
    long_calls: Lane,
    /// Started by the first long call. If that fails, they share the slots' threads.
    long_compute: OnceLock<Option<ComputePool>>,
    desks: Lane,
    images: Lane,
    /// One at a time, since its pixels take hundreds of megabytes.
    large_image: Lane,
    pdfs: Lane,
    next_request: AtomicU64,
}

impl Slots {
    /// A request that gets no slot for all of `wait` is refused.
    pub fn new(count: NonZeroUsize, wait: Duration, compute: ComputePool) -> Self {
        let count = count.get();
        let lane = |places| Lane::new(places, wait.saturating_mul(LANE_WAITS));
        Self {
            queue: Queue::new(count),
            compute,
            count,
            wait,
            long_calls: lane(count.max(2)),
            long_compute: OnceLock::new(),
            desks: lane(count + 1),
            images: lane(count + 1),
            large_image: lane(1),
            pdfs: lane(count + 1),
            next_request: AtomicU64::new(0),
        }
    }

    fn long_compute(&self) -> &ComputePool {
        let start = || ComputePool::new(NonZeroUsize::new(self.count.max(2))?).ok();
        self.long_compute.get_or_init(start).as_ref().unwrap_or(&self.compute)
    }

    pub fn busy(&self) -> usize {
        self.queue.taken_slots()
    }

    /// Starts one request of `tenant`.
    pub fn enter(&self, tenant: impl Into<Tenant>) -> Turns<'_> {
        Turns {
            slots: self,
            tenant: tenant.into(),
            request: self.next_request.fetch_add(1, Ordering::Relaxed),
            progress: Arc::default(),
            state: Mutex::new(TurnState {
                desk_turn_start: None,
                queued_tokens: 0,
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
    pub tenant: Tenant,
    request: u64,
    pub progress: Arc<Progress>,
    state: Mutex<TurnState>,
}

struct TurnState {
    last_slot_at: Instant,
    /// A slot with the tokens left of its turn. A small request makes its few calls in one turn,
    /// instead of queueing behind a batch for each.
    kept: Option<(Slot, usize)>,
    calls_in_flight: usize,
    /// `None` for a request that is too small to need a desk.
    desk_turn_start: Option<Instant>,
    queued_tokens: usize,
    inference: Duration,
    waited: Duration,
}

/// Counts a model call until it has ended, whether it succeeds, fails or is dropped.
struct InFlight<'a>(&'a Mutex<TurnState>);

impl<'a> InFlight<'a> {
    fn begin(state: &'a Mutex<TurnState>) -> Self {
        state.lock().calls_in_flight += 1;
        Self(state)
    }
}

impl Drop for InFlight<'_> {
    fn drop(&mut self) {
        self.0.lock().calls_in_flight -= 1;
    }
}

impl Turns<'_> {
    pub fn organization(&self) -> u64 {
        self.tenant.organization
    }

    /// How long it may wait for a slot.
    pub fn longest_wait(&self) -> Duration {
        self.slots.wait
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
    ) -> Result<Vec<Output>, SlotError>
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
        self.note_queued(groups.iter().map(|(_, cost)| cost).sum())?;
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

    fn note_queued(&self, tokens: usize) -> Result<(), SlotError> {
        self.progress.queue(tokens);
        let mut state = self.state.lock();
        state.queued_tokens += tokens;
        if state.queued_tokens > MAX_QUEUED_TOKENS { Err(SlotError::TooMuchWork) } else { Ok(()) }
    }

    /// Runs one model call on a slot, and once more on another if it fails or panics.
    pub async fn run<Output: Send + 'static>(
        &self,
        cost_tokens: usize,
        call: impl Fn() -> Result<Output, ModelFault> + Send + Sync + 'static,
    ) -> Result<Output, SlotError> {
        let call = Arc::new(call);
        let in_flight = InFlight::begin(&self.state);
        for _attempt in 0..2 {
            let (slot, place, compute) = if cost_tokens < LONG_CALL_TOKENS {
                (Some(self.take_slot(cost_tokens).await?), None, &self.slots.compute)
            } else {
                (None, Some(self.enter(&self.slots.long_calls).await?), self.slots.long_compute())
            };
            let (sender, receiver) = oneshot::channel();
            let call = Arc::clone(&call);
            let progress = Arc::clone(&self.progress);
            // The job owns the slot or the place, so that a caller who leaves cannot free it early.
            compute.spawn(move || {
                let _place = place;
                if !sender.is_closed() {
                    let step = progress.step(cost_tokens);
                    let output = call();
                    let _ = sender.send((output, step.finish(), slot));
                }
            });
            match receiver.await {
                Ok((Ok(output), elapsed, slot)) => {
                    drop(in_flight);
                    self.end_call(elapsed, slot, cost_tokens);
                    self.return_to_desk().await;
                    return Ok(output);
                }
                Ok((Err(fault), ..)) => tracing::warn!("a model call failed: {fault}"),
                Err(_) => tracing::warn!("a model call panicked"),
            }
        }
        Err(SlotError::FailedTwice)
    }

    fn end_call(&self, elapsed: Duration, slot: Option<(Slot, usize)>, cost_tokens: usize) {
        let mut state = self.state.lock();
        state.inference += elapsed;
        if state.calls_in_flight == 0 && state.desk_turn_start.is_none() {
            let rest = slot.filter(|(_, turn_tokens)| *turn_tokens > cost_tokens);
            state.kept = rest.map(|(slot, turn_tokens)| (slot, turn_tokens - cost_tokens));
        }
    }

    /// A place among the images that are being read.
    pub async fn place_for_image(&self) -> Result<Place, SlotError> {
        self.enter(&self.slots.images).await
    }

    pub async fn place_for_large_image(&self) -> Result<Place, SlotError> {
        self.enter(&self.slots.large_image).await
    }

    /// A place among the PDFs whose text layers are being read, which never waits for OCR.
    pub async fn place_for_pdf(&self) -> Result<Place, SlotError> {
        self.enter(&self.slots.pdfs).await
    }

    async fn enter(&self, lane: &Lane) -> Result<Place, SlotError> {
        self.release_kept_slot();
        lane.enter(self.tenant.party(), self.request).await
    }

    /// Counts work that is done elsewhere as inference.
    pub async fn count_time<Output>(
        &self,
        cost_tokens: usize,
        work: impl Future<Output = Output>,
    ) -> Output {
        let step = self.progress.step(cost_tokens);
        let output = work.await;
        self.state.lock().inference += step.finish();
        output
    }

    /// Returns a slot, and the tokens that its turn has left.
    async fn take_slot(&self, cost_tokens: usize) -> Result<(Slot, usize), SlotError> {
        let kept = self.state.lock().kept.take();
        if let Some(kept) = kept.filter(|(_, left_tokens)| cost_tokens <= *left_tokens) {
            return Ok(kept);
        }
        let mut granted = self.slots.queue.join(self.tenant.party(), self.request);
        let joined_at = Instant::now();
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
                _ => return Err(SlotError::Overloaded),
            }
        }
    }
}
