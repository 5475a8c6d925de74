//! The grammar of a day.

use jiff::civil::Date;

use super::clock::half_of_day;
use crate::cursor::{Cursor, DASHES};
use crate::english::calendar::{
    BEFORE_DAY, BEFORE_MONTH, BEFORE_YEAR, LONG_ABBREVIATIONS, MONTHS, ORDINAL_ENDINGS,
    ORDINAL_TENS, ORDINALS, THIRTIETH, VERB_MONTHS, WEEKDAYS,
};
use crate::numbers::{amount_at, spelled};
use crate::{Kind, is_among};

/// A year of two digits from here on is of the twentieth century.
pub const CENTURY_PIVOT: u32 = 50;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spelling {
    YearFirst,
    DayThenName,
    NameThenDay,
    /// `03/04/2027`, with its separator. The first number is kept as the day.
    Numbers(char),
}

/// A day as it is written, which may lack a part or not exist.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Day {
    /// Under 100 if the century is not written.
    pub year: Option<u32>,
    pub month: u32,
    pub day: Option<u32>,
    /// The 5 of "3-5 March".
    pub last_day: Option<u32>,
    /// Monday is 0.
    pub weekday: Option<usize>,
    pub spelling: Spelling,
}

impl Day {
    pub fn new(year: Option<u32>, month: u32, day: Option<u32>, spelling: Spelling) -> Self {
        Self { year, month, day, last_day: None, weekday: None, spelling }
    }

    /// The same numbers, with the month first.
    pub fn swapped(self) -> Self {
        Self { month: self.day.unwrap_or_default(), day: Some(self.month), ..self }
    }

    pub fn date(&self) -> Option<Date> {
        let year = match self.year? {
            year @ 0..CENTURY_PIVOT => 2000 + year,
            year @ CENTURY_PIVOT..100 => 1900 + year,
            year => year,
        };
        let day = self.day.filter(|_| self.last_day.is_none())?;
        Date::new(year.try_into().ok()?, self.month.try_into().ok()?, day.try_into().ok()?).ok()
    }

    pub fn has_wrong_weekday(&self) -> bool {
        let actual = self.date().map(|date| date.weekday().to_monday_zero_offset() as usize);
        self.weekday.zip(actual).is_some_and(|(written, actual)| written != actual)
    }
}

pub fn day(cursor: &mut Cursor) -> Option<Day> {
    if cursor.is_after_more(".,:") && cursor.sees(Cursor::digit) {
        // After a comma, a whole date is the next cell of a row.
        return cursor.attempt(|cursor| cursor.before().ends_with(',').then(|| numeric(cursor))?);
    }
    [numeric, day_then_name, name_then_day].into_iter().find_map(|form| cursor.attempt(form))
}

/// A weekday before its date, with what parts them.
pub fn weekday(cursor: &mut Cursor) -> Option<usize> {
    cursor.attempt(|cursor| {
        let (weekday, _) = name(cursor, &WEEKDAYS)?;
        cursor.take(".");
        cursor.take(",");
        cursor.space()?;
        cursor.phrase(BEFORE_DAY);
        Some(weekday)
    })
}

/// The index of a name that is whole or shortened, and how it is written.
fn name<'a>(cursor: &mut Cursor<'a>, names: &[&str]) -> Option<(usize, &'a str)> {
    cursor.attempt(|cursor| {
        let word = cursor.word(9)?;
        let start = word.get(..3)?;
        let index = names.iter().position(|name| name[..3].eq_ignore_ascii_case(start))?;
        (word.len() == 3
            || names[index].eq_ignore_ascii_case(word)
            || is_among(word, &LONG_ABBREVIATIONS))
        .then_some((index, word))
    })
}

pub fn month<'a>(cursor: &mut Cursor<'a>) -> Option<(u32, &'a str)> {
    name(cursor, &MONTHS).map(|(index, word)| (index as u32 + 1, word))
}

pub fn full_year(cursor: &mut Cursor) -> Option<u32> {
    cursor.attempt(|cursor| cursor.digits(4..=4).filter(|year| (1000..3000).contains(year)))
}

