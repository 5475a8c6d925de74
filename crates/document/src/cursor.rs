//! A place in a text, and the small steps from which the grammars of values are built.
//!
//! A step that fails leaves the place as it was, and none looks at more than a few characters.

use std::ops::{Range, RangeInclusive};

use crate::english::calendar::UNTIL;
use crate::letter_runs;

pub const SPACES: &str = " \u{a0}\u{2007}\u{2009}\u{202f}";
pub const DASHES: &str = "-‐‑‒–—−";
const NEAR_BYTES: usize = 40;
/// The zeros of the scripts whose digits are read, from Arabic to full width.
const ZEROS: [char; 15] = [
    '\u{660}', '\u{6f0}', '\u{966}', '\u{9e6}', '\u{a66}', '\u{ae6}', '\u{be6}', '\u{c66}',
    '\u{ce6}', '\u{d66}', '\u{e50}', '\u{ed0}', '\u{1040}', '\u{17e0}', '\u{ff10}',
];

pub fn digit(character: char) -> Option<u32> {
    if character < ZEROS[0] {
        return character.to_digit(10);
    }
    ZEROS.iter().find_map(|zero| (character as u32).checked_sub(*zero as u32).filter(|n| *n < 10))
}

/// Scripts of three bytes and more have no spaces, so their letters continue no word.
pub fn is_letter(character: char) -> bool {
    character.is_alphabetic() && character.len_utf8() < 3
}

