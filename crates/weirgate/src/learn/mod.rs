//! `weirgate learn`: makes a stored classifier from a file of labelled rows.

mod parts;
mod summary;
mod teacher;

use std::collections::HashSet;
use std::path::PathBuf;

use serde_json::{Value, json};
use weirgate_api::classifiers::{LessonKind, MAX_EXAMPLES};
use weirgate_api::sheet::Role;
use weirgate_api::spellings::commonest_spellings;
use weirgate_decide::text_key;

pub use self::summary::Summary;
use self::teacher::Teacher;
use crate::calls::{Refusal, Site, StartCallsError, Target, TargetOptions};
use crate::eval::parse_share;
use crate::rows::{
    self, CallsAtOnce, ColumnOptions, Labels, RowsError, TextRow, in_file, parse_labels,
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// A CSV or JSONL file of texts and their labels
    file: PathBuf,
    /// The classifier's name [default: the file's, without its extension]
    #[arg(long, visible_alias = "classifier")]
    name: Option<String>,
    /// Add to the classifier's examples, instead of replacing it
    #[arg(long)]
    add: bool,
    /// Labels beside those in the file: names with commas, or a JSON map to descriptions
    #[arg(long, value_name = "LIST", value_parser = parse_labels)]
    labels: Option<Labels>,
    /// Let the best configured tier label the rows that have no label, and keep the sure ones
    #[arg(long)]
    teacher: bool,
    /// The least probability at which the teacher counts as sure
    #[arg(long, value_name = "SHARE", default_value = "0.8")]
    #[arg(value_parser = parse_share, requires = "teacher")]
    min_probability: f64,
    #[command(flatten)]
    calls: CallsAtOnce,
    #[command(flatten)]
    columns: ColumnOptions,
    #[command(flatten)]
    target: TargetOptions,
}

#[derive(Debug, thiserror::Error)]
pub enum LearnError {
    #[error("no row has a label. Label some, or use --teacher with --labels")]
    NoLabelledRows,
    #[error("there must be two labels or more. Label more rows, or name the labels with --labels")]
    TooFewLabels,
    #[error("the file has {0} examples, and a classifier holds at most {MAX_EXAMPLES}")]
    TooManyExamples(usize),
    #[error("the teacher was sure of no row. Label some rows, or lower --min-probability")]
    NothingSure,
    #[error("the teacher failed: {0}")]
    Teacher(Refusal),
    #[error("{0}")]
    Refused(String),
    #[error(transparent)]
    Rows(#[from] RowsError),
    #[error(transparent)]
    Start(#[from] StartCallsError),
}

struct Example {
    line: usize,
    text: String,
    label: String,
}

impl Example {
    fn to_json(&self) -> Value {
        json!({ "text": self.text, "label": self.label })
    }
}

/// A file's rows, by what they hold.
#[derive(Default)]
struct Material {
    labels: Labels,
    examples: Vec<Example>,
    /// Each text with its line.
    unlabelled: Vec<(usize, String)>,
    lines_without_text: Vec<usize>,
}

impl Material {
    /// A classifier keeps a text once, with the last label that it was given.
    fn distinct_count(&self) -> usize {
        self.examples.iter().map(|it| text_key(&it.text)).collect::<HashSet<_>>().len()
    }
}

impl Arguments {
    /// A file's name may hold spaces and brackets, which a classifier's may not.
    fn name(&self) -> String {
        let stem = self.file.file_stem().unwrap_or_default().to_string_lossy();
        let words = stem.split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c));
        let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
        self.name.clone().unwrap_or(words.join("-").trim_matches(['.', '_', '-']).to_owned())
    }

    fn read(&self) -> Result<Material, LearnError> {
        let (columns, labels) = (self.columns.chosen(), self.labels.clone().unwrap_or_default());
        let may_lack_labels = self.teacher && self.labels.is_some();
        let rows = rows::read_texts(
            rows::open(&self.file, &columns)?,
            &columns,
            Role::Label,
            may_lack_labels,
        );
        let mut material = Material { labels, ..Material::default() };
        let rows = rows.map_err(in_file(&self.file))?;
        for name in commonest_spellings(rows.iter().filter_map(|row| row.label.as_deref())) {
            material.labels.add(name);
        }
        for TextRow { line, text, label } in rows {
            match (text, label) {
                (Some(text), Some(label)) => {
                    let label = material.labels.add(&label);
                    material.examples.push(Example { line, text, label });
                }
                (Some(text), None) => material.unlabelled.push((line, text)),
                (None, _) => material.lines_without_text.push(line),
            }
        }
        if material.examples.is_empty() && !may_lack_labels {
            Err(LearnError::NoLabelledRows)
        } else if material.labels.count() < 2 && (self.teacher || !self.add) {
            Err(LearnError::TooFewLabels)
        } else if material.distinct_count() > MAX_EXAMPLES {
            Err(LearnError::TooManyExamples(material.distinct_count()))
        } else {
            Ok(material)
        }
    }
}

/// The whole file is read before any model is loaded.
pub async fn run(arguments: &Arguments, site: Site) -> Result<Summary, LearnError> {
    let (mut material, name) = (arguments.read()?, arguments.name());
    let target = Target::new(&arguments.target, site, true)?;
    let part_bytes = target.config()?.limits.body_bytes.get();
    target.ensure_store().await?;
    let client = target.connect(false).await?;
    let learning = async {
        let mut taught = None;
        if arguments.teacher {
            let teacher =
                Teacher { min_probability: arguments.min_probability, calls: arguments.calls };
            taught = Some(teacher.label(&mut material, &target, &client).await?);
        }
        let kind = if arguments.add { LessonKind::Add } else { LessonKind::Replace };
        let before = client.classifier(&name).await.ok().filter(|_| !arguments.add);
        let replaced = before.and_then(|report| report["example_count"].as_u64());
        let report = parts::send(&client, &name, kind, &material, part_bytes).await?;
        Ok(Summary::new(report, &material, taught, replaced))
    };
    let summary = learning.await;
    client.close().await;
    summary
}
