//! The routes whose formats are other services', with the fields that Weirgate itself reads or writes.

use serde_json::json;

use super::schemas::{any_of, array, list, map, object, of_type};
use super::{Group, Operation};
use crate::decisions::LEVELS;
use crate::routes::DIALECTS;

const EVENTS: &str = "text/event-stream";

fn questionnaires() -> [Operation; 2] {
    let state = || any_of(["string", "object", "array"].map(of_type));
    let answers = |kinds: &[&str]| {
        object([("type", json!({ "enum": kinds }), "It is followed by that type's scores.")])
    };
    let usage = || {
        object([
            ("input_tokens", of_type("integer"), ""),
            ("output_tokens", of_type("integer"), ""),
        ])
    };
    let reply = |answers| {
        object([("model", of_type("string"), ""), ("answers", answers, ""), ("usage", usage(), "")])
    };
    let (named, listed) = (["noul", "choice", "score"], ["predicate", "choice", "score"]);
    let criteria = any_of([map(state()), array(state(), LEVELS)]);
    let named_question = object([
        ("type", json!({ "enum": named }), ""),
        ("instructions?", state(), ""),
        ("criteria?", criteria, "Options by name, or levels in order."),
    ]);
    let option =
        |name, schema| object([(name, schema, ""), ("description?", of_type("string"), "")]);
    let listed_question = object([
        ("type", json!({ "enum": listed }), ""),
        ("name?", of_type("string"), ""),
        ("instructions", of_type("string"), ""),
        (
            "choices?",
            list(option("value", any_of(["string", "boolean"].map(of_type)))),
            "For a choice.",
        ),
        ("levels?", array(option("label", of_type("string")), LEVELS), "For a score."),
    ]);
    [
        Operation::new(
            Group::Compatible,
            "POST /v1/systemone",
            "Named questions about one state, as TypeSafe's clients send them",
            reply(map(answers(&named))),
        )
        .body(object([("state", state(), ""), ("questions", map(named_question), "By name.")])).example(json!({ "state": "The tap drips.", "questions": { "leak": { "type": "noul", "instructions": "Is there a leak?" } } })),
        Operation::new(
            Group::Compatible,
            "POST /v1/decisions",
            "Questions about one input, as OpenAI's client sends them",
            reply(list(answers(&listed))),
        )
        .body(object([("input", state(), ""), ("questions", list(listed_question), "")])).example(json!({ "input": "The tap drips.", "questions": [{ "type": "predicate", "instructions": "Is there a leak?" }] })),
    ]
}

pub fn operations() -> Vec<Operation> {
    let text = || of_type("string");
    let model = || {
        object([
            ("id", text(), ""),
            ("object", text(), ""),
            ("created", of_type("integer"), ""),
            ("owned_by", text(), ""),
        ])
    };
    let form = object([
        ("file", json!({ "type": "string", "format": "binary" }), ""),
        ("model?", text(), "Any name."),
        ("language?", text(), ""),
        ("response_format?", json!({ "enum": ["json", "verbose_json", "text", "srt", "vtt"] }), ""),
        ("stream?", of_type("boolean"), ""),
    ]);
    let own = [
        Operation::new(
            Group::Audio,
            "POST /v1/audio/transcriptions",
            "Transcribe, as OpenAI's client asks",
            object([("text", text(), "")]),
        )
        .body_as("multipart/form-data", form)
        .or_reply_as("text/plain")
        .or_reply_as(EVENTS),
        Operation::new(
            Group::Account,
            "GET /v1/models",
            "The models that the key may call",
            object([
                ("data", list(model()), ""),
                ("models", list(of_type("object")), "The same, for TypeSafe's clients."),
            ]),
        ),
        Operation::new(Group::Account, "GET /v1/models/{id}", "One model", model()),
    ];
    let forwarded = DIALECTS.iter().map(|dialect| {
        let prompt = match dialect.path() {
            "/completions" => ("prompt", any_of(["string", "array"].map(of_type)), ""),
            "/embeddings" | "/responses" => ("input", any_of(["string", "array"].map(of_type)), ""),
            _ => (
                "messages",
                list(object([
                    ("role", text(), ""),
                    ("content?", json!({}), "A string, or a list of parts."),
                ])),
                "",
            ),
        };
        let body = object([
            prompt,
            (
                "model",
                text(),
                "An engine model. Chat also takes `decision-machine-1`, with a schema or tools.",
            ),
            ("stream?", of_type("boolean"), ""),
        ]);
        let operation = Operation::new(
            Group::Compatible,
            &format!("POST /v1{}", dialect.path()),
            "Metered, and forwarded to an engine",
            of_type("object"),
        );
        operation
            .noting("The other fields, and the reply, are the engine's.")
            .body(body)
            .or_reply_as(EVENTS)
    });
    own.into_iter().chain(questionnaires()).chain(forwarded).collect()
}
