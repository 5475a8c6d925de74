//! Numbers in the world's spellings.

pub(crate) mod spelled;

use std::ops::Range;

use crate::english::words::{NUMBER_WORDS, SCALE_WORDS, TENS_WORDS};

/// Whether a text's clear cases show that it writes decimals with a comma.
pub fn uses_decimal_comma(text: &str) -> bool {
    let count = |mark: char| {
        let numbers = text
            .split(|c: char| !c.is_ascii_digit() && c != '.' && c != ',')
            .map(|number| number.trim_matches(['.', ',']));
        numbers
            .filter(|number| {
                number
                    .rsplit_once(mark)
                    .is_some_and(|(whole, cents)| cents.len() == 2 && !whole.contains(mark))
            })
            .count()
    };
    count(',') > count('.')
}

const EXACT_DIGITS: usize = 15;

/// The number at `range` of `text`. An accountant's parentheses make it negative.
pub fn read_at(text: &str, range: Range<usize>, decimal_comma: bool) -> Option<f64> {
    let before = &text[..range.start];
    let written = &text[range.clone()];
    let after = &text[range.end..];
    // In "thirty (30) days" or "the deposit ($500) is due" they are only parentheses.
    let stands_alone = after
        .get(1..)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('\n') || rest.starts_with(" |"));
    let has_cents = written
        .rsplit_once(['.', ','])
        .is_some_and(|(_, cents)| cents.trim_end_matches(|c: char| !c.is_ascii_digit()).len() == 2);
    let is_bracketed = before.ends_with('(')
        && after.starts_with(')')
        && has_cents
        && (stands_alone || written.starts_with(|c: char| c.is_ascii_digit()));
    // Who writes the euro sign last groups thousands with a point.
    let decimal_comma = decimal_comma || (written.ends_with('€') && !written.contains(','));
    read(written, decimal_comma).map(|number| if is_bracketed { -number } else { number })
}

/// `decimal_comma` settles `1.150` and `1,150`, which nothing in them does.
pub fn read(written: &str, decimal_comma: bool) -> Option<f64> {
    let written = written.trim().to_lowercase();
    let Some(start) = written.find(|c: char| c.is_ascii_digit()) else { return spelled(&written) };
    let end = written.rfind(|c: char| c.is_ascii_digit())? + 1;
    let before = &written[..start];
    let after = &written[end..];
    // A spreadsheet saves very large and very small numbers with an exponent.
    if written[start..end].contains('e')
        && let Ok(number) = written[start..end].replace(',', ".").parse::<f64>()
    {
        let sign = if before.contains(['-', '−']) { -1.0 } else { 1.0 };
        return Some(sign * number).filter(|number| number.is_finite());
    }
    let digits: String = written[start..end]
        .chars()
        .filter(|c| !c.is_whitespace() && !matches!(c, '\'' | '’'))
        .collect();
    let plain = match digits.rfind(['.', ',']).map(|at| (at, digits.as_bytes()[at] as char)) {
        _ if before.ends_with('.') && !before.contains(char::is_alphabetic) => {
            format!("0.{digits}")
        }
        Some((at, mark))
            if is_decimal_mark(&digits[..at], mark, digits.len() - at - 1, decimal_comma) =>
        {
            format!("{}.{}", digits[..at].replace(['.', ','], ""), &digits[at + 1..])
        }
        // Thousands come in threes, so "1.2.3" is no number.
        Some((at, _)) if digits.len() - at != 4 => return None,
        _ => digits.replace(['.', ','], ""),
    };
    // A longer number would lose its last digits.
    if plain.trim_start_matches('0').split('.').next()?.len() > EXACT_DIGITS {
        return None;
    }
    let exponent = match after.trim_start().split(|c: char| !c.is_alphabetic()).next() {
        Some("k" | "thousand") => 3,
        Some("million") => 6,
        Some("m") if before.contains(['$', '€', '£']) => 6,
        Some("bn" | "billion") => 9,
        _ => 0,
    };
    // The hyphen of "twenty-four (24)" is no sign.
    let has_sign =
        before.contains(['-', '−']) && spelled(before.trim_end_matches([' ', '('])).is_none();
    let is_negative = has_sign || (before.starts_with('(') && after.ends_with(')'));
    let number: f64 =
        format!("{plain}e{exponent}").parse().ok().filter(|number: &f64| number.is_finite())?;
    Some(if is_negative { -number } else { number })
}

fn is_decimal_mark(whole: &str, mark: char, decimals: usize, decimal_comma: bool) -> bool {
    if whole.contains(mark) {
        return false;
    }
    let could_be_thousands = decimals == 3 && (1..=3).contains(&whole.len()) && whole != "0";
    !could_be_thousands || (mark == ',') == decimal_comma
}

fn spelled(written: &str) -> Option<f64> {
    let value = |word: &str| {
        let small = NUMBER_WORDS.iter().position(|known| *known == word);
        small.or(TENS_WORDS.iter().position(|known| *known == word).map(|index| 30 + 10 * index))
    };
    let mut words = written.split([' ', '-']).filter(|word| *word != "and");
    let mut total = 0.0;
    let mut group = value(words.next()?)? as f64;
    for word in words {
        match (value(word), SCALE_WORDS.iter().find(|(scale, _)| *scale == word)) {
            (Some(small), _) => group += small as f64,
            (_, Some(("hundred", scale))) => group *= scale,
            (_, Some((_, scale))) => (total, group) = (total + group * scale, 0.0),
            _ => break,
        }
    }
    Some(total + group).filter(|number| number.is_finite())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worlds_spellings_read_correctly() {
        for written in [
            "1,150.00", "1.150,00", "1 150,00", "CHF 1'150.00", "£1,150", "1150", "1.15k",
            "Rs. 1,150",
        ] {
            assert_eq!(read(written, false), Some(1_150.0), "{written}");
        }
        for (written, number) in [
            ("(12.50)", -12.5),
            ("-3", -3.0),
            ("1.20E+12", 1.2e12),
            ("-1,00E-05", -0.000_01),
            ("-$4", -4.0),
            ("0,125", 0.125),
            ("1,50,000", 150_000.0),
            ("twenty-four months", 24.0),
            ("two million five hundred and six thousand", 2_506_000.0),
            ("twenty-four (24) months", 24.0),
        ] {
            assert_eq!(read(written, false), Some(number), "{written}");
        }
        assert_eq!([false, true].map(|comma| read("1.150", comma)), [Some(1.15), Some(1_150.0)]);
        assert_eq!([read("1.2.3", false), read("none", false), read("3 or 4", false)], [None; 3]);
    }

    #[test]
    fn parentheses_are_a_sign_only_around_an_amount() {
        assert_eq!(read_at("Credit (12.50)", 8..13, false), Some(-12.5));
        assert_eq!(read_at("within (30) days", 8..10, false), Some(30.0));
    }
}
