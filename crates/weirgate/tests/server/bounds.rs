//! Ceilings on a request's work and reply, and that nothing below them is cut.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::{Value, json};
use weirgate_decide::{
    Calibration, Cascade, ChatEngine, DecideError, EngineTier, Field, Inquiry, Label, ModelNames,
    Models, Shape, Slots,
};

use crate::harness::Server;

const CHAT: &str = "/v1/chat/completions";

fn table(row_count: usize) -> String {
    let rows = (1..=row_count).map(|number| format!("part {number},{number}\n"));
    "name,count\n".to_owned() + &rows.collect::<String>()
}

fn rows_of(properties: Value) -> Value {
    json!({ "properties": { "rows": { "type": "array", "items": { "properties": properties } } } })
}

fn named(count: usize, prefix: &str, value: &Value) -> Value {
    (0..count).map(|index| (format!("{prefix}{index}"), value.clone())).collect()
}

fn chat(text: &str, mut body: Value) -> Value {
    body["model"] = json!("decision-machine-1");
    body["messages"] = json!([{ "role": "user", "content": text }]);
    body
}

async fn post(server: &Server, key: &str, route: &str, body: &Value) -> crate::harness::Reply {
    let prefix = if route.starts_with('/') { "" } else { "/v1/decision-machine-1/" };
    server.call(key, &format!("POST {prefix}{route}"), body.to_string()).await
}

#[tokio::test]
async fn what_passes_a_ceiling_is_refused_before_any_work_and_for_one_unit() {
    let server = Server::start("").await;
    let fields = named(1_000, "f", &json!({}));
    let wide = rows_of(fields.clone());
    let format = json!({ "type": "json_schema", "json_schema": { "schema": wide } });
    let (long_texts, long_name) = (vec!["word ".repeat(4_000); 32], "n".repeat(3_000));
    let cases = [
        (
            "extract",
            json!({ "texts": vec![table(200); 30], "schema": wide, "evidence": true }),
            "1000000 table cells",
        ),
        (CHAT, chat(&table(1_100), json!({ "response_format": format })), "1000000 table cells"),
        (
            "extract",
            json!({ "texts": long_texts, "schema": { "properties": fields } }),
            "10000000 tokens of model work",
        ),
        (
            "extract",
            json!({ "text": table(1_000), "schema": rows_of(named(50, &long_name, &json!({}))) }),
            "128 MiB",
        ),
        (
            "classify",
            json!({ "texts": vec!["a"; 32], "labels": named(2_000, &long_name, &json!("")) }),
            "128 MiB",
        ),
        ("entities", json!({ "texts": long_texts, "types": [long_name] }), "128 MiB"),
    ];
    for (route, body, ceiling) in cases {
        let reply = post(&server, &server.unmetered_key().await, route, &body).await;
        assert_eq!(reply.error(), (400, "invalid_request"), "{route}");
        assert!(reply.message().contains(ceiling), "{}", reply.message());
        assert_eq!(reply.number("x-ratelimit-remaining-requests"), 9_999);
    }
    assert_eq!(server.networks.started_calls.load(Ordering::SeqCst), 0);
    assert_eq!(server.networks.asked_questions.load(Ordering::SeqCst), 0);
}

/// Without models, a request that is admitted gets 503.
#[tokio::test]
async fn the_largest_requests_within_the_field_limits_are_admitted() {
    let server = Server::start_without_models("", tempfile::tempdir().unwrap()).await;
    let key = server.unmetered_key().await;
    let phrases = |count: usize| {
        (0..count).map(|n| format!("{n:2}") + &" word".repeat(399)).collect::<Vec<_>>()
    };
    let [ten, batch, listed]: [Vec<String>; 3] = [10, 32, 64].map(phrases);
    let names: Vec<String> = (0..64).map(|number| format!("kind number {number}")).collect();
    for text in ["word ".repeat(4_000), "语".repeat(20_000), "1,".repeat(10_000)] {
        for (route, mut body) in [
            ("yes-no", json!({ "statements": batch, "when_true": ten[0], "when_false": ten[1] })),
            ("classify", json!({ "labels": listed })),
            ("rate", json!({ "scale": ten })),
            ("answer", json!({ "questions": batch })),
            ("entities", json!({ "types": names })),
            ("extract", json!({ "schema": { "properties": named(100, "f", &json!({})) } })),
            ("verify", json!({ "field": { "name": ten[0] }, "value": ten[1] })),
        ] {
            body["texts"] = json!(vec![&text; 32]);
            let reply = post(&server, &key, route, &body).await;
            assert_eq!(reply.status, 503, "{route}: {}", reply.message());
        }
    }
}

