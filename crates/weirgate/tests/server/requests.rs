//! The records of requests: by id for the operator, and their own for customers.

use serde_json::{Value, json};

use crate::console::Browser;
use crate::harness::{DAY, Reply, Server};

impl Server {
    pub async fn record_of(&self, reply: &Reply) -> Value {
        self.get(&format!("/requests/{}", reply.header("x-request-id").unwrap())).await
    }
}

#[tokio::test]
async fn yesterdays_answers_failures_and_refusals_are_found_by_their_ids() {
    let server = Server::start("").await;
    let key = server.unmetered_key().await;
    let answered = server.ask(&key).await;
    let invalid = server.decide(&key, "yes-no", json!({ "text": "a leak" })).await;
    let unknown = server.call(&key, "POST /v1/embeddings", r#"{"model":"a leak"}"#).await;
    server.networks.fails.store(true, std::sync::atomic::Ordering::SeqCst);
    let failed = server.ask(&key).await;
    server.admin("DELETE /keys/key_1", Value::Null).await.ok();
    let revoked = server.ask(&key).await;
    server.advance(DAY);

    let record = server.record_of(&answered).await;
    assert_eq!(
        ["key_id", "model", "decided_by", "list_cost_usd"].map(|field| &record[field]),
        ["key_1", "decision-machine-1", "builtin", "0.00000824"]
    );
    for reply in [&answered, &invalid, &unknown, &failed, &revoked] {
        let record = server.record_of(reply).await;
        let code = record["error_code"].as_str().unwrap_or_default();
        assert_eq!((record["status"].as_u64().unwrap() as u16, code), reply.error());
        assert!(!record.to_string().contains("leak"));
    }
    assert_eq!(server.record_of(&revoked).await["cause"], "key_revoked");
    let stranger = server.ask("prod_sk-unknown").await;
    for id in [stranger.header("x-request-id").unwrap(), "req_ffffffffffffffffffffffff", "%00"] {
        assert_eq!(server.admin(&format!("GET /requests/{id}"), Value::Null).await.status, 404);
    }
    for (query, count) in
        [("", 5), ("errors=true", 4), ("search=Runner_Error", 1), ("search=401", 1)]
    {
        let found = server.get(&format!("/orgs/org_1/requests?{query}")).await;
        assert_eq!(found["data"].as_array().unwrap().len(), count, "{query}");
    }
}

#[tokio::test]
async fn a_flood_of_refusals_replaces_only_its_own_keys_oldest() {
    let server = Server::start("").await;
    let organization = server.organization(json!({ "suspended": true })).await;
    let (quiet, noisy) =
        (server.key(&organization, "test").await, server.key(&organization, "test").await);
    let (early, first) = (server.ask(&quiet).await, server.ask(&noisy).await);
    for round in [700, 1_100] {
        for _ in 0..round {
            server.ask(&noisy).await;
        }
        server.record_of(&server.ask(&noisy).await).await;
    }
    let kept = server.get(&format!("{organization}/requests?key=key_2&limit=1000")).await;
    assert_eq!((kept["data"].as_array().unwrap().len(), &kept["has_more"]), (1_000, &json!(false)));
    assert_eq!(server.record_of(&early).await["cause"], "suspended");
    let oldest = format!("GET /requests/{}", first.header("x-request-id").unwrap());
    assert_eq!(server.admin(&oldest, Value::Null).await.status, 404);
}

#[tokio::test]
async fn a_customer_finds_their_own_requests_and_nobody_elses() {
    let server = Server::start("").await;
    let (own, other) = (server.unmetered_key().await, server.unmetered_key().await);
    let customer = Browser::of_customer(&server, "/orgs/org_1").await;
    for (key, is_shown) in [(own, true), (other, false)] {
        let reply = server.ask(&key).await;
        let id = reply.header("x-request-id").unwrap();
        let page =
            customer.send(&format!("GET /orgs/org_1/requests?search=+{id}&key=&until="), "").await;
        assert_eq!(page.body.as_str().unwrap().contains("by builtin"), is_shown);
        assert_eq!(customer.send(&format!("GET /requests?search={id}"), "").await.status, 404);
    }
}
