//! Values that their spelling gives away: amounts, dates, addresses of several sorts, identifiers.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

/// What a value is, or what a field or an entity type asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Email,
    Url,
    Date,
    Time,
    Money,
    Percent,
    Phone,
    Identifier,
    /// A number with a unit, such as "30 days" or "500 mg".
    Quantity,
    Number,
    Address,
    Organization,
    Person,
    Place,
}

pub const MONTH: &str = "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?";
pub const NUMBER_WORDS: [&str; 21] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen",
    "nineteen", "twenty",
];
pub const TENS_WORDS: [&str; 7] =
    ["thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
pub const SCALE_WORDS: [(&str, f64); 4] =
    [("hundred", 1e2), ("thousand", 1e3), ("million", 1e6), ("billion", 1e9)];
const DIGITS: &str = r"(?:[0-9]{1,3}(?:[ '’][0-9]{3})+\b(?:[.,][0-9]+)?|[0-9]+(?:[.,][0-9]+)*)(?: (?:thousand|million|billion)\b|(?:k|bn)\b)?";
const CURRENCY: &str = "USD|EUR|GBP|CHF|CAD|AUD|NZD|JPY|CNY|INR|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|SGD|HKD|MYR|AED|RM|Rs|kr|zł";
const UNITS: &str = "(?:business |working |calendar )?(?:second|minute|hour|day|night|week|month|year)s?|mg|mcg|g|kg|lbs?|oz|ml|mL|l|cm|mm|m|km|GB|MB|TB|IU|units?";
const LEGAL_FORMS: &str = r"Ltd|Limited|LLC|LLP|Inc|Corp|Corporation|Co|PLC|plc|GmbH|AG|KG|S\.?A|SARL|SAS|S\.?L|S\.r\.l|SpA|B\.?V|N\.?V|AB|A/S|S/B|S\.?p\.?A|Srl|AS|ApS|Oy|Pty|Pte|Pvt|Sdn|Bhd";
pub const STREET_WORDS: &str = "street|st|road|rd|avenue|ave|lane|ln|drive|dr|boulevard|blvd|way|close|court|ct|place|square|terrace|parkway|highway|crescent|row|park|gardens|walk|quay";

fn compile(patterns: &[(Kind, String)]) -> Vec<(Kind, Regex)> {
    let compiled = |(kind, pattern): &(Kind, String)| {
        (*kind, Regex::new(&pattern.replace(r"\b", r"(?-u:\b)")).expect("a fixed pattern"))
    };
    patterns.iter().map(compiled).collect()
}

/// Of two matches that overlap, the earlier pattern's stands.
static VALUES: LazyLock<Vec<(Kind, Regex)>> = LazyLock::new(|| {
    let (day, words) =
        ("[0-3]?[0-9](?:st|nd|rd|th)?", [&NUMBER_WORDS[..], &TENS_WORDS].concat().join("|"));
    let (small, scales) =
        (format!("(?:{words})(?:-(?:{words}))?"), SCALE_WORDS.map(|(word, _)| word).join("|"));
    let spelled = format!(r"\b(?i:{small}(?: (?:{scales})(?:(?: and)? {small}\b)?)*)\b");
    compile(&[
        (Kind::Email, r"[A-Za-z0-9._%+-]+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+".into()),
        (Kind::Url, r"(?i:https?://|www\.)[!-~]*[A-Za-z0-9/]|\b[a-z0-9.-]+\.(?:com|org|net|io|dev)\b(?:/[!-~]*[A-Za-z0-9/])?".into()),
        (Kind::Date, r"\b(?:[12][0-9]{3}[-/.][01]?[0-9][-/.][0-3]?[0-9]|[0-3]?[0-9](?:/[0-3]?[0-9]/|-[0-3]?[0-9]-|\.[0-3]?[0-9]\.)(?:[12][0-9])?[0-9]{2})".into()),
        (Kind::Date, format!(r"(?i)\b(?:{day}(?: of |[ /-]?)(?:{MONTH})\b(?:\.?,?[ /-][12][0-9]{{3}}\b|[/-][0-9]{{2}}\b)?|(?:{MONTH})\.? (?:{day}\b(?:,? [12][0-9]{{3}}\b)?|[12][0-9]{{3}}\b))")),
        (Kind::Time, r"(?i)\b[0-2]?[0-9](?::[0-5][0-9]){1,2}(?: ?[ap]m\b)?(?: (?:UTC|GMT|CES?T|[EP][SD]T)\b)?|\b1?[0-9] ?[ap]m\b".into()),
        (Kind::Money, format!(r"(?:\B[-−])?(?:(?:\b[A-Z]{{1,2}})?[$€£¥₹]|\b(?:{CURRENCY})\.?) ?-?{DIGITS}(?:[mM]\b)?|(?:\B-)?\b{DIGITS} ?(?:[$€£¥₹]|(?:{CURRENCY}|dollars|euros?|pounds)\b)")),
        (Kind::Percent, format!(r"\b{DIGITS} ?(?:%|per ?cent\b)")),
        (Kind::Identifier, r"\b[A-Z]{2}[0-9]{0,2}(?: [0-9A-Z]{4})?(?: [0-9]{2,4}\b){2,}".into()),
        (Kind::Phone, r"\+[0-9][0-9 ().-]{6,18}[0-9]|(?:\([0-9]{2,5}\) ?|\b0[0-9]{1,4}[ .-]|\b[0-9]{3}[.-])[0-9]{3,4}[ .-]?[0-9]{3,4}\b|\b555-[0-9]{4}\b".into()),
        (Kind::Quantity, format!(r"(?:\b{DIGITS}|{spelled}(?: \([0-9]+\))?)[ -]?(?:{UNITS})\b")),
        (Kind::Identifier, r"\b(?:[A-Za-z]+[-/_]?)*[A-Za-z][-/_]?[0-9][A-Za-z0-9]*(?:[-/_.][A-Za-z0-9]+)*\b|\b[0-9]+(?:[-/][A-Za-z0-9]+|[A-Z]+[0-9][A-Z0-9]*)+\b".into()),
        (Kind::Number, format!(r"(?:\B[-−])?\b{DIGITS}|{spelled}")),
        (Kind::Date, r"\b(?i:(?:(?:next|last|this) )?(?:mon|tues|wednes|thurs|fri|satur|sun)day|today|tomorrow|yesterday)\b".into()),
    ])
});

static PHRASES: LazyLock<Vec<(Kind, Regex)>> = LazyLock::new(|| {
    let word = r"\p{Lu}[\p{L}0-9.'’-]*";
    compile(&[
        (
            Kind::Organization,
            format!(
                r"(?:(?m:^)[0-9]{{1,3}} )?(?:(?:{word}|&|\({word}\)),? )+(?:{LEGAL_FORMS})\b(?:\.? (?:{LEGAL_FORMS})\b)*"
            ),
        ),
        (
            Kind::Address,
            format!(
                r"(?:(?:Flat|Unit|Suite|Apt\.?) [0-9A-Z]+, )?\b[0-9]+[A-Za-z]? (?:{word} )+(?i:{STREET_WORDS})\b(?:\.?, (?:\p{{Lu}}[\p{{L}}0-9'-]*|[0-9]+[A-Z]*)(?: (?:\p{{Lu}}[\p{{L}}0-9'-]*|[0-9]+[A-Z]*))*)*"
            ),
        ),
        (
            Kind::Address,
            format!(
                r"{word} [0-9]+[a-z]?(?:,| ·) [0-9]{{4,5}}(?: [A-Z]{{2}})? \p{{Lu}}[\p{{L}}-]+"
            ),
        ),
    ])
});

/// The values of `text`, in order. None overlaps another.
pub fn values(text: &str) -> Vec<(Kind, Range<usize>)> {
    let (mut found, mut is_taken) = (Vec::new(), vec![false; text.len()]);
    for (kind, pattern) in VALUES.iter() {
        for range in pattern.find_iter(text).map(|found| found.range()) {
            if !is_taken[range.clone()].contains(&true) {
                is_taken[range.clone()].fill(true);
                found.push((*kind, range));
            }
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

impl Kind {
    pub fn is_numeric(self) -> bool {
        matches!(self, Self::Money | Self::Percent | Self::Quantity | Self::Number)
    }

    pub fn is_name(self) -> bool {
        matches!(self, Self::Organization | Self::Person | Self::Place)
    }

    /// Whether a pattern alone finds a value of this kind, whole.
    pub fn is_spelled_out(self) -> bool {
        !self.is_name() && self != Self::Address
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_found_whole() {
        let text = "Pay €1.150,00 or 1 150,00 kr (8%) on 3rd May 2027 at 9:30, ref INV-27/3, within 30 days. a@example.com, +44 20 7946 0000";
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
