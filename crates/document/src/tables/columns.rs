//! A table's columns: where each stands, what it has held so far, and which a cell is in.

use super::{Role, Row};
use crate::grid::{Cell, Line, Separator, is_amount};

/// As many characters of distance as words in a column of figures count for.
const MISFIT_CHARACTERS: usize = 12;
const MAX_SPACES_IN_CELL: usize = 4;
/// Beyond this, cells are placed by their separators alone.
const MAX_ALIGNED_COLUMNS: usize = 40;

#[derive(Clone, Debug, Default)]
pub struct Column {
    pub left: usize,
    pub right: usize,
    pub slot: usize,
    pub is_named: bool,
    pub role: Option<Role>,
    figure_count: usize,
    words_count: usize,
}

pub struct Columns<'text> {
    pub all: Vec<Column>,
    /// The header's.
    pub separator: Separator,
    pub separator_count: usize,
    pub text: &'text str,
}

impl Column {
    pub fn at(cell: &Cell) -> Self {
        let Cell { left, right, slot, .. } = *cell;
        Self { left, right, slot, ..Self::default() }
    }

    pub fn under(name: &Cell, role: Option<Role>) -> Self {
        Self { is_named: true, role, ..Self::at(name) }
    }

    /// `None` while nothing is known.
    pub fn holds_figures(&self) -> Option<bool> {
        match (self.role, self.figure_count + self.words_count) {
            (Some(Role::Thing), _) => Some(false),
            (Some(role), _) if role.holds_figures() && self.words_count < 2 => Some(true),
            (_, 0) => None,
            _ => Some(self.figure_count > self.words_count),
        }
    }

    pub fn widen(&mut self, cell: &Cell) {
        (self.left, self.right) = (self.left.min(cell.left), self.right.max(cell.right));
    }

    pub fn touches(&self, cell: &Cell) -> bool {
        cell.left < self.right && self.left < cell.right
    }

    pub fn gap(&self, cell: &Cell) -> usize {
        self.left.saturating_sub(cell.right).max(cell.left.saturating_sub(self.right))
    }

    fn distance(&self, cell: &Cell) -> usize {
        let gap = self.gap(cell);
        let offset = self.left.abs_diff(cell.left).min(self.right.abs_diff(cell.right));
        let is_settled = self.role.is_some_and(Role::holds_figures) && self.figure_count > 0;
        let is_misfit = match self.holds_figures() {
            Some(true) => cell.is_words(),
            Some(false) => is_amount(cell.text),
            None => false,
        };
        gap + offset
            + MISFIT_CHARACTERS * usize::from(is_misfit && (gap > 0 || offset > 0 || is_settled))
    }
}

impl<'text> Columns<'text> {
    /// Whether the line's separators say which column each cell is in.
    pub fn has_slots(&self, line: &Line) -> bool {
        line.separator == self.separator
            && match line.separator {
                Separator::Spaces => false,
                Separator::Tabs => {
                    line.separator_count == self.separator_count
                        || (line.cells.len() < self.all.len()
                            && line.separator_count < self.separator_count
                            && self.separator_count < self.all.len())
                }
                _ => true,
            }
    }

