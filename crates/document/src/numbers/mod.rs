//! Numbers, money, shares and quantities in the world's spellings: found whole, and read, by one
//! grammar. What is only partly understood is found, but has no value.

mod amount;
mod brackets;
mod currency;
mod numeral;
mod scale;
mod sign;
pub(crate) mod spelled;
mod units;

use std::ops::Range;

use self::amount::{Parts, amount};
pub use self::currency::{Currency, currencies};
use self::numeral::{EXACT_DIGITS, Form, Numeral, numeral};
use self::scale::Scale;
pub use self::units::Measure;
use crate::cursor::{Cursor, DASHES, is_letter, scan};
use crate::english::calendar::UNTIL;
use crate::{Kind, is_among};

/// More than one end of a range takes, with what joins it to the other.
const MAX_END_BYTES: usize = 48;
/// Few enough that a third of an hour is exactly twenty minutes.
const MEASURE_DIGITS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Amount {
    pub kind: Kind,
    /// `None` if no one number is its value, as for "5 ft 11 in", or if that is not known.
    pub number: Option<f64>,
    pub currency: Option<Currency>,
    pub measure: Option<Measure>,
}

/// How sure its spelling makes it that an amount is one, and not a part of a phone's number or of
/// an identifier.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Clarity {
    Marked,
    Measured,
    Bare,
}

pub(crate) fn find(text: &str, range: Range<usize>) -> Vec<(Clarity, Kind, Range<usize>)> {
    let found = scan(&text[..range.end], range, amount).into_iter();
    found.map(|(range, parts)| (clarity(text, &range, &parts), parts.kind(), range)).collect()
}

fn clarity(text: &str, range: &Range<usize>, parts: &Parts) -> Clarity {
    let (start, end) = (Cursor::new(text, range.start), Cursor::new(text, range.end));
    let joined = start.before().strip_suffix(['-', '/', '_']).unwrap_or_default();
    let follows_code = start.sees(Cursor::digit) && last_word(joined).starts_with(is_letter);
    let is_joined = joined.ends_with(char::is_alphanumeric)
        || !end.is_at_word_end()
        || end.sees(|end| end.one_of("-/_").filter(|_| !end.is_at_word_end()));
    let numeral = &parts.numeral;
    let is_unlike_code =
        matches!(numeral.form, Form::Exponent | Form::Fraction) || parts.is_ledger_form;
    let is_multiplied = matches!(parts.scale, Some(Scale::Times(_))) && end.is_at_word_end();
    match parts.kind() {
        _ if follows_code && !numeral.has_mark() => Clarity::Bare,
        Kind::Money | Kind::Percent => Clarity::Marked,
        _ if !is_joined && is_unlike_phone(start, &text[range.clone()], numeral) => Clarity::Marked,
        Kind::Quantity => Clarity::Measured,
        _ if is_multiplied || (is_unlike_code && !is_joined) => Clarity::Measured,
        _ => Clarity::Bare,
    }
}

/// A phone's number may have a point before its last four digits, or after its country's code.
fn is_unlike_phone(start: Cursor, written: &str, numeral: &Numeral) -> bool {
    let has_plus = written.starts_with('+');
    let is_round = numeral.is_grouped && written.ends_with("000") && !has_plus;
    match numeral.shows_decimal_comma {
        Some(_) => numeral.decimals != 4 && !(has_plus && numeral.decimals > 2),
        None => is_round && !start.is_after_more(" "),
    }
}

/// What `text` has since its last space, within a bound.
fn last_word(text: &str) -> &str {
    let near = &text[text.ceil_char_boundary(text.len().saturating_sub(MAX_END_BYTES))..];
    near.rsplit(char::is_whitespace).next().unwrap_or_default()
}

/// Whether a text's clear cases show that it writes decimals with a comma.
pub fn uses_decimal_comma(text: &str) -> bool {
    // Cents and groups outweigh measures. A bare "1,2" may be a list, and "3.1" a section.
    let (mut by_amounts, mut by_measures) = (0_isize, 0_isize);
    for (range, numeral) in scan(text, 0..text.len(), numeral) {
        let Some(is_comma) = numeral.shows_decimal_comma else { continue };
        let vote = if is_comma { 1 } else { -1 };
        if numeral.decimals == 2 || numeral.is_grouped {
            by_amounts += vote;
        } else if amount_at(text, range, false).is_some_and(|it| it.kind != Kind::Number) {
            by_measures += vote;
        }
    }
    (by_amounts, by_measures) > (0, 0)
}

