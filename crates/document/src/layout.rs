//! What a document's lines say about its values: keys, tables and sections.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::patterns::values;
use crate::{COLUMN_GAP, Document, Kind, range_of};

const MAX_KEY_WORDS: usize = 6;
/// Under a line that only looks like a heading.
const MAX_BLOCK_LINES: usize = 30;

static BULLET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:[-*•·–>]|[0-9]{1,2}[.)]|\([a-z]\)) +").expect("a fixed pattern")
});

/// A value, and the words that name it.
pub struct Pair {
    pub key: Range<usize>,
    pub value: Range<usize>,
    /// The key is marked as one, by a colon or a table. Otherwise it only looks like a heading.
    pub is_explicit: bool,
}

/// Lines that repeat one shape: a table's rows, or a list's items.
pub struct Group {
    /// The table's header or the list's heading, if any.
    pub title: Range<usize>,
    pub rows: Vec<Range<usize>>,
    pub is_table: bool,
    /// Its rows have bullets or numbers.
    pub is_list: bool,
}

impl Group {
    /// Whether its rows have the same cells, with or without a header.
    pub fn has_columns(&self, text: &str) -> bool {
        let mut counts = self.rows.iter().map(|row| cells(&text[row.clone()]).len());
        let first = counts.next().filter(|first| *first > 1 && self.rows.len() > 1);
        first.is_some_and(|first| counts.all(|count| count == first))
    }

    /// The clauses of running text that hold enough numbers to be a row each.
    pub fn of_prose(text: &str, least_numbers: usize) -> Self {
        static CLAUSE_END: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"[.;:!?](?: |$)|\n|,? (?:and|plus|then) ").expect("a fixed pattern")
        });
        let mut clauses: Vec<&str> = CLAUSE_END.split(text).collect();
        if let Some(index) = clauses.iter().position(|clause| {
            clause.split(", ").filter(|part| count_numbers(part) >= least_numbers).count() > 1
        }) {
            clauses.splice(index..=index, clauses[index].split(", "));
        }
        let rows = clauses
            .into_iter()
            .filter(|clause| count_numbers(clause) >= least_numbers)
            .map(|clause| range_of(text, clause));
        Self { title: 0..0, rows: rows.collect(), is_table: false, is_list: false }
    }
}

pub fn count_numbers(text: &str) -> usize {
    values(text)
        .iter()
        .filter(|(kind, _)| kind.is_numeric() || matches!(kind, Kind::Date | Kind::Identifier))
        .count()
}

pub struct Layout<'text> {
    text: &'text str,
    /// With an empty one between paragraphs.
    pub lines: Vec<&'text str>,
}

pub fn without_bullet(line: &str) -> &str {
    &line[BULLET.find(line).map_or(0, |bullet| bullet.end())..]
}

/// The key and the value of "key: value". The value may be empty.
fn split_key(cell: &str) -> Option<(&str, &str)> {
    let (key, value) = without_bullet(cell).split_once(':')?;
    let is_time_or_url = value.starts_with("//")
        || (key.ends_with(|c: char| c.is_ascii_digit())
            && value.starts_with(|c: char| c.is_ascii_digit()));
    let is_key = key.contains(char::is_alphabetic) && key.split(' ').count() <= MAX_KEY_WORDS;
    (!is_time_or_url && (is_key || value.is_empty())).then(|| (key.trim(), value.trim()))
}

fn is_label(cell: &str) -> bool {
    cell.contains(char::is_alphabetic)
        && cell.split(' ').count() <= 4
        && !cell.contains(|c: char| c.is_ascii_digit() || c == ':' || c == '@')
}

/// Names may hold digits, as "Q1" does, where one of them stands over a column of figures.
fn heads_figures(line: &str, rows: &[&str]) -> bool {
    let names = cells(line);
    let mut has_letters = vec![false; names.len()];
    for (column, cell) in rows.iter().flat_map(|row| cells(row).into_iter().enumerate()) {
        if let Some(has) = has_letters.get_mut(column) {
            *has |= cell.contains(char::is_alphabetic);
        }
    }
    let is_name = |name: &&str| name.starts_with(char::is_alphabetic) && !name.contains([':', '@']);
    names.len() > 1 && !rows.is_empty() && names.iter().all(is_name) && has_letters.contains(&false)
}

fn cells(line: &str) -> Vec<&str> {
    line.split(COLUMN_GAP).collect()
}

impl<'text> Layout<'text> {
    pub fn new(document: &'text Document) -> Self {
        let text = &document.text;
        Self { text, lines: text.split('\n').collect() }
    }