fn day_number(cursor: &mut Cursor) -> Option<u32> {
    cursor.attempt(|cursor| cursor.digits(1..=2).filter(|day| (1..=31).contains(day)))
}

fn separator(cursor: &mut Cursor) -> Option<char> {
    cursor.one_of("/.").or_else(|| cursor.one_of(DASHES).map(|_| '-'))
}

/// A space, or the end of a wrapped line.
fn gap(cursor: &mut Cursor) -> Option<char> {
    cursor.space().or_else(|| cursor.one_of("\n"))
}

fn numeric(cursor: &mut Cursor) -> Option<Day> {
    cursor.attempt(year_first).or_else(|| year_last(cursor))
}

fn year_first(cursor: &mut Cursor) -> Option<Day> {
    let year = full_year(cursor)?;
    let mark = |cursor: &mut Cursor, ideograms| {
        separator(cursor).or_else(|| cursor.one_of(ideograms).inspect(|_| _ = cursor.space()))
    };
    mark(cursor, "年년")?;
    let number = cursor.digits(1..=2).or_else(|| month(cursor).map(|(month, _)| month))?;
    mark(cursor, "月월")?;
    let day = day_number(cursor)?;
    cursor.one_of("日일");
    (1..=12).contains(&number).then_some(Day::new(
        Some(year),
        number,
        Some(day),
        Spelling::YearFirst,
    ))
}

fn year_last(cursor: &mut Cursor) -> Option<Day> {
    let is_in_longer = cursor.is_after_more("/");
    let first = day_number(cursor)?;
    let mark = cursor.spaced(separator)?;
    let is_spaced = cursor.space().is_some();
    let second = day_number(cursor)?;
    cursor.spaced(separator).filter(|other| *other == mark)?;
    let year = match is_spaced {
        true => cursor.spaced(full_year)?,
        false => full_year(cursor).or_else(|| cursor.digits(2..=2))?,
    };
    // A version, an IP address or a sort code has more parts, or no month.
    let goes_on = year < 100 && (is_in_longer || cursor.is_before_more(&mark.to_string()));
    let is_range = mark != '-' && cursor.is_before_more("-");
    (first.min(second) <= 12 && (!goes_on || is_range)).then_some(Day::new(
        Some(year),
        second,
        Some(first),
        Spelling::Numbers(mark),
    ))
}

/// "9", "9th" or "twenty-first", and whether it is in words.
fn ordinal(cursor: &mut Cursor) -> Option<(u32, bool)> {
    if let Some(day) = day_number(cursor) {
        cursor.any_phrase(&ORDINAL_ENDINGS);
        return Some((day, false));
    }
    cursor.attempt(|cursor| {
        if cursor.phrase(THIRTIETH).is_some() {
            return Some((30, true));
        }
        let tens =
            cursor.attempt(|c| c.meaning(&ORDINAL_TENS).filter(|_| c.one_of(" -").is_some()));
        Some((tens.unwrap_or(0) + cursor.any_phrase(&ORDINALS)? as u32 + 1, true))
    })
}

/// The "-5" of "3-5 March". A spaced hyphen more often follows a number of something else.
fn last_day(cursor: &mut Cursor, first: u32) -> Option<u32> {
    cursor.attempt(|cursor| {
        (!cursor.rest().starts_with(" - ")).then(|| cursor.until())??;
        let (last, _) = ordinal(cursor)?;
        let is_other = cursor.is_before_more(":./") || !cursor.is_at_word_end();
        (last > first && !is_other).then_some(last)
    })
}

