//! From a sheet to its text: a first reading, a second look at what is doubtful, and the mending.

use super::bands::read_lines;
use super::lines::{Line, lines_of, unread};
use super::second_look::SecondLook;
use super::words::{SURE_SCORE, Word};
use super::{OcrError, debris, slips};
use crate::scan::Sheet;
use crate::typeset::{self, Printed};

/// Thermal and worn print reads better when it is made heavier: ink of this level is black.
const BLACK_LEVEL: u8 = 150;
/// Print that is the right way up has at least this share of its letters in clear words.
const UPRIGHT_SHARE: f32 = 0.3;
/// This many more may be clear by chance, which tells in a short text.
const CHANCE_LETTERS: f32 = 30.0;
/// A word that scores 0 may yet be right.
const LEAST_CONFIDENCE: f32 = 0.2;
/// Stands for a row of print that could not be read.
const UNREADABLE: char = char::REPLACEMENT_CHARACTER;
/// A row of fewer letters than this may be a logo or a smudge.
const MIN_UNREADABLE_LETTERS: usize = 3;
/// Type is this much larger than its capitals.
const SIZE_HEIGHTS: f32 = 1.35;
/// A word takes up this much more room than its ink, on either side.
const BEARING_HEIGHTS: f32 = 0.15;

/// What Tesseract made of a sheet, which may have been turned for it.
pub struct Reading {
    lines: Vec<Vec<Word>>,
    turned: Option<Sheet>,
}

impl Reading {
    /// The pixels cannot always tell which way up capitals are, and then the reading does.
    pub async fn of(sheet: &Sheet) -> Result<Self, OcrError> {
        let black = if sheet.has_lettering() { BLACK_LEVEL } else { u8::MAX };
        let first = Self { lines: read_lines(&sheet.ink, black).await?, turned: None };
        let letters: usize = first.lines.iter().flatten().map(Word::letter_count).sum();
        let letters = letters as f32;
        let enough = UPRIGHT_SHARE * letters + (0.5 * letters).min(CHANCE_LETTERS);
        if !sheet.has_lettering() || first.clear_letters() as f32 > enough {
            return Ok(first);
        }
        let turned = sheet.upside_down();
        let second = Self { lines: read_lines(&turned.ink, black).await?, turned: Some(turned) };
        Ok(if second.clear_letters() > first.clear_letters() { second } else { first })
    }

    pub fn clear_words(&self) -> impl Iterator<Item = &Word> {
        self.lines.iter().flatten().filter(|word| word.is_clear())
    }

    fn clear_letters(&self) -> usize {
        self.clear_words().map(Word::letter_count).sum()
    }

    /// `sheet` is the one that was read.
    pub async fn finish(self, sheet: &Sheet) -> Result<Printed, OcrError> {
        let sheet = self.turned.as_ref().unwrap_or(sheet);
        let mut lines = lines_of(self.lines, sheet);
        debris::clear_surroundings(&mut lines);
        if let Some(look) = SecondLook::new(&lines, sheet) {
            let read = read_lines(&look.proof(&lines, sheet), u8::MAX).await?;
            look.settle(&mut lines, read.into_iter().flatten());
        }
        Ok(printed(lines, sheet))
    }
}

fn printed(mut lines: Vec<Line>, sheet: &Sheet) -> Printed {
    debris::clear_specks(&mut lines, sheet);
    let amount_ends = slips::amount_ends(&lines);
    let unread = unread(&lines, &sheet.marks);
    let mut placed = Vec::new();
    for mut line in lines {
        slips::join_decimals(&mut line, &sheet.ink, &amount_ends);
        slips::doubt_pointless_amount(&mut line, &amount_ends);
        line.words.iter_mut().for_each(slips::mend_digits);
        slips::doubt_partial_numbers(&mut line, &sheet.marks, &unread);
        let letters = line.marks_between(&sheet.letters, line.area.left, line.area.right).len();
        if letters < MIN_UNREADABLE_LETTERS && !line.words.iter().any(debris::may_be_print) {
            continue;
        }
        if line.words.is_empty() {
            line.words.push(Word { text: UNREADABLE.into(), area: line.area, score: 0.0 });
        }
        placed.extend(line.words.into_iter().map(|word| typeset::Word {
            confidence: confidence_of(&word),
            left: word.area.left - BEARING_HEIGHTS * line.height,
            right: word.area.right + BEARING_HEIGHTS * line.height,
            text: word.text,
            baseline: line.baseline,
            size: SIZE_HEIGHTS * line.height,
        }));
    }
    Printed::typeset(placed)
}

fn confidence_of(word: &Word) -> f32 {
    match word.score / SURE_SCORE {
        1.0.. => 1.0,
        share => LEAST_CONFIDENCE + (0.9 - LEAST_CONFIDENCE) * share.max(0.0),
    }
}
