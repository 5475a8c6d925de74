//! `/openapi.json`. Replies and admin bodies are generated from their types, and the bodies that are
//! parsed by hand from their parsers' limits.

mod compatible;
pub mod schemas;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde_json::{Value, json};

use self::schemas::{object, of_type, written};
use crate::routes::{Account, Health, Transcription};
use crate::wire::RESPONSE_HEADERS;

const JSON: &str = "application/json";
const ABOUT: &str = "Send your key as `Authorization: Bearer KEY`. Every error is `{\"error\": {\"code\", \"message\"}}`. \
    Weirgate is independent of the services whose APIs it speaks.";

pub static DESCRIPTION: LazyLock<Value> = LazyLock::new(describe);

#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumIter)]
pub enum Group {
    Decisions,
    Audio,
    #[strum(serialize = "Compatible routes")]
    Compatible,
    Account,
    Admin,
    Operations,
}

pub struct Operation {
    method: String,
    path: String,
    group: Group,
    fields: Value,
}

fn errors() -> BTreeMap<String, Vec<&'static str>> {
    let mut by_status = BTreeMap::<_, Vec<_>>::new();
    crate::error::of_each_code().iter().for_each(|error| {
        by_status.entry(error.status().as_str().to_owned()).or_default().push(error.code())
    });
    by_status
}

/// Those that a response of this group can have.
fn headers(group: Group, is_error: bool) -> Value {
    let applies = |name: &&str| match group {
        Group::Admin | Group::Operations => *name == "x-request-id",
        _ if name.contains("retry") => is_error,
        _ if name.contains("-plan-") || name.contains("typesafe") => group == Group::Compatible,
        _ => name.starts_with("x-r") || (!is_error && group != Group::Account),
    };
    let names = RESPONSE_HEADERS.into_iter().map(|(name, _)| name).filter(applies);
    names.map(|name| (name, json!({ "$ref": format!("#/components/headers/{name}") }))).collect()
}

impl Operation {
    /// `line` is a method and a path.
    pub fn new(group: Group, line: &str, summary: &str, reply: Value) -> Self {
        let (method, path) = line.split_once(' ').unwrap_or_default();
        let names =
            path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
        let parameters: Value = names.map(|name| json!({ "name": name, "in": "path", "required": true, "schema": of_type("string") })).collect();
        let mut responses = json!({ "200": { "description": "Success", "headers": headers(group, false), "content": { JSON: { "schema": reply } } } });
        let applies = |status: &String| match group {
            Group::Operations => false,
            Group::Admin => !["415", "429", "502"].contains(&status.as_str()),
            _ => status != "409",
        };
        for status in errors().into_keys().filter(applies) {
            responses[&status] = json!({ "$ref": format!("#/components/responses/{status}") });
        }
        let security = match group {
            Group::Operations => json!([]),
            Group::Admin => json!([{ "adminToken": [] }]),
            _ => json!([{ "apiKey": [] }]),
        };
        let id = line
            .to_lowercase()
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join("_");
        let fields = json!({ "operationId": id, "tags": [group.to_string()], "summary": summary, "security": security, "parameters": parameters, "responses": responses });
        Self { method: method.to_lowercase(), path: path.to_owned(), group, fields }
    }

    pub fn body(self, schema: Value) -> Self {
        self.body_as(JSON, schema)
    }

    fn body_as(mut self, media_type: &str, schema: Value) -> Self {
        self.fields["requestBody"] =
            json!({ "required": true, "content": { media_type: { "schema": schema } } });
        self
    }

    pub fn example(mut self, body: Value) -> Self {
        self.fields["requestBody"]["content"][JSON]["example"] = body;
        self
    }

    pub fn query<Parameters: JsonSchema>(self) -> Self {
        self.query_of(&schemas::read::<Parameters>())
    }

