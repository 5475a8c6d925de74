//! What a PDF costs, what its replies hold, and how it is refused. The worker is the real program.

#[path = "../../../media/src/pdf/tests/writer.rs"]
pub mod writer;

use std::sync::atomic::Ordering;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use weirgate_api::CAPABILITIES;

use self::writer::{file, pages, text};
use crate::harness::{Reply, Server};
use crate::media::PNG;

const CHAT: &str = "POST /v1/chat/completions";

fn encoded(bytes: impl AsRef<[u8]>) -> String {
    BASE64_STANDARD.encode(bytes)
}

fn invoice() -> String {
    encoded(pages(&[&text(50, 700, "Order number: KT-4471"), "", &text(50, 700, "Total: $84.20")]))
}

fn units(reply: &Reply) -> u64 {
    reply.number("x-ratelimit-limit-requests") - reply.number("x-ratelimit-remaining-requests")
}

fn chat(parts: Value) -> String {
    let schema = json!({ "properties": { "total": { "type": "number" } } });
    let format = json!({ "type": "json_schema", "json_schema": { "schema": schema } });
    let messages = json!([{ "role": "user", "content": parts }]);
    json!({ "model": "decision-machine-1", "messages": messages, "response_format": format })
        .to_string()
}

async fn paying_customer(server: &Server) -> (String, String) {
    let organization = server.organization(json!({})).await;
    server.pay(&organization, &organization, "10", "credit").await.ok();
    let key = server.key(&organization, "production").await;
    (organization, key)
}

#[tokio::test]
async fn every_capability_reads_a_pdf() {
    let server = Server::start("").await;
    for capability in CAPABILITIES {
        let mut body = capability.sample.body(|_, example| example.to_owned()).unwrap();
        body["text"] = Value::Null;
        body["document"] = format!("data:application/pdf;base64,{}", invoice()).into();
        let reply = server.decide(&server.unmetered_key().await, capability.name, body).await;
        assert_eq!((reply.status, units(&reply)), (200, 3), "{reply:?}");
    }
}

#[tokio::test]
async fn evidence_gives_the_page_and_more_than_five_fields_may_be_asked() {
    let server = Server::start("").await;
    let fields = json!({
        "order_number": {}, "total": { "type": "number" }, "fax": {}, "b": {}, "c": {}, "d": {},
    });
    let body =
        json!({ "document": invoice(), "schema": { "properties": fields }, "evidence": true });
    let reply = server.decide(&server.unmetered_key().await, "extract", body).await.ok();
    assert_eq!(reply["data"]["total"], 84.2);
    let page = |field: &str| reply["evidence"][field].get("page").cloned().unwrap();
    assert_eq!(["order_number", "total"].map(page), [1, 3]);
    assert_eq!(reply["evidence"]["total"]["start"], Value::Null);

    let body = json!({ "document": invoice(), "question": "Why?" });
    let unanswered = server.decide(&server.unmetered_key().await, "answer", body).await.ok();
    assert_eq!(unanswered.get("page"), Some(&Value::Null));
}

#[tokio::test]
async fn a_page_costs_a_low_image_or_its_text_and_a_failed_call_costs_no_money() {
    let server = Server::start("").await;
    let (organization, key) = paying_customer(&server).await;
    // With one space after each word but the last, this page has 7,599 characters.
    let words = "nine ".repeat(10);
    let line = |row| text(20, 20 + 10 * row, &words) + &text(330, 20 + 10 * row, &words);
    let document =
        encoded(pages(&[&text(50, 700, "a leak"), &(0..76).map(line).collect::<String>()]));
    let body = json!({ "statements": ["leak", "fire"], "document": document });
    let reply = server.decide(&key, "yes-no", body.clone()).await;
    let tokens = 204 + 1_000 + 2_000;
    assert_eq!((units(&reply), reply.number("x-input-tokens")), (4, tokens));
    assert_eq!(
        reply.number("x-ratelimit-remaining-tokens") + tokens,
        reply.number("x-ratelimit-limit-tokens")
    );
    assert_eq!(server.get(&organization).await["balance_usd"], "9.99987184");

    server.networks.fails.store(true, Ordering::SeqCst);
    assert_eq!(server.decide(&key, "yes-no", body).await.status, 502);
    assert_eq!(server.get(&organization).await["balance_usd"], "9.99987184");
}

#[tokio::test]
async fn a_chat_takes_one_file_part() {
    let server = Server::start("").await;
    let key = server.unmetered_key().await;
    let part = json!({ "type": "file", "file": { "filename": "a.pdf", "file_data": invoice() } });
    let reply = server.call(&key, CHAT, chat(json!([part]))).await;
    assert_eq!(units(&reply), 3);
    let reply = reply.ok();
    assert_eq!(reply["choices"][0]["message"]["content"], r#"{"total":84.2}"#);
    assert_eq!(reply["usage"]["prompt_tokens"], 3 * 2_000 + 220);

    let stored = json!([{ "type": "file", "file": { "file_id": "file-1" } }]);
    assert_eq!(server.call(&key, CHAT, chat(stored)).await.error(), (400, "invalid_document"));
    let two = server.call(&key, CHAT, chat(json!([part, part]))).await;
    assert_eq!(two.error(), (400, "invalid_request"));
}

#[tokio::test]
async fn a_bad_pdf_gets_a_400_that_says_why_for_one_unit_and_no_money() {
    let server = Server::start("").await;
    let hash = "ab".repeat(32);
    let lock = format!("<</Filter/Standard/V 1/R 2/P -4/O<{hash}>/U<{hash}>>>");
    let locked = file(&[("", "")], &[lock], "/Encrypt 3 0 R/ID[<01><01>]");
    let sent = |document: &str| json!({ "document": document });
    for (mut body, code, words) in [
        (sent("http://127.0.0.1:9/a.pdf"), "invalid_document", "never fetched"),
        (sent(PNG), "invalid_document", "not a PDF"),
        (sent(&invoice()[..400]), "invalid_document", "damaged"),
        (sent(&encoded(pages(&[""]))), "invalid_document", "no text"),
        (sent(&encoded(locked)), "document_needs_password", "password"),
        (sent(&encoded(pages(&[""; 101]))), "document_too_large", "101 pages"),
        (sent(&"A".repeat(13_981_016)), "document_too_large", "10 MB"),
        (json!({ "image": invoice() }), "invalid_image", "as document"),
        (json!({ "document": invoice(), "image": PNG }), "invalid_request", "alone"),
        (json!({ "document": invoice(), "texts": ["a"] }), "invalid_request", "alone"),
    ] {
        let (organization, key) = paying_customer(&server).await;
        body["statement"] = "leak".into();
        let reply = server.decide(&key, "yes-no", body).await;
        assert_eq!((reply.error(), units(&reply)), ((400, code), 1));
        assert!(reply.message().contains(words), "{}", reply.message());
        assert_eq!(server.get(&organization).await["balance_usd"], "10.00");
    }
}
