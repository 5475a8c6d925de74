//! Holds at admission, caps, and every way in which a call can end.

use std::time::Duration;

use serde_json::{Value, json};
use weirgate_limits::Scope;

use super::{CHAT, Gateway, Script, chat, events};
use crate::harness::{ENGINE_KEY, eventually, request};

#[tokio::test]
async fn running_calls_hold_their_tokens() {
    let gateway = Gateway::start("vllm", "", Script::words(5, 5).stalling(0))
        .await
        .with_token_limit(100)
        .await;
    let running = gateway.spawn_chat(json!({ "max_tokens": 55 }));
    gateway.wait_for_requests(1).await;
    for _ in 0..50 {
        let refused = gateway.chat(json!({ "max_tokens": 55 })).await;
        assert_eq!(refused.error(), (429, "rate_limited"));
        assert!(refused.message().starts_with("Rate limit reached for tokens on this key."));
        assert_eq!(refused.number("x-ratelimit-remaining-requests"), 4_999);
    }
    gateway.engine.release();
    running.await.unwrap().ok();
    assert_eq!((gateway.engine.requests().len(), gateway.tokens_taken().await), (1, 10));
}

#[tokio::test]
async fn credit_for_one_call_serves_one_of_two() {
    let gateway = Gateway::start("vllm", "", Script::words(5, 5).stalling(0)).await;
    let gateway = gateway.for_customer(json!({}), "0.000025").await;
    let running = gateway.spawn_chat(json!({ "max_tokens": 5 }));
    gateway.wait_for_requests(1).await;
    assert_eq!(gateway.chat(json!({ "max_tokens": 5 })).await.error(), (429, "rate_limited"));
    gateway.engine.release();
    running.await.unwrap().ok();
    let spent = gateway.chat(json!({})).await;
    assert_eq!((spent.error(), spent.header("retry-after")), ((429, "insufficient_quota"), None));
    assert_eq!(gateway.engine.requests().len(), 1);
}

#[tokio::test]
async fn credit_is_held_for_what_a_template_adds_to_the_prompt() {
    let gateway = Gateway::start("vllm", "", Script::words(60, 1).stalling(0)).await;
    let gateway = gateway.for_customer(json!({}), "0.000060").await;
    let running = gateway.spawn_chat(json!({ "max_tokens": 1 }));
    gateway.wait_for_requests(1).await;
    assert_eq!(gateway.chat(json!({ "max_tokens": 1 })).await.error(), (429, "rate_limited"));
    gateway.engine.release();
    running.await.unwrap().ok();
    assert_eq!(gateway.last_tokens().await, [60, 0, 1]);
}

#[tokio::test]
async fn a_hold_larger_than_the_bucket_needs_a_full_one_and_retry_after_is_exact() {
    let gateway =
        Gateway::start("vllm", "", Script::words(5, 16)).await.with_token_limit(600).await;
    let first = gateway.chat(json!({})).await;
    assert_eq!((first.status, first.number("x-ratelimit-remaining-tokens")), (200, 0));
    assert_eq!(gateway.engine.last_body()["max_tokens"], 4_096);
    // 21 tokens come back in 2.1 s.
    assert_eq!(gateway.chat(json!({})).await.number("retry-after"), 3);
    gateway.server.advance(Duration::from_secs(2));
    assert_eq!(gateway.chat(json!({})).await.status, 429);
    gateway.server.advance(Duration::from_secs(1));
    gateway.chat(json!({})).await.ok();
}

#[tokio::test]
async fn an_image_is_held_by_allowance_and_tool_schemas_by_their_tokens() {
    let gateway = Gateway::start("vllm", "", Script::words(5, 1)).await;
    let held = async |fields: Value| {
        let reply = gateway.with_token_limit(50_000).await.chat(fields).await;
        50_000 - reply.number("x-ratelimit-remaining-tokens") - 1
    };
    let image = json!({ "type": "image_url", "image_url": { "url": format!("data:image/png;base64,{}", "QUJD".repeat(700_000)) } });
    let messages = json!([{ "role": "user", "content": [{ "type": "text", "text": "What is this?" }, image] }]);
    assert!((1_500..1_600).contains(&held(json!({ "messages": messages, "max_tokens": 1 })).await));

    // Common tokenizers make about 50 tokens of this tool, so 17,000 of them all.
    let parameters = json!({ "type": "object", "properties": { "path": { "type": "string", "description": "The file to read" } } });
    let tool = json!({ "type": "function", "function": { "name": "read_file", "description": "Reads a file from the disk", "parameters": parameters } });
    assert!(
        (11_300..25_500)
            .contains(&held(json!({ "tools": vec![tool; 340], "max_tokens": 1 })).await)
    );
}

