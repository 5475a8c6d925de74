use std::ops::Range;

use crate::{COLUMN_GAP, range_of};

/// A cell under a heading.
pub struct Cell {
    pub range: Range<usize>,
    pub heading: Range<usize>,
}

/// In order. A line without long numbers heads the following lines that have as many cells.
pub fn headed_cells(text: &str) -> Vec<Cell> {
    let mut headings: Vec<Range<usize>> = Vec::new();
    let mut cells = Vec::new();
    let mut plain_lines = 0;
    for line in text.lines().filter(|line| !line.is_empty()) {
        let row: Vec<_> = line.split(COLUMN_GAP).map(|cell| range_of(text, cell)).collect();
        // One line, such as a page's footer, does not end a table.
        plain_lines = if row.len() == 1 { plain_lines + 1 } else { 0 };
        let has_number = line.as_bytes().windows(3).any(|it| it.iter().all(u8::is_ascii_digit));
        if plain_lines > 1 {
            headings.clear();
        } else if row.len() == headings.len() {
            let row = row.into_iter().zip(headings.iter().cloned());
            cells.extend(row.map(|(range, heading)| Cell { range, heading }));
        } else if row.len() > 1 && !has_number {
            headings = row;
        }
    }
    cells
}
