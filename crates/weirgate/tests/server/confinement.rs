//! What binds an organization's keys, and what a customer's new key may be.

use axum::Router;
use serde_json::{Value, json};
use weirgate::config::Config;

use crate::console::Browser;
use crate::harness::{DAY, Reply, Server};

const DECIDER: &str = "decision-machine-1";

fn engine_config(url: &str) -> String {
    let price = "price = { input = '1', output = '4' }";
    format!("[[engines]]\nmodel = 'smol'\nkind = 'vllm'\nurls = ['{url}']\n{price}\n")
}

/// With the organization `/orgs/1`. Its engine answers nothing: only admission matters here.
async fn start(mut settings: Value) -> Server {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/v1", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new()).into_future());
    let server = Server::start(&engine_config(&url)).await;
    settings["unmetered"] = true.into();
    server.organization(settings).await;
    server
}

async fn chat(server: &Server, key: &str) -> Reply {
    let messages = [json!({ "role": "user", "content": "Hi" })];
    let body = json!({ "model": "smol", "max_tokens": 1, "messages": messages });
    server.call(key, "POST /v1/chat/completions", body.to_string()).await
}

async fn account(server: &Server, key: &str) -> Value {
    server.call(key, "GET /v1/account", "").await.ok()
}

async fn give(server: &Server, kind: &str, mut settings: Value) -> String {
    settings["kind"] = kind.into();
    server.key_with("/orgs/1", settings).await
}

/// The new key, or the status of the refusal. `kind` may go on with more fields.
async fn make(customer: &Browser<'_>, kind: &str) -> Result<String, u16> {
    let page = customer.send("POST /orgs/1/keys", &format!("name=a&kind={kind}")).await;
    let shown = page.body.as_str().unwrap().split_once("class=\"secret\"").ok_or(page.status)?.1;
    Ok(shown.split(['>', '<']).nth(1).unwrap().to_owned())
}

async fn models_of_new(server: &Server, customer: &Browser<'_>, kind: &str) -> Value {
    account(server, &make(customer, kind).await.unwrap()).await["key"]["models"].take()
}

#[tokio::test]
async fn an_organizations_models_bind_every_key() {
    let server = start(json!({ "models": ["smol", "rakeaudio"], "sail": true })).await;
    for kind in ["test", "production", "sail"] {
        let key = give(&server, kind, json!({ "models": ["smol", DECIDER] })).await;
        assert_eq!(server.ask(&key).await.error(), (404, "model_not_found"));
        let listed = server.call(&key, "GET /v1/models", "").await.ok();
        assert_eq!((&listed["data"][0]["id"], &listed["data"][1]), (&json!("smol"), &Value::Null));
        assert_eq!(account(&server, &key).await["callable_models"], json!(["smol"]));
    }
    let key = give(&server, "production", json!({})).await;
    assert_eq!(server.ask(&key).await.status, 404);
    server.admin("PATCH /orgs/1", json!({ "models": null })).await.ok();
    server.ask(&key).await.ok();
}

#[tokio::test]
async fn an_organizations_limits_cap_every_key() {
    let limits = json!({ "requests_per_minute": 3, "tokens_per_minute": 900, "sail": true });
    let server = start(limits).await;
    for (kind, own, requests) in [
        ("production", json!({}), 3),
        ("production", json!({ "requests_per_minute": 99, "tokens_per_minute": 9_999 }), 3),
        ("production", json!({ "requests_per_minute": 2 }), 2),
        ("sail", json!({}), 3),
        ("test", json!({}), 3),
    ] {
        let key = give(&server, kind, own).await;
        let shown = account(&server, &key).await["engine_limits"].take();
        assert_eq!(
            [&shown["requests"]["per_minute"], &shown["tokens"]["per_minute"]],
            [requests, 900]
        );
        for call in 0..=requests {
            assert_eq!(chat(&server, &key).await.status == 429, call == requests, "{kind}");
        }
    }
}

#[tokio::test]
async fn a_customers_keys_follow_the_operators_and_share_its_buckets() {
    let server = start(json!({})).await;
    let bounds =
        json!({ "models": ["smol"], "requests_per_minute": 3, "expires_at": "2027-03-20" });
    let mut keys = vec![give(&server, "production", bounds).await];
    let customer = Browser::of_customer(&server, "/orgs/1").await;
    for kind in ["production", "production", "production&expires_at=2027-03-15"] {
        keys.push(make(&customer, kind).await.unwrap());
    }
    assert_eq!(make(&customer, "production&expires_at=2027-03-21").await, Err(400));
    for (call, key) in keys.iter().enumerate() {
        assert_eq!(server.ask(key).await.status, 404);
        assert_eq!(chat(&server, key).await.status == 429, call == 3);
    }
    assert_eq!(models_of_new(&server, &customer, "test").await, json!(["smol"]));

    let change = json!({ "models": [DECIDER], "expires_at": "2027-03-18" });
    server.admin("PATCH /keys/key_1", change).await.ok();
    for (days, statuses) in [(0, [200, 200]), (5, [200, 401]), (3, [401, 401])] {
        server.advance(days * DAY);
        assert_eq!(
            [server.ask(&keys[1]).await.status, server.ask(&keys[3]).await.status],
            statuses
        );
    }
    assert_eq!(make(&customer, "production").await, Err(409));
}

