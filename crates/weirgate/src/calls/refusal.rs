//! A call that failed, alike whether it was made in this process or over HTTP.

use std::time::Duration;

use weirgate_api::ApiError;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct Refusal {
    pub fault: Fault,
    pub message: String,
    pub retry_after: Option<Duration>,
}

/// What a caller can do about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// Something in this call is wrong, and another may be right.
    Invalid,
    /// It may pass in smaller parts.
    TooLarge,
    /// It will pass after a wait.
    Limited,
    /// The server is busy, starting or gone.
    Unavailable,
    /// The server failed, perhaps only on this input.
    Failed,
    /// The key may not see what it named, or that does not exist.
    Hidden,
    /// Every call would end the same way: a wrong key, or no credit.
    Denied,
}

/// An error reply, or what one would hold.
pub struct ErrorReply<'a> {
    pub status: u16,
    pub code: &'a str,
    pub message: String,
    pub retry_after: Option<&'a str>,
    /// The server says that a retry is of no use.
    pub is_final: bool,
}

impl Refusal {
    pub fn new(fault: Fault, message: impl ToString) -> Self {
        Self { fault, message: message.to_string(), retry_after: None }
    }

    /// Whether other inputs may fare better.
    pub fn is_about_input(&self) -> bool {
        matches!(self.fault, Fault::Invalid | Fault::TooLarge | Fault::Failed)
    }
}

/// The header holds seconds, or a date.
fn wait_of(retry_after: &str) -> Option<Duration> {
    let until_date = || {
        let time = jiff::fmt::rfc2822::parse(retry_after).ok()?.timestamp();
        time.duration_since(jiff::Timestamp::now()).try_into().ok()
    };
    let seconds = retry_after.trim().parse().ok();
    seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).or_else(until_date)
}

impl From<ErrorReply<'_>> for Refusal {
    fn from(ErrorReply { status, code, message, retry_after, is_final }: ErrorReply) -> Self {
        let fault = match status {
            400 if message.starts_with("body: Too big") => Fault::TooLarge,
            400 => Fault::Invalid,
            403 | 404 => Fault::Hidden,
            413 => Fault::TooLarge,
            429 if code == "insufficient_quota" => Fault::Denied,
            429 if is_final => Fault::TooLarge,
            429 => Fault::Limited,
            // The server lacks a program that this kind of file needs.
            503 if is_final => Fault::Invalid,
            408 | 503 | 529 => Fault::Unavailable,
            500.. => Fault::Failed,
            _ => Fault::Denied,
        };
        Self { fault, message, retry_after: retry_after.and_then(wait_of) }
    }
}

impl From<ApiError> for Refusal {
    fn from(error: ApiError) -> Self {
        Self::from(ErrorReply {
            status: error.status(),
            code: error.code(),
            message: error.to_string(),
            retry_after: error.retry_after().as_deref(),
            is_final: error.is_final(),
        })
    }
}
