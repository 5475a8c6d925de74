//! The OpenAI and TypeSafe routes of the built-in model, and the schemas of `extract`.

use std::io::Write;

use serde_json::{Value, json};

use crate::harness::{Reply, Server, request};

const CHAT: &str = "POST /v1/chat/completions";

async fn post(line: &str, body: Value) -> Reply {
    let server = Server::start("").await;
    server.call(&server.unmetered_key().await, line, body.to_string()).await
}

fn chat(fields: Value) -> Value {
    let messages = json!([{ "role": "system", "content": "Rent: 9" }, { "role": "user", "content": "Rent: 1150" }]);
    let mut body = json!({ "model": "decision-machine-1", "messages": messages });
    body.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    body
}

fn rent() -> Value {
    json!({ "type": "object", "properties": { "rent": { "type": "number" } } })
}

#[tokio::test]
async fn a_json_schema_is_extracted_from_the_users_messages() {
    let format = json!({ "type": "json_schema", "json_schema": { "name": "a", "schema": rent() } });
    let reply = post(CHAT, chat(json!({ "response_format": format }))).await;
    assert_eq!(
        (reply.header("x-input-tokens"), reply.header("x-inference-ms").is_some()),
        (None, true)
    );
    let (completion, prompt_tokens) =
        (reply.ok(), ((10 + format.to_string().len()) as f64 / 3.8).ceil() as u64 + 196);
    assert_eq!(completion["choices"][0]["message"]["content"], r#"{"rent":1150}"#);
    assert_eq!(
        completion["usage"],
        json!({ "prompt_tokens": prompt_tokens, "completion_tokens": 4, "total_tokens": prompt_tokens + 4 })
    );
}

#[tokio::test]
async fn what_the_chat_route_cannot_serve_gets_its_documented_error() {
    let tools = json!([{ "type": "function", "function": { "name": "a" } }]);
    for (fields, error) in [
        (json!({}), (400, "unsupported_request")),
        (json!({ "response_format": { "type": "json_object" } }), (400, "unsupported_request")),
        (json!({ "tools": tools, "tool_choice": "none" }), (400, "unsupported_request")),
        (
            json!({ "tools": tools, "tool_choice": { "function": { "name": "b" } } }),
            (400, "invalid_request"),
        ),
        (
            json!({ "tools": tools, "messages": [{ "role": "system", "content": "a" }] }),
            (400, "invalid_request"),
        ),
        (json!({ "response_format": { "type": "json_schema" } }), (400, "invalid_schema")),
    ] {
        assert_eq!(post(CHAT, chat(fields)).await.error(), error);
    }
    let unknown = post(CHAT, chat(json!({ "model": "gpt-4o" }))).await;
    assert_eq!(unknown.message(), "Unknown model \"gpt-4o\". Use \"decision-machine-1\".");
    let call = &post(CHAT, chat(json!({ "tools": tools }))).await.ok()["choices"][0]["message"]["tool_calls"]
        [0];
    assert_eq!(call["function"], json!({ "name": "a", "arguments": "{}" }));
}

#[tokio::test]
async fn references_and_nullable_types_are_resolved_and_bad_ones_refused() {
    let extract = async |schema: Value| {
        post(
            "POST /v1/decision-machine-1/extract",
            json!({ "text": "Rent: 1150", "schema": schema, "evidence": true }),
        )
        .await
    };
    let nullable = json!({ "anyOf": [{ "type": "null" }, { "$ref": "#/$defs/amount" }] });
    let schema = json!({ "type": "object", "properties": { "rent": nullable, "skipped": { "type": "null" } }, "$defs": { "amount": { "type": ["null", "integer"] } } });
    let evidence = json!({ "rent": { "probability": 0.993, "start": 6, "end": 10 } });
    assert_eq!(
        extract(schema).await.ok(),
        json!({ "data": { "rent": 1150 }, "evidence": evidence })
    );

    let doubled = |level: usize| json!({ "properties": { "a": { "$ref": format!("#/$defs/{level}") }, "b": { "$ref": format!("#/$defs/{level}") } } });
    let mut exploding = doubled(0);
    exploding["$defs"] = (1..=20).map(doubled).chain([json!({})]).collect();
    for (schema, part) in [
        (json!({ "type": "array" }), "object with properties"),
        (json!({ "type": "object" }), "object with properties"),
        (
            json!({ "properties": { "a": { "$ref": "https://example.com/a" } } }),
            "nothing is fetched",
        ),
        (json!({ "properties": { "a": { "$ref": "#" } } }), "cyclic"),
        (exploding, "at most 1024 fields"),
    ] {
        let reply = extract(schema).await;
        assert!(
            reply.error() == (400, "invalid_schema") && reply.message().contains(part),
            "{reply:?}"
        );
    }
}

#[tokio::test]
async fn the_fields_of_the_document_capabilities_are_checked() {
    for (capability, body, message) in [
        ("answer", json!({ "text": "a" }), "body: provide question or questions, not both"),
        (
            "answer",
            json!({ "text": "a", "questions": vec!["a"; 33] }),
            "questions: Too big: expected array to have <=32 items",
        ),
        (
            "entities",
            json!({ "text": "a", "types": [] }),
            "types: Too small: expected array to have >=1 items",
        ),
        (
            "verify",
            json!({ "text": "a" }),
            "field: Invalid input: expected object, received undefined; value: Invalid input",
        ),
    ] {
        assert_eq!(
            post(&format!("POST /v1/decision-machine-1/{capability}"), body).await.message(),
            message
        );
    }
    let batch = post(
        "POST /v1/decision-machine-1/answer",
        json!({ "texts": ["a", "b"], "questions": ["x", "y", "z"] }),
    )
    .await;
    assert_eq!(batch.number("x-ratelimit-remaining-requests"), 9_994);
    let unanswered =
        json!({ "question": "z", "answer": null, "probability": 0, "start": null, "end": null });
    assert_eq!(batch.ok()["results"][1]["results"][2], unanswered);
}

#[tokio::test]
async fn systemone_costs_a_unit_a_question_and_speaks_typesafes_dialect() {
    let questions = json!({
        "leak": { "type": "noul", "instructions": "leak" },
        "rush": { "type": "score", "criteria": ["dry", "drip", "leak"] },
    });
    let reply = post(
        "POST /v1/systemone",
        json!({ "state": { "note": "a leak, a drip" }, "questions": questions }),
    )
    .await;
    assert_eq!(
        (
            reply.number("x-ratelimit-remaining-requests"),
            reply.header("x-typesafe-request-id").is_some()
        ),
        (9_998, true)
    );
    let input_tokens = reply.number("x-input-tokens");
    let rush = json!({ "type": "score", "score": 1.475, "legend": { "0": "dry", "1": "drip", "2": "leak" }, "probabilities": { "0": 0.025, "1": 0.475, "2": 0.5 }, "confidence": 0.25 });
    let answers = json!({ "leak": { "type": "noul", "noul": 1 }, "rush": rush });
    assert_eq!(
        reply.ok(),
        json!({ "model": "decision-machine-1", "answers": answers, "usage": { "input_tokens": input_tokens, "output_tokens": 0 } })
    );

    let options: Value = (0..65).map(|index| (index.to_string(), Value::Null)).collect();
    let refused = post(
        "POST /v1/systemone",
        json!({ "state": "a", "questions": { "q": { "type": "choice", "criteria": options } } }),
    )
    .await;
    assert_eq!(
        (refused.error(), &refused.body["detail"][0]["loc"]),
        ((400, "invalid_request"), &json!(["body", "questions", "q", "criteria"]))
    );
}

#[tokio::test]
async fn a_compressed_body_is_read_and_its_ceiling_holds_for_what_comes_out() {
    let server = Server::start("").await;
    let key = server.unmetered_key().await;
    for (padding, status) in [(0, 200), (16 << 20, 400)] {
        let plain = json!({ "state": "a", "questions": { "q": { "type": "noul" } } }).to_string()
            + &" ".repeat(padding);
        let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        gzip.write_all(plain.as_bytes()).unwrap();
        for (encoding, body) in [
            ("gzip", gzip.finish().unwrap()),
            ("zstd", zstd::encode_all(plain.as_bytes(), 1).unwrap()),
        ] {
            let mut sent = request(&key, "POST /v1/systemone", body);
            sent.headers_mut().insert("content-encoding", encoding.try_into().unwrap());
            assert_eq!(server.send(sent).await.status, status);
        }
    }
}
