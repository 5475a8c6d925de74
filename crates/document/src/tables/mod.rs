//! Finds the tables among a text's lines, and puts each cell in its column.

mod body;
mod columns;
mod header;
mod stacked;
mod tight;
mod wraps;

pub(crate) use self::wraps::goes_on;
use crate::Role;
use crate::english::columns::marks_a_page;
use crate::grid::{self, Break, Cell, Line};

/// For each column, the pieces of its cell: none if it is empty, several if it was wrapped.
pub(crate) type Row<'text> = Vec<Vec<Cell<'text>>>;

pub(crate) enum Block<'text> {
    Text(Line<'text>),
    /// It starts a table, or repeats the start of the last.
    Header(Row<'text>, Break),
    /// It belongs to the last header.
    Row(Row<'text>),
    /// A line in the last table that has figures, but could not be put in its columns.
    Misfit(Line<'text>),
}

/// The cells of `lines` are slices of `text`.
pub(crate) fn blocks<'text>(mut lines: Vec<Line<'text>>, text: &'text str) -> Vec<Block<'text>> {
    tight::cut_into_cells(&mut lines, text);
    let (mut blocks, mut done, mut index) = (Vec::new(), 0, 0);
    while index < lines.len() {
        let rest = &lines[index..];
        let found = stacked::table(rest).or_else(|| body::table(&lines[done..index], rest, text));
        let Some((mut table, line_count)) = found else {
            index += 1;
            continue;
        };
        blocks.extend(as_text(lines[done..index].to_vec()));
        blocks.append(&mut table);
        index += line_count;
        done = index;
    }
    blocks.extend(as_text(lines.split_off(done)));
    blocks
}

/// Whether a line is a page's number, or says that a table goes on.
pub(crate) fn marks_page(line: &Line) -> bool {
    line.cells.iter().any(|cell| marks_a_page(cell.text))
}

fn as_text(lines: Vec<Line<'_>>) -> impl Iterator<Item = Block<'_>> {
    grid::in_reading_order(lines).into_iter().map(Block::Text)
}
