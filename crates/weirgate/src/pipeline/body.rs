//! Reads a request's body, within bounds on its size, its slowness, and all bodies together.

use std::io::Read;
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

fn too_big(max_bytes: usize) -> ApiError {
    let mebibytes = max_bytes as f64 / f64::from(1 << 20);
    ApiError::InvalidRequest(format!(
        "body: Too big: expected at most {max_bytes} bytes ({mebibytes:.0} MiB)"
    ))
}

/// The ceiling holds for what comes out, too.
pub fn decompress(encoding: &[u8], bytes: Vec<u8>, max_bytes: usize) -> Result<Vec<u8>, ApiError> {
    let invalid = |problem: &str| ApiError::InvalidRequest(format!("body: {problem}"));
    let decoder: Box<dyn Read> = match &encoding.to_ascii_lowercase()[..] {
        b"identity" => return Ok(bytes),
        b"gzip" => Box::new(flate2::read::MultiGzDecoder::new(&bytes[..])),
        b"zstd" => {
            Box::new(zstd::Decoder::with_buffer(&bytes[..]).map_err(|_| ApiError::Internal)?)
        }
        _ => return Err(invalid("Invalid content-encoding: expected gzip or zstd")),
    };
    let mut plain = Vec::new();
    decoder
        .take(max_bytes as u64 + 1)
        .read_to_end(&mut plain)
        .map_err(|_| invalid("It could not be decompressed"))?;
    if plain.len() > max_bytes { Err(too_big(max_bytes)) } else { Ok(plain) }
}

pub async fn read_body(
    mut body: Body,
    max_bytes: usize,
    stall: Duration,
    budget: &Budget,
) -> Result<(Vec<u8>, BudgetShare), ApiError> {
    if body.size_hint().lower() > max_bytes as u64 {
        return Err(too_big(max_bytes));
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
            return Err(too_big(max_bytes));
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
