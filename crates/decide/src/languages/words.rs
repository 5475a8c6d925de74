//! The words of a text in any script, and a text that is written anew word by word.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;
use weirgate_document::is_inside_word;

const UNSPACED: &str = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}";

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// Whether it starts in a script that has no spaces between words.
pub fn is_unspaced(word: &str) -> bool {
    static START: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("^[{UNSPACED}]")));
    START.is_match(word)
}

/// Words, numbers, signs, and whole runs of a script without spaces.
pub fn runs(text: &str) -> impl Iterator<Item = Range<usize>> {
    static RUN: LazyLock<Regex> = LazyLock::new(|| {
        pattern(&format!(r"[{UNSPACED}]+|[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+|\d+(?:[.,]\d+)*|\S"))
    });
    RUN.find_iter(text).map(|found| found.range())
}

/// The first and longest question word of `question`: its place, and its English.
pub fn question_word<'a>(
    question: &str,
    by_english: &'a BTreeMap<String, String>,
) -> Option<(Range<usize>, &'a str)> {
    let starts_with = |start: usize, word: &str| {
        let range = start..start + word.len();
        let is_whole = question.get(range.clone())?.to_lowercase() == word
            && (is_unspaced(word) || !is_inside_word(question, range.end));
        is_whole.then_some(range)
    };
    let is_start = |start: &usize| !is_inside_word(question, *start);
    question.char_indices().map(|(start, _)| start).filter(is_start).find_map(|start| {
        let all = by_english.iter().flat_map(|(english, words)| {
            words.split(',').map(move |word| (word.trim(), english.as_str()))
        });
        let found = all.filter_map(|(word, english)| Some((starts_with(start, word)?, english)));
        found.max_by_key(|(range, _)| range.end)
    })
}

#[derive(Clone, Default)]
pub struct Rewritten {
    pub text: String,
    /// Each word's place here, and in the original.
    places: Vec<(Range<usize>, Range<usize>)>,
}

impl Rewritten {
    /// Adds `word` for the one at `place` in `original`, with the space that English would have.
    pub(super) fn push(&mut self, word: &str, original: &str, place: Range<usize>) {
        if let Some((_, last)) = self.places.last() {
            let gap = original.get(last.end..place.start).unwrap_or_default();
            let is_foreign =
                !original[last.clone()].is_ascii() || is_unspaced(&original[place.clone()]);
            let parts_words = is_foreign
                && word.starts_with(char::is_alphanumeric)
                && !self.text.ends_with(['(', '-', '\'']);
            self.text.push_str(if gap.is_empty() && parts_words { " " } else { gap });
        }
        let start = self.text.len();
        self.text.push_str(word);
        self.places.push((start..self.text.len(), place));
    }

    /// The original's words that `range` of this text touches.
    pub fn original(&self, range: &Range<usize>) -> Option<Range<usize>> {
        let first = self.places.partition_point(|(here, _)| here.end <= range.start);
        let end = self.places.partition_point(|(here, _)| here.start < range.end);
        let touched = self.places.get(first..end)?;
        Some(touched.first()?.1.start..touched.last()?.1.end)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_in_the_new_text_leads_back_to_whole_words() {
        let (original, mut new) = ("在北京3天", Rewritten::default());
        for (word, place) in [("in", 0..3), ("Beijing", 3..9), ("3", 9..10), ("days", 10..13)] {
            new.push(word, original, place);
        }
        assert_eq!(new.text, "in Beijing 3 days");
        assert_eq!(new.original(&(4..12)), Some(3..10));
        assert_eq!(new.original(&(2..3)), None);
    }

    #[test]
    fn the_longest_question_word_is_found_and_never_inside_a_word() {
        let words = [("how", "wie"), ("how many", "wie viele, 多少"), ("who", "wer")];
        let words = words.map(|(english, own)| (english.to_owned(), own.to_owned())).into();
        assert_eq!(question_word("Werden wie viele kommen?", &words), Some((7..16, "how many")));
        assert_eq!(question_word("有多少人", &words), Some((3..9, "how many")));
    }
}
