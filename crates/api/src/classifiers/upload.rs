//! The examples that a request brings, as JSON or as CSV.

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;
use std::sync::Arc;

use serde_json::Value;
use weirgate_decide::{Label, MAX_TAUGHT_LABELS};

use super::MAX_EXAMPLES;
use crate::capabilities::{labels_property, parse_labels};
use crate::checker::{Checker, Path};
use crate::json::{billed_tokens, compact_length, parse_json_within, utf16_length};
use crate::limits::{PHRASE, TEXT_LENGTH};
use crate::schemas::{any_of, array, object, of_type, string};
use crate::sheet::{Columns, examples_of_csv};
use crate::{ApiError, Limits};

const EXAMPLES: RangeInclusive<usize> = 1..=MAX_EXAMPLES;
const LISTED_LABELS: RangeInclusive<usize> = 1..=MAX_TAUGHT_LABELS;
/// An example is three values, and may carry one more that nobody reads.
const MAX_JSON_VALUES: usize = 5 * MAX_EXAMPLES;

pub enum LessonBody<'a> {
    Json(&'a [u8]),
    Csv(&'a [u8], Columns),
}

pub struct Upload {
    /// If they are listed, no example brings a label of its own.
    pub labels: Option<Vec<Label>>,
    pub rows: Vec<Row>,
    pub tokens: u64,
}

pub struct Row {
    pub place: Place,
    pub text: Arc<str>,
    pub label: String,
}

/// Where a row stands in its body.
#[derive(Clone, Copy)]
pub enum Place {
    Index(usize),
    Line(usize),
}

impl Place {
    pub fn problem(self, field: &str, problem: &str) -> ApiError {
        ApiError::InvalidRequest(match self {
            Self::Index(index) => format!("examples.{index}.{field}: {problem}"),
            Self::Line(line) => format!("line {line}, {field}: {problem}"),
        })
    }
}

fn label_limits() -> Limits {
    Limits { labels: const { NonZeroUsize::new(MAX_TAUGHT_LABELS).unwrap() }, ..Limits::default() }
}

impl LessonBody<'_> {
    pub fn json_schema() -> Value {
        let label = any_of([string(PHRASE), of_type("number"), of_type("boolean")]);
        let example = object([("text", string(TEXT_LENGTH), ""), ("label", label, "")]);
        let repeats = "An example whose text is there already gives that one its label.";
        object([
            labels_property("labels?", LISTED_LABELS, &label_limits()),
            ("examples", array(example, EXAMPLES), repeats),
        ])
    }

    pub(super) fn parse(self) -> Result<Upload, ApiError> {
        let upload = match self {
            Self::Json(bytes) => {
                of_json(&parse_json_within(bytes, MAX_JSON_VALUES).map_err(|error| {
                    ApiError::InvalidRequest(format!("{error}. Send a CSV file as text/csv."))
                })?)?
            }
            Self::Csv(bytes, columns) => of_csv(bytes, &columns)?,
        };
        upload.rows.iter().try_for_each(Row::check)?;
        Ok(upload)
    }
}

fn of_json(body: &Value) -> Result<Upload, ApiError> {
    let mut checker = Checker::new(body)?;
    let labels = (checker.field("labels"))
        .map(|_| parse_labels(&mut checker, "labels", LISTED_LABELS, &label_limits()));
    let list = Path::Field("examples");
    let examples = checker.array(list, checker.field("examples"), EXAMPLES);
    let row = |(index, example): (usize, _)| {
        let (path, example): (_, &Value) = (list.index(index), example);
        let text = checker.string(path.key("text"), example.get("text"), TEXT_LENGTH).into();
        let label = match example.get("label") {
            Some(plain @ (Value::Number(_) | Value::Bool(_))) => plain.to_string(),
            other => checker.string(path.key("label"), other, PHRASE).to_owned(),
        };
        Row { place: Place::Index(index), text, label }
    };
    let rows = examples.iter().enumerate().map(row).collect();
    checker.finish(Upload { labels, rows, tokens: billed_tokens(compact_length(body)) })
}

fn of_csv(bytes: &[u8], columns: &Columns) -> Result<Upload, ApiError> {
    let invalid = |problem: String| ApiError::InvalidRequest(format!("body: {problem}"));
    let rows = examples_of_csv(bytes, columns).map_err(|error| invalid(error.to_string()))?;
    if !EXAMPLES.contains(&rows.len()) {
        let count = rows.len();
        return Err(invalid(format!("expected 1 to {MAX_EXAMPLES} examples, received {count}")));
    }
    let rows = (rows.into_iter()).map(|row| Row {
        place: Place::Line(row.line),
        text: row.text.into(),
        label: row.label,
    });
    Ok(Upload { labels: None, rows: rows.collect(), tokens: billed_tokens(utf16_length(bytes)) })
}

impl Row {
    fn check(&self) -> Result<(), ApiError> {
        for (field, words, length) in
            [("text", &*self.text, TEXT_LENGTH), ("label", &self.label, PHRASE)]
        {
            if words.trim().is_empty() {
                return Err(self.place.problem(field, "Too small: expected more than spaces"));
            } else if utf16_length(words) > *length.end() {
                let problem = format!("Too big: expected at most {} characters", length.end());
                return Err(self.place.problem(field, &problem));
            }
        }
        Ok(())
    }
}
