//! Stored classifiers: what they learn, what that costs, and whose they are.

mod nodes;
mod refusals;

use std::sync::atomic::Ordering;

use serde_json::{Value, json};

use crate::harness::{Reply, Server, request};

pub const TICKETS: [(&str, &str); 6] = [
    ("refund my invoice", "billing"),
    ("the invoice needs a refund", "billing"),
    ("refund that invoice today", "billing"),
    ("track my parcel", "shipping"),
    ("the parcel has no track", "shipping"),
    ("track that parcel today", "shipping"),
];
const PATH: &str = "/v1/classifiers/tickets";

pub fn examples(pairs: &[(&str, &str)]) -> Value {
    let example = |(text, label): &(&str, &str)| json!({ "text": text, "label": label });
    json!({ "examples": pairs.iter().map(example).collect::<Value>() })
}

impl Server {
    /// Its fake encoders tell texts apart by their words.
    pub async fn for_learning(config: &str) -> Self {
        let server = Self::start(config).await;
        server.networks.embeds_words.store(true, Ordering::SeqCst);
        server
    }

    async fn put(&self, key: &str, body: Value) -> Reply {
        self.call(key, &format!("PUT {PATH}"), body.to_string()).await
    }

    async fn put_csv(&self, key: &str, query: &str, file: &str) -> Reply {
        let mut request = request(key, &format!("PUT {PATH}{query}"), file.to_owned());
        request.headers_mut().insert("content-type", "text/csv; charset=utf-8".parse().unwrap());
        self.send(request).await
    }

    async fn add(&self, key: &str, pairs: &[(&str, &str)]) -> Reply {
        self.call(key, &format!("POST {PATH}/examples"), examples(pairs).to_string()).await
    }

    async fn show(&self, key: &str) -> Reply {
        self.call(key, &format!("GET {PATH}"), "").await
    }

    async fn delete(&self, key: &str) -> Reply {
        self.call(key, &format!("DELETE {PATH}"), "").await
    }

    pub async fn sort(&self, key: &str, text: &str) -> Reply {
        self.decide(key, "classify", json!({ "text": text, "classifier": "tickets" })).await
    }

    fn times_embedded(&self, text: &str) -> usize {
        self.networks.embedded.lock().iter().filter(|seen| ***seen == *text).count()
    }

    /// A query that fails unless the table has that many rows.
    async fn assert_rows(&self, table: &str, count: usize) {
        let sql = format!(
            "CREATE TABLE counted (n BIGINT CHECK (n = {count}));
             INSERT INTO counted SELECT COUNT(*) FROM {table}; DROP TABLE counted"
        );
        self.execute(&sql).await.unwrap_or_else(|_| panic!("{table} has not {count} rows"));
    }
}

async fn taught(config: &str) -> (Server, String) {
    let server = Server::for_learning(config).await;
    let key = server.unmetered_key().await;
    server.put(&key, examples(&TICKETS)).await.ok();
    (server, key)
}

#[tokio::test]
async fn a_classifier_is_learnt_listed_used_and_replaced_whole() {
    let (server, key) = taught("").await;
    let report = server.show(&key).await.ok();
    assert_eq!(report["labels"], json!({ "billing": "", "shipping": "" }));
    assert_eq!(report["examples_by_label"], json!({ "billing": 3, "shipping": 3 }));
    assert_eq!([&report["version"], &report["example_count"], &report["accuracy"]], [1, 6, 1]);
    assert_eq!(report["confusions"], json!([]));
    let listed = server.call(&key, "GET /v1/classifiers", "").await.ok();
    assert_eq!(listed["data"][0]["name"], "tickets");

    let texts =
        json!({ "texts": ["a parcel to track", "invoice refund"], "classifier": "tickets" });
    let results = &server.decide(&key, "classify", texts).await.ok()["results"];
    assert_eq!([&results[0]["label"], &results[1]["label"]], ["shipping", "billing"]);

    let codes = json!({ "labels": { "7": "", "true": "Sure", "idle": "" }, "examples": [
        { "text": "track my parcel", "label": 7 }, { "text": "refund it", "label": true },
    ] });
    let report = server.put(&key, codes).await.ok();
    assert_eq!(report["examples_by_label"], json!({ "7": 1, "true": 1, "idle": 0 }));
    assert_eq!([&report["version"], &report["accuracy"]], [&json!(2), &Value::Null]);
    assert_eq!(server.show(&key).await.ok(), report);
    assert_eq!(server.sort(&key, "track my parcel").await.ok()["label"], "7");
}

#[tokio::test]
async fn a_pdf_is_classified_by_a_stored_classifier() {
    use base64::prelude::{BASE64_STANDARD, Engine};

    use crate::pdf::writer::{pages, text};
    let (server, key) = taught("").await;
    let document = BASE64_STANDARD.encode(pages(&[&text(50, 700, "track my parcel")]));
    let body = json!({ "document": document, "classifier": "tickets" });
    assert_eq!(server.decide(&key, "classify", body).await.ok()["label"], "shipping");
}

#[tokio::test]
async fn an_addition_corrects_examples_and_brings_labels() {
    let (server, key) = taught("").await;
    let odd = "password \0 reset \u{202e}🥐";
    let rows = [(TICKETS[1].0, " SHIPPING "), (odd, "Log\0in"), ("reset password", "log\0IN")];
    let report = server.add(&key, &rows).await.ok();
    assert_eq!(report["examples_by_label"], json!({ "billing": 2, "shipping": 4, "Log\0in": 2 }));

    let report = server.add(&key, &[(odd, "billing")]).await.ok();
    assert_eq!([&report["version"], &report["example_count"]], [3, 8]);
    assert_eq!(report["examples_by_label"]["billing"], 3);
}

