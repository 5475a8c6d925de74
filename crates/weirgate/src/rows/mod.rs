//! What `learn`, `batch` and `eval` share: a file's rows, and a request that is put to each.

mod file;
mod groups;
mod labels;
mod template;

use std::path::{Path, PathBuf};

use indicatif::{ProgressBar, ProgressStyle};
use weirgate_api::sheet::SheetError;

pub use self::file::{ColumnOptions, TextRow, open, read_texts};
pub use self::groups::{Asker, CallsAtOnce, Outcome, Subject, probe};
pub use self::labels::{Labels, parse_labels};
pub use self::template::{RequestOptions, Template};

#[derive(Debug, thiserror::Error)]
pub enum RowsError {
    #[error("{path}: {source}{}", advice(source))]
    File { path: PathBuf, source: SheetError },
    #[error("{0}")]
    Options(String),
}

fn advice(error: &SheetError) -> &'static str {
    match error {
        SheetError::NoColumn { role, .. } | SheetError::AmbiguousColumn { role, .. } => {
            if *role == "text" { ", with --text-column" } else { ", with --label-column" }
        }
        _ => "",
    }
}

pub fn in_file<Cause: Into<SheetError>>(path: &Path) -> impl Fn(Cause) -> RowsError {
    move |source| RowsError::File { path: path.to_owned(), source: source.into() }
}

/// It is drawn only on a terminal.
pub fn progress_bar(row_count: usize) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} rows, {eta} left {msg}");
    ProgressBar::new(row_count as u64).with_style(style.unwrap_or(ProgressStyle::default_bar()))
}

/// Such as "lines 3, 8 and 12 more".
pub fn some_lines(lines: &[usize]) -> String {
    const SHOWN: usize = 10;
    let shown: Vec<String> = lines.iter().take(SHOWN).map(usize::to_string).collect();
    let more = (lines.len() > SHOWN).then(|| format!(" and {} more", lines.len() - SHOWN));
    let plural = if lines.len() == 1 { "" } else { "s" };
    format!("line{plural} {}{}", shown.join(", "), more.unwrap_or_default())
}
