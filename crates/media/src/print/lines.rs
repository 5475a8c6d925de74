//! The lines of a sheet: those that Tesseract read, and those that it passed over.

use super::words::Word;
use crate::scan::{Chart, Mark, Sheet};

/// A row that was passed over is looked for beside the tallest of the unread marks.
const MAX_SEEDS: usize = 2_000;
const MAX_UNREAD_ROWS: usize = 100;
/// On a sheet, no letter that can be read is lower.
pub const MIN_LETTER_PIXELS: f32 = 10.0;

pub struct Line {
    pub words: Vec<Word>,
    pub baseline: f32,
    /// The height of its capitals and digits.
    pub height: f32,
    /// Its usual letter's width, as a share of that height.
    pub breadth: f32,
    /// All of its ink, read or not, with room for accents and tails.
    pub area: Mark,
    /// A line that slopes or curves cannot be cut out by itself.
    pub is_level: bool,
}

fn at_share(values: impl Iterator<Item = f32>, share: f32) -> f32 {
    let mut values: Vec<f32> = values.collect();
    values.sort_by(f32::total_cmp);
    values.get((share * values.len() as f32) as usize).copied().unwrap_or_default()
}

impl Line {
    fn of_marks(words: Vec<Word>, marks: &[Mark]) -> Self {
        let height = at_share(marks.iter().map(Mark::height), 0.75).max(1.0);
        let letters = marks.iter().filter(|mark| mark.height() >= 0.55 * height);
        let foot = |share| at_share(letters.clone().map(|mark| mark.bottom), share);
        let baseline = foot(0.4);
        let areas = || marks.iter().chain(words.iter().map(|word| &word.area));
        let left = areas().map(|area| area.left).fold(f32::MAX, f32::min);
        let right = areas().map(|area| area.right).fold(left, f32::max);
        let area = Mark::area([left, right], [baseline - 1.35 * height, baseline + 0.45 * height]);
        let breadth = at_share(letters.clone().map(Mark::width), 0.5) / height;
        let is_level = foot(0.9) - foot(0.1) < 0.5 * height;
        Self { words, baseline, height, breadth, area, is_level }
    }

    fn of_words(words: Vec<Word>, sheet: &Sheet) -> Self {
        let within = |word: &Word| sheet.marks.within(word.area).copied();
        let mut marks: Vec<Mark> = words.iter().flat_map(within).collect();
        if marks.is_empty() {
            marks = words.iter().map(|word| word.area).collect();
        }
        Self::of_marks(words, &marks)
    }

    /// The marks of a letter's size that stand on this line between `left` and `right`.
    pub fn marks_between<'a>(&self, chart: &'a Chart, left: f32, right: f32) -> Vec<&'a Mark> {
        let middle = [0.8, 0.2].map(|share| self.baseline - share * self.height);
        let is_letter = |mark: &&Mark| (0.6..1.5).contains(&(mark.height() / self.height));
        chart.within(Mark::area([left, right], middle)).filter(is_letter).collect()
    }
}

/// The marks that no word accounts for.
pub fn unread(lines: &[Line], chart: &Chart) -> Chart {
    chart.outside(lines.iter().flat_map(|line| &line.words).map(|word| word.area.grown(2.0, 2.0)))
}

/// Tesseract leaves out a line whose type is much larger than the rest. It comes without words.
pub fn lines_of(read: Vec<Vec<Word>>, sheet: &Sheet) -> Vec<Line> {
    let mut lines: Vec<Line> = read.into_iter().map(|words| Line::of_words(words, sheet)).collect();
    let marks = unread(&lines, &sheet.marks);
    let mut claimed = Vec::new();
    for line in &mut lines {
        for mark in line.marks_between(&marks, 0.0, sheet.ink.width as f32) {
            line.area.left = line.area.left.min(mark.left);
            line.area.right = line.area.right.max(mark.right);
            claimed.push(*mark);
        }
    }
    lines.extend(rows_among(&marks.outside(claimed.into_iter()), sheet.ink.width as f32));
    without_dots(lines)
}

/// The dots of large type are as large as other letters, and are read as a line of letters.
fn without_dots(mut lines: Vec<Line>) -> Vec<Line> {
    let mut tallest: Vec<(f32, Mark)> = lines.iter().map(|line| (line.height, line.area)).collect();
    tallest.sort_by(|a, b| b.0.total_cmp(&a.0));
    tallest.truncate(MAX_UNREAD_ROWS);
    lines.retain(|line| {
        let larger = || tallest.iter().take_while(|(height, _)| 0.4 * height > line.height);
        let is_dot = |word: &Word| {
            word.letter_count() <= 1 && larger().any(|(_, area)| area.holds(word.area.centre()))
        };
        line.words.is_empty() || !line.words.iter().all(is_dot)
    });
    lines
}

/// The tallest first. A row has at least two marks side by side.
fn rows_among(marks: &Chart, page_width: f32) -> Vec<Line> {
    let is_letter = |mark: &&Mark| {
        mark.height() >= MIN_LETTER_PIXELS && (0.25..1.5).contains(&(mark.width() / mark.height()))
    };
    let mut seeds: Vec<&Mark> = marks.marks.iter().filter(is_letter).collect();
    seeds.sort_by(|a, b| b.height().total_cmp(&a.height()));
    let mut rows: Vec<Line> = Vec::new();
    for seed in seeds.into_iter().take(MAX_SEEDS) {
        let is_free = |mark: &Mark| !rows.iter().any(|row| row.area.holds(mark.centre()));
        if rows.len() >= MAX_UNREAD_ROWS || !is_free(seed) {
            continue;
        }
        let band = Line::of_marks(Vec::new(), &[*seed]);
        let beside = band.marks_between(marks, seed.left - band.height, seed.right + band.height);
        if beside.len() >= 2 {
            let row = band.marks_between(marks, 0.0, page_width).into_iter().copied();
            let mut row: Vec<Mark> = row.filter(is_free).collect();
            row.sort_by(|a, b| a.left.total_cmp(&b.left));
            // Other print may stand in a wide gap.
            let phrases = row.chunk_by(|a, b| b.left - a.right < 2.0 * band.height);
            rows.extend(phrases.map(|marks| Line::of_marks(Vec::new(), marks)));
        }
    }
    rows
}
