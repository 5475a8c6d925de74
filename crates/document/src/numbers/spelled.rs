//! Numbers in words.

use crate::cursor::Cursor;
use crate::english::words::{NUMBER_WORDS, TENS_WORDS};

pub fn below_hundred(cursor: &mut Cursor) -> Option<u32> {
    let small = |cursor: &mut Cursor| cursor.any_phrase(&NUMBER_WORDS).map(|index| index as u32);
    let first = small(cursor).or_else(|| Some(30 + 10 * cursor.any_phrase(&TENS_WORDS)? as u32))?;
    let units = |cursor: &mut Cursor| {
        cursor.one_of(" -‑")?;
        small(cursor).filter(|units| first >= 20 && (1..10).contains(units))
    };
    Some(first + cursor.attempt(units).unwrap_or(0))
}

/// "Nineteen eighty-four" or "two thousand and six".
pub fn year(cursor: &mut Cursor) -> Option<u32> {
    cursor.attempt(|cursor| {
        if cursor.phrase("two thousand").is_some() {
            let rest = cursor.attempt(|c| c.any_phrase(&[" and ", " "]).and(below_hundred(c)));
            return Some(2000 + rest.unwrap_or(0));
        }
        let century = cursor.meaning(&[("nineteen ", 1900), ("twenty ", 2000)])?;
        Some(century + below_hundred(cursor).filter(|year| *year >= 10)?)
    })
}
