//! A caller reaches neither the engine's disk and network, nor another tenant's files.

use serde_json::{Value, json};

use super::{CHAT, Gateway, Script};

const INLINE: &str = "data:image/png;base64,QUJD";

fn saying(part: Value) -> Value {
    json!({ "messages": [{ "role": "user", "content": [part] }] })
}

/// Every place where some engine looks for a file.
fn places(url: &str) -> Vec<Value> {
    let source = json!({ "type": "image", "source": { "type": "url", "url": url } });
    let parts = [
        json!({ "type": "image_url", "image_url": { "url": url } }),
        json!({ "type": "input_image", "image_url": url }),
        json!({ "Image_URL": { "URL": url } }),
        json!({ "type": "audio_url", "audio_url": { "url": url } }),
        json!({ "type": "video_url", "video_url": { "url": url } }),
        json!({ "type": "input_audio", "input_audio": { "data": url } }),
        json!({ "type": "input_file", "file_url": url }),
        json!({ "type": "file", "file": { "file_data": url } }),
        json!({ "type": "tool_result", "content": [source] }),
        source,
    ];
    let output = json!({ "type": "function_call_output", "output": [{ "image_url": url }] });
    let fields = [
        json!({ "input": [output] }),
        json!({ "input": [{ "text": "a", "image": url }] }),
        json!({ "video_data": [url] }),
    ];
    parts.into_iter().map(saying).chain(fields).collect()
}

#[tokio::test]
async fn only_inline_files_and_allowed_addresses_pass() {
    let settings = "media_urls = ['https://cdn.example', 'file:///srv/open/']";
    let gateway = Gateway::start("sglang", settings, Script::words(1, 1)).await;
    for url in [
        "http://elsewhere.example/a.png",
        "file:///srv/closed/a.png",
        "/srv/closed/a",
        "a.png",
        "https://cdn.example.other.example/a.png",
        "https://cdn.example@other.example/a.png",
        "file:///srv/open/../closed/a.png",
        "file:///srv/open/%2E%2e/closed/a.png",
    ] {
        for fields in places(url) {
            let refused = gateway.chat(fields.clone()).await;
            assert!(refused.status == 400 && refused.message().contains("media_urls"), "{fields}");
        }
    }
    assert_eq!(gateway.chat(saying(json!({ "file": { "file_id": "theirs" } }))).await.status, 400);
    assert!(gateway.engine.requests().is_empty());

    for url in [INLINE, "https://cdn.example/a.png?from=../b", "file:///srv/open/a.png"] {
        for fields in places(url) {
            gateway.chat(fields).await.ok();
        }
    }
    gateway.chat(saying(json!({ "input_audio": { "data": "UklGRg==" } }))).await.ok();
}

#[tokio::test]
async fn an_address_in_text_in_a_tools_arguments_or_in_a_schema_is_no_file() {
    let gateway = Gateway::start("sglang", "", Script::words(1, 1)).await;
    let own = json!({ "image_url": "https://a.example/a.png", "uuid": "7", "file": "/a/b.rs" });
    let mut fields = saying(json!({ "type": "tool_use", "input": own }));
    fields["system"] = json!("https://a.example/a.png");
    fields["tools"] = json!([{ "name": "web_search", "input_schema": { "default": own } }]);
    gateway.chat(fields.clone()).await.ok();
    for (name, value) in fields.as_object().unwrap() {
        assert_eq!(&gateway.engine.last_body()[name], value);
    }
}

#[tokio::test]
async fn a_files_uuid_is_its_organizations_own() {
    let gateway = Gateway::start("vllm", "", Script::words(1, 1)).await;
    let sent_uuid = async |customer: &Gateway| {
        customer.chat(saying(json!({ "image_url": { "url": INLINE }, "uuid": "a" }))).await.ok();
        gateway.engine.last_body()["messages"][0]["content"][0]["uuid"].clone()
    };
    let (first, other) = (sent_uuid(&gateway).await, gateway.for_customer(json!({}), "1").await);
    assert_eq!(sent_uuid(&gateway).await, first);
    assert_ne!(sent_uuid(&other).await, first);
}

#[tokio::test]
async fn tools_that_the_engine_would_run_and_fields_that_name_hosts_are_left_out() {
    let gateway = Gateway::start("ollama", "", Script::words(1, 1)).await;
    let (own, hosted) = (json!({ "name": "mine" }), json!({ "Type": "web_search_20250305" }));
    for pattern in 0..8_u32 {
        let tools: Value = (0..3)
            .map(|bit| if pattern >> bit & 1 == 1 { &own } else { &hosted }.clone())
            .collect();
        let body = super::chat(json!({ "tools": tools, "tool_choice": "auto" }));
        gateway.server.call(&gateway.key, CHAT, format!("{body:#}")).await.ok();
        let (sent, kept) = (gateway.engine.last_body(), pattern.count_ones() as usize);
        assert_eq!(sent["tools"], json!((kept > 0).then(|| vec![&own; kept])));
        assert_eq!(sent["tool_choice"].is_null(), kept == 0);
    }
    let fields = ["ec_transfer_params", "disagg_prefill_dp_rank", "bootstrap_pair_key"];
    gateway.chat(fields.into_iter().map(|name| (name, 1)).collect()).await.ok();
    assert!(fields.iter().all(|name| gateway.engine.last_body().get(name).is_none()));
}

#[tokio::test]
async fn a_long_body_arrives_whole_around_its_edits() {
    let gateway = Gateway::start("vllm", "", Script::words(1, 1)).await;
    let text: String = (0..60_000).map(|number| format!("é{number} ")).collect();
    let content = json!([{ "text": text }, { "uuid": "a" }, { "text": text }]);
    gateway.chat(json!({ "messages": [{ "content": content }] })).await.ok();
    let expected = json!([{ "text": text }, { "uuid": "weirgate-1-a" }, { "text": text }]);
    assert!(gateway.engine.last_body()["messages"][0]["content"] == expected);
}
