//! Texts that have a set spelling, and how a document's words are brought into it.

use std::net::IpAddr;
use std::ops::Range;

use regex::{Regex, RegexBuilder};
use weirgate_document::dates::{self, Certainty, DayOrder};
use weirgate_document::{Kind, durations, numbers, patterns, range_of};

const MAX_COMPILED_BYTES: usize = 1 << 20;
/// A value is sought among this many words at the start of a span, and has at most so many.
const SEARCHED_WORDS: usize = 24;
const VALUE_WORDS: usize = 4;

#[derive(Clone, Debug, PartialEq)]
pub enum Format {
    Date,
    DateTime,
    Time,
    Duration,
    Email,
    Url,
    Uuid,
    IpAddress,
    /// A number, as a text.
    Decimal,
    Pattern(Pattern),
}

/// A schema's regular expression. Matching takes linear time, so it cannot look around.
#[derive(Clone, Debug)]
pub struct Pattern(Regex);

pub struct Reading {
    pub text: String,
    /// What it was read from.
    pub range: Range<usize>,
    pub certainty: Certainty,
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl Pattern {
    /// As in JavaScript, `\d` and `\w` are ASCII.
    pub fn new(source: &str) -> Result<Self, regex::Error> {
        let ascii = |part: &str| part.replace(r"\d", "[0-9]").replace(r"\w", "[0-9A-Za-z_]");
        let source = source.split(r"\\").map(ascii).collect::<Vec<_>>().join(r"\\");
        RegexBuilder::new(&source).size_limit(MAX_COMPILED_BYTES).build().map(Self)
    }

    pub fn matches(&self, text: &str) -> bool {
        self.0.is_match(text)
    }
}

impl Format {
    /// zod, like many people, asks for a time or a date with a pattern alone.
    pub fn of_pattern(pattern: Pattern) -> Self {
        let takes = |samples: &[&str]| samples.iter().any(|sample| pattern.matches(sample));
        let is_loose = takes(&["x", "7", "2027-03-144", "14-03-2027", "0930", "09:3", "09:30 x"]);
        match () {
            _ if is_loose => Self::Pattern(pattern),
            _ if takes(&["2027-03-14T09:30:00", "2027-03-14T09:30:00Z"]) => Self::DateTime,
            _ if takes(&["2027-03-14"]) => Self::Date,
            _ if takes(&["09:30:00", "09:30"]) => Self::Time,
            _ => Self::Pattern(pattern),
        }
    }

    pub fn kind(&self) -> Option<Kind> {
        Some(match self {
            Self::Date | Self::DateTime => Kind::Date,
            Self::Time => Kind::Time,
            Self::Duration => Kind::Quantity,
            Self::Email => Kind::Email,
            Self::Url => Kind::Url,
            Self::Uuid | Self::IpAddress | Self::Decimal | Self::Pattern(_) => return None,
        })
    }

    /// The value that `range` of `text` holds or touches.
    pub fn read(&self, text: &str, range: Range<usize>, order: DayOrder) -> Option<Reading> {
        let iso = |format| {
            let dates::Iso { text, range, certainty } =
                dates::iso_at(text, range.clone(), format, order)?;
            Some(Reading { text, range, certainty })
        };
        let settled = |text, range| Reading { text, range, certainty: Certainty::Settled };
        let span = &text[range.clone()];
        let first = |is_wanted: fn(Kind) -> bool| {
            let (_, own) = patterns::values(span).into_iter().find(|(kind, _)| is_wanted(*kind))?;
            Some(settled(span[own.clone()].to_owned(), range_of(text, &span[own])))
        };
        match self {
            Self::Date => iso(dates::Format::Date),
            Self::DateTime => iso(dates::Format::DateTime),
            Self::Time => iso(dates::Format::Time),
            Self::Duration => durations::iso_at(text, range.clone()).map(|iso| settled(iso, range)),
            Self::Email => first(|kind| kind == Kind::Email),
            Self::Url if span.contains("://") && !span.contains(char::is_whitespace) => {
                Some(settled(span.to_owned(), range))
            }
            Self::Url => first(|kind| kind == Kind::Url).map(with_scheme),
            Self::Uuid => words_that(text, range, is_uuid),
            Self::IpAddress => words_that(text, range, |words| words.parse::<IpAddr>().is_ok()),
            Self::Decimal => {
                let range = first(Kind::is_numeric)?.range;
                let number = numbers::read_at(text, range.clone(), false)?;
                Some(settled(number.to_string(), range))
            }
            Self::Pattern(pattern) => words_that(text, range, |words| pattern.matches(words)),
        }
    }

    /// Other ways to write the same moment, for a pattern that takes only one.
    pub(super) fn respellings(&self, iso: &str) -> Option<Vec<String>> {
        let in_utc = iso.parse::<jiff::Timestamp>().ok().map(|moment| moment.to_string());
        let to_the_minute = iso.strip_suffix(":00").filter(|rest| rest.matches(':').count() == 1);
        matches!(self, Self::DateTime | Self::Time)
            .then(|| in_utc.into_iter().chain(to_the_minute.map(str::to_owned)).collect())
    }
}

/// A URI needs the scheme that print leaves out.
fn with_scheme(url: Reading) -> Reading {
    if url.text.contains("://") {
        return url;
    }
    Reading { text: format!("https://{}", url.text), certainty: Certainty::Hinted, ..url }
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

/// The span if it is valid, or else the first and longest run of its words that is.
fn words_that(text: &str, range: Range<usize>, is_valid: impl Fn(&str) -> bool) -> Option<Reading> {
    let reading = |range: Range<usize>, certainty| {
        let words = text[range.clone()].split([' ', '\n', '|']).filter(|word| !word.is_empty());
        let text = words.collect::<Vec<_>>().join(" ");
        is_valid(&text).then_some(Reading { text, range, certainty })
    };
    // A model's span may start or end inside a word.
    let is_space = |c: char| c.is_whitespace() || c == '|';
    let before = text[..range.start].rsplit(is_space).next().unwrap_or_default();
    let after = text[range.end..].split(is_space).next().unwrap_or_default();
    let whole = &text[range.start - before.len()..range.end + after.len()];
    let words: Vec<Range<usize>> = (whole.split_whitespace().take(SEARCHED_WORDS))
        .map(|word| range_of(text, word.trim_matches(|c| ",.;()<>\"#".contains(c))))
        .collect();
    let mut runs = (0..words.len()).flat_map(|first| {
        let run = &words[first..words.len().min(first + VALUE_WORDS)];
        run.iter().rev().map(move |last| run[0].start..last.end)
    });
    reading(range.clone(), Certainty::Settled)
        .or_else(|| runs.find_map(|run| reading(run, Certainty::Hinted)))
}
