//! The grammar of an amount: a number with its sign, its multiplier, and its currency or unit.

use super::currency::{self, Currency, Written};
use super::numeral::{Form, Numeral, numeral};
use super::scale::{Scale, scale, smaller_parts};
use super::sign;
use super::spelled::{added_part, continuation, spelled};
use super::units::{Measure, inches_after_feet, smaller_part, unit};
use crate::cursor::{Cursor, is_letter};
use crate::english::amounts::{
    AND, BETWEEN, HUNDREDTHS, NEAR_WEIGHT, PERCENT_WORDS, POUND, SHORT_HUNDREDTHS,
};
use crate::{Kind, is_among};

/// As many as "1 day 2 hours 3 minutes 4 seconds" has.
const MAX_SMALLER_UNITS: usize = 3;

/// An amount as it is written, before the document has settled its decimal mark.
#[derive(Clone, Copy, Debug, Default)]
pub struct Parts {
    pub is_negative: bool,
    pub numeral: Numeral,
    pub scale: Option<Scale>,
    /// What later parts add, as the cents of "five dollars and ten cents".
    pub added: f64,
    pub currency: Option<Currency>,
    pub is_currency_last: bool,
    pub is_percent: bool,
    pub unit: Option<Measure>,
    /// It has several units, so no one number is its value.
    pub is_compound: bool,
    /// It has a mark that no identifier has, as "12,-" and "318.40-" do.
    pub is_ledger_form: bool,
}

impl Parts {
    pub fn kind(&self) -> Kind {
        match self {
            Self { is_percent: true, .. } => Kind::Percent,
            Self { currency: Some(_), .. } => Kind::Money,
            Self { unit: Some(_), .. } => Kind::Quantity,
            _ => Kind::Number,
        }
    }
}

pub fn amount(cursor: &mut Cursor) -> Option<Parts> {
    let mut parts = alone(cursor)?;
    // Both ends of "$50-70K" are thousands.
    let mut ahead = *cursor;
    let between =
        ahead.until().or_else(|| ahead.spaced(|c| c.phrase(AND).and(c.space()).map(drop)));
    if parts.scale.is_none()
        && parts.unit.is_none()
        && between.is_some()
        && let Some(end) = alone(&mut ahead)
        && let Some(Scale::Times(factor)) = end.scale
        && factor > 1.0
        && end.numeral.value.is_some_and(|end| parts.numeral.is_below(end))
        && (end.currency.is_none() || parts.currency.is_some() || end.is_currency_last)
        && (parts.numeral.decimals != 2 || end.numeral.decimals > 0)
        && (!cursor.sees(|c| c.spaced(|c| c.phrase(AND)))
            || cursor.words_before().take(3).any(|it| is_among(it, &[BETWEEN])))
    {
        parts.scale = end.scale;
    }
    Some(parts)
}

fn alone(cursor: &mut Cursor) -> Option<Parts> {
    let start = *cursor;
    if cursor.is_after_more(".,") && cursor.sees(Cursor::digit) {
        return None;
    }
    let is_negative = sign::leading(cursor).unwrap_or(false);
    let mut parts = cursor.attempt(after_currency).or_else(|| bare(cursor))?;
    parts.is_negative |= is_negative;
    parts.is_ledger_form = sign::no_cents(cursor, &mut parts.numeral).is_some();
    parts.scale = scale(cursor, start, &parts.numeral, parts.currency);
    if let Some(Scale::Times(factor)) = parts.scale {
        parts.added = smaller_parts(cursor, &parts.numeral, factor);
    }
    // "250.00- EUR" and "250,00 €-" are both written.
    let mut side = sign::trailing(cursor, start, &parts.numeral, parts.currency.is_some());
    ending(cursor, start, &mut parts);
    if side.is_none() && parts.unit.is_none() {
        side = sign::trailing(cursor, start, &parts.numeral, parts.currency.is_some());
    }
    parts.is_negative |= side == Some(true);
    parts.is_ledger_form |= side.is_some();
    if cursor.attempt(|cursor| damage(cursor, &parts)).is_some() {
        parts.scale = Some(Scale::Unknown);
    }
    Some(parts)
}

fn bare(cursor: &mut Cursor) -> Option<Parts> {
    // The point of "No.75" or of leader dots is no decimal point.
    let may_start_with_point = cursor
        .before()
        .chars()
        .next_back()
        .is_none_or(|last| last.is_whitespace() || "([:=|+-−–~<>".contains(last));
    (may_start_with_point || !cursor.rest().starts_with('.')).then_some(())?;
    let numeral = numeral(cursor).or_else(|| spelled(cursor))?;
    Some(Parts { numeral, ..Parts::default() })
}

