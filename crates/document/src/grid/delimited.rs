//! Finds the records of a CSV or TSV file, which may stand between other lines.

use csv_core::{ReadFieldResult, ReaderBuilder};

use super::{
    Break, Cell, Line, MAX_COLUMNS, Separator, is_amount, is_invisible, is_year, split_key,
};
use crate::english::columns::role_of;
use crate::{dates, has_digit};

const DELIMITERS: [u8; 3] = *b"\t;,";
const MAX_NAME_WORDS: usize = 12;

/// A record's fields as they were written, and where it ends.
struct Record<'text> {
    fields: Vec<&'text str>,
    end: usize,
    follows_blank: bool,
}

#[derive(Default)]
pub struct Finder {
    /// For each delimiter, how far the text is known not to be its file, so that none is read twice.
    searched_bytes: [usize; DELIMITERS.len()],
    readers: [Option<csv_core::Reader>; DELIMITERS.len()],
}

fn records<'text>(
    reader: &mut csv_core::Reader,
    text: &'text str,
) -> impl Iterator<Item = Record<'text>> {
    reader.reset();
    let (mut start, mut at, mut unused) = (0, 0, [0; 256]);
    std::iter::from_fn(move || {
        let (mut fields, from) = (Vec::new(), at);
        loop {
            let (result, read, _) = reader.read_field(&text.as_bytes()[at..], &mut unused);
            at += read;
            match result {
                ReadFieldResult::End => return None,
                ReadFieldResult::InputEmpty | ReadFieldResult::OutputFull => {}
                ReadFieldResult::Field { record_end } => {
                    // All but the last field of the text were read with the byte that ends them.
                    fields.push(text.get(start..at - usize::from(read > 0))?);
                    start = at;
                    if record_end {
                        let lead = text[from..].bytes().take_while(|byte| b"\r\n".contains(byte));
                        let is_split =
                            text[..from].ends_with('\r') && text[from..].starts_with('\n');
                        let follows_blank = lead.count() > usize::from(is_split);
                        return Some(Record { fields, end: at, follows_blank });
                    }
                }
            }
        }
    })
}

/// A column may be headed by its year, month or day.
fn is_period(name: &str) -> bool {
    name.get(..4).is_some_and(is_year) || dates::is_moment(name)
}

fn trimmed(field: &str) -> &str {
    field.trim_matches(|c: char| c.is_whitespace() || is_invisible(c))
}

impl<'text> Record<'text> {
    fn cells(&self) -> Vec<Cell<'text>> {
        let cell = |(slot, field): (usize, &&'text str)| {
            let field = trimmed(field);
            let inside = field.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
            let text = trimmed(inside.unwrap_or(field));
            Cell { text, left: slot, right: slot + 1, slot, is_quoted: inside.is_some() }
        };
        self.fields.iter().enumerate().map(cell).filter(|cell| !cell.text.is_empty()).collect()
    }

    /// Prose has a space after each comma.
    fn is_spaced(&self) -> bool {
        self.fields.iter().skip(1).any(|field| field.starts_with([' ', '\u{a0}']))
    }

    fn is_header(&self) -> bool {
        let cells = self.cells();
        let is_name = |cell: &Cell| match cell.text.contains(char::is_alphabetic) {
            true => cell.text.split_whitespace().count() <= MAX_NAME_WORDS && !is_amount(cell.text),
            false => !has_digit(cell.text) || (is_period(cell.text) && self.fields.len() > 2),
        };
        // As in "Rent 1.250,-".
        let cuts_a_number = |pair: &[&str]| {
            pair[0].ends_with(|c: char| c.is_ascii_digit())
                && pair[1].starts_with(|c: char| c.is_ascii_digit() || c == '-')
                && !is_period(pair[1])
        };
        let has_value = |cell: &Cell| split_key(cell.text).is_some_and(|(_, it)| has_digit(it));
        cells.len() > 1
            && !self.fields.windows(2).any(cuts_a_number)
            && !cells.iter().any(has_value)
            && 2 * cells.len() > self.fields.len()
            && cells.iter().any(Cell::is_words)
            && cells.iter().all(is_name)
    }

    /// Joins what an unquoted comma has cut, as in "Brandt, Ida" and "1,150", down to `count`.
    fn rejoin(&mut self, count: usize, text: &'text str) {
        let mut surplus = self.fields.len().saturating_sub(count);
        self.fields.dedup_by(|field, before| {
            let is_group = before.ends_with(|c: char| c.is_ascii_digit())
                && field.bytes().take_while(u8::is_ascii_digit).count() == 3;
            let is_cut = surplus > 0 && (field.starts_with(' ') || is_group);
            if is_cut {
                let [first, last] = [*before, *field].map(|it| crate::range_of(text, it));
                (*before, surplus) = (&text[first.start..last.end], surplus - 1);
            }
            is_cut
        });
    }
}

