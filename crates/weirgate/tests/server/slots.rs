use std::sync::atomic::Ordering;

use serde_json::json;

use crate::harness::{Server, eventually};

#[tokio::test]
async fn calls_get_503_while_the_models_load() {
    let server = Server::start_without_models("", tempfile::tempdir().unwrap()).await;
    let key = server.unmetered_key().await;
    assert_eq!(server.ask(&key).await.error(), (503, "model_unavailable"));
    assert_eq!(server.call("", "GET /healthz", "").await.status, 200);
    assert_eq!(server.call("", "GET /readyz", "").await.status, 503);
    server.provide_models();
    server.call("", "GET /readyz", "").await.ok();
    server.ask(&key).await.ok();
}

#[tokio::test]
async fn a_call_that_fails_twice_gets_502() {
    let server = Server::start("").await;
    server.networks.fails.store(true, Ordering::SeqCst);
    let reply = server.ask(&server.unmetered_key().await).await;
    assert_eq!(
        (reply.error(), reply.message()),
        ((502, "runner_error"), "Inference failed twice. Retry.")
    );
    assert_eq!(server.networks.started_calls.load(Ordering::SeqCst), 2);
}

#[tokio::test]
async fn a_call_that_gets_no_slot_gets_529() {
    let server = Server::start("slots = { count = 1, wait = '1ms' }").await;
    let key = server.unmetered_key().await;
    server.networks.allow(Some(0));
    let running = server.spawn_ask(&key);
    server.networks.wait_for_calls(1).await;
    let reply = server.ask(&key).await;
    assert_eq!((reply.error(), reply.header("retry-after")), ((529, "overloaded"), None));
    assert_eq!(reply.message(), "Every inference slot stayed busy. Retry with backoff.");
    server.networks.allow(None);
    running.await.unwrap().ok();
}

/// With one slot, the small call must finish after just one of the batch's model calls.
#[tokio::test]
async fn a_small_call_waits_for_one_model_call_of_a_batch() {
    for is_same_organization in [true, false] {
        let server = Server::start("slots = { count = 1, wait = '1h' }").await;
        let batch_key = server.unmetered_key().await;
        let small_key =
            if is_same_organization { batch_key.clone() } else { server.unmetered_key().await };
        server.networks.allow(Some(0));
        let batch =
            json!({ "texts": vec!["word ".repeat(40); 32], "statements": vec!["word"; 32] });
        let batch = tokio::spawn({
            let server = server.clone();
            async move { server.decide(&batch_key, "yes-no", batch).await }
        });
        server.networks.wait_for_calls(1).await;

        let small = server.spawn_ask(&small_key);
        let units = async || {
            server
                .call(&small_key, "GET /v1/models", "")
                .await
                .number("x-ratelimit-remaining-requests")
        };
        // Each look spends one unit, so a drop of two shows that the small call was admitted.
        let last = std::sync::atomic::AtomicU64::new(if is_same_organization {
            10_000 - 1_024
        } else {
            10_000
        });
        eventually(async || {
            let now = units().await;
            last.swap(now, Ordering::SeqCst) - now == 2
        })
        .await;
        server.networks.allow(Some(2));
        small.await.unwrap().ok();
        assert!(!batch.is_finished());

        server.networks.allow(None);
        assert_eq!(batch.await.unwrap().ok()["results"].as_array().unwrap().len(), 32);
    }
}