fn after_currency(cursor: &mut Cursor) -> Option<Parts> {
    let Written { mut currency, is_symbol, is_wordlike } = currency::sign_or_code(cursor)?;
    // The point of "Rs.75" ends an abbreviation, but that of "RM.75" may not.
    let is_abbreviation =
        cursor.before().ends_with(char::is_lowercase) || cursor.before().ends_with("RS");
    let has_point = !is_symbol && cursor.take(".").is_some();
    let is_unclear = has_point
        && !is_abbreviation
        && cursor.sees(|c| c.digits(2..=2).filter(|_| !c.is_before_more(".,")));
    let second =
        |c: &mut Cursor| currency::sign_or_code(c).filter(|it| it.currency.agrees_with(currency));
    if let Some(second) = cursor.spaced(second).filter(|it| it.currency.is_narrower_than(currency))
    {
        currency = second.currency;
    }
    let is_spaced = cursor.space().is_some();
    let has_minus = sign::inner(cursor).is_some();
    let bracketed = |cursor: &mut Cursor| {
        cursor.take("(").and_then(|()| numeral(cursor)).filter(|_| cursor.take(")").is_some())
    };
    let in_brackets = cursor.attempt(bracketed);
    let numeral = in_brackets.or_else(|| numeral(cursor))?;
    // "CAD-1234" is a ticket, and "PHP 8" a language.
    let needs_mark = is_wordlike || (has_minus && !is_symbol && !is_spaced);
    let is_money = !needs_mark || numeral.decimals == 2 || numeral.is_grouped;
    is_money.then_some(Parts {
        is_negative: has_minus || in_brackets.is_some(),
        numeral: Numeral { value: numeral.value.filter(|_| !is_unclear), ..numeral },
        currency: Some(currency),
        ..Parts::default()
    })
}

/// What says that the number is a share, money or a quantity.
fn ending(cursor: &mut Cursor, start: Cursor, parts: &mut Parts) {
    // A contract says it twice: "thirty (30) days".
    let mut restated = *cursor;
    if parts.numeral.form == Form::Words {
        restated.spaced(|c| c.take("(").and_then(|()| numeral(c)).and_then(|_| c.take(")")));
    }
    let is_weight = restated.sees(|c| c.spaced(|c| c.word(6)).filter(|it| it.starts_with(POUND)))
        && start.words_before().chain(restated.words_after()).any(|it| is_among(it, &NEAR_WEIGHT));
    let is_bare = parts.currency.is_none();
    if is_bare && restated.spaced(|cursor| cursor.any_phrase(&PERCENT_WORDS)).is_some() {
        parts.is_percent = true;
    } else if !is_weight && let Some(currency) = restated.attempt(|c| last_currency(c, parts)) {
        (parts.currency, parts.is_currency_last) = (Some(currency), is_bare);
        parts.added += restated.attempt(|cursor| cents(cursor, parts)).unwrap_or(0.0);
    } else if is_bare && let Some(currency) = hundredth(&mut restated, &parts.numeral) {
        parts.currency = Some(currency);
        parts.scale = Some(if parts.scale.is_none() { Scale::Times(0.01) } else { Scale::Unknown });
    } else if !(is_bare && quantity(&mut restated, parts)) {
        return;
    }
    *cursor = restated;
}

fn last_currency(cursor: &mut Cursor, parts: &Parts) -> Option<Currency> {
    let is_spaced = cursor.space().is_some();
    let currency = match currency::name(cursor) {
        Some(currency) => currency,
        None => {
            let written = currency::sign_or_code(cursor)?;
            let is_french = !is_spaced && cursor.before().ends_with('€');
            let is_money = !written.is_wordlike || parts.numeral.has_mark();
            (is_money && (is_french || !leads_next(*cursor))).then_some(written.currency)?
        }
    };
    match parts.currency {
        Some(first) if !first.agrees_with(currency) => None,
        Some(first) if first.is_narrower_than(currency) => Some(first),
        _ => Some(currency),
    }
}

