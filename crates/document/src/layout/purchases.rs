//! The lines of a receipt or an order, which have no header: "2 x Tea @ 3.40  6.80".

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::roles::multiply_to;
use super::{Group, without_bullet};
use crate::english::columns::{EACH_WORDS, PRICE_LINKS, Summary, summary_named};
use crate::grid::{CURRENCY_SIGNS, split_key};
use crate::{Role, dates, has_digit, letter_count, numbers, pattern, range_of};

const PARTS: [(&str, Role); 4] = [
    ("thing", Role::Thing),
    ("count", Role::Quantity),
    ("price", Role::UnitPrice),
    ("amount", Role::Amount),
];
const MAX_LINE_BYTES: usize = 160;
const MAX_THING_WORDS: usize = 10;
/// Purchases may have this many lines between them, such as "no onions".
const MAX_REMARK_LINES: usize = 2;

/// The first form that fits a line stands.
static FORMS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let signs = String::from_iter(CURRENCY_SIGNS);
    let cents = "[0-9]+(?:[.,'][0-9]{3})*[.,][0-9]{2}";
    let digits = "[0-9]+(?:[.,'][0-9]+)*";
    let money = format!(
        r"\(?-?(?:[A-Z]{{0,2}}[{signs}] ?-?{digits}|{digits} ?[{signs}]|(?:RM|USD|EUR|GBP|CHF)? ?{cents})[-)]?"
    );
    let gap = r"(?: \| | )";
    let count = r"(?P<count>[0-9]{1,5}(?:[.,][0-9]{1,3})?)";
    let thing = r"(?P<thing>[^|]*?[^|0-9 .,-][^|]*?)";
    let price_each = format!(r"(?P<price>{money})(?:(?: ?/ ?| per )[a-z]+| (?i:{EACH_WORDS}))");
    let price = format!("{price_each}?");
    let amount = format!(r"(?:{gap}(?:[=–—-] )?(?P<amount>{money})(?:{gap}?[A-Z*]{{1,2}})?)");
    let times = format!("{gap}?[xX×*]{gap}?");
    let at = format!(",?{gap}(?:@|{PRICE_LINKS}){gap}?");
    let unit = "(?: ?[a-z]{1,5})?";
    let dash = "(?: [-–—]|[,:])?";
    [
        format!("{count}{unit}(?:{times}|{at}){price}{amount}?"),
        format!("{count}(?:{gap}?[xX×*])?{gap}{thing}{at}{price}{amount}?"),
        format!("{thing}{dash}{gap}{count}{unit}(?:{times}|{at}){price}{amount}?"),
        format!("{thing}{gap}[xX×] ?{count}{at}{price}{amount}?"),
        format!(r"{thing}{gap}(?:[xX×] ?|\()?{count}[)xX×]?{gap}{price}{amount}"),
        format!(r"{thing}{gap}\(?[xX×] ?{count}\)?{amount}"),
        format!(r"{count}(?:{gap}?[xX×*])?{gap}{thing}{dash}{gap}\(?{price_each}\)?{amount}?"),
        format!("{count}(?:{gap}?[xX×*])?{gap}{thing}[,:]?(?:{gap}{price})?{amount}"),
        format!("{count}{gap}?[xX×]{gap}{thing}"),
        format!("{thing}:?{amount}"),
    ]
    .map(|form| pattern(&format!(r"^{form}\.?$")))
    .into()
});

struct Purchase {
    line: Range<usize>,
    /// In the order of [`PARTS`].
    cells: Vec<Option<Range<usize>>>,
}

fn purchase(text: &str, line: &str) -> Option<Purchase> {
    (line.len() <= MAX_LINE_BYTES && has_digit(line)).then_some(())?;
    let is_sound = |found: &Captures| {
        let number = |name| {
            let written = found.name(name)?.as_str();
            numbers::read(written, numbers::uses_decimal_comma(line))
        };
        let is_marked = line.contains(['@', '×']) || line.contains(" x");
        match (number("count"), number("price"), number("amount")) {
            (Some(count), Some(price), Some(amount)) => {
                is_marked || multiply_to(count, price, amount)
            }
            _ => true,
        }
    };
    let found = FORMS.iter().filter_map(|form| form.captures(line)).find(is_sound)?;
    let is_thing = |thing: &str| {
        let words = thing.split(' ');
        words.clone().count() <= MAX_THING_WORDS
            && letter_count(thing) > 1
            && !words.take(1).any(|first| first.len() > 4 && dates::is_moment(first))
            && !thing.contains('@')
            && split_key(thing).is_none()
    };
    found.name("thing").is_none_or(|thing| is_thing(thing.as_str())).then_some(())?;
    let cells = PARTS.map(|(name, _)| found.name(name).map(|part| range_of(text, part.as_str())));
    Some(Purchase { line: range_of(text, line), cells: cells.into() })
}

/// Each run of purchases, up to its first sum.
pub fn groups(text: &str, lines: &[&str]) -> Vec<Group> {
    let mut runs: Vec<(Range<usize>, Vec<Purchase>)> = Vec::new();
    let (mut remark_count, mut is_summed) = (usize::MAX, false);
    let mut above: Option<&str> = None;
    for line in lines.iter().filter(|line| !line.is_empty()).map(|line| without_bullet(line)) {
        let previous = above.replace(line).map(|line| range_of(text, line));
        let Some(mut own) = purchase(text, line) else {
            is_summed |= remark_count <= MAX_REMARK_LINES
                && has_digit(line)
                && summary_named(line) == Some(Summary::Sum);
            remark_count = remark_count.saturating_add(1);
            continue;
        };
        let label = own.cells[0].clone().filter(|_| own.cells[1].is_none());
        if let Some(summary) = label.and_then(|label| summary_named(&text[label])) {
            is_summed |= summary == Summary::Sum;
            continue;
        }
        // What follows a sum is how it was paid, unless it is counted as goods are.
        if is_summed && own.cells[1].is_none() {
            continue;
        }
        let last = runs.last_mut().and_then(|(_, run)| run.last_mut());
        if own.cells[0].is_none() {
            // The count and price of the thing on the line above.
            match (last.filter(|last| Some(&last.line) == previous.as_ref()), previous.clone()) {
                (Some(last), _) => {
                    last.line.end = own.line.end;
                    last.cells
                        .iter_mut()
                        .zip(own.cells)
                        .for_each(|(cell, own)| *cell = own.or(cell.take()));
                    continue;
                }
                (None, Some(thing)) => (own.line.start, own.cells[0]) = (thing.start, Some(thing)),
                (None, None) => continue,
            }
        }
        match runs.last_mut().filter(|_| remark_count <= MAX_REMARK_LINES && !is_summed) {
            Some((_, run)) => run.push(own),
            None => runs.push((previous.unwrap_or(0..0), vec![own])),
        }
        (remark_count, is_summed) = (0, false);
    }
    let group = |(title, run): (Range<usize>, Vec<Purchase>)| {
        let is_marked = run.len() > 1 || run[0].cells.iter().flatten().count() > 2;
        let (rows, cells) = run.into_iter().map(|it| (it.line, it.cells)).unzip();
        let roles = PARTS.map(|(_, role)| Some(role)).into();
        is_marked.then(|| Group { title, rows, cells, roles, ..Group::default() })
    };
    runs.into_iter().filter_map(group).collect()
}
