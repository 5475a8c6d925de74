//! Downloads, against a hub on loopback that serves one small file under every name.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use axum::Router;
use axum::routing::get;
use sha2::{Digest, Sha256};
use weirgate_nn::{Hub, LoadError};

const CONTENT: &str = "the true content";

#[derive(Default)]
struct Behaviour {
    cuts_off: AtomicBool,
    requests: AtomicUsize,
}

async fn start_hub() -> (Hub, Arc<Behaviour>, tempfile::TempDir) {
    let behaviour = Arc::new(Behaviour::default());
    let state = Arc::clone(&behaviour);
    let serve = move || async move {
        state.requests.fetch_add(1, Ordering::Relaxed);
        let etag = format!("\"{}\"", hex::encode(Sha256::digest(CONTENT)));
        let body = if state.cuts_off.load(Ordering::Relaxed) { &CONTENT[..8] } else { CONTENT };
        ([("etag", etag), ("x-repo-commit", "a".repeat(40))], body)
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let cache = tempfile::tempdir().unwrap();
    let hub = Hub::at(&format!("http://{}", listener.local_addr().unwrap()), cache.path()).unwrap();
    let router = Router::new().route("/owner/model/{*file}", get(serve));
    tokio::spawn(axum::serve(listener, router).into_future());
    (hub, behaviour, cache)
}

#[tokio::test]
async fn a_cut_off_download_is_refused_and_the_next_attempt_starts_afresh() {
    let (hub, behaviour, _cache) = start_hub().await;
    behaviour.cuts_off.store(true, Ordering::Relaxed);
    assert!(matches!(hub.fetch("owner/model").await, Err(LoadError::Corrupt { .. })));
    behaviour.cuts_off.store(false, Ordering::Relaxed);
    let files = hub.fetch("owner/model").await.unwrap();
    assert_eq!(std::fs::read_to_string(files.weights).unwrap(), CONTENT);
}

#[tokio::test]
async fn the_cache_needs_no_network_and_damage_in_it_is_repaired() {
    let (hub, behaviour, _cache) = start_hub().await;
    let files = hub.fetch("owner/model").await.unwrap();
    behaviour.requests.store(0, Ordering::Relaxed);
    hub.fetch("owner/model").await.unwrap();
    assert_eq!(behaviour.requests.load(Ordering::Relaxed), 0);

    std::fs::write(&files.weights, "the fake content").unwrap();
    let files = hub.fetch("owner/model").await.unwrap();
    assert_eq!(std::fs::read_to_string(files.weights).unwrap(), CONTENT);
}

#[tokio::test]
async fn a_missing_model_is_named_with_the_way_to_supply_it() {
    let (hub, _, _cache) = start_hub().await;
    let message = hub.fetch("owner/absent").await.unwrap_err().to_string();
    assert!(
        message.contains("config.json of owner/absent") && message.contains("[models]"),
        "{message}"
    );
}

#[tokio::test(start_paused = true)]
async fn a_hub_that_accepts_a_connection_and_stays_silent_is_given_up() {
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let cache = tempfile::tempdir().unwrap();
    let hub = Hub::at(&format!("http://{}", silent.local_addr().unwrap()), cache.path()).unwrap();
    let started = tokio::time::Instant::now();
    let message = hub.fetch("owner/model").await.unwrap_err().to_string();
    assert!(started.elapsed().as_secs() < 30 && message.contains("sent nothing"), "{message}");
}
