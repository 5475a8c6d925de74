//! What a batch runs over: the rows of a file, or the documents in a folder.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};
use sha2::{Digest, Sha256};
use weirgate_api::sheet::{Columns, Role, Row, SheetError};

use super::documents;
use crate::calls::Route;
use crate::rows::{self, RowsError, Subject, in_file};

/// The input's own cells, each with its column.
pub type Cells = Vec<(usize, Value)>;
pub type Rows<'a> = Box<dyn Iterator<Item = Result<(Cells, Subject), RowsError>> + 'a>;

enum Source {
    /// With each field of the request that a column fills, the text first.
    File { columns: Columns, fields: Vec<(String, usize)> },
    /// With its files' paths from there.
    Folder(Vec<PathBuf>),
}

/// It has been read through once, so a file that cannot be read costs no call.
pub struct Input {
    path: PathBuf,
    source: Source,
    route: Route,
    pub names: Vec<String>,
    pub row_count: usize,
    pub is_jsonl: bool,
    /// Of the rows and of how they are used, however the file was saved.
    pub digest: Sha256,
}

impl Input {
    /// `other_fields` are fields of the request, each with the column that fills it.
    pub fn of_file(
        path: &Path,
        columns: Columns,
        other_fields: &[(String, String)],
        route: Route,
    ) -> Result<Self, RowsError> {
        let mut sheet = rows::open(path, &columns)?;
        let (mut digest, mut row_count) = (Sha256::new(), 0);
        for row in sheet.by_ref() {
            match row {
                Ok(row) => digest
                    .update(Value::from_iter(row.cells.into_iter().map(|it| it.1)).to_string()),
                Err(error) if error.spoilt_line().is_some() => digest.update(error.to_string()),
                Err(error) => return Err(in_file(path)(error)),
            }
            row_count += 1;
        }
        let text = sheet.column(Role::Text, columns.text.as_deref()).map_err(in_file(path))?;
        let mut fields = vec![(route.text_field().to_owned(), text)];
        for (field, column) in other_fields {
            let unknown = |_| {
                RowsError::Options(format!("--field {field}: no one column is named {column:?}"))
            };
            fields.push((field.clone(), sheet.column(Role::Text, Some(column)).map_err(unknown)?));
        }
        let (names, is_jsonl) = (sheet.names(), sheet.is_jsonl());
        digest.update(serde_json::json!([names, fields]).to_string());
        let source = Source::File { columns, fields };
        Ok(Self { path: path.to_owned(), source, route, names, row_count, is_jsonl, digest })
    }

    /// `output` may lie in the folder, and is no document.
    pub fn of_folder(path: &Path, output: &Path, route: Route) -> Result<Self, RowsError> {
        let files = documents::list(path, output)?;
        let mut digest = Sha256::new();
        for file in &files {
            digest.update(file.as_os_str().as_encoded_bytes());
            digest.update(Sha256::digest(documents::read(&path.join(file)).unwrap_or_default()));
        }
        Ok(Self {
            path: path.to_owned(),
            row_count: files.len(),
            source: Source::Folder(files),
            route,
            names: vec!["file".to_owned()],
            is_jsonl: false,
            digest,
        })
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.source, Source::Folder(_))
    }

    /// A harmless row with the fields that the rows have.
    pub fn probe(&self) -> Map<String, Value> {
        let names = match &self.source {
            Source::File { fields, .. } => fields.iter().map(|(name, _)| name.as_str()).collect(),
            Source::Folder(_) => vec![self.route.text_field()],
        };
        rows::probe(names)
    }

    pub fn rows(&self) -> Result<Rows<'_>, RowsError> {
        Ok(match &self.source {
            Source::File { columns, fields } => {
                let sheet = rows::open(&self.path, columns)?;
                Box::new(sheet.map(|row| self.of_row(row, fields)))
            }
            Source::Folder(files) => Box::new(files.iter().map(|file| {
                let cells = vec![(0, file.to_string_lossy().into())];
                Ok((cells, documents::subject(&self.path.join(file), self.route)))
            })),
        })
    }

    fn of_row(
        &self,
        row: Result<Row, SheetError>,
        fields: &[(String, usize)],
    ) -> Result<(Cells, Subject), RowsError> {
        let row = match row {
            Ok(row) => row,
            Err(error) if error.spoilt_line().is_none() => return Err(in_file(&self.path)(error)),
            Err(error) => {
                let message = error.to_string();
                let SheetError::TooManyCells { cells, column_count, .. } = error else {
                    return Ok((Vec::new(), Err(message)));
                };
                let kept = cells.into_iter().take(column_count).map(Value::from);
                return Ok((kept.enumerate().collect(), Err(message)));
            }
        };
        let filled = |(field, column): &(String, usize)| {
            let value = match row.get(*column) {
                nested @ (Value::Array(_) | Value::Object(_)) if field != "text" => nested.clone(),
                _ => row.text(*column).ok_or_else(|| format!("the row has no {field}"))?.into(),
            };
            Ok((field.clone(), value))
        };
        let subject = fields.iter().map(filled).collect();
        Ok((row.cells, subject))
    }
}
