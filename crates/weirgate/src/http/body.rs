//! Reads a request's body, within bounds on its size, its slowness, and all bodies together.

use std::collections::HashMap;
use std::io::Read;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::http::header;
use axum::http::request::Parts;
use bytes::Bytes;
use http_body_util::BodyExt;
use tokio::time::{Instant, timeout_at};
use weirgate_accounts::Organization;
use weirgate_api::ApiError;
use weirgate_meter::{MemoryShare, Tenant, tenant_of};

use super::buffer::Buffer;
use super::form::form_fields;
use crate::app::App;

/// Small bodies stay outside the budget, so that large ones cannot shut them out.
const UNBUDGETED_BYTES: usize = 64 << 10;
/// Each this many bytes earn a body one more second.
const MIN_BYTES_PER_SECOND: usize = 16 << 10;

fn invalid(problem: &str) -> ApiError {
    ApiError::InvalidRequest(format!("body: {problem}"))
}

fn too_big(max_bytes: usize) -> ApiError {
    let mebibytes = max_bytes as f64 / f64::from(1 << 20);
    invalid(&format!("Too big: expected at most {max_bytes} bytes ({mebibytes:.0} MiB)"))
}

/// A request whose body is still to be read.
pub struct Incoming {
    pub parts: Parts,
    body: Body,
    pub tenant: Tenant,
}

impl Incoming {
    /// `sender` is `None` for the operator.
    pub fn new(request: Request, sender: Option<&Organization>) -> Self {
        let (parts, body) = request.into_parts();
        Self { parts, body, tenant: sender.map_or(0.into(), tenant_of) }
    }

    /// A JSON body's bytes, decompressed.
    pub async fn read(&mut self, app: &App) -> Result<(Bytes, MemoryShare), ApiError> {
        self.read_up_to(app, app.config.limits.body_bytes.get()).await
    }

    pub async fn read_up_to(
        &mut self,
        app: &App,
        max_bytes: usize,
    ) -> Result<(Bytes, MemoryShare), ApiError> {
        self.read_within(app, max_bytes, Buffer::new).await
    }

    pub async fn read_recording(&mut self, app: &App) -> Result<(Vec<u8>, MemoryShare), ApiError> {
        let max_bytes = app.config.limits.audio_bytes.get();
        let (file, memory) = self.read_within(app, max_bytes, Buffer::on_heap).await?;
        Ok((file.into(), memory))
    }

    /// A multipart form, which may hold a recording.
    pub async fn read_form(
        &mut self,
        app: &App,
    ) -> Result<(HashMap<String, Vec<u8>>, MemoryShare), ApiError> {
        self.read_form_within(app, app.config.limits.audio_bytes.get()).await
    }

    pub async fn read_form_within(
        &mut self,
        app: &App,
        max_bytes: usize,
    ) -> Result<(HashMap<String, Vec<u8>>, MemoryShare), ApiError> {
        let boundary = (self.parts.headers.get(header::CONTENT_TYPE))
            .and_then(|value| multer::parse_boundary(value.to_str().ok()?).ok());
        let boundary = boundary.ok_or(ApiError::UnsupportedMediaType(
            "Send multipart/form-data with the audio as the field named file.",
        ))?;
        let (form, memory) = self.read_up_to(app, max_bytes).await?;
        let fields = form_fields(form, boundary).await;
        Ok((fields.map_err(|_| invalid("Invalid multipart form"))?, memory))
    }

    async fn read_within(
        &mut self,
        app: &App,
        max_bytes: usize,
        new_buffer: fn(usize) -> Buffer,
    ) -> Result<(Bytes, MemoryShare), ApiError> {
        let mut share = app.body_budget.share(self.tenant.party());
        let stall = app.config.server.client_timeout;
        let bytes = receive(&mut self.body, max_bytes, stall, &mut share, new_buffer).await?;
        let Some(encoding) = self.parts.headers.get(header::CONTENT_ENCODING).cloned() else {
            return Ok((bytes, share));
        };
        let inflate =
            move || Ok((decompress(encoding.as_bytes(), bytes, max_bytes, &mut share)?, share));
        tokio::task::spawn_blocking(inflate).await.map_err(|_| ApiError::Internal)?
    }
}

fn append(
    buffer: &mut Buffer,
    data: &[u8],
    max_bytes: usize,
    share: &mut MemoryShare,
) -> Result<(), ApiError> {
    let bytes = buffer.length_bytes() + data.len();
    if bytes > max_bytes {
        return Err(too_big(max_bytes));
    }
    let has_room = share.resize(bytes.saturating_sub(UNBUDGETED_BYTES));
    has_room.then(|| buffer.append(data)).flatten().ok_or(ApiError::Overloaded)
}

/// The ceiling and the budget hold for what comes out, too.
fn decompress(
    encoding: &[u8],
    bytes: Bytes,
    max_bytes: usize,
    share: &mut MemoryShare,
) -> Result<Bytes, ApiError> {
    let mut decoder: Box<dyn Read> = match &encoding.to_ascii_lowercase()[..] {
        b"identity" => return Ok(bytes),
        b"gzip" => Box::new(flate2::read::MultiGzDecoder::new(&bytes[..])),
        b"zstd" => {
            Box::new(zstd::Decoder::with_buffer(&bytes[..]).map_err(|_| ApiError::Internal)?)
        }
        _ => return Err(invalid("Invalid content-encoding: expected gzip or zstd")),
    };
    let mut plain = Buffer::new(max_bytes);
    let mut step = vec![0; UNBUDGETED_BYTES];
    loop {
        match decoder.read(&mut step).map_err(|_| invalid("It could not be decompressed"))? {
            0 => return Ok(plain.into_bytes()),
            length => append(&mut plain, &step[..length], max_bytes, share)?,
        }
    }
}

async fn receive(
    body: &mut Body,
    max_bytes: usize,
    stall: Duration,
    share: &mut MemoryShare,
    new_buffer: fn(usize) -> Buffer,
) -> Result<Bytes, ApiError> {
    if body.size_hint().lower() > max_bytes as u64 {
        return Err(too_big(max_bytes));
    }
    let most_bytes =
        body.size_hint().upper().map_or(max_bytes, |bytes| max_bytes.min(bytes as usize));
    let mut bytes = new_buffer(most_bytes);
    let started = Instant::now();
    loop {
        let earned = Duration::from_secs((bytes.length_bytes() / MIN_BYTES_PER_SECOND) as u64);
        let deadline = Instant::now().min(started + earned) + stall;
        let Some(frame) =
            timeout_at(deadline, body.frame()).await.map_err(|_| ApiError::SlowBody)?
        else {
            return Ok(bytes.into_bytes());
        };
        let frame = frame.map_err(|_| invalid("It could not be read to its end"))?;
        let data = frame.data_ref().map_or(&[][..], |data| data);
        append(&mut bytes, data, max_bytes, share)?;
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
        let mut share = weirgate_meter::MemoryBudget::new(0).share(0);
        let read =
            receive(&mut Body::from_stream(drip), 1 << 20, stall, &mut share, Buffer::new).await;
        assert!(matches!(read, Err(ApiError::SlowBody)));
        assert_eq!(started.elapsed(), stall);
    }
}
