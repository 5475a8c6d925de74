//! Reads the rows under a header, across blank lines, headings, sums and page breaks.

use super::columns::Columns;
use super::header::{header, is_address, is_names, role_count};
use super::wraps::{Loose, Wraps, goes_on};
use super::{Block, Role, Row};
use crate::dates::is_moment;
use crate::english::columns::{Summary, is_balance, summary_named};
use crate::grid::{Break, Cell, Line, Separator, is_amount};
use crate::has_digit;

/// A table may go on after this many other lines, or after a page's foot and the next one's head.
const MAX_STRAY_LINES: usize = 3;
const MAX_LINES_BETWEEN_PAGES: usize = 30;
const MAX_INDENT_SPACES: usize = 8;

enum Reading<'text> {
    Row(Row<'text>),
    /// Only words, which may be the rest of a wrapped cell.
    Loose(Row<'text>),
    Summary,
    Header,
    Misfit,
    Stray,
}

/// What has come since the last row.
#[derive(Clone, Copy, Default)]
struct Interlude {
    line_count: usize,
    stray_count: usize,
    has_summary: bool,
    has_page_break: bool,
    has_header: bool,
}

struct Body<'text> {
    columns: Columns<'text>,
    names: Vec<String>,
    row_count: usize,
    /// The fewest cells that a row has had.
    least_filled: usize,
    /// Of each column's digits.
    sums: Vec<u128>,
    lacks_last_cell: bool,
    since: Interlude,
}

fn filled<'row, 'text>(row: &'row Row<'text>) -> impl Iterator<Item = &'row Cell<'text>> {
    row.iter().filter_map(|pieces| pieces.first())
}

fn digits(cell: &Cell) -> u128 {
    let digits = cell.text.bytes().filter(u8::is_ascii_digit).take(20);
    digits.fold(0, |number, digit| 10 * number + u128::from(digit - b'0'))
}

/// The table that starts with the first of `lines`, and how many of them it takes.
pub fn table<'text>(
    above: &[Line],
    lines: &[Line<'text>],
    text: &'text str,
) -> Option<(Vec<Block<'text>>, usize)> {
    let header = header(lines, text).filter(|it| it.is_plain || !is_address(above, &lines[0]))?;
    let mut body = Body {
        names: filled(&header.names).map(|name| name.text.to_lowercase()).collect(),
        row_count: 0,
        least_filled: header.names.len(),
        sums: vec![0; header.names.len()],
        lacks_last_cell: false,
        since: Interlude::default(),
        columns: header.columns,
    };
    let mut wraps = Wraps::new(Block::Header(header.names, lines[0].above), header.is_plain);
    let (mut kept_blocks, mut kept_lines) = (0, 0);
    for (index, line) in lines.iter().enumerate().skip(header.line_count) {
        let marks_page = super::marks_page(line);
        if line.above == Break::Page || marks_page {
            body.since = Interlude { has_page_break: true, has_header: false, ..body.since };
        }
        let reading = match body.read(line) {
            Reading::Loose(_) if marks_page => Reading::Stray,
            reading => reading,
        };
        let is_row = matches!(reading, Reading::Row(_));
        let touches_row = body.since.line_count == wraps.loose_count() && body.row_count > 0;
        if !is_row && !matches!(reading, Reading::Loose(_)) {
            let joined = wraps.settle(None);
            kept_lines += if touches_row { joined } else { 0 };
        }
        match reading {
            Reading::Row(row) => {
                body.take(&row);
                wraps.settle(Some((row, line.above)));
                (kept_blocks, kept_lines) = (wraps.blocks.len(), index + 1);
                continue;
            }
            Reading::Header if body.is_repeat(line) || body.row_count == 0 => break,
            Reading::Loose(row) => {
                let fits = body.fits(&row, line);
                wraps.hold(Loose { line: line.clone(), row, fits });
            }
            Reading::Misfit => {
                wraps.blocks.push(Block::Misfit(line.clone()));
                if touches_row {
                    (kept_blocks, kept_lines) = (wraps.blocks.len(), index + 1);
                }
            }
            other => {
                body.since.has_summary |= matches!(other, Reading::Summary) && body.row_count > 0;
                body.since.has_header |= matches!(other, Reading::Header);
                body.since.stray_count += 1;
                wraps.blocks.push(Block::Text(line.clone()));
            }
        }
        body.since.line_count += 1;
        if body.since.line_count > MAX_LINES_BETWEEN_PAGES {
            break;
        }
    }
    if body.since.line_count == wraps.loose_count() {
        kept_lines += wraps.settle(None);
    }
    wraps.blocks.truncate(kept_blocks);
    (body.row_count > 0).then_some((wraps.blocks, kept_lines))
}