    /// `None` if the line has a cell for which there is no column.
    pub fn place(&self, line: &Line<'text>) -> Option<Row<'text>> {
        let mut row = vec![Vec::new(); self.all.len()];
        let slot_of = |cell: &Cell| self.all.binary_search_by_key(&cell.slot, |it| it.slot).ok();
        let slots: Option<Vec<usize>> = line.cells.iter().map(slot_of).collect();
        let (cells, indexes) = match slots.filter(|_| self.has_slots(line)) {
            Some(slots) => (line.cells.clone(), slots),
            None if line.separator == Separator::Delimiter => return None,
            None if line.cells.len().max(self.all.len()) > MAX_ALIGNED_COLUMNS => {
                (line.cells.len() == self.all.len()).then_some(())?;
                (line.cells.clone(), (0..self.all.len()).collect())
            }
            None => {
                let cells = self.recut(&line.cells)?;
                let indexes = self.nearest(&cells);
                (cells, indexes)
            }
        };
        cells.into_iter().zip(indexes).for_each(|(cell, index)| row[index].push(cell));
        Some(row)
    }

    /// Joins cells that a double space has cut, and cuts those that a single space has joined.
    fn recut(&self, cells: &[Cell<'text>]) -> Option<Vec<Cell<'text>>> {
        if cells.len() == self.all.len() && !self.has_misfit(cells) {
            return Some(cells.to_vec());
        }
        let mut cells = cells.to_vec();
        cells.dedup_by(|cell, before| {
            let is_one = self.are_one(before, cell);
            if is_one {
                *before = before.through(cell, self.text);
            }
            is_one
        });
        while cells.len() > self.all.len() {
            let can_join = |at: &usize| cells[*at - 1].is_words() || cells[*at].is_words();
            let gap = |at: &usize| cells[*at].left.saturating_sub(cells[*at - 1].right);
            let at = (1..cells.len()).filter(can_join).min_by_key(gap);
            let at = at.filter(|at| gap(at) <= MAX_SPACES_IN_CELL)?;
            let last = cells.remove(at);
            cells[at - 1] = cells[at - 1].through(&last, self.text);
        }
        let mut index = 0;
        while index < cells.len() && cells.len() < self.all.len() {
            if let Some(parts) = self.cut(&cells[index], &cells) {
                cells.splice(index..=index, parts);
            }
            index += 1;
        }
        Some(cells)
    }

    /// Whether cells, taken in order, would put words in a column of figures.
    pub fn has_misfit(&self, cells: &[Cell]) -> bool {
        self.all
            .iter()
            .zip(cells)
            .any(|(it, cell)| it.holds_figures() == Some(true) && cell.is_words())
    }

    fn are_one(&self, before: &Cell, cell: &Cell) -> bool {
        let next = self.all.iter().find(|column| column.left > before.left + 1);
        cell.left <= before.right + 2
            && cell.is_words()
            && next.is_none_or(|next| cell.right < next.left)
    }

    /// Cuts a cell where a figure in it lines up with a column that is otherwise empty.
    fn cut(&self, cell: &Cell<'text>, cells: &[Cell]) -> Option<[Cell<'text>; 2]> {
        let mut touched = self.all.iter().filter(|column| column.touches(cell));
        let (first, next) = (touched.next()?, touched.next()?);
        (cells.iter().filter(|other| next.touches(other)).count() == 1).then_some(())?;
        let words = cell.words();
        let parts = |at: usize| {
            let last = &words[words.len() - 1];
            [words[0].through(&words[at - 1], self.text), words[at].through(last, self.text)]
        };
        let fits = |part: &Cell, column: &Column| {
            column.holds_figures().is_none_or(|figures| figures == part.is_figure())
        };
        let at = words.iter().skip(1).position(|word| word.right > next.left)? + 1;
        let lines_up = words[at].left.abs_diff(next.left) < 2 || words[at].right == next.right;
        let [left, right] = parts(at);
        let has_figure = left.is_figure() || words[at].is_figure();
        let is_cut = lines_up && has_figure && fits(&left, first);
        (is_cut && (fits(&right, next) || fits(&words[at], next))).then_some([left, right])
    }

    /// A column of its own for each cell, in order, at the least distance in all.
    fn nearest(&self, cells: &[Cell]) -> Vec<usize> {
        let spare = self.all.len() - cells.len();
        // For each count of columns that were passed over, the best way to place the cells so far.
        let mut best = vec![(0, Vec::new()); spare + 1];
        for (index, cell) in cells.iter().enumerate() {
            for skipped in 0..=spare {
                best[skipped].0 += self.all[index + skipped].distance(cell);
                best[skipped].1.push(index + skipped);
                if skipped > 0 && best[skipped - 1].0 <= best[skipped].0 {
                    best[skipped] = best[skipped - 1].clone();
                }
            }
        }
        best.swap_remove(spare).1
    }

    /// Whether each cell stands where its column has.
    pub fn lines_up(&self, row: &Row) -> bool {
        let is_near =
            |(column, cells): (&Column, &Vec<Cell>)| cells.iter().all(|cell| column.gap(cell) <= 2);
        self.all.iter().zip(row).all(is_near)
    }

    /// Notes a row that was taken. After a page break the columns may stand elsewhere.
    pub fn learn(&mut self, row: &Row, has_moved: bool) {
        let is_full = row.iter().all(|cells| !cells.is_empty());
        for (column, cell) in self.all.iter_mut().zip(row) {
            let Some(cell) = cell.first() else { continue };
            column.figure_count += usize::from(cell.is_figure());
            column.words_count += usize::from(cell.is_words());
            if has_moved && is_full {
                (column.left, column.right) = (cell.left, cell.right);
            } else if is_full || column.touches(cell) {
                column.widen(cell);
            }
        }
    }
}
