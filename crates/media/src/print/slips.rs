//! Mends the slips that Tesseract makes in numbers, and doubts a number that it read in part.

use super::lines::{Line, MIN_LETTER_PIXELS};
use super::words::{SURE_SCORE, Word};
use crate::scan::{Chart, Mark, Plane, Sheet};

/// Out of 100: the most that a word scores with a mended digit, a point that was not read, or
/// unread ink in it or beside it.
const MENDED_SCORE: f32 = 75.0;
const GUESSED_SCORE: f32 = 60.0;
const PARTIAL_SCORE: f32 = 10.0;
/// A worn decimal point may be as faint as this.
const POINT_LEVEL: u8 = 48;
/// What Tesseract makes of specks and of the remains of a rule.
const STRAY_STROKES: &[char] = &['|', '\\', '_', '~', '‘', '“', '^', '¦'];
const SPECKS: &[char] = &['«', '»', '°', '©', '®', '’', '”', '\'', '"', '=', ';', ',', '!', '—'];
const CURRENCY_SIGNS: &[char] = &['$', '€', '£', '¥'];

fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
}

/// Leaves out the signs that Tesseract doubts and that mean nothing alone, and what it makes of
/// the paper's grain, and of its edges to either side of all that is print.
pub fn clear_debris(lines: &mut [Line], sheet: &Sheet) {
    let is_print = |word: &&Word| word.letter_count() > 2 && word.score >= MENDED_SCORE;
    let body = lines.iter().flat_map(|line| &line.words).filter(is_print);
    let body = body.map(|word| word.area).reduce(|a, b| a.joined(&b));
    let is_speck = |c: char| STRAY_STROKES.contains(&c) || SPECKS.contains(&c);
    let has_letter = |word: &Word| {
        let is_tall = |mark: &Mark| mark.height() >= MIN_LETTER_PIXELS;
        !sheet.has_lettering() || sheet.marks.within(word.area).any(is_tall)
    };
    for line in lines {
        let reach = 0.8 * line.height;
        let is_aside = |word: &Word| {
            let area = word.area.grown(reach, 0.0);
            body.is_some_and(|body| area.right < body.left || area.left > body.right)
        };
        line.words.retain_mut(|word| {
            let is_doubtful = word.score < SURE_SCORE;
            if is_doubtful {
                word.text = word.text.trim_matches(STRAY_STROKES).to_owned();
            }
            let is_scrap =
                word.letter_count() <= 2 && !word.has_digit() && word.score < MENDED_SCORE;
            let is_signs = word.text.chars().all(is_speck);
            let is_grain = is_scrap && word.letter_count() > 0 && !has_letter(word);
            !(is_grain || (is_signs && is_doubtful) || ((is_signs || is_scrap) && is_aside(word)))
        });
    }
}

/// Where each amount with a decimal point ends, from left to right.
pub fn amount_ends(lines: &[Line]) -> Vec<f32> {
    let is_amount = |word: &&Word| {
        matches!(word.text.as_bytes(), [.., b'0'..=b'9', b'.', b'0'..=b'9', b'0'..=b'9'])
    };
    let amounts = lines.iter().flat_map(|line| &line.words).filter(is_amount);
    let mut ends: Vec<f32> = amounts.map(|word| word.area.right).collect();
    ends.sort_by(f32::total_cmp);
    ends
}

