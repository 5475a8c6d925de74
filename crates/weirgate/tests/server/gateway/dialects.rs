//! Every route, with its own cap, usage and errors.

use axum::http::Request;
use serde_json::{Value, json};

use super::{Gateway, Script, events};

pub fn stream(events: &[Value]) -> String {
    events
        .iter()
        .map(|event| {
            format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default())
        })
        .collect()
}

fn message_events() -> [Value; 4] {
    let usage = json!({ "input_tokens": 20, "cache_read_input_tokens": 80, "output_tokens": 1 });
    [
        json!({ "type": "message_start", "message": { "model": "smol.gguf", "content": [], "usage": usage } }),
        json!({ "type": "content_block_delta", "index": 0, "delta": { "type": "thinking_delta", "thinking": "one two" } }),
        json!({ "type": "message_delta", "delta": { "stop_reason": "end_turn" }, "usage": { "output_tokens": 7 } }),
        json!({ "type": "message_stop" }),
    ]
}

/// Each route's request and answer, whole and streamed. All use 100 tokens, 80 cached, and 7.
pub fn exchanges() -> Vec<(&'static str, Value, String)> {
    let usage = json!({ "prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": { "cached_tokens": 80 } });
    let completion = json!({ "model": "smol.gguf", "choices": [{ "text": "a", "finish_reason": "stop" }], "usage": usage });
    let completion_stream = format!("data: {completion}\n\ndata: [DONE]\n\n");
    let usage = json!({ "input_tokens": 100, "output_tokens": 7, "input_tokens_details": { "cached_tokens": 80 } });
    let response = json!({ "model": "smol.gguf", "output": [], "error": null, "usage": usage });
    let response_events = [
        json!({ "type": "response.output_text.delta", "delta": "a" }),
        json!({ "type": "response.completed", "response": response }),
    ];
    let usage = json!({ "input_tokens": 20, "cache_read_input_tokens": 80, "output_tokens": 7 });
    let message = json!({ "type": "message", "model": "smol.gguf", "content": [{ "type": "text", "text": "a" }], "usage": usage });
    let routes = [
        ("POST /v1/chat/completions", "max_tokens", &completion, completion_stream.clone()),
        ("POST /v1/completions", "max_tokens", &completion, completion_stream),
        ("POST /v1/responses", "max_output_tokens", &response, stream(&response_events)),
        ("POST /v1/messages", "max_tokens", &message, stream(&message_events())),
    ];
    let both = |(line, cap, whole, streamed): (&'static str, &str, &Value, String)| {
        [(false, whole.to_string()), (true, streamed)].map(|(is_stream, answer)| {
            (line, json!({ "model": "smol", cap: 50, "stream": is_stream }), answer)
        })
    };
    routes.into_iter().flat_map(both).collect()
}

#[tokio::test]
async fn no_route_escapes_the_meter() {
    let gateway = Gateway::start("vllm", "", Script::words(0, 0)).await;
    for (line, request, answer) in exchanges() {
        gateway.engine.play(Script::fixed(200, answer));
        let customer = gateway.with_token_limit(60).await;
        let reply = customer.post(line, &request).await;
        assert_eq!(reply.number("x-ratelimit-remaining-tokens"), 9, "{line} {request}");
        let text = reply.ok().to_string();
        assert!(text.contains("smol") && !text.contains("gguf"), "{text}");
        assert_eq!(
            (customer.last_tokens().await, customer.tokens_taken().await),
            ([100, 80, 7], 27),
            "{line} {request}"
        );
        assert_eq!(gateway.engine.requests().pop().unwrap().0, line[5..]);
        assert_eq!(customer.post(line, &request).await.error(), (429, "rate_limited"));
    }

    gateway.engine.play(Script::fixed(
        200,
        json!({ "data": [{ "embedding": [0.5] }], "usage": { "prompt_tokens": 60 } }),
    ));
    let (customer, request) =
        (gateway.with_token_limit(60).await, json!({ "model": "smol", "input": "a" }));
    assert_eq!(
        customer.post("POST /v1/embeddings", &request).await.ok()["data"][0]["embedding"][0],
        0.5
    );
    assert_eq!(
        (customer.last_tokens().await, &gateway.engine.last_body()["max_tokens"]),
        ([60, 0, 0], &Value::Null)
    );
    assert_eq!(customer.post("POST /v1/embeddings", &request).await.status, 429);
}

#[tokio::test]
async fn several_prompts_hold_a_cap_each() {
    let gateway = Gateway::start("vllm", "", Script::words(1, 1)).await;
    for (prompt, choices) in
        [(json!([1, 2, 3]), 2), (json!(["a", "b", "c"]), 6), (json!([[1], [2]]), 4)]
    {
        let request = json!({ "model": "smol", "prompt": prompt, "n": 2, "max_tokens": 1_000 });
        let reply =
            gateway.with_token_limit(10_000).await.post("POST /v1/completions", &request).await;
        assert_eq!((10_000 - reply.number("x-ratelimit-remaining-tokens")) / 1_000, choices);
    }
}

