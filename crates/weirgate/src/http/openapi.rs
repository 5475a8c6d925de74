//! A route and its description, declared together, and `/openapi.json` made of them.

use std::collections::BTreeMap;

use axum::Router;
use axum::handler::Handler;
use axum::http::Method;
use axum::routing::{MethodFilter, MethodRouter, on};
use schemars::JsonSchema;
use serde_json::{Value, json};
use strum::IntoEnumIterator;
use weirgate_api::schemas::{self, object, of_type};

use super::headers::RESPONSE_HEADERS;

const JSON: &str = "application/json";
const ABOUT: &str = "Send your key as `Authorization: Bearer KEY`. Every error is \
    `{\"error\": {\"code\", \"message\"}}`. Weirgate is independent of the services whose APIs it \
    speaks.";

#[derive(Clone, Copy, PartialEq, strum::Display, strum::EnumIter)]
pub enum Group {
    Decisions,
    Classifiers,
    Audio,
    #[strum(serialize = "Compatible routes")]
    Compatible,
    Account,
    Admin,
    Operations,
}

pub struct Operation {
    method: Method,
    /// As the router takes it.
    path: String,
    fields: Value,
}

pub struct Route<State> {
    pub operation: Operation,
    pub handler: MethodRouter<State>,
}

pub fn split<State: Clone + Send + Sync + 'static>(
    routes: impl IntoIterator<Item = Route<State>>,
) -> (Router<State>, Vec<Operation>) {
    let mut router = Router::new();
    let mut operations = Vec::new();
    for Route { operation, handler } in routes {
        router = router.route(&operation.path, handler);
        operations.push(operation);
    }
    (router, operations)
}

fn reply(description: &str, headers: Value, schema: Value) -> Value {
    json!({
        "description": description,
        "headers": headers,
        "content": { JSON: { "schema": schema } },
    })
}

fn error_reply(status: &str) -> Value {
    json!({ "$ref": format!("#/components/responses/{status}") })
}

fn errors() -> BTreeMap<String, Vec<&'static str>> {
    let mut by_status = BTreeMap::<_, Vec<_>>::new();
    weirgate_api::of_each_code().iter().for_each(|error| {
        by_status.entry(error.status().to_string()).or_default().push(error.code())
    });
    by_status
}

/// Those that a response of this group can have.
fn headers(group: Group, is_error: bool) -> Value {
    let applies = |name: &&str| match group {
        Group::Admin | Group::Operations => *name == "x-request-id",
        _ if name.contains("retry") => is_error,
        _ if name.contains("-plan-") || name.contains("typesafe") => group == Group::Compatible,
        Group::Classifiers => name.starts_with("x-r") || (!is_error && *name == "x-input-tokens"),
        _ => name.starts_with("x-r") || (!is_error && group != Group::Account),
    };
    let names = RESPONSE_HEADERS.into_iter().map(|(name, _)| name).filter(applies);
    names.map(|name| (name, json!({ "$ref": format!("#/components/headers/{name}") }))).collect()
}

