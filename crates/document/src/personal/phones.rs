//! Whether digits that are grouped like a phone number can be one.

use std::sync::LazyLock;

use regex::Regex;

use super::checksums::digits;
use crate::pattern;

/// Dates, and the other numbers whose grouping says that they are no phone's.
static OTHER_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"[0-3]?[0-9][-./][0-3]?[0-9][-./](?:(?:19|20)[0-9]{2}|[0-9]{2})(?: |$)",
        r"(?:19|20)[0-9]{2}[-./ ][01]?[0-9][-./ ][0-3]?[0-9](?: |$)",
        r"(?:19|20)[0-9]{2} ?- ?(?:19|20)[0-9]{2}$",
        r"[0-9]{3}-[0-9]{2}-[0-9]{4}$",
        r"[0-9]{5}-[0-9]{4}$",
        r"[0-9]{1,3}(?:\.[0-9]{1,3}){3}$",
        r"\+?[0-9 ]+\.[0-9]{1,2}$",
        r"\+?[0-9]{1,3}\.[0-9]{4,8}$",
    ];
    pattern(&format!("^(?:{})", forms.join("|")))
});

/// The digits that are dialled, without an extension. None if it is another kind of number.
fn dialled(value: &str) -> String {
    let number = value.split(char::is_alphabetic).next().unwrap_or_default().replace("(0)", "");
    let is_other = OTHER_NUMBER.is_match(number.trim_end())
        || number.matches('(').count() != number.matches(')').count();
    number.chars().filter(|c| c.is_ascii_digit() && !is_other).collect()
}

/// Where a country's numbers have a known length, what follows them is left off.
pub fn is_international(value: &str) -> bool {
    const MOST_DIGITS: [(&str, usize); 4] = [
        ("45 47 65", 10),
        ("1 7 27 31 32 33 34 36 41 46 48 61 852", 11),
        ("30 44 63 90 91 92 351 353 971 972", 12),
        ("39 52 54 55 81 86 234", 13),
    ];
    let dialled = dialled(value);
    let number = dialled.strip_prefix("00").unwrap_or(&dialled);
    let most = MOST_DIGITS.iter().find_map(|(codes, most)| {
        let rest = codes.split(' ').find_map(|code| number.strip_prefix(code))?;
        // People often leave in the zero that is dialled at home.
        Some(most + usize::from(rest.starts_with('0')))
    });
    (8..=most.unwrap_or(15)).contains(&number.len())
}

pub fn is_national(value: &str) -> bool {
    (10..=11).contains(&dialled(value).len())
}

/// Ten digits that start with 1 are seconds since 1970, and thirteen are milliseconds.
pub fn is_full_length(value: &str) -> bool {
    let dialled = dialled(value);
    (9..=12).contains(&dialled.len()) && !(dialled.len() == 10 && dialled.starts_with('1'))
}

pub fn is_any_length(value: &str) -> bool {
    (7..=13).contains(&dialled(value).len())
}

/// As in 1-800-FLOWERS.
pub fn is_lettered(value: &str) -> bool {
    let letters = value.bytes().filter(u8::is_ascii_alphabetic).count();
    letters >= 3 && (10..=13).contains(&(letters + digits(value).len()))
}
