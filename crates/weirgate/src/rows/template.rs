//! The request that a command's options describe, without the text of any row.

use std::io::Read;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use weirgate_api::sheet::{Columns, Role, SheetError, decoded};
use weirgate_api::{Limits, Request, parse_json};

use super::file::{TextRow, open, read_texts};
use super::labels::{Labels, parse_labels};
use super::{RowsError, in_file};
use crate::calls::Route;

const MAX_REQUEST_BYTES: u64 = 64 << 20;
/// These come from the rows.
const SUBJECT_FIELDS: [&str; 5] = ["text", "texts", "state", "image", "document"];

#[derive(clap::Args)]
#[command(next_help_heading = "The request")]
pub struct RequestOptions {
    /// Any capability, or systemone
    #[arg(long, value_name = "NAME", default_value = "classify", value_parser = Route::named)]
    capability: Route,
    /// The request's body without its text: JSON, or a file that holds it
    #[arg(long, value_name = "JSON|FILE")]
    request: Option<String>,
    /// Classify with this stored classifier
    #[arg(long, value_name = "NAME", conflicts_with_all = ["labels", "examples"])]
    classifier: Option<String>,
    /// Classify among these: names with commas, or a JSON map from names to descriptions
    #[arg(long, value_name = "LIST", value_parser = parse_labels)]
    labels: Option<Labels>,
    /// Send the labelled rows of this CSV or JSONL file as the request's examples
    #[arg(long, value_name = "FILE")]
    examples: Option<PathBuf>,
}

pub struct Template {
    pub route: Route,
    pub fields: Map<String, Value>,
}

fn read_request(typed: &str) -> Result<Map<String, Value>, RowsError> {
    let mut bytes = Vec::new();
    if typed.trim_start().starts_with('{') {
        bytes.extend(typed.bytes());
    } else {
        let file = std::fs::File::open(typed);
        let read = file.and_then(|it| decoded(it.take(MAX_REQUEST_BYTES)).read_to_end(&mut bytes));
        read.map_err(in_file(Path::new(typed)))?;
    }
    let problem = match parse_json(&bytes) {
        Ok(Value::Object(fields)) => {
            match SUBJECT_FIELDS.iter().find(|it| fields.contains_key(**it)) {
                Some(name) => format!("leave out \"{name}\", which each row supplies"),
                None => return Ok(fields),
            }
        }
        Ok(_) => "expected a JSON object".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(RowsError::Options(format!("--request: {problem}")))
}

/// The columns that were chosen for the main file count here too, if this file has them.
fn read_examples(path: &Path, chosen: &Columns) -> Result<Vec<Value>, RowsError> {
    let sheet = open(path, chosen)?;
    let present = |role, name: &Option<String>| {
        name.clone().filter(|name| sheet.column(role, Some(name)).is_ok())
    };
    let (text, label) = (present(Role::Text, &chosen.text), present(Role::Label, &chosen.label));
    let rows = read_texts(sheet, &Columns { text, label }, Role::Label, false);
    let example = |TextRow { line, text, label }| {
        let missing = |role: Role| SheetError::EmptyCell { line, role: role.name() };
        let text = text.ok_or(missing(Role::Text))?;
        Ok(json!({ "text": text, "label": label.ok_or(missing(Role::Label))? }))
    };
    rows.and_then(|rows| rows.into_iter().map(example).collect()).map_err(in_file(path))
}

impl RequestOptions {
    pub fn template(&self, columns: &Columns) -> Result<Template, RowsError> {
        let mut fields = self.request.as_deref().map(read_request).transpose()?.unwrap_or_default();
        let examples = self.examples.as_deref().map(|path| read_examples(path, columns));
        let added = [
            ("classifier", self.classifier.clone().map(Value::from)),
            ("labels", self.labels.as_ref().map(Labels::to_json)),
            ("examples", examples.transpose()?.map(Value::from)),
        ];
        for (name, value) in added {
            if value.is_some_and(|value| fields.insert(name.to_owned(), value).is_some()) {
                return Err(RowsError::Options(format!(
                    "give {name} in --request or as --{name}, not both"
                )));
            }
        }
        let template = Template { route: self.capability, fields };
        match template.fields.keys().find(|name| !Template::applies(name, template.route)) {
            Some(name) => {
                Err(RowsError::Options(format!("{} takes no {name}", self.capability.name())))
            }
            None => Ok(template),
        }
    }
}

impl Template {
    /// The API passes over a field that a capability does not know, and nobody would be told.
    pub fn applies(field: &str, route: Route) -> bool {
        match field {
            "classifier" | "labels" => route.name() == "classify",
            "examples" => route.takes_examples(),
            _ => true,
        }
    }

    pub fn classifier(&self) -> Option<&str> {
        self.fields.get("classifier")?.as_str()
    }

    fn lacks_labels(&self) -> bool {
        self.route.name() == "classify"
            && !["labels", "classifier"].iter().any(|name| self.fields.contains_key(*name))
    }

    /// Lets a `classify` without labels choose among those of its examples, and `others`.
    pub fn find_labels<'a>(&mut self, others: impl Iterator<Item = &'a str>) {
        if !self.lacks_labels() {
            return;
        }
        let mut labels = Labels::default();
        let examples = self.fields.get("examples").and_then(Value::as_array).into_iter().flatten();
        examples.filter_map(|it| it["label"].as_str()).for_each(|name| drop(labels.add(name)));
        others.for_each(|name| drop(labels.add(name)));
        if labels.count() > 0 {
            self.fields.insert("labels".to_owned(), labels.to_json());
        }
    }

    /// Parses the request for one harmless row, to find what would fail them all.
    pub fn check(
        &self,
        probe: Map<String, Value>,
        limits: &Limits,
    ) -> Result<Box<dyn Request>, RowsError> {
        const ADVICE: &str =
            "say what to ask: --classifier, --labels, --examples, or --capability with --request";
        if self.lacks_labels() {
            return Err(RowsError::Options(ADVICE.to_owned()));
        }
        self.route.parse(self.body(probe), limits).map_err(|error| {
            RowsError::Options(format!(
                "the request is not valid for {}: {error}",
                self.route.name()
            ))
        })
    }

    pub fn body(&self, subject: Map<String, Value>) -> Value {
        self.fields.clone().into_iter().chain(subject).collect()
    }
}
