//! Reads labelled cases.

use std::fs::File;
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use sha2::{Digest, Sha256};
use weirgate_api::sheet::{Columns, Sheet};
use weirgate_api::{Expected, Limits, Request};

use super::EvalError;
use crate::calls::Route;
use crate::rows::{self, in_file};

/// A case as its file gives it.
pub struct WrittenCase {
    pub line: usize,
    pub route: Route,
    pub body: Value,
    pub expected: Value,
}

/// A case that the API takes.
pub struct Case {
    pub line: usize,
    /// The same for the same case, in any file.
    pub sha256: [u8; 32],
    pub request: Box<dyn Request>,
    pub expected: Expected,
}

/// Each line's object. A case's `image_file` or `document_file` is relative to the file.
fn read_objects(path: &Path, mut sheet: Sheet<File>) -> Result<Vec<(usize, Value)>, EvalError> {
    let rows: Vec<_> = sheet.by_ref().collect::<Result<_, _>>().map_err(in_file(path))?;
    let (names, folder) = (sheet.names(), path.parent().unwrap_or(path));
    let mut objects = Vec::new();
    for row in rows {
        let mut case: Value =
            row.cells.into_iter().map(|(at, it)| (names[at].clone(), it)).collect();
        for (name, field) in [("image_file", "image"), ("document_file", "document")] {
            if let Some(file) = case[name].as_str().filter(|_| case["request"].is_object()) {
                let bytes = std::fs::read(folder.join(file)).map_err(|error| EvalError::Case {
                    line: row.line,
                    reason: format!("{file}: {error}"),
                })?;
                case["request"][field] = BASE64_STANDARD.encode(bytes).into();
            }
        }
        objects.push((row.line, case));
    }
    if objects.is_empty() { Err(EvalError::Empty(path.to_owned())) } else { Ok(objects) }
}

pub fn read_written(path: &Path, sheet: Sheet<File>) -> Result<Vec<WrittenCase>, EvalError> {
    read_objects(path, sheet)?
        .into_iter()
        .map(|(line, case)| WrittenCase::new(line, case))
        .collect()
}

/// Fails on a case that the API would refuse.
pub fn read_file(path: &Path, limits: &Limits) -> Result<Vec<Case>, EvalError> {
    let read = |(line, case): (usize, Value)| {
        let sha256 = Sha256::digest(case.to_string()).into();
        let mut written = WrittenCase::new(line, case)?;
        let request = (written.route.parse(written.body.take(), limits))
            .map_err(|error| EvalError::Case { line, reason: format!("request: {error}") })?;
        Ok(Case { line, sha256, expected: written.expected_of(&*request)?, request })
    };
    read_objects(path, rows::open(path, &Columns::default())?)?.into_iter().map(read).collect()
}

impl WrittenCase {
    fn new(line: usize, mut case: Value) -> Result<Self, EvalError> {
        let wrong = |reason| EvalError::Case { line, reason };
        let mut field = |name| {
            case.get_mut(name)
                .map(Value::take)
                .ok_or_else(|| wrong(format!("\"{name}\" is missing")))
        };
        let route =
            Route::named(field("capability")?.as_str().unwrap_or_default()).map_err(wrong)?;
        Ok(Self { line, route, body: field("request")?, expected: field("expected")? })
    }

    /// `request` is this case's.
    pub fn expected_of(&self, request: &dyn Request) -> Result<Expected, EvalError> {
        let Self { line, expected, .. } = self;
        let reason = match request.expected(expected) {
            _ if !request.is_single() => {
                "a case has one answer, so it cannot be a batch".to_owned()
            }
            Some(expected) => return Ok(expected),
            None => {
                format!("expected is {expected}, which is not a possible answer to this request")
            }
        };
        Err(EvalError::Case { line: *line, reason })
    }
}