impl<'text> Body<'text> {
    fn is_repeat(&self, line: &Line) -> bool {
        let is_name = |cell: &&Cell| self.names.contains(&cell.text.to_lowercase());
        line.cells.len() > 1
            && line.cells.iter().take(2).all(|cell| is_name(&cell))
            && 2 * line.cells.iter().filter(is_name).count() > self.names.len()
    }

    fn take(&mut self, row: &Row) {
        self.columns.learn(row, self.since.has_page_break);
        self.least_filled = self.least_filled.min(filled(row).count());
        for (sum, pieces) in self.sums.iter_mut().zip(row) {
            *sum += pieces.first().filter(|cell| is_amount(cell.text)).map_or(0, digits);
        }
        self.lacks_last_cell = row.last().is_some_and(Vec::is_empty);
        (self.row_count, self.since) = (self.row_count + 1, Interlude::default());
    }

    /// Whether loose words stay within their columns, as wrapped ones do.
    fn fits(&self, row: &Row, line: &Line) -> bool {
        let columns = &self.columns.all;
        let stays = |(index, pieces): (usize, &Vec<Cell>)| {
            let limit = columns.get(index + 1).map_or(usize::MAX, |next| next.left + 1);
            let starts_near = |cell: &Cell| {
                cell.is_figure()
                    || cell.left
                        <= columns[index].right.min(columns[index].left + MAX_INDENT_SPACES)
            };
            pieces.iter().all(|cell| cell.right <= limit && starts_near(cell))
        };
        self.columns.has_slots(line) || row.iter().enumerate().all(stays)
    }

