//! Gives the lines between a table's rows to the row above or below, or leaves them as headings.

use super::{Block, Row};
use crate::grid::{Break, Line};

/// A line of words that is no row by itself.
pub struct Loose<'text> {
    pub line: Line<'text>,
    pub row: Row<'text>,
    /// It stays within its columns.
    pub fits: bool,
}

/// A table's blocks so far, and the loose lines since the last.
pub struct Wraps<'text> {
    pub blocks: Vec<Block<'text>>,
    loose: Vec<Loose<'text>>,
    is_plain_table: bool,
    /// Lines that stood above the last row's figures. As many may stand below them.
    lines_above_figures: usize,
    /// The left edge of a heading between rows, and whether it was in capitals.
    heading_style: Option<(usize, bool)>,
}

fn is_shouted(text: &str) -> bool {
    text.contains(char::is_uppercase) && !text.contains(char::is_lowercase)
}

/// Whether words plainly go on from others.
pub fn goes_on(text: &str) -> bool {
    text.starts_with(|c: char| c.is_lowercase() || "(&/".contains(c))
}

impl<'text> Loose<'text> {
    fn column(&self) -> usize {
        self.row.iter().position(|pieces| !pieces.is_empty()).unwrap_or(0)
    }

    fn text(&self) -> &'text str {
        self.line.cells[0].text
    }
}

impl<'text> Wraps<'text> {
    pub fn new(header: Block<'text>, is_plain_table: bool) -> Self {
        let (blocks, loose) = (vec![header], Vec::new());
        Self { blocks, loose, is_plain_table, lines_above_figures: 0, heading_style: None }
    }

    pub fn hold(&mut self, loose: Loose<'text>) {
        self.loose.push(loose);
    }

    pub fn loose_count(&self) -> usize {
        self.loose.len()
    }

    /// Settles the loose lines, now that `next` or something other than a row has come. Returns how
    /// many joined the row above.
    pub fn settle(&mut self, next: Option<(Row<'text>, Break)>) -> usize {
        let mut loose = std::mem::take(&mut self.loose);
        let touching = next.as_ref().filter(|(_, above)| *above == Break::None);
        let leading = touching.map_or(0, |(row, _)| self.count_leading(&loose, row));
        let leading = loose.split_off(loose.len() - leading);
        let trailing = loose.iter().take_while(|it| self.trails(it, next.is_some())).count();
        let mut rest = loose.into_iter();
        if let Some(Block::Row(row)) = self.blocks.last_mut() {
            rest.by_ref().take(trailing).for_each(|loose| append(row, loose.row));
        }
        for heading in rest {
            self.heading_style = Some((heading.line.cells[0].left, is_shouted(heading.text())));
            self.blocks.push(Block::Text(heading.line));
        }
        if let Some((own, _)) = next {
            let is_centred = leading.first().is_some_and(|first| own[first.column()].is_empty());
            self.lines_above_figures = if is_centred { leading.len() } else { 0 };
            let mut row = vec![Vec::new(); own.len()];
            leading.into_iter().map(|it| it.row).chain([own]).for_each(|it| append(&mut row, it));
            self.blocks.push(Block::Row(row));
        }
        trailing
    }

    /// How many of the last loose lines start the cells of `next`, which stands right under them.
    fn count_leading(&self, loose: &[Loose], next: &Row) -> usize {
        let Some(last) = loose.last() else { return 0 };
        let run =
            loose.len() - loose.iter().rposition(|it| it.line.above > Break::None).unwrap_or(0);
        let above = match self.blocks.last() {
            Some(Block::Row(row)) if run == loose.len() && loose[0].line.above == Break::None => {
                Some(row)
            }
            _ => None,
        };
        let starts_lower =
            |row: &Row| row[last.column()].first().is_some_and(|it| goes_on(it.text));
        let from_last_start = loose.iter().rev().take(run).position(|it| !goes_on(it.text()));
        match next[last.column()].first() {
            None if above.is_none() => run,
            None if self.lines_above_figures > 0 && run > self.lines_above_figures => {
                run - self.lines_above_figures
            }
            // A column that most rows leave empty says nothing by being so.
            None if last.column() > 1 => 0,
            None => from_last_start.map_or(0, |at| at + 1),
            Some(own) if goes_on(own.text) && !above.is_some_and(starts_lower) => {
                from_last_start.map_or(0, |at| at + 1)
            }
            Some(_) if above.is_none() && last.text().ends_with([',', '-', '&']) => run,
            Some(_) => 0,
        }
    }

    /// Whether a loose line is the rest of the row above it.
    fn trails(&self, loose: &Loose, has_next_row: bool) -> bool {
        let Some(Block::Row(row)) = self.blocks.last() else { return false };
        if loose.line.above > Break::None || !loose.fits {
            return false;
        }
        let (text, left) = (loose.text(), loose.line.cells[0].left);
        let Some(start) = row[loose.column()].first() else { return loose.column() > 0 };
        if goes_on(text) || left > start.left || loose.column() > 0 || loose.line.cells.len() > 1 {
            return true;
        }
        let is_heading = text.ends_with(':')
            || left < start.left
            || (is_shouted(text) && !is_shouted(start.text))
            || self.heading_style == Some((left, is_shouted(text)));
        let is_remark = !self.is_plain_table || text.ends_with(['.', '!']) || text.contains(':');
        !is_heading && (has_next_row || !is_remark)
    }
}

fn append<'text>(row: &mut Row<'text>, more: Row<'text>) {
    row.iter_mut().zip(more).for_each(|(pieces, mut more)| pieces.append(&mut more));
}
