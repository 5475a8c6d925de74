//! The grammar of a time of day, and of its zone.

use jiff::civil::{DateTime, Time};
use jiff::tz::TimeZone;

use crate::cursor::Cursor;
use crate::english::calendar::{
    AFTER_FULL_CLOCK, HALVES_OF_DAY, NAMED_HOURS, ON_THE_HOUR, PARTS_OF_HOUR, SEASONAL_ZONES,
    SHARED_ZONES, ZONES,
};
use crate::numbers::spelled;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Zone {
    Minutes(i32),
    /// A POSIX rule.
    Seasonal(&'static str),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Clock {
    pub time: Time,
    pub has_seconds: bool,
    pub zone: Option<Zone>,
    /// "24:00" is the first moment of the next day.
    pub ends_day: bool,
    /// "Three o'clock" may be of either half of the day, and "IST" of three countries.
    pub is_doubtful: bool,
}

impl Clock {
    /// Minutes east of Greenwich, if the text tells them.
    pub fn offset_minutes(&self, moment: Option<DateTime>) -> Option<i32> {
        match self.zone? {
            Zone::Minutes(minutes) => Some(minutes),
            Zone::Seasonal(rule) => {
                Some(TimeZone::posix(rule).ok()?.to_zoned(moment?).ok()?.offset().seconds() / 60)
            }
        }
    }
}

/// The figures of a clock, before its half of the day is known.
#[derive(Default)]
struct Face {
    hour: u32,
    minute: u32,
    second: Option<u32>,
    nanosecond: u32,
    /// "3" and "3.30" are times only with "pm" or the like.
    needs_half: bool,
    is_spoken: bool,
}

/// What stands before a clock tells how freely it may be written.
#[derive(Clone, Copy, PartialEq)]
pub enum Setting {
    Alone,
    /// After a day and "at", where "14.30" is a time.
    Announced,
    /// After the `T` of ISO 8601, where "1430" is.
    Iso,
}

pub fn clock(cursor: &mut Cursor, setting: Setting) -> Option<Clock> {
    cursor.attempt(|cursor| {
        if setting == Setting::Alone && cursor.is_after_more(".:") {
            return None;
        }
        let mut face = face(cursor, setting)?;
        let half = half_of_day(cursor).or_else(|| half_of_range(*cursor, &face));
        match half {
            Some(half) if face.hour <= 12 => face.hour = face.hour % 12 + half,
            _ if face.needs_half => return None,
            _ => {}
        }
        let is_shared = cursor.sees(|cursor| cursor.spaced(|c| c.any_phrase(&SHARED_ZONES)));
        // No range ends before it starts, so the end of "14:05 -05:00" is an offset.
        let goes_back =
            cursor.sees(|c| c.take(" -").and(c.digits(2..=2)).filter(|end| *end < face.hour));
        let zone = zone(cursor, setting == Setting::Iso || face.second.is_some() || goes_back);
        let ends_day = (face.hour, face.minute) == (24, 0);
        let hour = if ends_day { 0 } else { face.hour };
        let second = face.second.unwrap_or(0).min(59);
        let time = Time::new(hour as i8, face.minute as i8, second as i8, face.nanosecond as i32);
        let is_doubtful = (face.is_spoken && half.is_none()) || (is_shared && zone.is_some());
        let has_seconds = face.second.is_some();
        let clock = Clock { time: time.ok()?, has_seconds, zone, ends_day, is_doubtful };
        (!cursor.is_before_more(":") && !cursor.sees(Cursor::digit)).then_some(clock)
    })
}

/// The hours that "pm" or the like adds.
pub fn half_of_day(cursor: &mut Cursor) -> Option<u32> {
    cursor.spaced(|cursor| cursor.meaning(&HALVES_OF_DAY))
}

/// In "2:00-4:00 pm" the end tells the half of the day for both.
fn half_of_range(mut cursor: Cursor, start: &Face) -> Option<u32> {
    // A bare number before a spaced dash or "to" is too often a day or a room.
    if start.needs_half && cursor.sees(Cursor::space) {
        return None;
    }
    cursor.until()?;
    let end = face(&mut cursor, Setting::Alone)?;
    let half = half_of_day(&mut cursor)?;
    Some(if start.hour % 12 <= end.hour % 12 { half } else { 12 - half })
}

fn face(cursor: &mut Cursor, setting: Setting) -> Option<Face> {
    if !cursor.sees(Cursor::digit) {
        return spoken(cursor);
    }
    let compact = |cursor: &mut Cursor| {
        let (figures, second) = match cursor.digits(6..=6) {
            Some(figures) => (figures / 100, Some(figures % 100)),
            None => (cursor.digits(4..=4)?, None),
        };
        let is_marked = setting == Setting::Announced
            && cursor.spaced(|cursor| cursor.any_phrase(&AFTER_FULL_CLOCK)).is_some();
        let face = Face { hour: figures / 100, minute: figures % 100, second, ..Face::default() };
        (setting == Setting::Iso || is_marked).then_some(face)
    };
    if let Some(face) = cursor.attempt(compact) {
        return Some(face);
    }
    let hour = cursor.digits(1..=2)?;
    let sixtieths = |cursor: &mut Cursor, marks| {
        cursor.attempt(|cursor| cursor.one_of(marks).zip(cursor.digits(2..=2)))
    };
    let Some((mark, minute)) = sixtieths(cursor, ":：.h") else {
        let is_spoken = cursor.spaced(|cursor| cursor.any_phrase(&ON_THE_HOUR)).is_some();
        return Some(Face { hour, needs_half: !is_spoken, is_spoken, ..Face::default() });
    };
    let second = sixtieths(cursor, ":：").map(|(_, second)| second);
    let nanosecond = second.and_then(|_| cursor.attempt(nanoseconds)).unwrap_or(0);
    let needs_half = mark == '.' && setting == Setting::Alone;
    (second.is_none_or(|second| second <= 60) && (mark != 'h' || cursor.is_at_word_end()))
        .then_some(Face { hour, minute, second, nanosecond, needs_half, is_spoken: false })
}

fn nanoseconds(cursor: &mut Cursor) -> Option<u32> {
    // A comma parts the milliseconds of a log, and otherwise the cells of a row.
    let lengths = if cursor.one_of(".,")? == ',' { 3..=3 } else { 1..=9 };
    let start = cursor.at;
    let fraction = cursor.digits(lengths)?;
    Some(fraction * 10_u32.pow(9 - cursor.text[start..cursor.at].chars().count() as u32))
}

/// "Noon", "ten o'clock" or "half past three".
fn spoken(cursor: &mut Cursor) -> Option<Face> {
    let is_capital = cursor.rest().starts_with(char::is_uppercase);
    if let Some(hour) = cursor.meaning(&NAMED_HOURS) {
        // Before a capital it is more often part of a name.
        let is_name = cursor.sees(|c| {
            c.space().and(c.word(20)).filter(|word| {
                word.starts_with(char::is_uppercase) && word.ends_with(char::is_lowercase)
            })
        });
        return (!(is_name && is_capital)).then_some(Face { hour, ..Face::default() });
    }
    let part = cursor.meaning(&PARTS_OF_HOUR);
    let hour = spelled::below_hundred(cursor).or_else(|| cursor.digits(1..=2));
    let hour = hour.filter(|hour| (1..=12).contains(hour))?;
    let is_on_hour = cursor.spaced(|cursor| cursor.any_phrase(&ON_THE_HOUR)).is_some();
    let minutes = (hour * 60).checked_add_signed(part.unwrap_or(0))?;
    let needs_half = part.is_none() && !is_on_hour;
    let (hour, minute) = (minutes / 60, minutes % 60);
    Some(Face { hour, minute, needs_half, is_spoken: true, ..Face::default() })
}

/// Unless the clock `is_technical`, the "-17:00" of "9:00-17:00" is the end of a range.
fn zone(cursor: &mut Cursor, is_technical: bool) -> Option<Zone> {
    let named = |cursor: &mut Cursor| {
        let is_bracketed = cursor.take("(").is_some();
        cursor.rest().starts_with(char::is_uppercase).then_some(())?;
        let seasonal = |(names, rule): &([&str; 2], &'static str)| {
            cursor.any_phrase(names).map(|_| Zone::Seasonal(rule))
        };
        let zone = SEASONAL_ZONES.iter().find_map(seasonal).or_else(|| {
            let start = cursor.at;
            let minutes = cursor.meaning(&ZONES)?;
            (!cursor.text[start..cursor.at].contains(char::is_lowercase)).then_some(())?;
            let shift = if minutes == 0 { cursor.spaced(|c| offset(c, 1)) } else { None };
            Some(Zone::Minutes(shift.unwrap_or(minutes)))
        })?;
        (!is_bracketed || cursor.take(")").is_some()).then_some(zone)
    };
    let numbered = |cursor: &mut Cursor| {
        let is_rfc_2822 = cursor.sees(|c| c.space().and(c.one_of("-")).and(c.digits(4..=4)));
        cursor.space();
        (is_technical || is_rfc_2822 || cursor.rest().starts_with('+')).then_some(())?;
        offset(cursor, 2).map(Zone::Minutes)
    };
    let zulu = |cursor: &mut Cursor| cursor.phrase("z").map(|()| Zone::Minutes(0));
    zulu(cursor).or_else(|| cursor.attempt(numbered)).or_else(|| cursor.spaced(named))
}

/// "+01:00", "-0500" or "+02", in minutes.
fn offset(cursor: &mut Cursor, min_hour_digits: usize) -> Option<i32> {
    let sign = if cursor.one_of("+-−")? == '+' { 1 } else { -1 };
    let (hours, minutes) = match cursor.digits(4..=4) {
        Some(figures) => (figures / 100, figures % 100),
        None => {
            let hours = cursor.digits(min_hour_digits..=2)?;
            (hours, cursor.attempt(|c| c.take(":").and(c.digits(2..=2))).unwrap_or(0))
        }
    };
    let is_whole = !cursor.is_before_more(":. ") || cursor.sees(|c| c.space().and(c.digits(4..=4)));
    (hours <= 14 && [0, 30, 45].contains(&minutes) && is_whole)
        .then_some(sign * (hours * 60 + minutes) as i32)
}
