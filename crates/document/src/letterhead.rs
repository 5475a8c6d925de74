//! The names at the head of a document, one of which is its writer's.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::english::term_phrases::{
    BILL_TITLES, BUYERS_TITLES, GREETINGS, NAME_LEADS, TITLE_WORDS, TRADE_WORDS,
};
use crate::english::words::LEGAL_FORMS;
use crate::english::{has_phrase, is_listed, meanings};
use crate::patterns::values;
use crate::terms::{Family, Term};
use crate::{COLUMN_GAP, Kind, has_digit, letter_runs, pattern, range_of};

const HEAD_LINES: usize = 8;
const TITLE_WORDS_READ: usize = 3;
const MAX_NAME_LINES: usize = 3;
const MAX_NAME_WORDS: usize = 9;

/// A name of one line or of several.
#[derive(Clone, Debug)]
pub struct Heading {
    pub range: Range<usize>,
    /// No name stands above it.
    pub is_first: bool,
    /// No name stands between it and the first address.
    pub is_above_address: bool,
    /// It starts or ends in the middle of a name that runs over lines.
    pub is_cut: bool,
}

pub struct Letterhead {
    pub headings: Vec<Heading>,
    /// Where its lines end.
    pub end: usize,
    pub writer: Term,
}

fn lower_words(text: &str) -> impl Iterator<Item = String> {
    letter_runs(text).filter(|word| word.len() > 1).map(str::to_lowercase)
}

/// Whether a line only greets, or says what sort of document this is.
pub fn is_title(line: &str) -> bool {
    let is_title_word = |word: String| is_listed(TITLE_WORDS, &word);
    let mut words = lower_words(line).peekable();
    (words.peek().is_some() && words.all(is_title_word)) || has_phrase(line, GREETINGS)
}

pub fn has_trade_word(name: &str) -> bool {
    lower_words(name).any(|word| is_listed(TRADE_WORDS, &word))
}

pub fn ends_in_legal_form(name: &str) -> bool {
    static FORM: LazyLock<Regex> =
        LazyLock::new(|| pattern(&format!(r"(?i)[ .\n](?:{LEGAL_FORMS})\.?$")));
    FORM.is_match(name)
}

/// A cell without what leads up to its name, and without the number or address after it.
pub(crate) fn name_in(cell: &str) -> &str {
    static TAIL: LazyLock<Regex> =
        LazyLock::new(|| pattern(r" [-–—·•] |, [0-9]| ?\([^()]*[0-9]{4}| [0-9]{5}"));
    let cell = cell.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '(');
    let leads =
        |lead: &&&str| cell.get(..lead.len()).is_some_and(|it| it.eq_ignore_ascii_case(lead));
    let cell = &cell[NAME_LEADS.iter().find(leads).map_or(0, |lead| lead.len())..];
    let mut parts = TAIL.split(cell);
    let first = parts.next().unwrap_or_default();
    let name = if is_title(first) { parts.next().unwrap_or(first) } else { first };
    name.trim_end_matches(|c: char| !c.is_alphanumeric() && !".)&".contains(c))
}

fn is_name(name: &str) -> bool {
    let count = |is_so: fn(&char) -> bool| name.chars().filter(is_so).count();
    let words: Vec<&str> = name.split(' ').collect();
    let lower_count = words.iter().filter(|word| word.starts_with(char::is_lowercase)).count();
    let is_label =
        || has_digit(name) && meanings(name).iter().any(|meaning| meaning.family == Family::Number);
    let is_value = |kind: &Kind| !matches!(kind, Kind::Number | Kind::Identifier | Kind::Quantity);
    count(|c| c.is_alphabetic()) > 2 * count(char::is_ascii_digit).max(1)
        && words.len() <= MAX_NAME_WORDS
        && (2 * lower_count < words.len() || words.len() == 1)
        && !name.contains([':', '?', '!', '#'])
        && !is_title(name)
        && !is_label()
        && !values(name).iter().any(|(kind, _)| is_value(kind))
}

/// Whether the line under a name can only be more of it.
fn runs_on(name: &str, below: &str) -> bool {
    let is_generic =
        |word: String| has_trade_word(&word) || ends_in_legal_form(&format!(" {word}"));
    name.ends_with('&')
        || name.matches('(').count() > name.matches(')').count()
        || (!ends_in_legal_form(name) && lower_words(below).all(is_generic))
}

