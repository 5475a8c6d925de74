//! Reads a request's body, within bounds on its size, its slowness, and all bodies together.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout_at};

use super::budget::{Budget, BudgetShare};
use crate::error::ApiError;

/// The memory that large bodies may take together.
pub const BODY_BUDGET_BYTES: usize = 1 << 30;
/// Small bodies stay outside the budget, so that large ones cannot shut them out.
const UNBUDGETED_BYTES: usize = 64 << 10;
/// Each this many bytes earn a body one more second.
const MIN_BYTES_PER_SECOND: usize = 16 << 10;

pub async fn read_body(
    mut body: Body,
    max_bytes: usize,
    stall: Duration,
    budget: &Budget,
) -> Result<(Vec<u8>, BudgetShare), ApiError> {
    let too_big = || {
        let mebibytes = max_bytes as f64 / f64::from(1 << 20);
        ApiError::InvalidRequest(format!(
            "body: Too big: expected at most {max_bytes} bytes ({mebibytes:.0} MiB)"
        ))
    };
    if body.size_hint().lower() > max_bytes as u64 {
        return Err(too_big());
    }
    let (mut bytes, mut share, started) = (Vec::new(), BudgetShare::default(), Instant::now());
    loop {
        let earned = Duration::from_secs((bytes.len() / MIN_BYTES_PER_SECOND) as u64);
        let deadline = Instant::now().min(started + earned) + stall;
        let Some(frame) =
            timeout_at(deadline, body.frame()).await.map_err(|_| ApiError::SlowBody)?
        else {
            return Ok((bytes, share));
        };
        let frame = frame.map_err(|_| {
            ApiError::InvalidRequest("body: It could not be read to its end".to_owned())
        })?;
        let data = frame.data_ref().map_or(&[][..], |data| data);
        if bytes.len() + data.len() > max_bytes {
            return Err(too_big());
        }
        if !share.resize(budget, (bytes.len() + data.len()).saturating_sub(UNBUDGETED_BYTES)) {
            return Err(ApiError::Overloaded);
        }
        bytes.extend_from_slice(data);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::StreamExt;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_body_that_trickles_times_out() {
        let drip = futures_util::stream::repeat(()).then(|()| async {
            tokio::time::sleep(Duration::from_secs(7)).await;
            Ok::<_, std::io::Error>("x")
        });
        let (started, stall) = (Instant::now(), Duration::from_secs(30));
        let read = read_body(Body::from_stream(drip), 1 << 20, stall, &Budget::new(0)).await;
        assert!(matches!(read, Err(ApiError::SlowBody)));
        assert_eq!(started.elapsed(), stall);
    }
}
