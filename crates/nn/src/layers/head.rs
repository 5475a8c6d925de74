//! What one head attends to in one sequence.

use std::ops::Range;

use crate::simd::Strided;

pub struct HeadInputs<'a> {
    pub head: usize,
    pub head_size: usize,
    pub queries: Strided<'a>,
    pub query_count: usize,
    pub keys: Rows<'a>,
    pub values: Rows<'a>,
}

/// Rows of another sequence, to which one attends as if they were its own.
#[derive(Clone)]
pub struct Loan {
    pub rows: Range<usize>,
    /// How many of the sequence's own rows stand before them.
    pub own_before: usize,
    /// One that stands after all others.
    pub closing_row: Option<usize>,
}

/// A sequence's queries, keys or values, among those of its batch.
#[derive(Clone, Copy)]
pub struct Rows<'a> {
    pub all: Strided<'a>,
    pub own_start: usize,
    pub own_count: usize,
    pub loan: &'a Loan,
}

impl Loan {
    pub const NONE: &'static Self = &Self { rows: 0..0, own_before: 0, closing_row: None };

    /// Where its rows stand in the sequence.
    pub fn positions(&self) -> Range<usize> {
        self.own_before..self.own_before + self.rows.len()
    }
}

impl<'a> Rows<'a> {
    /// Borrowed rows included.
    #[inline(always)]
    pub fn count(self) -> usize {
        self.own_count + self.loan.rows.len() + usize::from(self.loan.closing_row.is_some())
    }

    #[inline(always)]
    pub fn at(self, position: usize, columns: usize) -> &'a [f32] {
        let Loan { rows, own_before, closing_row } = self.loan;
        let row = match position.checked_sub(*own_before) {
            None => self.own_start + position,
            Some(offset) if offset < rows.len() => rows.start + offset,
            Some(_) if position - rows.len() < self.own_count => {
                self.own_start + position - rows.len()
            }
            Some(_) => closing_row.expect("the position is within the sequence"),
        };
        self.all.row(row, columns)
    }
}

impl HeadInputs<'_> {
    /// Whether both borrow the same rows, for the same head and positions.
    pub fn borrows_like(&self, other: &Self) -> bool {
        let loan = |it: &Self| (it.head, it.keys.loan.rows.clone(), it.keys.loan.own_before);
        !self.keys.loan.rows.is_empty() && loan(self) == loan(other)
    }

    /// Where a query stands among the keys.
    pub fn position(&self, query: usize) -> usize {
        let loan = self.keys.loan;
        if query < loan.own_before { query } else { query + loan.rows.len() }
    }

    /// The queries in blocks of at most `most`, each without a gap in its positions.
    pub fn query_blocks(&self, most: usize) -> impl Iterator<Item = Range<usize>> {
        let gap = self.keys.loan.own_before;
        [0..gap, gap..self.query_count].into_iter().flat_map(move |run| {
            run.clone().step_by(most).map(move |first| first..run.end.min(first + most))
        })
    }
}
