//! Tables that were saved with one cell a line, as some PDF readers and browsers copy them.

use super::{Block, Role, Row};
use crate::english::columns::{Summary, role_of, summary_named};
use crate::grid::{Break, Cell, Line, is_amount};

const MAX_STACKED_COLUMNS: usize = 12;
const MAX_WRAPPED_LINES: usize = 4;

fn only<'line, 'text>(line: &'line Line<'text>) -> Option<&'line Cell<'text>> {
    line.cells.first().filter(|_| line.cells.len() == 1)
}

fn role<'text>(line: &Line<'text>) -> Option<Role> {
    only(line).filter(|it| it.is_label() || it.text == "#").and_then(|it| role_of(it.text))
}

/// The table that starts with the first of `lines`, and how many of them it takes.
pub fn table<'text>(lines: &[Line<'text>]) -> Option<(Vec<Block<'text>>, usize)> {
    let (names, rows, line_count) = by_rows(lines).or_else(|| by_columns(lines))?;
    let header = Block::Header(names, lines[0].above);
    Some(([header].into_iter().chain(rows.into_iter().map(Block::Row)).collect(), line_count))
}

type Found<'text> = (Row<'text>, Vec<Row<'text>>, usize);

/// All the names, and then each row's cells.
fn by_rows<'text>(lines: &[Line<'text>]) -> Option<Found<'text>> {
    let is_name = |line: &&Line| {
        only(line).is_some_and(|it| it.text == "#" || (it.is_label() && !it.has_key()))
    };
    let label_count = lines.iter().take(MAX_STACKED_COLUMNS).take_while(is_name).count();
    (label_count > 1).then_some(())?;
    // Without a figure soon after them, labels are a list.
    let mut after = lines[label_count..].iter().take(MAX_WRAPPED_LINES);
    after.any(|line| only(line).is_some_and(Cell::is_figure)).then_some(())?;
    let roles: Vec<Option<Role>> = lines[..label_count].iter().map(role).collect();
    let table = |count: usize| {
        let known = roles[..count].iter().flatten().count();
        let is_plain = known > 1 && 2 * known > count && roles[0].is_some();
        let is_bare =
            |line: &Line| !line.cells[0].text.contains(|c: char| c.is_numeric() || c == ',');
        (is_plain || (count > 2 && known == 0 && lines[..count].iter().all(is_bare)))
            .then_some(())?;
        let mut figures: Vec<Option<bool>> = roles[..count]
            .iter()
            .map(|role| role.filter(|it| *it != Role::Code).map(Role::holds_figures))
            .collect();
        let (mut rows, mut at) = (Vec::new(), count);
        while let Some((row, line_count)) = row(&lines[at..], &figures, is_plain) {
            for (holds, pieces) in figures.iter_mut().zip(&row) {
                *holds = holds.or(Some(pieces[0].is_figure()));
            }
            rows.push(row);
            at += line_count;
        }
        let figure_count = figures.iter().filter(|holds| **holds == Some(true)).count();
        let is_table = match is_plain {
            // Some keys over as many values are no table of things.
            true => {
                rows.len() > usize::from(!roles[..count].contains(&Some(Role::Thing)))
                    && figure_count > 0
            }
            false => {
                rows.len() > 1
                    && figure_count > 1
                    && !rows.iter().flatten().flatten().any(Cell::has_key)
            }
        };
        is_table.then(|| (lines[..count].iter().map(|it| it.cells.clone()).collect(), rows, at))
    };
    (2..=label_count).rev().filter_map(table).max_by_key(|(_, rows, _): &Found| rows.len())
}

/// One row, whose columns each hold figures or words or, if `None`, either.
fn row<'text>(
    lines: &[Line<'text>],
    figures: &[Option<bool>],
    may_wrap: bool,
) -> Option<(Row<'text>, usize)> {
    let mut cells = lines.iter().map_while(only).peekable();
    let mut row: Row = Vec::new();
    for (index, holds) in figures.iter().enumerate() {
        let fits = |cell: &&Cell| match holds {
            Some(true) => !cell.is_words(),
            Some(false) => !is_amount(cell.text) && summary_named(cell.text) != Some(Summary::Sum),
            None => true,
        };
        let mut pieces = vec![*cells.next().filter(fits)?];
        let wraps =
            may_wrap && *holds == Some(false) && figures.get(index + 1) == Some(&Some(true));
        while let Some(more) =
            cells.next_if(|it| wraps && it.is_words() && pieces.len() < MAX_WRAPPED_LINES)
        {
            pieces.push(*more);
        }
        row.push(pieces);
    }
    let line_count = row.iter().map(Vec::len).sum();
    Some((row, line_count))
}

/// A paragraph for each column, with its name on top.
fn by_columns<'text>(lines: &[Line<'text>]) -> Option<Found<'text>> {
    lines.first().filter(|first| first.above >= Break::Blank).and_then(role)?;
    let paragraphs = lines.chunk_by(|_, line| line.above < Break::Blank).take(MAX_STACKED_COLUMNS);
    let mut columns: Vec<&[Line]> = Vec::new();
    for paragraph in paragraphs {
        let is_as_long = columns.first().is_none_or(|first| first.len() == paragraph.len());
        if !is_as_long
            || role(&paragraph[0]).is_none()
            || paragraph.iter().any(|it| only(it).is_none())
        {
            break;
        }
        columns.push(paragraph);
    }
    let height = columns.first()?.len();
    let has_figures = |column: &&[Line]| column[1..].iter().all(|line| line.cells[0].is_figure());
    (columns.len() > 1 && height > 2 && columns.iter().any(has_figures)).then_some(())?;
    let row = |index: usize| columns.iter().map(|column| column[index].cells.clone()).collect();
    Some((row(0), (1..height).map(row).collect(), height * columns.len()))
}