/// Print of fixed width leaves so much room around a decimal point that it reads as a space, and a
/// worn point is not read at all. One that has worn away is known by the column of amounts.
pub fn join_decimals(line: &mut Line, ink: &Plane, amount_ends: &[f32]) {
    let mut joined: Vec<Word> = Vec::new();
    for word in std::mem::take(&mut line.words) {
        let Some(before) = joined.last_mut() else {
            joined.push(word);
            continue;
        };
        let whole = before.text.strip_suffix('.').unwrap_or(&before.text);
        let cents = word.text.strip_prefix('.').unwrap_or(&word.text);
        let points = before.text.len() - whole.len() + word.text.len() - cents.len();
        let are_parts = whole.ends_with(is_digit)
            && !whole.contains(['.', '/', ':'])
            && word.area.left - before.area.right < 1.5 * line.height;
        let are_cents = cents.len() == 2 && cents.chars().all(is_digit);
        let ends_before = |slack: f32| {
            amount_ends.partition_point(|end| *end < word.area.right + slack * line.height)
        };
        let is_in_column = ends_before(0.5) - ends_before(-0.5) >= 2
            && whole.trim_start_matches(CURRENCY_SIGNS).chars().all(|c| is_digit(c) || c == ',');
        let is_pointed = || {
            points > 0 || is_in_column || has_point(line, ink, before.area.right, word.area.left)
        };
        if are_parts && (word.text == "." || (are_cents && is_pointed())) {
            let most = if points > 0 { 100.0 } else { GUESSED_SCORE };
            before.text = format!("{whole}.{cents}");
            before.score = before.score.min(word.score).min(most);
            before.area = before.area.joined(&word.area);
        } else {
            joined.push(word);
        }
    }
    line.words = joined;
}

/// Whether a gap has ink at the foot of the line, and none higher up or lower down.
fn has_point(line: &Line, ink: &Plane, left: f32, right: f32) -> bool {
    let has_ink = |heights: [f32; 2]| {
        let rows = heights.map(|share| line.baseline - share * line.height);
        let area = Mark::area([left + 0.12 * line.height, right - 0.12 * line.height], rows);
        let rows = ink.rows().take(area.rows().end).skip(area.rows().start);
        rows.filter_map(|row| row.get(area.columns())).flatten().any(|level| *level >= POINT_LEVEL)
    };
    has_ink([0.25, 0.0]) && !has_ink([0.9, 0.4]) && !has_ink([-0.15, -0.3])
}

/// Letters that look like digits become digits, in what is otherwise an amount or a date.
pub fn mend_digits(word: &mut Word) {
    let number = word.text.trim_start_matches(CURRENCY_SIGNS);
    let sign = &word.text[..word.text.len() - number.len()];
    let digit_for = |(at, c)| match c {
        'O' | 'o' => '0',
        'l' | 'I' => '1',
        // At the start it is as likely a dollar sign.
        'S' if at > 0 || !sign.is_empty() => '5',
        '§' if at > 0 || number[c.len_utf8()..].starts_with('.') => '5',
        _ => c,
    };
    let mended: String = number.char_indices().map(digit_for).collect();
    let lengths = |separator: char| -> Option<Vec<usize>> {
        let length =
            |part: &str| part.chars().all(|c| is_digit(c) || c == ',').then_some(part.len());
        mended.split(separator).map(length).collect()
    };
    let is_amount = matches!(lengths('.').as_deref(), Some([1..=20, 2]));
    let is_date = matches!(lengths('/').as_deref(), Some([1..=2, 1..=2, 2 | 4] | [4, 2, 2]));
    let letters = number.chars().zip(mended.chars()).filter(|(a, b)| a != b).count();
    let digits = number.chars().filter(|c| is_digit(*c)).count();
    if (is_amount || is_date) && (1..=digits).contains(&letters) {
        word.text = format!("{sign}{mended}");
        word.score = word.score.min(MENDED_SCORE);
    }
}

/// A number is in doubt if it has more figures on the page than in the reading.
pub fn doubt_partial_numbers(line: &mut Line, marks: &Chart, unread: &Chart) {
    let mut words = std::mem::take(&mut line.words);
    for word in words.iter_mut().filter(|word| word.has_digit()) {
        let Mark { left, right, .. } = word.area;
        let reach = 1.5 * line.height;
        let is_figure = |mark: &&&Mark| mark.width() >= 0.3 * line.height;
        let figures = line.marks_between(marks, left, right).iter().filter(is_figure).count();
        let written = word.text.chars().filter(|c| !".,:-".contains(*c)).count();
        let is_short = figures > written + word.text.matches('%').count();
        if is_short || !line.marks_between(unread, left - reach, right + reach).is_empty() {
            word.score = word.score.min(PARTIAL_SCORE);
        }
    }
    line.words = words;
}