#[tokio::test]
async fn every_row_is_read_and_the_models_are_asked_about_a_few() {
    let server = Server::start("").await;
    let schema = rows_of(json!({ "name": {}, "count": { "type": "integer" }, "colour": {} }));
    let body = json!({ "text": table(1_000), "schema": schema, "evidence": true });
    let result = post(&server, &server.unmetered_key().await, "extract", &body).await.ok();
    assert_eq!(result["data"]["rows"].as_array().unwrap().len(), 1_000);
    let last = &result["data"]["rows"][999];
    assert_eq!((&last["name"], &last["count"]), (&json!("part 1000"), &json!(1_000)));
    assert_eq!(result["evidence"]["rows.999.count"]["end"], table(1_000).len() - 1);
    assert!(server.networks.asked_questions.load(Ordering::SeqCst) <= 9);
}

#[tokio::test]
async fn a_phrase_is_read_to_its_end_or_refused_by_its_limit() {
    let server = Server::start("").await;
    let key = server.unmetered_key().await;
    for (end, answer) in [("leak", true), ("fire", false)] {
        let body = json!({ "text": "a leak", "statement": "a ".repeat(1_000) + end });
        assert_eq!(post(&server, &key, "yes-no", &body).await.ok()["answer"], answer);
    }
    let long = &"a".repeat(4_001);
    let systemone = |question: Value| json!({ "state": "a", "questions": { "q": question } });
    let decisions = |question: Value| json!({ "input": "a", "questions": [question] });
    let choices = json!([{ "value": "a", "description": long }, { "value": "b" }]);
    let tools = json!([{ "function": { "name": "a", "description": long } }]);
    for (route, mut body) in [
        ("yes-no", json!({ "statement": long })),
        ("yes-no", json!({ "statement": "a", "when_false": long })),
        ("classify", json!({ "labels": ["a", long] })),
        ("classify", json!({ "labels": { long: "" } })),
        ("classify-tree", json!({ "tree": { "a": long, "b": "" } })),
        ("rate", json!({ "scale": ["a", long] })),
        ("answer", json!({ "question": long })),
        ("entities", json!({ "types": { "a": long } })),
        ("extract", json!({ "schema": { "properties": { "a": { "description": long } } } })),
        ("extract", json!({ "schema": { "properties": { "a": { "enum": [long] } } } })),
        ("verify", json!({ "field": { "name": "a", "description": long }, "value": 1 })),
        ("/v1/systemone", systemone(json!({ "type": "noul", "instructions": long }))),
        ("/v1/systemone", systemone(json!({ "type": "noul", "criteria": { "true": long } }))),
        ("/v1/systemone", systemone(json!({ "type": "score", "criteria": ["a", long] }))),
        ("/v1/decisions", decisions(json!({ "type": "choice", "choices": choices }))),
        (CHAT, chat("a", json!({ "tools": tools }))),
    ] {
        body["text"] = json!("a");
        let reply = post(&server, &key, route, &body).await;
        assert_eq!(reply.status, 400, "{route}");
        assert!(reply.message().contains("4000 characters"), "{route}: {}", reply.message());
    }
}

/// Lists the words of its text, as many as its schema lets it.
struct Lister(Vec<String>);

#[async_trait::async_trait]
impl ChatEngine for Lister {
    async fn complete(&self, _: u64, body: Value) -> Result<Value, DecideError> {
        let lists = body["response_format"]["json_schema"]["schema"]["properties"].as_object();
        let (name, list) = lists.unwrap().iter().next().unwrap();
        let item = |word: &String| match name.as_str() {
            "entities" => json!({ "text": word, "type": "part" }),
            _ => json!(word),
        };
        let most = list["maxItems"].as_u64().unwrap() as usize;
        let content = json!({ name: self.0.iter().take(most).map(item).collect::<Value>() });
        let logprobs = json!({ "content": [{ "token": content.to_string(), "logprob": 0 }] });
        let message = json!({ "content": content.to_string() });
        Ok(json!({ "choices": [{ "message": message, "logprobs": logprobs }] }))
    }
}

#[tokio::test]
async fn an_engines_list_is_not_cut() {
    let words: Vec<String> = (0..300).map(|number| format!("p{number}")).collect();
    let (count, timeout) = (std::num::NonZeroUsize::MIN, Duration::from_hours(1));
    let engine = Arc::new(Lister(words.clone()));
    let slots = Slots::new(count, timeout, weirgate_nn::ComputePool::new(count).unwrap());
    let calibration = Calibration::in_use(&ModelNames::default(), None);
    let tier = EngineTier { engine, has_vision: false, timeout };
    let cascade = Cascade::new(slots, Models::new(None), &calibration).then(tier, 0.0);
    let inquiry = Inquiry::new(&cascade, 1);
    let text = words.join(" ").into();
    let (name, description) = ("part".to_owned(), String::new());
    let label = Label { name: name.clone(), description: description.clone() };
    assert_eq!(inquiry.entities(&text, &[label]).await.unwrap().len(), 300);
    let field = Field { name, description, shape: Shape::Array(Shape::Text.into()) };
    assert_eq!(inquiry.extract(&text, &[field]).await.unwrap().data["part"], json!(words));
}
