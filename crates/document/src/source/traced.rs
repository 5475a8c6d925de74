//! A text that knows which bytes of the original each of its characters came from.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::pattern;

/// What a person would have written, among the settings of a tag or a header.
static WRITING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?:[\p{L}\d'’]+[,.:!?]?\s+){3,}\p{L}[^<>{}\x22]*|[\w.+-]+@[\w-]+\.[\w.-]+")
});

#[derive(Clone, Default)]
pub struct Traced {
    pub text: String,
    /// One for each byte of `text`, or none at all if it is the original.
    origins: Vec<Range<u32>>,
}

/// What a reader is shown of a text, and what not.
#[derive(Default)]
pub struct Unwrapped {
    pub shown: Traced,
    pub hidden: Traced,
}

impl Traced {
    pub fn original(text: &str) -> Self {
        Self { text: text.to_owned(), origins: Vec::new() }
    }

    /// With plain spaces and line ends, and no byte-order mark, so that no later step sees how it
    /// was saved.
    pub fn as_typed(text: &str) -> Self {
        if !text.contains(['\u{a0}', '\u{feff}', '\r']) {
            return Self::original(text);
        }
        let mut typed = Self::default();
        for (at, character) in text.char_indices() {
            let bytes = at..at + character.len_utf8();
            match character {
                '\u{feff}' => {}
                '\r' if text[at..].starts_with("\r\n") => {}
                '\u{a0}' => typed.put(" ", bytes),
                _ => typed.put(&text[bytes.clone()], bytes),
            }
        }
        typed
    }

    pub fn all(&self) -> Range<usize> {
        0..self.text.len()
    }

    pub fn origin(&self, byte: usize) -> Range<usize> {
        match self.origins.get(byte).or(self.origins.last()) {
            Some(origin) => origin.start as usize..origin.end as usize,
            None => self.text.floor_char_boundary(byte)..self.text.ceil_char_boundary(byte + 1),
        }
    }

    pub fn origin_of(&self, range: &Range<usize>) -> Range<usize> {
        let first = self.origin(range.start);
        first.start..self.origin(range.end.saturating_sub(1)).end.max(first.end)
    }

    /// Adds `text`, all of which stands for the bytes `origin` of the original.
    pub fn put(&mut self, text: &str, origin: Range<usize>) {
        self.text.push_str(text);
        self.origins.resize(self.text.len(), origin.start as u32..origin.end as u32);
    }

    /// Adds `text`, which stands for nothing in the original.
    pub fn add(&mut self, text: &str) {
        let end = self.origins.last().map_or(0, |origin| origin.end as usize);
        self.put(text, end..end);
    }

    pub fn copy(&mut self, from: &Self, range: Range<usize>) {
        for (at, character) in from.text[range.clone()].char_indices() {
            self.put(character.encode_utf8(&mut [0; 4]), from.origin(range.start + at));
        }
    }

    pub fn slice(&self, range: Range<usize>) -> Self {
        let mut slice = Self::default();
        slice.copy(self, range);
        slice
    }

    /// Adds `other` after a blank line, unless it is blank itself.
    pub fn add_paragraph(&mut self, other: &Self) {
        if !other.text.trim().is_empty() {
            self.add(if self.text.is_empty() { "" } else { "\n\n" });
            self.copy(other, other.all());
        }
    }

    /// Where `range` holds words or an address, and not only settings.
    pub fn writing_in(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let start = range.start;
        WRITING.find_iter(&self.text[range]).map(move |it| start + it.start()..start + it.end())
    }
}

impl Unwrapped {
    pub fn hide(&mut self, from: &Traced, range: Range<usize>) {
        self.hidden.add_paragraph(&from.slice(range));
    }

    pub fn hide_writing(&mut self, from: &Traced, range: Range<usize>) {
        from.writing_in(range).for_each(|writing| self.hide(from, writing));
    }
}
