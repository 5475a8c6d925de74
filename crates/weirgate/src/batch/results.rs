//! The parts of a result that get a column. They follow from the request, since the header is
//! written before any result is known.

use serde_json::{Map, Value};

use crate::rows::Template;

pub struct ResultColumn {
    pub name: String,
    /// Where a result holds it, as a JSON pointer.
    pub pointer: String,
}

fn column(name: impl ToString, path: &[&str]) -> ResultColumn {
    let step = |key: &&str| format!("/{}", key.replace('~', "~0").replace('/', "~1"));
    ResultColumn { name: name.to_string(), pointer: path.iter().map(step).collect() }
}

fn plain(names: &[&str]) -> Vec<ResultColumn> {
    names.iter().map(|name| column(name, &[name])).collect()
}

/// With several statements or questions, each one's columns end in its number.
fn answers(plural: Option<&Value>) -> Vec<ResultColumn> {
    const NAMES: [&str; 2] = ["answer", "probability"];
    let numbered = |index: usize| {
        NAMES.map(|name| {
            column(format!("{name}_{}", index + 1), &["results", &index.to_string(), name])
        })
    };
    match plural.and_then(Value::as_array) {
        Some(items) => (0..items.len()).flat_map(numbered).collect(),
        None => plain(&NAMES),
    }
}

/// A schema that is put together from others gets one column, which holds JSON.
fn extracted(request: &Map<String, Value>) -> Vec<ResultColumn> {
    let is_plain =
        |schema: &&Value| ["$ref", "allOf", "anyOf", "oneOf"].iter().all(|it| schema[it].is_null());
    let fields = request.get("schema").filter(is_plain).and_then(|it| it["properties"].as_object());
    let mut columns = match fields {
        Some(fields) => fields.keys().map(|name| column(name, &["data", name])).collect(),
        None => plain(&["data"]),
    };
    if request.get("evidence") == Some(&Value::Bool(true)) {
        columns.extend(plain(&["evidence"]));
    }
    columns
}

fn of_question((name, question): (&String, &Value)) -> Vec<ResultColumn> {
    let kind = question["type"].as_str().unwrap_or_default();
    let confidence = column(format!("{name}_confidence"), &["answers", name, "confidence"]);
    let answer = column(name, &["answers", name, kind]);
    if kind == "noul" { vec![answer] } else { vec![answer, confidence] }
}

pub fn columns(Template { route, fields }: &Template) -> Vec<ResultColumn> {
    match route.name() {
        "classify" => plain(&["label", "probability", "confidence"]),
        "classify-tree" => plain(&["label", "path", "probability", "confidence"]),
        "rate" => plain(&["label", "level", "score", "confidence"]),
        "yes-no" => answers(fields.get("statements")),
        "answer" => answers(fields.get("questions")),
        "entities" => plain(&["entities"]),
        "extract" => extracted(fields),
        "verify" => plain(&["matches", "probability", "found"]),
        "systemone" => {
            let questions = fields.get("questions").and_then(Value::as_object);
            questions.into_iter().flatten().flat_map(of_question).collect()
        }
        _ => whole(),
    }
}

pub fn whole() -> Vec<ResultColumn> {
    vec![column("result", &[])]
}

/// Takes out what a tree's levels say about the call, which would differ from run to run.
pub fn without_timing(mut result: Value) -> Value {
    let levels = result.get_mut("levels").and_then(Value::as_array_mut).into_iter().flatten();
    for level in levels.filter_map(Value::as_object_mut) {
        level.retain(|name, _| !["inference_ms", "input_chars", "input_tokens"].contains(&&**name));
    }
    result
}
