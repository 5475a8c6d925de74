//! Aliases and fallbacks.

use serde_json::json;

use super::{FakeEngine, Gateway, Script, engine_config, events};

/// `smol` falls back to `dear`, whose tokens cost ten times as much, and then to `spare`.
async fn with_fallbacks(first: Script) -> (Gateway, FakeEngine) {
    let engine = FakeEngine::start("vllm", first).await;
    let backup = FakeEngine::start("vllm", Script::words(7, 2)).await;
    let other = |name, [input, output]: [u8; 2]| {
        let (url, price) = (&backup.url, format!("{{ input = '{input}', output = '{output}' }}"));
        format!("[[engines]]\nmodel = '{name}'\nkind = 'vllm'\nurls = ['{url}']\nprice = {price}\n")
    };
    let (dear, spare) = (other("dear", [10, 40]), other("spare", [2, 2]));
    let settings = format!(
        "aliases = ['gpt-4o']\nfallbacks = ['dear', 'spare']\n{dear}{spare}\
         [plans.api-small]\nmodels = ['smol', 'spare']"
    );
    let config = engine_config("vllm", &[&engine.url], &settings);
    (Gateway::in_front_of(engine, &config).await, backup)
}

#[tokio::test]
async fn an_alias_is_its_model_for_keys_and_bills() {
    let (gateway, _) = with_fallbacks(Script::words(1, 1)).await;
    for (model, status) in [("smol", 200), ("dear", 404)] {
        let confined = gateway.with_key(json!({ "kind": "production", "models": [model] })).await;
        assert_eq!(confined.chat(json!({ "model": "gpt-4o" })).await.status, status);
        let listed = confined.server.call(&confined.key, "GET /v1/models/gpt-4o", "").await;
        assert_eq!(listed.status, status);
    }
    assert_eq!(gateway.last_call().await["model"], "smol");
}

#[tokio::test]
async fn a_fallback_is_named_and_charged_once_at_its_own_price() {
    for (status, is_stream) in [(500, false), (503, true), (429, false)] {
        let (gateway, _) = with_fallbacks(Script::fixed(status, "it said: Hi")).await;
        let gateway =
            gateway.with_key(json!({ "kind": "production", "requests_per_minute": 1 })).await;
        let reply = gateway.chat(json!({ "stream": is_stream })).await;
        assert_eq!((reply.status, reply.header("x-fallback-model")), (200, Some("dear")));
        let answer = if is_stream { events(&reply).remove(0) } else { reply.body.clone() };
        assert_eq!(answer["model"], "dear");
        let totals = &gateway.account().await["usage"]["totals"];
        assert_eq!((&totals["cost_usd"], &totals["requests"]), (&json!("0.00015"), &json!(1)));

        let record = gateway.server.record_of(&reply).await;
        let failed = &record["earlier_attempts"][0];
        assert_eq!([&record["model"], &failed["model"]], ["dear", "smol"]);
        assert_eq!(record["first_token_ms"].is_u64(), is_stream);
        assert!(failed["replica"].as_str().unwrap().starts_with(&gateway.engine.url));
        assert!(failed["engine_error"].is_string() && !record.to_string().contains("Hi"));
    }
}

#[tokio::test]
async fn no_fallback_follows_a_first_byte_or_a_callers_mistake() {
    let dying = Script { dies_after: Some(3), ..Script::words(1, 9) };
    for (script, status, recorded) in [(dying, 200, 502), (Script::fixed(400, "no"), 400, 400)] {
        let (gateway, backup) = with_fallbacks(script).await;
        let reply = gateway.chat(json!({ "stream": true })).await;
        assert_eq!((reply.status, backup.requests().len()), (status, 0));
        let record = gateway.server.record_of(&reply).await;
        assert!(record["status"] == recorded && record["engine_error"].is_string(), "{record}");
    }
}

#[tokio::test]
async fn a_model_that_the_key_may_not_use_or_cannot_pay_for_is_passed_over() {
    let (gateway, _) = with_fallbacks(Script::fixed(500, "")).await;
    let only =
        async |models| gateway.with_key(json!({ "kind": "production", "models": models })).await;
    let on_plan = gateway.for_customer(json!({ "plan": "api-small" }), "").await;
    for caller in [only(json!(["smol", "spare"])).await, on_plan] {
        assert_eq!(caller.chat(json!({})).await.header("x-fallback-model"), Some("spare"));
    }
    let reply = only(json!(["smol"])).await.chat(json!({})).await;
    assert_eq!((reply.error(), reply.header("x-fallback-model")), ((502, "runner_error"), None));
    assert_eq!(gateway.server.record_of(&reply).await["status"], 502);
}

#[test]
fn a_name_that_is_repeated_or_unknown_is_refused_at_the_start() {
    for (settings, problem) in [
        ("aliases = ['smol']", "repeated"),
        ("fallbacks = ['smoll']", "is no engine's model"),
        ("aliases = ['a']\nfallbacks = ['a']", "tried twice"),
    ] {
        let config = engine_config("vllm", &["http://127.0.0.1:9"], settings);
        let error = toml::from_str::<weirgate::config::Config>(&config).err().unwrap();
        assert!(error.to_string().contains(problem), "{error}");
    }
}
