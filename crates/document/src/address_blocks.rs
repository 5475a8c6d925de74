//! Postal addresses that are written down the page.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::english::is_function_word;
use crate::english::words::{BUILDING_WORDS, LETTERHEAD_WORDS, STREET_WORDS};
use crate::layout::Layout;
use crate::patterns::values;
use crate::{Kind, addresses};

const MAX_ADDRESS_LINES: usize = 5;

static STREET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"(?i-u)\b(?:{STREET_WORDS}|{BUILDING_WORDS})\b")).expect("a fixed pattern")
});
/// Lines of a letterhead that are not its address.
static NOT_ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"(?i-u)\b(?:{LETTERHEAD_WORDS})\b")).expect("a fixed pattern")
});

impl Layout<'_> {
    /// Runs of lines that could be one postal address, each with every place at which it could end.
    pub fn address_blocks(&self) -> Vec<Range<usize>> {
        let is_part = |line: &str| {
            let has_other_value = values(line).iter().any(|(kind, _)| {
                matches!(
                    kind,
                    Kind::Phone | Kind::Email | Kind::Url | Kind::Date | Kind::Money | Kind::Time
                )
            });
            line.bytes().filter(u8::is_ascii_alphabetic).count() >= 3
                && line.len() < 100
                && !line.contains([':', '|'])
                && !has_other_value
                && !NOT_ADDRESS.is_match(line)
        };
        let is_start = |line: &str| {
            let lead = line.split(|c: char| c.is_ascii_digit()).next().unwrap_or_default();
            let is_prose = lead
                .split(' ')
                .any(|word| word.starts_with(char::is_lowercase) && is_function_word(word));
            lead.len() < line.len()
                && !is_prose
                && (line.contains(',')
                    || STREET.is_match(line)
                    || (line.split(' ').count() > 2
                        && line.starts_with(|c: char| c.is_ascii_digit())))
        };
        let parts: Vec<bool> = self.lines.iter().map(|line| is_part(line)).collect();
        let mut blocks = Vec::new();
        let mut covered = 0;
        for (start, line) in self.lines.iter().enumerate() {
            if start < covered || !parts[start] || !(is_start(line) || line.ends_with(',')) {
                continue;
            }
            let run = &self.lines[start..][..parts[start..]
                .iter()
                .take(MAX_ADDRESS_LINES)
                .take_while(|is_part| **is_part)
                .count()];
            let has_postcode = |(index, line): (usize, &&str)| {
                addresses::postcodes(line).any(|found| index > 0 || found.start > 8)
            };
            let Some(last) = run
                .iter()
                .enumerate()
                .position(has_postcode)
                .or((run[0].contains(',') && STREET.is_match(run[0])).then_some(0))
            else {
                continue;
            };
            blocks.extend(
                (last..run.len().min(last + 3)).filter_map(|end| self.spanning(&run[..=end])),
            );
            covered = start + last + 1;
        }
        blocks
    }
}
