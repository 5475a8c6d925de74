//! What a document's lines say about its values: keys, tables and sections.

mod group;
mod groups;
mod pairs;
mod purchases;
mod roles;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

pub use self::group::Group;
pub use self::pairs::Pair;
pub use self::roles::multiply_to;
use crate::patterns::values;
use crate::{COLUMN_GAP, Document, Kind, grid, pattern, range_of};

static BULLET: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^(?:[-*•·–>]|[0-9]{1,2}[.)]|\([a-z]\)) +"));

pub struct Layout<'text> {
    document: &'text Document,
    text: &'text str,
    /// With an empty one between paragraphs.
    pub lines: Vec<&'text str>,
}

pub fn count_numbers(text: &str) -> usize {
    values(text)
        .iter()
        .filter(|(kind, _)| kind.is_numeric() || matches!(kind, Kind::Date | Kind::Identifier))
        .count()
}

pub fn without_bullet(line: &str) -> &str {
    &line[BULLET.find(line).map_or(0, |bullet| bullet.end())..]
}

/// The few words that head a numbered clause, as in "4. Deposit. The Tenant shall pay".
pub fn clause_heading(line: &str) -> Option<&str> {
    static CLAUSE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"^[0-9]{1,2}(?:\.[0-9]{1,2})*[.)]? (\p{Lu}\p{L}{2,}(?: [\p{L}-]+){0,3})\. \p{Lu}")
    });
    Some(CLAUSE.captures(line)?.get(1)?.as_str())
}

/// The key and the value of "key: value". The value may be empty.
fn split_key(cell: &str) -> Option<(&str, &str)> {
    grid::split_key(without_bullet(cell))
}

fn cells(line: &str) -> Vec<&str> {
    line.split(COLUMN_GAP).collect()
}

impl<'text> Layout<'text> {
    pub fn new(document: &'text Document) -> Self {
        let text = &document.text;
        Self { document, text, lines: text.split('\n').collect() }
    }

    fn at(&self, part: &str) -> Range<usize> {
        range_of(self.text, part)
    }

    pub(crate) fn spanning(&self, lines: &[&str]) -> Option<Range<usize>> {
        Some(self.at(lines.first()?).start..self.at(lines.last()?).end)
    }

    /// Whether a line is a table's header or one of its rows.
    fn is_in_table(&self, line: &str) -> bool {
        let (start, tables) = (self.at(line).start, &self.document.tables);
        let started = &tables[..tables.partition_point(|table| table.header.start <= start)];
        started.last().is_some_and(|table| {
            table.header.start == start
                || table.rows.binary_search_by_key(&start, |row| row.start).is_ok()
        })
    }
}

/// The items of a list, whether it is written down the page or along a line.
pub fn items(list: &str) -> Vec<&str> {
    static SEPARATOR: LazyLock<Regex> = LazyLock::new(|| pattern(r"[,;] (?:and |or )?| [|·•/] "));
    let lines: Vec<&str> = list.split('\n').collect();
    let mut items: Vec<&str> = match lines.len() > 1
        && lines.iter().all(|line| BULLET.is_match(line))
    {
        true => lines.into_iter().map(without_bullet).collect(),
        false => lines.into_iter().flat_map(|line| SEPARATOR.split(without_bullet(line))).collect(),
    };
    let has_last_separator = list.contains(", and ") || list.contains('\n');
    if let Some((first, second)) =
        items.last().and_then(|last| last.split_once(" and ")).filter(|_| !has_last_separator)
    {
        items.pop();
        items.extend([first, second]);
    }
    items
        .into_iter()
        .map(|item| item.trim().trim_end_matches(['.', ',']))
        .filter(|item| !item.is_empty())
        .collect()
}
