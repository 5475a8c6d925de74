//! Values that their spelling gives away: amounts, dates, addresses of several sorts, identifiers.

#[cfg(test)]
mod date_tests;
#[cfg(test)]
mod number_tests;

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::english::words::{LEGAL_FORMS, NEAR_DAYS, STREET_WORDS};
use crate::numbers::{self, Clarity};
use crate::{Kind, ascii_bounded, dates};

/// Each pattern is given as its alternatives.
fn compile(patterns: &[(Kind, &[&str])]) -> Vec<(Kind, Regex)> {
    let compiled = |(kind, forms): &(Kind, &[&str])| (*kind, ascii_bounded(&forms.join("|")));
    patterns.iter().map(compiled).collect()
}

static ONLINE: LazyLock<Vec<(Kind, Regex)>> = LazyLock::new(|| {
    let letters = "A-Za-z0-9À-ÖØ-öø-ɏ";
    let email =
        format!(r"[{letters}._%+-]+(?:['’][{letters}._%+-]+)*@[{letters}-]+(?:\.[{letters}-]+)+");
    let link = r"(?i:https?://|www\.)[!-~]*[A-Za-z0-9/]";
    let domain = r"\b[a-z0-9.-]+\.(?:com|org|net|io|dev)\b(?:/[!-~]*[A-Za-z0-9/])?";
    compile(&[(Kind::Email, &[&email]), (Kind::Url, &[link, domain])])
});

static GROUPED_DIGITS: LazyLock<Vec<(Kind, Regex)>> = LazyLock::new(|| {
    let area_code = r"(?:\([0-9]{2,5}\) ?|\b0[0-9]{1,4}[ .-]|\b[0-9]{3}[.-])";
    let national = format!(r"{area_code}[0-9]{{3,4}}[ .-]?[0-9]{{3,4}}\b");
    compile(&[
        (Kind::Identifier, &[r"\b[A-Z]{2}[0-9]{0,2}(?: [0-9A-Z]{4})?(?: [0-9]{2,4}\b){2,}"]),
        (Kind::Phone, &[r"\+[0-9][0-9 ().-]{6,18}[0-9]", &national, r"\b555-[0-9]{4}\b"]),
    ])
});

static CODES: LazyLock<Vec<(Kind, Regex)>> = LazyLock::new(|| {
    let lettered =
        r"\b(?:[A-Za-z]+[-/_]?)*[A-Za-z][-/_]?[0-9][A-Za-z0-9]*(?:[-/_.][A-Za-z0-9]+)*\b";
    let numbered = r"\b[0-9]+(?:[-/][A-Za-z0-9]+|[A-Z]+[0-9][A-Z0-9]*)+\b";
    compile(&[(Kind::Identifier, &[lettered, numbered])])
});

static RELATIVE_DAYS: LazyLock<Vec<(Kind, Regex)>> =
    LazyLock::new(|| compile(&[(Kind::Date, &[&format!(r"\b(?i:{NEAR_DAYS})\b")])]));

static PHRASES: LazyLock<Vec<(Kind, Regex)>> = LazyLock::new(|| {
    let word = r"\p{Lu}[\p{L}0-9.'’-]*";
    let forms = format!(r"(?:{LEGAL_FORMS})\b(?:\.? (?:{LEGAL_FORMS})\b)*");
    let company = format!(r"(?:(?m:^)[0-9]{{1,3}} )?(?:(?:{word}|&|\({word}\)),? )+{forms}");
    let flat = r"(?:(?:Flat|Unit|Suite|Apt\.?) [0-9A-Z]+, )?";
    let street = format!(r"\b[0-9]+[A-Za-z]? (?:{word} )+(?i:{STREET_WORDS})\b");
    let part = r"(?:\p{Lu}[\p{L}0-9'-]*|[0-9]+[A-Z]*)";
    let town = r"[0-9]{4,5}(?: [A-Z]{2})? \p{Lu}[\p{L}-]+";
    compile(&[
        (Kind::Organization, &[&company]),
        (Kind::Address, &[&format!(r"{flat}{street}(?:\.?, {part}(?: {part})*)*")]),
        (Kind::Address, &[&format!(r"{word} [0-9]+[a-z]?(?:,| ·) {town}")]),
    ])
});

