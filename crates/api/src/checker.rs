//! Validation that goes on past the first problem, in the hosted API's words.
//!
//! A check that fails notes its problem and returns a stand-in, which [`Checker::finish`] keeps
//! from ever being used.

use std::fmt::{self, Display};
use std::ops::RangeInclusive;

use serde_json::{Map, Value};

use crate::ApiError;
use crate::json::utf16_length;
use crate::limits::PHRASE_OR_EMPTY;

const MAX_PROBLEMS: usize = 3;
const MAX_SEGMENT_CHARACTERS: usize = 200;

/// Where a value stands in the body, as `tree.billing.labels`.
#[derive(Clone, Copy)]
pub enum Path<'a> {
    Body,
    Field(&'a str),
    Key(&'a Path<'a>, &'a str),
    Index(&'a Path<'a>, usize),
}

impl<'a> Path<'a> {
    pub fn key(&'a self, key: &'a str) -> Self {
        Self::Key(self, key)
    }

    pub fn index(&'a self, index: usize) -> Self {
        Self::Index(self, index)
    }
}

impl Display for Path<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Body => formatter.write_str("body"),
            Self::Field(name) => formatter.write_str(name),
            Self::Key(parent, key) => write!(formatter, "{parent}.{key:.MAX_SEGMENT_CHARACTERS$}"),
            Self::Index(parent, index) => write!(formatter, "{parent}.{index}"),
        }
    }
}

pub struct Checker<'body> {
    fields: &'body Map<String, Value>,
    problems: Vec<String>,
    /// Rules about the body as a whole, which are reported after its fields.
    body_problems: Vec<&'static str>,
}

impl<'body> Checker<'body> {
    pub fn new(body: &'body Value) -> Result<Self, ApiError> {
        let Some(fields) = body.as_object() else {
            return Err(ApiError::InvalidRequest(format!(
                "body: {}",
                wrong_type("object", Some(body))
            )));
        };
        Ok(Self { fields, problems: Vec::new(), body_problems: Vec::new() })
    }

    /// A field that is `null` counts as absent.
    pub fn field(&self, name: &str) -> Option<&'body Value> {
        self.fields.get(name).filter(|value| !value.is_null())
    }

    pub fn problem(&mut self, path: Path, message: impl Display) {
        if self.problems.len() < MAX_PROBLEMS {
            self.problems.push(format!("{path}: {message}"));
        }
    }

    pub fn require(&mut self, holds: bool, rule: &'static str) {
        if !holds {
            self.body_problems.push(rule);
        }
    }

    pub fn wrong_type(&mut self, path: Path, expected: &str, value: Option<&Value>) {
        self.problem(path, wrong_type(expected, value));
    }

    pub fn wrong_option(&mut self, path: Path, options: &[&str]) {
        let listed = options.join("\"|\"");
        self.problem(path, format_args!("Invalid option: expected one of \"{listed}\""));
    }

    pub fn string(
        &mut self,
        path: Path,
        value: Option<&'body Value>,
        length: RangeInclusive<usize>,
    ) -> &'body str {
        let Some(Value::String(text)) = value else {
            self.wrong_type(path, "string", value);
            return "";
        };
        self.size(path, ("string", "characters"), utf16_length(text), length);
        text
    }

    pub fn optional_string(
        &mut self,
        name: &str,
        length: RangeInclusive<usize>,
    ) -> Option<&'body str> {
        self.field(name).map(|value| self.string(Path::Field(name), Some(value), length))
    }

    pub fn array(
        &mut self,
        path: Path,
        value: Option<&'body Value>,
        count: RangeInclusive<usize>,
    ) -> &'body [Value] {
        let Some(Value::Array(items)) = value else {
            self.wrong_type(path, "array", value);
            return &[];
        };
        let most = *count.end();
        self.size(path, ("array", "items"), items.len(), count);
        &items[..items.len().min(most)]
    }

    pub fn strings(
        &mut self,
        name: &str,
        count: RangeInclusive<usize>,
        length: RangeInclusive<usize>,
    ) -> Vec<&'body str> {
        let path = Path::Field(name);
        let items = self.array(path, self.fields.get(name), count).iter().enumerate();
        items
            .map(|(index, item)| self.string(path.index(index), Some(item), length.clone()))
            .collect()
    }

    pub fn size(
        &mut self,
        path: Path,
        (kind, unit): (&str, &str),
        size: usize,
        allowed: RangeInclusive<usize>,
    ) {
        if size < *allowed.start() {
            self.problem(
                path,
                format_args!("Too small: expected {kind} to have >={} {unit}", allowed.start()),
            );
        } else if size > *allowed.end() {
            self.problem(
                path,
                format_args!("Too big: expected {kind} to have <={} {unit}", allowed.end()),
            );
        }
    }

    /// For a phrase that is not a string of the body itself.
    pub fn phrase(&mut self, path: Path, phrase: &str) {
        self.size(path, ("string", "characters"), utf16_length(phrase), PHRASE_OR_EMPTY);
    }

    /// An optional boolean, which is false unless given.
    pub fn flag(&mut self, name: &str) -> bool {
        let value = self.field(name);
        if value.is_some_and(|value| !value.is_boolean()) {
            self.wrong_type(Path::Field(name), "boolean", value);
        }
        value == Some(&Value::Bool(true))
    }

    /// The index of the option that an optional field names.
    pub fn one_of(&mut self, name: &str, options: &[&str]) -> Option<usize> {
        let value = self.field(name)?;
        let index = options.iter().position(|option| value == option);
        if index.is_none() {
            self.wrong_option(Path::Field(name), options);
        }
        index
    }

    pub fn finish<T>(mut self, parsed: T) -> Result<T, ApiError> {
        std::mem::take(&mut self.body_problems)
            .into_iter()
            .for_each(|rule| self.problem(Path::Body, rule));
        if self.problems.is_empty() {
            Ok(parsed)
        } else {
            Err(ApiError::InvalidRequest(self.problems.join("; ")))
        }
    }
}

fn wrong_type(expected: &str, value: Option<&Value>) -> String {
    let received = match value {
        None => "undefined",
        Some(Value::Null) => "null",
        Some(Value::Bool(_)) => "boolean",
        Some(Value::Number(_)) => "number",
        Some(Value::String(_)) => "string",
        Some(Value::Array(_)) => "array",
        Some(Value::Object(_)) => "object",
    };
    format!("Invalid input: expected {expected}, received {received}")
}
