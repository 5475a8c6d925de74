//! Lines as CSV records. The parser is fed a line at a time, which shows a quote that stays open.

use csv_core::{ReadFieldResult, Reader, ReaderBuilder};

use super::error::{MAX_COLUMNS, MAX_ROW_BYTES, SheetError};
use super::lines::Line;

/// No UTF-8 text holds this byte, so each record is one cell.
pub const NO_SEPARATOR: u8 = 0xff;

pub struct Record {
    pub line: usize,
    /// Without the empty ones at its end, so an empty row has none.
    pub cells: Vec<String>,
}

pub struct Parser {
    reader: Reader,
    output: Vec<u8>,
}

pub fn is_blank(cell: &str) -> bool {
    cell.trim().is_empty()
}

impl Parser {
    pub fn new(separator: u8) -> Self {
        Self { reader: ReaderBuilder::new().delimiter(separator).build(), output: vec![0; 4_096] }
    }

    pub fn next_record(
        &mut self,
        lines: &mut impl Iterator<Item = Result<Line, SheetError>>,
    ) -> Result<Option<Record>, SheetError> {
        let Some(Line { number: line, text }) = lines.next().transpose()? else { return Ok(None) };
        let mut cells = Vec::new();
        let mut is_ended = is_blank(&text.replace('\u{feff}', ""));
        let (mut input, mut start) = (text + "\n", 0);
        while !is_ended {
            let cell;
            (cell, is_ended) = self.next_cell(line, &mut input, &mut start, lines)?;
            cells.push(cell);
            if cells.len() > MAX_COLUMNS {
                return Err(SheetError::TooLarge { line });
            }
        }
        cells.truncate(cells.iter().rposition(|cell| !is_blank(cell)).map_or(0, |last| last + 1));
        Ok(Some(Record { line, cells }))
    }

    /// Reads from `start` on, and adds lines to `input` while a quote is open. Also returns whether
    /// the record ends with this cell.
    fn next_cell(
        &mut self,
        line: usize,
        input: &mut String,
        start: &mut usize,
        lines: &mut impl Iterator<Item = Result<Line, SheetError>>,
    ) -> Result<(String, bool), SheetError> {
        let unpadded = input[*start..].trim_start_matches(' ');
        let is_quoted = unpadded.starts_with('"');
        let first = if is_quoted { input.len() - unpadded.len() } else { *start };
        let (mut cell, mut at) = (Vec::new(), first);
        let is_last = loop {
            if at == input.len() {
                let next = lines.next().transpose()?.filter(|_| input.len() <= MAX_ROW_BYTES);
                input.extend([&next.ok_or(SheetError::UnclosedQuote { line })?.text, "\n"]);
            }
            let (result, read, written) =
                self.reader.read_field(&input.as_bytes()[at..], &mut self.output);
            cell.extend_from_slice(&self.output[..written]);
            at += read;
            if let ReadFieldResult::Field { record_end } = result {
                break record_end;
            }
        };
        *start = at;
        let typed = &input[first..at - 1];
        if !is_quoted || typed.trim_end().ends_with('"') {
            Ok((String::from_utf8(cell).map_err(|_| SheetError::NotUtf8 { line })?, is_last))
        } else if typed.contains('\n') {
            // A quote of a later row closed it.
            Err(SheetError::UnclosedQuote { line })
        } else {
            // The quotes are the text's own, as in: "Premium" is too dear.
            Ok((typed.to_owned(), is_last))
        }
    }
}
