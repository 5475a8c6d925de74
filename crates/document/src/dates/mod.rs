//! Days, times and timestamps: found whole, and read as ISO 8601, by one grammar.

mod clock;
mod day;
mod moment;
mod order;
mod sameness;

use std::ops::Range;

use jiff::civil::{Date, DateTime};

use self::clock::Clock;
use self::day::{CENTURY_PIVOT, Day, Spelling};
use self::moment::{Moment, moments, moments_at};
pub use self::order::DayOrder;
pub use self::sameness::{agreement, is_moment};
use crate::Kind;

/// JSON Schema's `date`, `date-time` and `time`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Date,
    DateTime,
    Time,
}

/// How far the text decides a reading. The least sure is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Certainty {
    Settled,
    /// Only a currency, a postcode or the like speaks for it.
    Hinted,
    /// It is a guess between two readings.
    Ambiguous,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Iso {
    pub text: String,
    /// All that was read for it.
    pub range: Range<usize>,
    pub certainty: Certainty,
}

/// The days and clocks of `text`. A timestamp gives one of each, unless it is a single word.
pub(crate) fn find(text: &str) -> Vec<(Kind, Range<usize>)> {
    let mut found = Vec::new();
    for (whole, Moment { day, clock, is_joined }) in moments(text, 0..text.len()) {
        let day = day.map(|(range, _)| range).filter(|range| range.start >= whole.start);
        if is_joined {
            found.extend(day.map(|day| (Kind::Date, day.start..whole.end)));
        } else {
            found.extend(day.map(|range| (Kind::Date, range)));
            found.extend(clock.map(|(range, _)| (Kind::Time, range)));
        }
    }
    found
}

/// Whether a date follows the weekday at `range`, which then is no value of its own.
pub(crate) fn is_dated(text: &str, range: &Range<usize>) -> bool {
    !moments(text, range.clone()).is_empty()
}

/// The value that `range` touches, read whole. `None` if it lacks a part that `format` needs, or
/// if `range` holds two that differ.
pub fn iso_at(text: &str, range: Range<usize>, format: Format, order: DayOrder) -> Option<Iso> {
    let moments = moments_at(text, &range);
    let mut readings =
        moments.iter().filter_map(|(whole, moment)| iso(whole, moment, format, order));
    let first = readings.next()?;
    readings.all(|other| other.text == first.text).then_some(first)
}

fn iso(whole: &Range<usize>, moment: &Moment, format: Format, order: DayOrder) -> Option<Iso> {
    let day = moment.day.as_ref().and_then(|(range, day)| Some((range, dated(*day, order)?)));
    let local = |clock: &Clock| day.and_then(|(_, (date, _))| local(date, clock));
    let of_clock =
        |clock: &Clock| if clock.is_doubtful { Certainty::Ambiguous } else { Certainty::Settled };
    let (text, range, certainty) = match (format, day, &moment.clock) {
        (Format::Date, Some((range, (date, certainty))), _) => (date.to_string(), range, certainty),
        (Format::Time, _, Some((range, clock))) => {
            (format!("{}{}", clock.time, offset(clock, local(clock))), range, of_clock(clock))
        }
        (Format::DateTime, Some((_, (_, certainty))), Some((_, clock))) => {
            let text = format!("{}{}", local(clock)?, offset(clock, local(clock)));
            (text, whole, certainty.max(of_clock(clock)))
        }
        _ => return None,
    };
    Some(Iso { text, range: range.clone(), certainty })
}

fn dated(day: Day, order: DayOrder) -> Option<(Date, Certainty)> {
    let (day, certainty) = order.settle(day);
    let is_near_pivot = day.year?.abs_diff(CENTURY_PIVOT) <= 10;
    // "26-03-14" may have its year first.
    let could_start_with_year = day.spelling == Spelling::Numbers('-') && day.year? < day.day?;
    let is_doubtful = is_near_pivot || could_start_with_year || day.has_wrong_weekday();
    Some((day.date()?, if is_doubtful { certainty.max(Certainty::Hinted) } else { certainty }))
}

fn local(date: Date, clock: &Clock) -> Option<DateTime> {
    Some(if clock.ends_day { date.tomorrow().ok()? } else { date }.to_datetime(clock.time))
}

fn offset(clock: &Clock, moment: Option<DateTime>) -> String {
    match clock.offset_minutes(moment) {
        None => String::new(),
        Some(0) => "Z".into(),
        Some(minutes) => {
            let sign = if minutes < 0 { '-' } else { '+' };
            format!("{sign}{:02}:{:02}", minutes.abs() / 60, minutes.abs() % 60)
        }
    }
}