fn head_lines(text: &str) -> impl Iterator<Item = &str> {
    text.split('\n').filter(|line| !line.is_empty()).take(HEAD_LINES)
}

fn head_cells(text: &str) -> impl Iterator<Item = &str> {
    head_lines(text).flat_map(|line| line.split(COLUMN_GAP))
}

impl Letterhead {
    /// Whether a line near the top calls the document an invoice, a statement or the like.
    pub fn is_of_a_bill(text: &str) -> bool {
        head_cells(text).any(|cell| {
            let words: Vec<&str> = cell.split(' ').take(TITLE_WORDS_READ).collect();
            words.first().is_some_and(|first| is_title(first) && !has_phrase(first, GREETINGS))
                && has_phrase(&words.join(" "), BILL_TITLES)
        })
    }

    /// Who writes the document and who reads it. Most are written by the seller.
    pub fn sides(text: &str) -> [Term; 2] {
        let is_order =
            |cell: &str| BUYERS_TITLES.iter().any(|title| cell.to_lowercase().starts_with(title));
        match head_cells(text).any(is_order) && !Self::is_of_a_bill(text) {
            true => [Term::Buyer, Term::Seller],
            false => [Term::Seller, Term::Buyer],
        }
    }

    /// `text` ends before any party's block, and `address_start` is that of its first address.
    pub fn of(text: &str, address_start: Option<usize>, writer: Term) -> Self {
        let end = head_lines(text).last().map_or(0, |line| range_of(text, line).end);
        let address_start = address_start.filter(|start| *start < end);
        let names: Vec<Range<usize>> = head_cells(text)
            .map(name_in)
            .filter(|name| is_name(name))
            .map(|name| range_of(text, name))
            .filter(|name| address_start.is_none_or(|start| name.end <= start))
            .collect();
        let are_stacked = |pair: &[Range<usize>]| &text[pair[0].end..pair[1].start] == "\n";
        let is_joined_to_next = |at: usize| {
            names.get(at..at + 2).is_some_and(|pair| {
                are_stacked(pair) && runs_on(&text[pair[0].clone()], &text[pair[1].clone()])
            })
        };
        let mut headings = Vec::new();
        for count in 1..=MAX_NAME_LINES {
            for (at, run) in names.windows(count).enumerate() {
                if run.windows(2).all(are_stacked) {
                    headings.push(Heading {
                        range: run[0].start..run[count - 1].end,
                        is_first: at == 0,
                        is_cut: is_joined_to_next(at + count - 1)
                            || at.checked_sub(1).is_some_and(is_joined_to_next),
                        is_above_address: address_start.is_some() && at + count == names.len(),
                    });
                }
            }
        }
        Self { headings, end, writer }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> Vec<&str> {
        let headings = Letterhead::of(text, text.find("4 Mill"), Term::Seller).headings;
        headings.into_iter().map(|heading| &text[heading.range]).collect()
    }

    #[test]
    fn a_name_is_told_from_titles_and_numbers() {
        assert_eq!(
            names("TAX INVOICE\n0412\nOtter Tools (55120-K)\n4 Mill Lane\nBath"),
            ["Otter Tools"]
        );
        assert_eq!(names("Receipt | Otter Tools · 4 Mill Lane"), ["Otter Tools"]);
        assert_eq!(names("** Welcome to Otter Tools **"), ["Otter Tools"]);
    }

    #[test]
    fn a_name_may_run_over_lines() {
        let headings = Letterhead::of("Otter Garden\nSupplies Ltd", None, Term::Seller).headings;
        assert_eq!(headings.iter().map(|it| it.is_cut).collect::<Vec<_>>(), [true, true, false]);
        assert_eq!(
            names("Otter Garden\nTools Ltd\n4 Mill Lane"),
            ["Otter Garden", "Tools Ltd", "Otter Garden\nTools Ltd"]
        );
    }

    #[test]
    fn a_purchase_order_is_written_by_the_buyer() {
        assert_eq!(Letterhead::sides("Otter Tools | PURCHASE ORDER")[0], Term::Buyer);
        assert_eq!(Letterhead::sides("Invoice 12\nPurchase order: 88")[0], Term::Seller);
    }
}
