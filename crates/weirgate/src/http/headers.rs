//! The headers that the API adds to a response.

use axum::http::{HeaderMap, HeaderName, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use weirgate_api::ApiError;
use weirgate_meter::{Metered, Policy, Standing};

use super::failure::HttpError;

pub const FALLBACK_HEADER: &str = "x-fallback-model";

/// With what each means.
pub const RESPONSE_HEADERS: [(&str, &str); 17] = [
    ("x-request-id", "Names the request in the console and in the server's log."),
    (FALLBACK_HEADER, "The fallback whose answer or error this is."),
    ("x-ratelimit-limit-requests", "Request units a minute."),
    ("x-ratelimit-remaining-requests", "Request units left."),
    (
        "x-ratelimit-reset-requests",
        "Time until they are full: `6m0s`, or seconds on engine models.",
    ),
    ("x-ratelimit-limit-tokens", "Tokens a minute. Absent without a token limit."),
    ("x-ratelimit-remaining-tokens", "Tokens left."),
    ("x-ratelimit-reset-tokens", "Time until they are full."),
    ("x-ratelimit-limit-plan-tokens-per-second", "The pace, on an API plan."),
    ("x-ratelimit-plan-queued-ms", "The wait for one of the plan's places."),
    ("x-input-chars", "The length of the text."),
    ("x-input-tokens", "The tokens that a built-in model billed."),
    ("x-inference-ms", "The time of its model calls, summed."),
    ("x-decided-by", "`builtin`, `engine`, both, or `learnt`."),
    ("x-typesafe-request-id", "The request's id, on systemone."),
    ("retry-after", "Seconds until a retry can succeed."),
    ("x-should-retry", "`false` where a retry cannot help."),
];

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

pub fn respond<Reply: IntoResponse>(metered: Metered<Reply, ApiError>) -> Response {
    stamp(metered.result.map_err(HttpError).into_response(), metered.policy, metered.standing)
}

pub fn stamp(mut response: Response, policy: Policy, standing: Option<Standing>) -> Response {
    if policy == Policy::Engine && response.status() == StatusCode::SERVICE_UNAVAILABLE {
        response.headers_mut().insert(header::RETRY_AFTER, UNAVAILABLE_RETRY_SECONDS.into());
    }
    if let Some(standing) = standing {
        add_limits(response.headers_mut(), &standing);
    }
    response
}

fn add_limits(headers: &mut HeaderMap, standing: &Standing) {
    // With the request's id, and without growing twice.
    headers.reserve(REQUEST_HEADERS.len() + TOKEN_HEADERS.len() + 4);
    for (names, reading) in
        [(&REQUEST_HEADERS, Some(standing.requests)), (&TOKEN_HEADERS, standing.tokens)]
    {
        let Some(reading) = reading else { continue };
        let [limit, remaining, reset] = names;
        headers.insert(limit, reading.per_minute.into());
        headers.insert(remaining, reading.remaining.into());
        let seconds = reading.full_in_ms.div_ceil(1_000);
        let value = match standing.terms.policy {
            Policy::Builtin => HeaderValue::try_from(duration(seconds)).unwrap_or(seconds.into()),
            Policy::Engine => seconds.into(),
        };
        headers.insert(reset, value);
    }
    if let Some(pace) = standing.terms.pace {
        headers.insert(
            "x-ratelimit-limit-plan-tokens-per-second",
            pace.claim.tokens_per_second.get().into(),
        );
        headers.insert("x-ratelimit-plan-queued-ms", (standing.queued.as_millis() as u64).into());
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