fn is_in_word(character: char) -> bool {
    is_letter(character) || digit(character).is_some()
}

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    pub text: &'a str,
    pub at: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, at: usize) -> Self {
        Self { text, at }
    }

    pub fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    pub fn before(&self) -> &'a str {
        &self.text[..self.at]
    }

    /// Keeps the steps only if they give something.
    pub fn attempt<T>(&mut self, steps: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        let mut trial = *self;
        steps(&mut trial).inspect(|_| *self = trial)
    }

    /// Whether the steps could be taken from here.
    pub fn sees<T>(mut self, steps: impl FnOnce(&mut Self) -> Option<T>) -> bool {
        steps(&mut self).is_some()
    }

    pub fn take(&mut self, exact: &str) -> Option<()> {
        self.rest().starts_with(exact).then(|| self.at += exact.len())
    }

    pub fn one_of(&mut self, characters: &str) -> Option<char> {
        let next = self.rest().chars().next().filter(|next| characters.contains(*next))?;
        self.at += next.len_utf8();
        Some(next)
    }

    pub fn space(&mut self) -> Option<char> {
        self.one_of(SPACES)
    }

    /// The steps, after a space if there is one.
    pub fn spaced<T>(&mut self, steps: impl FnOnce(&mut Self) -> Option<T>) -> Option<T> {
        self.attempt(|cursor| {
            cursor.space();
            steps(cursor)
        })
    }

    /// A phrase in any case, unless it is only the start of a word.
    pub fn phrase(&mut self, phrase: &str) -> Option<()> {
        // Most tries end at the first byte.
        if self.text.as_bytes().get(self.at)? | 0x20 != phrase.as_bytes().first()? | 0x20 {
            return None;
        }
        let (head, tail) = self.rest().split_at_checked(phrase.len())?;
        let runs_on = head.ends_with(is_letter) && tail.starts_with(is_letter);
        (head.eq_ignore_ascii_case(phrase) && !runs_on).then(|| self.at += phrase.len())
    }

    /// The index of the first of `phrases` that stands here.
    pub fn any_phrase(&mut self, phrases: &[&str]) -> Option<usize> {
        phrases.iter().position(|phrase| self.phrase(phrase).is_some())
    }

    /// What the first phrase of `table` that stands here means.
    pub fn meaning<T: Copy>(&mut self, table: &[(&str, T)]) -> Option<T> {
        table.iter().find_map(|(phrase, meaning)| self.phrase(phrase).map(|()| *meaning))
    }

    /// A whole word of at most `max_letters`.
    pub fn word(&mut self, max_letters: usize) -> Option<&'a str> {
        let rest = self.rest();
        let letters = rest.chars().take(max_letters).take_while(|next| is_letter(*next));
        let (word, tail) = rest.split_at(letters.map(char::len_utf8).sum());
        (!word.is_empty() && !tail.starts_with(is_letter)).then(|| {
            self.at += word.len();
            word
        })
    }

    pub fn digit(&mut self) -> Option<u32> {
        let next = self.rest().chars().next()?;
        digit(next).inspect(|_| self.at += next.len_utf8())
    }

    /// A whole run of digits, if it has one of these lengths, which are at most nine.
    pub fn digits(&mut self, lengths: RangeInclusive<usize>) -> Option<u32> {
        self.attempt(|cursor| {
            let run = std::iter::from_fn(|| cursor.digit()).take(*lengths.end());
            let (value, length) = run.fold((0, 0), |(value, n), next| (value * 10 + next, n + 1));
            (lengths.contains(&length) && !cursor.sees(Self::digit)).then_some(value)
        })
    }

    /// What stands between the two ends of a range.
    pub fn until(&mut self) -> Option<()> {
        self.spaced(|cursor| {
            cursor.one_of(DASHES).map(drop).or_else(|| cursor.any_phrase(&UNTIL).map(drop))?;
            cursor.space();
            Some(())
        })
    }

    pub fn is_at_word_end(&self) -> bool {
        !self.rest().starts_with(is_in_word)
    }

    /// Whether a line or a cell ends here.
    pub fn is_at_cell_end(&self) -> bool {
        let rest = self.rest();
        rest.is_empty() || rest.starts_with(['\n', '\r', '\t', '\u{c}']) || rest.starts_with(" |")
    }

    /// The last few words of the line so far, the nearest first.
    pub fn words_before(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let start = self.text.ceil_char_boundary(self.at.saturating_sub(NEAR_BYTES));
        let line = self.text[start..self.at].rsplit('\n').next().unwrap_or_default();
        letter_runs(line).rev()
    }

    /// The next few words of the cell.
    pub fn words_after(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let end = self.text.floor_char_boundary(self.at + NEAR_BYTES);
        let cell = self.text[self.at..end].split(['\n', '|', ',', ';']).next().unwrap_or_default();
        letter_runs(cell)
    }

    /// Whether one of `marks` and a digit come next, so that a number goes on.
    pub fn is_before_more(&self, marks: &str) -> bool {
        self.sees(|cursor| cursor.one_of(marks).and_then(|_| cursor.digit()))
    }

    /// Whether a digit and one of `marks` came last, so that this is the middle of a number.
    pub fn is_after_more(&self, marks: &str) -> bool {
        let mut before = self.before().chars();
        before.next_back().is_some_and(|mark| marks.contains(mark))
            && before.next_back().and_then(digit).is_some()
    }
}

/// All that `grammar` finds from left to right, starting in `range` and never inside a word.
pub fn scan<'a, T>(
    text: &'a str,
    range: Range<usize>,
    mut grammar: impl FnMut(&mut Cursor<'a>) -> Option<T>,
) -> Vec<(Range<usize>, T)> {
    let mut found = Vec::new();
    let mut cursor = Cursor::new(text, text.ceil_char_boundary(range.start));
    let mut was_in_word = cursor.before().ends_with(is_in_word);
    while let Some(next) = cursor.rest().chars().next().filter(|_| cursor.at < range.end) {
        let (start, in_word) = (cursor.at, is_in_word(next));
        let is_skipped = next.is_whitespace() || (was_in_word && in_word);
        if !is_skipped && let Some(value) = cursor.attempt(&mut grammar) {
            found.push((start..cursor.at, value));
            was_in_word = cursor.before().ends_with(is_in_word);
        } else {
            (cursor.at, was_in_word) = (start + next.len_utf8(), in_word);
        }
    }
    found
}