impl Operation {
    /// `line` is a method and a path.
    pub fn new(group: Group, line: &str, summary: &str, schema: Value) -> Self {
        let (method, path) = line.split_once(' ').unwrap_or_default();
        let names =
            path.split('/').filter_map(|segment| segment.strip_prefix('{')?.strip_suffix('}'));
        let parameter = |name: &str| {
            let name = name.trim_start_matches('*');
            json!({ "name": name, "in": "path", "required": true, "schema": of_type("string") })
        };
        let mut responses = json!({ "200": reply("Success", headers(group, false), schema) });
        let applies = |status: &String| match group {
            Group::Operations => false,
            Group::Admin => !["415", "502"].contains(&status.as_str()),
            Group::Classifiers => true,
            _ => status != "409",
        };
        for status in errors().into_keys().filter(applies) {
            responses[&status] = error_reply(&status);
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
        let fields = json!({
            "operationId": id,
            "tags": [group.to_string()],
            "summary": summary,
            "security": security,
            "parameters": names.map(parameter).collect::<Value>(),
            "responses": responses,
        });
        Self { method: method.parse().unwrap_or_default(), path: path.to_owned(), fields }
    }

    pub fn served_by<Extractors: 'static, State: Clone + Send + Sync + 'static>(
        self,
        handler: impl Handler<Extractors, State>,
    ) -> Route<State> {
        let method = MethodFilter::try_from(self.method.clone()).unwrap_or(MethodFilter::GET);
        Route { handler: on(method, handler), operation: self }
    }

    /// For a router that is served below `prefix`.
    pub fn below(mut self, prefix: &str) -> Self {
        let id = self.fields["operationId"].as_str().unwrap_or_default();
        self.fields["operationId"] = id.replacen('_', &(prefix.replace('/', "_") + "_"), 1).into();
        Self { path: format!("{prefix}{}", self.path), ..self }
    }

    pub fn listed_under(mut self, group: Group) -> Self {
        self.fields["tags"] = json!([group.to_string()]);
        self
    }

    pub fn or_status(mut self, status: &str, description: &str, schema: Value) -> Self {
        self.fields["responses"][status] = reply(description, json!({}), schema);
        self
    }

    pub fn or_errors(mut self, statuses: &[&str]) -> Self {
        statuses.iter().for_each(|status| self.fields["responses"][status] = error_reply(status));
        self
    }

    pub fn only_reply_as(mut self, media_type: &str) -> Self {
        self.fields["responses"]["200"]["content"] = json!({ media_type: {} });
        self
    }

    pub fn body(self, schema: Value) -> Self {
        self.body_as(JSON, schema)
    }

    pub fn body_as(mut self, media_type: &str, schema: Value) -> Self {
        self.fields["requestBody"] =
            json!({ "required": true, "content": { media_type: { "schema": schema } } });
        self
    }

    pub fn or_body_as(mut self, media_type: &str, schema: Value) -> Self {
        self.fields["requestBody"]["content"][media_type] = json!({ "schema": schema });
        self
    }

    pub fn example(mut self, body: Value) -> Self {
        self.fields["requestBody"]["content"][JSON]["example"] = body;
        self
    }

    pub fn query<Parameters: JsonSchema>(self) -> Self {
        self.query_of(&schemas::read::<Parameters>())
    }

    pub fn query_of(mut self, object: &Value) -> Self {
        for (name, schema) in object["properties"].as_object().into_iter().flatten() {
            let meaning = schema["description"].as_str().unwrap_or_default();
            let parameter =
                json!({ "name": name, "in": "query", "description": meaning, "schema": schema });
            self.fields["parameters"]
                .as_array_mut()
                .into_iter()
                .for_each(|list| list.push(parameter.clone()));
        }
        self
    }

    pub fn query_names(&self) -> Vec<String> {
        let parameters = self.fields["parameters"].as_array().into_iter().flatten();
        parameters
            .filter(|parameter| parameter["in"] == "query")
            .filter_map(|parameter| Some(parameter["name"].as_str()?.to_owned()))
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

pub fn describe<'a>(operations: impl Iterator<Item = &'a Operation>) -> Value {
    let mut paths = json!({});
    for Operation { method, path, fields } in operations {
        paths[path.replace("{*", "{")][method.as_str().to_lowercase()] = fields.clone();
    }
    let error = |(status, codes): (String, Vec<&str>)| {
        let error =
            object([("code", json!({ "enum": codes }), ""), ("message", of_type("string"), "")]);
        let headers = headers(Group::Compatible, true);
        (status, reply(&codes.join(", "), headers, object([("error", error, "")])))
    };
    let header =
        |(name, meaning)| (name, json!({ "description": meaning, "schema": of_type("string") }));
    let version = env!("CARGO_PKG_VERSION");
    let info = json!({ "title": "Weirgate", "version": version, "description": ABOUT });
    let tags = Group::iter().map(|group| json!({ "name": group.to_string() }));
    let bearer = json!({ "type": "http", "scheme": "bearer" });
    json!({
        "openapi": "3.1.0",
        "info": info,
        "tags": tags.collect::<Value>(),
        "paths": paths,
        "components": {
            "securitySchemes": { "apiKey": bearer, "adminToken": bearer },
            "headers": RESPONSE_HEADERS.into_iter().map(header).collect::<Value>(),
            "responses": errors().into_iter().map(error).collect::<Value>(),
            "schemas": weirgate_api::named_schemas(),
        },
    })
}
