//! Works out from a CSV file's first lines what separates its cells, and which row is its header.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use super::columns::{is_usual, plain};
use super::lines::Line;
use super::records::{NO_SEPARATOR, Parser, Record, is_blank};

/// Of two that fit alike, the earlier is less likely to stand in a text.
const SEPARATORS: [u8; 4] = *b"\t;|,";
const MAX_TITLE_ROWS: usize = 30;
const MAX_NAME_WORDS: usize = 4;
/// These are seldom a title or a value.
const PLAINEST_NAMES: [&str; 4] = ["text", "label", "expected", "id"];

/// How much a row looks like the header, the likeliest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Likeness {
    Certain,
    /// It is as wide as the rows below it.
    Full,
    Narrow,
}

pub struct Layout {
    pub separator: u8,
    pub names: Vec<String>,
    pub has_header: bool,
    /// The records that start up to this line are titles and the header.
    pub last_heading_line: usize,
}

/// The first records that are not empty, as one separator cuts them.
struct Reading {
    separator: u8,
    records: Vec<Record>,
}

fn is_certain(plain_name: &str, chosen: &[String]) -> bool {
    PLAINEST_NAMES.contains(&plain_name) || chosen.iter().any(|name| name == plain_name)
}

fn filled_count(record: &Record) -> usize {
    record.cells.iter().filter(|cell| !is_blank(cell)).count()
}

/// The commonest of the counts that are over 1, and how often it occurs.
fn commonest(counts: impl Iterator<Item = usize>) -> Option<(usize, usize)> {
    let mut tally = BTreeMap::new();
    counts.filter(|count| *count > 1).for_each(|count| *tally.entry(count).or_insert(0) += 1);
    tally.into_iter().max_by_key(|(_, times)| *times)
}

/// Excel's line `sep=;`.
fn declared_separator(line: &Line) -> Option<u8> {
    match line.text.trim_matches(['"', ' ']).to_lowercase().strip_prefix("sep=")?.as_bytes() {
        [separator, padding @ ..] if padding.iter().all(|byte| SEPARATORS.contains(byte)) => {
            Some(*separator).filter(u8::is_ascii)
        }
        _ => None,
    }
}

impl Reading {
    /// It ends at a fault, which is reported when the rows are read.
    fn new(head: &[Line], separator: u8) -> Self {
        let (mut parser, mut lines) = (Parser::new(separator), head.iter().cloned().map(Ok));
        let records = std::iter::from_fn(|| parser.next_record(&mut lines).ok().flatten());
        Self { separator, records: records.filter(|record| !record.cells.is_empty()).collect() }
    }

    /// Whether a row has the same value in this column as another, as labels do and names do not.
    fn recurs(&self, row: usize, column: usize) -> bool {
        let cells = &self.records[row].cells;
        let repeats = |it: &Record| it.cells.get(column) == cells.get(column) && it.cells != *cells;
        !is_blank(&cells[column]) && self.records.iter().any(repeats)
    }

    /// A usual word may as well be a title or a value, so it needs company or a header's place.
    fn likeness(&self, row: usize, chosen: &[String]) -> Option<Likeness> {
        let (above, record) = (&self.records[..row], &self.records[row]);
        let (mut certain, mut usual) = (HashSet::new(), HashSet::new());
        for (column, name) in record.cells.iter().map(|cell| plain(cell)).enumerate() {
            if is_certain(&name, chosen) {
                certain.insert(name);
            } else if is_usual(&name) && !self.recurs(row, column) {
                usual.insert(name);
            }
        }
        let below = &self.records[row + 1..];
        let wide_count = below.iter().filter(|it| it.cells.len() > 1).count();
        let heads_rows = record.cells.len() == 1 || 2 * wide_count >= below.len().max(1);
        let is_below_titles = above.iter().all(|title| filled_count(title) < filled_count(record))
            || above.last().is_some_and(|title| title.line + 1 < record.line);
        let is_named = certain.iter().any(|name| chosen.contains(name) || row == 0);
        match (certain.len(), certain.len() + usual.len()) {
            (_, 0) => None,
            (1.., 2..) => Some(Likeness::Certain),
            (_, count) if is_named || (heads_rows && (count > 1 || is_below_titles)) => {
                let usual_count = commonest(below.iter().map(filled_count)).map_or(0, |it| it.0);
                let is_full = record.cells.len() == 1 || record.cells.len() >= usual_count;
                Some(if is_full { Likeness::Full } else { Likeness::Narrow })
            }
            _ => None,
        }
    }

