//! Tables whose gaps have shrunk to single spaces, so that only the words tell their cells apart.

use std::ops::Range;

use super::Role;
use crate::english::columns::{MAX_NAME_WORDS, role_named, summary_named};
use crate::grid::{CURRENCY_SIGNS, Cell, Line, Separator, is_amount};
use crate::patterns::values;
use crate::{Kind, dates, has_digit};

const MAX_HEADER_WORDS: usize = 24;
const MAX_DATE_WORDS: usize = 3;
/// A header's hold ends after this many lines that are not its rows.
const MAX_OTHER_LINES: usize = 30;

/// Cuts each such header, and the lines under it, into cells.
pub fn cut_into_cells<'text>(lines: &mut [Line<'text>], text: &'text str) {
    let mut roles: Vec<Role> = Vec::new();
    let mut other_count = 0;
    for line in lines.iter_mut().filter(|line| line.separator == Separator::Spaces) {
        let names = names(line, text).filter(|names| names.len() > 1);
        let cells = match names {
            Some(names) => {
                let (cells, named): (Vec<Cell>, Vec<Role>) = names.into_iter().unzip();
                let is_tight = line.cells.len() == 1
                    && (cells.len() > 2 || named[0] == Role::Thing && named[1].holds_figures());
                let has_one_thing = named.iter().filter(|it| **it == Role::Thing).count() == 1;
                roles = if is_tight && has_one_thing { named } else { Vec::new() };
                if roles.is_empty() {
                    // Names that all but touch would hide a column.
                    let is_cut = line.cells.len() > 1 && cells.len() > line.cells.len();
                    let holds_figures =
                        |cell: &Cell| role_named(cell.text).is_some_and(Role::holds_figures);
                    let is_whole = |cell: &Cell| line.cells.iter().any(|it| it.text == cell.text);
                    if is_cut && cells.iter().all(|it| is_whole(it) || holds_figures(it)) {
                        line.cells = cells;
                    }
                    continue;
                }
                Some(cells.into_iter().enumerate().map(in_slot).collect())
            }
            None if roles.is_empty() => continue,
            None => row(line, &roles, text),
        };
        other_count = if cells.as_ref().is_some_and(|it: &Vec<Cell>| it.len() > 1) {
            0
        } else {
            other_count + 1
        };
        if let Some(cells) = cells {
            (line.cells, line.separator) = (cells, Separator::Content);
            line.separator_count = roles.len() - 1;
        }
        if other_count > MAX_OTHER_LINES {
            roles.clear();
        }
    }
}

fn in_slot((slot, cell): (usize, Cell<'_>)) -> Cell<'_> {
    Cell { slot, ..cell }
}

/// The line as usual names of columns, if it is nothing else.
fn names<'text>(line: &Line<'text>, text: &'text str) -> Option<Vec<(Cell<'text>, Role)>> {
    let is_short = |cell: &Cell| cell.text.len() < 8 * MAX_HEADER_WORDS && !cell.has_key();
    line.cells.iter().all(|cell| is_short(cell) && !cell.is_figure()).then_some(())?;
    let mut names: Vec<(Cell, Role)> = Vec::new();
    for cell in &line.cells {
        let (words, mut at, before) = (cell.words(), 0, names.len());
        while at < words.len() {
            let named = |count: usize| {
                let name = words[at].through(words.get(at + count - 1)?, text);
                let is_plain = !name.text.contains(|c: char| c.is_ascii_digit() || c == ',');
                let is_closed = !name.text.contains('(') || name.text.ends_with(')');
                Some((count, name, role_named(name.text).filter(|_| is_plain && is_closed)?))
            };
            let (count, name, role) = (1..=MAX_NAME_WORDS).rev().find_map(named)?;
            match names[before..].last_mut() {
                // As in "Item description".
                Some((last, Role::Thing)) if role == Role::Thing => {
                    *last = last.through(&name, text)
                }
                _ => names.push((name, role)),
            }
            at += count;
        }
    }
    Some(names)
}

/// The columns before the description take the first words, and those after it the last.
fn row<'text>(line: &Line<'text>, roles: &[Role], text: &'text str) -> Option<Vec<Cell<'text>>> {
    let words: Vec<Cell> = line.cells.iter().flat_map(Cell::words).collect();
    let thing = roles.iter().position(|role| *role == Role::Thing)?;
    let whole = words[0].through(&words[words.len() - 1], text);
    let (mut rest, mut cells) = (&words[..], Vec::new());
    for (slot, role) in roles.iter().enumerate().filter(|(slot, _)| *slot > thing).rev() {
        let Some(count) = word_count(rest, *role, true, text) else { break };
        let (before, own) = rest.split_at(rest.len() - count);
        cells.push(in_slot((slot, own[0].through(&own[count - 1], text))));
        rest = before;
    }
    let after_count = roles.len() - thing - 1;
    if cells.is_empty() && after_count > 0 {
        return (line.cells.len() == 1).then(|| vec![in_slot((thing, whole))]);
    }
    // Which column a lone figure is in is known only if the table ends with its amounts.
    let is_lone_amount = cells.len() == 1 && roles.last() == Some(&Role::Amount);
    (cells.len() == after_count || is_lone_amount).then_some(())?;
    for (slot, role) in roles[..thing].iter().enumerate() {
        let Some(count) = word_count(rest, *role, false, text) else { continue };
        cells.push(in_slot((slot, rest[0].through(&rest[count - 1], text))));
        rest = &rest[count..];
    }
    let described = rest.first().zip(rest.last()).map(|(first, last)| first.through(last, text));
    let is_prose = described.is_some_and(|it| it.has_key() && summary_named(it.text).is_none());
    let has_cents = cells[..]
        .first()
        .is_some_and(|it| it.text.contains(['.', ',']) || it.text.contains(CURRENCY_SIGNS));
    if cells.len() == 1 && after_count > 1 && (is_prose || !has_cents) {
        return (line.cells.len() == 1).then(|| vec![in_slot((thing, whole))]);
    }
    cells.extend(described.map(|cell| in_slot((thing, cell))));
    cells.sort_by_key(|cell| cell.slot);
    Some(cells)
}

/// How many words at one end of `words` are a cell of this role.
fn word_count(words: &[Cell], role: Role, is_at_end: bool, text: &str) -> Option<usize> {
    let taken = |count: usize| {
        let start = if is_at_end { words.len().checked_sub(count)? } else { 0 };
        Some(words.get(start)?.through(words.get(start + count - 1)?, text).text)
    };
    let is_marked = |cell: &str| {
        let is_whole = |range: &Range<usize>| range.len() == cell.len();
        let has_one_number = cell.split_whitespace().filter(|word| has_digit(word)).count() == 1;
        has_one_number
            && matches!(&values(cell)[..], [(Kind::Money | Kind::Percent, range)] if is_whole(range))
    };
    match role {
        Role::Date => {
            (1..=MAX_DATE_WORDS).rev().find(|count| taken(*count).is_some_and(dates::is_moment))
        }
        Role::Code | Role::Unit => (words.len() > 1).then_some(1),
        _ if taken(2).is_some_and(is_marked) && (role != Role::Quantity) => Some(2),
        _ => taken(1).filter(|cell| is_amount(cell) || *cell == "-").map(|_| 1),
    }
}
