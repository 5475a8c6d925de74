//! `weirgate eval`: runs labelled cases through the configured models, and reports how they did.

mod calibration;
pub mod case;
mod report;
mod table;

use std::path::PathBuf;

use indicatif::ProgressIterator;
use serde_json::Value;
use tokio::time::Instant;
use weirgate_api::{Expected, Limits, words_of};
use weirgate_nn::LoadError;

pub use self::calibration::parse_share;
use self::case::WrittenCase;
use self::report::{Report, Summary};
use crate::calls::{Client, Decided, Site, StartCallsError, Target, TargetOptions};
use crate::rows::{self, ColumnOptions, RequestOptions, RowsError, Template, probe, progress_bar};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// A JSONL file of cases, or a CSV or JSONL table of texts and their right answers
    file: PathBuf,
    /// Also report the threshold at which this share of answers is right, such as 0.95
    #[arg(long, value_name = "SHARE", default_value = "0.9", value_parser = parse_share)]
    precision: f64,
    #[command(flatten)]
    columns: ColumnOptions,
    #[command(flatten)]
    request: RequestOptions,
    #[command(flatten)]
    target: TargetOptions,
}

#[derive(Debug, thiserror::Error)]
pub enum EvalError {
    #[error("{0} holds no cases")]
    Empty(PathBuf),
    #[error("line {line}: {reason}")]
    Case { line: usize, reason: String },
    #[error("every case was refused. The first, on line {line}: {reason}")]
    AllRefused { line: usize, reason: String },
    #[error(transparent)]
    Rows(#[from] RowsError),
    #[error(transparent)]
    Start(#[from] StartCallsError),
    #[error(transparent)]
    Models(#[from] LoadError),
    #[error(transparent)]
    System(#[from] std::io::Error),
}

/// The options' fields take the place of a case's own, where its capability has them.
fn body_of(case: &WrittenCase, template: &Template) -> Value {
    let mut body = case.body.clone();
    if let Some(own) = body.as_object_mut() {
        let shared = template.fields.iter().filter(|(name, _)| Template::applies(name, case.route));
        own.extend(shared.map(|(name, value)| (name.clone(), value.clone())));
        if template.classifier().is_some() && Template::applies("classifier", case.route) {
            own.retain(|name, _| name != "labels" && name != "examples");
        }
    }
    body
}

/// What can be known of a case before it runs.
enum Checked {
    Refused(String),
    Expects(Expected),
    /// Only the reply names a stored classifier's labels.
    ExpectsLabel,
}

/// Also returns whether any case needs the models that read documents.
fn check(
    cases: &[WrittenCase],
    template: &Template,
    limits: &Limits,
) -> Result<(Vec<Checked>, bool), EvalError> {
    let (mut checked, mut reads_documents) = (Vec::new(), false);
    for case in cases {
        let body = body_of(case, template);
        let is_stored = body["classifier"].is_string();
        checked.push(match case.route.parse(body, limits) {
            Err(error) => Checked::Refused(error.to_string()),
            Ok(request) if is_stored && request.is_single() => Checked::ExpectsLabel,
            Ok(request) => {
                reads_documents |= request.reads_documents();
                Checked::Expects(case.expected_of(&*request)?)
            }
        });
    }
    Ok((checked, reads_documents))
}

/// A label that the classifier lacks is a wrong answer.
fn expected_label(expected: &Value, result: &Value) -> Expected {
    let names = result["scores"].as_object().into_iter().flatten().map(|(name, _)| name.as_str());
    Expected::label(names.collect(), expected)
        .unwrap_or_else(|| Expected::Label(words_of(expected)))
}

/// Every case is checked before any model is loaded.
pub async fn run(arguments: &Arguments, site: Site) -> Result<Summary, EvalError> {
    let (path, columns) = (&arguments.file, arguments.columns.chosen());
    let mut template = arguments.request.template(&columns)?;
    let sheet = rows::open(path, &columns)?;
    let is_of_case = |name: &String| name == "capability" || name == "request";
    let is_table =
        columns.text.is_some() || !sheet.is_jsonl() || !sheet.names().iter().any(is_of_case);
    let cases = match is_table {
        true => table::read(path, sheet, &columns, &mut template)?,
        false => case::read_written(path, sheet)?,
    };
    let has_classifier = template.classifier().is_some()
        || cases.iter().any(|case| case.body["classifier"].is_string());
    let target = Target::new(&arguments.target, site, has_classifier)?;
    let config = target.config()?;
    let limits = config.limits.of_requests();
    if is_table {
        template.check(probe([template.route.text_field()]), &limits)?;
    }
    let (checked, reads_documents) = check(&cases, &template, &limits)?;

    let client = target.connect(reads_documents).await?;
    let report = Report::new(config.decisions.engine.is_some());
    let report = run_cases(&client, &cases, checked, &template, report).await;
    client.close().await;
    report?.summary(arguments.precision)
}

async fn run_cases(
    client: &Client,
    cases: &[WrittenCase],
    checked: Vec<Checked>,
    template: &Template,
    mut report: Report,
) -> Result<Report, EvalError> {
    for (case, checked) in cases.iter().zip(checked).progress_with(progress_bar(cases.len())) {
        let (capability, line, started) = (case.route.name(), case.line, Instant::now());
        let expected = match checked {
            Checked::Refused(reason) => {
                report.add_refused(capability, line, reason);
                continue;
            }
            Checked::Expects(expected) => Some(expected),
            Checked::ExpectsLabel => None,
        };
        match client.decide(case.route, || body_of(case, template)).await {
            Ok(Decided { result, is_by_engine }) => {
                let latency = started.elapsed();
                let expected = expected.unwrap_or_else(|| expected_label(&case.expected, &result));
                report.add(capability, line, expected.grade(&result), latency, is_by_engine);
            }
            Err(refusal) if refusal.is_about_input() => {
                report.add_refused(capability, line, refusal.message);
            }
            Err(refusal) => return Err(EvalError::Case { line, reason: refusal.message }),
        }
    }
    Ok(report)
}