    fn at(&self, part: &str) -> Range<usize> {
        range_of(self.text, part)
    }

    pub(crate) fn spanning(&self, lines: &[&str]) -> Option<Range<usize>> {
        Some(self.at(lines.first()?).start..self.at(lines.last()?).end)
    }

    /// The lines under line `index`, up to the next paragraph or key.
    fn block_under(&self, index: usize, is_explicit: bool) -> &[&'text str] {
        let rest = &self.lines[index + 1..];
        let rest = rest
            .strip_prefix(&[""])
            .filter(|rest| rest.first().is_some_and(|line| BULLET.is_match(line)))
            .unwrap_or(rest);
        let belongs =
            |line: &&&str| !line.is_empty() && (BULLET.is_match(line) || split_key(line).is_none());
        let most = match (BULLET.is_match(self.lines[index]), is_explicit) {
            (true, _) => MAX_BLOCK_LINES,
            (false, true) => rest.len(),
            (false, false) => {
                rest.iter().take_while(|line| BULLET.is_match(line)).count().max(MAX_BLOCK_LINES)
            }
        };
        &rest[..rest.iter().take(most).take_while(belongs).count()]
    }

    pub fn pairs(&self) -> Vec<Pair> {
        let mut pairs = Vec::new();
        for (index, line) in self.lines.iter().enumerate() {
            let mut add = |key: &str, value: Option<Range<usize>>, is_explicit| {
                pairs.extend(value.map(|value| Pair { key: self.at(key), value, is_explicit }));
            };
            let cells = cells(line);
            for (column, cell) in cells.iter().enumerate() {
                let (key, is_explicit) = match split_key(cell) {
                    Some((key, "")) => (key, true),
                    Some((key, value)) => {
                        add(key, Some(self.at(value)), true);
                        continue;
                    }
                    None if is_label(cell) && !cell.ends_with(['.', '!', '?']) => (*cell, false),
                    None => continue,
                };
                add(
                    key,
                    cells
                        .get(column + 1)
                        .filter(|next| split_key(next).is_none())
                        .map(|next| self.at(next)),
                    column % 2 == 0,
                );
                if cells.len() == 1 {
                    let block = self.block_under(index, is_explicit);
                    add(
                        key,
                        block.first().and_then(|line| {
                            self::cells(without_bullet(line)).first().map(|cell| self.at(cell))
                        }),
                        is_explicit,
                    );
                    add(key, self.spanning(block).filter(|_| block.len() > 1), is_explicit);
                }
            }
        }
        for table in self.groups().iter().filter(|group| group.is_table) {
            for row in &table.rows {
                for (key, value) in cells(&self.text[table.title.clone()])
                    .into_iter()
                    .zip(cells(&self.text[row.clone()]))
                {
                    pairs.push(Pair {
                        key: self.at(key),
                        value: self.at(value),
                        is_explicit: true,
                    });
                }
            }
        }
        pairs
    }

    pub fn groups(&self) -> Vec<Group> {
        // Lines of one shape have as many cells, and all have a bullet or a number, or none has.
        let shape = |line: &str| (cells(line).len(), BULLET.is_match(line), line.is_empty());
        let mut groups = Vec::new();
        let mut previous: Option<&str> = None;
        for run in self.lines.chunk_by(|a, b| shape(a) == shape(b)).filter(|run| !run[0].is_empty())
        {
            let is_header = |line: &str| {
                cells(line).iter().all(|cell| is_label(cell) || *cell == "#")
                    || (self.at(line).start == 0 && heads_figures(line, &run[1..]))
            };
            let (title, rows) = match run {
                [first, rows @ ..]
                    if !rows.is_empty()
                        && !BULLET.is_match(first)
                        && (is_header(first) || first.ends_with(':')) =>
                {
                    (Some(*first), rows)
                }
                rows => (previous, rows),
            };
            let is_table = title.is_some_and(|title| {
                cells(title).len() > 1
                    && cells(title).len() == cells(rows[0]).len()
                    && is_header(title)
            });
            let is_list = BULLET.is_match(rows[0]);
            let rows = rows.iter().map(|row| self.at(without_bullet(row))).collect();
            groups.push(Group {
                title: title.map_or(0..0, |title| self.at(title)),
                rows,
                is_table,
                is_list,
            });
            previous = run.last().copied();
        }
        groups
    }
}

/// The items of a list, whether it is written down the page or along a line.
pub fn items(list: &str) -> Vec<&str> {
    static SEPARATOR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"[,;] (?:and |or )?| [|·•/] ").expect("a fixed pattern"));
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
