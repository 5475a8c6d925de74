//! Postal addresses that are written down the page.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::english::is_function_word;
use crate::english::term_phrases::PLACE_WORDS;
use crate::english::words::{BUILDING_WORDS, LETTERHEAD_WORDS, STREET_WORDS};
use crate::letterhead::{ends_in_legal_form, is_title, name_in};
use crate::patterns::values;
use crate::{COLUMN_GAP, Kind, addresses, has_digit, pattern, range_of};

const MAX_ADDRESS_LINES: usize = 6;
const MAX_LINE_BYTES: usize = 140;
/// A town, a region or a country may follow the postcode's line.
const MAX_CLOSING_LINES: usize = 2;
const MAX_CLOSING_WORDS: usize = 4;

static STREET: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(r"(?i-u)\b(?:{STREET_WORDS}|{BUILDING_WORDS}|{PLACE_WORDS})\b"))
});
/// Lines of a letterhead that are not its address.
static NOT_ADDRESS: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"(?i-u)\b(?:{LETTERHEAD_WORDS})\b")));
/// The abbreviation of a state may be one of those words, as in "Denver, CO 80202".
static STATE_AND_ZIP: LazyLock<Regex> =
    LazyLock::new(|| pattern(r" [A-Z]{2},? [0-9]{5}(?:-[0-9]{4})?$"));

pub struct AddressBlock {
    pub range: Range<usize>,
    /// Of the places at which this address could end, it has the likeliest.
    pub is_likeliest: bool,
}

fn is_part(line: &str) -> bool {
    let is_other_value = |(kind, _): &(Kind, Range<usize>)| {
        matches!(
            kind,
            Kind::Phone | Kind::Email | Kind::Url | Kind::Date | Kind::Money | Kind::Time
        )
    };
    let is_postcode = || addresses::postcodes(line).any(|found| found.len() == line.len());
    line.len() < MAX_LINE_BYTES
        && (line.bytes().filter(u8::is_ascii_alphabetic).count() >= 2 || is_postcode())
        && !line.contains([':', '|'])
        && !is_title(line)
        && (!NOT_ADDRESS.is_match(line) || STATE_AND_ZIP.is_match(line))
        && !values(line).iter().any(is_other_value)
}

fn is_start(line: &str) -> bool {
    let lead = line.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default();
    let is_prose =
        lead.split(' ').any(|word| word.starts_with(char::is_lowercase) && is_function_word(word));
    let is_numbered = lead.len() < line.len()
        && (line.contains(',')
            || STREET.is_match(line)
            || (line.split(' ').count() > 2 && lead.is_empty()));
    let names_a_street = STREET.find(line).is_some_and(|word| word.start() == 0 && word.len() > 2);
    (is_numbered || names_a_street || line.ends_with(','))
        && !is_prose
        && (!ends_in_legal_form(name_in(line)) || STREET.is_match(name_in(line)))
        && is_part(line)
}

