//! Cuts a long text into passages of about a sentence.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use unicode_segmentation::UnicodeSegmentation;

use crate::range_of;

/// A shorter piece, such as "Dr." or "Thanks!", says too little alone and joins the next.
const MIN_PASSAGE_BYTES: usize = 24;
const MAX_PASSAGE_BYTES: usize = 320;

/// The text in one spelling: no byte-order mark, `\n` for line ends, and single plain spaces.
pub fn tidy(text: &str) -> String {
    let is_gap = |c: char| c.is_whitespace() || c == '\u{feff}';
    let lines = text.lines().map(|line| {
        line.split(is_gap).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    });
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n")
}

/// The distinct passages of `text`, in order. A repeat adds no evidence.
pub fn split(text: &str) -> Vec<&str> {
    let mut seen = HashSet::new();
    cut(text).into_iter().filter(|passage| seen.insert(*passage)).collect()
}

/// Every passage of `text`, in order.
pub fn cut(text: &str) -> Vec<&str> {
    // Mail is often wrapped in mid-sentence, so a line end alone does not end a sentence.
    let unwrapped = text.replace('\n', " ");
    let mut passages = Vec::new();
    let mut start = 0;
    for (offset, sentence) in unwrapped.split_sentence_bound_indices() {
        let end = offset + sentence.len();
        while end - start > MAX_PASSAGE_BYTES {
            let cut = start + cut_offset(&text[start..end]);
            passages.push(&text[start..cut]);
            start = cut;
        }
        if end - start >= MIN_PASSAGE_BYTES || end == text.len() {
            passages.push(&text[start..end]);
            start = end;
        }
    }
    passages.into_iter().map(str::trim).filter(|passage| !passage.is_empty()).collect()
}

/// Joins neighbouring slices of `text` while they stay within `most_bytes`.
pub fn joined(text: &str, slices: Vec<&str>, most_bytes: usize) -> Vec<Range<usize>> {
    let mut ranges: Vec<Range<usize>> = Vec::new();
    for slice in slices.into_iter().map(|slice| range_of(text, slice)) {
        match ranges.last_mut() {
            Some(range) if slice.end - range.start <= most_bytes => range.end = slice.end,
            _ => ranges.push(slice),
        }
    }
    ranges
}

/// `range`, with the whole of each of the ordered `passages` that it touches.
pub fn widened(range: &Range<usize>, passages: &[Range<usize>]) -> Range<usize> {
    let touched = passages[passages.partition_point(|it| it.end <= range.start)..].iter();
    (touched.take_while(|it| it.start < range.end))
        .fold(range.clone(), |all, it| all.start.min(it.start)..all.end.max(it.end))
}

/// A phrase as it is, or in runs of passages if it is too long.
pub fn pieces(phrase: &Arc<str>, most_bytes: usize) -> Vec<Arc<str>> {
    if phrase.trim().len() <= most_bytes {
        return vec![Arc::clone(phrase)];
    }
    joined(phrase, cut(phrase), most_bytes).into_iter().map(|range| phrase[range].into()).collect()
}

/// Where to cut an overlong sentence: at a line end, else at a space, else between characters.
fn cut_offset(sentence: &str) -> usize {
    let head = &sentence[..sentence.floor_char_boundary(MAX_PASSAGE_BYTES / 2)];
    let last = |gap| head.rfind(gap).filter(|&offset| offset >= MIN_PASSAGE_BYTES);
    last('\n').or_else(|| last(' ')).unwrap_or(head.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_white_space_read_the_same() {
        assert_eq!(tidy("\u{feff}One\u{a0} two\t\r\n\r\n three\r\n"), "One two\nthree");
    }

    #[test]
    fn sentences_survive_wrapping_and_repeats_are_dropped() {
        let text = "Hi. The boiler stopped\nlast night. We have no hot water at all. \
                    We have no hot water at all. Thanks";
        let expected =
            ["Hi. The boiler stopped\nlast night.", "We have no hot water at all.", "Thanks"];
        assert_eq!(split(text), expected);
    }

    #[test]
    fn a_script_without_spaces_is_cut_between_characters_and_nothing_is_lost() {
        let text: String = (0..5_000).filter_map(|index| char::from_u32(0x4e00 + index)).collect();
        let passages = split(&text);
        assert!(passages.iter().all(|passage| passage.len() <= MAX_PASSAGE_BYTES));
        assert_eq!(passages.concat(), text);
    }
}
