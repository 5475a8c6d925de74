//! Whether `03/04/2027` is in March or in April.

use std::sync::LazyLock;

use regex::Regex;

use super::Certainty;
use super::day::{Day, Spelling};
use super::moment::moments;
use crate::ascii_bounded;
use crate::english::calendar::{DAY_FIRST_SIGNS, MONTH_FIRST_SIGNS};
use crate::languages::Language;

/// For the day first and for the month first: a form's own legend, and the signs of a country.
static SIGNS: LazyLock<[[Regex; 2]; 2]> = LazyLock::new(|| {
    let legends = ["(?i-u:dd?[-/.]mm?[-/.]yy)", "(?i-u:mm?[-/.]dd?[-/.]yy)"];
    [legends, [DAY_FIRST_SIGNS, MONTH_FIRST_SIGNS]].map(|patterns| patterns.map(ascii_bounded))
});

/// What a document shows of the order of its days and months.
#[derive(Clone, Copy, Debug, Default)]
pub struct DayOrder {
    /// Whether the day is shown to come first, and whether the month is.
    shown: [bool; 2],
    hinted: [bool; 2],
}

impl DayOrder {
    pub fn of(text: &str) -> Self {
        Self::in_language(text, || Language::of(text))
    }

    /// The language is asked for only if a date needs it.
    pub(crate) fn in_language(text: &str, language: impl FnOnce() -> Option<Language>) -> Self {
        let days: Vec<Day> =
            moments(text, 0..text.len()).into_iter().filter_map(|(_, m)| Some(m.day?.1)).collect();
        if !days.iter().any(|day| matches!(day.spelling, Spelling::Numbers(_))) {
            return Self::default();
        }
        let [mut shown, mut hinted] =
            SIGNS.each_ref().map(|signs| signs.each_ref().map(|sign| sign.is_match(text)));
        shown[0] |= language().is_some_and(Language::is_day_first);
        for day in days.iter().filter(|day| day.day.is_some()) {
            match (day.spelling, possible(*day)) {
                (Spelling::Numbers(_), [true, false]) => shown[0] = true,
                (Spelling::Numbers(_), [false, true]) => shown[1] = true,
                (Spelling::DayThenName, _) => hinted[0] = true,
                (Spelling::NameThenDay, _) => hinted[1] = true,
                _ => {}
            }
        }
        Self { shown, hinted }
    }

    /// The day with its month in the right place.
    pub(super) fn settle(&self, day: Day) -> (Day, Certainty) {
        let Spelling::Numbers(mark) = day.spelling else { return (day, Certainty::Settled) };
        let only =
            |[day_first, month_first]: [bool; 2]| (day_first != month_first).then_some(day_first);
        let (is_day_first, certainty) = match (only(possible(day)), only(self.shown)) {
            _ if day.day == Some(day.month) => (true, Certainty::Settled),
            (Some(is_day_first), _) | (_, Some(is_day_first)) => (is_day_first, Certainty::Settled),
            _ if self.shown == [true; 2] => (mark != '/', Certainty::Ambiguous),
            // Those who write the month first seldom use points.
            _ if mark == '.' && only(self.hinted) != Some(false) => (true, Certainty::Settled),
            _ => match only(self.hinted).filter(|_| mark != '.') {
                Some(is_day_first) => (is_day_first, Certainty::Hinted),
                None => (mark != '/' || self.hinted[0], Certainty::Ambiguous),
            },
        };
        (if is_day_first { day } else { day.swapped() }, certainty)
    }
}

/// Whether the numbers are a day with the day first, and with the month first.
fn possible(day: Day) -> [bool; 2] {
    let readings = [day, day.swapped()];
    let exist = readings.map(|day| day.date().is_some());
    if exist == [true; 2] { readings.map(|day| !day.has_wrong_weekday()) } else { exist }
}
