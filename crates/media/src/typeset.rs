//! Words with their places on a page become lines of text, in which spaces keep the columns.

use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Baselines this close, as a share of the smaller type's size, make one line.
const SAME_LINE_SIZES: f32 = 0.5;
/// Baselines this far apart, in the larger type's size, have a blank line between them.
const PARAGRAPH_SIZES: f32 = 2.2;
/// A gap of this many letters parts two columns. A space is one letter in type of fixed width.
const COLUMN_GAP_LETTERS: f32 = 1.7;
/// So does a gap of this many, if it is also twice the narrowest space of its line.
const TIGHT_GAP_LETTERS: f32 = 1.25;
const COLUMN_GAP_SPACES: usize = 3;
/// No phrase is indented further for the sake of another line, which bounds the padding.
const MAX_INDENT: usize = 300;
pub const PAGE_BREAK: char = '\u{c}';

/// Lengths are in any one unit, and grow to the right and downward.
#[derive(Clone, Debug, PartialEq)]
pub struct Word {
    pub text: String,
    pub left: f32,
    pub right: f32,
    pub baseline: f32,
    /// The size of its type: about the height of a line's letters, from `h` to `p`.
    pub size: f32,
    /// The probability that it was read right.
    pub confidence: f32,
}

/// A word that may have been misread.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Doubt {
    pub code_points: Range<usize>,
    pub confidence: f32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Printed {
    pub text: String,
    /// Each word with a confidence below 1, in the text's order.
    pub doubts: Vec<Doubt>,
}

/// Words of one line with only a space between each and the next.
struct Phrase<'a> {
    line: usize,
    words: &'a [Word],
    column: usize,
}

/// Where a phrase starts or ends, and its index.
type Edge = (f32, usize);

impl Printed {
    /// Sets one page, whose words may come in any order.
    pub fn typeset(mut words: Vec<Word>) -> Self {
        words.retain(Word::has_place);
        let lines = lines_of(words);
        let mut phrases: Vec<Phrase> = (lines.iter().enumerate())
            .flat_map(|(line, words)| {
                phrases_of(words).map(move |words| Phrase { line, words, column: 0 })
            })
            .collect();
        align(&mut phrases);
        let mut writer = Writer::default();
        for (index, phrases) in phrases.chunk_by(|a, b| a.line == b.line).enumerate() {
            if let Some(above) = index.checked_sub(1) {
                writer.push(if are_apart(&lines[above], &lines[index]) { "\n\n" } else { "\n" });
            }
            writer.push_line(phrases);
        }
        writer.printed
    }

    /// One text, with a form feed between each page and the next. An empty page keeps its own.
    pub fn join(pages: impl IntoIterator<Item = Self>) -> Self {
        Self::separated(pages, &format!("\n{PAGE_BREAK}"))
    }

    /// In code points.
    pub fn page_ends(&self) -> impl Iterator<Item = usize> {
        let letters = self.text.chars().chain([PAGE_BREAK]).enumerate();
        letters.filter(|(_, letter)| *letter == PAGE_BREAK).map(|(at, _)| at)
    }

    /// The parts of one page, with a blank line between each and the next.
    pub(crate) fn stack(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::separated(parts.into_iter().filter(|part| !part.text.is_empty()), "\n\n")
    }

    fn separated(pages: impl IntoIterator<Item = Self>, separator: &str) -> Self {
        let mut writer = Writer::default();
        for (index, page) in pages.into_iter().enumerate() {
            if index > 0 {
                writer.push(separator);
            }
            let start = writer.code_points;
            writer.printed.doubts.extend(page.doubts.into_iter().map(|doubt| Doubt {
                code_points: start + doubt.code_points.start..start + doubt.code_points.end,
                ..doubt
            }));
            writer.push(&page.text);
        }
        writer.printed
    }
}

impl Word {
    fn has_place(&self) -> bool {
        let lengths = [self.left, self.right, self.baseline, self.size];
        !self.text.is_empty() && lengths.iter().all(|length| length.is_finite())
    }

    fn letter_count(&self) -> usize {
        self.text.chars().count()
    }

