//! Why a file or one of its rows cannot be read.

pub const MAX_ROW_BYTES: usize = 16 << 20;
pub const MAX_COLUMNS: usize = 16_384;

#[derive(Debug, thiserror::Error)]
pub enum SheetError {
    #[error("{0}")]
    Unreadable(#[from] std::io::Error),
    #[error("the file holds no rows")]
    Empty,
    #[error("the file is {0}. Save it as CSV UTF-8, or as JSONL with one object a line")]
    OtherFormat(&'static str),
    #[error("line {line} is not UTF-8 text. Save the file as CSV UTF-8")]
    NotUtf8 { line: usize },
    #[error("line {line}: a quote opens a cell and is never closed. Close it, or remove it")]
    UnclosedQuote { line: usize },
    #[error("line {line}: a row may have {} MB and {MAX_COLUMNS} columns", MAX_ROW_BYTES >> 20)]
    TooLarge { line: usize },
    #[error(
        "line {line} has {} cells, but the table has {column_count} columns. Put quotes around a \
         text that holds the separator",
        cells.len()
    )]
    TooManyCells { line: usize, cells: Vec<String>, column_count: usize },
    #[error("line {line}: expected one JSON object a line ({reason})")]
    NotAnObject { line: usize, reason: String },
    #[error("line {line} has no {role}")]
    EmptyCell { line: usize, role: &'static str },
    #[error("no column {wanted}. The columns are {found}. Choose the {role} column by name")]
    NoColumn { role: &'static str, wanted: String, found: String },
    #[error(
        "several columns could hold the {role}: {found}. Choose the {role} column by its name or \
         its number"
    )]
    AmbiguousColumn { role: &'static str, found: String },
}

impl SheetError {
    /// Set if only this line is spoilt, and the rows after it can still be read.
    pub fn spoilt_line(&self) -> Option<usize> {
        match self {
            Self::TooManyCells { line, .. }
            | Self::NotAnObject { line, .. }
            | Self::EmptyCell { line, .. } => Some(*line),
            _ => None,
        }
    }
}
