//! Mends the slips that Tesseract makes in numbers, and doubts a number that it read in part.

use super::lines::Line;
use super::words::Word;
use crate::scan::{Chart, Mark, Plane};

/// Out of 100: the most that a word scores with a mended digit, a point that was not read, or
/// unread ink in it or beside it.
const MENDED_SCORE: f32 = 75.0;
const GUESSED_SCORE: f32 = 60.0;
const PARTIAL_SCORE: f32 = 10.0;
/// A worn decimal point may be as faint as this.
const POINT_LEVEL: u8 = 48;
/// These stand beside a whole number as words of their own.
const SIGNS: &[char] = &['-', '/', '&', '%', '@', '+', '=', ':', '*', 'x', '$', '€', '£', '(', ')'];
const CURRENCY_SIGNS: &[char] = &['$', '€', '£', '¥'];

fn is_digit(c: char) -> bool {
    c.is_ascii_digit()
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
        let is_money =
            whole.strip_prefix(CURRENCY_SIGNS).is_some_and(|it| it.starts_with(is_digit))
                && word.area.left - before.area.right < 0.8 * line.height;
        let is_pointed = || {
            points > 0
                || is_in_column
                || is_money
                || has_point(line, ink, before.area.right, word.area.left)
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

/// On a page of amounts, a line that ends like `Total 64 13` has probably lost its point.
pub fn doubt_pointless_amount(line: &mut Line, amount_ends: &[f32]) {
    let is_number = |word: &Word| word.text.chars().all(is_digit);
    if let [.., label, whole, cents] = &mut line.words[..]
        && amount_ends.len() >= 2
        && !label.has_digit()
        && is_number(whole)
        && is_number(cents)
        && cents.text.len() == 2
        && cents.area.left - whole.area.right < 1.5 * line.height
    {
        whole.score = whole.score.min(PARTIAL_SCORE);
        cents.score = cents.score.min(PARTIAL_SCORE);
    }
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
    if (is_amount || (is_date && letters < digits)) && (1..=digits).contains(&letters) {
        word.text = format!("{sign}{mended}");
        word.score = word.score.min(MENDED_SCORE);
    }
}

/// A number is in doubt if it has more figures on the page than in the reading, or if a
/// doubtful scrap beside it may be the rest of it.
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
    for at in 1..words.len() {
        let [before, after] = [&words[at - 1], &words[at]];
        let is_scrap = |word: &Word| {
            let is_short = word.text.chars().count() <= 3 && !word.text.contains(SIGNS);
            is_short && (word.score < MENDED_SCORE || word.letter_count() == 0)
        };
        let is_whole = before.text.ends_with(is_digit) && !before.text.contains(['.', '/', ':']);
        if after.area.left - before.area.right > 1.5 * line.height {
            continue;
        } else if is_whole && is_scrap(after) {
            words[at - 1].score = before.score.min(PARTIAL_SCORE);
        } else if after.text.starts_with(is_digit) && before.has_digit() && is_scrap(before) {
            words[at].score = after.score.min(before.score);
        }
    }
    line.words = words;
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::print::words::SURE_SCORE;

    /// Letters are 10 wide and 20 high, and stand on the row 30.
    fn word(text: &str, left: f32) -> Word {
        let area = Mark::area([left, left + 10.0 * text.len() as f32], [10.0, 30.0]);
        Word { text: text.into(), area, score: 95.0 }
    }

    fn line(words: Vec<Word>) -> Line {
        let area = Mark::area([0.0, 200.0], [0.0, 40.0]);
        Line { words, baseline: 30.0, height: 20.0, breadth: 0.5, area, is_level: true }
    }

    #[test]
    fn letters_become_digits_only_in_an_amount_or_a_date() {
        for (read, meant) in [
            ("$1O.5O", "$10.50"),
            ("l2/O3/2027", "12/03/2027"),
            ("§.90", "5.90"),
            ("S4.20", "S4.20"),
            ("SO-1042", "SO-1042"),
            ("No.12", "No.12"),
            ("I/O/24", "I/O/24"),
        ] {
            let mut word = word(read, 0.0);
            mend_digits(&mut word);
            assert_eq!((word.text.as_str(), word.score < SURE_SCORE), (meant, read != meant));
        }
    }

    #[test]
    fn two_numbers_are_joined_only_by_a_point_or_under_other_amounts() {
        let joined = |first: &str, dot: Option<usize>, ends: &[f32]| {
            let mut ink = Plane { width: 200, height: 40, levels: vec![0; 8_000] };
            dot.into_iter().for_each(|y| ink.row_mut(y)[37] = 90);
            let mut line = line(vec![word(first, 0.0), word("60", 45.0)]);
            join_decimals(&mut line, &ink, ends);
            line.words.iter().map(|word| word.text.as_str()).collect::<Vec<_>>().join(" ")
        };
        assert_eq!(joined("18.", None, &[]), "18.60");
        assert_eq!(joined("418", Some(28), &[]), "418.60");
        assert_eq!(joined("418", None, &[64.0, 66.0]), "418.60");
        assert_eq!(joined("418", Some(18), &[]), "418 60");
        assert_eq!(joined("418", None, &[150.0, 151.0]), "418 60");
    }

    #[test]
    fn a_number_with_figures_that_were_not_read_is_doubted() {
        let figures = [0.0, 10.0, 20.0, 35.0, 45.0].map(|x| Mark::area([x, x + 8.0], [10.0, 30.0]));
        let score = |text: &str, right: f32| {
            let area = Mark::area([0.0, right], [10.0, 30.0]);
            let mut line = line(vec![Word { area, ..word(text, 0.0) }]);
            let marks = Chart::new(figures.to_vec());
            doubt_partial_numbers(&mut line, &marks, &marks.outside([area].into_iter()));
            line.words[0].score
        };
        assert_eq!(score("418.60", 55.0), 95.0);
        assert_eq!([score("418", 30.0), score("418", 55.0)], [PARTIAL_SCORE; 2]);
    }

    #[test]
    fn a_whole_number_is_doubted_beside_a_scrap_but_not_beside_a_word() {
        let score = |next: &str, score: f32| {
            let mut line = line(vec![word("$418", 0.0), Word { score, ..word(next, 48.0) }]);
            doubt_partial_numbers(&mut line, &Chart::default(), &Chart::default());
            line.words[0].score
        };
        assert_eq!([score("a", 50.0), score(">", 90.0)], [PARTIAL_SCORE; 2]);
        assert_eq!([score("due", 95.0), score("yearly", 50.0), score("-", 90.0)], [95.0; 3]);
    }

    #[test]
    fn a_split_number_is_doubted_only_on_a_page_of_amounts() {
        let score = |first: &str, ends: &[f32]| {
            let mut line = line(vec![word(first, 0.0), word("64", 60.0), word("13", 90.0)]);
            doubt_pointless_amount(&mut line, ends);
            line.words[1].score
        };
        assert_eq!(score("Total", &[150.0, 160.0]), PARTIAL_SCORE);
        assert_eq!([score("Total", &[]), score("0171", &[150.0, 160.0])], [95.0; 2]);
    }
}
