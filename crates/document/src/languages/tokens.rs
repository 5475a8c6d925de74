//! A text's words, spelt so that case and accents do not count.

use std::ops::Range;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

pub struct Token {
    pub range: Range<usize>,
    pub key: String,
}

/// Chinese and Japanese have no spaces, so each of their characters is a token.
pub fn stands_alone(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{9fff}' | '：')
}

fn is_letter(character: char) -> bool {
    character.is_alphabetic() || character == '°' || is_combining_mark(character)
}

fn folded(word: &str) -> String {
    let plain = word.nfd().filter(|character| !is_combining_mark(*character));
    let mut key = String::with_capacity(word.len());
    for character in plain.flat_map(char::to_lowercase) {
        match character {
            'ß' => key.push_str("ss"),
            'º' => key.push('°'),
            'ł' => key.push('l'),
            _ => key.push(character),
        }
    }
    key
}

pub fn tokens(text: &str) -> Vec<Token> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(skipped) = text[at..].find(|c| is_letter(c) || stands_alone(c)) {
        let rest = &text[at + skipped..];
        let length = match rest.chars().next().filter(|first| stands_alone(*first)) {
            Some(first) => first.len_utf8(),
            None => rest.find(|c| !is_letter(c) || stands_alone(c)).unwrap_or(rest.len()),
        };
        let start = at + skipped;
        at = start + length;
        found.push(Token { range: start..at, key: folded(&rest[..length]) });
    }
    found
}

/// The same for every spelling of a phrase.
pub fn key_of(phrase: &str) -> String {
    tokens(phrase).into_iter().map(|token| token.key).collect()
}
