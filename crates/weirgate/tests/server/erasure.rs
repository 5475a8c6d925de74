//! After an erasure, only an organization's amounts are left.

use std::sync::atomic::Ordering;

use serde_json::{Value, json};

use crate::classifiers::examples;
use crate::shop::Shop;
use crate::stores;

const MARK: &str = "zanzibar";

#[tokio::test]
async fn a_marked_name_is_nowhere_in_the_store_and_the_amounts_stay() {
    let shop = Shop::open().await;
    let (server, (customer, key)) = (&shop.server, shop.customer().await);
    server.networks.embeds_words.store(true, Ordering::SeqCst);
    let admin = async |line: &str, body| server.admin(line, body).await.ok();
    for name in ["Zanzibar Ltd", "Zanzibar Group"] {
        admin("PATCH /orgs/org_1", json!({ "name": name })).await;
    }
    for email in ["gone@zanzibar.example", "here@zanzibar.example"] {
        admin("POST /orgs/org_1/members", json!({ "email": email })).await;
    }
    shop.tend().await;
    admin("DELETE /orgs/org_1/members/mem_2", Value::Null).await;
    admin("PATCH /keys/key_1", json!({ "name": "zanzibar's key", "budget_usd": "0.50" })).await;
    shop.buy(&customer, "bundle=10&saves_card=on", "4242").await;
    server.pay("/orgs/org_1", "invoice-7", "20", "credit").await.ok();
    server.pay("/orgs/org_1", "zanzibar-ltd-8", "20", "credit").await.ok();
    let rows = [("zanzibar one", MARK), ("zanzibar two", MARK), ("a b", "other"), ("a c", "other")];
    server.call(&key, "PUT /v1/classifiers/zanzibar", examples(&rows).to_string()).await.ok();
    let refused = server.ask(&key).await;
    server.record_of(&refused).await;
    shop.tend().await;
    let other = server.unmetered_key().await;
    let amounts = async || {
        let entries = server.get("/orgs/org_1/ledger").await["data"].take();
        entries.as_array().unwrap().iter().map(|it| it["amount_usd"].clone()).collect::<Value>()
    };
    let holds_mark =
        async || stores::contents(server.folder.path()).await.to_lowercase().contains(MARK);
    let (before, usage) = (amounts().await, server.get("/orgs/org_1/usage").await);
    assert!(holds_mark().await);

    for _ in 0..2 {
        assert!(admin("DELETE /orgs/org_1", Value::Null).await["erased_at"].is_string());
    }
    assert!(!holds_mark().await);
    assert_eq!((amounts().await, server.get("/orgs/org_1/usage").await), (before, usage));
    assert!(server.get("/orgs/org_1/payments").await.to_string().contains("invoice-7"));
    assert_eq!(server.ask(&key).await.error(), (401, "invalid_api_key"));
    assert_eq!(server.get("/orgs/org_1/requests").await["data"], json!([]));
    assert_eq!(customer.send("GET /orgs/org_1/keys", "").await.status, 303);
    for (line, body) in [
        ("PATCH /orgs/org_1", json!({ "suspended": false })),
        ("POST /orgs/org_1/keys", json!({ "kind": "test" })),
        ("POST /orgs/org_1/links", Value::Null),
    ] {
        assert_eq!(server.admin(line, body).await.error(), (409, "conflict"));
    }
    admin("POST /payments/invoice-7/refund", json!({})).await;
    server.ask(&other).await.ok();
}
