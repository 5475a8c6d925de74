//! The request that a task is serving. Its calls and its refusal are recorded under its id.

use std::sync::Arc;

use tokio::time::Instant;
use weirgate_accounts::{Accounts, Key, Refusal};

tokio::task_local! {
    static CURRENT: Arrival;
}

#[derive(Clone)]
pub struct Arrival {
    pub request_id: Arc<str>,
    pub at: Instant,
}

/// An error, as a request's record names it.
pub trait Fault {
    fn status_and_code(&self) -> (u16, &'static str);

    fn cause(&self) -> &'static str {
        self.status_and_code().1
    }
}

impl Arrival {
    /// `None` outside a request, as in a command.
    pub fn current() -> Option<Self> {
        CURRENT.try_with(Self::clone).ok()
    }

    pub fn around<Work: Future>(self, work: Work) -> impl Future<Output = Work::Output> {
        CURRENT.scope(self, work)
    }

    pub(crate) fn elapsed_ms(&self) -> i64 {
        self.at.elapsed().as_millis() as i64
    }
}

pub fn note_refusal(accounts: &Accounts, key: &Key, model: Option<Arc<str>>, error: &impl Fault) {
    let Some(arrival) = Arrival::current() else { return };
    let ((status, error_code), cause) = (error.status_and_code(), error.cause());
    let (request_id, duration_ms) = (arrival.request_id.to_string(), arrival.elapsed_ms());
    accounts
        .note_refusal(key, Refusal { request_id, model, status, error_code, cause, duration_ms });
}
