//! Plans, through the server. The pace itself is tested in the `limits` crate.

use std::time::Duration;

use serde_json::json;

use super::{CHAT, Gateway, Script, chat};
use crate::harness::{DAY, eventually, request};

async fn on_plan(settings: &str, script: Script) -> Gateway {
    let gateway = Gateway::start("vllm", settings, script).await;
    gateway.for_customer(json!({ "plan": "api-small", "plan_until": "2027-03-11" }), "").await
}

async fn wait_for(gateway: &Gateway, field: &str, count: u64) {
    eventually(async || {
        gateway.server.advance(Duration::from_millis(60));
        gateway.account().await["pace"][field] == count
    })
    .await;
}

#[tokio::test]
async fn a_plan_needs_no_credit_has_no_token_limit_and_ends() {
    let gateway = on_plan("", Script { cached: Some(1_000), ..Script::words(4_000, 10) }).await;
    let reply = gateway.chat(json!({ "stream": true })).await;
    assert_eq!(
        (
            reply.number("x-ratelimit-limit-plan-tokens-per-second"),
            reply.number("x-ratelimit-plan-queued-ms")
        ),
        (25, 0)
    );
    assert_eq!(
        (reply.header("x-ratelimit-limit-tokens"), reply.number("x-ratelimit-limit-requests")),
        (None, 5_000)
    );
    assert_eq!(
        (gateway.last_tokens().await, &gateway.last_call().await["cost_usd"]),
        ([4_000, 1_000, 10], &json!("0.00"))
    );
    assert_eq!(gateway.account().await["pace"]["debt_tokens"], 10 + 990 - 25);

    gateway.server.advance(DAY);
    assert_eq!(gateway.chat(json!({})).await.error(), (403, "production_access_disabled"));
}

#[tokio::test]
async fn a_new_call_waits_out_the_debt_in_its_place_and_pays_nothing_if_it_leaves() {
    let gateway = on_plan("", Script::words(1_000_000, 1)).await;
    gateway.chat(json!({})).await.ok();
    let waiting = gateway.spawn_chat(json!({}));
    wait_for(&gateway, "running_requests", 1).await;
    waiting.abort();
    gateway.server.app.settled().await;
    assert_eq!((gateway.engine.requests().len(), gateway.last_tokens().await), (1, [0, 0, 0]));
}

#[tokio::test]
async fn the_debt_of_an_estimated_prompt_is_at_most_a_minute() {
    let gateway = on_plan("", Script { reports_usage: false, ..Script::words(0, 25) }).await;
    gateway
        .chat(json!({ "messages": [{ "role": "user", "content": "one ".repeat(50_000) }] }))
        .await
        .ok();
    assert_eq!(gateway.account().await["pace"]["debt_tokens"], 60 * 25);
}

#[tokio::test]
async fn a_slow_pace_frees_the_engine_and_what_was_read_ahead_is_not_charged() {
    for is_stream in [true, false] {
        let gateway =
            on_plan("[plans.api-small]\ntokens_per_second = 1", Script::words(9, 500)).await;
        let running = gateway.spawn_chat(json!({ "stream": is_stream }));
        gateway.wait_for_requests(1).await;
        let replica =
            async || gateway.server.get("/engines").await["data"][0]["replicas"][0].clone();
        eventually(async || replica().await["running_requests"] == 0).await;
        assert!(!running.is_finished());
        running.abort();
        gateway.server.app.settled().await;
        let [input, _, output] = gateway.last_tokens().await;
        assert!(input == 9 && output < if is_stream { 50 } else { 1 }, "{input} and {output}");
    }
}

#[tokio::test]
async fn a_call_that_is_cancelled_anywhere_gives_up_its_place() {
    let gateway = on_plan(
        "[plans.api-small]\nconcurrency = 1\nqueue_length = 2",
        Script::words(1, 5).stalling(2),
    )
    .await;
    gateway.hang_up_after(CHAT, &chat(json!({ "stream": true })), " word", 1).await;
    gateway.engine.play(Script::words(1, 5).stalling(0));
    let whole = gateway.spawn_chat(json!({}));
    gateway.wait_for_requests(2).await;
    let abandoned = gateway.spawn_chat(json!({}));
    wait_for(&gateway, "queued_requests", 1).await;
    let patient = gateway.spawn_chat(json!({}));
    wait_for(&gateway, "queued_requests", 2).await;
    let overflow = gateway.chat(json!({})).await;
    assert_eq!((overflow.error(), overflow.number("retry-after")), ((429, "rate_limited"), 1));

    abandoned.abort();
    wait_for(&gateway, "queued_requests", 1).await;
    gateway.engine.play(Script::words(1, 5));
    whole.abort();
    patient.await.unwrap().ok();
    let account = gateway.account().await;
    assert_eq!(
        (&account["pace"]["running_requests"], &account["usage"]["totals"]["calls"]),
        (&json!(0), &json!(3))
    );
}

#[tokio::test]
async fn eight_run_at_once_and_a_wait_that_times_out_spends_nothing() {
    let gateway =
        on_plan("[plans.api-small]\nqueue_wait = '5ms'", Script::words(1, 2).stalling(1)).await;
    let mut streams = Vec::new();
    for _ in 0..8 {
        streams.push(
            gateway
                .server
                .respond(request(&gateway.key, CHAT, chat(json!({ "stream": true })).to_string()))
                .await,
        );
    }
    let ninth = gateway.chat(json!({ "stream": true })).await;
    assert_eq!(
        (ninth.error(), ninth.number("x-ratelimit-remaining-requests")),
        ((429, "rate_limited"), 4_992)
    );
    assert!(
        ninth.number("x-ratelimit-plan-queued-ms") >= 5 && gateway.engine.requests().len() == 8
    );
}

#[tokio::test]
async fn sail_keys_and_uncovered_models_stay_off_the_plan() {
    let gateway = Gateway::start(
        "vllm",
        "[plans.other]\ntokens_per_second = 9\nmodels = ['large']",
        Script::words(9, 1),
    )
    .await;
    for (settings, kind, cost) in [
        (json!({ "plan": "api-small", "sail": true }), "sail", "0.00"),
        (json!({ "plan": "api-small" }), "sail", "0.000013"),
        (json!({ "plan": "other", "sail": true }), "production", "0.000013"),
    ] {
        let customer =
            gateway.for_customer(settings, "1").await.with_key(json!({ "kind": kind })).await;
        let reply = customer.chat(json!({})).await;
        assert_eq!(reply.header("x-ratelimit-limit-plan-tokens-per-second"), None);
        assert_eq!(reply.header("x-ratelimit-limit-tokens").is_none(), cost == "0.00");
        assert_eq!(customer.last_call().await["cost_usd"], cost);
    }
}
