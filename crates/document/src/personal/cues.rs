//! What a text says that a value is: by the words beside it, or by its column's heading.

use std::ops::Range;

use super::cells::{Cell, headed_cells};
use super::form::Form;
use super::subjects::{Named, Subject, is_filler, named_in, words_of};
use crate::english::personal::BACK_LINKS;

const REACH_BYTES: usize = 56;

#[derive(Clone, Copy, Debug)]
pub struct Cue {
    pub subject: Subject,
    /// Nothing that means anything stands between it and the value.
    pub is_direct: bool,
}

impl Cue {
    pub fn names(self, form: Form) -> bool {
        matches!(self.subject, Subject::Forms(forms) if forms.contains(&form))
    }
}

pub struct Cues<'a> {
    text: &'a str,
    named: Vec<Named>,
    cells: Vec<Cell>,
}

impl<'a> Cues<'a> {
    /// `text` is a `Document`'s.
    pub fn new(text: &'a str) -> Self {
        Self { text, named: named_in(text), cells: headed_cells(text) }
    }

    pub fn announces(&self, range: &Range<usize>, form: Form) -> bool {
        self.of(range).is_some_and(|cue| cue.names(form))
    }

    /// Where each phrase that names `form` ends.
    pub(super) fn ends_of(&self, form: Form) -> impl Iterator<Item = usize> {
        let is_own = move |it: &&Named| Cue { subject: it.subject, is_direct: true }.names(form);
        self.named.iter().filter(is_own).map(|named| named.range.end)
    }

    /// The cells under a heading that names `form`.
    pub(super) fn cells_of(&self, form: Form) -> impl Iterator<Item = Range<usize>> {
        let is_own = move |it: &&Cell| self.of_heading(it).is_some_and(|cue| cue.names(form));
        self.cells.iter().filter(is_own).map(|cell| cell.range.clone())
    }

    pub(super) fn of(&self, range: &Range<usize>) -> Option<Cue> {
        let cell = self.cells[..self.cells.partition_point(|it| it.range.start <= range.start)]
            .last()
            .filter(|cell| range.start < cell.range.end);
        let before = |from| self.before(from, range.start);
        let near = match cell {
            Some(cell) => {
                before(cell.range.start).or_else(|| self.of_heading(cell)).or_else(|| {
                    // In a table of keys and values, the cell to the left is the label.
                    before(0).filter(|_| self.text[..cell.range.start].ends_with(' '))
                })
            }
            None => before(0),
        };
        near.filter(|cue| cue.is_direct).or_else(|| self.after(range.end)).or(near)
    }

    fn of_heading(&self, cell: &Cell) -> Option<Cue> {
        self.before(cell.heading.start, cell.heading.end).filter(|cue| cue.is_direct)
    }

    fn before(&self, from: usize, at: usize) -> Option<Cue> {
        let named = self.named[..self.named.partition_point(|it| it.range.end <= at)].last()?;
        let gap = &self.text[named.range.end..at];
        if named.range.start < from || gap.len() > REACH_BYTES {
            return None;
        }
        // In a chat, an answer starts with its time and its speaker.
        let answer =
            gap.split_once("?\n").map(|(_, next)| next.rsplit(": ").next().unwrap_or(next));
        let gap = answer.unwrap_or(gap);
        let count = |sought: fn(&u8) -> bool| gap.bytes().filter(sought).count();
        // One digit may number the label, as in "phone2".
        if count(u8::is_ascii_digit) > 1 || count(|byte| matches!(byte, b'\n' | b'|')) > 1 {
            return None;
        }
        let unbracketed = gap.split(['(', ')']).step_by(2);
        let is_worded = unbracketed.flat_map(words_of).any(|word| !is_filler(word));
        let ends_sentence = gap.contains(". ") || gap.contains(".\n");
        let is_apart = ends_sentence || gap.contains(['\n', '|']);
        let is_direct = !is_worded && !gap.contains([',', ';']);
        (!(is_worded && is_apart)).then_some(Cue { subject: named.subject, is_direct })
    }

    fn after(&self, at: usize) -> Option<Cue> {
        let named = self.named.get(self.named.partition_point(|it| it.range.start < at))?;
        let gap = &self.text[at..named.range.start];
        let is_linked = gap.len() < REACH_BYTES && BACK_LINKS.contains(&gap.trim_matches(' '));
        // In "… (fax 555 0100)" the word belongs to the next value.
        let is_closed = !gap.contains('(') || self.text[named.range.end..].starts_with(')');
        (is_linked && is_closed).then_some(Cue { subject: named.subject, is_direct: true })
    }
}
