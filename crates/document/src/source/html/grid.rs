//! Puts a table's cells in their columns, and writes each row on a line.

use super::writer::{Gap, Writer};
use crate::source::traced::Traced;

const MAX_SPAN: usize = 1_000;

pub struct Cell {
    pub text: Traced,
    pub columns: usize,
    pub rows: usize,
}

/// The rows of a table so far. A cell that spans rows stands in each of them, and one that spans
/// columns in the first.
#[derive(Default)]
pub struct Grid {
    rows: Vec<Vec<Traced>>,
    /// For each column, how many more rows its last cell spans.
    spanned_rows: Vec<usize>,
}

impl Grid {
    /// Spans add to the text only while `spare_bytes` last, so that it cannot grow without bound.
    pub fn add_row(&mut self, cells: Vec<Cell>, spare_bytes: &mut usize) {
        let mut row: Vec<Traced> = Vec::new();
        for Cell { text, columns, rows } in cells {
            self.continue_spans(&mut row, spare_bytes);
            let start = row.len();
            let padding = (columns.clamp(1, MAX_SPAN) - 1).min(*spare_bytes);
            *spare_bytes -= padding;
            row.push(text);
            row.resize_with(row.len() + padding, Traced::default);
            self.spanned_rows.resize(self.spanned_rows.len().max(row.len()), 0);
            self.spanned_rows[start..row.len()].fill(rows.clamp(1, MAX_SPAN) - 1);
        }
        self.continue_spans(&mut row, spare_bytes);
        self.rows.push(row);
    }

    fn continue_spans(&mut self, row: &mut Vec<Traced>, spare_bytes: &mut usize) {
        while let Some(left) = self.spanned_rows.get_mut(row.len()).filter(|left| **left > 0) {
            let above = self.rows.last().and_then(|above| above.get(row.len()));
            let cost = above.map_or(0, |cell| cell.text.len()) + 1;
            let Some(rest) = spare_bytes.checked_sub(cost) else { return };
            (*left, *spare_bytes) = (*left - 1, rest);
            row.push(above.cloned().unwrap_or_default());
        }
    }

    /// Writes the rows and forgets them. Rows and columns that only make room are left out.
    pub fn write(&mut self, writer: &mut Writer, spare_bytes: &mut usize) {
        let Self { mut rows, spanned_rows } = std::mem::take(self);
        let is_filled = |cell: &Traced| !cell.text.trim().is_empty();
        rows.retain(|row| row.iter().any(is_filled));
        let mut is_used = vec![false; spanned_rows.len()];
        for row in &rows {
            row.iter().zip(&mut is_used).for_each(|(cell, used)| *used |= is_filled(cell));
        }
        let width = is_used.iter().filter(|used| **used).count();
        for (index, row) in rows.iter().enumerate() {
            writer.part(if index == 0 { Gap::Paragraph } else { Gap::Line });
            let cells = row.iter().zip(&is_used).filter(|(_, used)| **used).map(|(cell, _)| cell);
            if width == 1 {
                cells.for_each(|cell| writer.keep(cell));
                continue;
            }
            let padding = (width - cells.clone().count()).min(*spare_bytes);
            *spare_bytes -= padding;
            let start = row.iter().find(|cell| is_filled(cell)).map_or(0, |it| it.origin(0).start);
            writer.mark("|", start..start);
            cells.for_each(|cell| write_cell(cell, &mut writer.written));
            writer.written.add(&" |".repeat(padding));
        }
        if !rows.is_empty() {
            writer.part(Gap::Paragraph);
        }
    }
}

/// Neither a line end nor a bar may break the row.
fn write_cell(cell: &Traced, line: &mut Traced) {
    let words = cell.text.split(|it: char| it.is_whitespace() || it == '|');
    for word in words.filter(|word| !word.is_empty()) {
        line.add(" ");
        line.copy(cell, crate::range_of(&cell.text, word));
    }
    line.add(" |");
}
