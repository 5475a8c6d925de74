//! `weirgate batch`: puts one request to each row of a file, or to each document in a folder.

mod documents;
mod format;
mod input;
mod output;
mod results;

use std::fmt;
use std::io;
use std::path::{Path, PathBuf};
use std::pin::pin;

use futures_util::StreamExt;
use serde_json::{Value, json};
use sha2::Digest;
use weirgate_api::sheet::SheetError;

use self::format::Format;
use self::input::Input;
use self::output::Output;
use crate::calls::{Client, Fault, Refusal, Site, StartCallsError, Target, TargetOptions};
use crate::rows::{
    Asker, CallsAtOnce, ColumnOptions, RequestOptions, RowsError, Template, in_file, progress_bar,
};

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// A CSV or JSONL file, or a folder of texts, mails, PDFs and images
    input: PathBuf,
    /// A .csv, .tsv or .jsonl file; the same command resumes it [default: INPUT-results.csv, here]
    #[arg(long, short, visible_alias = "output", value_name = "FILE")]
    out: Option<PathBuf>,
    /// Start afresh, whatever the output holds
    #[arg(long)]
    overwrite: bool,
    /// Fill another field of the request from a column, such as value=amount
    #[arg(long = "field", value_name = "FIELD=COLUMN", value_parser = parse_field)]
    fields: Vec<(String, String)>,
    #[command(flatten)]
    calls: CallsAtOnce,
    #[command(flatten)]
    columns: ColumnOptions,
    #[command(flatten)]
    request: RequestOptions,
    #[command(flatten)]
    target: TargetOptions,
}

