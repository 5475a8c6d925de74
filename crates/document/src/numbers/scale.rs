//! Multipliers, and the letters that only look like them.

use super::currency::{self, Currency};
use super::numeral::{Form, Numeral, numeral};
use super::spelled::{added_part, continuation, spelled};
use crate::cursor::Cursor;
use crate::english::amounts::{
    MONEY_MULTIPLIERS, MULTIPLIERS, NEAR_METRE, NEAR_MILLION, NEAR_NO_THOUSAND, RUPEES,
};
use crate::is_among;

/// More than any number has, from trillions down.
const MAX_PARTS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scale {
    Times(f64),
    /// The letters belong to the number, but what they do to it is not known.
    Unknown,
}

/// The multiplier after a numeral that began at `start`.
pub fn scale(
    cursor: &mut Cursor,
    start: Cursor,
    numeral: &Numeral,
    currency: Option<Currency>,
) -> Option<Scale> {
    words(cursor).map(Scale::Times).or_else(|| {
        (numeral.form == Form::Plain).then_some(())?;
        cursor.attempt(|cursor| letters(cursor, start, numeral, currency))
    })
}

/// "Million", or "lakh crore".
fn words(cursor: &mut Cursor) -> Option<f64> {
    let word = |cursor: &mut Cursor, above: f64| {
        cursor.attempt(|cursor| {
            let is_wrapped = cursor.space().or_else(|| cursor.one_of("-\n")) == Some('\n');
            let is_lowercase = cursor.rest().starts_with(char::is_lowercase);
            // Minnesota is no million.
            let is_state = cursor.rest().starts_with("MN") && cursor.before().ends_with(' ');
            let factor = cursor.meaning(&MULTIPLIERS)?;
            (factor > above && !is_state && (is_lowercase || !is_wrapped)).then_some(factor)
        })
    };
    let first = word(cursor, 0.0)?;
    Some(first * word(cursor, first).unwrap_or(1.0))
}

/// What follows the first multiplier of "two million five hundred" or "2 lakh 50 thousand".
pub fn smaller_parts(cursor: &mut Cursor, first: &Numeral, mut above: f64) -> f64 {
    let is_in_words = first.form == Form::Words;
    let mut sum = 0.0;
    for _ in 0..MAX_PARTS {
        let part = |cursor: &mut Cursor| {
            let is_ideographic = cursor.sees(Cursor::digit);
            let count = match is_in_words {
                true => continuation(cursor).and_then(|()| spelled(cursor)),
                false => cursor.spaced(numeral),
            };
            let factor = words(cursor).or((is_in_words || is_ideographic).then_some(1.0))?;
            Some((count?.value? * factor, factor)).filter(|(part, _)| *part < above)
        };
        let Some((part, factor)) = cursor.attempt(part) else { break };
        (sum, above) = (sum + part, factor);
    }
    sum + if is_in_words { added_part(cursor).unwrap_or(0.0) } else { 0.0 }
}

fn letters(
    cursor: &mut Cursor,
    start: Cursor,
    numeral: &Numeral,
    currency: Option<Currency>,
) -> Option<Scale> {
    let is_spaced = cursor.space().is_some();
    let letters = cursor.word(5)?;
    // "T-shirt", "B&B" and "m²" only begin like one.
    let runs_on = cursor.sees(|cursor| {
        cursor
            .one_of("&'’")
            .or_else(|| cursor.one_of("-").filter(|_| is_spaced))
            .and(cursor.word(30))
    });
    (cursor.is_at_word_end() && !runs_on && !cursor.rest().starts_with(['²', '³'])).then_some(())?;
    let after = |cursor: &mut Cursor| {
        currency::sign_or_code(cursor)
            .map(|written| written.currency)
            .or_else(|| currency::name(cursor))
    };
    let priced_next =
        cursor.sees(|c| c.spaced(currency::sign_or_code).and(c.spaced(Cursor::digit)));
    let currency = currency.or_else(|| { *cursor }.spaced(after).filter(|_| !priced_next));
    let is_near = |words: &[&str]| {
        start
            .words_before()
            .take(3)
            .chain(cursor.words_after().take(2))
            .any(|it| is_among(it, words))
    };
    match currency {
        Some(currency) => of_money(letters, is_spaced, numeral, currency, *cursor),
        None => of_count(letters, is_spaced, numeral, is_near),
    }
}

/// A till prints a letter for the rate of tax after a price, and a bank "Cr" after a credit.
fn of_money(
    letters: &str,
    is_spaced: bool,
    numeral: &Numeral,
    currency: Currency,
    after: Cursor,
) -> Option<Scale> {
    let has_cents = numeral.decimals == 2;
    let is_round = has_cents && numeral.value?.fract() == 0.0;
    let is_rupees = currency.agrees_with(Currency(RUPEES));
    let factor = match letters {
        _ if is_round && is_spaced => return None,
        "k" | "K" => 1e3,
        "m" | "M" | "mm" | "MM" => 1e6,
        "b" | "B" if !(has_cents && is_spaced) => 1e9,
        "T" if !has_cents && !is_spaced => 1e12,
        "T" if !is_spaced && !is_round && numeral.is_below(10.0) => return Some(Scale::Unknown),
        "L" if is_rupees => 1e5,
        "cr" | "Cr" if is_rupees && (!has_cents || numeral.is_below(100.0)) => 1e7,
        "cr" | "Cr" if is_rupees && numeral.is_below(1e3) => return Some(Scale::Unknown),
        "grand" if !after.is_at_cell_end() && has_cents => return None,
        _ => MONEY_MULTIPLIERS.iter().find(|(word, _)| *word == letters)?.1,
    };
    Some(Scale::Times(factor))
}

fn of_count(
    letters: &str,
    is_spaced: bool,
    numeral: &Numeral,
    is_near: impl Fn(&[&str]) -> bool,
) -> Option<Scale> {
    let factor = match letters {
        "m" | "M" | "MM" if is_near(&NEAR_METRE) => return None,
        "m" | "M" | "MM" if is_near(&NEAR_MILLION) => 1e6,
        "B" | "b" if is_near(&NEAR_MILLION) && numeral.decimals != 2 => 1e9,
        "cr" | "Cr" if numeral.decimals == 1 => 1e7,
        "k" | "K" if is_spaced && (letters == "k" || is_near(&NEAR_MILLION)) => 1e3,
        _ if let Some((_, factor)) = MONEY_MULTIPLIERS.iter().find(|it| it.0 == letters) => {
            return Some(if is_near(&NEAR_MILLION) {
                Scale::Times(*factor)
            } else {
                Scale::Unknown
            });
        }
        _ if is_spaced => return None,
        // A colour's temperature is in kelvins.
        "K" if !numeral.is_below(1e3) && !numeral.is_grouped => return None,
        "k" | "K" if is_near(&NEAR_NO_THOUSAND) || numeral.value == Some(401.0) => {
            return Some(Scale::Unknown);
        }
        "k" | "K" => 1e3,
        "M" => 1e6,
        "B" if numeral.decimals == 1 => 1e9,
        "B" | "b" if numeral.decimals != 2 => return Some(Scale::Unknown),
        "m" => return Some(Scale::Unknown),
        _ => return None,
    };
    Some(Scale::Times(factor))
}
