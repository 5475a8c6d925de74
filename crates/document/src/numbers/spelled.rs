//! The grammar of a number in words.

use super::numeral::{Form, Numeral};
use crate::cursor::Cursor;
use crate::english::amounts::{
    ADDED_PARTS, AND, CENTURIES, DENOMINATORS, HUNDRED, INDEFINITE_NUMBERS, MILLENNIUM,
    MULTIPLIERS, NUMBER_WORDS, POINT, TENS_WORDS,
};
use crate::english::calendar::ORDINALS;

/// More than a number has of digits read aloud one by one.
const MAX_WORDS: usize = 20;

fn joint(cursor: &mut Cursor) -> Option<char> {
    cursor.one_of(" \u{a0}-‑")
}

/// Before a smaller part: a space, with a comma or "and".
pub fn continuation(cursor: &mut Cursor) -> Option<()> {
    cursor.take(",");
    joint(cursor).or_else(|| cursor.one_of("\n"))?;
    cursor.attempt(|cursor| cursor.phrase(AND).and(cursor.one_of(" \n-")));
    Some(())
}

pub fn below_hundred(cursor: &mut Cursor) -> Option<u32> {
    let small = |cursor: &mut Cursor| cursor.any_phrase(&NUMBER_WORDS).map(|index| index as u32);
    let first = small(cursor).or_else(|| Some(30 + 10 * cursor.any_phrase(&TENS_WORDS)? as u32))?;
    let units = |cursor: &mut Cursor| {
        joint(cursor)?;
        small(cursor).filter(|units| first >= 20 && (1..10).contains(units))
    };
    Some(first + cursor.attempt(units).unwrap_or(0))
}

/// "Nineteen eighty-four" or "two thousand and six".
pub fn year(cursor: &mut Cursor) -> Option<u32> {
    cursor.attempt(|cursor| {
        if let Some(millennium) = cursor.meaning(&[MILLENNIUM]) {
            let rest = cursor.attempt(|cursor| continuation(cursor).and(below_hundred(cursor)));
            return Some(millennium + rest.unwrap_or(0));
        }
        Some(cursor.meaning(&CENTURIES)? + below_hundred(cursor).filter(|year| *year >= 10)?)
    })
}

/// A number up to its first multiplier above a hundred.
pub fn spelled(cursor: &mut Cursor) -> Option<Numeral> {
    let indefinite = |cursor: &mut Cursor| {
        let value = cursor.meaning(&INDEFINITE_NUMBERS)?;
        cursor.sees(|cursor| cursor.space().and(cursor.meaning(&MULTIPLIERS))).then_some(value)
    };
    let mut value = below_hundred(cursor).map(f64::from).or_else(|| cursor.attempt(indefinite))?;
    let hundred = |cursor: &mut Cursor| joint(cursor).and(cursor.phrase(HUNDRED));
    if cursor.attempt(hundred).is_some() {
        let rest = |cursor: &mut Cursor| {
            (!cursor.rest().starts_with(',')).then(|| continuation(cursor))??;
            below_hundred(cursor).filter(|_| !cursor.sees(hundred))
        };
        value = value * 100.0 + f64::from(cursor.attempt(rest).unwrap_or(0));
    }
    value += cursor.attempt(decimals).or_else(|| added_part(cursor)).unwrap_or(0.0);
    value /= cursor.meaning(&DENOMINATORS).unwrap_or(1.0);
    // "Twenty-first" is no twenty, and "nineteen eighty-four" no nineteen.
    let more = |cursor: &mut Cursor| match joint(cursor)? {
        ' ' => below_hundred(cursor).map(drop),
        _ => cursor.any_phrase(&ORDINALS).map(drop).filter(|()| value >= 20.0),
    };
    let is_whole = std::iter::from_fn(|| cursor.attempt(more)).take(MAX_WORDS).count() == 0;
    Some(Numeral { value: is_whole.then_some(value), form: Form::Words, ..Numeral::default() })
}

/// "And a half", or a cheque's "and 50/100".
pub fn added_part(cursor: &mut Cursor) -> Option<f64> {
    cursor.meaning(&ADDED_PARTS).or_else(|| {
        cursor.attempt(|cursor| {
            cursor.spaced(|cursor| cursor.phrase(AND))?;
            let cents = cursor.spaced(|cursor| cursor.digits(2..=2))?;
            cursor.take("/100").map(|()| f64::from(cents) / 100.0)
        })
    })
}

fn decimals(cursor: &mut Cursor) -> Option<f64> {
    cursor.phrase(POINT)?;
    let next = || cursor.attempt(|cursor| cursor.space().and(below_hundred(cursor)));
    let digits: String = std::iter::from_fn(next).take(MAX_WORDS).map(|n| n.to_string()).collect();
    format!(".{digits}").parse().ok()
}