#[tokio::test]
async fn the_engine_gets_the_one_cap_that_was_held_and_nothing_that_reaches_past_it() {
    let gateway = Gateway::start("vllm", "api_key_env = 'KEY'", Script::words(5, 1)).await;
    let body = r#"{"model":"other","max_tokens":1,"max_completion_tokens":1000,"n_predict":-1,"MAX_TOKENS":9,"max_to\u212Aens":9,
        "n_cmpl":9,"priority":-5,"cache_salt":"theirs","id_slot":0,"messages":[],"top_k":1.50,"model":"smol"}"#;
    let mut sent = request(&gateway.key, CHAT, body);
    sent.headers_mut().insert("x-conversation-id", "theirs".try_into().unwrap());
    let reply = gateway.server.send(sent).await;
    assert_eq!(reply.number("x-ratelimit-remaining-tokens"), 100_000_000 - 1_001);
    assert_eq!(reply.ok()["model"], "smol");

    let (_, headers, body) = gateway.engine.requests().remove(0);
    let expected = json!({ "model": "smol.gguf", "messages": [], "top_k": 1.5, "max_tokens": 1_000, "stream": false, "cache_salt": "weirgate-1" });
    assert_eq!(body, expected);
    assert_eq!(
        (headers.get("x-conversation-id"), headers["authorization"].to_str().unwrap()),
        (None, &*format!("Bearer {ENGINE_KEY}"))
    );

    gateway
        .for_customer(json!({}), "1")
        .await
        .chat(json!({ "max_tokens": 99_999, "n": 2 }))
        .await
        .ok();
    let body = gateway.engine.last_body();
    assert_eq!(
        (&body["max_tokens"], &body["n"], &body["cache_salt"]),
        (&json!(4_096), &json!(2), &json!("weirgate-2"))
    );
}

#[tokio::test]
async fn a_cap_that_the_gateway_supplied_never_fails_a_call() {
    for (settings, prompt) in
        [("context_tokens = 1000", 5), ("context_tokens = 1000", 990), ("", 5), ("", 999)]
    {
        let gateway = Gateway::start(
            "vllm",
            settings,
            Script { context: Some(1_000), ..Script::words(prompt, 3) },
        )
        .await;
        gateway.chat(json!({})).await.ok();
        for (_, _, body) in gateway.engine.requests() {
            assert!((1..=4_096).contains(&body["max_tokens"].as_u64().unwrap()));
        }

        let (sent, refused) =
            (gateway.engine.requests().len(), gateway.chat(json!({ "max_tokens": 2_000 })).await);
        assert!(
            refused.status == 400
                && refused.message().starts_with("The maximum context length is 1000")
        );
        assert_eq!(gateway.engine.requests().len(), sent + 1);
    }
}

#[tokio::test]
async fn a_refusal_that_quotes_the_cap_does_not_lift_it() {
    let message = "min_tokens must be less than or equal to max_tokens=4096, got 4097.";
    for kind in ["vllm", "sglang"] {
        let gateway =
            Gateway::start(kind, "", Script::fixed(400, json!({ "message": message }))).await;
        let refused = gateway.chat(json!({ "min_tokens": 4_097 })).await;
        assert_eq!((refused.error(), refused.message()), ((400, "invalid_request"), message));
        assert_eq!(gateway.engine.requests().len(), 1);
    }
}

#[tokio::test]
async fn an_engine_that_ignores_the_cap_is_cut_off() {
    for kind in ["vllm", "ollama"] {
        let gateway = Gateway::start(kind, "", Script::words(5, 1_000).stalling(900)).await;
        let reply = gateway.chat(json!({ "max_tokens": 10, "stream": true })).await;
        let served = reply.body.as_str().unwrap().matches(" word").count() as u64;
        assert_eq!((served, gateway.last_tokens().await[2]), (12, 12));
        assert_eq!(events(&reply).last().unwrap()["choices"][0]["finish_reason"], "length");
        eventually(async || gateway.engine.open_answers() == 0).await;

        let options = json!({ "include_usage": true });
        let reply = gateway
            .chat(json!({ "max_tokens": 10, "stream": true, "stream_options": options }))
            .await;
        let ([input, _, output], last) =
            (gateway.last_tokens().await, events(&reply).pop().unwrap());
        assert_eq!(
            [&last["usage"]["prompt_tokens"], &last["usage"]["completion_tokens"]],
            [input, output]
        );
    }
}

#[tokio::test]
async fn hanging_up_pays_for_the_prompt_and_what_was_served() {
    for kind in ["llama.cpp", "vllm", "sglang"] {
        let gateway = Gateway::start(
            kind,
            "",
            Script { cached: Some(30), ..Script::words(40, 100) }.stalling(60),
        )
        .await;
        // The organization has sent the prompt before, so its cached part is its own.
        gateway.chat(json!({})).await.ok();
        let gateway = gateway.with_key(json!({ "kind": "production" })).await;
        gateway
            .hang_up_after(CHAT, &chat(json!({ "max_tokens": 300, "stream": true })), " word", 10)
            .await;
        assert_eq!(
            (gateway.last_tokens().await, gateway.tokens_taken().await),
            ([40, 30, 10], 20),
            "{kind}"
        );
        let call = gateway.last_call().await;
        assert_eq!(
            (&call["outcome"], &call["estimated"], &call["cost_usd"]),
            (&json!("abandoned"), &json!(false), &json!("0.000053"))
        );
        eventually(async || gateway.engine.open_answers() == 0).await;
    }
}

