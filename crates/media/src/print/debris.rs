//! Leaves out what Tesseract makes of things that are not print.

use super::lines::{Line, MIN_LETTER_PIXELS};
use super::words::{CLEAR_SCORE, SURE_SCORE, Word};
use crate::scan::{Mark, Sheet};

/// What Tesseract makes of specks and of the remains of a rule.
const STRAY_STROKES: &[char] = &['|', '\\', '_', '~', '‘', '“', '^', '¦'];
const SPECKS: &[char] = &['«', '»', '°', '©', '®', '’', '”', '\'', '"', '=', ';', ',', '!', '—'];
/// With this many guesses to the sides of the print, the page lies on a textured ground.
const TEXTURE_WORDS: usize = 15;
/// Out of 100. A word that scores less is a guess.
const GUESS_SCORE: f32 = 50.0;

/// The area around the words that are surely print.
fn body_of(lines: &[Line], least_letters: usize) -> Option<Mark> {
    let is_print = |word: &&Word| word.is_clear() && word.letter_count() >= least_letters;
    let words = lines.iter().flat_map(|line| &line.words).filter(is_print);
    words.map(|word| word.area).reduce(|a, b| a.joined(&b))
}

fn is_aside(area: Mark, body: Mark) -> bool {
    area.right < body.left || area.left > body.right
}

/// The grain of a desk around the page. A number that was fairly read stays, wherever it is.
pub fn clear_surroundings(lines: &mut Vec<Line>) {
    let Some(body) = body_of(lines, 4) else { return };
    let is_guess = |word: &&Word| word.score < GUESS_SCORE && !word.has_digit();
    let guesses = lines.iter().flat_map(|line| &line.words).filter(is_guess);
    if guesses.filter(|word| is_aside(word.area, body)).count() < TEXTURE_WORDS {
        return;
    }
    lines.retain_mut(|line| {
        let is_near = |area: Mark| body.grown(2.0 * line.height, line.height).holds(area.centre());
        let was_unread = line.words.is_empty();
        line.words.retain(|word| {
            let is_number = word.digit_count() >= 3 && word.score >= GUESS_SCORE;
            is_near(word.area) || is_number || (word.is_clear() && word.score >= SURE_SCORE)
        });
        let Some(read) = line.words.iter().map(|word| word.area).reduce(|a, b| a.joined(&b)) else {
            return was_unread && is_near(line.area);
        };
        line.area.left = line.area.left.max(read.left.min(body.left));
        line.area.right = line.area.right.min(read.right.max(body.right));
        true
    });
}

/// Doubtful signs that mean nothing alone, and scraps from the paper's grain and edges.
pub fn clear_specks(lines: &mut [Line], sheet: &Sheet) {
    let body = body_of(lines, 0);
    let is_speck = |c: char| STRAY_STROKES.contains(&c) || SPECKS.contains(&c);
    let has_letter = |word: &Word| {
        let is_tall = |mark: &Mark| mark.height() >= MIN_LETTER_PIXELS;
        !sheet.has_lettering() || sheet.marks.within(word.area).any(is_tall)
    };
    for line in lines {
        line.words.retain_mut(|word| {
            let is_doubtful = word.score < SURE_SCORE;
            if is_doubtful {
                word.text = word.text.trim_matches(STRAY_STROKES).to_owned();
            }
            let reach = word.area.grown(0.8 * line.height, 0.0);
            let is_in_margin = body.is_some_and(|body| is_aside(reach, body));
            if word.text.chars().all(is_speck) {
                return !is_doubtful && !is_in_margin;
            }
            let is_scrap =
                word.letter_count() <= 2 && !word.has_digit() && word.score < CLEAR_SCORE;
            let is_grain = || word.letter_count() > 0 && !has_letter(word);
            !(is_scrap && (is_in_margin || is_grain()))
        });
    }
}

/// Where the ink forms no row of letters, Tesseract's guesses are mostly at creases and smudges.
pub fn may_be_print(word: &Word) -> bool {
    let digits = word.digit_count();
    match word.letter_count() {
        0 => false,
        1 if digits == 0 => word.score >= SURE_SCORE,
        2 if digits == 0 => word.score >= CLEAR_SCORE,
        _ => word.score >= GUESS_SCORE || digits >= 2,
    }
}
