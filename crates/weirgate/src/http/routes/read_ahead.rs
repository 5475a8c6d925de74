//! Reads on while an event waits for its pace, so that a slow plan does not pin the engine.

use std::collections::VecDeque;

use weirgate_api::ApiError;
use weirgate_engines::{Counts, EngineError, Event, EventStream};
use weirgate_meter::{MemoryShare, Ticket};

use crate::app::App;

/// One stream may take at most this part of the node's budget for reading ahead.
const READ_AHEAD_SHARES: usize = 16;

pub struct ReadAhead {
    /// `None` once its last event or its error is queued.
    upstream: Option<EventStream>,
    queue: VecDeque<Result<Event, EngineError>>,
    memory: MemoryShare,
    queued_bytes: usize,
    most_bytes: usize,
}

fn memory_bytes(item: &Result<Event, EngineError>) -> usize {
    // The queue may have twice the room that it uses.
    2 * size_of_val(item) + item.as_ref().map_or(0, |event| event.bytes.capacity())
}

impl ReadAhead {
    pub fn new(upstream: EventStream, app: &App, tenant: u64) -> Self {
        let memory = app.read_ahead_budget.share(tenant);
        let most_bytes = app.config.server.read_ahead_bytes / READ_AHEAD_SHARES;
        Self {
            upstream: Some(upstream),
            queue: VecDeque::new(),
            memory,
            queued_bytes: 0,
            most_bytes,
        }
    }

    /// The next event, once its tokens may be sent. They are then owed.
    pub async fn next_paced(&mut self, ticket: &mut Ticket) -> Result<Event, ApiError> {
        if self.queue.is_empty() {
            self.read_one().await;
        }
        let item = self.queue.pop_front().ok_or(ApiError::Internal)?;
        self.queued_bytes -= memory_bytes(&item);
        if self.queue.capacity() > 2 * self.queue.len() + 4 {
            self.queue.shrink_to(self.queue.len() * 3 / 2);
        }
        let mut event =
            item.inspect_err(|error| ticket.trace.engine_error = Some(error.to_string()))?;
        if let Some(upstream) = self.upstream.as_mut().filter(|_| !ticket.is_paced()) {
            upstream.join_arrived(&mut event);
        }
        self.owe(ticket, &event, None);
        if ticket.is_paced() {
            loop {
                let has_room =
                    self.memory.resize(self.queued_bytes) && self.queued_bytes < self.most_bytes;
                tokio::select! {
                    biased;
                    paced = ticket.pace(event.counts.output) => break paced?,
                    () = self.read_one(), if has_room && self.upstream.is_some() => {
                        self.owe(ticket, &event, None);
                    }
                }
            }
        }
        self.owe(ticket, &event, Some(event.counts.output));
        Ok(event)
    }

    /// Whether the last event has arrived. Without a pace it is the next one.
    pub fn is_ending(&self) -> bool {
        self.upstream.as_ref().is_some_and(EventStream::is_ending)
    }

    /// Output is owed as it is served, but the prompt by the best count that has been read.
    fn owe(&self, ticket: &mut Ticket, current: &Event, served_output: Option<u64>) {
        let newest = self.queue.iter().rev().find_map(|item| item.as_ref().ok()).unwrap_or(current);
        let output = served_output.unwrap_or(ticket.owed.output).min(newest.counts.output);
        ticket.owed = Counts {
            output,
            is_output_estimated: current.counts.is_output_estimated,
            ..newest.counts
        };
    }

    /// Safe to cancel.
    async fn read_one(&mut self) {
        let Some(upstream) = &mut self.upstream else { return };
        let item = upstream.next().await;
        if !item.as_ref().is_ok_and(|event| !event.is_last) {
            self.upstream = None;
        }
        self.queued_bytes += memory_bytes(&item);
        self.queue.push_back(item);
    }
}