/// The amount that `range` touches, read whole. `None` if it touches none, or several that differ.
/// `decimal_comma` settles `1.150` and `1,150`, which nothing in them does.
pub fn amount_at(text: &str, range: Range<usize>, decimal_comma: bool) -> Option<Amount> {
    let word_start = range.start - last_word(text.get(..range.start)?).len();
    let found = scan(text, word_start..range.end, amount).into_iter();
    let mut amounts =
        found.filter(|(whole, _)| whole.end > range.start).map(|(whole, mut parts)| {
            parts.is_negative |= brackets::are_a_sign(text, &whole, &parts);
            settled(&parts, decimal_comma)
        });
    let first = amounts.next()?;
    amounts.all(|other| other.number == first.number).then_some(first)
}

/// The number of [`amount_at`].
pub fn read_at(text: &str, range: Range<usize>, decimal_comma: bool) -> Option<f64> {
    amount_at(text, range, decimal_comma)?.number
}

/// The one number of a cell or a value that stands alone.
pub fn read(written: &str, decimal_comma: bool) -> Option<f64> {
    read_at(written.trim(), 0..written.trim().len(), decimal_comma)
}

fn settled(parts: &Parts, decimal_comma: bool) -> Amount {
    let is = |code| parts.currency.is_some_and(|currency| currency.agrees_with(Currency(code)));
    let ends_in_zero = parts.numeral.read(true).is_some_and(|value| value % 10.0 == 0.0);
    // A price seldom has three decimals, so its currency tells more than its document.
    let decimal_comma = match parts.numeral.open_mark.filter(|_| parts.scale.is_none()) {
        Some('.') if parts.currency.is_some_and(Currency::groups_with_point) => true,
        Some('.') if is("EUR") && (parts.is_currency_last || ends_in_zero) => true,
        Some(',') if is("USD GBP INR JPY") && !parts.is_currency_last => false,
        _ => decimal_comma,
    };
    let figure = parts.numeral.read(decimal_comma);
    let size = match parts.scale {
        None if parts.added == 0.0 => figure,
        None => figure.map(|figure| rounded(figure + parts.added, EXACT_DIGITS)),
        Some(Scale::Times(factor)) => {
            figure.map(|figure| rounded(figure * factor + parts.added, EXACT_DIGITS))
        }
        Some(Scale::Unknown) => None,
    };
    // Adding zero turns a negative zero into a plain one.
    let number = size
        .filter(|size| size.is_finite())
        .map(|size| if parts.is_negative { -size + 0.0 } else { size });
    let measure = parts.unit.zip(number).map(|(unit, number)| Measure {
        size: rounded(number * unit.size, MEASURE_DIGITS),
        ..unit
    });
    let number = number.filter(|_| !parts.is_compound);
    Amount { kind: parts.kind(), number, currency: parts.currency, measure }
}

/// Without the error in its last digits that arithmetic leaves.
fn rounded(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1).parse().unwrap_or(number)
}

/// Ranges such as "$50-70K" or "3 to 5 days", each whole, with the kind of its ends.
pub(crate) fn ranges(text: &str, within: Range<usize>) -> Vec<(Kind, Range<usize>)> {
    let amounts = scan(text, within, amount);
    let joined = |[(start, low), (end, high)]: &[(Range<usize>, Parts); 2]| {
        let mut between = Cursor::new(text, start.end);
        let kind = [low.kind(), high.kind()].into_iter().find(|kind| *kind != Kind::Number)?;
        let are_alike =
            [low.kind(), high.kind()].iter().all(|own| [kind, Kind::Number].contains(own));
        // "Room 2 - $80" is a name and its price.
        let is_priced_name =
            low.currency.is_none() && high.currency.is_some() && !high.is_currency_last;
        let is_rising = settled(low, false).number? < settled(high, false).number?;
        let is_in_longer = Cursor::new(text, start.start).before().ends_with(['-', '/', ':']);
        (between.until().is_some()
            && between.at == end.start
            && are_alike
            && is_rising
            && !is_priced_name
            && !is_in_longer)
            .then_some((kind, start.start..end.end))
    };
    amounts.array_windows().filter_map(joined).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    Low,
    High,
}

/// Which end of a range the amount at `range` is, if it is only that.
pub fn end_of_range(text: &str, range: Range<usize>) -> Option<End> {
    let before = text[..range.start].strip_suffix(' ').unwrap_or(&text[..range.start]);
    let follows_joint =
        before.ends_with(|last| DASHES.contains(last)) || is_among(last_word(before), &UNTIL);
    // Most amounts stand beside no dash, and need no second scan.
    if !follows_joint && !Cursor::new(text, range.end).sees(Cursor::until) {
        return None;
    }
    let around = range.start.saturating_sub(MAX_END_BYTES)..range.end + MAX_END_BYTES;
    let mut wholes = ranges(text, around).into_iter().map(|(_, whole)| whole);
    let whole = wholes.find(|it| *it != range && it.start <= range.start && range.end <= it.end)?;
    Some(if range.end < whole.end { End::Low } else { End::High })
}
