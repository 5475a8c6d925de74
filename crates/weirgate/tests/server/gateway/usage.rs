//! Reading what each kind of engine says that a call used.

use serde_json::{Value, json};

use super::{CHAT, Gateway, Script, chat, events};

const KINDS: [&str; 5] = ["llama.cpp", "vllm", "sglang", "ollama", "openai"];

#[tokio::test]
async fn streams_are_charged_exactly_and_only_a_client_that_asks_sees_usage() {
    for kind in KINDS {
        let deltas = vec![(json!({ "content": "" }), 0), (json!({ "content": "unsplittable" }), 5)];
        let gateway = Gateway::start(kind, "", Script { deltas, ..Script::words(33, 0) }).await;
        for options in [
            None,
            Some(Value::Null),
            Some(json!({ "include_usage": false })),
            Some(json!({ "include_usage": true })),
        ] {
            let mut fields = json!({ "stream": true });
            let asked = options.is_some_and(|options| {
                fields["stream_options"] = options;
                fields["stream_options"]["include_usage"] == true
            });
            let chunks = events(&gateway.chat(fields).await);
            assert_eq!(
                (gateway.last_tokens().await, &gateway.last_call().await["estimated"]),
                ([33, 0, 5], &json!(false)),
                "{kind}"
            );
            let count = |is_match: fn(&Value) -> bool| {
                chunks.iter().filter(|chunk| is_match(chunk)).count()
            };
            assert_eq!(count(|chunk| chunk["choices"] == json!([])), usize::from(asked), "{kind}");
            assert_eq!(count(|chunk| !chunk["usage"].is_null()), usize::from(asked), "{kind}");
            assert_eq!(count(|chunk| chunk["model"] != "smol"), 0);
        }
    }
}

#[tokio::test]
async fn a_chunk_counts_the_tokens_that_it_holds() {
    for (kind, text) in
        [("llama.cpp", "five"), ("vllm", "five"), ("ollama", "one two three four five")]
    {
        let deltas = vec![
            (json!({ "content": "" }), 0),
            (json!({ "content": text }), 5),
            (json!({ "content": "more" }), 1),
        ];
        let gateway =
            Gateway::start(kind, "", Script { deltas, ..Script::words(9, 0) }.stalling(3)).await;
        gateway.hang_up_after(CHAT, &chat(json!({ "stream": true })), "five", 1).await;
        assert_eq!(gateway.last_tokens().await[2], 5, "{kind}");
    }
}

#[tokio::test]
async fn usage_beside_a_choice_is_read_and_missing_usage_is_a_marked_estimate() {
    let stream = "data: {\"choices\":[{\"delta\":{\"content\":\"a\"}}]}\r\n\r\n\
        data: {\"choices\":[{\"delta\":{}}],\"usage\":{\"prompt_tokens\":8,\"completion_tokens\":3}}\r\n\r\ndata: [DONE]";
    for kind in KINDS {
        let gateway = Gateway::start(kind, "", Script::fixed(200, stream)).await;
        gateway.chat(json!({ "stream": true })).await.ok();
        assert_eq!(
            (gateway.last_tokens().await, &gateway.last_call().await["estimated"]),
            ([8, 0, 3], &json!(false))
        );
    }
    let gateway =
        Gateway::start("openai", "", Script { reports_usage: false, ..Script::words(8, 20) }).await;
    for is_stream in [false, true] {
        gateway.chat(json!({ "stream": is_stream })).await.ok();
        assert_eq!(
            (gateway.last_tokens().await[2], &gateway.last_call().await["estimated"]),
            (20, &json!(true))
        );
    }
    assert_eq!(gateway.account().await["usage"]["totals"]["estimated_calls"], 2);
}

#[tokio::test]
async fn several_choices_count_the_prompt_once() {
    for (kind, reported_cached, cached) in
        [("llama.cpp", 80, 80), ("vllm", 80, 80), ("sglang", 160, 100)]
    {
        let gateway = Gateway::start(
            kind,
            "",
            Script { cached: Some(reported_cached), ..Script::words(100, 10) },
        )
        .await;
        gateway.chat(json!({})).await.ok();
        gateway.chat(json!({ "stream": true, "n": 2 })).await.ok();
        assert_eq!(gateway.last_tokens().await, [100, cached, 20], "{kind}");
    }
}