#[tokio::test]
async fn nothing_is_stored_at_the_engine() {
    let gateway = Gateway::start("vllm", "", Script::fixed(200, r#"{"output":[]}"#)).await;
    gateway
        .post("POST /v1/responses", &json!({ "model": "smol", "input": "a", "store": true }))
        .await
        .ok();
    assert_eq!(gateway.engine.last_body()["store"], false);
    let refused = gateway
        .post("POST /v1/responses", &json!({ "model": "smol", "previous_response_id": "resp_1" }))
        .await;
    assert!(refused.status == 400 && refused.message().starts_with("previous_response_id"));
}

#[tokio::test]
async fn only_routes_that_tell_answers_apart_take_n() {
    let gateway = Gateway::start("llama.cpp", "", Script::words(1, 1)).await;
    for path in ["responses", "messages", "embeddings"] {
        let request = json!({ "model": "smol", "input": "a", "n": 4 });
        let refused = gateway.post(&format!("POST /v1/{path}"), &request).await;
        assert!(refused.status == 400 && refused.message().starts_with("n: "), "{refused:?}");
    }
    assert!(gateway.engine.requests().is_empty());
}

#[tokio::test]
async fn a_failed_response_pays_by_its_own_usage() {
    let usage = json!({ "input_tokens": 900, "output_tokens": 30 });
    let response = json!({ "status": "failed", "error": { "message": "broke" }, "usage": usage });
    let failing = [
        json!({ "type": "response.output_text.delta", "delta": "a" }),
        json!({ "type": "response.failed", "response": response }),
    ];
    let gateway = Gateway::start(
        "vllm",
        "[plans.api-small]\ntokens_per_second = 1000\ninput_weight = 0",
        Script::fixed(200, stream(&failing)),
    )
    .await;
    for customer in [&gateway, &gateway.for_customer(json!({ "plan": "api-small" }), "").await] {
        let request = json!({ "model": "smol", "input": "a", "stream": true });
        let seen = events(&customer.post("POST /v1/responses", &request).await);
        assert_eq!(seen[1]["response"]["error"]["code"], "runner_error");
        assert_eq!(customer.last_tokens().await, [900, 0, 30]);
    }
}

#[tokio::test]
async fn what_ollama_says_before_it_has_read_a_prompt_is_an_estimate() {
    let mut started = message_events();
    started[0]["message"]["usage"] = json!({ "input_tokens": 250, "output_tokens": 0 });
    let gateway = Gateway::start("ollama", "", Script::fixed(200, stream(&started[..2]))).await;
    let messages = json!([{ "role": "user", "content": "7".repeat(1_000) }]);
    let request = json!({ "model": "smol", "messages": messages, "stream": true });
    gateway.post("POST /v1/messages", &request).await;
    assert!(gateway.last_tokens().await[0] > 750);
    assert_eq!(gateway.last_call().await["estimated"], true);
}

#[tokio::test]
async fn a_stream_of_many_prompts_that_ends_early_pays_for_each() {
    let chunk = |index: usize| {
        let usage = json!({ "prompt_tokens": 50, "completion_tokens": 1 });
        format!(
            "data: {}\n\n",
            json!({ "choices": [{ "index": index, "text": "a" }], "usage": usage })
        )
    };
    let request =
        json!({ "model": "smol", "prompt": vec!["word ".repeat(30); 100], "stream": true });
    for kind in ["vllm", "sglang"] {
        for (chunks, least, most) in [(100, 5_000, 5_000), (1, 3_000, 5_000)] {
            let script = Script::fixed(200, (0..chunks).map(chunk).collect::<String>());
            let gateway = Gateway::start(kind, "", script).await;
            gateway.post("POST /v1/completions", &request).await;
            assert!((least..=most).contains(&gateway.last_tokens().await[0]), "{kind} {chunks}");
        }
    }
}

#[tokio::test]
async fn counting_tokens_takes_x_api_key_and_costs_one_unit() {
    let gateway =
        Gateway::start("vllm", "", Script::fixed(200, json!({ "input_tokens": 32 }))).await;
    let request = Request::post("/v1/messages/count_tokens?beta=true")
        .header("x-api-key", &gateway.key)
        .header("anthropic-version", "2023-06-01");
    let reply =
        gateway.server.send(request.body(super::chat(json!({})).to_string().into()).unwrap()).await;
    assert_eq!(
        (reply.number("x-ratelimit-remaining-requests"), &reply.body["input_tokens"]),
        (4_999, &json!(32))
    );
    assert_eq!(gateway.last_tokens().await, [0, 0, 0]);
    let (_, headers, _) = gateway.engine.requests().remove(0);
    assert!(headers.contains_key("anthropic-version") && !headers.contains_key("x-api-key"));
}

#[tokio::test]
async fn a_broken_message_stream_ends_in_that_dialects_error() {
    let gateway =
        Gateway::start("vllm", "", Script::fixed(200, stream(&message_events()[..2]))).await;
    let reply =
        gateway.post("POST /v1/messages", &json!({ "model": "smol", "stream": true })).await;
    assert!(reply.body.as_str().unwrap().contains("event: error\n"));
    assert_eq!(
        (&events(&reply)[2]["error"]["type"], gateway.last_tokens().await),
        (&json!("api_error"), [100, 80, 2])
    );
}

#[tokio::test]
async fn a_bad_body_is_refused_before_the_engine() {
    let gateway = Gateway::start("vllm", "", Script::words(1, 1)).await;
    let deep = format!(r#"{{"model":"smol","x":{}{}}}"#, "[".repeat(64), "]".repeat(64));
    for (body, start) in [
        ("[]", "body: Invalid input"),
        ("{", "body: Invalid JSON"),
        ("{}", "model: "),
        (r#"{"model":"smol","max_tokens":0}"#, "max_tokens: "),
        (r#"{"model":"smol","max_tokens":"9"}"#, "max_tokens: "),
        (r#"{"model":"smol","stream":"yes"}"#, "stream: "),
        (&deep, "body: Too deep"),
    ] {
        let reply = gateway.server.call(&gateway.key, super::CHAT, body.to_owned()).await;
        assert!(reply.status == 400 && reply.message().starts_with(start), "{reply:?}");
    }
    assert!(gateway.engine.requests().is_empty());
}
