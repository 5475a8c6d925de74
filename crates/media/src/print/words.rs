//! Words as Tesseract gives them.

use crate::scan::Mark;

/// Out of 100. Tesseract finds letters in any texture, and is unsure of those.
pub const CLEAR_SCORE: f32 = 75.0;
/// A word that scores this much is not doubted.
pub const SURE_SCORE: f32 = 85.0;

#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub area: Mark,
    /// Out of 100.
    pub score: f32,
}

impl Word {
    pub fn letter_count(&self) -> usize {
        self.text.chars().filter(|c| c.is_alphanumeric()).count()
    }

    pub fn digit_count(&self) -> usize {
        self.text.chars().filter(char::is_ascii_digit).count()
    }

    pub fn has_digit(&self) -> bool {
        self.digit_count() > 0
    }

    /// Whether it can hardly be an accident of texture.
    pub fn is_clear(&self) -> bool {
        self.score >= CLEAR_SCORE && self.letter_count() >= 3
    }
}

/// The words of each line in Tesseract's table.
pub fn lines_in(table: &str) -> Vec<Vec<Word>> {
    let words: Vec<_> = table.lines().filter_map(placed_word).collect();
    let lines = words.chunk_by(|a, b| a.0 == b.0);
    lines.map(|line| line.iter().map(|(_, word)| word.clone()).collect()).collect()
}

/// With its block, paragraph and line.
fn placed_word(row: &str) -> Option<([&str; 3], Word)> {
    let cells: Vec<&str> = row.split('\t').collect();
    let ["5", _, block, paragraph, line, _, left, top, width, height, score, text] = cells[..]
    else {
        return None;
    };
    let span = |start: &str, length: &str| {
        let start = f32::from(start.parse::<u16>().ok()?);
        Some([start, start + f32::from(length.parse::<u16>().ok()?)])
    };
    let word = Word {
        text: Some(text.trim()).filter(|text| !text.is_empty())?.to_owned(),
        area: Mark::area(span(left, width)?, span(top, height)?),
        score: score.parse().ok()?,
    };
    Some(([block, paragraph, line], word))
}
