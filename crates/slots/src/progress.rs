//! How much of a request's work is done, for the bill of a caller who leaves.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

/// A request is a row of parts, such as its texts. Within a part, work is counted in tokens.
#[derive(Default)]
pub struct Progress(Mutex<Tally>);

#[derive(Default)]
struct Tally {
    worked: Duration,
    step_starts: Vec<Instant>,
    /// The shares of the earlier parts, and of this one.
    finished_share: f64,
    part_share: f64,
    expected_tokens: usize,
    queued_tokens: usize,
    done_tokens: usize,
}

/// Work under way. It shows no progress of its own, so it counts half until it is finished.
pub(crate) struct Step {
    progress: Arc<Progress>,
    start: Instant,
    tokens: usize,
}

impl Progress {
    /// The time that its steps have taken, summed. Waiting for a turn is not part of it.
    pub fn worked(&self) -> Duration {
        let tally = self.0.lock();
        tally.worked + tally.step_starts.iter().map(Instant::elapsed).sum::<Duration>()
    }

    /// From 0 to 1.
    pub fn share(&self) -> f64 {
        let tally = self.0.lock();
        let all_tokens = tally.expected_tokens.max(tally.queued_tokens).max(1);
        let of_part = (tally.done_tokens as f64 / all_tokens as f64).min(1.0);
        tally.finished_share + tally.part_share * of_part
    }

    /// Ends the current part. The next is `share_of_rest` of what is then left.
    pub fn begin_part(&self, share_of_rest: f64, expected_tokens: usize) {
        let mut tally = self.0.lock();
        tally.finished_share += tally.part_share;
        tally.part_share = (1.0 - tally.finished_share) * share_of_rest;
        (tally.expected_tokens, tally.queued_tokens, tally.done_tokens) = (expected_tokens, 0, 0);
    }

    /// For work that knows how far it is, and has no parts.
    pub fn reach(&self, share: f64) {
        self.0.lock().finished_share = share.min(1.0);
    }

    pub fn expect(&self, tokens: usize) {
        self.0.lock().expected_tokens = tokens;
    }

    pub(crate) fn queue(&self, tokens: usize) {
        self.0.lock().queued_tokens += tokens;
    }

    pub(crate) fn step(self: &Arc<Self>, tokens: usize) -> Step {
        let start = Instant::now();
        let mut tally = self.0.lock();
        tally.step_starts.push(start);
        tally.done_tokens += tokens / 2;
        Step { progress: Arc::clone(self), start, tokens }
    }
}

impl Step {
    /// Returns the time that it took.
    pub fn finish(self) -> Duration {
        self.progress.0.lock().done_tokens += self.tokens.div_ceil(2);
        self.start.elapsed()
    }
}

impl Drop for Step {
    fn drop(&mut self) {
        let mut tally = self.progress.0.lock();
        tally.worked += self.start.elapsed();
        if let Some(index) = tally.step_starts.iter().position(|start| *start == self.start) {
            tally.step_starts.swap_remove(index);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test(start_paused = true)]
    async fn finished_parts_count_whole_and_a_step_that_is_dropped_counts_half() {
        let progress = Arc::new(Progress::default());
        progress.begin_part(0.5, 1_000);
        progress.step(100).finish();
        assert_eq!(progress.share(), 0.05);

        progress.begin_part(1.0, 100);
        progress.queue(400);
        let step = progress.step(200);
        tokio::time::advance(Duration::from_secs(3)).await;
        assert_eq!(progress.worked(), Duration::from_secs(3));
        drop(step);
        tokio::time::advance(Duration::from_secs(3)).await;
        assert_eq!((progress.worked(), progress.share()), (Duration::from_secs(3), 0.625));
    }
}
