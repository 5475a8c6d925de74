//! A row of the output as bytes. It starts with the input's own cells, which lets a later run check
//! what an earlier one wrote.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;
use weirgate_api::sheet::defused;

use super::input::{Cells, Input};
use super::results::{self, ResultColumn};
use crate::rows::{Outcome, Template};

pub struct Format {
    /// `None` for JSONL.
    separator: Option<char>,
    input_names: Vec<String>,
    results: Vec<ResultColumn>,
    error_name: String,
}

/// In quotes where a spreadsheet of any country might cut it.
fn cell(value: &Value) -> String {
    let text = match value {
        Value::Null => String::new(),
        Value::String(text) => defused(text),
        other => defused(&other.to_string()),
    };
    match text.contains([',', ';', '\t', '"', '\n', '\r']) {
        true => format!("\"{}\"", text.replace('"', "\"\"")),
        false => text,
    }
}

fn member(name: &str, value: &Value) -> String {
    format!("{}:{value}", Value::from(name))
}

impl Format {
    /// The output's extension chooses it, and else it is the input's.
    pub fn new(output: &Path, input: &Input, template: &Template) -> Result<Self, &'static str> {
        let extension = output.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let separator = match extension.as_str() {
            "xlsx" | "xls" | "ods" | "json" => {
                return Err("give it the extension .csv, .tsv or .jsonl");
            }
            "jsonl" | "ndjson" => None,
            "tsv" => Some('\t'),
            other => (other == "csv" || !input.is_jsonl).then_some(','),
        };
        let mut taken: HashSet<String> = input.names.iter().map(|it| it.to_lowercase()).collect();
        let mut free = |mut name: String| {
            while !taken.insert(name.to_lowercase()) {
                name.insert_str(0, "result_");
            }
            name
        };
        let error_name = free("error".to_owned());
        let results = separator.map_or_else(results::whole, |_| results::columns(template));
        let results = results.into_iter().map(|it| ResultColumn { name: free(it.name), ..it });
        Ok(Self {
            separator,
            input_names: input.names.clone(),
            results: results.collect(),
            error_name,
        })
    }

    pub fn header(&self) -> String {
        let Some(separator) = self.separator else { return String::new() };
        let results = self.results.iter().map(|column| &column.name);
        let names = self.input_names.iter().chain(results).chain([&self.error_name]);
        let cells: Vec<String> = names.map(|name| cell(&name.as_str().into())).collect();
        cells.join(&separator.to_string()) + "\n"
    }

    pub fn start_of_row(&self, cells: &Cells) -> String {
        let Some(separator) = self.separator else {
            let named = cells.iter().filter_map(|(at, it)| Some((self.input_names.get(*at)?, it)));
            return named.fold("{".to_owned(), |row, (name, it)| row + &member(name, it) + ",");
        };
        let mut written = vec![String::new(); self.input_names.len()];
        for (column, value) in cells {
            written.get_mut(*column).into_iter().for_each(|place| *place = cell(value));
        }
        written.join(&separator.to_string()) + &separator.to_string()
    }

    pub fn end_of_row(&self, outcome: Outcome) -> String {
        let (result, error) = match outcome {
            Ok(result) => (results::without_timing(result), Value::Null),
            Err(message) => (Value::Null, message.into()),
        };
        let parts = self.results.iter().map(|ResultColumn { name, pointer }| {
            (name, result.pointer(pointer).unwrap_or(&Value::Null))
        });
        let parts = parts.chain([(&self.error_name, &error)]);
        match self.separator {
            Some(separator) => {
                parts.map(|(_, it)| cell(it)).collect::<Vec<_>>().join(&separator.to_string())
                    + "\n"
            }
            None => parts.map(|(name, it)| member(name, it)).collect::<Vec<_>>().join(",") + "}\n",
        }
    }

    /// Whether this line leaves a cell open, or closes one that an earlier line left open.
    pub fn has_odd_quotes(&self, line: &[u8]) -> bool {
        self.separator.is_some() && line.iter().filter(|byte| **byte == b'"').count() % 2 == 1
    }

    pub fn has_error(&self, row: &[u8]) -> bool {
        let without_error = self.separator.map_or(":null}\n".to_owned(), |it| format!("{it}\n"));
        !row.ends_with(without_error.as_bytes())
    }
}
