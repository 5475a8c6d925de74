//! Words and lines, in any language.

use regex::Regex;

/// What parts the cells of a line in a document's text.
pub const COLUMN_GAP: &str = " | ";

pub fn one_line(phrase: &str) -> String {
    crate::passages::tidy(phrase).replace('\n', " ")
}

/// `card_lost`, `cardLost` and `CARD-LOST` as words.
pub fn words_of_name(name: &str) -> String {
    let name = one_line(name);
    let is_identifier = !name.contains(' ');
    let is_shouted = name.len() > 4 && !name.chars().any(char::is_lowercase);
    let mut words = String::new();
    let mut follows_lowercase = false;
    for character in name.chars() {
        if is_identifier && character.is_uppercase() && follows_lowercase && words.len() > 1 {
            words.push(' ');
        }
        follows_lowercase = character.is_lowercase();
        let is_separator = character == '_' || (is_identifier && character == '-');
        words.push(if is_separator { ' ' } else { character });
    }
    let words = if is_shouted { words.to_lowercase() } else { words };
    if words.trim().is_empty() { name } else { words.trim().to_owned() }
}

/// Whether the byte at `at` continues a word. Scripts of three bytes and more have no spaces
/// between their words.
pub fn is_inside_word(text: &str, at: usize) -> bool {
    let is_letter = |character: Option<char>| {
        character.is_some_and(|c| c.is_alphanumeric() && c.len_utf8() < 3)
    };
    text.split_at_checked(at).is_none_or(|(before, after)| {
        is_letter(before.chars().next_back()) && is_letter(after.chars().next())
    })
}

/// For a pattern that the code holds, and never a caller's.
pub fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

/// The same with ASCII's word boundaries, which the fastest matcher can follow in any text.
pub fn ascii_bounded(source: &str) -> Regex {
    pattern(&source.replace(r"\b", r"(?-u:\b)"))
}

pub fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

pub fn letter_count(text: &str) -> usize {
    text.chars().filter(|c| c.is_alphabetic()).count()
}

pub fn letter_runs(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphabetic()).filter(|run| !run.is_empty())
}

/// In any case.
pub fn is_among(word: &str, words: &[&str]) -> bool {
    words.iter().any(|known| known.eq_ignore_ascii_case(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_become_words() {
        for (name, words) in [
            ("card_lost", "card lost"),
            ("cardLost", "card Lost"),
            ("CARD-LOST", "card lost"),
            ("VPN", "VPN"),
            ("iPhone", "iPhone"),
            ("_", "_"),
        ] {
            assert_eq!(words_of_name(name), words);
        }
    }
}
