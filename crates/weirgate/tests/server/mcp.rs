//! `/mcp` has the same keys, limits and bills as the routes.

use serde_json::{Value, json};

use crate::harness::{Reply, Server, request};

async fn rpc(server: &Server, key: &str, method: &str, params: Value) -> Reply {
    let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
    let mut request = request(key, "POST /mcp", body.to_string());
    for (name, value) in [
        ("host", "api.example.com"),
        ("content-type", "application/json"),
        ("accept", "application/json, text/event-stream"),
    ] {
        request.headers_mut().insert(name, value.parse().unwrap());
    }
    server.send(request).await
}

#[tokio::test]
async fn a_tool_is_billed_as_its_route_and_refused_as_its_route() {
    let server = Server::start("").await;
    let organization = server.organization(json!({ "budget_usd": "0.00001" })).await;
    let key = server.key(&organization, "test").await;
    let call = json!({ "name": "yes-no", "arguments": { "text": "a leak", "statement": "leak" } });
    let (by_route, by_tool) =
        (server.ask(&key).await, rpc(&server, &key, "tools/call", call.clone()).await);
    assert_eq!(by_tool.body["result"]["structuredContent"], by_route.body);
    for reply in [by_route, by_tool] {
        assert_eq!(server.record_of(&reply).await["test_tokens"], 206);
    }
    let refused = &rpc(&server, &key, "tools/call", call.clone()).await.ok()["result"];
    assert_eq!(refused["isError"], true);
    assert_eq!(refused["structuredContent"]["error"]["code"], "insufficient_quota");
    assert_eq!(
        rpc(&server, "test_sk-x", "tools/call", call).await.error(),
        (401, "invalid_api_key")
    );
    let unknown = rpc(&server, &key, "tools/call", json!({ "name": "guess" })).await;
    assert_eq!(unknown.body["error"]["code"], -32602);
}

#[tokio::test]
async fn a_key_is_shown_only_the_tools_that_it_may_call() {
    let server = Server::start("").await;
    let organization = server.organization(json!({})).await;
    for (models, count) in [(json!(null), 8), (json!(["rakeaudio"]), 0)] {
        let key = server.key_with(&organization, json!({ "kind": "test", "models": models })).await;
        let listed = rpc(&server, &key, "tools/list", json!({})).await.ok();
        assert_eq!(listed["result"]["tools"].as_array().unwrap().len(), count);
        assert!(!listed.to_string().contains("#/components"));
    }
}
