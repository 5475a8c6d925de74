//! Rows that can fill an array.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::count_numbers;
use crate::{Role, pattern, range_of};

/// A row's, with `None` for an empty one.
pub type Cells = Vec<Option<Range<usize>>>;

/// A table's rows, a receipt's purchases, a list's items, or records of several lines.
#[derive(Default)]
pub struct Group {
    /// The table's header or the list's heading, if any.
    pub title: Range<usize>,
    /// The heading over a table's header.
    pub caption: Range<usize>,
    pub rows: Vec<Range<usize>>,
    /// For each row, if the rows have columns.
    pub cells: Vec<Cells>,
    /// For each column.
    pub roles: Vec<Option<Role>>,
    /// Its columns have a header.
    pub is_table: bool,
    /// Its rows have bullets or numbers, or are records.
    pub is_list: bool,
    /// Lines among its rows that look like rows, but fit no columns.
    pub misfit_count: usize,
}

impl Group {
    pub fn has_columns(&self) -> bool {
        !self.cells.is_empty()
    }

    /// The cells of one of its rows.
    pub fn cells_of(&self, row: &Range<usize>) -> &[Option<Range<usize>>] {
        let index = self.rows.binary_search_by_key(&row.start, |row| row.start);
        index.ok().and_then(|index| self.cells.get(index)).map_or(&[], Vec::as_slice)
    }

    /// Whether `other` is a table under the same names.
    pub fn is_headed_like(&self, other: &Self, text: &str) -> bool {
        let [own, others] = [self, other].map(|group| &text[group.title.clone()]);
        self.is_table && other.is_table && own.eq_ignore_ascii_case(others)
    }

    /// Adds the rows of a later table that has the same columns.
    pub fn append(&mut self, mut later: Self) {
        self.rows.append(&mut later.rows);
        self.cells.append(&mut later.cells);
        self.misfit_count += later.misfit_count;
    }

    /// The clauses of running text that hold enough numbers to be a row each.
    pub fn of_prose(text: &str, least_numbers: usize) -> Self {
        static CLAUSE_END: LazyLock<Regex> =
            LazyLock::new(|| pattern(r"[.;:!?](?: |$)|\n|,? (?:and|plus|then) "));
        let mut clauses: Vec<&str> = CLAUSE_END.split(text).collect();
        if let Some(index) = clauses.iter().position(|clause| {
            clause.split(", ").filter(|part| count_numbers(part) >= least_numbers).count() > 1
        }) {
            clauses.splice(index..=index, clauses[index].split(", "));
        }
        let rows = clauses
            .into_iter()
            .filter(|clause| count_numbers(clause) >= least_numbers)
            .map(|clause| range_of(text, clause));
        Self { rows: rows.collect(), ..Self::default() }
    }
}