    fn read(&self, line: &Line<'text>) -> Reading<'text> {
        if self.is_repeat(line) {
            return Reading::Header;
        }
        let has_slots = self.columns.has_slots(line);
        let is_record = has_slots && line.separator == Separator::Delimiter;
        let is_near = self.since.stray_count == 0 && line.above < Break::Blank;
        if self.is_summary(line) {
            return Reading::Summary;
        }
        let least_roles =
            if has_slots { line.cells.len().max(2) } else { 2 + usize::from(is_near) };
        if is_names(line) && role_count(line) >= least_roles {
            return Reading::Header;
        }
        let amount_count = line.cells.iter().filter(|cell| is_amount(cell.text)).count();
        let unplaced = match is_near && (amount_count > 1 || is_record) {
            true => Reading::Misfit,
            false => Reading::Stray,
        };
        let Some(row) = self.columns.place(line) else { return unplaced };
        let (mut hits, mut misfits) = (0, 0);
        for (column, pieces) in self.columns.all.iter().zip(&row) {
            let (Some(cell), holds) = (pieces.first(), column.holds_figures()) else { continue };
            hits += usize::from(cell.is_figure() && holds != Some(false));
            misfits += usize::from(cell.is_words() && holds == Some(true));
        }
        let count = filled(&row).count();
        let is_apart = !is_near || role_count(line) > 1;
        if hits == 0 && misfits > 0 && count > 1 && is_apart && is_names(line) {
            return Reading::Header;
        }
        let has_figures = self.columns.all.iter().any(|it| it.holds_figures() == Some(true));
        let starts_row = row[0].first().is_some_and(|it| !it.text.starts_with(char::is_lowercase));
        let is_full = count >= self.least_filled;
        let is_row = match line.separator {
            _ if is_record => count > 1 || !has_figures || hits > 0 || row.len() < 4,
            Separator::Pipes | Separator::Tabs if has_slots && hits == 0 => {
                (starts_row && (count > 1 || !has_figures)) || is_full
            }
            _ if hits > 0 => count > 1 && hits >= misfits,
            _ => count > 1 && (is_full || (starts_row && (!has_figures || 2 * count > row.len()))),
        };
        if is_near && !has_slots && self.completes_last_row(&row) {
            return Reading::Loose(row);
        }
        if is_row && self.may_go_on(line, &row, [hits, misfits]) {
            return Reading::Row(row);
        }
        let is_loose =
            !is_record && !is_row && hits == 0 && (misfits == 0 || (is_near && count > misfits));
        if is_loose { Reading::Loose(row) } else { unplaced }
    }

    /// Whether a line has the amount that the row above it lacks, and no words of a row of its own.
    fn completes_last_row(&self, row: &Row) -> bool {
        let is_balance = self.columns.all.last().is_some_and(|it| it.role == Some(Role::Balance));
        let ends_with_amount =
            row.last().and_then(|it| it.first()).is_some_and(|it| is_amount(it.text));
        self.lacks_last_cell
            && self.since.line_count == 0
            && ends_with_amount
            && !is_balance
            && filled(row).count() <= self.least_filled
            && filled(row).all(|cell| !cell.is_words() || goes_on(cell.text))
    }

    /// The further a row is from the last, the more it must be like it.
    fn may_go_on(&self, line: &Line, row: &Row, [hits, misfits]: [usize; 2]) -> bool {
        let Interlude { line_count, stray_count, has_summary, has_page_break, has_header } =
            self.since;
        let has_slots = self.columns.has_slots(line);
        let count = filled(row).count();
        let has_key = hits < 2
            && line.cells.iter().any(|cell| {
                cell.text.ends_with(':') || (count < self.least_filled && cell.has_key())
            });
        let lines_up = has_slots || self.columns.lines_up(row);
        let is_full = count >= self.least_filled && misfits == 0;
        let mut placed = self.columns.all.iter().zip(row);
        let is_flush =
            placed.all(|(it, cells)| cells.iter().all(|cell| cell.left.abs_diff(it.left) < 2));
        let is_as_wide = !has_slots || line.separator_count == self.columns.separator_count;
        match (stray_count, line.above) {
            _ if has_header || (has_key && line.separator != Separator::Delimiter) => false,
            (0, Break::None | Break::Rule) if line_count == 0 => true,
            _ if line.separator == Separator::Delimiter && has_slots && !has_summary => true,
            _ if !is_as_wide => false,
            _ if hits == 0 => {
                stray_count == 0 && misfits == 0 && (has_slots || (is_full && is_flush))
            }
            (0, _) => {
                (lines_up && (misfits == 0 || count >= self.least_filled))
                    || (is_full && line_count <= MAX_STRAY_LINES)
            }
            _ if self.row_count == 0 => lines_up || is_full,
            _ if has_summary && count < 3 => false,
            _ if has_page_break => is_full || (lines_up && misfits == 0 && count > 2),
            _ => is_full && lines_up && stray_count <= MAX_STRAY_LINES,
        }
    }

    /// Whether a line is a sum, or something that is added to one.
    fn is_summary(&self, line: &Line) -> bool {
        let mut labels = line.cells.iter().filter(|cell| cell.is_words());
        let (label, None) = (labels.next(), labels.next()) else { return false };
        let last = &line.cells[line.cells.len() - 1];
        let is_pair = line.cells.len() < 3;
        let width = self.columns.all.len();
        let is_sparse =
            width > 2 && (line.cells.len() < self.least_filled || 2 * line.cells.len() <= width);
        let adds_up = self.row_count > usize::from(width < 4)
            && is_amount(last.text)
            && self.sums.contains(&digits(last));
        // Sums are named at the right, where no row has words.
        let is_flush = |label: &Cell| {
            let mut worded = self.columns.all.iter().filter(|it| it.holds_figures() != Some(true));
            self.columns.has_slots(line)
                || worded.any(|it| label.left.abs_diff(it.left) <= MAX_INDENT_SPACES)
        };
        let stands_right =
            self.row_count > 0 && label.is_some_and(|it| !is_flush(it)) && is_amount(last.text);
        let is_typed = line.separator != Separator::Delimiter;
        let is_apart = self.since.has_summary || (is_typed && line.above > Break::None);
        let is_dated = || {
            line.cells[0].is_figure()
                && !is_amount(line.cells[0].text)
                && is_moment(line.cells[0].text)
        };
        let label = label.filter(|_| line.cells.iter().any(|cell| has_digit(cell.text)));
        match label.and_then(|label| Some((summary_named(label.text)?, label.text))) {
            Some((Summary::Sum, label)) => is_balance(label) || !is_dated(),
            Some((Summary::Adjustment, _)) => {
                (is_pair && self.row_count > 0 && (is_sparse || is_apart))
                    || (adds_up && line.cells.len() < width && !is_dated())
            }
            None => is_sparse && is_pair && (adds_up || stands_right),
        }
    }
}
