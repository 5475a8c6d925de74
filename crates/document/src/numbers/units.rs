//! Units of measure.

use super::numeral::numeral;
use crate::cursor::Cursor;
use crate::english::amounts::{AND, INCH, UNITS};

/// A quantity in a form that can be compared with one in another unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Measure {
    /// Length, mass or the like.
    pub dimension: &'static str,
    /// In the dimension's own unit.
    pub size: f64,
}

/// One of the unit that follows a number.
pub fn unit(cursor: &mut Cursor) -> Option<Measure> {
    cursor.attempt(|cursor| {
        // "30-day" is a quantity, but "725186-V" a registration.
        cursor.space().or_else(|| {
            cursor.attempt(|c| {
                c.one_of("-").filter(|_| c.sees(|c| c.word(20).filter(|word| word.len() > 1)))
            })
        });
        // Most numbers have no unit, and most spellings fail at their first byte.
        let first = *cursor
            .rest()
            .as_bytes()
            .first()
            .filter(|it| it.is_ascii_alphabetic() || !it.is_ascii())?;
        UNITS.iter().find_map(|&(dimension, size, spellings)| {
            let is_here = spellings.iter().any(|it| {
                it.as_bytes()[0] | 0x20 == first | 0x20
                    && cursor.attempt(|c| spelling(c, it)).is_some()
            });
            is_here.then_some(Measure { dimension, size })
        })
    })
}

fn spelling(cursor: &mut Cursor, spelling: &str) -> Option<()> {
    let (head, _) = cursor.rest().split_at_checked(spelling.len())?;
    let is_symbol = spelling.len() < 3;
    (head == spelling || (spelling.len() > 1 && head.eq_ignore_ascii_case(spelling)))
        .then_some(())?;
    cursor.at += head.len();
    let is_plural = !is_symbol && cursor.one_of("sS").is_some();
    let ends_phrase = !cursor.sees(|cursor| cursor.one_of(" -").and(cursor.word(30)))
        || cursor.rest().starts_with(" x ");
    // "10 Mile Road" and "5 in stock" measure nothing.
    let is_other_word = spelling == INCH || (head != spelling && spelling.len() > 3 && !is_plural);
    let has_minutes = spelling == "h" && cursor.sees(|c| c.digits(1..=2).and(c.one_of("m")));
    ((cursor.is_at_word_end() || has_minutes) && (ends_phrase || !is_other_word)).then_some(())
}

/// The "30 minutes" of "2 hours 30 minutes", and its unit.
pub fn smaller_part(cursor: &mut Cursor, larger: Measure) -> Option<(f64, Measure)> {
    cursor.attempt(|cursor| {
        cursor.spaced(|cursor| cursor.phrase(AND));
        cursor.space();
        let count = numeral(cursor)?.value?;
        let is_minutes = larger.dimension == "time" && cursor.phrase("m").is_some();
        let smaller = if is_minutes { Measure { size: 60.0, ..larger } } else { unit(cursor)? };
        // What is as large as the first unit is the same quantity again, or another.
        (smaller.dimension == larger.dimension
            && count * smaller.size < larger.size
            && smaller.size < larger.size)
            .then_some((count, smaller))
    })
}

/// The inches of `5'11"`.
pub fn inches_after_feet(cursor: &mut Cursor) -> Option<u32> {
    cursor.attempt(|cursor| {
        cursor.one_of("'’")?;
        let inches = cursor.spaced(|cursor| cursor.digits(1..=2)).filter(|inches| *inches < 12)?;
        let is_closed = cursor.one_of("\"”").is_some() || cursor.take("''").is_some();
        (is_closed || cursor.is_at_cell_end()).then_some(inches)
    })
}
