//! A store of every released format opens whole. Each `stores/format-N.db` was written by the
//! release that introduced it, and the `.json` beside it is what that release said it held. Never
//! rewrite them. Their keys open nothing else.

use std::sync::atomic::Ordering;

use serde_json::Value;

use crate::classifiers::{TICKETS, examples};
use crate::harness::Server;

/// Later releases may add fields, and nothing else.
fn assert_contains(actual: &Value, expected: &Value, path: &str) {
    match (actual, expected) {
        (_, Value::Object(fields)) => {
            fields.iter().for_each(|(name, value)| {
                assert_contains(&actual[name], value, &format!("{path}.{name}"))
            });
        }
        (Value::Array(actual), Value::Array(expected)) if actual.len() == expected.len() => {
            actual
                .iter()
                .zip(expected)
                .for_each(|(actual, expected)| assert_contains(actual, expected, path));
        }
        _ => assert_eq!(actual, expected, "{path}"),
    }
}

#[tokio::test]
async fn format_1_opens_whole() {
    open_whole(include_bytes!("../stores/format-1.db"), include_str!("../stores/format-1.json"))
        .await;
}

#[tokio::test]
async fn format_2_opens_whole() {
    open_whole(include_bytes!("../stores/format-2.db"), include_str!("../stores/format-2.json"))
        .await;
}

#[tokio::test]
async fn format_3_opens_whole() {
    open_whole(include_bytes!("../stores/format-3.db"), include_str!("../stores/format-3.json"))
        .await;
}

/// Its classifier has another encoder's embeddings, and so is learnt again from its stored texts.
#[tokio::test]
async fn format_4_opens_whole() {
    open_whole(include_bytes!("../stores/format-4.db"), include_str!("../stores/format-4.json"))
        .await;
}

#[tokio::test]
async fn format_5_opens_whole() {
    open_whole(include_bytes!("../stores/format-5.db"), include_str!("../stores/format-5.json"))
        .await;
}

#[tokio::test]
async fn format_6_opens_whole() {
    open_whole(include_bytes!("../stores/format-6.db"), include_str!("../stores/format-6.json"))
        .await;
}

#[tokio::test]
async fn the_prompt_hash_key_is_one_for_all_nodes_and_another_in_each_store() {
    let (server, other) = (Server::start("").await, Server::start("").await);
    let accounts = &server.app.accounts;
    let keys = futures_util::future::try_join_all([(); 8].map(|()| accounts.prompt_hash_key()));
    let keys = keys.await.unwrap();
    assert_eq!(keys, [accounts.prompt_hash_key().await.unwrap(); 8]);
    assert_ne!(keys[0], other.app.accounts.prompt_hash_key().await.unwrap());
    assert_eq!(server.get("/audit").await["data"], serde_json::json!([]));
}

async fn open_whole(store: &[u8], expected: &str) {
    let expected: Value = serde_json::from_str(expected).unwrap();
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("weirgate.db"), store).unwrap();
    let server = Server::start_without_models("models.embed = 'tests/bag-of-words'", folder).await;
    server.set_clock(expected["written_at"].as_str().unwrap().parse().unwrap());
    server.networks.embeds_words.store(true, Ordering::SeqCst);
    server.provide_models();

    for (path, reply) in expected["replies"].as_object().unwrap() {
        assert_contains(&server.get(path).await, reply, path);
    }
    for organization in server.get("/orgs").await["data"].as_array().unwrap() {
        if organization["erased_at"].is_null() {
            let path = format!("/orgs/{}", organization["id"].as_str().unwrap());
            let budget = serde_json::json!({ "budget_usd": "1000", "budget_period": "month" });
            server.admin(&format!("PATCH {path}"), budget).await.ok();
            let spent = &server.get(&format!("{path}/budgets")).await["data"][0]["spent_usd"];
            let month = server.app.accounts.now().strftime("%Y-%m-01");
            let usage = server.get(&format!("{path}/usage?from={month}")).await;
            assert_eq!(*spent, usage["totals"]["list_cost_usd"], "a budget counts {path}'s past");
        }
    }
    if let Some(key) = expected["prompt_hash_key"].as_str() {
        let stored = server.app.accounts.prompt_hash_key().await.unwrap();
        assert_eq!(stored.map(|byte| format!("{byte:02x}")).concat(), key);
    }
    for link in expected["links"].as_array().into_iter().flatten() {
        assert!(server.app.accounts.redeem_link(link.as_str().unwrap()).await.unwrap().is_some());
    }
    for (secret, report) in expected["classifiers"].as_object().into_iter().flatten() {
        let shown = server.call(secret, "GET /v1/classifiers/tickets", "").await.ok();
        assert_contains(&shown, report, "tickets");
        assert_eq!(server.sort(secret, "track my parcel").await.ok()["label"], "shipping");
    }
    for (secret, path) in expected["secrets"].as_object().unwrap() {
        server.call(secret, &format!("GET {}", path.as_str().unwrap()), "").await.ok();
        if secret.starts_with("prod_") {
            server.ask(secret).await.ok();
            server
                .call(secret, "PUT /v1/classifiers/new", examples(&TICKETS).to_string())
                .await
                .ok();
        }
    }
}
