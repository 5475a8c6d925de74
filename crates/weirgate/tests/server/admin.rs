use std::time::Duration;

use serde_json::{Value, json};

use crate::harness::{ADMIN_TOKEN, DAY, Server};

#[tokio::test]
async fn only_a_live_admin_token_opens_the_api() {
    let server = Server::start("").await;
    let create = async |body| server.admin("POST /tokens", body).await.ok();
    let (admin, metrics) = (
        create(json!({ "name": "ops" })).await,
        create(json!({ "name": "graphs", "scope": "metrics" })).await,
    );
    let list = async |token: &str| server.call(token, "GET /admin/v1/orgs", "").await;
    list(admin["token"].as_str().unwrap()).await.ok();
    assert_eq!(list(metrics["token"].as_str().unwrap()).await.error(), (403, "forbidden"));
    assert_eq!(list(&server.unmetered_key().await).await.error(), (401, "invalid_api_key"));
    assert_eq!(server.call("", "GET /admin/v1/nothing", "").await.status, 401);
    assert_eq!(server.admin("PUT /orgs", Value::Null).await.error(), (404, "unknown_route"));
    assert_eq!(
        server.admin("POST /tokens", json!({ "name": "ops" })).await.error(),
        (409, "conflict")
    );
    server
        .admin(&format!("DELETE /tokens/{}", admin["id"].as_str().unwrap()), Value::Null)
        .await
        .ok();
    assert_eq!(list(admin["token"].as_str().unwrap()).await.status, 401);
}

#[tokio::test]
async fn a_bad_field_is_named() {
    let server = Server::start("").await;
    let organization = server.organization(json!({})).await;
    let (keys, payments) =
        (format!("POST {organization}/keys"), format!("POST {organization}/payments"));
    for (line, body, field) in [
        ("POST /orgs", json!({}), "name"),
        ("POST /orgs", json!({ "name": "a\u{1b}[2J" }), "name"),
        ("POST /orgs", json!({ "name": "a", "unmeterd": true }), "unmeterd"),
        ("POST /orgs", json!({ "name": "a", "tier_override": 5 }), "tier_override"),
        ("POST /orgs", json!({ "name": "a", "plan": "gold" }), "plan"),
        (&keys, json!({ "kind": "live" }), "kind"),
        (&keys, json!({ "kind": "test", "expires_at": "01/02/2027" }), "expires_at"),
        (&keys, json!({ "kind": "test", "requests_per_minute": 0 }), "requests_per_minute"),
        (&payments, json!({ "reference": "a", "amount_usd": 10.5 }), "amount_usd"),
        (&payments, json!({ "reference": "a", "amount_usd": "0" }), "amount_usd"),
        (&payments, json!({ "reference": "a", "amount_usd": "9000000000" }), "amount_usd"),
        (
            &payments,
            json!({ "reference": "a", "amount_usd": "1", "paid_at": "2030-01-01" }),
            "paid_at",
        ),
        (&keys, json!({ "kind": "test", "expires_at": "2027-03-10" }), "expires_at"),
        ("PATCH /keys/key_1", json!({ "expires_at": "2020-01-01" }), "expires_at"),
        ("POST /orgs", json!({ "name": "a", "plan_until": "2027-03-09" }), "plan_until"),
        (&keys, json!({ "kind": "test", "models": ["smoll"] }), "models: unknown model \"smoll\""),
        ("PATCH /keys/key_1", json!({ "models": ["smoll"] }), "models: unknown model"),
        ("PATCH /orgs/org_1", json!({ "models": ["smoll"] }), "models: unknown model"),
        ("GET /orgs?limit=0", Value::Null, "limit"),
        ("GET /usage?group_by=colour", Value::Null, "group_by"),
    ] {
        let reply = server.admin(line, body).await;
        assert_eq!(reply.error(), (400, "invalid_request"), "{field}");
        assert!(reply.message().starts_with(field), "{}", reply.message());
    }
    for line in [
        "GET /orgs/org_99",
        "GET /orgs/x/keys",
        "DELETE /keys/key_99",
        "POST /payments/none/refund",
    ] {
        assert_eq!(server.admin(line, Value::Null).await.error(), (404, "not_found"));
    }
}