/// Whether the sign that ends here belongs to the next number, as in "2 $5.00" or "2 EUR 5.00".
fn leads_next(mut cursor: Cursor) -> bool {
    let is_always_first = cursor.before().ends_with(['$', '£', '₹']);
    cursor.attempt(|c| c.take(".").filter(|()| c.before().ends_with("Rs.")));
    let is_spaced = cursor.space().is_some();
    let has_minus = cursor.one_of("-−(").is_some();
    let Some(next) = numeral(&mut cursor) else { return false };
    let has_own = cursor.sees(|c| c.spaced(|c| c.any_phrase(&PERCENT_WORDS)))
        || cursor.sees(|c| {
            c.spaced(currency::sign_or_code).filter(|_| {
                !c.sees(|c| c.spaced(Cursor::digit))
                    || !is_always_first && next.shows_decimal_comma == Some(true)
            })
        });
    (!is_spaced && !has_minus) || (!has_own && (next.has_mark() || is_always_first))
}

/// The end of "five dollars and ten cents", or of "12€50".
fn cents(cursor: &mut Cursor, parts: &Parts) -> Option<f64> {
    (parts.numeral.decimals == 0).then_some(())?;
    if cursor.before().ends_with('€') {
        return cursor.digits(2..=2).map(|cents| f64::from(cents) / 100.0);
    }
    added_part(cursor).or_else(|| {
        (!cursor.rest().starts_with(',')).then(|| continuation(cursor))??;
        let count = numeral(cursor).or_else(|| spelled(cursor))?;
        let is_spoken = parts.numeral.form == Form::Words && count.form == Form::Words;
        let is_named = hundredth(cursor, &count).is_some();
        let ends = cursor.is_at_cell_end() || cursor.rest().starts_with(['.', ',']);
        count
            .value
            .filter(|cents| *cents < 100.0 && (is_named || (is_spoken && ends)))
            .map(|cents| cents / 100.0)
    })
}

fn hundredth(cursor: &mut Cursor, numeral: &Numeral) -> Option<Currency> {
    let short = |cursor: &mut Cursor| {
        // "1080p" is a picture's height, and "4c" a flat.
        let is_small = numeral.is_below(100.0) || numeral.decimals == 1;
        let is_plain = cursor.rest().starts_with('p')
            || (cursor.rest().starts_with('c') && !numeral.is_below(10.0));
        cursor
            .meaning(&SHORT_HUNDREDTHS)
            .filter(|_| is_small && is_plain && cursor.is_at_word_end())
    };
    cursor
        .spaced(|cursor| cursor.meaning(&HUNDREDTHS))
        .or_else(|| cursor.attempt(short))
        .map(Currency)
}

fn quantity(cursor: &mut Cursor, parts: &mut Parts) -> bool {
    if let Some(inches) = inches_after_feet(cursor) {
        parts.unit = unit(&mut Cursor::new("ft", 0));
        (parts.added, parts.is_compound) = (f64::from(inches) / 12.0, true);
        return true;
    }
    let Some(first) = unit(cursor) else { return false };
    let mut last = first;
    for _ in 0..MAX_SMALLER_UNITS {
        let Some((count, smaller)) = smaller_part(cursor, last) else { break };
        parts.added += count * smaller.size / first.size;
        (parts.is_compound, last) = (true, smaller);
    }
    parts.unit = Some(first);
    true
}

/// The rest of a number that a scanner has broken, as "$4l8.60", "1,2OO" or "$418. 60", or that is
/// a sum, as "2^10".
fn damage(cursor: &mut Cursor, parts: &Parts) -> Option<()> {
    cursor.before().ends_with(|last: char| last.is_ascii_digit()).then_some(())?;
    let is_cut = |cursor: &mut Cursor| {
        cursor.any_phrase(&[". ", " .", ", "])?;
        let rest = numeral(cursor)?;
        let is_tail = rest.decimals == 2 && !rest.is_below(100.0)
            || cursor.text[..cursor.at].rsplit([' ', '.']).next()?.len() == 2;
        (is_tail && cursor.is_at_cell_end()).then_some(())
    };
    if parts.currency.is_some() && parts.numeral.decimals == 0 && cursor.attempt(is_cut).is_some() {
        return Some(());
    }
    let is_in_number = |next: &char| next.is_ascii_digit() || "OoIlSB^.,".contains(*next);
    let length = cursor.rest().chars().take(20).take_while(is_in_number).count();
    let rest = cursor.rest()[..length].trim_end_matches(['.', ',']);
    cursor.at += rest.len();
    let is_broken = rest.contains(|next: char| next.is_ascii_digit() || next == 'O');
    (is_broken && !cursor.rest().starts_with(is_letter)).then_some(())
}
