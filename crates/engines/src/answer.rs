//! An engine's answer, whole or as events, counted as it is read.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use hyper::body::Incoming;

use crate::client::{next_bytes, read_text};
use crate::dialect::{Part, Reading};
use crate::mould::Mould;
use crate::replicas::Lease;
use crate::sse::{self, Decoder, Frame};
use crate::tally::Tally;
use crate::{Counts, Dialect, Engine, EngineError};

const MAX_JOINED_BYTES: usize = 8 << 10;
const MAX_WHOLE_BYTES: usize = 128 << 20;
const NO_ANSWER: EngineError = EngineError::Broken("the engine's reply is no answer");
/// How many events may come before the first that belongs to an answer.
const MAX_PREFACE_EVENTS: usize = 16;
/// Reading a body to its end lets the connection be used again.
const BODY_END_WAIT: Duration = Duration::from_millis(20);

pub struct Whole {
    pub body: Bytes,
    pub counts: Counts,
}

impl Whole {
    pub(crate) async fn read(
        Counter { engine, dialect, mut tally, .. }: Counter,
        body: Incoming,
        _lease: Lease,
    ) -> Result<Self, EngineError> {
        let text = read_text(body, MAX_WHOLE_BYTES, engine.settings.timeout).await?;
        let reading = dialect.read(&text, Part::Whole, &mut tally);
        let reading =
            reading.map_err(|_| EngineError::Broken("the engine's answer could not be read"))?;
        if let Some(error) = reading.error {
            return Err(engine.reported_failure(error.get()));
        } else if !tally.has_answer {
            return Err(NO_ANSWER);
        }
        engine.note_cached_counts(&tally);
        let body = match reading.rewrite(&text, &engine.quoted_model, &tally) {
            Cow::Owned(edited) => edited,
            Cow::Borrowed(_) => text,
        };
        let counts = if dialect.uses_tokens() { tally.counts() } else { Counts::default() };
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
    /// `None` once the engine has sent everything.
    source: Option<(Incoming, Lease)>,
    decoder: Decoder,
    counter: Counter,
    /// An event that is read, and not yet returned.
    ready: Option<Event>,
    /// Likewise an error.
    failure: Option<EngineError>,
}

impl EventStream {
    pub(crate) async fn open(
        counter: Counter,
        body: Incoming,
        lease: Lease,
    ) -> Result<Self, EngineError> {
        let source = Some((body, lease));
        let decoder = Decoder::default();
        let mut stream = Self { source, decoder, counter, ready: None, failure: None };
        let mut preface = Vec::new();
        for _ in 0..MAX_PREFACE_EVENTS {
            let mut event = stream.next().await?;
            if stream.counter.tally.has_answer {
                event.bytes.splice(..0, preface);
                stream.ready = Some(event);
                return Ok(stream);
            } else if event.is_last {
                break;
            }
            preface.append(&mut event.bytes);
        }
        Err(NO_ANSWER)
    }

    /// Adds to `event` those that have arrived with it, so that they travel as one write.
    pub fn join_arrived(&mut self, event: &mut Event) {
        if event.is_last || self.ready.is_some() || self.failure.is_some() {
            return;
        }
        event.bytes.reserve(self.decoder.unread_bytes().min(MAX_JOINED_BYTES));
        while event.bytes.len() < MAX_JOINED_BYTES && self.ready.is_none() {
            let read = self
                .decoder
                .next()
                .and_then(|frame| frame.map(|frame| self.counter.add(frame, event)).transpose());
            match read {
                Ok(None) => return,
                Ok(Some(last)) => self.ready = last,
                Err(error) => return self.failure = Some(error),
            }
        }
    }

    /// Whether the next event is the last, and has arrived.
    pub fn is_ending(&self) -> bool {
        self.ready.as_ref().is_some_and(|event| event.is_last)
    }