#[tokio::test]
async fn a_change_to_a_key_or_an_organization_holds_from_the_next_request() {
    let server = Server::start("").await;
    let organization = server.organization(json!({ "unmetered": true })).await;
    let created = server
        .admin(&format!("POST {organization}/keys"), json!({ "kind": "production" }))
        .await
        .ok();
    let (key, path) =
        (created["key"].as_str().unwrap(), format!("/keys/{}", created["id"].as_str().unwrap()));
    for (path, change, undo, refusal) in [
        (
            &organization,
            json!({ "suspended": true }),
            json!({ "suspended": false }),
            (403, "production_access_disabled"),
        ),
        (
            &path,
            json!({ "models": ["rakeaudio"] }),
            json!({ "models": null }),
            (404, "model_not_found"),
        ),
        (
            &path,
            json!({ "expires_at": "2027-03-10T00:00:01Z" }),
            json!({ "expires_at": "2027-03-11" }),
            (401, "invalid_api_key"),
        ),
    ] {
        server.ask(key).await.ok();
        server.admin(&format!("PATCH {path}"), change).await.ok();
        server.advance(Duration::from_millis(if refusal.0 == 401 { 1_000 } else { 0 }));
        assert_eq!(server.ask(key).await.error(), refusal);
        server.admin(&format!("PATCH {path}"), undo).await.ok();
    }
    server.ask(key).await.ok();
    server.admin(&format!("DELETE {path}"), Value::Null).await.ok();
    assert_eq!(server.ask(key).await.status, 401);
    let listed = &server.get(&format!("{organization}/keys")).await["data"][0];
    assert_eq!(
        (&listed["last_four"], &listed["key"]),
        (&json!(key[key.len() - 4..]), &Value::Null)
    );
    assert_eq!(listed["last_used_at"], "2027-03-10T00:00:00Z");

    let audit = server.get("/audit?limit=2").await;
    assert_eq!(
        (&audit["data"][0]["actor"], &audit["data"][0]["action"]),
        (&json!("WEIRGATE_ADMIN_TOKEN"), &json!("key.revoke"))
    );
    assert_eq!(audit["data"][1]["detail"], json!({ "expires_at": "2027-03-11T00:00:00Z" }));
}

#[tokio::test]
async fn a_reference_counts_once() {
    let server = Server::start("").await;
    let (organization, other) =
        (server.organization(json!({})).await, server.organization(json!({})).await);
    let repeats = futures_util::future::join_all(
        [(); 8].map(|()| server.pay(&organization, "inv/1", "20", "credit")),
    )
    .await;
    assert!(repeats.iter().all(|reply| reply.status == 200 && reply.body == repeats[0].body));
    assert_eq!(server.pay(&organization, "inv/1", "21", "credit").await.error(), (409, "conflict"));
    assert_eq!(server.pay(&other, "inv/1", "20", "credit").await.error(), (409, "conflict"));

    let refund = async |body| server.admin("POST /payments/inv%2F1/refund", body).await;
    for _ in 0..2 {
        assert_eq!(
            refund(json!({ "reference": "r1", "amount_usd": "5" })).await.ok()["refunded_usd"],
            "5.00"
        );
    }
    assert_eq!(refund(json!({ "reference": "r1", "amount_usd": "6" })).await.status, 409);
    assert_eq!(refund(json!({ "reference": "r2", "amount_usd": "15.01" })).await.status, 409);
    assert_eq!(server.get(&organization).await["balance_usd"], "15.00");
    for _ in 0..2 {
        assert_eq!(refund(Value::Null).await.ok()["refunded_usd"], "20.00");
    }
    server.pay(&organization, "inv/1", "20", "credit").await.ok();
    assert_eq!(server.get(&organization).await["balance_usd"], "0.00");
}

#[tokio::test]
async fn the_free_plan_cannot_buy_until_it_ends() {
    let server = Server::start("").await;
    let organization =
        server.organization(json!({ "plan": "free", "plan_until": "2027-03-11" })).await;
    assert_eq!(server.pay(&organization, "a", "10", "credit").await.error(), (409, "conflict"));
    server.advance(DAY);
    assert_eq!(server.get(&organization).await["plan"], "pay-as-you-go");
    server.pay(&organization, "a", "10", "credit").await.ok();
}

#[tokio::test]
async fn pages_cover_a_list_once() {
    let server = Server::start("").await;
    for name in 0..5 {
        server.organization(json!({ "name": name.to_string() })).await;
    }
    let (mut names, mut query) = (String::new(), String::new());
    for has_more in [true, true, false] {
        let page = server.get(&format!("/orgs?limit=2{query}")).await;
        assert_eq!(page["has_more"], has_more);
        names.extend(
            page["data"].as_array().unwrap().iter().map(|row| row["name"].as_str().unwrap()),
        );
        query = format!("&after={}", page["next"].as_str().unwrap_or_default());
    }
    assert_eq!(names, "01234");
}