#[tokio::test]
async fn a_key_of_another_kind_keeps_to_its_sources_limits() {
    let server = start(json!({ "sail": true })).await;
    let limits = json!({ "requests_per_minute": 2, "tokens_per_minute": 900 });
    give(&server, "production", limits).await;
    let customer = Browser::of_customer(&server, "/orgs/1").await;
    for (call, kind) in ["production", "sail", "test"].into_iter().enumerate() {
        let reply = chat(&server, &make(&customer, kind).await.unwrap()).await;
        assert_eq!(reply.number("x-ratelimit-limit-tokens"), 900, "{kind}");
        assert_eq!(reply.status == 429, call == 2, "{kind}");
    }
}

#[tokio::test]
async fn more_keys_multiply_no_limit_where_the_operator_gave_no_key() {
    let server = start(json!({ "requests_per_minute": 2 })).await;
    let customer = Browser::of_customer(&server, "/orgs/1").await;
    for call in 0..3 {
        let key = make(&customer, "production").await.unwrap();
        assert_eq!(chat(&server, &key).await.status == 429, call == 2);
    }
}

#[tokio::test]
async fn neither_a_revoked_key_nor_another_kind_widens_a_new_one() {
    let server = start(json!({})).await;
    give(&server, "production", json!({})).await;
    give(&server, "production", json!({ "models": ["smol"] })).await;
    give(&server, "test", json!({})).await;
    let customer = Browser::of_customer(&server, "/orgs/1").await;
    let models = async |kind| models_of_new(&server, &customer, kind).await;
    assert_eq!(models("production").await, Value::Null);
    assert_eq!(models("production&source=key_2").await, json!(["smol"]));

    server.admin("DELETE /keys/key_1", Value::Null).await.ok();
    assert_eq!(models("production").await, json!(["smol"]));
    for source in ["key_1", "key_3", "key_4"] {
        assert_eq!(make(&customer, &format!("production&source={source}")).await, Err(400));
    }
    for key in ["key_2", "key_1"] {
        assert_eq!(customer.send(&format!("POST /orgs/1/keys/{key}/revoke"), "").await.status, 303);
    }
    assert_eq!(models("production").await, json!(["smol"]));
    server.admin("DELETE /keys/key_2", Value::Null).await.ok();
    assert_eq!(make(&customer, "production").await, Err(409));
}

#[tokio::test]
async fn a_customers_sail_key_needs_sail() {
    let server = start(json!({})).await;
    let customer = Browser::of_customer(&server, "/orgs/1").await;
    assert_eq!(make(&customer, "sail").await, Err(400));
    server.admin("PATCH /orgs/1", json!({ "sail": true })).await.ok();
    assert!(make(&customer, "sail").await.unwrap().starts_with("sail_sk-"));
}

#[tokio::test]
async fn a_key_that_a_customer_made_in_format_2_is_not_taken_for_the_operators() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("weirgate.db");
    std::fs::write(&path, include_bytes!("../stores/format-2.db")).unwrap();
    let history = r#"UPDATE api_keys SET models = '["smol"]' WHERE id = 1;
        INSERT INTO api_keys (id, organization_id, hash, last_four, kind, name, created_ms)
            VALUES (9, 1, x'00', 'abcd', 'production', 'escaped', 0);
        INSERT INTO audit (at_ms, actor, action, organization_id, key_id, detail)
            VALUES (0, 'customer of org_1', 'key.create', 1, 9, '{}')"#;
    let store = sqlx::SqlitePool::connect(&format!("sqlite://{}", path.display())).await.unwrap();
    sqlx::raw_sql(history).execute(&store).await.unwrap();
    store.close().await;

    let server = Server::start_without_models("", folder).await;
    let customer = Browser::of_customer(&server, "/orgs/1").await;
    assert_eq!(models_of_new(&server, &customer, "production").await, json!(["smol"]));
    assert_eq!(server.get("/keys/key_9").await["created_by"], "customer");
}

#[test]
fn a_plan_covers_only_models_that_an_engine_serves() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let load = |model: &str| {
        let plan = format!("[plans.api-small]\nmodels = ['{model}']");
        std::fs::write(&file, engine_config("http://127.0.0.1:9/v1") + &plan).unwrap();
        Config::load(Some(file.path())).err().map(|error| error.to_string())
    };
    assert_eq!(load("smol"), None);
    assert!(load("smoll").unwrap().contains("[plans.api-small] models has \"smoll\""));
}
