//! Lengths of time, in ISO 8601.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::{numbers, pattern};

static ISO: LazyLock<Regex> = LazyLock::new(|| {
    let (days, times) = ("(?:[0-9]+[YMWD]){1,4}", r"T(?:[0-9]+(?:\.[0-9]+)?[HMS]){1,3}");
    pattern(&format!("^P(?:{days}(?:{times})?|{times})$"))
});

/// The duration that `range` touches. Working days have no set length, and give `None`.
pub fn iso_at(text: &str, range: Range<usize>) -> Option<String> {
    let span = &text[range.clone()];
    if ISO.is_match(span) {
        return Some(span.to_owned());
    }
    // "1:30" may be hours or minutes, and so only a stopwatch's three parts are read.
    let parts: Option<Vec<u16>> = span.splitn(4, ':').map(|part| part.parse().ok()).collect();
    if let Some([hours, minutes, seconds]) = parts.as_deref() {
        return of_seconds(
            3_600.0 * f64::from(*hours) + f64::from(*minutes) * 60.0 + f64::from(*seconds),
        );
    }
    let measure = numbers::amount_at(text, range, false)?.measure?;
    match measure.dimension {
        "time" => of_seconds(measure.size),
        "months" if measure.size > 0.0 && measure.size.fract() == 0.0 => Some(format!(
            "P{}",
            counted([(measure.size / 12.0).floor(), measure.size % 12.0], "YM")
        )),
        _ => None,
    }
}

fn counted<const N: usize>(counts: [f64; N], letters: &str) -> String {
    let named = counts.into_iter().zip(letters.chars()).filter(|(count, _)| *count > 0.0);
    named.map(|(count, letter)| format!("{count}{letter}")).collect()
}

fn of_seconds(seconds: f64) -> Option<String> {
    let milliseconds = Some((seconds * 1e3).round()).filter(|count| (0.0..1e15).contains(count))?;
    let whole = |size: f64, limit: f64| (milliseconds / size).floor() % limit;
    let days = counted([whole(864e5, f64::INFINITY)], "D");
    let time = counted([whole(36e5, 24.0), whole(6e4, 60.0), milliseconds % 6e4 / 1e3], "HMS");
    Some(match (days.as_str(), time.as_str()) {
        ("", "") => "PT0S".to_owned(),
        (_, "") => format!("P{days}"),
        _ => format!("P{days}T{time}"),
    })
}

#[test]
fn a_duration_is_read_whole_or_not_at_all() {
    for (text, iso) in [
        ("90 min", Some("PT1H30M")),
        ("2 hours 15 minutes", Some("PT2H15M")),
        ("1.5 hours", Some("PT1H30M")),
        ("two weeks", Some("P14D")),
        ("18 months", Some("P1Y6M")),
        ("0:04:30", Some("PT4M30S")),
        ("P3DT4H", Some("P3DT4H")),
        ("5 business days", None),
        ("4 kg", None),
        ("1:30", None),
    ] {
        assert_eq!(iso_at(text, 0..text.len()).as_deref(), iso, "{text}");
    }
}
