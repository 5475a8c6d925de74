//! Street addresses as people type them: in any case, with a flat, and over several lines.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::cues::Cues;
use super::form::Form;
use super::{Certainty, Finding};
use crate::ascii_bounded;
use crate::english::personal::{FLATS, JOURNEY_UNITS, PLAIN_STREETS};
use crate::english::words::STREET_WORDS;
use crate::english::{is_function_word, is_listed};

const STATE_AND_ZIP: &str = r"[A-Z]{2},? (?<zip>[0-9]{5}(?:-[0-9]{4})?)";

static STREET: LazyLock<Regex> = LazyLock::new(|| {
    let flat =
        format!(r"(?:\b(?i-u:{FLATS})\.? #?|#)(?:[0-9]{{1,5}}[A-Za-z]?|[A-Z][0-9]{{0,3}})\b");
    let ordinal = "[0-9]{1,3}(?:st|nd|rd|th)";
    let word = r"[A-ZÀ-Þ][A-Za-zÀ-ž'’-]*";
    let proper = format!(r"(?:(?:{word}|[NSEW]\.|St\.|{ordinal}) ){{1,4}}(?i-u:{STREET_WORDS})");
    let lower = format!(r"(?<lower>(?:(?:[a-z']+|{ordinal}) ){{1,3}}?)(?:{PLAIN_STREETS})");
    let street = format!(r"\b[0-9]{{1,6}}(?:[A-Za-z]|[-/][0-9]{{1,4}})?,? (?:{proper}|{lower})\b");
    let post_box = r"\b(?i-u:p\.? ?o\.? box) [0-9]{1,6}\b";
    ascii_bounded(&format!(
        r"(?:{flat},? )?(?:{street}|{post_box})(?: [NS][EW]\b)?(?:\.?[,\n]? ?{flat})?"
    ))
});

/// What may follow a street: a town with its postcode, or names between commas.
static TOWN: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let code = concat!(
        "(?i-u:(?:[a-z]{2},? )?[0-9]{5}(?:-[0-9]{4})?|[a-z]{1,2}[0-9][a-z0-9]? ?[0-9][a-z]{2}",
        "|(?:[a-z]{2} )?[a-z][0-9][a-z] ?[0-9][a-z][0-9])|[A-Z]{2,3} [0-9]{4}",
    );
    let name = r"[A-ZÀ-Þ][A-Za-zÀ-ž'’-]+(?: [A-ZÀ-Þ][A-Za-zÀ-ž'’-]+){0,2}";
    let gap = r"[,\n ][ \n]?";
    let coded = format!(r"^\.?{gap}(?:[A-Za-zÀ-ž'’-]+{gap}){{0,4}}?(?:{code})\b");
    let named = format!(r"^\.?(?:, {name}){{1,3}}|^, (?<lower>[a-z]{{3,20}})(?:[.\n]|$)");
    [ascii_bounded(&coded), ascii_bounded(&named)]
});
static ZIP: LazyLock<Regex> =
    LazyLock::new(|| ascii_bounded(&format!(r"[a-z,] {STATE_AND_ZIP}\b")));

/// The most that a town and its postcode take.
const TOWN_BYTES: usize = 96;

pub fn street_addresses(text: &str) -> Vec<Range<usize>> {
    let is_no_name = |word: &str| is_function_word(word) || is_listed(JOURNEY_UNITS, word);
    let whole = |street: regex::Captures| {
        let range = street.get(0)?.range();
        if street.name("lower").is_some_and(|it| it.as_str().split_whitespace().any(is_no_name)) {
            return None;
        }
        let rest = &text[range.end..text.floor_char_boundary(range.end + TOWN_BYTES)];
        let [coded, named] = &*TOWN;
        let is_prose = |word: &str| word.starts_with(char::is_lowercase) && is_function_word(word);
        let coded = coded.find(rest).filter(|it| !it.as_str().split_whitespace().any(is_prose));
        let named = || {
            let town = named.captures(rest)?;
            town.name("lower").or(town.get(0)).filter(|it| !is_prose(it.as_str()))
        };
        Some(range.start..range.end + coded.or_else(named).map_or(0, |town| town.end()))
    };
    STREET.captures_iter(text).filter_map(whole).collect()
}

/// The ZIP codes that follow a state.
pub fn zip_codes(text: &str, cues: &Cues) -> Vec<Finding> {
    let ranges = ZIP.captures_iter(text).filter_map(|found| Some(found.name("zip")?.range()));
    let finding = |range| Finding {
        form: Form::Postcode,
        range,
        certainty: Certainty::Likely,
        is_cued: false,
    };
    ranges.filter(|range| cues.of(range).is_none_or(|cue| !cue.is_direct)).map(finding).collect()
}
