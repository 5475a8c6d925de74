//! The grammar of a moment: a day, a clock, or both.

use std::ops::Range;

use super::clock::{Clock, Setting, clock};
use super::day::{Day, Spelling, day, full_year, month, weekday};
use crate::COLUMN_GAP;
use crate::cursor::{Cursor, DASHES, scan};
use crate::english::calendar::{BEFORE_CLOCK, BEFORE_DAY, CLOCK_KEYS, DAY_AFTER_CLOCK};

/// More than any moment takes, with its weekday and its zone.
const MAX_MOMENT_BYTES: usize = 120;

#[derive(Clone, Debug, Default)]
pub struct Moment {
    pub day: Option<(Range<usize>, Day)>,
    pub clock: Option<(Range<usize>, Clock)>,
    /// Whether day and clock are one word, or so mixed that they cannot be parted.
    pub is_joined: bool,
}

pub fn moments(text: &str, range: Range<usize>) -> Vec<(Range<usize>, Moment)> {
    let mut found = scan(text, range, moment);
    // The end of "3 May 2027, 9:00-17:00" is of the same day, unless it passes midnight.
    for index in 1..found.len() {
        let Ok([(start, earlier), (end, later)]) = found.get_disjoint_mut([index - 1, index])
        else {
            continue;
        };
        let mut between = Cursor::new(text, start.end);
        let clocks = earlier.clock.as_ref().zip(later.clock.as_ref());
        let is_later = clocks.is_some_and(|((_, first), (_, last))| first.time < last.time);
        if later.day.is_none() && is_later && between.until().is_some() && between.at == end.start {
            later.day = earlier.day.clone();
        }
    }
    found
}

/// The moments that `range` touches, each whole.
pub fn moments_at(text: &str, range: &Range<usize>) -> Vec<(Range<usize>, Moment)> {
    let mut found = moments(text, range.start.saturating_sub(MAX_MOMENT_BYTES)..range.end);
    found.retain(|(whole, _)| whole.end > range.start);
    if found.is_empty() {
        // Eight digits are a date only to one who asks for a date.
        let mut cursor = Cursor::new(text, text.floor_char_boundary(range.start));
        let day = placed(&mut cursor, compact_day).filter(|(whole, _)| whole == range);
        found
            .extend(day.map(|day| (range.clone(), Moment { day: Some(day), ..Moment::default() })));
    }
    found
}

fn placed<'a, T>(
    cursor: &mut Cursor<'a>,
    grammar: impl FnOnce(&mut Cursor<'a>) -> Option<T>,
) -> Option<(Range<usize>, T)> {
    let start = cursor.at;
    cursor.attempt(grammar).map(|value| (start..cursor.at, value))
}

fn moment(cursor: &mut Cursor) -> Option<Moment> {
    [day_first, clock_first].into_iter().find_map(|form| cursor.attempt(form))
}

fn day_first(cursor: &mut Cursor) -> Option<Moment> {
    let weekday = weekday(cursor);
    if let Some(moment) = cursor.attempt(|cursor| year_after_clock(cursor, weekday)) {
        return Some(moment);
    }
    let stamped = |cursor: &mut Cursor| compact_day(cursor).filter(|_| cursor.is_before_more("T"));
    let (range, day) = placed(cursor, |cursor| day(cursor).or_else(|| stamped(cursor)))?;
    let day = Some((range, Day { weekday, ..day }));
    let joined = cursor.attempt(|cursor| {
        let setting = if cursor.one_of("Tt_:")? == ':' { Setting::Alone } else { Setting::Iso };
        placed(cursor, |cursor| clock(cursor, Setting::Iso))
            .filter(|(_, clock)| setting == Setting::Iso || clock.has_seconds)
    });
    let is_joined = joined.is_some();
    Some(Moment { day, clock: joined.or_else(|| cursor.attempt(clock_after_day)), is_joined })
}

fn compact_day(cursor: &mut Cursor) -> Option<Day> {
    let figures =
        cursor.digits(8..=8).filter(|figures| (1900..2100).contains(&(figures / 10_000)))?;
    let (year, month, day) = (figures / 10_000, figures / 100 % 100, figures % 100);
    Some(Day::new(Some(year), month, Some(day), Spelling::YearFirst))
}

/// What may part a day from its clock.
fn pause(cursor: &mut Cursor) {
    if cursor.take(COLUMN_GAP).is_none() {
        cursor.take(",");
        cursor.attempt(|cursor| cursor.space().and(cursor.one_of(DASHES).or(cursor.one_of("·•/"))));
        cursor.space();
    }
}

fn clock_after_day(cursor: &mut Cursor) -> Option<(Range<usize>, Clock)> {
    pause(cursor);
    let keyed = |cursor: &mut Cursor| {
        cursor.take("\n");
        cursor.any_phrase(&CLOCK_KEYS)
    };
    let is_announced = cursor.sees(|cursor| cursor.any_phrase(&BEFORE_CLOCK[..1]));
    let is_keyed = cursor.any_phrase(&BEFORE_CLOCK).is_none() && cursor.attempt(keyed).is_some();
    cursor
        .take(COLUMN_GAP)
        .or_else(|| cursor.one_of(" \n").filter(|_| is_announced || is_keyed).map(drop));
    cursor.space();
    let setting = if is_announced || is_keyed { Setting::Announced } else { Setting::Alone };
    placed(cursor, |cursor| clock(cursor, setting))
}

fn clock_first(cursor: &mut Cursor) -> Option<Moment> {
    let clock = placed(cursor, |cursor| clock(cursor, Setting::Alone))?;
    let day = cursor.attempt(|cursor| {
        pause(cursor);
        cursor.phrase(DAY_AFTER_CLOCK).and_then(|()| cursor.one_of(" \n"));
        cursor.phrase(BEFORE_DAY);
        let (_, own) = placed(cursor, day_first)?;
        own.day.filter(|_| own.clock.is_none())
    });
    Some(Moment { day, clock: Some(clock), is_joined: false })
}

/// "Mar 3 09:30:00 UTC 2027", as Unix prints it.
fn year_after_clock(cursor: &mut Cursor, weekday: Option<usize>) -> Option<Moment> {
    let start = cursor.at;
    let (month, _) = month(cursor)?;
    // A day of one digit is padded with a second space, which reads as a gap between columns.
    cursor.take(COLUMN_GAP).or_else(|| cursor.take("  ")).or_else(|| cursor.take(" "))?;
    let day = cursor.digits(1..=2)?;
    cursor.space()?;
    let clock = placed(cursor, |cursor| clock(cursor, Setting::Alone))?;
    let year = cursor.spaced(full_year).filter(|_| clock.1.has_seconds)?;
    let day = Day { weekday, ..Day::new(Some(year), month, Some(day), Spelling::NameThenDay) };
    Some(Moment { day: Some((start..cursor.at, day)), clock: Some(clock), is_joined: true })
}
