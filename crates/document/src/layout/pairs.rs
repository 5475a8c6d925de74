//! Values with the keys that name them: before them, above them, or heading their column.

use std::ops::Range;

use super::{BULLET, Layout, cells, split_key, without_bullet};
use crate::english::columns::{heads_a_party, role_of};
use crate::grid::is_figure;

/// Under a line that only looks like a heading.
const MAX_BLOCK_LINES: usize = 30;

/// A value, and the words that name it.
pub struct Pair {
    pub key: Range<usize>,
    pub value: Range<usize>,
    /// The key is marked as one, by a colon or a table. Otherwise it only looks like a heading.
    pub is_explicit: bool,
}

/// A remark in brackets, such as a rate, may have digits.
pub(super) fn is_label(cell: &str) -> bool {
    let name = cell.split(" (").next().filter(|_| cell.ends_with(')')).unwrap_or(cell);
    name.contains(char::is_alphabetic)
        && name.split(' ').count() <= 4
        && !name.contains(|c: char| c.is_ascii_digit() || c == ':' || c == '@')
        && !cell.ends_with(['!', '?'])
        && (!cell.ends_with('.') || cell.rsplit(' ').next().is_some_and(|last| last.len() <= 4))
}

impl<'text> Layout<'text> {
    /// The lines under line `index`, up to the next paragraph or key.
    fn block_under(&self, index: usize, is_explicit: bool) -> &[&'text str] {
        let rest = &self.lines[index + 1..];
        let is_held_apart = |line: &&str| {
            BULLET.is_match(line) || is_figure(line) || (is_explicit && cells(line).len() == 1)
        };
        let rest = rest
            .strip_prefix(&[""])
            .filter(|rest| rest.first().is_some_and(is_held_apart))
            .unwrap_or(rest);
        let belongs = |line: &&&str| {
            let is_heading = split_key(line).is_some() || heads_a_party(line);
            !line.is_empty() && (BULLET.is_match(line) || !is_heading)
        };
        let most = match (BULLET.is_match(self.lines[index]), is_explicit) {
            (true, _) => MAX_BLOCK_LINES,
            (false, true) => rest.len(),
            (false, false) => {
                rest.iter().take_while(|line| BULLET.is_match(line)).count().max(MAX_BLOCK_LINES)
            }
        };
        &rest[..rest.iter().take(most).take_while(belongs).count()]
    }

    pub fn pairs(&self) -> Vec<Pair> {
        let mut pairs = Vec::new();
        let mut add = |key: &str, value: Option<Range<usize>>, is_explicit| {
            let value = value.filter(|value| self.document.trim(value.clone()).is_some());
            pairs.extend(value.map(|value| Pair { key: self.at(key), value, is_explicit }));
        };
        let tables = &self.document.tables;
        // Two labels over two values may also be two keys, each with its value beside it.
        let is_plain_header = |line: &str| {
            let start = self.at(line).start;
            let is_name =
                |cell: &str| role_of(cell).is_some() || !cell.contains(char::is_lowercase);
            tables.binary_search_by_key(&start, |table| table.header.start).is_ok()
                && (cells(line).len() > 2 || cells(line).into_iter().all(is_name))
        };
        for (index, line) in self.lines.iter().enumerate().filter(|(_, it)| !is_plain_header(it)) {
            let cells = cells(line);
            for (column, cell) in cells.iter().enumerate() {
                let (key, is_explicit) = match split_key(cell) {
                    Some((key, "")) => (key, true),
                    Some((key, value)) => {
                        add(key, Some(self.at(value)), true);
                        continue;
                    }
                    None if is_label(cell) => (*cell, false),
                    None => continue,
                };
                // In a wide table, only a row's first cell names anything: its figures.
                let is_in_row = cells.len() > 2 && !is_explicit && self.is_in_table(line);
                let is_named = |next: &str| !is_in_row || (column == 0 && is_figure(next));
                let next =
                    cells.get(column + 1).filter(|it| split_key(it).is_none() && is_named(it));
                let ends_line = column + 2 == cells.len() && !self.is_in_table(line);
                let is_paired =
                    column % 2 == 0 || (ends_line && next.is_some_and(|it| is_figure(it)));
                add(key, next.map(|next| self.at(next)), is_paired);
                if cells.len() == 1 {
                    let is_explicit = is_explicit || heads_a_party(key);
                    let block = self.block_under(index, is_explicit);
                    let first = block.first().map(|line| self::cells(without_bullet(line))[0]);
                    let is_lone_figure = matches!(block, [only] if is_figure(only));
                    add(key, first.map(|cell| self.at(cell)), is_explicit || is_lone_figure);
                    add(key, self.spanning(block).filter(|_| block.len() > 1), is_explicit);
                }
            }
        }
        for table in tables {
            let keys = cells(&self.text[table.header.clone()]);
            for row in &table.rows {
                for (key, value) in keys.iter().zip(cells(&self.text[row.clone()])) {
                    add(key, Some(self.at(value)), true);
                }
            }
        }
        pairs
    }
}
