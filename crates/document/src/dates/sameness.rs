//! Whether a caller's date or time is the one that a text gives.

use std::ops::Range;

use jiff::civil::DateTime;

use super::clock::Clock;
use super::day::{Day, Spelling};
use super::moment::{Moment, moments_at};
use super::order::DayOrder;
use super::{Certainty, local};
use crate::cursor::Cursor;
use crate::english::calendar::BEFORE_DAY;

/// A value that is one moment from end to end.
fn whole(value: &str) -> Option<Moment> {
    let mut start = Cursor::new(value.trim(), 0);
    start.phrase(BEFORE_DAY);
    let all = 0..start.rest().len();
    let (range, moment) = moments_at(start.rest(), &all).pop()?;
    (range == all).then_some(moment)
}

/// Whether `value` is a day, a time or a timestamp, and nothing else.
pub fn is_moment(value: &str) -> bool {
    whole(value).is_some()
}

/// How sure it is that `value` is the moment at `range`; `None` if it is not. A day agrees with a
/// timestamp of that day, but a value that says more than the text does not.
pub fn agreement(
    value: &str,
    text: &str,
    range: Range<usize>,
    order: DayOrder,
) -> Option<Certainty> {
    let claimed = whole(value)?;
    let [(_, found)] = &moments_at(text, &range)[..] else { return None };
    let found_day = found.day.as_ref().map(|(_, day)| *day);
    let clocks = claimed.clock.as_ref().map(|(_, own)| (own, found.clock.as_ref().map(|c| &c.1)));
    let Some((_, claimed_day)) = claimed.day else {
        let (own, other) = clocks?;
        return are_same_clock(own, other?).then_some(Certainty::Settled);
    };
    let (settled, certainty) = order.settle(found_day?);
    let agree = |own: Day, other: Day| match clocks {
        None => are_same_day(own, other),
        // Programs write a bare day as its midnight.
        Some((clock, None)) => clock.time == Default::default() && are_same_day(own, other),
        Some((clock, Some(other_clock))) => {
            match instant(own, clock).zip(instant(other, other_clock)) {
                Some((left, right)) => {
                    let step_seconds = if clock.has_seconds { 1 } else { 60 };
                    left.div_euclid(step_seconds) == right.div_euclid(step_seconds)
                }
                None => are_same_day(own, other) && are_same_clock(clock, other_clock),
            }
        }
    };
    let is_in_numbers = |day: Day| matches!(day.spelling, Spelling::Numbers(_));
    let (own, own_certainty) = DayOrder::default().settle(claimed_day);
    let is_open = is_in_numbers(claimed_day) && own_certainty == Certainty::Ambiguous;
    match found_day {
        // Two dates in numbers that could each be read both ways must agree as they are written.
        Some(written) if is_open && is_in_numbers(written) => {
            agree(claimed_day, written).then_some(Certainty::Settled)
        }
        _ if is_open => {
            (agree(own, settled) || agree(own.swapped(), settled)).then_some(Certainty::Hinted)
        }
        _ if agree(own, settled) => Some(certainty),
        _ => (certainty == Certainty::Ambiguous && agree(own, settled.swapped()))
            .then_some(certainty),
    }
}

/// A year of two digits may be of any century.
fn are_same_day(left: Day, right: Day) -> bool {
    let is_short = [left, right].iter().any(|day| day.year.is_some_and(|year| year < 100));
    let compared = |day: Day| {
        let year = day.year.map(|year| if is_short { year % 100 } else { year });
        (year, day.month, day.day, day.last_day)
    };
    compared(left) == compared(right)
}

fn are_same_clock(own: &Clock, other: &Clock) -> bool {
    let figures = |clock: &Clock| {
        (clock.time.hour(), clock.time.minute(), own.has_seconds.then(|| clock.time.second()))
    };
    let offsets = own.offset_minutes(None).zip(other.offset_minutes(None));
    figures(own) == figures(other) && offsets.is_none_or(|(own, other)| own == other)
}

/// Seconds since a fixed moment, if its zone is known.
fn instant(day: Day, clock: &Clock) -> Option<i64> {
    let local = local(day.date()?, clock)?;
    let offset_seconds = i64::from(clock.offset_minutes(Some(local))?) * 60;
    Some(local.duration_since(DateTime::MIN).as_secs() - offset_seconds)
}
