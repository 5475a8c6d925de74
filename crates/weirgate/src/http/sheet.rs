//! Replies as CSV, in which a customer's text stays text.

use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::Value;
use weirgate_api::ApiError;

#[derive(Clone, Copy, Deserialize, PartialEq, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Json,
    Csv,
}

pub fn is_wanted(format: Option<Format>, headers: &HeaderMap) -> bool {
    let accepts_csv =
        headers.get(header::ACCEPT).is_some_and(|value| value.as_bytes().starts_with(b"text/csv"));
    format.map_or(accepts_csv, |format| format == Format::Csv)
}

pub fn heading(columns: &[&str]) -> Vec<u8> {
    (columns.join(",") + "\n").into()
}

/// Each row is an object, of which the `columns` are taken.
pub fn lines(columns: &[&str], rows: impl IntoIterator<Item = Value>) -> Result<Vec<u8>, ApiError> {
    let cell = |value: &Value| match value {
        Value::Null => String::new(),
        Value::String(text) => weirgate_api::sheet::defused(text),
        other => other.to_string(),
    };
    let mut writer = csv::Writer::from_writer(Vec::new());
    for row in rows {
        let written = writer.write_record(columns.iter().map(|column| cell(&row[column])));
        written.map_err(|_| ApiError::Internal)?;
    }
    writer.into_inner().map_err(|_| ApiError::Internal)
}

pub fn respond(body: impl Into<axum::body::Body>) -> Response {
    ([(header::CONTENT_TYPE, "text/csv; charset=utf-8")], body.into()).into_response()
}

pub fn whole(
    columns: &[&str],
    rows: impl IntoIterator<Item = Value>,
) -> Result<Response, ApiError> {
    Ok(respond([heading(columns), lines(columns, rows)?].concat()))
}