    fn query_of(mut self, object: &Value) -> Self {
        for (name, schema) in object["properties"].as_object().into_iter().flatten() {
            let parameter = json!({ "name": name, "in": "query", "description": schema["description"].as_str().unwrap_or_default(), "schema": schema });
            self.fields["parameters"]
                .as_array_mut()
                .into_iter()
                .for_each(|list| list.push(parameter.clone()));
        }
        self
    }

    pub fn is(&self, method: &str, path: &str) -> bool {
        self.method.eq_ignore_ascii_case(method) && self.path == path
    }

    pub fn query_names(&self) -> Vec<&str> {
        let parameters = self.fields["parameters"].as_array().into_iter().flatten();
        parameters
            .filter(|parameter| parameter["in"] == "query")
            .filter_map(|parameter| parameter["name"].as_str())
            .collect()
    }

    /// Another form of the reply, which is text.
    pub fn or_reply_as(mut self, media_type: &str) -> Self {
        self.fields["responses"]["200"]["content"][media_type] = json!({});
        self
    }

    pub fn noting(mut self, note: &str) -> Self {
        self.fields["description"] = note.into();
        self
    }
}

fn own_operations() -> [Operation; 5] {
    let options = object([
        ("language?", of_type("string"), "A code such as `de`. Detected unless given."),
        ("diarize?", of_type("boolean"), "Only `false`: speakers are not told apart."),
    ]);
    let (mut ready, mut metrics) = (
        Operation::new(
            Group::Operations,
            "GET /readyz",
            "Whether this node can serve",
            written::<Health>(),
        ),
        Operation::new(Group::Admin, "GET /metrics", "Prometheus metrics", Value::Null),
    );
    ready.fields["responses"]["503"] = json!({ "description": "It cannot.", "content": { JSON: { "schema": written::<Health>() } } });
    (metrics.group, metrics.fields["responses"]["200"]["content"]) =
        (Group::Operations, json!({ "text/plain": {} }));
    [
        Operation::new(Group::Audio, "POST /v1/rakeaudio/transcribe", "Transcribe a recording", written::<Transcription>())
            .noting("The body is the file: mp3, m4a, aac, wav, ogg, opus, flac or webm, of up to 60 minutes.")
            .body_as("application/octet-stream", json!({ "type": "string", "format": "binary" }))
            .query_of(&options),
        Operation::new(Group::Account, "GET /v1/account", "The key's limits, balance and usage", written::<Account>()),
        Operation::new(Group::Operations, "GET /healthz", "Whether the process lives", object([("status", of_type("string"), "")])),
        ready,
        metrics,
    ]
}

fn describe() -> Value {
    let operations =
        crate::decisions::description::operations().into_iter().chain(own_operations());
    let mut paths = json!({});
    for Operation { method, path, group, mut fields } in
        operations.chain(compatible::operations()).chain(crate::admin::description::operations())
    {
        fields["tags"] = json!([group.to_string()]);
        paths[path][method] = fields;
    }
    let error = |(status, codes): (String, Vec<&str>)| {
        let error =
            object([("code", json!({ "enum": codes }), ""), ("message", of_type("string"), "")]);
        (
            status,
            json!({ "description": codes.join(", "), "headers": headers(Group::Compatible, true), "content": { JSON: { "schema": object([("error", error, "")]) } } }),
        )
    };
    let header =
        |(name, meaning)| (name, json!({ "description": meaning, "schema": of_type("string") }));
    let bearer = json!({ "type": "http", "scheme": "bearer" });
    json!({
        "openapi": "3.1.0",
        "info": { "title": "Weirgate", "version": env!("CARGO_PKG_VERSION"), "description": ABOUT },
        "tags": <Group as strum::IntoEnumIterator>::iter().map(|group| json!({ "name": group.to_string() })).collect::<Value>(),
        "paths": paths,
        "components": {
            "securitySchemes": { "apiKey": bearer, "adminToken": bearer },
            "headers": RESPONSE_HEADERS.into_iter().map(header).collect::<Value>(),
            "responses": errors().into_iter().map(error).collect::<Value>(),
            "schemas": { "Tree": crate::decisions::description::tree() },
        },
    })
}