#[tokio::test]
async fn choices_that_llama_cpp_leaves_out_of_its_usage_are_estimated() {
    let choices: Value = (0..3)
        .map(|index| json!({ "index": index, "message": { "content": "a b c d" } }))
        .collect();
    for (reported, first, expected) in [(4, 4, (12, true)), (12, 4, (12, false))] {
        let usage = json!({ "prompt_tokens": 9, "completion_tokens": reported });
        let answer = json!({ "choices": choices, "usage": usage, "timings": { "prompt_n": 9, "predicted_n": first } });
        let gateway = Gateway::start("llama.cpp", "", Script::fixed(200, answer)).await;
        gateway.chat(json!({ "n": 3 })).await.ok();
        assert_eq!(
            (gateway.last_tokens().await[2], gateway.last_call().await["estimated"] == true),
            expected
        );
    }
}

#[tokio::test]
async fn a_broken_stream_ends_in_an_error_event_and_pays_for_what_came() {
    let gateway =
        Gateway::start("vllm", "", Script { dies_after: Some(6), ..Script::words(9, 100) }).await;
    let reply = gateway.chat(json!({ "stream": true })).await;
    assert_eq!(
        (reply.status, &events(&reply).last().unwrap()["error"]["code"]),
        (200, &json!("runner_error"))
    );
    assert_eq!((gateway.last_tokens().await, gateway.tokens_taken().await), ([9, 0, 5], 14));
}

#[tokio::test]
async fn cached_tokens_stay_off_the_minute_and_cost_the_cached_price() {
    let gateway =
        Gateway::start("vllm", "", Script { cached: Some(8_000), ..Script::words(10_000, 100) })
            .await;
    gateway.chat(json!({})).await.ok();
    assert_eq!(
        (gateway.tokens_taken().await, &gateway.last_call().await["cost_usd"]),
        (2_100, &json!("0.0032"))
    );
}

/// An agent needs room for its whole conversation, and spends little.
#[tokio::test]
async fn an_agents_turn_holds_150_000_tokens_and_spends_3_000() {
    let script = Script { cached: Some(150_000), ..Script::words(152_000, 1_000) }.stalling(0);
    let gateway = Gateway::start("sglang", "", script).await.with_token_limit(200_000).await;
    let turn = json!({ "messages": [{ "role": "user", "content": "one ".repeat(152_000) }], "max_tokens": 1_000, "stream": true });
    let running = gateway.spawn_chat(turn.clone());
    gateway.wait_for_requests(1).await;
    assert!((153_000..153_100).contains(&gateway.tokens_taken().await));
    assert_eq!(gateway.chat(turn.clone()).await.status, 429);
    gateway.engine.release();
    running.await.unwrap().ok();
    assert_eq!(gateway.tokens_taken().await, 3_000);
    gateway.chat(turn).await.ok();
}

#[tokio::test]
async fn the_operator_sees_an_engine_that_reports_no_cache_counts() {
    let gateway = Gateway::start("vllm", "", Script { cached: None, ..Script::words(50, 1) }).await;
    let reports =
        async || gateway.server.get("/engines").await["data"][0]["reports_cached_tokens"].clone();
    assert_eq!(reports().await, Value::Null);
    gateway.chat(json!({})).await.ok();
    assert_eq!((gateway.last_tokens().await, reports().await), ([50, 0, 1], json!(false)));
    gateway.engine.play(Script::words(50, 1));
    gateway.chat(json!({})).await.ok();
    assert_eq!(reports().await, true);
}

#[tokio::test]
async fn reasoning_and_tool_calls_are_forwarded_paced_and_charged() {
    let tool_call = json!({ "tool_calls": [{ "index": 0, "function": { "arguments": "hmm" } }] });
    for delta in [json!({ "reasoning": "hmm" }), json!({ "reasoning_content": "hmm" }), tool_call] {
        let script = Script { reports_usage: false, ..Script::of(9, delta, 100) }.stalling(51);
        let gateway = Gateway::start(
            "ollama",
            "[plans.api-small]\ntokens_per_second = 49\ninput_weight = 0",
            script,
        )
        .await;
        let gateway = gateway.for_customer(json!({ "plan": "api-small" }), "").await;
        gateway.hang_up_after(CHAT, &chat(json!({ "stream": true })), "hmm", 50).await;
        assert_eq!(
            (gateway.last_tokens().await[2], &gateway.account().await["pace"]["debt_tokens"]),
            (50, &json!(1))
        );
    }
}

#[tokio::test]
async fn long_tokens_within_the_cap_are_neither_cut_off_nor_overcharged() {
    for token in ["ございます".to_owned(), "-".repeat(64)] {
        let gateway =
            Gateway::start("ollama", "", Script::of(9, json!({ "content": token }), 100)).await;
        let reply = gateway.chat(json!({ "stream": true, "max_tokens": 100 })).await;
        assert_eq!((events(&reply).len(), gateway.last_tokens().await), (102, [9, 0, 100]));
    }
}
