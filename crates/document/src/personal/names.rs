//! Proper names, and the words that they are made of.

use std::ops::Range;

use crate::range_of;

/// No word of a name is longer, nor any name.
const WORD_BYTES: usize = 40;
pub const NAME_BYTES: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Person,
    Organization,
    Place,
    Other,
}

#[derive(Clone, Debug)]
pub struct Name {
    pub range: Range<usize>,
    pub class: Class,
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '-' | '\'' | '’' | '\u{300}'..='\u{36f}')
}

/// The words of `text`, without quotes around them or a possessive's ending.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c| !is_in_word(c)).map(|word| word.trim_matches(['-', '\'', '’']));
    let words = words.map(|word| word.trim_end_matches("'s").trim_end_matches("’s"));
    words.filter(|word| !word.is_empty())
}

/// The next word, and what stands between `at` and it.
pub fn word_after(text: &str, at: usize) -> Option<(&str, &str)> {
    let word = words(&text[at..text.floor_char_boundary(at + WORD_BYTES)]).next()?;
    Some((word, &text[at..range_of(text, word).start]))
}

/// The word before, and what stands between it and `at`.
pub fn word_before(text: &str, at: usize) -> Option<(&str, &str)> {
    let word = words(&text[text.ceil_char_boundary(at.saturating_sub(WORD_BYTES))..at]).last()?;
    Some((word, &text[range_of(text, word).end..at]))
}

pub fn is_capitalized(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

/// In order, and of those that overlap only the longest, or else the one that was listed first.
pub fn without_overlaps(text: &str, mut names: Vec<Name>) -> Vec<Name> {
    let mut is_taken = vec![false; text.len()];
    names.sort_by_key(|name| std::cmp::Reverse(name.range.len()));
    names.retain(|name| {
        let is_free = !is_taken[name.range.clone()].contains(&true);
        if is_free {
            is_taken[name.range.clone()].fill(true);
        }
        is_free
    });
    names.sort_by_key(|name| name.range.start);
    names
}
