//! How a request went. It holds no word of a prompt or an answer.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::database::Statement;
use crate::time;

const PREFIX: &str = "req_";
const TIME_DIGITS: usize = 11;
const RANDOM_DIGITS: usize = 13;

#[derive(Clone, Debug, Default, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Trace {
    /// Its `x-request-id`.
    pub request_id: Option<String>,
    /// That of its error, even if a stream had said 200. 499 if the caller left.
    pub status: Option<i64>,
    pub error_code: Option<Cow<'static, str>>,
    /// The wait for a plan's place, a slot or a replica.
    pub queued_ms: Option<i64>,
    /// From its arrival, for a stream.
    pub first_token_ms: Option<i64>,
    /// From its arrival to its end.
    pub duration_ms: Option<i64>,
    /// `builtin`, `engine`, both, or `learnt`.
    pub decided_by: Option<Cow<'static, str>>,
    /// The last that was tried. Only the operator sees it.
    pub replica: Option<String>,
    /// The last failure of a replica. Only the operator sees it.
    pub engine_error: Option<String>,
}

/// It starts with `now`, which tells where among the calls to look for it.
pub fn new_request_id(now: Timestamp) -> String {
    let random = rand::random::<u64>() >> (64 - 4 * RANDOM_DIGITS);
    format!("{PREFIX}{:0TIME_DIGITS$x}{random:0RANDOM_DIGITS$x}", now.as_millisecond())
}

/// `None` if it is no request's id.
pub(crate) fn arrival_of(request_id: &str) -> Option<Timestamp> {
    let digits = request_id.strip_prefix(PREFIX)?;
    let is_whole = digits.len() == TIME_DIGITS + RANDOM_DIGITS;
    let digits =
        Some(digits).filter(|it| is_whole && it.bytes().all(|it| it.is_ascii_hexdigit()))?;
    let milliseconds = i64::from_str_radix(&digits[..TIME_DIGITS], 16).ok()?;
    // A call's id has room for 43 bits of time, and a search looks past this one.
    (milliseconds < 1 << 42).then(|| time::from_ms(milliseconds))
}

impl Trace {
    /// For a call that the server itself could not see through.
    pub fn mark_unavailable(&mut self) {
        (self.status, self.error_code) = (Some(503), Some("model_unavailable".into()));
    }

    /// Binds its fields in their order.
    pub(crate) fn bind<'q>(&self, statement: Statement<'q>) -> Statement<'q> {
        let statement = statement.bind(self.request_id.as_deref()).bind(self.status);
        let statement = statement.bind(self.error_code.as_deref()).bind(self.queued_ms);
        let statement = statement.bind(self.first_token_ms).bind(self.duration_ms);
        let statement = statement.bind(self.decided_by.as_deref()).bind(self.replica.as_deref());
        statement.bind(self.engine_error.as_deref())
    }

    pub(crate) fn read(row: &AnyRow) -> sqlx::Result<Self> {
        let text = |column| row.try_get::<Option<String>, _>(column);
        Ok(Self {
            request_id: text("request_id")?,
            status: row.try_get("status")?,
            error_code: text("error_code")?.map(Cow::Owned),
            queued_ms: row.try_get("queued_ms")?,
            first_token_ms: row.try_get("first_token_ms")?,
            duration_ms: row.try_get("duration_ms")?,
            decided_by: text("decided_by")?.map(Cow::Owned),
            replica: text("replica")?,
            engine_error: text("engine_error")?,
        })
    }
}