#[derive(Debug, thiserror::Error)]
pub enum BatchError {
    #[error("cannot write {path}: {source}")]
    Output { path: PathBuf, source: io::Error },
    #[error("{path} {reason}. Choose another --out, or replace it with --overwrite")]
    Occupied { path: PathBuf, reason: &'static str },
    #[error(
        "{cause}\nStopped after {done_count} of {row_count} rows. Once that is mended, the same command resumes"
    )]
    Stopped { cause: String, done_count: usize, row_count: usize },
    #[error("every row failed. The reasons are in {0}")]
    AllFailed(PathBuf),
    #[error(transparent)]
    Refused(#[from] Refusal),
    #[error(transparent)]
    Rows(#[from] RowsError),
    #[error(transparent)]
    Start(#[from] StartCallsError),
}

#[derive(serde::Serialize)]
pub struct Summary {
    out: String,
    rows: usize,
    failed: usize,
    /// The rows that an earlier run had done.
    resumed: usize,
}

fn parse_field(typed: &str) -> Result<(String, String), &'static str> {
    let (field, column) = typed.split_once('=').ok_or("expected FIELD=COLUMN")?;
    Ok((field.trim().to_owned(), column.to_owned()))
}

impl Arguments {
    fn output_path(&self) -> Result<PathBuf, RowsError> {
        let input = self.input.canonicalize().map_err(in_file(&self.input))?;
        let is_jsonl = input.extension().is_some_and(|it| it.eq_ignore_ascii_case("jsonl"));
        let stem = input.file_stem().unwrap_or_default().display();
        let usual = format!("{stem}-results.{}", if is_jsonl { "jsonl" } else { "csv" });
        let path = self.out.clone().unwrap_or(usual.into());
        match path.canonicalize().is_ok_and(|output| output == input) {
            true => Err(RowsError::Options("--out names the input itself".to_owned())),
            false => Ok(path),
        }
    }

    fn read_input(&self, output: &Path, template: &Template) -> Result<Input, RowsError> {
        let (path, route) = (&self.input, template.route);
        let input = if path.is_file() {
            Input::of_file(path, self.columns.chosen(), &self.fields, route)?
        } else if !path.is_dir() {
            return Err(in_file(path)(io::Error::other(
                "it is read twice, so it cannot be a pipe",
            )));
        } else if self.fields.is_empty() {
            Input::of_folder(path, output, route)?
        } else {
            return Err(RowsError::Options("--field needs a file with columns".to_owned()));
        };
        match (input.row_count, input.is_folder()) {
            (0, true) => Err(in_file(path)(io::Error::other("the folder holds no files"))),
            (0, false) => Err(in_file(path)(SheetError::Empty)),
            _ => Ok(input),
        }
    }
}

/// The request and the whole input are checked before any model is loaded.
pub async fn run(arguments: &Arguments, site: Site) -> Result<Summary, BatchError> {
    let mut template = arguments.request.template(&arguments.columns.chosen())?;
    template.find_labels(std::iter::empty());
    let path = arguments.output_path()?;
    let input = arguments.read_input(&path, &template)?;
    let target = Target::new(&arguments.target, site, template.classifier().is_some())?;
    let request = template.check(input.probe(), &target.config()?.limits.of_requests())?;
    let format = Format::new(&path, &input, &template).map_err(|advice| BatchError::Output {
        path: path.clone(),
        source: io::Error::other(advice),
    })?;

    let mut output = Output::open(&path, format)?;
    let written = async {
        let client = target.connect(request.reads_documents()).await?;
        let asker = Asker::new(&client, &template, input.probe());
        // Such calls take long, and a group would only hold back the rows that are done.
        let is_slow = input.is_folder() || request.reads_documents();
        let asker = if is_slow { asker.one_at_a_time() } else { asker };
        let written = async {
            let fingerprint = fingerprint(&client, &template, &input).await?;
            output.resume(&input, &fingerprint, arguments.overwrite)?;
            let resumed = output.row_count;
            write_rest(&asker, &input, &mut output, arguments.calls).await.map(|()| resumed)
        };
        let written = written.await;
        client.close().await;
        written
    };
    let resumed = written.await;
    let (rows, failed) = (output.row_count, output.failed_count);
    let (closed, resumed) = (output.close(), resumed?);
    closed?;
    match failed == rows {
        true => Err(BatchError::AllFailed(path)),
        false => Ok(Summary { out: path.display().to_string(), rows, failed, resumed }),
    }
}

/// Rows from two versions of a classifier must not share a file.
async fn fingerprint(
    client: &Client,
    template: &Template,
    input: &Input,
) -> Result<String, Refusal> {
    let report = match template.classifier() {
        Some(name) => match client.classifier(name).await {
            // A test key may use a classifier that it cannot read.
            Err(refusal) if refusal.fault == Fault::Hidden => Value::Null,
            shown => shown?,
        },
        None => Value::Null,
    };
    let request =
        json!([template.route.name(), template.fields, report["version"], report["created_at"]]);
    Ok(hex::encode(input.digest.clone().chain_update(request.to_string()).finalize()))
}

async fn write_rest(
    asker: &Asker<'_>,
    input: &Input,
    output: &mut Output,
    calls_at_once: CallsAtOnce,
) -> Result<(), BatchError> {
    let progress = progress_bar(input.row_count).with_position(output.row_count as u64);
    progress.reset_eta();
    let mut unreadable = None;
    let rows = input.rows()?.skip(output.row_count);
    let rows = rows.map_while(|row| row.map_err(|error| unreadable = Some(error)).ok());
    let writing = async {
        let mut groups = pin!(asker.ask(rows, calls_at_once));
        while let Some(group) = groups.next().await {
            let appended = output.append(group.map_err(|refusal| refusal.message)?);
            appended.map_err(|error| error.to_string())?;
            progress.set_position(output.row_count as u64);
            if output.failed_count > 0 {
                progress.set_message(format!("({} failed)", output.failed_count));
            }
        }
        Ok(())
    };
    let ended = tokio::select! {
        ended = writing => ended,
        Ok(()) = tokio::signal::ctrl_c() => Err("interrupted".to_owned()),
    };
    progress.finish_and_clear();
    let (done_count, row_count) = (output.row_count, input.row_count);
    ended.map_err(|cause| BatchError::Stopped { cause, done_count, row_count })?;
    let changed = || RowsError::Options("the input changed while it was read".to_owned());
    match done_count == row_count {
        true => Ok(()),
        false => Err(unreadable.unwrap_or_else(changed).into()),
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { out, rows, failed, resumed } = self;
        write!(
            formatter,
            "{out}: {rows} row{}, {failed} failed",
            if *rows == 1 { "" } else { "s" }
        )?;
        if *resumed > 0 {
            write!(formatter, "; {resumed} were done by an earlier run")?;
        }
        writeln!(formatter)
    }
}
