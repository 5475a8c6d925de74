//! An accountant's parentheses, which make an amount negative, and everyone else's, which do not.

use std::ops::Range;

use super::amount::{Parts, amount};
use super::numeral::Form;
use super::sign::is_at_value_start;
use crate::cursor::{Cursor, scan};

/// Enough for the last words of an amount that is spelled out.
const LOOK_BACK_BYTES: usize = 48;

pub fn are_a_sign(text: &str, range: &Range<usize>, parts: &Parts) -> bool {
    let Some(before) = text[..range.start].strip_suffix('(') else { return false };
    let mut after = Cursor::new(text, range.end);
    let is_sum = !parts.is_percent && parts.unit.is_none() && parts.numeral.form == Form::Plain;
    if after.take(")").is_none() || !is_sum || restates(before, parts) {
        return false;
    }
    let numeral = &parts.numeral;
    let is_year =
        !numeral.has_mark() && numeral.value.is_some_and(|it| (1900.0..2100.0).contains(&it));
    let fills_cell = after.is_at_cell_end() && is_at_value_start(before);
    match parts.currency {
        // In "the deposit ($500.00) is due" they are only parentheses.
        Some(_) => fills_cell || (numeral.decimals == 2 && after.is_at_cell_end()),
        None => {
            (fills_cell && !is_year)
                || numeral.decimals == 2
                || (numeral.is_grouped && after.is_at_cell_end())
        }
    }
}

/// "Twelve dollars ($12.00)" and "€10.00 ($11.00)" say one amount twice.
fn restates(before: &str, parts: &Parts) -> bool {
    let before = before.strip_suffix(' ').unwrap_or(before);
    let near = before.len().saturating_sub(LOOK_BACK_BYTES)..before.len();
    scan(before, near, amount).last().is_some_and(|(range, earlier)| {
        let currencies = earlier.currency.zip(parts.currency);
        range.end == before.len()
            && (earlier.numeral.form == Form::Words
                || currencies.is_some_and(|(first, second)| !first.agrees_with(second)))
    })
}
