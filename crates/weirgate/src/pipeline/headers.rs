//! The `x-ratelimit-*` headers.

use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::Response;

use super::{Policy, Standing};

/// A replica that is down is checked every second, and a store is retried as often.
const UNAVAILABLE_RETRY_SECONDS: u32 = 2;

static REQUEST_HEADERS: [HeaderName; 3] = [
    HeaderName::from_static("x-ratelimit-limit-requests"),
    HeaderName::from_static("x-ratelimit-remaining-requests"),
    HeaderName::from_static("x-ratelimit-reset-requests"),
];
static TOKEN_HEADERS: [HeaderName; 3] = [
    HeaderName::from_static("x-ratelimit-limit-tokens"),
    HeaderName::from_static("x-ratelimit-remaining-tokens"),
    HeaderName::from_static("x-ratelimit-reset-tokens"),
];

impl Standing {
    pub fn stamp(&self, mut response: Response) -> Response {
        let headers = response.headers_mut();
        for (names, reading) in
            [(&REQUEST_HEADERS, Some(self.requests)), (&TOKEN_HEADERS, self.tokens)]
        {
            let Some(reading) = reading else { continue };
            let [limit, remaining, reset] = names;
            headers.insert(limit, reading.per_minute.into());
            headers.insert(remaining, reading.remaining.into());
            let seconds = reading.full_in_ms.div_ceil(1_000);
            let value = match self.terms.policy {
                Policy::Builtin => {
                    HeaderValue::try_from(duration(seconds)).unwrap_or(seconds.into())
                }
                Policy::Engine => seconds.into(),
            };
            headers.insert(reset, value);
        }
        if let Some(pace) = self.terms.pace {
            headers.insert(
                "x-ratelimit-limit-plan-tokens-per-second",
                pace.claim.tokens_per_second.get().into(),
            );
            headers.insert("x-ratelimit-plan-queued-ms", (self.queued.as_millis() as u64).into());
        }
        self.terms.policy.stamp(response)
    }
}

impl Policy {
    pub fn stamp(self, mut response: Response) -> Response {
        if self == Self::Engine && response.status() == StatusCode::SERVICE_UNAVAILABLE {
            response.headers_mut().insert(header::RETRY_AFTER, UNAVAILABLE_RETRY_SECONDS.into());
        }
        response
    }
}

fn duration(seconds: u64) -> String {
    match (seconds / 3_600, seconds / 60 % 60, seconds % 60) {
        (0, 0, seconds) => format!("{seconds}s"),
        (0, minutes, seconds) => format!("{minutes}m{seconds}s"),
        (hours, minutes, seconds) => format!("{hours}h{minutes}m{seconds}s"),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn resets_read_as_durations() {
        assert_eq!(
            [0, 12, 360, 3_600, 3_723].map(super::duration),
            ["0s", "12s", "6m0s", "1h0m0s", "1h2m3s"]
        );
    }
}