#[tokio::test]
async fn usage_is_grouped_and_a_name_stays_text_in_csv() {
    let server = Server::start("").await;
    let organization = server.organization(json!({ "name": "=SUM(A1), \"x\";@y" })).await;
    let key = server.key_with(&organization, json!({ "kind": "test", "name": "-app" })).await;
    for _ in 0..3 {
        server.ask(&key).await.ok();
        server.advance(DAY);
    }
    for range in
        ["from=2027-03-11&to=2027-03-12", "from=2027-03-10T08:00:00Z&to=2027-03-12T00:00:00Z"]
    {
        let report = server.get(&format!("{organization}/usage?{range}")).await;
        assert_eq!(
            (report["rows"].as_array().unwrap().len(), &report["totals"]["input_tokens"]),
            (2, &json!(412))
        );
    }
    let table = server.get("/usage?group_by=org,key,model&format=csv").await;
    let expected = "organization_id,organization_name,key_id,key_name,model,calls,estimated_calls,requests,\
                    input_tokens,cached_tokens,output_tokens,cost_usd,test_tokens,list_cost_usd\n\
                    org_1,\"'=SUM(A1), \"\"x\"\";'@y\",key_1,'-app,decision-machine-1,3,0,3,618,0,0,0.00,618,0.00002472\n";
    assert_eq!(table, expected);
}

#[tokio::test]
async fn a_lapsed_plan_goes_on_only_to_an_end_that_is_given() {
    let server = Server::start("").await;
    let lapsing = json!({ "plan": "api-small", "plan_until": "2027-03-11" });
    let cases = [
        (json!({ "plan": "api-small" }), 400, "pay-as-you-go"),
        (json!({ "plan": "api-large" }), 400, "pay-as-you-go"),
        (json!({ "plan_until": null }), 200, "pay-as-you-go"),
        (json!({ "plan": "pay-as-you-go" }), 200, "pay-as-you-go"),
        (json!({ "plan_until": "2027-04-11" }), 200, "api-small"),
        (json!({ "plan": "api-large", "plan_until": "2027-04-11" }), 200, "api-large"),
        (json!({ "plan": "api-small", "plan_until": null }), 200, "api-small"),
    ];
    for _ in &cases {
        server.organization(lapsing.clone()).await;
    }
    server.advance(DAY);
    for (number, (change, status, plan)) in (1..).zip(cases) {
        let reply = server.admin(&format!("PATCH /orgs/{number}"), change.clone()).await;
        assert_eq!(reply.status, status, "{change}");
        assert_eq!(reply.message().starts_with("plan_until"), status == 400);
        assert_eq!(server.get(&format!("/orgs/{number}")).await["plan"], plan, "{change}");
    }
}

#[tokio::test]
async fn every_admin_call_names_a_query_parameter_that_it_does_not_take() {
    let server = Server::start("").await;
    let description = server.call("", "GET /openapi.json", "").await.ok();
    let paths = description["paths"].as_object().unwrap().iter();
    let mut count = 0;
    for (path, methods) in paths.filter(|(path, _)| path.starts_with("/admin")) {
        for method in methods.as_object().unwrap().keys() {
            let line = format!("{} {}?limt=1", method.to_uppercase(), path.replace(['{', '}'], ""));
            let reply = server.call(ADMIN_TOKEN, &line, "").await;
            assert!(
                reply.status == 400 && reply.message().contains("\"limt\""),
                "{line}: {reply:?}"
            );
            count += 1;
        }
    }
    assert!(count > 20);
    server.get("/orgs?name=a&limit=1&after=0").await;
    server.get("/audit?org=org_1&limit=1").await;
}

#[tokio::test]
async fn our_own_routes_refuse_unknown_parameters_and_the_clients_routes_take_theirs() {
    let server = Server::start("").await;
    let key = server.unmetered_key().await;
    for line in ["GET /v1/account?lang=de", "POST /v1/rakeaudio/transcribe?diarize=0&lang=de"] {
        let reply = server.call(&key, line, "").await;
        assert!(reply.status == 400 && reply.message().contains("\"lang\""), "{reply:?}");
    }
    let pasted = server.call(&key, &format!("GET /v1/account?{key}"), "").await;
    assert!(pasted.status == 400 && !pasted.message().contains(&key));
    server.call(&key, "GET /v1/models?limit=20&after_id=a&beta=true", "").await.ok();
}
