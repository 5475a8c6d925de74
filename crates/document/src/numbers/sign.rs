//! The ways to say that a number is negative, and the dashes that do not say it.

use super::numeral::{Form, Numeral};
use crate::cursor::Cursor;
use crate::english::amounts::{BEFORE_MINUS, MINUS_WORDS};
use crate::is_among;

const MINUSES: &str = "-−–‐‑－";

/// Whether a key's value or a cell starts here.
pub fn is_at_value_start(before: &str) -> bool {
    before.is_empty() || before.ends_with(": ") || before.ends_with("| ")
}

/// A sign before a number or its currency, and whether it is a minus.
pub fn leading(cursor: &mut Cursor) -> Option<bool> {
    cursor.attempt(|cursor| {
        let start = *cursor;
        let before = start.before();
        if cursor.any_phrase(&MINUS_WORDS).is_some() {
            let follows_verb =
                start.words_before().next().is_some_and(|it| is_among(it, &BEFORE_MINUS));
            let subtracts = before.trim_end_matches(' ').ends_with(char::is_numeric);
            return (is_at_value_start(before) || (follows_verb && !subtracts)).then_some(true);
        }
        let sign = cursor.one_of(MINUSES).or_else(|| cursor.one_of("+"))?;
        let joins = before.ends_with(|last: char| {
            !last.is_whitespace() && !"([{:=,;|/\"'“~≈<>*：".contains(last) && !is_ideograph(last)
        });
        // Elsewhere a spaced dash is a bullet or a pause.
        let is_loose = cursor.space().is_some()
            && sign != '−'
            && (before.is_empty() || !is_at_value_start(before));
        (!joins && !is_loose).then_some(sign != '+')
    })
}

fn is_ideograph(character: char) -> bool {
    character.is_alphabetic() && character.len_utf8() >= 3
}

/// A minus between a currency and its number.
pub fn inner(cursor: &mut Cursor) -> Option<char> {
    cursor.one_of(MINUSES)
}

/// The dash of "12,-" or "500/-" stands for no cents, so any mark before it only groups.
pub fn no_cents(cursor: &mut Cursor, numeral: &mut Numeral) -> Option<()> {
    cursor.attempt(|cursor| {
        let mark = cursor.one_of(".,/")?;
        cursor.one_of("-–—=")?;
        cursor.take("-");
        let is_next_sign = cursor.sees(Cursor::digit) || cursor.is_before_more(".$€£");
        ((mark == '/' || numeral.decimals == 0) && !is_next_sign).then_some(())?;
        numeral.value = numeral.read(numeral.open_mark == Some('.'));
        numeral.open_mark = None;
        Some(())
    })
}

/// A ledger's "318.40-" or "318.40 CR", and whether it is a minus. Debits count as positive.
pub fn trailing(
    cursor: &mut Cursor,
    start: Cursor,
    numeral: &Numeral,
    is_money: bool,
) -> Option<bool> {
    (numeral.form == Form::Plain).then_some(())?;
    let minus = |cursor: &mut Cursor| {
        // In a row, a spaced dash is an empty cell.
        let is_spaced = start.before().ends_with(": ") && cursor.space().is_some();
        cursor.one_of("-−").filter(|_| !is_spaced || cursor.is_at_cell_end())?;
        let mut next = cursor.rest().chars();
        let ends_number = match next.next() {
            Some('.' | ',' | ';' | ')') => next.next().is_none_or(char::is_whitespace),
            next => next.is_none_or(char::is_whitespace),
        };
        // "1990-" is a span of years that has not ended.
        let is_year =
            !is_money && !numeral.has_mark() && (1900.0..2100.0).contains(&numeral.value?);
        // "03-" is the start of a phone's number.
        let is_padded = !numeral.has_mark() && start.rest().starts_with('0');
        let is_clear =
            numeral.decimals == 2 || cursor.is_at_cell_end() || !cursor.sees(Cursor::space);
        (ends_number && is_clear && !is_year && !is_padded).then_some(true)
    };
    let side = |cursor: &mut Cursor| {
        let is_capitals = cursor.rest().starts_with("DR");
        let is_credit = cursor.meaning(&[("cr", true), ("dr", false)])?;
        // "Dr" before a name is a doctor.
        let is_title = !is_credit && !is_capitals && !cursor.is_at_cell_end();
        ((is_money || numeral.decimals == 2)
            && cursor.is_at_word_end()
            && !is_title
            && !cursor.is_before_more("-#"))
        .then_some(is_credit)
    };
    cursor.attempt(minus).or_else(|| cursor.spaced(side))
}