fn day_then_name(cursor: &mut Cursor) -> Option<Day> {
    let is_in_prose = cursor
        .before()
        .strip_suffix(' ')
        .is_some_and(|before| before.ends_with(char::is_lowercase));
    let (day, is_in_words) = ordinal(cursor)?;
    let last_day = last_day(cursor, day);
    let has_of = cursor.any_phrase(&BEFORE_MONTH).is_some();
    let mark = separator(cursor);
    let gap = gap(cursor);
    let (month, word) = month(cursor)?;
    let is_tight = gap.is_none();
    let year = year_after(cursor, is_tight, word.len() == 3);
    let needs_year = is_in_words || VERB_MONTHS.contains(&word) || mark == Some('.');
    // A number before "March 3, 2027" is not its day.
    let is_other =
        year.is_none() && cursor.sees(|c| c.spaced(ordinal).and(year_after(c, false, false)));
    let is_wrapped = gap == Some('\n');
    let is_sound = (year.is_some() || has_of || !needs_year)
        && (!is_wrapped || has_of || (is_in_prose && year.is_some()))
        && !(mark == Some('-') && gap.is_some());
    (is_sound && !is_other && (year.is_some() || cursor.is_at_word_end()))
        .then_some(Day { last_day, ..Day::new(year, month, Some(day), Spelling::DayThenName) })
}

fn name_then_day(cursor: &mut Cursor) -> Option<Day> {
    let (month, word) = month(cursor)?;
    let dated = |cursor: &mut Cursor| {
        let mark = separator(cursor);
        let gap = gap(cursor);
        cursor.phrase(BEFORE_DAY);
        let (day, is_in_words) = ordinal(cursor)?;
        let is_tight = gap.is_none() && mark.is_some();
        let last_day = if is_tight { None } else { last_day(cursor, day) };
        let year = year_after(cursor, is_tight, false);
        let needs_year = gap.is_none_or(|gap| gap == '\n')
            || VERB_MONTHS.contains(&word)
            || (is_in_words && word.starts_with(char::is_lowercase));
        let is_whole = cursor.is_at_word_end() && !cursor.is_before_more(".,:");
        (year.is_some() || (is_whole && !needs_year))
            .then_some(Day { last_day, ..Day::new(year, month, Some(day), Spelling::NameThenDay) })
    };
    cursor.attempt(dated).or_else(|| {
        let is_wrapped = cursor.rest().starts_with('\n');
        let year = year_after(cursor, false, false).filter(|_| !is_wrapped)?;
        Some(Day::new(Some(year), month, None, Spelling::NameThenDay))
    })
}

/// Two digits are a year only if the date `is_tight` ("12MAR26") or `is_terse` ("12 Mar 26").
fn year_after(cursor: &mut Cursor, is_tight: bool, is_terse: bool) -> Option<u32> {
    let full = |cursor: &mut Cursor| {
        separator(cursor);
        cursor.spaced(|cursor| cursor.take(","));
        let is_wrapped = gap(cursor) == Some('\n');
        cursor.any_phrase(&BEFORE_YEAR);
        let start = cursor.at;
        let year = full_year(cursor).or_else(|| spelled::year(cursor))?;
        let is_other = cursor.is_before_more(if is_wrapped { ".,-/" } else { "." });
        // "3 March, 1500 EUR" has no year.
        let is_bare = || {
            amount_at(cursor.text, start..cursor.at, false).is_none_or(|it| it.kind == Kind::Number)
        };
        (!is_other && ((1900..2100).contains(&year) || (!is_wrapped && is_bare()))).then_some(year)
    };
    let short = |cursor: &mut Cursor| {
        let is_marked = cursor.spaced(|cursor| cursor.one_of("'’")).is_some()
            || (is_tight && (separator(cursor).is_some() || cursor.sees(Cursor::digit)));
        if !is_marked {
            cursor.space().filter(|_| is_terse)?;
        }
        let year = cursor.digits(2..=2)?;
        let counts = cursor.sees(|c| {
            c.spaced(|c| c.word(20))
                .filter(|word| word.starts_with(char::is_lowercase) && word.len() > 2)
        });
        let is_clock = cursor.sees(half_of_day);
        let is_whole = cursor.is_at_word_end() && !cursor.is_before_more(".,:");
        (is_whole && (is_marked || !(counts || is_clock))).then_some(year)
    };
    cursor.attempt(full).or_else(|| cursor.attempt(short))
}
