//! A file of texts, which may have labels.

use std::fs::File;
use std::path::Path;

use weirgate_api::sheet::{Columns, Role, Row, Sheet, SheetError};

use super::{RowsError, in_file};

#[derive(clap::Args)]
pub struct ColumnOptions {
    /// The column or key with the texts: a name, or a number from 1 [default: text, or the like]
    #[arg(long, value_name = "COLUMN")]
    pub text_column: Option<String>,
    /// The column or key with the right answers [default: label or expected, or the like]
    #[arg(long, visible_alias = "expected-column", value_name = "COLUMN")]
    pub label_column: Option<String>,
}

pub struct TextRow {
    pub line: usize,
    pub text: Option<String>,
    pub label: Option<String>,
}

impl ColumnOptions {
    pub fn chosen(&self) -> Columns {
        Columns { text: self.text_column.clone(), label: self.label_column.clone() }
    }
}

pub fn open(path: &Path, columns: &Columns) -> Result<Sheet<File>, RowsError> {
    Sheet::open(File::open(path).map_err(in_file(path))?, columns).map_err(in_file(path))
}

/// The labels are those of the column for `role`. If `may_lack_labels`, there need be none.
pub fn read_texts(
    mut sheet: Sheet<File>,
    columns: &Columns,
    role: Role,
    may_lack_labels: bool,
) -> Result<Vec<TextRow>, SheetError> {
    // The keys of a JSONL file are known only at its end.
    let rows: Vec<Row> = sheet.by_ref().collect::<Result<_, _>>()?;
    let text = sheet.column(Role::Text, columns.text.as_deref())?;
    let label = match sheet.column(role, columns.label.as_deref()) {
        Err(SheetError::NoColumn { .. }) if may_lack_labels && columns.label.is_none() => None,
        found => Some(found?),
    };
    let read = |row: Row| TextRow {
        line: row.line,
        text: row.text(text),
        label: label.and_then(|column| row.text(column)),
    };
    if rows.is_empty() { Err(SheetError::Empty) } else { Ok(rows.into_iter().map(read).collect()) }
}