    fn below_header(&self, row: usize) -> Layout {
        let Record { line, cells } = &self.records[row];
        Layout {
            // A spreadsheet does not quote the commas of one column if it separates by semicolons.
            separator: if self.is_one_column(row) { NO_SEPARATOR } else { self.separator },
            names: cells.iter().map(|name| name.trim().to_owned()).collect(),
            has_header: true,
            last_heading_line: *line,
        }
    }

    fn is_one_column(&self, header: usize) -> bool {
        self.records[header].cells.len() == 1
            && self.records[header..].iter().any(|record| record.cells.len() > 1)
    }

    /// The width of most records and their number, if they are a table and not prose with commas.
    fn table(&self) -> Option<(usize, usize)> {
        let (width, count) = commonest(self.records.iter().map(|record| record.cells.len()))?;
        let mut later_cells = self.records.iter().flat_map(|record| &record.cells[1..]);
        let is_prose = later_cells.all(|cell| cell.starts_with(' '));
        (2 * count > self.records.len() && !is_prose).then_some((width, count))
    }

    /// The first full row, if it reads as names.
    fn unknown_header(&self) -> Option<usize> {
        let (usual_count, _) = commonest(self.records.iter().map(filled_count))?;
        // An index column has no name.
        let is_full = |it: &Record| filled_count(it) + usize::from(is_blank(&it.cells[0]));
        let row = self.records.iter().position(|record| is_full(record) >= usual_count)?;
        let is_name = |(column, cell): (usize, &String)| {
            cell.split_whitespace().count() <= MAX_NAME_WORDS
                && cell.trim().parse::<f64>().is_err()
                && !self.recurs(row, column)
        };
        self.records[row].cells.iter().enumerate().all(is_name).then_some(row)
    }

    /// Of two columns, the longer holds the texts, and the other labels if its values recur.
    fn names_without_header(&self, width: usize) -> Vec<String> {
        let mut names: Vec<String> = (1..=width).map(|number| format!("column {number}")).collect();
        let values = |column| self.records.iter().filter_map(move |it| it.cells.get(column));
        if width == 2 {
            let words = |column| values(column).flat_map(|it: &String| it.split(' ')).count();
            let text = usize::from(words(1) > words(0));
            names[text] = "text".to_owned();
            if values(1 - text).collect::<HashSet<_>>().len() < values(1 - text).count() {
                names[1 - text] = "label".to_owned();
            }
        }
        names
    }
}

impl Layout {
    /// `chosen` are the names of columns that the caller will ask for.
    pub fn of(head: &[Line], chosen: &[&str]) -> Self {
        let declared = head.first().and_then(declared_separator);
        let last_heading_line = declared.map_or(0, |_| head[0].number);
        let head = &head[usize::from(declared.is_some())..];
        let separators = declared.as_ref().map_or(&SEPARATORS[..], std::slice::from_ref);
        let read = |separator: &u8| Reading::new(head, *separator);
        let readings: Vec<Reading> = separators.iter().map(read).collect();
        let names = chosen.iter().filter(|name| name.trim().parse::<usize>().is_err());
        let chosen: Vec<String> = names.map(|name| plain(name)).collect();
        let tables = readings.iter().filter_map(|reading| Some((reading, reading.table()?)));
        let table = tables.min_by_key(|(_, (_, count))| Reverse(*count));

        let rows = readings.iter().flat_map(|reading| {
            (0..reading.records.len().min(MAX_TITLE_ROWS)).map(move |row| (reading, row))
        });
        let named = rows.filter_map(|(reading, row)| {
            let (Record { line, cells }, likeness) =
                (&reading.records[row], reading.likeness(row, &chosen)?);
            let is_title =
                cells.len() == 1 && table.is_some() && !is_certain(&plain(&cells[0]), &chosen);
            (!is_title).then_some(((likeness, *line, Reverse(cells.len())), reading, row))
        });
        if let Some((_, reading, row)) = named.min_by_key(|(rank, ..)| *rank) {
            return reading.below_header(row);
        }
        let (separator, names) = match table {
            Some((reading, (width, _))) => match reading.unknown_header() {
                Some(row) => return reading.below_header(row),
                None => (reading.separator, reading.names_without_header(width)),
            },
            None => (NO_SEPARATOR, vec!["text".to_owned()]),
        };
        Self { separator, names, has_header: false, last_heading_line }
    }
}
