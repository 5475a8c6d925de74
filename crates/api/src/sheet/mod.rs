//! The rows of a CSV or JSONL file, as people and spreadsheets save them, read one at a time.

mod columns;
mod error;
mod formulas;
mod layout;
mod lines;
mod records;
#[cfg(test)]
mod tests;

use std::io::Read;

use indexmap::IndexSet;
use serde_json::{Map, Value};

pub use self::columns::Role;
use self::error::MAX_COLUMNS;
pub use self::error::SheetError;
pub use self::formulas::defused;
use self::layout::Layout;
pub use self::lines::decoded;
use self::lines::{Line, Lines};
use self::records::{Parser, Record, is_blank};

/// The layout is worked out from this many lines, or from fewer that reach this size.
const HEAD_LINES: usize = 200;
const HEAD_BYTES: usize = 256 << 10;

/// Each is a name, or a number from 1. `None` is found from the header.
#[derive(Clone, Debug, Default)]
pub struct Columns {
    pub text: Option<String>,
    pub label: Option<String>,
}

#[derive(Debug, PartialEq)]
pub struct LabelledRow {
    pub line: usize,
    pub text: String,
    pub label: String,
}

#[derive(Debug)]
pub struct Row {
    /// Where it starts in the file, from 1.
    pub line: usize,
    /// Each with its column. Those of a CSV file are strings, as they were typed.
    pub cells: Vec<(usize, Value)>,
}

impl Row {
    pub fn get(&self, column: usize) -> &Value {
        self.cells.iter().find(|(at, _)| *at == column).map_or(&Value::Null, |(_, value)| value)
    }

    /// Without the spaces around it. `None` if the cell is empty.
    pub fn text(&self, column: usize) -> Option<String> {
        match self.get(column) {
            Value::Null => None,
            Value::String(text) => Some(text.trim().to_owned()).filter(|text| !text.is_empty()),
            other => Some(other.to_string()),
        }
    }

    pub fn required(&self, column: usize, role: Role) -> Result<String, SheetError> {
        self.text(column).ok_or(SheetError::EmptyCell { line: self.line, role: role.name() })
    }
}

enum Format {
    Csv(Box<Parser>, Layout),
    /// With the keys that have been seen so far.
    Jsonl(IndexSet<String>),
}

/// An iterator over the rows that are not empty. Go on after an error only if it has a
/// [`SheetError::spoilt_line`].
pub struct Sheet<Source> {
    head: std::vec::IntoIter<Line>,
    rest: Lines<Source>,
    format: Format,
}

impl<Source: Read> Sheet<Source> {
    /// The chosen columns help to tell the header from the titles above it.
    pub fn open(source: Source, chosen: &Columns) -> Result<Self, SheetError> {
        let (mut rest, mut head, mut head_bytes) = (Lines::new(source), Vec::new(), 0);
        while head.len() < HEAD_LINES && head_bytes < HEAD_BYTES {
            let Some(line) = rest.next().transpose()? else { break };
            if !(head.is_empty() && is_blank(&line.text)) {
                head_bytes += line.text.len();
                head.push(line);
            }
        }
        let first = head.first().ok_or(SheetError::Empty)?.text.trim();
        let objects: Vec<_> = head.iter().filter_map(|line| object_of(line).ok()).collect();
        let format = if first == "[" || first.starts_with("[{") {
            return Err(SheetError::OtherFormat("a JSON array"));
        } else if first.starts_with('{') || 2 * objects.len() > head.len() {
            Format::Jsonl(objects.into_iter().flatten().map(|(key, _)| key).collect())
        } else {
            let chosen = [&chosen.text, &chosen.label].map(Option::as_deref);
            let layout = Layout::of(&head, &chosen.into_iter().flatten().collect::<Vec<_>>());
            Format::Csv(Box::new(Parser::new(layout.separator)), layout)
        };
        Ok(Self { head: head.into_iter(), rest, format })
    }

    pub fn is_jsonl(&self) -> bool {
        matches!(self.format, Format::Jsonl(_))
    }

    /// Those of a JSONL file grow as rows with new keys are read.
    pub fn names(&self) -> Vec<String> {
        match &self.format {
            Format::Csv(_, layout) => layout.names.clone(),
            Format::Jsonl(keys) => keys.iter().cloned().collect(),
        }
    }

    pub fn column(&self, role: Role, chosen: Option<&str>) -> Result<usize, SheetError> {
        columns::find(&self.names(), role, chosen)
    }

    fn read(&mut self) -> Result<Option<Row>, SheetError> {
        let mut lines = self.head.by_ref().map(Ok).chain(&mut self.rest);
        match &mut self.format {
            Format::Csv(parser, layout) => {
                while let Some(record) = parser.next_record(&mut lines)? {
                    // Files that were joined repeat their header.
                    let is_header = layout.has_header
                        && layout.names.len() > 1
                        && record.cells.iter().map(|cell| cell.trim()).eq(&layout.names);
                    let is_heading = record.line <= layout.last_heading_line || is_header;
                    if !is_heading && !record.cells.is_empty() {
                        return row_of_record(record, layout.names.len()).map(Some);
                    }
                }
                Ok(None)
            }
            Format::Jsonl(keys) => {
                let line = lines.find(|line| !line.as_ref().is_ok_and(|it| is_blank(&it.text)));
                let Some(line) = line.transpose()? else { return Ok(None) };
                let cell = |(key, value)| (keys.insert_full(key).0, value);
                let cells = object_of(&line)?.into_iter().map(cell).collect();
                match keys.len() > MAX_COLUMNS {
                    true => Err(SheetError::TooLarge { line: line.number }),
                    false => Ok(Some(Row { line: line.number, cells })),
                }
            }
        }
    }
}

impl<Source: Read> Iterator for Sheet<Source> {
    type Item = Result<Row, SheetError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read().transpose()
    }
}

fn row_of_record(Record { line, cells }: Record, column_count: usize) -> Result<Row, SheetError> {
    if cells.len() > column_count {
        return Err(SheetError::TooManyCells { line, cells, column_count });
    }
    Ok(Row { line, cells: cells.into_iter().map(Value::String).enumerate().collect() })
}

fn object_of(line: &Line) -> Result<Map<String, Value>, SheetError> {
    let reason = match crate::json::parse_json(line.text.as_bytes()) {
        Ok(Value::Object(fields)) => return Ok(fields),
        Ok(_) => "it is another kind of value".to_owned(),
        Err(error) => error.to_string().replace("body: ", "").replace("line 1 ", ""),
    };
    Err(SheetError::NotAnObject { line: line.number, reason })
}

/// Every row must have a text and a label.
pub fn examples_of_csv(bytes: &[u8], columns: &Columns) -> Result<Vec<LabelledRow>, SheetError> {
    let sheet = Sheet::open(bytes, columns)?;
    let text = sheet.column(Role::Text, columns.text.as_deref())?;
    let label = sheet.column(Role::Label, columns.label.as_deref())?;
    let labelled = |row: Result<Row, SheetError>| {
        let row = row?;
        let (text, label) = (row.required(text, Role::Text)?, row.required(label, Role::Label)?);
        Ok(LabelledRow { line: row.line, text, label })
    };
    let rows: Vec<LabelledRow> = sheet.map(labelled).collect::<Result<_, SheetError>>()?;
    if rows.is_empty() { Err(SheetError::Empty) } else { Ok(rows) }
}
