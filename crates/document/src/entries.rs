//! Runs of named values, such as the lines under a heading, from which a dictionary is filled.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::grid::is_amount;
use crate::layout::{items, without_bullet};
use crate::{COLUMN_GAP, Document, has_digit, pattern, patterns, range_of};

const MAX_KEY_BYTES: usize = 80;
const MAX_KEY_WORDS: usize = 8;

static JOINT: LazyLock<Regex> = LazyLock::new(|| pattern(r" ?: | ?= ?| [-–—] | -> | → "));

pub struct Entry {
    pub key: Range<usize>,
    /// All that follows the key, which may be several cells.
    pub value: Range<usize>,
}

pub struct Entries {
    /// The line above them, or the key that they follow. May be empty.
    pub heading: Range<usize>,
    /// A table's header. May be empty.
    pub header: Range<usize>,
    pub entries: Vec<Entry>,
}

/// Lines belong together while they are written in one way.
#[derive(Clone, Copy, PartialEq)]
enum Style {
    Cells(usize),
    Joined,
    /// As in "Maths 81".
    Figure,
}

fn entry<'text>(line: &'text str) -> Option<(Style, &'text str, &'text str)> {
    let cells = || {
        let (key, value) = line.split_once(COLUMN_GAP)?;
        Some((Style::Cells(line.split(COLUMN_GAP).count()), key, value))
    };
    let joined =
        || JOINT.find(line).map(|at| (Style::Joined, &line[..at.start()], &line[at.end()..]));
    let figure = || {
        let is_short = line.len() <= 2 * MAX_KEY_BYTES;
        let (kind, range) = is_short.then(|| patterns::values(line))?.pop()?;
        let key = line[..range.start].strip_suffix(' ')?;
        (kind.is_numeric() && range.end == line.len()).then_some((Style::Figure, key, &line[range]))
    };
    let is_key = |(_, key, value): &(Style, &'text str, &'text str)| {
        key.contains(char::is_alphanumeric)
            && key.len() <= MAX_KEY_BYTES
            && key.split(' ').count() <= MAX_KEY_WORDS
            && !key.contains(": ")
            && !key.contains('|')
            && !value.is_empty()
    };
    cells().filter(is_key).or_else(|| joined().filter(is_key)).or_else(|| figure().filter(is_key))
}

/// The entries of a list along a line, as in "tea 2, milk 1".
pub fn along(text: &str, list: Range<usize>) -> Option<Vec<Entry>> {
    let at = |(_, key, value)| Entry { key: range_of(text, key), value: range_of(text, value) };
    let list = text[list].trim_start_matches('{').trim_end_matches('}');
    items(list).into_iter().map(|item| entry(item).map(at)).collect()
}

impl Entries {
    /// A first row with no figures heads the others if they have some, or if a rule said so.
    fn take_header(&mut self, text: &str, headers: &[Range<usize>]) {
        let has_figure = |it: &Entry| has_digit(&text[it.value.clone()]);
        let [first, rest @ ..] = &self.entries[..] else { return };
        let is_listed = headers.binary_search_by_key(&first.key.start, |it| it.start).is_ok();
        let cells = |row: &Entry| text[row.key.start..row.value.end].split(COLUMN_GAP);
        let at = |(key, value)| Entry { key: range_of(text, key), value: range_of(text, value) };
        // One row of amounts has its keys above it.
        if let [row] = rest
            && is_listed
            && cells(row).all(is_amount)
        {
            self.entries = cells(first).zip(cells(row)).map(at).collect();
        } else if !rest.is_empty()
            && !has_figure(first)
            && (is_listed || rest.iter().all(has_figure))
        {
            self.header = first.key.start..first.value.end;
            self.entries.remove(0);
        }
    }
}

/// All runs in `range`. `headers` are the rows known to head a table, in order.
pub fn runs(document: &Document, range: Range<usize>, headers: &[Range<usize>]) -> Vec<Entries> {
    let text = &document.text;
    let mut runs = Vec::<(Style, Entries)>::new();
    let mut inline = Vec::new();
    let mut heading = &text[..0];
    let mut open = None;
    for whole in text[range].split('\n') {
        let line = without_bullet(whole);
        let Some((style, key, value)) = entry(line) else {
            heading = if line.is_empty() { heading } else { line.trim_end_matches(':') };
            open = None;
            continue;
        };
        let own = Entry { key: range_of(text, key), value: range_of(text, value) };
        if let Some(entries) = along(text, own.value.clone()).filter(|_| style == Style::Joined) {
            inline.push(Entries { heading: own.key.clone(), header: 0..0, entries });
        }
        let manner = Some((style, line.len() < whole.len()));
        match runs.last_mut().filter(|_| open == manner) {
            Some((_, run)) => run.entries.push(own),
            None => {
                let heading = range_of(text, std::mem::replace(&mut heading, &text[..0]));
                runs.push((style, Entries { heading, header: 0..0, entries: vec![own] }));
            }
        }
        open = manner;
    }
    let headed = |(style, mut run): (Style, Entries)| {
        if matches!(style, Style::Cells(_)) {
            run.take_header(text, headers);
        }
        run
    };
    runs.into_iter().map(headed).chain(inline).collect()
}

#[test]
fn entries_are_found_under_a_heading_in_a_table_and_along_a_line() {
    for text in [
        "Shop: North\nStock:\nTea: 2\nOat milk: 14\n\nOpen: daily",
        "Stock\n\n- Tea - 2\n- Oat milk - 14\nOpen: daily",
        "Stock\nItem   Count\nTea   2\nOat milk   14",
        "Stock\nTea 2\nOat milk 14",
        "Stock: Tea=2, Oat milk=14",
    ] {
        let document = Document::new(&text.into());
        let words = |range: &Range<usize>| &document.text[range.clone()];
        let runs = runs(&document, 0..document.text.len(), &[]);
        let run = runs.iter().find(|run| words(&run.heading) == "Stock").expect(text);
        let entries: Vec<_> =
            run.entries.iter().map(|it| [words(&it.key), words(&it.value)]).collect();
        assert_eq!(entries, [["Tea", "2"], ["Oat milk", "14"]], "{text}");
    }
}

#[test]
fn one_row_of_amounts_has_its_keys_above_it() {
    let document = Document::new(&"Current   30 days   60 days\n64.00      3.50      0.00".into());
    let (text, header) = (&document.text, 0..27);
    let run = runs(&document, 0..text.len(), &[header]).remove(0);
    let entries: Vec<_> =
        run.entries.into_iter().map(|it| [&text[it.key], &text[it.value]]).collect();
    assert_eq!(entries, [["Current", "64.00"], ["30 days", "3.50"], ["60 days", "0.00"]]);
}
