use std::sync::Arc;

use serde_json::{Value, json};

use super::{FakeEngine, Gateway, Script, engine_config, events};
use crate::harness::eventually;

async fn pair(settings: &str, scripts: [Script; 2]) -> (Gateway, [FakeEngine; 2]) {
    let [first, second] = scripts;
    let engines = [FakeEngine::start("vllm", first).await, FakeEngine::start("vllm", second).await];
    let config = engine_config("vllm", &[&engines[0].url, &engines[1].url], settings);
    (Gateway::in_front_of(engines[0].clone(), &config).await, engines)
}

fn conversation(topic: usize, turns: usize) -> Value {
    let opening = [
        json!({ "role": "system", "content": "Be brief." }),
        json!({ "role": "user", "content": format!("Topic {topic}") }),
    ];
    json!({ "messages": opening.into_iter().chain(vec![json!({ "role": "user", "content": "Go on" }); turns]).collect::<Value>() })
}

fn counts(engines: &[FakeEngine; 2]) -> [usize; 2] {
    [0, 1].map(|index| engines[index].requests().len())
}

#[tokio::test]
async fn a_conversation_returns_to_its_replica_and_conversations_spread() {
    let (gateway, engines) = pair("", [Script::words(1, 1), Script::words(1, 1)]).await;
    for topic in 0..40 {
        for turns in 0..3 {
            gateway.chat(conversation(topic, turns)).await.ok();
        }
        assert_eq!(counts(&engines).map(|count| count % 3), [0, 0]);
    }
    assert!(counts(&engines).iter().all(|count| *count > 0));
}

#[tokio::test]
async fn a_full_replica_spills_over_and_a_full_engine_answers_503() {
    let script = Script::words(1, 1).stalling(0);
    let (gateway, engines) =
        pair("max_requests = 2\n[slots]\nwait = '1ms'", [script.clone(), script]).await;
    let running = [(); 4].map(|()| gateway.spawn_chat(json!({})));
    eventually(async || counts(&engines) == [2, 2]).await;
    let refused = gateway.chat(json!({})).await;
    assert_eq!((refused.error(), refused.number("retry-after")), ((503, "model_unavailable"), 2));
    engines.iter().for_each(FakeEngine::release);
    for call in running {
        call.await.unwrap().ok();
    }
}

#[tokio::test]
async fn failover_happens_before_the_first_byte_and_never_after_it_or_after_a_refusal() {
    for (failing, total_requests, status) in [
        (Script::fixed(500, ""), 2, 502),
        (Script { dies_after: Some(0), ..Script::words(1, 9) }, 2, 502),
        (Script { dies_after: Some(3), ..Script::words(1, 9) }, 1, 200),
        (Script::fixed(400, "no"), 1, 400),
        (Script::fixed(500, "image input is not supported"), 1, 400),
        (Script::fixed(429, ""), 2, 429),
    ] {
        let (gateway, engines) = pair("", [failing.clone(), failing]).await;
        assert_eq!(gateway.chat(json!({ "stream": true })).await.status, status);
        assert_eq!(counts(&engines).iter().sum::<usize>(), total_requests);
    }
    let (gateway, _) = pair("", [Script::fixed(503, ""), Script::words(7, 2)]).await;
    for topic in 0..8 {
        let mut turn = conversation(topic, 0);
        turn["stream"] = json!(true);
        assert_eq!(
            (events(&gateway.chat(turn).await).len(), gateway.last_tokens().await),
            (4, [7, 0, 2])
        );
    }
}

#[tokio::test]
async fn a_replica_that_was_down_comes_back_by_its_health_check() {
    // Bound and not listening, the port refuses connections, and no other test can take it.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.set_reuseaddr(true).unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let address = socket.local_addr().unwrap().to_string();
    let unused = FakeEngine::start("vllm", Script::words(1, 1)).await;
    let gateway =
        Gateway::in_front_of(unused, &engine_config("vllm", &[&format!("http://{address}")], ""))
            .await;
    assert_eq!(gateway.chat(json!({})).await.error(), (503, "model_unavailable"));
    let status = async || gateway.server.get("/engines").await["data"][0].clone();
    assert_eq!(status().await["replicas"][0]["healthy"], false);

    FakeEngine::start_at(&address, "vllm", Script::words(1, 1)).await;
    tokio::spawn(Arc::clone(&gateway.server.app.catalog().engines["smol"].engine).watch_health());
    eventually(async || status().await["replicas"][0]["healthy"] == true).await;
    assert_eq!(status().await["context_tokens"], 8_192);
    gateway.chat(json!({})).await.ok();
}

#[tokio::test(flavor = "multi_thread")]
async fn the_check_names_the_flag_that_reports_cached_tokens() {
    for (kind, flag) in
        [("vllm", "--enable-prompt-tokens-details"), ("sglang", "--enable-cache-report")]
    {
        let engine =
            FakeEngine::start(kind, Script { cached: None, ..Script::words(300, 2) }).await;
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("config"), engine_config(kind, &[&engine.url], ""))
            .unwrap();
        let report =
            crate::command_line::weirgate(folder.path(), "engines check --config config").unwrap();
        assert!(report.contains(flag) && report.contains("ok  streams"), "{report}");
    }
}
