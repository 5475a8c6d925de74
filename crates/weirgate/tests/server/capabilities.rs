//! The shapes of results, and the per-call headers.

use std::time::Instant;

use serde_json::json;

use crate::harness::{Server, eventually};

#[tokio::test]
async fn the_form_of_the_request_picks_the_envelope() {
    let server = Server::start("").await;
    let key = server.unmetered_key().await;
    let yes = json!({ "statement": "leak", "answer": true, "probability": 1 });
    let no = json!({ "statement": "leak", "answer": false, "probability": 0 });
    for (request, expected) in [
        (json!({ "text": "a leak", "statement": "leak" }), yes.clone()),
        (
            json!({ "texts": ["a leak", "dry"], "statement": "leak" }),
            json!({ "results": [yes, no] }),
        ),
        (json!({ "text": "dry", "statements": ["leak"] }), json!({ "results": [no] })),
        (
            json!({ "texts": ["dry", "a leak"], "statements": ["leak"] }),
            json!({ "results": [{ "results": [no] }, { "results": [yes] }] }),
        ),
    ] {
        assert_eq!(
            server.decide(&key, "yes-no", request).await.ok().to_string(),
            expected.to_string()
        );
    }
}

#[tokio::test]
async fn classify_and_rate_keep_the_order_and_the_names_of_the_request() {
    let server = Server::start("").await;
    let key = server.unmetered_key().await;
    let labels = json!({ "Z_z": "rent", "a": "leak" });
    let result =
        server.decide(&key, "classify", json!({ "text": "a leak", "labels": labels })).await.ok();
    assert_eq!(
        result.to_string(),
        r#"{"label":"a","probability":1,"confidence":1,"scores":{"Z_z":0,"a":1}}"#
    );

    let result = server
        .decide(&key, "classify", json!({ "text": "x", "labels": { "only": "" } }))
        .await
        .ok();
    assert_eq!(
        result,
        json!({ "label": "only", "probability": 1, "confidence": 1, "scores": { "only": 1 } })
    );

    // Two levels are even, and each gives a twentieth of its half to either neighbour.
    let result = server
        .decide(&key, "rate", json!({ "text": "drip flood", "scale": ["dry", "drip", "flood"] }))
        .await
        .ok();
    assert_eq!(
        result,
        json!({ "score": 1.475, "level": 2, "label": "flood", "confidence": 0.279, "scores": [0.025, 0.475, 0.5] })
    );
}

#[tokio::test]
async fn a_tree_reports_each_level_and_costs_one_unit() {
    let server = Server::start("").await;
    let key = server.unmetered_key().await;
    let tree = json!({ "repair": { "labels": { "boiler": "", "tap": {} } }, "rent": "money" });
    let reply =
        server.decide(&key, "classify-tree", json!({ "text": "my tap", "tree": tree })).await;
    assert_eq!(reply.number("x-ratelimit-remaining-requests"), 9_999);
    let mut result = reply.ok();
    for level in result["levels"].as_array_mut().unwrap() {
        assert!(level.as_object_mut().unwrap().remove("inference_ms").unwrap().is_u64());
    }
    let level = |label: &str, scores, sent: &str| {
        let (input_chars, input_tokens) = (sent.len(), (sent.len() as f64 / 3.8).ceil() as u64);
        json!({ "label": label, "probability": 1, "confidence": 1, "scores": scores, "input_chars": input_chars, "input_tokens": input_tokens })
    };
    let levels = [
        level(
            "repair",
            json!({ "repair": 1, "rent": 0 }),
            r#"{"text":"my tap","labels":{"repair":"","rent":"money"}}"#,
        ),
        level(
            "tap",
            json!({ "boiler": 0, "tap": 1 }),
            r#"{"text":"my tap","labels":{"boiler":"","tap":""}}"#,
        ),
    ];
    assert_eq!(
        result,
        json!({ "path": ["repair", "tap"], "label": "tap", "probability": 1, "confidence": 1, "levels": levels })
    );
}

#[tokio::test]
async fn tokens_count_the_compact_body_in_utf_16() {
    let server = Server::start("").await;
    let key = server.unmetered_key().await;
    // Compact, this is {"texts":["é🙂\n","ab"],"statement":"abcdefg"}: 46 units.
    let body = "\u{feff}{ \"texts\": [\"\\u00e9🙂\\n\", \"ab\"],\r\n \"statement\": \"abcdefg\" }";
    let reply = server.call(&key, "POST /v1/decision-machine-1/yes-no", body).await;
    assert_eq!((reply.number("x-input-chars"), reply.number("x-input-tokens")), (6, 13 + 196));
}

#[tokio::test]
async fn the_inference_time_is_that_of_the_model_calls() {
    let server = Server::start("").await;
    let key = server.unmetered_key().await;
    server.networks.allow(Some(0));
    let sent = Instant::now();
    let asking = server.spawn_ask(&key);
    server.networks.wait_for_calls(1).await;
    // The compute threads have no clock to fake, so the figure is held between two readings.
    let held = Instant::now();
    eventually(async || held.elapsed().as_millis() >= 20).await;
    server.networks.allow(None);
    let inference_ms = asking.await.unwrap().number("x-inference-ms");
    assert!((20..=sent.elapsed().as_millis() as u64).contains(&inference_ms));
}

#[tokio::test]
async fn one_list_of_models_serves_both_clients() {
    let server = Server::start("").await;
    let key = server.unmetered_key().await;
    let list = server.call(&key, "GET /v1/models", "").await.ok();
    assert_eq!([&list["data"][0]["id"], &list["models"][0]["name"]], ["decision-machine-1"; 2]);
    assert_eq!(
        server.call(&key, "GET /v1/models/decision-machine-1", "").await.ok(),
        list["data"][0]
    );
    let unknown = server.call(&key, "GET /v1/models/gpt-4o", "").await;
    assert_eq!(unknown.error(), (404, "model_not_found"));
    assert_eq!(unknown.message(), "Unknown model. Use \"decision-machine-1\".");
}
