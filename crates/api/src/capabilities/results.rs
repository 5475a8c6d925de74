//! A capability's results, written out one by one so that they are never all in memory as values.

use serde::Serialize;

use crate::ApiError;
use crate::effort::check_reply;

/// One result bare, or many under `results`.
pub struct Results {
    json: Vec<u8>,
    is_many: bool,
}

impl Results {
    pub fn new(is_many: bool) -> Self {
        Self { json: Vec::new(), is_many }
    }

    pub fn push(&mut self, result: &impl Serialize) -> Result<(), ApiError> {
        if self.is_many {
            self.json.extend(if self.json.is_empty() { r#"{"results":["# } else { "," }.bytes());
        }
        serde_json::to_writer(&mut self.json, result).map_err(|_| ApiError::Internal)?;
        check_reply(self.json.len())
    }

    pub fn extend(&mut self, all: impl IntoIterator<Item: Serialize>) -> Result<(), ApiError> {
        all.into_iter().try_for_each(|result| self.push(&result))
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.json.extend(if self.is_many { "]}" } else { "" }.bytes());
        self.json
    }
}
