//! A request's own examples: how their labels may be spelt, what is refused, and what is billed.

use serde_json::{Value, json};

use crate::harness::Server;

fn tree() -> Value {
    let branch = |own: &str| json!({ "labels": { own: "", "other": "" } });
    json!({ "repair": branch("tap"), "rent": branch("arrears") })
}

/// A request about the text of its only example.
fn body(capability: &str, label: Value) -> Value {
    let mut body = match capability {
        "yes-no" => json!({ "statement": "It is urgent." }),
        "classify" => json!({ "labels": ["Billing", "7"] }),
        "classify-tree" => json!({ "tree": tree() }),
        _ => json!({ "scale": ["low", "middle", "high"] }),
    };
    body["text"] = "The tap drips.".into();
    body["examples"] = json!([{ "text": "the tap  drips.", "label": label }]);
    body
}

#[tokio::test]
async fn a_label_is_spelt_as_in_a_case_file() {
    let server = Server::start("").await;
    let key = server.unmetered_key().await;
    for (capability, label, field, expected) in [
        ("classify", json!(" billing"), "label", json!("Billing")),
        ("classify", json!(7), "label", json!("7")),
        ("yes-no", json!(true), "answer", json!(true)),
        ("yes-no", json!("No"), "answer", json!(false)),
        ("rate", json!(2), "level", json!(2)),
        ("rate", json!("Middle"), "level", json!(1)),
        ("classify-tree", json!("arrears"), "path", json!(["rent", "arrears"])),
        ("classify-tree", json!(["rent", "other"]), "path", json!(["rent", "other"])),
    ] {
        let reply = server.decide(&key, capability, body(capability, label)).await;
        assert_eq!(reply.body[field], expected, "{capability}: {}", reply.body);
        assert_eq!(reply.header("x-decided-by"), Some("learnt"));
    }
}

#[tokio::test]
async fn an_example_that_cannot_be_used_is_named() {
    let server = Server::start("").await;
    let key = server.unmetered_key().await;
    let with = |capability, field: &str, value| {
        let mut body = body(capability, json!(true));
        body[field] = value;
        body
    };
    let mut several = with("yes-no", "statements", json!(["a", "b"]));
    several["statement"] = Value::Null;
    let too_many = vec![json!({ "text": "a", "label": true }); 2_049];
    for (capability, body, message) in [
        (
            "classify",
            body("classify", json!("rent")),
            "examples.0.label: expected one of the labels",
        ),
        ("rate", body("rate", json!(3)), "examples.0.label: expected a level"),
        ("yes-no", body("yes-no", Value::Null), "examples.0.label: expected true or false"),
        (
            "classify-tree",
            body("classify-tree", json!("other")),
            "examples.0.label: expected an array",
        ),
        ("yes-no", with("yes-no", "examples", json!(["a"])), "examples.0: Invalid input"),
        ("yes-no", with("yes-no", "examples", too_many.into()), "examples: Too big"),
        ("yes-no", several, "body: send examples with one statement"),
    ] {
        let reply = server.decide(&key, capability, body).await;
        assert_eq!(reply.error(), (400, "invalid_request"));
        assert!(reply.message().starts_with(message), "{}", reply.message());
    }
}
