//! A text as lines of cells, each with its place across the page.

mod delimited;
mod panels;
mod typed;

pub use panels::in_reading_order;

use crate::{dates, has_digit, letter_count, letter_runs};

/// A wider text is no table, and has no blocks side by side.
pub const MAX_COLUMNS: usize = 512;
const MAX_KEY_WORDS: usize = 6;
const MAX_LABEL_WORDS: usize = 5;
const MAX_FIGURE_WORDS: usize = 4;
const MAX_FIGURE_LETTERS: usize = 12;
pub const CURRENCY_SIGNS: [char; 8] = ['$', '€', '£', '¥', '₹', '₩', '₽', '₺'];

#[derive(Clone, Copy, Debug)]
pub struct Cell<'text> {
    /// Never empty, and without spaces at its ends.
    pub text: &'text str,
    /// In characters from the start of its line.
    pub left: usize,
    pub right: usize,
    /// How many of its line's separators stand before it.
    pub slot: usize,
    /// Two quotes in it stand for one.
    pub is_quoted: bool,
}

/// What parts the cells of a line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    Spaces,
    Tabs,
    Pipes,
    Delimiter,
    /// Only single spaces, so the cells were told apart by what they hold.
    Content,
}

/// What stands between a line and the one before. The strongest counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Break {
    None,
    Rule,
    Blank,
    Page,
}

#[derive(Clone, Debug)]
pub struct Line<'text> {
    /// At least one.
    pub cells: Vec<Cell<'text>>,
    pub separator: Separator,
    pub separator_count: usize,
    pub above: Break,
}

/// The lines that have something in them.
pub fn lines(text: &str) -> Vec<Line<'_>> {
    // Where tabs are the only spaces, they separate words and not columns.
    let tabs_are_columns = text.contains([' ', '\u{a0}']);
    let mut finder = delimited::Finder::default();
    let (mut lines, mut above, mut at) = (Vec::new(), Break::Blank, 0);
    while at < text.len() {
        let rest = &text[at..];
        let line = rest.split(['\n', '\r', '\u{c}', '\u{2028}']).next().unwrap_or_default();
        if let Some((mut records, length)) = finder.records(text, at, line) {
            records[0].above = std::mem::replace(&mut above, Break::None);
            lines.append(&mut records);
            at += length;
            continue;
        }
        let end = &rest[line.len()..];
        match typed::line(line, tabs_are_columns) {
            Ok(line) => {
                lines.push(Line { above: std::mem::replace(&mut above, Break::None), ..line })
            }
            Err(between) => above = above.max(between),
        }
        if end.starts_with('\u{c}') {
            above = Break::Page;
        }
        let end_bytes = end.chars().next().map_or(0, char::len_utf8);
        at += line.len() + end_bytes + usize::from(end.starts_with("\r\n"));
    }
    lines
}

pub fn is_invisible(character: char) -> bool {
    matches!(character, '\u{feff}' | '\u{200b}' | '\u{ad}')
}

pub fn is_year(text: &str) -> bool {
    text.parse().is_ok_and(|year: u16| (1900..2100).contains(&year))
}

/// The key and the value of "key: value". The value may be empty.
pub fn split_key(cell: &str) -> Option<(&str, &str)> {
    let (key, value) = cell.split_once(':')?;
    let is_time_or_url = value.starts_with("//")
        || (key.ends_with(|c: char| c.is_ascii_digit())
            && value.starts_with(|c: char| c.is_ascii_digit()));
    let is_key =
        key.contains(char::is_alphabetic) && key.split_whitespace().count() <= MAX_KEY_WORDS;
    (!is_time_or_url && (is_key || value.is_empty())).then(|| (key.trim(), value.trim()))
}

/// Whether a cell is a number with no more than a currency or a sign beside it.
pub fn is_amount(cell: &str) -> bool {
    let is_mark = |word: &&str| word.len() <= 3 && !word.chars().skip(2).any(char::is_lowercase);
    let mut words = letter_runs(cell);
    let is_code = cell.starts_with(char::is_alphabetic)
        && !cell.contains(|c: char| c.is_whitespace() || c == '.' || CURRENCY_SIGNS.contains(&c));
    has_digit(cell)
        && !is_code
        && words.next().is_none_or(|word| is_mark(&word))
        && words.next().is_none()
        && cell.matches(['/', ':']).count() == 0
        && cell.matches('-').count() < 2
}

/// Whether a cell is an amount, a date, a measure or a code, and not words.
pub fn is_figure(cell: &str) -> bool {
    let letters = letter_count(cell);
    let is_short =
        cell.split_whitespace().count() <= MAX_FIGURE_WORDS && letters <= MAX_FIGURE_LETTERS;
    let starts_so = cell.split_whitespace().next().is_some_and(has_digit);
    is_short && has_digit(cell) && (starts_so || is_amount(cell) || dates::is_moment(cell))
}

impl<'text> Cell<'text> {
    pub fn is_figure(&self) -> bool {
        is_figure(self.text)
    }

    /// Whether it says something in words, unlike a figure or a dash.
    pub fn is_words(&self) -> bool {
        self.text.contains(char::is_alphabetic) && !self.is_figure()
    }

    /// Whether it could name a value.
    pub fn is_label(&self) -> bool {
        self.is_words()
            && self.text.split_whitespace().count() <= MAX_LABEL_WORDS
            && !self.text.contains('@')
            && split_key(self.text).is_none_or(|(_, value)| value.is_empty())
    }

    pub fn has_key(&self) -> bool {
        split_key(self.text).is_some()
    }

    /// Its words, each with its own place.
    pub fn words(&self) -> Vec<Self> {
        let (mut left, mut from) = (self.left, 0);
        let word = |text: &'text str| {
            let bytes = crate::range_of(self.text, text);
            let start = left + self.text[from..bytes.start].chars().count();
            (left, from) = (start + text.chars().count(), bytes.end);
            Self { text, left: start, right: left, ..*self }
        };
        self.text.split_whitespace().map(word).collect()
    }

    /// One cell from this one to `last`, which both stand in `whole`.
    pub fn through(&self, last: &Self, whole: &'text str) -> Self {
        let [start, end] = [self.text, last.text].map(|text| crate::range_of(whole, text));
        Self { text: &whole[start.start..end.end], right: last.right, ..*self }
    }
}
