//! Cases from a table of texts and their right answers.

use std::fs::File;
use std::path::Path;

use serde_json::{Value, json};
use weirgate_api::sheet::{Columns, Role, Sheet};

use super::EvalError;
use super::case::WrittenCase;
use crate::calls::Route;
use crate::rows::{self, Template, TextRow, in_file, some_lines};

/// A cell holds JSON where the answer is a list or an object.
fn expected_of(cell: Option<String>, route: Route) -> Option<Value> {
    let is_structured = ["answer", "entities", "extract"].contains(&route.name());
    let Some(cell) = cell else { return (route.name() == "answer").then_some(Value::Null) };
    let parsed = (is_structured && cell.starts_with(['[', '{'])).then(|| cell.parse().ok());
    Some(parsed.flatten().unwrap_or(cell.into()))
}

/// Each case's body holds only its text. A `classify` without labels gets those of the table.
pub fn read(
    path: &Path,
    sheet: Sheet<File>,
    columns: &Columns,
    template: &mut Template,
) -> Result<Vec<WrittenCase>, EvalError> {
    let rows = rows::read_texts(sheet, columns, Role::Expected, false).map_err(in_file(path))?;
    template.find_labels(rows.iter().filter_map(|row| row.label.as_deref()));
    let (route, mut cases, mut unlabelled) = (template.route, Vec::new(), Vec::new());
    for TextRow { line, text, label } in rows {
        let body = json!({ route.text_field(): text.unwrap_or_default() });
        match expected_of(label, route) {
            Some(expected) => cases.push(WrittenCase { line, route, body, expected }),
            None => unlabelled.push(line),
        }
    }
    if !unlabelled.is_empty() {
        tracing::warn!("left out for want of an expected answer: {}", some_lines(&unlabelled));
    }
    if cases.is_empty() { Err(EvalError::Empty(path.to_owned())) } else { Ok(cases) }
}
