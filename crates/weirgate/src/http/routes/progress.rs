//! Keeps a ticket up to date while its call is on the way to an engine.

use tokio::time::Instant;
use weirgate_engines::{Counts, Progress};
use weirgate_meter::Ticket;

/// A client that hangs up pays for its `prompt` only while an engine has it.
pub fn follow(ticket: &mut Ticket, prompt: Counts, started: Instant) -> impl FnMut(Progress) {
    let mut waiting_since = Some(started);
    move |progress| {
        waiting_since.take().inspect(|since| ticket.note_wait(since.elapsed()));
        let trace = &mut ticket.trace;
        match progress {
            Progress::Sent(url) => {
                if let Some((earlier, error)) =
                    trace.replica.as_ref().zip(trace.engine_error.as_mut())
                {
                    *error = format!("{earlier}: {error}");
                }
                trace.replica = Some(url.as_str().to_owned());
                (trace.decided_by, ticket.owed) = (Some("engine".into()), prompt);
            }
            // It shows the kind of failure, and never the engine's words, which may quote a prompt.
            Progress::Failed(error) => {
                trace.engine_error = Some(error.to_string());
                (trace.decided_by, ticket.owed) = (None, Counts::default());
            }
        }
    }
}
