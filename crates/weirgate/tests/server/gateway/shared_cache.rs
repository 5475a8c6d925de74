//! Where all callers share the engine's cache, only an organization's own prompts count as cached.

use serde_json::{Value, json};

use super::dialects::exchanges;
use super::{Gateway, Script};

/// The engine has all of the prompt but its last token in its cache.
async fn cached_of(customer: &Gateway, prompt_tokens: u64, messages: Value) -> u64 {
    customer
        .engine
        .play(Script { cached: Some(prompt_tokens - 1), ..Script::words(prompt_tokens, 1) });
    let shown = customer.chat(json!({ "messages": messages })).await.ok();
    let billed = customer.last_tokens().await[1];
    assert_eq!(shown["usage"]["prompt_tokens_details"]["cached_tokens"], billed);
    billed
}

fn said(role: &str, text: &str) -> Value {
    json!({ "role": role, "content": text })
}

#[tokio::test]
async fn no_route_shows_or_bills_what_another_organization_sent() {
    for kind in ["llama.cpp", "ollama"] {
        let gateway = Gateway::start(kind, "", Script::words(0, 0)).await;
        for (line, mut request, answer) in exchanges() {
            let timings = r#""timings":{"cache_n":80,"prompt_n":20,"predicted_n":7,"prompt_ms":10.0,"prompt_per_second":2000.0},"choices""#;
            let answer = answer.replace(r#""choices""#, timings).replace(
                r#""usage":{"output_tokens":7}"#,
                r#""usage":{"input_tokens":20,"cache_read_input_tokens":80,"output_tokens":7}"#,
            );
            let starts_with_a_guess = kind == "ollama" && answer.contains("message_start");
            let answer = match starts_with_a_guess {
                true => answer.replacen(r#""cache_read_input_tokens":80,"#, "", 1),
                false => answer,
            };
            gateway.engine.play(Script::fixed(200, answer));
            request["stream_options"] = json!({ "include_usage": true });
            let customer = gateway.for_customer(json!({}), "1").await;
            let first = customer.post(line, &request).await.ok().to_string();
            assert!(!first.contains(":80") && !first.contains(":2000"), "{first}");
            assert_eq!(customer.last_tokens().await, [100, 0, 7], "{kind} {line} {request}");

            assert!(customer.post(line, &request).await.ok().to_string().contains(":80"));
            assert_eq!(customer.last_tokens().await, [100, 80, 7], "{kind} {line} {request}");
        }
    }
}

#[tokio::test]
async fn a_conversation_keeps_its_discount_while_its_cache_markers_move() {
    let gateway = Gateway::start("llama.cpp", "", Script::words(0, 0)).await;
    let marked = |mut part: Value| {
        part["cache_control"] = json!({ "type": "ephemeral" });
        json!({ "role": "user", "content": [part] })
    };
    let result = json!({ "type": "tool_result", "content": "done" });
    let first = json!([marked(json!({ "type": "text", "text": "Fix it." }))]);
    assert_eq!(cached_of(&gateway, 100, first).await, 0);
    let mut turns = vec![said("user", "Fix it."), said("assistant", &"word ".repeat(200))];
    let second: Value = turns.iter().cloned().chain([marked(result.clone())]).collect();
    assert_eq!(cached_of(&gateway, 320, second).await, 100);
    turns.extend([json!({ "role": "user", "content": [result] }), said("user", &"a ".repeat(500))]);
    assert_eq!(cached_of(&gateway, 830, turns.into()).await, 320);
}

/// A word is a token here, and a message's template takes 4.
#[tokio::test]
async fn a_shared_beginning_counts_and_never_covers_a_guess_after_it() {
    let gateway = Gateway::start("llama.cpp", "", Script::words(0, 0)).await;
    let rules = said("system", &"word ".repeat(1_000));
    cached_of(&gateway, 1_012, json!([rules, said("user", "What is the time?")])).await;
    let long = json!([rules, said("user", &"guess ".repeat(3_000))]);
    assert!((990..=1_008).contains(&cached_of(&gateway, 4_008, long).await));

    let text = "text ".repeat(1_000);
    cached_of(&gateway, 1_008, json!([said("user", &format!("{text}Is it about cats?"))])).await;
    let second = json!([said("user", &format!("{text}Does it name a city?"))]);
    assert!((900..=1_004).contains(&cached_of(&gateway, 1_009, second).await));

    // A small file can take many tokens, and they must not widen the margin.
    let picture = json!({ "image_url": { "url": "data:image/png;base64,QUJD" } });
    let guess =
        json!({ "role": "user", "content": [{ "type": "text", "text": "guess" }, picture] });
    assert!(cached_of(&gateway, 3_000, json!([rules, guess])).await <= 1_008);
}