    /// Safe to cancel. Do not call it after the last event or an error.
    pub async fn next(&mut self) -> Result<Event, EngineError> {
        self.failure.take().map_or(Ok(()), Err)?;
        loop {
            if self.is_ending() {
                if let Some((body, _)) = self.source.as_mut().filter(|_| !self.counter.is_cut_off) {
                    let _ = next_bytes(body, BODY_END_WAIT).await;
                }
                self.source = None;
            }
            if let Some(event) = self.ready.take() {
                return Ok(event);
            }
            let counts = self.counter.tally.counts();
            let mut event = Event { bytes: Vec::new(), counts, is_last: false };
            if let Some(frame) = self.decoder.next()? {
                match self.counter.add(frame, &mut event) {
                    Ok(last) => self.ready = Some(last.unwrap_or(event)),
                    Err(error) if event.counts == counts => return Err(error),
                    Err(error) => {
                        self.failure = Some(error);
                        return Ok(event);
                    }
                }
            } else if let Some((body, _)) = &mut self.source {
                match next_bytes(body, self.counter.engine.settings.timeout).await? {
                    Some(bytes) => self.decoder.push(&bytes),
                    None => {
                        self.source = None;
                        self.decoder.push_end();
                    }
                }
            } else if self.counter.tally.has_finished {
                return Ok(Event { is_last: true, ..event });
            } else {
                return Err(EngineError::Broken("the engine's stream ended early"));
            }
        }
    }
}

/// What reading one answer needs to know of its call.
pub(crate) struct Counter {
    pub engine: Arc<Engine>,
    pub dialect: &'static dyn Dialect,
    /// How a stream's events are read.
    pub part: Part,
    pub tally: Tally,
    pub is_cut_off: bool,
    pub mould: Option<Mould>,
}

impl Counter {
    /// Also returns the event as the caller should see it.
    fn count<'a>(&mut self, data: &'a str) -> Result<(Reading<'a>, Cow<'a, str>), EngineError> {
        if let Some(mould) = &self.mould
            && let Some((text, shown)) = mould.fit(data)
        {
            self.tally.add_text(mould.choice, text);
            return Ok((Reading { has_output: true, ..Reading::default() }, shown));
        }
        // What cannot be counted is not served.
        let reading = self.dialect.read(data, self.part, &mut self.tally);
        let reading = reading
            .map_err(|_| EngineError::Broken("the engine sent an event that could not be read"))?;
        let shown = reading.rewrite(data, &self.engine.quoted_model, &self.tally);
        self.mould = reading.only_text.and_then(|(at, text)| Mould::of(data, &shown, at, text));
        Ok((reading, shown))
    }

    /// Counts a frame and adds it to `event`. The last one is returned as an event of its own.
    fn add(
        &mut self,
        Frame { name, data }: &Frame,
        event: &mut Event,
    ) -> Result<Option<Event>, EngineError> {
        let (reading, shown) = self.count(data)?;
        if let Some(error) =
            reading.error.map(|error| error.get()).or((name == "error").then_some(data))
        {
            // A failure may bring the usage of what was served before it.
            if event.counts.output > 0 {
                event.counts = self.tally.counts();
            }
            return Err(self.engine.reported_failure(error));
        }
        if reading.has_output && self.tally.is_over_cap() {
            self.is_cut_off = true;
            let bytes = self.dialect.cut_off(&shown, self.part, &self.tally, event.counts);
            return Ok(Some(Event { bytes, counts: event.counts, is_last: true }));
        }
        if reading.is_last {
            self.engine.note_cached_counts(&self.tally);
            let bytes = if reading.is_unasked { Vec::new() } else { sse::encode(name, &shown) };
            return Ok(Some(Event { bytes, counts: self.tally.counts(), is_last: true }));
        }
        if !reading.is_unasked {
            sse::append(&mut event.bytes, name, &shown);
        }
        event.counts = self.tally.counts();
        Ok(None)
    }
}