#[tokio::test]
async fn hanging_up_during_prefill_pays_for_the_prompt_and_closes_the_engines_connection() {
    for is_stream in [false, true] {
        let gateway = Gateway::start("vllm", "", Script::words(5, 300).stalling(0)).await;
        let running = gateway.spawn_chat(json!({ "max_tokens": 300, "stream": is_stream }));
        gateway.wait_for_requests(1).await;
        running.abort();
        gateway.server.app.settled().await;
        let [input, _, output] = gateway.last_tokens().await;
        assert!((3..20).contains(&input) && output == 0 && gateway.tokens_taken().await == input);
        assert_eq!(gateway.last_call().await["estimated"], true);
        eventually(async || gateway.engine.open_answers() == 0).await;
    }
}

#[tokio::test]
async fn a_failure_before_any_output_is_a_real_status_and_costs_only_its_unit() {
    let in_stream = r#"data: {"error":{"code":400,"message":"too long"}}"#;
    let gateway =
        Gateway::start("vllm", "api_key_env = 'KEY'\ntimeout = '1h'", Script::words(0, 0)).await;
    for (spent, (script, error, message)) in (1..).zip([
        (
            Script::fixed(422, json!({ "detail": format!("bad, {ENGINE_KEY}") })),
            (400, "invalid_request"),
            "bad, …",
        ),
        (Script::fixed(200, in_stream), (400, "invalid_request"), "too long"),
        (
            Script::fixed(500, ENGINE_KEY),
            (502, "runner_error"),
            "Inference failed: the engine answered with status 500.",
        ),
        (
            Script::fixed(200, "<html>"),
            (502, "runner_error"),
            "Inference failed: the engine's stream ended early.",
        ),
    ]) {
        gateway.engine.play(script);
        let reply = gateway.chat(json!({ "stream": true })).await;
        assert_eq!((reply.error(), reply.message()), (error, message));
        assert_eq!(reply.number("x-ratelimit-remaining-requests"), 5_000 - spent);
    }
    assert_eq!(
        (gateway.tokens_taken().await, &gateway.account().await["balance_usd"]),
        (0, &json!("10.00"))
    );
    assert_eq!(
        gateway.server.app.gate.limits.read_pool(Scope(1), Default::default()).await.unwrap().held,
        0
    );

    let slow = Gateway::start("vllm", "timeout = '1ms'", Script::words(5, 5).stalling(0)).await;
    assert_eq!(
        (slow.chat(json!({})).await.error(), slow.tokens_taken().await),
        ((502, "runner_error"), 0)
    );
}

#[tokio::test]
async fn streams_whole_answers_and_refusals_all_carry_the_limits() {
    let gateway = Gateway::start("vllm", "", Script::words(5, 1)).await;
    let gateway = gateway.with_key(json!({ "kind": "production", "requests_per_minute": 3 })).await;
    for (fields, status, reset) in [
        (json!({ "stream": true }), 200, 20),
        (json!({ "n": 17 }), 400, 40),
        (json!({}), 200, 60),
        (json!({ "stream": true }), 429, 60),
    ] {
        let reply = gateway.chat(fields).await;
        assert_eq!((reply.status, reply.number("x-ratelimit-reset-requests")), (status, reset));
        assert_eq!(
            (reply.number("x-ratelimit-limit-requests"), reply.number("x-ratelimit-limit-tokens")),
            (3, 100_000_000)
        );
    }
    let unknown = gateway.chat(json!({ "model": "gpt-4o" })).await;
    assert_eq!(
        (unknown.error(), unknown.number("x-ratelimit-limit-requests")),
        ((404, "model_not_found"), 1_000)
    );
}

#[tokio::test]
async fn a_test_key_shares_its_organizations_buckets_and_pays_by_value() {
    let gateway = Gateway::start("vllm", "", Script::words(7, 1))
        .await
        .with_key(json!({ "kind": "test" }))
        .await;
    gateway.account().await;
    assert_eq!(gateway.chat(json!({})).await.number("x-ratelimit-remaining-requests"), 28);
    let account = gateway.account().await;
    assert_eq!(
        (&account["test_tokens_left"], &account["balance_usd"]),
        (&json!(125_000_000 - 11_000 / 40), &json!("10.00"))
    );
}

#[tokio::test]
async fn a_stream_that_cannot_be_recorded_ends_in_an_error_and_is_charged_later() {
    let gateway = Gateway::start("vllm", "", Script::words(5, 5)).await;
    gateway.server.set_disk_full(true).await;
    let reply = gateway.chat(json!({ "stream": true })).await;
    assert_eq!(events(&reply).last().unwrap()["error"]["code"], "model_unavailable");
    let refused = gateway.chat(json!({})).await;
    assert_eq!((refused.error(), refused.number("retry-after")), ((503, "model_unavailable"), 2));
    gateway.server.set_disk_full(false).await;
    gateway.server.app.settled().await;
    assert_eq!(gateway.last_tokens().await, [5, 0, 5]);
}