    fn letters_before(&self, next: &Self) -> f32 {
        let width = self.right - self.left + next.right - next.left;
        let letter_width = width / (self.letter_count() + next.letter_count()) as f32;
        (next.left - self.right) / letter_width.max(0.4 * self.size.min(next.size))
    }
}

impl Phrase<'_> {
    fn left(&self) -> f32 {
        self.words[0].left
    }

    fn right(&self) -> f32 {
        self.words.iter().map(|word| word.right).fold(self.left(), f32::max)
    }

    fn letter_count(&self) -> usize {
        self.words.iter().map(|word| word.letter_count() + 1).sum::<usize>() - 1
    }
}

/// From the top down, each from left to right.
fn lines_of(mut words: Vec<Word>) -> Vec<Vec<Word>> {
    words.sort_by(|a, b| a.baseline.total_cmp(&b.baseline));
    let mut lines: Vec<Vec<Word>> = Vec::new();
    // A line is measured from its first word of full size, and not from a superscript.
    let (mut baseline, mut size) = (f32::NEG_INFINITY, 0.0_f32);
    for word in words {
        let is_level = word.baseline - baseline <= SAME_LINE_SIZES * size.min(word.size);
        if !is_level || word.size > 1.25 * size {
            (baseline, size) = (word.baseline, word.size);
        }
        match lines.last_mut() {
            Some(line) if is_level => line.push(word),
            _ => lines.push(vec![word]),
        }
    }
    lines.iter_mut().for_each(|line| line.sort_by(|a, b| a.left.total_cmp(&b.left)));
    lines
}

fn phrases_of(line: &[Word]) -> impl Iterator<Item = &[Word]> {
    let gaps = line.windows(2).map(|pair| pair[0].letters_before(&pair[1]));
    let space = gaps.filter(|gap| *gap > 0.25).fold(f32::INFINITY, f32::min);
    let column_gap = (2.0 * space).clamp(TIGHT_GAP_LETTERS, COLUMN_GAP_LETTERS);
    line.chunk_by(move |word, next| word.letters_before(next) < column_gap)
}

fn are_apart(above: &[Word], below: &[Word]) -> bool {
    let size = above.iter().chain(below).map(|word| word.size).fold(0.0, f32::max);
    below[0].baseline - above[0].baseline > PARAGRAPH_SIZES * size
}

/// Gives each phrase a column by its place, but past every phrase that ends to its left on any
/// line. So the columns of a table stay apart and in line, however narrow its letters are.
fn align(phrases: &mut [Phrase]) {
    let mut widths: Vec<f32> = (phrases.iter())
        .map(|phrase| (phrase.right() - phrase.left()) / phrase.letter_count() as f32)
        .collect();
    widths.sort_by(f32::total_cmp);
    let letter_width = widths.get(widths.len() / 2).map_or(1.0, |width| width.max(1e-3));
    let sorted_by = |edge: fn(&Phrase) -> f32| {
        let mut edges: Vec<Edge> = phrases.iter().map(edge).zip(0..).collect();
        edges.sort_by(|a, b| a.0.total_cmp(&b.0));
        edges
    };
    let (starts, ends) = (sorted_by(|phrase| phrase.left()), sorted_by(|phrase| phrase.right()));
    let margin = starts.first().map_or(0.0, |start| start.0);
    let mut passed = ends.iter().copied().peekable();
    let (mut edge, mut column) = (margin, 0);
    for (left, index) in starts.iter().copied() {
        // Phrases that start within half a letter of each other share a column.
        if left - edge > letter_width / 2.0 {
            edge = left;
            column = column.max(((left - margin) / letter_width).round() as usize);
            while let Some((_, ended)) = passed.next_if(|(right, _)| *right < left) {
                let ended = &phrases[ended];
                column = column.max(ended.column + ended.letter_count() + COLUMN_GAP_SPACES);
            }
            column = column.min(MAX_INDENT);
        }
        phrases[index].column = column;
    }
    align_ends(phrases, &starts, &ends, letter_width / 4.0);
}