fn matches(
    patterns: &'static [(Kind, Regex)],
    text: &str,
) -> impl Iterator<Item = (Kind, Range<usize>)> {
    patterns.iter().flat_map(|(kind, form)| form.find_iter(text).map(|at| (*kind, at.range())))
}

/// Of two values that overlap, the one that is claimed first stands.
struct Claims {
    found: Vec<(Kind, Range<usize>)>,
    is_taken: Vec<bool>,
}

impl Claims {
    fn add(&mut self, values: impl IntoIterator<Item = (Kind, Range<usize>)>) {
        for (kind, range) in values {
            if !self.is_taken[range.clone()].contains(&true) {
                self.is_taken[range.clone()].fill(true);
                self.found.push((kind, range));
            }
        }
    }

    /// The amounts in the parts of `range` that are still free.
    fn amounts(&self, text: &str, range: Range<usize>) -> Vec<(Clarity, Kind, Range<usize>)> {
        let (mut amounts, mut start) = (Vec::new(), range.start);
        for run in self.is_taken[range].chunk_by(|left, right| left == right) {
            if !run[0] {
                amounts.extend(numbers::find(text, start..start + run.len()));
            }
            start += run.len();
        }
        amounts
    }
}

/// The values of `text`, in order. None overlaps another.
pub fn values(text: &str) -> Vec<(Kind, Range<usize>)> {
    let mut claims = Claims { found: Vec::new(), is_taken: vec![false; text.len()] };
    claims.add(matches(&ONLINE, text));
    claims.add(dates::find(text));
    let amounts = claims.amounts(text, 0..text.len());
    let of = |clarity: Clarity| {
        amounts.iter().filter(move |it| it.0 == clarity).map(|(_, kind, at)| (*kind, at.clone()))
    };
    claims.add(of(Clarity::Marked));
    claims.add(matches(&GROUPED_DIGITS, text));
    claims.add(of(Clarity::Measured));
    claims.add(matches(&CODES, text));
    claims.add(of(Clarity::Bare));
    // An identifier may have taken the start of what looked like one amount, as in "A-7 250.00".
    for (_, _, range) in &amounts {
        let rest = claims.amounts(text, range.clone()).into_iter();
        let is_whole = |rest: &Range<usize>| text[..rest.start].ends_with(' ');
        claims.add(rest.map(|(_, kind, rest)| (kind, rest)).filter(|(_, rest)| is_whole(rest)));
    }
    claims.add(matches(&RELATIVE_DAYS, text).filter(|(_, day)| !dates::is_dated(text, day)));
    claims.found.sort_by_key(|(_, range)| range.start);
    claims.found
}

/// Company names with their legal form, street addresses within a line, and ranges of amounts.
pub fn phrases(text: &str) -> impl Iterator<Item = (Kind, Range<usize>)> {
    matches(&PHRASES, text).chain(numbers::ranges(text, 0..text.len()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_found_whole() {
        let text = "Pay €1.150,00 or 1 150,00 kr (8%) on 3rd May 2027 at 9:30, \
            ref INV-27/3, within 30 days. a@example.com, +44 20 7946 0000";
        let found: Vec<&str> = values(text).into_iter().map(|(_, range)| &text[range]).collect();
        let expected = [
            "€1.150,00", "1 150,00 kr", "8%", "3rd May 2027", "9:30", "INV-27/3", "30 days",
            "a@example.com", "+44 20 7946 0000",
        ];
        assert_eq!(found, expected);
    }

    #[test]
    fn a_range_has_no_sign_and_a_spelled_amount_is_one_value() {
        let text = "$50,000-$70,000, 10-20 EUR, -$4, two hundred and six dollars";
        let found: Vec<&str> = values(text).into_iter().map(|(_, range)| &text[range]).collect();
        let spelled = "two hundred and six dollars";
        assert_eq!(found, ["$50,000", "$70,000", "10", "20 EUR", "-$4", spelled]);
    }
}
