//! Tries a call again, for as long as a server asks or as may help.

use std::cell::Cell;
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::refusal::{Fault, Refusal};

const FIRST_WAIT: Duration = Duration::from_millis(250);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// A command that is asked to wait longer ends, and says so.
const LONGEST_WAIT: Duration = Duration::from_hours(1);

/// Shared by the calls in flight, so that all of them wait when one is told to.
#[derive(Default)]
pub struct Patience {
    not_before: Cell<Option<Instant>>,
}

fn most_retries(refusal: &Refusal) -> u32 {
    match refusal.fault {
        Fault::Limited => 200,
        Fault::Unavailable if refusal.retry_after.is_some() => 20,
        Fault::Unavailable => 6,
        Fault::Failed => 1,
        Fault::Invalid | Fault::TooLarge | Fault::Hidden | Fault::Denied => 0,
    }
}

impl Patience {
    pub async fn persist<Reply>(
        &self,
        call: impl AsyncFn() -> Result<Reply, Refusal>,
    ) -> Result<Reply, Refusal> {
        let (mut retries, mut backoff) = (0, FIRST_WAIT);
        loop {
            while let Some(time) = self.not_before.get().filter(|time| *time > Instant::now()) {
                sleep_until(time).await;
            }
            let refusal = match call().await {
                Err(refusal) if retries < most_retries(&refusal) => refusal,
                ended => return ended,
            };
            let wait = refusal.retry_after.map_or(backoff, |asked| asked.max(FIRST_WAIT));
            if wait > LONGEST_WAIT {
                let message = format!("{refusal} The server asks to wait {} s", wait.as_secs());
                return Err(Refusal::new(Fault::Denied, message));
            }
            self.not_before.set(self.not_before.get().max(Some(Instant::now() + wait)));
            (retries, backoff) = (retries + 1, (backoff * 2).min(LONGEST_BACKOFF));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::super::refusal::ErrorReply;
    use super::*;

    fn refusal(status: u16, code: &str, retry_after: Option<&str>) -> Refusal {
        ErrorReply { status, code, message: String::new(), retry_after, is_final: false }.into()
    }

    /// The second of each attempt, when the first `count` are refused.
    async fn attempts(patience: &Patience, refusal: Refusal, count: usize) -> Vec<u64> {
        let (start, seconds) = (Instant::now(), RefCell::new(Vec::new()));
        let call = async || {
            seconds.borrow_mut().push(start.elapsed().as_secs());
            if seconds.borrow().len() > count { Ok(()) } else { Err(refusal.clone()) }
        };
        let _ = patience.persist(call).await;
        seconds.into_inner()
    }

    #[tokio::test(start_paused = true)]
    async fn every_call_waits_as_long_as_one_was_told_to() {
        let (patience, limited) = (Patience::default(), refusal(429, "rate_limited", Some("40")));
        let both = futures_util::future::join(
            attempts(&patience, limited.clone(), 1),
            attempts(&patience, limited, 0),
        );
        assert_eq!(both.await, (vec![0, 40], vec![40]));
    }

    #[tokio::test(start_paused = true)]
    async fn only_what_may_pass_is_tried_again_and_not_for_ever() {
        for (refusal, expected) in [
            (refusal(529, "overloaded", None), &[0, 0, 0, 1, 3, 7, 15][..]),
            (refusal(429, "insufficient_quota", None), &[0]),
            (refusal(429, "rate_limited", Some("86400")), &[0]),
            (refusal(400, "invalid_request", None), &[0]),
        ] {
            assert_eq!(attempts(&Patience::default(), refusal, usize::MAX).await, expected);
        }
    }
}
