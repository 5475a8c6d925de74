//! `/openapi.json`, for people.

use maud::{Markup, html};
use serde_json::Value;

use super::layout::{brand, document, table};

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Backticks mark code.
fn prose(value: &Value) -> Markup {
    html! {
        @for (index, part) in text(value).split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// `all` is the whole description.
fn resolved<'a>(all: &'a Value, value: &'a Value) -> &'a Value {
    value["$ref"].as_str().and_then(|place| all.pointer(&place[1..])).unwrap_or(value)
}

fn alternatives(schema: &Value) -> Option<&Vec<Value>> {
    schema["anyOf"].as_array().or(schema["oneOf"].as_array())
}

fn kind(schema: &Value) -> String {
    let joined = |parts: &[Value], name: &dyn Fn(&Value) -> String| {
        parts.iter().map(name).collect::<Vec<_>>().join(" | ")
    };
    match (alternatives(schema), &schema["enum"], &schema["type"]) {
        (Some(parts), ..) => joined(parts, &kind),
        (_, Value::Array(members), _) => joined(members, &Value::to_string),
        (.., Value::Array(kinds)) => joined(kinds, &|kind| text(kind).to_owned()),
        (.., kind_name) if kind_name == "array" => format!("array of {}", kind(&schema["items"])),
        (.., Value::String(name)) => name.clone(),
        _ if schema.get("const").is_some() => schema["const"].to_string(),
        _ => if schema.get("$ref").is_some() { "object" } else { "any" }.to_owned(),
    }
}

fn add_fields(schema: &Value, prefix: &str, rows: &mut Vec<Markup>) {
    let schema = alternatives(schema).and_then(|parts| parts.first()).unwrap_or(schema);
    if let Some(item) = schema.get("items") {
        return add_fields(item, &format!("{}[].", prefix.trim_end_matches('.')), rows);
    }
    for (name, field) in entries(&schema["properties"]) {
        let is_required = schema["required"]
            .as_array()
            .is_some_and(|names| names.iter().any(|other| other == name));
        rows.push(html! {
            td { code { (prefix) (name) } @if !is_required { " " small { "optional" } } }
            td { (kind(field)) } td { (prose(&field["description"])) }
        });
        add_fields(field, &format!("{prefix}{name}."), rows);
    }
}

fn content(heading: &str, content: &Value) -> Markup {
    html! { @if let Some((media_type, media)) = entries(content).next() {
        @let rows = {
            let mut rows = Vec::new(); add_fields(&media["schema"], "", &mut rows); rows
        };
        h3 { (heading) " " small { (media_type) } }
        @if !rows.is_empty() { (table(&["Field", "Type", "Meaning"], "", rows)) }
        @if let Some(example) = media.get("example") { pre tabindex="0" { (example) } }
    } }
}

fn operation(all: &Value, path: &str, method: &str, operation: &Value) -> Markup {
    let parameters = operation["parameters"].as_array().into_iter().flatten();
    let parameters: Vec<_> = parameters
        .map(|one| {
            html! {
                td { code { (text(&one["name"])) } } td { (text(&one["in"])) }
                td { (prose(&one["description"])) }
            }
        })
        .collect();
    let success = &operation["responses"]["200"];
    let headers = entries(&success["headers"]).map(|(name, header)| {
        html! {
            td { code { (name) } } td { (prose(&resolved(all, header)["description"])) }
        }
    });
    let errors = entries(&operation["responses"]).filter(|(status, _)| *status != "200");
    html! { details.operation {
        summary {
            span.badge { (method.to_uppercase()) } " " code { (path) }
            " " span.quiet { (text(&operation["summary"])) }
        }
        @if let Some(description) = operation.get("description") { p { (prose(description)) } }
        @if !parameters.is_empty() {
            h3 { "Parameters" } (table(&["Name", "In", "Meaning"], "", parameters))
        }
        (content("Request", &operation["requestBody"]["content"]))
        (content("Reply", &success["content"]))
        h3 { "Headers" } (table(&["Name", "Meaning"], "None.", headers))
        h3 { "Errors" }
        (table(&["Status", "Codes"], "None.", errors.map(|(status, error)| html! {
            td { (status) } td { (text(&resolved(all, error)["description"])) }
        })))
    } }
}

pub fn show(all: &Value) -> Markup {
    let operations = || {
        entries(&all["paths"]).flat_map(|(path, methods)| {
            entries(methods).map(move |(method, one)| (path, method, one))
        })
    };
    document(
        "API reference",
        html! {},
        html! {
            header { (brand()) nav { a href="/openapi.json" { "openapi.json" } } }
            main {
                h1 { "API reference" }
                div.stack {
                    p.quiet { (prose(&all["info"]["description"])) }
                    @for tag in all["tags"].as_array().into_iter().flatten() { section {
                        h2 { (text(&tag["name"])) }
                        @for (path, method,
                            one) in operations().filter(|(.., one)| one["tags"][0] == tag["name"]) {
                                (operation(all, path, method, one))
                            }
                    } }
                }
            }
        },
    )
}
