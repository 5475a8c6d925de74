//! Changes that overlap, and a second node on the same store.

use std::sync::atomic::{AtomicU64, Ordering};

use futures_util::future::join_all;
use serde_json::json;

use super::{TICKETS, examples, taught};
use crate::harness::{HELD_TEXT, Server, eventually};

fn spawn_add(server: &Server, key: &str, text: &str) -> tokio::task::JoinHandle<serde_json::Value> {
    let (server, key, text) = (server.clone(), key.to_owned(), text.to_owned());
    tokio::spawn(async move { server.add(&key, &[(&text, "login")]).await.ok() })
}

/// Starts an addition that cannot end before the fake networks are allowed to go on.
async fn held_add(server: &Server, key: &str) -> tokio::task::JoinHandle<serde_json::Value> {
    server.networks.holds_text.store(true, Ordering::SeqCst);
    let adding = spawn_add(server, key, HELD_TEXT);
    eventually(async || server.times_embedded(HELD_TEXT) > 0).await;
    adding
}

/// Waits until the key's calls, but for these looks, have taken that many request units.
async fn wait_for_admitted(server: &Server, key: &str, units: u64) {
    let looks = AtomicU64::new(0);
    eventually(async || {
        let reply = server.call(key, "GET /v1/models", "").await;
        let left = reply.number("x-ratelimit-remaining-requests");
        left + looks.fetch_add(1, Ordering::SeqCst) + units < 10_000
    })
    .await;
}

#[tokio::test]
async fn the_old_version_answers_meanwhile_and_waiting_additions_share_one_fit() {
    let (server, key) = taught("slots.count = 4").await;
    let first = held_add(&server, &key).await;
    let waiting = ["one", "two", "three"].map(|text| spawn_add(&server, &key, text));
    wait_for_admitted(&server, &key, 5).await;
    assert_eq!(server.show(&key).await.ok()["version"], 1);

    server.networks.release_text();
    assert_eq!(first.await.unwrap()["version"], 2);
    for report in join_all(waiting).await.into_iter().map(Result::unwrap) {
        assert_eq!([&report["version"], &report["example_count"]], [3, 10]);
    }
}

#[tokio::test]
async fn an_addition_outlives_the_caller_who_was_learning_before_it() {
    let (server, key) = taught("slots.count = 4").await;
    let first = held_add(&server, &key).await;
    let second = spawn_add(&server, &key, "reset password");
    wait_for_admitted(&server, &key, 3).await;
    first.abort();
    assert!(first.await.is_err());
    server.networks.release_text();
    assert_eq!(second.await.unwrap()["example_count"], 7);
}

#[tokio::test]
async fn another_node_answers_alike_without_learning_and_follows_changes() {
    let (server, key) = taught("").await;
    let other = server.second_node().await;
    assert_eq!(other.sort(&key, "my parcel").await.ok(), server.sort(&key, "my parcel").await.ok());
    assert_eq!(other.times_embedded(TICKETS[0].0), 0);

    server.delete(&key).await.ok();
    server.put(&key, examples(&[("my parcel", "a"), ("invoice", "b")])).await.ok();
    other.app.accounts.keep_current().await.unwrap();
    assert_eq!(other.sort(&key, "my parcel").await.ok()["label"], "a");

    server.delete(&key).await.ok();
    other.app.accounts.keep_current().await.unwrap();
    assert_eq!(other.sort(&key, "my parcel").await.status, 404);
}

#[tokio::test]
async fn additions_on_two_nodes_lose_no_example() {
    let (server, key) = taught("").await;
    let other = server.second_node().await;
    let slow = held_add(&server, &key).await;
    other.add(&key, &[("a quick invoice", "billing")]).await.ok();
    let scores = other.sort(&key, "parcel").await.ok()["scores"].clone();
    assert!(scores.get("login").is_none(), "{scores}");

    server.networks.release_text();
    let counts = json!({ "billing": 4, "shipping": 3, "login": 1 });
    assert_eq!(slow.await.unwrap()["examples_by_label"], counts);
    server.assert_rows("classifier_files WHERE classifier_id IS NULL", 0).await;
}

#[tokio::test]
async fn a_change_of_encoder_refits_once_for_all_callers() {
    let (server, key) = taught("").await;
    let (report, answer) = (server.show(&key).await.ok(), server.sort(&key, "parcel").await.ok());
    let embeddings = server.times_embedded(TICKETS[0].0);
    let outdate = "UPDATE classifiers SET learning_identity = 'an older encoder'";

    server.execute(outdate).await.unwrap();
    let other = server.second_node().await;
    for reply in join_all([(); 8].map(|()| other.sort(&key, "parcel"))).await {
        assert_eq!(reply.ok(), answer);
    }
    assert_eq!(other.times_embedded(TICKETS[0].0), embeddings);
    assert_eq!(other.show(&key).await.ok(), report);

    server.execute(outdate).await.unwrap();
    for _ in 0..2 {
        other.app.classifiers().unwrap().refit_outdated().await.unwrap();
        assert_eq!(other.times_embedded(TICKETS[0].0), 2 * embeddings);
    }
}
