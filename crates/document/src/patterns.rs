//! Values that their spelling gives away: amounts, dates, addresses of several sorts, identifiers.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::english::words::{
    CURRENCY_WORDS, NEAR_DAYS, NUMBER_WORDS, SCALE_WORDS, STREET_WORDS, TENS_WORDS, UNITS,
};
use crate::{Kind, dates};

const DIGITS: &str = concat!(
    r"(?:[0-9](?:[.,][0-9]+)?[eE][-+][0-9]{1,3}\b|",
    r"[0-9]{1,3}(?:[ '’][0-9]{3})+\b(?:[.,][0-9]+)?|[0-9]+(?:[.,][0-9]+)*)",
    r"(?: (?:thousand|million|billion)\b|(?:k|bn)\b)?",
);
const CURRENCY: &str = "USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR\
    |SGD|HKD|MYR|AED|RM|Rs|kr|zł";
const LEGAL_FORMS: &str = concat!(
    r"Ltd|Limited|LLC|LLP|Inc|Corp|Corporation|Co|PLC|plc|GmbH|AG|KG|S\.?A|SARL|SAS|S\.?L|S\.r\.l",
    r"|SpA|B\.?V|N\.?V|AB|A/S|S/B|S\.?p\.?A|Srl|AS|ApS|Oy|Pty|Pte|Pvt|Sdn|Bhd",
);

/// Each pattern is given as its alternatives.
fn compile(patterns: &[(Kind, &[&str])]) -> Vec<(Kind, Regex)> {
    let compiled = |(kind, forms): &(Kind, &[&str])| {
        let pattern = forms.join("|").replace(r"\b", r"(?-u:\b)");
        (*kind, Regex::new(&pattern).expect("a fixed pattern"))
    };
    patterns.iter().map(compiled).collect()
}

/// Of two matches that overlap, the earlier pattern's stands.
static VALUES: LazyLock<Vec<(Kind, Regex)>> = LazyLock::new(|| {
    let words = [&NUMBER_WORDS[..], &TENS_WORDS].concat().join("|");
    let small = format!("(?:{words})(?:-(?:{words}))?");
    let scales = SCALE_WORDS.map(|(word, _)| word).join("|");
    let spelled = format!(r"\b(?i:{small}(?: (?:{scales})(?:(?: and)? {small}\b)?)*)\b");

    let sign = format!(r"(?:(?:\b[A-Z]{{1,2}})?[$€£¥₹]|\b(?:{CURRENCY})\.?)");
    let sign_first = format!(r"(?:\B[-−])?{sign} ?-?{DIGITS}(?:[mM]\b)?");
    let sign_last = format!(r"(?:\B-)?\b{DIGITS} ?(?:[$€£¥₹]|(?:{CURRENCY}|{CURRENCY_WORDS})\b)");
    let area_code = r"(?:\([0-9]{2,5}\) ?|\b0[0-9]{1,4}[ .-]|\b[0-9]{3}[.-])";
    let national = format!(r"{area_code}[0-9]{{3,4}}[ .-]?[0-9]{{3,4}}\b");
    let quantity = format!(r"(?:\b{DIGITS}|{spelled}(?: \([0-9]+\))?)[ -]?(?:{UNITS})\b");

    let link = r"(?i:https?://|www\.)[!-~]*[A-Za-z0-9/]";
    let domain = r"\b[a-z0-9.-]+\.(?:com|org|net|io|dev)\b(?:/[!-~]*[A-Za-z0-9/])?";
    let lettered =
        r"\b(?:[A-Za-z]+[-/_]?)*[A-Za-z][-/_]?[0-9][A-Za-z0-9]*(?:[-/_.][A-Za-z0-9]+)*\b";
    let numbered = r"\b[0-9]+(?:[-/][A-Za-z0-9]+|[A-Z]+[0-9][A-Z0-9]*)+\b";
    compile(&[
        (Kind::Email, &[r"[A-Za-z0-9._%+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+"]),
        (Kind::Url, &[link, domain]),
        (Kind::Money, &[&sign_first, &sign_last]),
        (Kind::Percent, &[&format!(r"\b{DIGITS} ?(?:%|per ?cent\b)")]),
        (Kind::Identifier, &[r"\b[A-Z]{2}[0-9]{0,2}(?: [0-9A-Z]{4})?(?: [0-9]{2,4}\b){2,}"]),
        (Kind::Phone, &[r"\+[0-9][0-9 ().-]{6,18}[0-9]", &national, r"\b555-[0-9]{4}\b"]),
        (Kind::Quantity, &[&quantity]),
        (Kind::Identifier, &[lettered, numbered]),
        (Kind::Number, &[&format!(r"(?:\B[-−])?\b{DIGITS}"), &spelled]),
        (Kind::Date, &[&format!(r"\b(?i:{NEAR_DAYS})\b")]),
    ])
});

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

/// The values of `text`, in order. None overlaps another.
pub fn values(text: &str) -> Vec<(Kind, Range<usize>)> {
    let (mut found, mut is_taken) = (Vec::new(), vec![false; text.len()]);
    let matches = |patterns: &'static [(Kind, Regex)]| {
        patterns.iter().flat_map(|(kind, form)| form.find_iter(text).map(|at| (*kind, at.range())))
    };
    for (kind, range) in matches(&VALUES[..2]).chain(dates::find(text)).chain(matches(&VALUES[2..]))
    {
        if !is_taken[range.clone()].contains(&true) {
            is_taken[range.clone()].fill(true);
            found.push((kind, range));
        }
    }
    found.sort_by_key(|(_, range)| range.start);
    found
}

/// Company names with their legal form, and street addresses within a line.
pub fn phrases(text: &str) -> impl Iterator<Item = (Kind, Range<usize>)> {
    PHRASES.iter().flat_map(move |(kind, pattern)| {
        pattern.find_iter(text).map(|found| (*kind, found.range()))
    })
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
        assert_eq!(found, ["$50,000", "$70,000", "10", "20 EUR", "-$4", "two hundred and six"]);
    }
}