/// Whether records under a header are a file, and not lines of prose or an address that happen
/// to have as many commas.
fn is_file(header: &Record, rows: &[Record], is_all_the_text: bool) -> bool {
    let (names, count) = (header.cells(), header.fields.len());
    let has_amounts = |slot: usize| {
        let mut fields = rows.iter().filter_map(|row| row.fields.get(slot)).map(|it| trimmed(it));
        fields.clone().any(is_amount) && fields.all(|it| it.is_empty() || is_amount(it))
    };
    let is_short = names.iter().all(|name| name.text.split_whitespace().count() <= 3);
    let is_regular = rows.iter().all(|row| row.fields.len() == count);
    let is_closed = names.last().is_some_and(|last| last.slot + 1 == count);
    let signs = usize::from(is_short && (0..count).any(has_amounts))
        + usize::from(is_short && names.iter().any(|name| role_of(name.text).is_some()))
        + usize::from(is_short && is_closed && is_regular && rows.len() > 1 && count > 2)
        + usize::from(is_closed && rows.len() > 4);
    // The lines of an address have digits, and are few.
    let is_address = rows.len() < 4 && names.iter().any(|name| has_digit(name.text));
    !rows.is_empty()
        && (is_all_the_text || !is_address || names.iter().any(|it| role_of(it.text).is_some()))
        && match header.is_spaced() {
            true => signs > 1,
            false => signs > 0 || (is_all_the_text && is_regular),
        }
}

impl Finder {
    /// The records that start with `line`, at the byte `at`, and their length in bytes.
    pub fn records<'text>(
        &mut self,
        text: &'text str,
        at: usize,
        line: &str,
    ) -> Option<(Vec<Line<'text>>, usize)> {
        let rest = text[at..].trim_start_matches(is_invisible);
        let lead_bytes = text.len() - at - rest.len();
        DELIMITERS.iter().enumerate().find_map(|(index, delimiter)| {
            if at < self.searched_bytes[index] || !line.as_bytes().contains(delimiter) {
                return None;
            }
            let reader = self.readers[index]
                .get_or_insert_with(|| ReaderBuilder::new().delimiter(*delimiter).build());
            let (block, header) = block(records(reader, rest), *delimiter, rest);
            let end = block.last()?.end;
            self.searched_bytes[index] = at + lead_bytes + end;
            let is_all = trimmed(&rest[end..]).is_empty() && trimmed(&text[..at]).is_empty();
            let is_quoted = |record: &Record| {
                record.fields.len() > 1 && record.cells().iter().all(|it| it.is_quoted)
            };
            let has_header = header.is_some_and(|at| is_file(&block[at], &block[at + 1..], is_all));
            (has_header || (is_quoted(&block[0]) && block[0].cells().len() > 1)).then(|| {
                let is_split = rest[..end].ends_with('\r') && rest[end..].starts_with('\n');
                (lines(&block, *delimiter), lead_bytes + end + usize::from(is_split))
            })
        })
    }
}

/// The records that have as many fields as the first, or nearly so under a header, and which of
/// them the header is.
fn block<'text>(
    records: impl Iterator<Item = Record<'text>>,
    delimiter: u8,
    text: &'text str,
) -> (Vec<Record<'text>>, Option<usize>) {
    let (mut block, mut header) = (Vec::<Record>::new(), None);
    for mut record in records {
        let count = block.first().unwrap_or(&record).fields.len();
        // Tabs also align typed columns, where a short line's gaps say nothing of its slots.
        let may_be_ragged = header.is_some() && delimiter != b'\t';
        let is_spaced = block.first().is_some_and(Record::is_spaced);
        if may_be_ragged && !is_spaced {
            record.rejoin(count, text);
        }
        let is_prose = record.is_spaced() && !is_spaced && record.follows_blank;
        let is_ragged_row = may_be_ragged
            && !is_spaced
            && !record.follows_blank
            && (2..count + 3).contains(&record.fields.len())
            && (record.fields.len() > count || !record.is_spaced());
        let is_row = (record.fields.len() == count && !is_prose) || is_ragged_row;
        if !is_row && !block.is_empty() {
            break;
        }
        header = header.or((record.is_header() && count <= MAX_COLUMNS).then_some(block.len()));
        block.push(record);
        if count < 2 {
            break;
        }
    }
    (block, header)
}

fn lines<'text>(block: &[Record<'text>], delimiter: u8) -> Vec<Line<'text>> {
    let separator = if delimiter == b'\t' { Separator::Tabs } else { Separator::Delimiter };
    let mut above = Break::None;
    let line = |record: &Record<'text>| {
        let cells = record.cells();
        if record.follows_blank || cells.is_empty() {
            above = Break::Blank;
        }
        (!cells.is_empty()).then(|| Line {
            cells,
            separator,
            separator_count: record.fields.len() - 1,
            above: std::mem::replace(&mut above, Break::None),
        })
    };
    block.iter().filter_map(line).collect()
}
