//! Pairs with one first text, which is read only once.
//!
//! A group's first pair, its lead, is read whole. The others have rows only for their second text,
//! and attend to the lead's states for the rest.

use std::ops::Range;

use super::encoder::Encoder;
use crate::Sequence;
use crate::layers::{Batch, Keep, Loan};
use crate::matrix::Matrix;

impl Encoder {
    /// The first state of each pair.
    pub fn summarize(&self, groups: &[Vec<Sequence>]) -> Matrix {
        // The head reads a marker, so by the last layer each pair needs its own.
        let marked_from = self.blank_marker_layers.min(self.layers.len() - 1);
        let mut first = Arrangement::default();
        let mut tokens = Vec::new();
        for group in groups {
            let lead = first.rows.len()..first.rows.len() + group[0].ids.len();
            for (place, pair) in group.iter().enumerate() {
                let start = tokens.len();
                tokens.extend((0..pair.ids.len()).map(|position| (pair, position)));
                let (second_text, closing) =
                    (start + pair.second_start, start + pair.ids.len() - 1);
                let markers = (marked_from == 0).then_some([start, closing]);
                match place {
                    0 => first.add(start..=closing, Loan::NONE.clone()),
                    _ => first.add_borrower(second_text..closing, markers, &lead, pair),
                }
            }
        }
        let add_markers = |done: usize, batch: &mut Batch| {
            if done == marked_from && done > 0 {
                *batch = with_markers(batch, groups);
            }
        };
        let Arrangement { rows, lengths, loans } = first;
        let kept: Vec<_> = rows.into_iter().map(|row| tokens[row]).collect();
        let first = Batch { hidden: self.embeddings.of_tokens(&kept), lengths, loans };
        self.forward_with(first, None, Keep::FirstRows, add_markers).hidden
    }
}

/// Gives every pair that borrows a copy of its lead's markers.
fn with_markers(batch: &Batch, groups: &[Vec<Sequence>]) -> Batch {
    let mut marked = Arrangement::default();
    let mut spans = batch.starts().zip(&batch.lengths).map(|(start, length)| start..start + length);
    for group in groups {
        let Some(old_lead) = spans.next() else { break };
        let lead = marked.rows.len()..marked.rows.len() + old_lead.len();
        marked.add(old_lead.clone(), Loan::NONE.clone());
        for (pair, own) in group[1..].iter().zip(&mut spans) {
            marked.add_borrower(own, Some([old_lead.start, old_lead.end - 1]), &lead, pair);
        }
    }
    let Arrangement { rows, lengths, loans } = marked;
    Batch { hidden: batch.hidden.select_rows(rows.into_iter()), lengths, loans }
}

/// A new batch, from the rows of an old one.
#[derive(Default)]
struct Arrangement {
    rows: Vec<usize>,
    lengths: Vec<usize>,
    loans: Vec<Loan>,
}

impl Arrangement {
    fn add(&mut self, rows: impl Iterator<Item = usize>, loan: Loan) {
        let before = self.rows.len();
        self.rows.extend(rows);
        self.lengths.push(self.rows.len() - before);
        self.loans.push(loan);
    }

    /// `lead` is in the new batch. Without `markers`, the pair borrows those too.
    fn add_borrower(
        &mut self,
        second_text: Range<usize>,
        markers: Option<[usize; 2]>,
        lead: &Range<usize>,
        pair: &Sequence,
    ) {
        let own_before = usize::from(markers.is_some());
        let rows = lead.start + own_before..lead.start + pair.second_start;
        let closing_row = markers.is_none().then_some(lead.end - 1);
        let [opening, closing] = [0, 1].map(|side| markers.map(|it| it[side]));
        let own = opening.into_iter().chain(second_text).chain(closing);
        self.add(own, Loan { rows, own_before, closing_row });
    }
}
