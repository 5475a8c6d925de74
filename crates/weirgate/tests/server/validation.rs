//! Every field limit and ceiling, and the envelope on every refusal.

use axum::body::Body;
use axum::http::Request;
use serde_json::{Value, json};

use crate::harness::Server;

fn names(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("n{index}")).collect()
}

fn described(count: usize) -> Value {
    names(count).into_iter().map(|name| (name, "")).collect()
}

fn nested(levels: usize) -> Value {
    (1..levels).fold(described(2), |below, _| json!({ "a": { "labels": below }, "b": "" }))
}

/// A valid request with some fields replaced; `null` removes one.
fn body(capability: &str, changes: &Value) -> Value {
    let mut body = json!({ "text": "a" });
    match capability {
        "yes-no" => body["statement"] = json!("a"),
        "classify" => body["labels"] = json!(["a", "b"]),
        "classify-tree" => body["tree"] = described(2),
        _ => body["scale"] = json!(["a", "b"]),
    }
    let fields = body.as_object_mut().unwrap();
    fields.extend(changes.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    body
}

async fn assert_refused(capability: &str, cases: &[(Value, &str)]) {
    let server = Server::start("").await;
    let key = server.unmetered_key().await;
    for (changes, message) in cases {
        let reply = server.decide(&key, capability, body(capability, changes)).await;
        assert_eq!((reply.error(), reply.message()), ((400, "invalid_request"), *message));
    }
}

#[tokio::test]
async fn texts_are_checked_on_every_capability() {
    let many = |texts: Value| json!({ "text": null, "texts": texts });
    let cases = [
        (json!({ "text": "" }), "text: Too small: expected string to have >=1 characters"),
        (
            json!({ "text": "🙂".repeat(10_001) }),
            "text: Too big: expected string to have <=20000 characters",
        ),
        (json!({ "text": 5 }), "text: Invalid input: expected string, received number"),
        (json!({ "text": null }), "body: provide text, texts or image"),
        (json!({ "texts": ["a"] }), "body: provide text, texts or image"),
        (many(json!([])), "texts: Too small: expected array to have >=1 items"),
        (many(json!(names(33))), "texts: Too big: expected array to have <=32 items"),
        (
            many(json!(["a", "b".repeat(20_001)])),
            "texts.1: Too big: expected string to have <=20000 characters",
        ),
        (
            json!({ "detail": "huge" }),
            r#"detail: Invalid option: expected one of "low"|"medium"|"high""#,
        ),
        (
            many(json!([1, null, [], {}])),
            "texts.0: Invalid input: expected string, received number; \
             texts.1: Invalid input: expected string, received null; \
             texts.2: Invalid input: expected string, received array",
        ),
    ];
    for capability in ["yes-no", "classify", "classify-tree", "rate"] {
        assert_refused(capability, &cases).await;
    }
}

#[tokio::test]
async fn statements_are_checked() {
    let many = |statements: Value| json!({ "statement": null, "statements": statements });
    let cases = [
        (
            json!({ "statement": "" }),
            "statement: Too small: expected string to have >=1 characters",
        ),
        (json!({ "statement": null }), "body: provide statement or statements, not both"),
        (json!({ "statements": ["a"] }), "body: provide statement or statements, not both"),
        (many(json!(names(33))), "statements: Too big: expected array to have <=32 items"),
        (many(json!([""])), "statements.0: Too small: expected string to have >=1 characters"),
        (
            json!({ "when_true": true }),
            "when_true: Invalid input: expected string, received boolean",
        ),
    ];
    assert_refused("yes-no", &cases).await;
}

#[tokio::test]
async fn labels_and_scales_are_checked() {
    let cases = [
        (json!({ "labels": ["a"] }), "labels: Too small: expected array to have >=2 items"),
        (json!({ "labels": names(65) }), "labels: Too big: expected array to have <=64 items"),
        (
            json!({ "labels": ["a", ""] }),
            "labels.1: Too small: expected string to have >=1 characters",
        ),
        (json!({ "labels": {} }), "labels: Too small: expected object to have >=1 entries"),
        (
            json!({ "labels": described(4_097) }),
            "labels: Too big: expected object to have <=4096 entries",
        ),
        (json!({ "labels": { "": "a" } }), "labels.: Invalid key in record"),
        (json!({ "labels": "a" }), "labels: Invalid input"),
    ];
    assert_refused("classify", &cases).await;
    let cases = [
        (json!({ "scale": ["a"] }), "scale: Too small: expected array to have >=2 items"),
        (json!({ "scale": names(11) }), "scale: Too big: expected array to have <=10 items"),
        (json!({ "scale": null }), "scale: Invalid input: expected array, received undefined"),
    ];
    assert_refused("rate", &cases).await;
}

#[tokio::test]
async fn trees_are_checked() {
    let wide: Value =
        names(64).into_iter().map(|name| (name, json!({ "labels": described(64) }))).collect();
    let too_deep = format!("tree{}: tree is deeper than 8 levels", ".a.labels".repeat(8));
    let cases = [
        (json!({ "tree": described(65) }), "tree: each level needs 2 to 64 labels"),
        (
            json!({ "tree": { "billing": { "labels": described(1) }, "b": "" } }),
            "tree.billing.labels: each level needs 2 to 64 labels",
        ),
        (json!({ "tree": nested(9) }), &too_deep),
        (json!({ "tree": wide }), "tree: Too big: expected tree to have <=4096 labels"),
        (json!({ "tree": { "a": 1, "b": "" } }), "tree.a: Invalid input"),
        (
            json!({ "tree": { "a": described(2), "b": "" } }),
            "tree.a: expected a description, or an object with description or labels",
        ),
    ];
    assert_refused("classify-tree", &cases).await;
}

#[tokio::test]
async fn requests_at_the_limits_are_served() {
    let server = Server::start("").await;
    let key = server.unmetered_key().await;
    for (capability, changes) in [
        (
            "yes-no",
            json!({ "text": "🙂".repeat(10_000), "when_true": "long ".repeat(800), "unknown": 1 }),
        ),
        ("yes-no", json!({ "text": " ", "statement": " ", "when_false": "" })),
        ("classify", json!({ "labels": names(64), "text": null, "texts": names(32) })),
        ("classify", json!({ "labels": described(4_096) })),
        ("classify-tree", json!({ "tree": nested(8) })),
        ("rate", json!({ "scale": names(10) })),
    ] {
        server.decide(&key, capability, body(capability, &changes)).await.ok();
    }
}

#[tokio::test]
async fn bodies_that_are_not_a_request_get_the_envelope() {
    let server = Server::start("").await;
    let key = server.unmetered_key().await;
    for (body, start) in [
        (String::new(), "body: Invalid JSON"),
        ("{\"text\":".to_owned(), "body: Invalid JSON"),
        ("[]".to_owned(), "body: Invalid input: expected object, received array"),
        ("[".repeat(65), "body: Too deep: expected JSON nested at most 64 deep"),
        (
            format!("[{}0]", "0,".repeat(250_000)),
            "body: Too big: expected at most 250000 JSON values",
        ),
        (" ".repeat((16 << 20) + 1), "body: Too big: expected at most 16777216 bytes (16 MiB)"),
    ] {
        let reply = server.call(&key, "POST /v1/decision-machine-1/rate", body).await;
        assert_eq!(reply.error(), (400, "invalid_request"));
        assert!(reply.message().starts_with(start), "{}", reply.message());
    }
}

#[tokio::test]
async fn the_key_is_checked_before_the_route() {
    let server = Server::start("").await;
    let key = server.unmetered_key().await;
    for line in [
        "GET /v1/decision-machine-1/rate",
        "POST /v1/decision-machine-1/guess",
        "PUT /v1/models",
        "GET /v2",
    ] {
        let reply = server.call(&key, line, "").await;
        assert_eq!(reply.error(), (404, "unknown_route"));
        assert!(reply.message().contains("/v1/decision-machine-1/{yes-no|"));
        let reply = server.call("prod_sk-wrong", line, "").await;
        assert_eq!(
            (reply.error(), reply.message()),
            ((401, "invalid_api_key"), "Incorrect API key provided.")
        );
    }
    let models =
        |authorization: String| Request::get("/v1/models").header("authorization", authorization);
    server.send(models(format!("bEaReR {key}")).body(Body::empty()).unwrap()).await.ok();
    let reply = server.send(models(format!("Basic {key}")).body(Body::empty()).unwrap()).await;
    assert_eq!(reply.error(), (401, "missing_api_key"));
    assert_eq!(reply.message(), "Send your key as Authorization: Bearer test_sk-...");
}