/// A phrase that shares its end with more others than its start, as amounts do, ends with them.
fn align_ends(phrases: &mut [Phrase], starts: &[Edge], ends: &[Edge], tolerance: f32) {
    let are_flush = |a: &Edge, b: &Edge| b.0 - a.0 <= tolerance;
    let mut start_counts = vec![0; phrases.len()];
    for group in starts.chunk_by(are_flush) {
        group.iter().for_each(|(_, index)| start_counts[*index] = group.len());
    }
    for group in ends.chunk_by(are_flush) {
        let end_of = |(_, index): &Edge| phrases[*index].column + phrases[*index].letter_count();
        let end = group.iter().map(end_of).max().unwrap_or(0);
        for (_, index) in group.iter().filter(|(_, index)| start_counts[*index] < group.len()) {
            phrases[*index].column = (end - phrases[*index].letter_count()).min(MAX_INDENT);
        }
    }
}

#[derive(Default)]
struct Writer {
    printed: Printed,
    code_points: usize,
}

impl Writer {
    fn push(&mut self, text: &str) {
        self.printed.text += text;
        self.code_points += text.chars().count();
    }

    fn push_line(&mut self, phrases: &[Phrase]) {
        let line_start = self.code_points;
        for phrase in phrases {
            let written = self.code_points - line_start;
            let least = if written == 0 { 0 } else { COLUMN_GAP_SPACES };
            let mut spaces = phrase.column.saturating_sub(written).max(least);
            for word in phrase.words {
                self.push(&" ".repeat(spaces));
                let start = self.code_points;
                self.push(&word.text);
                if word.confidence < 1.0 {
                    let code_points = start..self.code_points;
                    self.printed.doubts.push(Doubt { code_points, confidence: word.confidence });
                }
                spaces = 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The words of a phrase in type of size 10, whose letters and spaces are all equally wide.
    fn phrase(text: &str, left: f32, baseline: f32, letter_width: f32) -> Vec<Word> {
        let mut at = left;
        let place = |text: &str| {
            let (left, right) = (at, at + letter_width * text.chars().count() as f32);
            at = right + letter_width;
            Word { text: text.into(), left, right, baseline, size: 10.0, confidence: 1.0 }
        };
        text.split(' ').map(place).collect()
    }

    #[test]
    fn columns_stay_in_line_beside_narrow_letters() {
        let words = [
            phrase("9.50", 90.0, 24.5, 5.0),
            phrase("Item", 10.0, 12.0, 5.0),
            phrase("Price", 90.0, 12.0, 5.0),
            phrase("little illicit lilies", 10.0, 24.0, 3.0),
            phrase("Thank you", 10.0, 70.0, 5.0),
        ];
        assert_eq!(
            Printed::typeset(words.concat()).text,
            "Item                    Price\nlittle illicit lilies   9.50\n\nThank you"
        );
    }

    #[test]
    fn amounts_end_under_the_end_of_their_heading() {
        let words = [
            phrase("Tax rate", 0.0, 10.0, 5.0),
            phrase("Amount", 60.0, 10.0, 8.0),
            phrase("7%", 0.0, 22.0, 5.0),
            phrase("9.50", 88.0, 22.0, 5.0),
        ];
        assert_eq!(
            Printed::typeset(words.concat()).text,
            "Tax rate        Amount\n7%                9.50"
        );
    }

    #[test]
    fn doubts_count_code_points_across_pages() {
        let mut words = phrase("Café €4.10", 0.0, 10.0, 5.0);
        words[1].confidence = 0.4;
        let page = Printed::typeset(words);
        let whole = Printed::join([page.clone(), Printed::default(), page]);
        assert_eq!(whole.text, "Café €4.10\n\u{c}\n\u{c}Café €4.10");
        let ranges: Vec<_> = whole.doubts.into_iter().map(|doubt| doubt.code_points).collect();
        assert_eq!(ranges, [5..10, 19..24]);
    }

    #[test]
    fn a_word_far_off_the_page_is_not_padded_without_end() {
        let words = [phrase("here", 0.0, 10.0, 5.0), phrase("there", 1e6, 10.0, 5.0)];
        assert_eq!(Printed::typeset(words.concat()).text.len(), MAX_INDENT + "there".len());
    }
}
