/// The headers that the API adds to its responses, and what they mean.
pub const RESPONSE_HEADERS: [(&str, &str); 16] = [
    ("x-request-id", "Names the request in the server's log."),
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
    ("x-decided-by", "`builtin`, `engine` or both."),
    ("x-typesafe-request-id", "The request's id, on systemone."),
    ("retry-after", "Seconds until a retry can succeed."),
    ("x-should-retry", "`false` where a retry cannot help."),
];
