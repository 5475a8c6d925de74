//! An engine's answer, whole or as events, counted as it is read.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use hyper::body::Incoming;
use serde_json::Value;

use crate::client::{next_bytes, read_text};
use crate::dialect::Part;
use crate::replicas::Lease;
use crate::sse::{self, Decoder, Frame};
use crate::tally::Tally;
use crate::{Call, Counts, Dialect, Engine, EngineError};

const MAX_JOINED_BYTES: usize = 8 << 10;
const MAX_WHOLE_BYTES: usize = 128 << 20;
/// Reading a body to its end lets the connection be used again.
const BODY_END_WAIT: Duration = Duration::from_millis(20);

pub struct Whole {
    pub body: Bytes,
    pub counts: Counts,
}

/// The error for a failure that an engine reported inside a 200.
fn reported_failure(engine: &Engine, error: &str) -> EngineError {
    let json: Value = serde_json::from_str(error).unwrap_or_default();
    let is_refusal = matches!(json["code"].as_u64(), Some(400 | 413 | 422))
        || json["type"] == "invalid_request_error";
    if is_refusal {
        engine.failure(400, error)
    } else {
        EngineError::Broken("the engine reported an error")
    }
}

impl Whole {
    pub(crate) async fn read(
        call: &Call,
        body: Incoming,
        _lease: Lease,
    ) -> Result<Self, EngineError> {
        let (engine, mut tally) = (&call.engine, call.tally());
        let text = read_text(body, MAX_WHOLE_BYTES, engine.settings.timeout).await?;
        let reading = call.dialect().read(&text, Part::Whole, &mut tally);
        let reading =
            reading.map_err(|_| EngineError::Broken("the engine's answer could not be read"))?;
        if let Some(error) = reading.error {
            return Err(reported_failure(engine, error.get()));
        }
        engine.note_cached_counts(&tally);
        let body = match reading.rewrite(&text, &engine.quoted_model) {
            Cow::Owned(edited) => edited,
            Cow::Borrowed(_) => text,
        };
        let counts = if call.dialect().uses_tokens() { tally.counts() } else { Counts::default() };
        Ok(Self { body: body.into(), counts })
    }
}

pub struct Event {
    /// Empty for an event that only the gateway asked for.
    pub bytes: Vec<u8>,
    /// The call's counts, up to and with this event.
    pub counts: Counts,
    pub is_last: bool,
}

/// Dropping it closes the connection, which makes the engine stop.
pub struct EventStream {
    engine: Arc<Engine>,
    dialect: &'static dyn Dialect,
    part: Part,
    /// `None` once the engine has sent everything.
    source: Option<(Incoming, Lease)>,
    decoder: Decoder,
    tally: Tally,
    /// An event that is read, and not yet returned.
    ready: Option<Event>,
    /// Likewise an error.
    failure: Option<EngineError>,
}

impl EventStream {
    pub(crate) async fn open(
        call: &Call,
        body: Incoming,
        lease: Lease,
    ) -> Result<Self, EngineError> {
        let mut stream = Self {
            engine: Arc::clone(&call.engine),
            dialect: call.dialect(),
            part: Part::Event { wants_usage: call.demand.wants_usage },
            source: Some((body, lease)),
            decoder: Decoder::default(),
            tally: call.tally(),
            ready: None,
            failure: None,
        };
        stream.ready = Some(stream.next().await?);
        Ok(stream)
    }

    /// Adds to `event` those that have arrived with it, so that they travel as one write.
    pub fn join_arrived(&mut self, event: &mut Event) {
        while !event.is_last
            && self.ready.is_none()
            && self.failure.is_none()
            && event.bytes.len() < MAX_JOINED_BYTES
        {
            match self
                .decoder
                .next()
                .and_then(|frame| frame.map(|frame| self.read(&frame)).transpose())
            {
                Ok(None) => return,
                Ok(Some(last)) if last.is_last => self.ready = Some(last),
                Ok(Some(next)) => {
                    event.bytes.extend_from_slice(&next.bytes);
                    event.counts = next.counts;
                }
                Err(error) => self.failure = Some(error),
            }
        }
    }

    /// Safe to cancel. Do not call it after the last event or an error.
    pub async fn next(&mut self) -> Result<Event, EngineError> {
        self.failure.take().map_or(Ok(()), Err)?;
        loop {
            if let Some((body, _)) = self
                .source
                .as_mut()
                .filter(|_| self.ready.as_ref().is_some_and(|event| event.is_last))
            {
                let _ = next_bytes(body, BODY_END_WAIT).await;
                self.source = None;
            }
            if let Some(event) = self.ready.take() {
                return Ok(event);
            }
            if let Some(frame) = self.decoder.next()? {
                self.ready = Some(self.read(&frame)?);
            } else if let Some((body, _)) = &mut self.source {
                match next_bytes(body, self.engine.settings.timeout).await? {
                    Some(bytes) => self.decoder.push(&bytes),
                    None => {
                        self.source = None;
                        self.decoder.push_end();
                    }
                }
            } else if self.tally.has_finished {
                return Ok(Event { bytes: Vec::new(), counts: self.tally.counts(), is_last: true });
            } else {
                return Err(EngineError::Broken("the engine's stream ended early"));
            }
        }
    }

    fn read(&mut self, Frame { name, data }: &Frame) -> Result<Event, EngineError> {
        let before = self.tally.counts();
        // What cannot be counted is not served.
        let reading = self.dialect.read(data, self.part, &mut self.tally);
        let reading = reading
            .map_err(|_| EngineError::Broken("the engine sent an event that could not be read"))?;
        if let Some(error) =
            reading.error.map(|error| error.get()).or((name == "error").then_some(data))
        {
            return Err(reported_failure(&self.engine, error));
        }
        let data = reading.rewrite(data, &self.engine.quoted_model);
        if reading.has_output && self.tally.is_over_cap() {
            self.source = None;
            return Ok(Event {
                bytes: self.dialect.cut_off(&data, &self.tally),
                counts: before,
                is_last: true,
            });
        }
        if reading.is_last {
            self.engine.note_cached_counts(&self.tally);
        }
        let bytes = if reading.is_unasked { Vec::new() } else { sse::encode(name, &data) };
        Ok(Event { bytes, counts: self.tally.counts(), is_last: reading.is_last })
    }
}