/// These examples fill several of the store's chunks.
#[tokio::test]
async fn an_addition_embeds_only_its_own_rows() {
    let (server, key) = taught("").await;
    let texts: Vec<String> = (0..300).map(|n| format!("{n} {}", "refund ".repeat(150))).collect();
    let rows: Vec<_> = texts.iter().map(|text| (text.as_str(), "billing")).collect();
    server.add(&key, &rows).await.ok();
    server.networks.embedded.lock().clear();

    let report = server.add(&key, &[(&texts[299], "shipping"), ("a box", "shipping")]).await.ok();
    assert_eq!(report["examples_by_label"], json!({ "billing": 302, "shipping": 5 }));
    assert!(server.times_embedded("a box") > 0);
    // A fit tries the labels' own words on a sample of the examples.
    assert!(texts.iter().filter(|text| server.times_embedded(text) > 0).count() <= 32);
}

#[tokio::test]
async fn a_csv_file_gives_what_json_gives() {
    let (server, key) = taught("").await;
    let expected = server.sort(&key, "parcel").await.ok();
    let rows = TICKETS.map(|(text, label)| format!("{label};1;{text}\r\n")).concat();
    let file = format!("\u{feff}Queue;Id;Words\r\n{rows}");
    let report = server.put_csv(&key, "?text_column=Words&label_column=Queue", &file).await.ok();
    assert_eq!(report["example_count"], 6);
    assert_eq!(server.sort(&key, "parcel").await.ok(), expected);

    let refused = server.put_csv(&key, "?text_column=Body&label_column=Queue", &file).await;
    assert!(refused.status == 400 && refused.message().contains("Body"), "{refused:?}");
}

#[tokio::test]
async fn learning_costs_one_unit_and_its_tokens_and_a_failure_no_tokens() {
    let server = Server::for_learning("").await;
    let organization = server.organization(json!({})).await;
    server.pay(&organization, "first", "10", "credit").await.ok();
    let key = server.key(&organization, "production").await;
    let totals = async || server.get(&format!("{organization}/usage")).await["totals"].clone();

    let body = examples(&TICKETS);
    let tokens = (body.to_string().len() as u64 * 10).div_ceil(38) + 196;
    let reply = server.put(&key, body).await;
    assert_eq!(reply.number("x-input-tokens"), tokens);
    assert_eq!(reply.number("x-ratelimit-remaining-requests"), 999);
    assert_eq!([&totals().await["requests"], &totals().await["input_tokens"]], [1, tokens]);

    server.networks.fails_to_embed.store(true, Ordering::SeqCst);
    assert_eq!(server.add(&key, &[("a new text", "billing")]).await.status, 502);
    let unknown = json!({ "text": "parcel", "classifier": "other\0" });
    assert_eq!(server.decide(&key, "classify", unknown).await.error(), (404, "not_found"));
    assert_eq!(totals().await["input_tokens"], tokens);
    assert_eq!(server.show(&key).await.ok()["version"], 1);
}

#[tokio::test]
async fn a_loaded_classifier_is_used_without_the_store() {
    let (server, key) = taught("").await;
    let expected = server.sort(&key, "parcel").await.ok();
    server.execute("ALTER TABLE classifiers RENAME TO gone").await.unwrap();
    assert_eq!(server.sort(&key, "parcel").await.ok(), expected);
}

#[tokio::test]
async fn deleting_erases_the_examples_from_every_file() {
    let (server, key) = taught("").await;
    let secret = "an unmistakable secret";
    server.add(&key, &[(&format!("{secret} ").repeat(500), "billing")]).await.ok();
    server.add(&key, &[(secret, "shipping")]).await.ok();
    assert_eq!(server.delete(&key).await.ok(), json!({ "name": "tickets", "deleted": true }));

    for reply in [server.show(&key).await, server.sort(&key, "a").await, server.delete(&key).await]
    {
        assert_eq!(reply.error(), (404, "not_found"));
    }
    server.assert_rows("classifier_files", 0).await;
    server.assert_rows("classifier_chunks", 0).await;
    for file in std::fs::read_dir(server.folder.path()).unwrap() {
        let path = file.unwrap().path();
        assert!(
            !String::from_utf8_lossy(&std::fs::read(&path).unwrap()).contains(secret),
            "{path:?}"
        );
    }
    assert!(server.app.accounts.find_fault().is_none());
    assert_eq!(server.put(&key, examples(&TICKETS)).await.ok()["version"], 1);
}

#[tokio::test]
async fn what_a_crash_left_half_written_is_erased_once_it_is_old() {
    let (server, key) = taught("").await;
    let expires_ms = server.app.accounts.now().as_millisecond() + 1_000;
    let draft = format!(
        "INSERT INTO classifier_files (id, kind, size_bytes, expires_ms)
         VALUES (99, 'examples', 1, {expires_ms});
         INSERT INTO classifier_chunks SELECT 99, 1, bytes FROM classifier_chunks LIMIT 1"
    );
    server.execute(&draft).await.unwrap();
    for files in [5, 4] {
        server.app.accounts.erase_unused_classifier_files().await.unwrap();
        server.assert_rows("classifier_files", files).await;
        server.advance(crate::harness::DAY);
    }
    server.add(&key, &[("one more", "billing")]).await.ok();
}
