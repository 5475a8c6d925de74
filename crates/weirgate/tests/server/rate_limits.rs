use std::time::Duration;

use serde_json::json;

use crate::harness::Server;

#[tokio::test]
async fn each_tier_has_its_buckets_and_test_keys_have_their_own() {
    let server = Server::start("").await;
    for (tier, requests, tokens) in [
        (1, 1_000, Some("1000000")),
        (2, 5_000, Some("1000000")),
        (3, 5_000, None),
        (4, 10_000, None),
    ] {
        let organization =
            server.organization(json!({ "unmetered": true, "tier_override": tier })).await;
        for (kind, spent) in [("production", 1), ("sail", 2)] {
            let reply = server.ask(&server.key(&organization, kind).await).await;
            assert_eq!(reply.number("x-ratelimit-limit-requests"), requests);
            assert_eq!(reply.number("x-ratelimit-remaining-requests"), requests - spent);
            assert_eq!(reply.header("x-ratelimit-limit-tokens"), tokens);
            assert_eq!(reply.header("x-ratelimit-reset-tokens").is_some(), tokens.is_some());
        }
        let reply = server.ask(&server.key(&organization, "test").await).await;
        let headers = [
            "limit-requests", "remaining-requests", "reset-requests", "limit-tokens",
            "remaining-tokens", "reset-tokens",
        ];
        let values = headers.map(|name| reply.header(&format!("x-ratelimit-{name}")).unwrap());
        assert_eq!(values, ["30", "29", "2s", "500000", "499794", "1s"]);
    }
}

#[tokio::test]
async fn units_are_weighted_and_retry_after_is_exact() {
    let server = Server::start("").await;
    let key = server.key(&server.organization(json!({})).await, "test").await;
    let batch = json!({ "texts": vec!["a"; 8], "statements": ["a", "b", "c"] });
    assert_eq!(
        server.decide(&key, "yes-no", batch.clone()).await.number("x-ratelimit-remaining-requests"),
        6
    );

    server.advance(Duration::from_millis(900));
    let refused = server.decide(&key, "yes-no", batch.clone()).await;
    assert_eq!(refused.error(), (429, "rate_limit_exceeded"));
    assert_eq!(
        refused.message(),
        "Rate limit reached for requests on this organization. Retry after 36s."
    );
    assert_eq!(
        (refused.number("retry-after"), refused.number("x-ratelimit-remaining-requests")),
        (36, 6)
    );
    server.advance(Duration::from_secs(35));
    assert_eq!(server.decide(&key, "yes-no", batch.clone()).await.status, 429);
    server.advance(Duration::from_secs(1));
    server.decide(&key, "yes-no", batch).await.ok();
}

#[tokio::test]
async fn a_batch_that_can_never_fit_is_told_to_split() {
    let server = Server::start("").await;
    let key = server.key(&server.organization(json!({})).await, "test").await;
    let refused =
        server.decide(&key, "yes-no", json!({ "texts": vec!["a"; 32], "statement": "a" })).await;
    assert_eq!(
        (refused.error(), refused.header("x-should-retry")),
        ((429, "rate_limit_exceeded"), Some("false"))
    );
    assert!(refused.message().contains("split the batch"));
}

#[tokio::test]
async fn tokens_may_overdraw_and_their_refusal_spends_no_unit() {
    let server = Server::start("limits.test.tokens_per_minute = 60").await;
    let key = server.key(&server.organization(json!({})).await, "test").await;
    let first = server.ask(&key).await;
    assert_eq!((first.status, first.header("x-ratelimit-reset-tokens")), (200, Some("3m26s")));
    for _ in 0..50 {
        let refused = server.ask(&key).await;
        assert_eq!(
            refused.message(),
            "Rate limit reached for tokens on this organization. Retry after 147s."
        );
        assert_eq!(refused.number("x-ratelimit-remaining-requests"), 29);
    }
    server.call(&key, "GET /v1/models", "").await.ok();
}

#[tokio::test]
async fn invalid_calls_and_gets_spend_a_unit() {
    let server = Server::start("limits.test.requests_per_minute = 3").await;
    let key = server.key(&server.organization(json!({})).await, "test").await;
    let lines = [
        ("GET /v1/models", 200),
        ("GET /v1/nothing", 404),
        ("POST /v1/decision-machine-1/rate", 400),
    ];
    for (spent, (line, status)) in (1..).zip(lines) {
        let reply = server.call(&key, line, "").await;
        assert_eq!(
            (reply.status, reply.number("x-ratelimit-remaining-requests")),
            (status, 3 - spent)
        );
    }
    for (line, _) in lines {
        assert_eq!(server.call(&key, line, "").await.error(), (429, "rate_limit_exceeded"));
    }
}
