//! Bad bodies, an organization's bounds, and keys that may not.

use serde_json::json;

use super::{TICKETS, examples, taught};
use crate::harness::Server;

#[tokio::test]
async fn a_bad_body_is_refused_with_its_row_and_changes_nothing() {
    let (server, key) = taught("").await;
    let mut unlisted = examples(&TICKETS);
    unlisted["labels"] = json!(["Billing", "login"]);
    for (body, message) in [
        (unlisted, "examples.3.label: \"shipping\" is not one of the labels"),
        (examples(&[]), "examples: Too small"),
        (examples(&[("a", "x"), ("b", " X")]), "labels: a classifier has 2 to 1024 labels"),
        (examples(&[("a", "x"), ("b", " ")]), "examples.1.label: Too small"),
        (json!({ "examples": [{ "text": "a" }] }), "examples.0.label: Invalid input"),
        (json!({ "examples": ["a"] }), "examples.0.text: Invalid input"),
    ] {
        let reply = server.put(&key, body).await;
        assert!(reply.status == 400 && reply.message().starts_with(message), "{reply:?}");
    }
    let untyped = server.call(&key, "PUT /v1/classifiers/tickets", "text,label\na,b").await;
    assert!(untyped.message().contains("text/csv"), "{untyped:?}");
    for name in ["a%20b", "%00", "%FF", ".hidden", &"a".repeat(65)] {
        let line = format!("PUT /v1/classifiers/{name}");
        assert_eq!(server.call(&key, &line, examples(&TICKETS).to_string()).await.status, 400);
        assert_eq!(server.call(&key, &line.replace("PUT", "GET"), "").await.status, 404);
    }
    for field in ["labels", "examples"] {
        let body = json!({ "text": "a", "classifier": "tickets", field: ["a", "b"] });
        let reply = server.decide(&key, "classify", body).await;
        assert!(reply.status == 400 && reply.message().contains("in place of"), "{reply:?}");
    }
    assert_eq!(server.show(&key).await.ok()["version"], 1);
}

#[tokio::test]
async fn an_addition_past_100_000_examples_is_refused_before_it_is_embedded() {
    let (server, key) = taught("").await;
    let texts: Vec<String> = (0..99_995).map(|number| format!("n{number}")).collect();
    let rows: Vec<_> = texts.iter().map(|text| (text.as_str(), "billing")).collect();
    let reply = server.add(&key, &rows).await;
    assert!(reply.status == 400 && reply.message().contains("make 100001"), "{reply:?}");
    assert_eq!(server.times_embedded("n0"), 0);
}

#[tokio::test]
async fn an_organizations_classifiers_and_their_bytes_are_bounded() {
    let (server, key) = taught("limits = { classifiers = 1, classifier_bytes = 300000 }").await;
    let second = async || {
        server.call(&key, "PUT /v1/classifiers/second", examples(&TICKETS).to_string()).await
    };
    assert_eq!(second().await.error(), (409, "conflict"));
    let texts: Vec<String> = (0..20).map(|number| format!("{number:20000}")).collect();
    let rows: Vec<_> = texts.iter().map(|text| (text.as_str(), "billing")).collect();
    let reply = server.add(&key, &rows).await;
    assert!(reply.status == 409 && reply.message().contains("300000 bytes"), "{reply:?}");
    server.assert_rows("classifier_files", 4).await;

    server.put(&key, examples(&TICKETS)).await.ok();
    server.put(&server.unmetered_key().await, examples(&TICKETS)).await.ok();
    server.delete(&key).await.ok();
    second().await.ok();
}

#[tokio::test]
async fn another_organization_finds_nothing() {
    let (server, key) = taught("").await;
    let other = server.unmetered_key().await;
    for reply in [
        server.show(&other).await,
        server.sort(&other, "parcel").await,
        server.add(&other, &TICKETS).await,
        server.delete(&other).await,
    ] {
        assert_eq!(reply.error(), (404, "not_found"));
    }
    assert_eq!(server.call(&other, "GET /v1/classifiers", "").await.ok(), json!({ "data": [] }));
    server.put(&other, examples(&[("parcel", "a"), ("invoice", "b")])).await.ok();
    assert_eq!(server.sort(&key, "track parcel").await.ok()["label"], "shipping");
}

#[tokio::test]
async fn a_test_key_uses_but_neither_reads_nor_changes_what_a_production_key_taught() {
    let server = Server::for_learning("").await;
    let organization = server.organization(json!({ "unmetered": true })).await;
    let test = server.key(&organization, "test").await;
    let production = server.key(&organization, "production").await;
    assert_eq!(server.put(&test, examples(&TICKETS)).await.ok()["made_by"], "test");
    server.sort(&production, "parcel").await.ok();
    server.show(&test).await.ok();

    let report = server.add(&production, &[("a real invoice", "billing")]).await.ok();
    assert_eq!(report["made_by"], "production");
    for reply in [
        server.show(&test).await,
        server.put(&test, examples(&TICKETS)).await,
        server.add(&test, &TICKETS).await,
        server.delete(&test).await,
    ] {
        assert_eq!(reply.error(), (403, "forbidden"));
    }
    assert_eq!(server.call(&test, "GET /v1/classifiers", "").await.ok(), json!({ "data": [] }));
    assert_eq!(server.sort(&test, "track parcel").await.ok()["label"], "shipping");

    let confined = json!({ "kind": "production", "models": ["rakeaudio"] });
    let confined = server.key_with(&organization, confined).await;
    for reply in [server.show(&confined).await, server.delete(&confined).await] {
        assert_eq!(reply.error(), (404, "model_not_found"));
    }
    assert_eq!(server.show(&production).await.ok(), report);
}
