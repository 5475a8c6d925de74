//! The grammar of a number in digits, without its sign or its unit.

use crate::cursor::{Cursor, SPACES, digit, is_letter};
use crate::english::amounts::BEFORE_NO_FRACTION;
use crate::is_among;

/// A longer number would lose its last digits.
pub const EXACT_DIGITS: usize = 15;
const POINTS: &str = ".٫·．";
const COMMAS: &str = ",，";
const APOSTROPHES: &str = "'’٬";
const SUPERSCRIPTS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹";
const VULGAR_FRACTIONS: [(char, u32, u32); 9] = [
    ('½', 1, 2),
    ('⅓', 1, 3),
    ('⅔', 2, 3),
    ('¼', 1, 4),
    ('¾', 3, 4),
    ('⅛', 1, 8),
    ('⅜', 3, 8),
    ('⅝', 5, 8),
    ('⅞', 7, 8),
];

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Form {
    #[default]
    Plain,
    Exponent,
    Fraction,
    Words,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Numeral {
    /// As English reads it. `None` if it is no number, as "1.2.3".
    pub value: Option<f64>,
    /// The one mark of "1.150" or "1,150", which may part decimals or thousands.
    pub open_mark: Option<char>,
    /// Whether its marks show a decimal comma or a decimal point, if they show either.
    pub shows_decimal_comma: Option<bool>,
    pub decimals: usize,
    pub is_grouped: bool,
    pub form: Form,
}

impl Numeral {
    pub fn read(&self, decimal_comma: bool) -> Option<f64> {
        self.value.map(|value| match self.open_mark.filter(|_| decimal_comma) {
            Some('.') => (value * 1e3).round(),
            Some(_) => value / 1e3,
            None => value,
        })
    }

    pub fn has_mark(&self) -> bool {
        self.decimals > 0 || self.is_grouped
    }

    pub fn is_below(&self, limit: f64) -> bool {
        self.value.is_some_and(|value| value < limit)
    }
}

/// Digits of any script as ASCII, each run with the mark before it. A space is any mark that can
/// only group.
type Runs = Vec<(char, String)>;

/// Once it has a digit it always succeeds, so that no run of digits is scanned twice.
pub fn numeral(cursor: &mut Cursor) -> Option<Numeral> {
    if let Some(value) = cursor.attempt(|cursor| fraction(cursor, false)) {
        return Some(Numeral { value: Some(value), form: Form::Fraction, ..Numeral::default() });
    }
    let runs = cursor.attempt(runs)?;
    let mut numeral = of_runs(&runs);
    if let Some(power) = cursor.attempt(|cursor| exponent(cursor, &runs)) {
        let mantissa = numeral.read(numeral.open_mark == Some(','));
        let value = mantissa.and_then(|mantissa| format!("{mantissa}e{power}").parse().ok());
        let value = value.filter(|value: &f64| value.is_normal() || mantissa == Some(0.0));
        return Some(Numeral { value, form: Form::Exponent, ..Numeral::default() });
    }
    let mixed = |cursor: &mut Cursor| {
        cursor.one_of(" \u{a0}-");
        fraction(cursor, true).filter(|_| runs.len() == 1)
    };
    if let Some(part) = cursor.attempt(mixed) {
        (numeral.value, numeral.form) = (numeral.value.map(|whole| whole + part), Form::Fraction);
    }
    Some(numeral)
}

fn run(cursor: &mut Cursor) -> Option<String> {
    let digits = std::iter::from_fn(|| char::from_digit(cursor.digit()?, 10));
    Some(digits.collect::<String>()).filter(|run| !run.is_empty())
}

fn runs(cursor: &mut Cursor) -> Option<Runs> {
    let may_group = !cursor.is_after_more(":/");
    let starts_with_point = cursor.rest().starts_with('.');
    let first = if starts_with_point { "0".into() } else { run(cursor)? };
    let may_group = may_group && first.len() <= 3 && !first.starts_with('0');
    let mut runs = vec![(' ', first)];
    while let Some(run) = cursor.attempt(|cursor| spaced_group(cursor, &runs).filter(|_| may_group))
    {
        runs.push((' ', run));
    }
    marked_runs(cursor, &mut runs);
    (!starts_with_point || runs.len() > 1).then_some(runs)
}

fn marked_runs(cursor: &mut Cursor, runs: &mut Runs) {
    let marked = |cursor: &mut Cursor| {
        let mark =
            cursor.one_of(POINTS).map(|_| '.').or_else(|| cursor.one_of(COMMAS).map(|_| ','));
        Some((mark?, run(cursor)?))
    };
    runs.extend(std::iter::from_fn(|| cursor.attempt(marked)));
}

fn spaced_group(cursor: &mut Cursor, runs: &Runs) -> Option<String> {
    let mark = cursor.space().or_else(|| cursor.one_of(APOSTROPHES))?;
    let start = *cursor;
    let group = cursor.digits(3..=3)?;
    let is_other = cursor.is_before_more("/:")
        || cursor.sees(|cursor| cursor.take("-").and(cursor.digits(3..=4)))
        || (runs.len() == 1 && is_price_after_count(start, &runs[0].1));
    (mark != ' ' || group == 0 || !is_other).then(|| format!("{group:03}"))
}

/// In "2 250.00 500.00" the space parts a count from a price. The next number shows it, by being
/// their product. In "2 500ml" it parts a count from a size.
fn is_price_after_count(mut cursor: Cursor, count: &str) -> bool {
    let next = |cursor: &mut Cursor| {
        let mut runs = vec![(' ', run(cursor)?)];
        marked_runs(cursor, &mut runs);
        of_runs(&runs).value
    };
    let price = next(&mut cursor);
    if cursor.rest().starts_with(|next: char| is_letter(next) && next.is_lowercase()) {
        return true;
    }
    let total = cursor.space().and_then(|_| next(&mut cursor));
    let product = price.zip(count.parse::<f64>().ok()).map(|(price, count)| price * count);
    product.zip(total).is_some_and(|(product, total)| (product - total).abs() < 0.01)
}

fn of_runs(runs: &[(char, String)]) -> Numeral {
    let (whole, decimals) = match runs {
        [_, (mark @ ('.' | ','), last)] if last.len() == 3 && leads_groups(&runs[0].1) => {
            let text = format!("{}{}{last}", runs[0].1, if *mark == '.' { "." } else { "" });
            let (value, open_mark) = (text.parse().ok(), Some(*mark));
            return Numeral { value, open_mark, is_grouped: true, ..Numeral::default() };
        }
        [whole @ .., (mark, last)] if *mark != ' ' && whole.iter().all(|run| run.0 != *mark) => {
            (whole, Some((*mark, last.as_str())))
        }
        _ => (runs, None),
    };
    let digits: String = whole.iter().map(|(_, run)| run.as_str()).collect();
    let is_sound = are_groups(whole) && digits.trim_start_matches('0').len() <= EXACT_DIGITS;
    let fraction = decimals.map_or("", |(_, fraction)| fraction);
    let group_mark = whole.get(1).map(|(mark, _)| *mark).filter(|mark| *mark != ' ');
    let shown = decimals.map(|(mark, _)| mark == ',').or(group_mark.map(|mark| mark == '.'));
    Numeral {
        value: format!("{digits}.{fraction}").parse().ok().filter(|_| is_sound),
        shows_decimal_comma: shown.filter(|_| is_sound),
        decimals: fraction.len(),
        is_grouped: whole.len() > 1,
        ..Numeral::default()
    }
}

fn leads_groups(run: &str) -> bool {
    run.len() <= 3 && !run.starts_with('0')
}

/// Thousands come in threes, or in India in twos before the last three.
fn are_groups(runs: &[(char, String)]) -> bool {
    let [(_, first), middle @ .., (mark, last)] = runs else { return true };
    let are_all = |length| middle.iter().all(|run| run.0 == *mark && run.1.len() == length);
    leads_groups(first) && last.len() == 3 && (are_all(3) || (*mark == ',' && are_all(2)))
}

/// The power of "1.5e-3", "1.5 × 10^-3" or "1.5×10⁻³".
fn exponent(cursor: &mut Cursor, runs: &Runs) -> Option<i32> {
    let is_lettered = cursor.one_of("eE").is_some();
    if !is_lettered {
        cursor.spaced(|cursor| cursor.one_of("×x*"))?;
        cursor.spaced(|cursor| cursor.take("10"))?;
    }
    let is_raised = !is_lettered && cursor.take("^").is_none();
    let sign = cursor.one_of(if is_raised { "⁺⁻" } else { "+-−" });
    let power = if is_raised {
        let raised =
            || cursor.one_of(SUPERSCRIPTS).and_then(|c| SUPERSCRIPTS.chars().position(|s| s == c));
        std::iter::from_fn(raised).take(3).reduce(|power, next| power * 10 + next)? as i32
    } else {
        cursor.digits(1..=3)? as i32
    };
    // "12E45" is more often a part's number.
    let is_code = is_lettered && sign.is_none() && runs.len() == 1 && runs[0].1.len() > 1;
    let is_whole = cursor.is_at_word_end() && !cursor.is_before_more("-./");
    (is_whole && !is_code).then_some(if sign.is_some_and(|sign| !"+⁺".contains(sign)) {
        -power
    } else {
        power
    })
}

/// Only the fractions of measures count, since "4/5" is a score and "24/7" no number at all.
fn fraction(cursor: &mut Cursor, is_mixed: bool) -> Option<f64> {
    let next = cursor.rest().chars().next()?;
    if let Some((_, above, below)) = VULGAR_FRACTIONS.iter().find(|(sign, ..)| *sign == next) {
        cursor.at += next.len_utf8();
        return Some(f64::from(*above) / f64::from(*below));
    }
    let start = *cursor;
    let above = cursor.digits(1..=2).filter(|_| digit(next) != Some(0))?;
    cursor.one_of("/⁄")?;
    let below = cursor.digits(1..=2)?;
    let is_usual = below == 3 || ([2, 4, 8, 16, 32, 64].contains(&below) && above % 2 == 1);
    let is_place = !is_mixed
        && start.before().trim_end_matches([':', '.']).ends_with(|c: char| SPACES.contains(c))
        && start.words_before().next().is_some_and(|word| is_among(word, &BEFORE_NO_FRACTION));
    let is_whole = !start.is_after_more("/") && !cursor.is_before_more("/.-");
    (is_usual && above < below && is_whole && !is_place)
        .then(|| f64::from(above) / f64::from(below))
}