/// The lines from `first` on that could be parts of an address. The last may be a first cell.
fn run_from<'text>(first: &'text str, below: &[&'text str]) -> Vec<&'text str> {
    let mut run = vec![first];
    for line in below.iter().take(MAX_ADDRESS_LINES - 1) {
        let cell = line.split(COLUMN_GAP).next().unwrap_or_default();
        // A scanner may leave a blank line inside an address.
        if line.is_empty() && run.last().is_some_and(|last| last.ends_with(',')) {
            continue;
        }
        if !is_part(cell) {
            break;
        }
        run.push(cell);
        if cell.len() < line.len() {
            break;
        }
    }
    run
}

/// The indexes of the lines at which `run` could end, and of the likeliest.
fn ends(run: &[&str]) -> Option<(Range<usize>, usize)> {
    let postcode_start = |line: &str| {
        let is_a_buildings = |found: &Range<usize>| {
            let word_before = line[..found.start].trim_end().rsplit(' ').next().unwrap_or_default();
            line[found.end..].starts_with(['-', '/']) || STREET.is_match(word_before)
        };
        addresses::postcodes(line).filter(|it| !is_a_buildings(it)).last().map(|it| it.start)
    };
    // On the first line such a number is the house's, unless a comma stands before it.
    let on_first = postcode_start(run[0]).filter(|start| *start > 0);
    let is_whole = on_first.is_some_and(|start| run[0][..start].contains([',', '·']));
    let is_street = (STREET.is_match(run[0]) || (run[0].ends_with(',') && run.len() > 1))
        && has_digit(run[0])
        && (run[0].contains(',') || run.len() > 1 || on_first.is_some());
    let below = (1..run.len()).find(|at| postcode_start(run[*at]).is_some());
    let first = is_whole.then_some(0).or(below).or(is_street.then_some(0))?;
    // One line from the street to the postcode lacks at most its country.
    let ends_in_postcode = addresses::postcodes(run[0]).any(|it| it.end == run[0].len());
    let closing_lines = if is_whole && ends_in_postcode { 1 } else { MAX_CLOSING_LINES };
    let all = first..run.len().min(first + closing_lines + 1);
    let closes = |at: &usize| {
        let is_short = run[*at].split(' ').count() <= MAX_CLOSING_WORDS;
        let is_worded = !run[*at].starts_with(|c: char| c == '(' || c.is_lowercase());
        run[at - 1].ends_with(',') || (all.end == run.len() && is_short && is_worded)
    };
    let likeliest = (first + 1..all.end).take_while(closes).last().unwrap_or(first);
    Some((all, likeliest))
}

/// Runs of lines that could be one postal address, each with every place at which it could end.
pub fn address_blocks(text: &str) -> Vec<AddressBlock> {
    let lines: Vec<&str> = text.split('\n').collect();
    let mut blocks = Vec::new();
    let mut covered = 0;
    for (index, line) in lines.iter().enumerate() {
        // An address may start after its key, and in a first cell if it also ends there.
        let tail = line.rsplit(COLUMN_GAP).next().unwrap_or_default();
        let tail = tail.rsplit(": ").next().unwrap_or_default();
        let head = line.split_once(COLUMN_GAP).map(|(head, _)| (head, &[][..]));
        // A footer has it between the name and the phone.
        let mut inner = line.split(['|', '·', '•']);
        let _outer = (inner.next(), inner.next_back());
        let inner = inner.filter(|_| !is_part(line)).map(|cell| (cell.trim(), &[][..]));
        for (first, below) in head.into_iter().chain(inner).chain([(tail, &lines[index + 1..])]) {
            let start = range_of(text, first).start;
            if start < covered || !is_start(first) {
                continue;
            }
            // The first cell of the next line is not under the last cell of this one.
            let is_beside = head.is_some();
            let is_crossed = is_beside && below.first().is_some_and(|it| it.contains(COLUMN_GAP));
            let run = run_from(first, if is_crossed { &[] } else { below });
            let Some((ends, likeliest)) = ends(&run) else { continue };
            blocks.extend(ends.map(|end| AddressBlock {
                range: start..range_of(text, run[end]).end,
                is_likeliest: end == likeliest,
            }));
            covered = range_of(text, run[likeliest]).end;
        }
    }
    blocks
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_starts_after_its_name_or_key_and_ends_before_other_lines() {
        for (before, address, after) in [
            ("24 Hour Tools Ltd\n", "12 Elm Street\nDenver, CO 80202", "\nTel 555-0100"),
            ("Ship to: ", "4 Mill Lane\nBath\nBA1 1AA\nUnited Kingdom", "\n\nTotal 4"),
            ("Otter\n", "Lot 2210, Harbour Road,\n40150 Westport,\nNorth Province", "\nRECEIPT"),
            ("Otter Ltd · ", "4 Mill Lane, Bath BA1 1AA", " · Tel 020 7946 0100"),
            ("Bill to: ", "4 Mill Lane, Bath BA1 1AA", "\nAttn Ida Brandt"),
            ("", "9 Pier Street, Boston, MA 02110", " | Date: 3 May"),
        ] {
            let text = [before, address, after].concat();
            let blocks = address_blocks(&text).into_iter().filter(|block| block.is_likeliest);
            assert_eq!(blocks.map(|block| &text[block.range]).collect::<Vec<_>>(), [address]);
        }
    }
}
