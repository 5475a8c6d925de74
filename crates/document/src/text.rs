//! A text in one spelling, which remembers where each of its characters came from.
//!
//! Line ends become `\n`, spaces single and plain, and a gap between columns ` | `. A table has one
//! row a line, and blocks that stood side by side follow each other. So a document reads the same
//! however it was saved.

use std::ops::Range;
use std::sync::Arc;

use crate::dates::DayOrder;
use crate::grid::{self, Break, Cell, Line, is_invisible};
use crate::languages::{Glossed, Language};
use crate::source::{Part, Source};
use crate::tables::{self, Block, Row};
use crate::{COLUMN_GAP, range_of};

/// Keeps the place of a table's cell that has nothing in it.
const EMPTY_CELL: char = '∅';
const COUNTED_BYTES: usize = 256;

/// A part of a caller's text, as it was written. The offsets count code points.
#[derive(Clone, Debug, PartialEq)]
pub struct Excerpt {
    pub text: String,
    pub start: usize,
    pub end: usize,
}

pub struct Document {
    original: Arc<str>,
    pub text: String,
    source: Source,
    /// Set if `text` has the source's known words in English.
    foreign: Option<(Language, Glossed)>,
    /// For each byte of `text`, where its character stands in the source, or in its gloss.
    origins: Vec<u32>,
    /// The code points of the original before each multiple of [`COUNTED_BYTES`].
    counts: Vec<usize>,
    pub(crate) tables: Vec<Table>,
    /// Where a cell goes on with a line that could also be a remark under it.
    joins: Vec<usize>,
}

/// Lines of [`Document::text`] that all have the same cells.
pub(crate) struct Table {
    pub header: Range<usize>,
    pub rows: Vec<Range<usize>>,
    /// A page break stands between it and the table before.
    pub is_on_new_page: bool,
    /// Lines among its rows that look like rows, but fit no columns.
    pub misfit_count: usize,
}

struct Writer<'text> {
    source: &'text str,
    text: String,
    origins: Vec<u32>,
    tables: Vec<Table>,
    joins: Vec<usize>,
    /// What goes before the next character.
    gap: &'static str,
    has_turned_page: bool,
}

fn is_gap(character: char) -> bool {
    matches!(character, ' ' | '\n' | '|' | EMPTY_CELL)
}

fn count_code_points(bytes: &[u8]) -> usize {
    bytes.iter().filter(|byte| !matches!(byte, 0x80..0xc0)).count()
}

impl Writer<'_> {
    fn push(&mut self, character: char, origin: usize) {
        if !self.text.is_empty() {
            self.text.push_str(self.gap);
        }
        self.gap = "";
        self.text.push(character);
        self.origins.resize(self.text.len(), origin as u32);
    }

    fn write_cell(&mut self, cell: &Cell) {
        let start = range_of(self.source, cell.text).start;
        let mut follows_quote = false;
        for (at, character) in cell.text.char_indices().filter(|(_, c)| !is_invisible(*c)) {
            let is_doubled = follows_quote && character == '"';
            follows_quote = cell.is_quoted && character == '"' && !is_doubled;
            match character {
                _ if is_doubled => {}
                // What would end a line or a column elsewhere only parts words inside a cell.
                _ if character.is_whitespace() || character == '|' => {
                    self.gap = if self.gap.is_empty() { " " } else { self.gap }
                }
                _ => self.push(character, start + at),
            }
        }
    }

    fn start_line(&mut self, above: Break) {
        self.gap = if above < Break::Blank { "\n" } else { "\n\n" };
        self.has_turned_page |= above == Break::Page;
    }

    fn write_line(&mut self, line: &Line) {
        self.start_line(line.above);
        self.has_turned_page |= !self.tables.is_empty() && tables::marks_page(line);
        // A colon belongs to the key before it, however far away it was printed.
        if line.above < Break::Blank && line.cells[0].text.starts_with(':') {
            self.gap = " ";
        }
        for cell in &line.cells {
            self.write_cell(cell);
            self.gap = if self.text.ends_with(':') { " " } else { COLUMN_GAP };
        }
    }

    /// Returns the line that it becomes.
    fn write_row(&mut self, row: &Row, above: Break) -> Range<usize> {
        self.start_line(above);
        let start = if self.text.is_empty() { 0 } else { self.text.len() + self.gap.len() };
        let first = row.iter().flatten().next();
        let origin = first.map_or(0, |cell| range_of(self.source, cell.text).start);
        for pieces in row {
            let length = self.text.len();
            for (index, piece) in pieces.iter().enumerate() {
                let ends_in_hyphen = self.text.ends_with('-') && !self.text.ends_with(" -");
                if index > 0 && !ends_in_hyphen {
                    self.gap = " ";
                }
                if index > 0 && !tables::goes_on(piece.text) && !self.text.ends_with([',', '-']) {
                    self.joins.push(self.text.len());
                }
                self.write_cell(piece);
            }
            if self.text.len() == length {
                self.push(EMPTY_CELL, origin);
            }
            self.gap = COLUMN_GAP;
        }
        start..self.text.len()
    }

    fn write(&mut self, block: &Block) {
        match block {
            Block::Text(line) => self.write_line(line),
            Block::Misfit(line) => {
                self.write_line(line);
                self.tables.last_mut().into_iter().for_each(|table| table.misfit_count += 1);
            }
            Block::Header(names, above) => {
                let header = self.write_row(names, *above);
                let is_on_new_page = std::mem::take(&mut self.has_turned_page);
                self.tables.push(Table {
                    header,
                    rows: Vec::new(),
                    is_on_new_page,
                    misfit_count: 0,
                });
            }
            Block::Row(row) => {
                let line = self.write_row(row, Break::None);
                self.has_turned_page = false;
                if let Some(table) = self.tables.last_mut() {
                    table.rows.push(line);
                }
            }
        }
    }
}

impl Document {
    pub fn new(original: &Arc<str>) -> Self {
        Self::read(original, Source::new(original), None)
    }

    /// A document in another language has its keys, headings and months in English. What it says is
    /// then taken from [`Self::written`] or [`Self::excerpt`], and never from `text`.
    pub fn glossed(original: &Arc<str>) -> Self {
        let source = Source::new(original);
        let foreign = Language::of(&source.text).map(|it| (it, it.gloss(&source.text)));
        Self::read(original, source, foreign)
    }

    fn read(original: &Arc<str>, source: Source, foreign: Option<(Language, Glossed)>) -> Self {
        let mut writer = Writer {
            source: foreign.as_ref().map_or(&source.text, |(_, glossed)| &glossed.text),
            text: String::with_capacity(source.text.len()),
            origins: Vec::with_capacity(source.text.len()),
            tables: Vec::new(),
            joins: Vec::new(),
            gap: "",
            has_turned_page: false,
        };
        // No table goes on from a message into its quote.
        for part in source.stretches() {
            let (mut lines, mut part) = (grid::lines(part), part);
            // Cells keep the places that their own words have on the page.
            if let Some((_, glossed)) = &foreign {
                let gloss = |written: &str| glossed.of_source(range_of(&source.text, written));
                let cells = lines.iter_mut().flat_map(|line| &mut line.cells);
                cells.for_each(|cell| cell.text = gloss(cell.text).trim_matches(' '));
                part = gloss(part);
            }
            tables::blocks(lines, part).iter().for_each(|block| writer.write(block));
        }
        let Writer { text, origins, tables, joins, .. } = writer;
        let chunks = original.as_bytes().chunks(COUNTED_BYTES).map(count_code_points);
        let counts = chunks.scan(0, |sum, count| Some(std::mem::replace(sum, *sum + count)));
        Self {
            original: Arc::clone(original),
            text,
            source,
            foreign,
            origins,
            counts: counts.collect(),
            tables,
            joins,
        }
    }

    /// `None` unless it is glossed.
    pub fn language(&self) -> Option<Language> {
        self.foreign.as_ref().map(|(language, _)| *language)
    }

    /// A field's name or a value, as `text` would have it.
    pub fn in_own_terms(&self, phrase: &str) -> String {
        self.language().map_or_else(|| phrase.to_owned(), |language| language.in_english(phrase))
    }

    pub fn day_order(&self) -> DayOrder {
        DayOrder::in_language(&self.text, || self.language())
    }

    /// The bytes of the source that one of `origins` stands for. There is at least one.
    fn in_source(&self, origin: u32) -> Range<usize> {
        let at = origin as usize;
        self.foreign.as_ref().map_or(at..at + 1, |(_, glossed)| glossed.origin(at))
    }

    /// `range` without the gaps at its ends; `None` if nothing else is in it.
    pub fn trim(&self, range: Range<usize>) -> Option<Range<usize>> {
        let text = self.text.get(range.clone())?;
        let start = range.end - text.trim_start_matches(is_gap).len();
        Some(start..range.start + text.trim_end_matches(is_gap).len())
            .filter(|range| range.start < range.end)
    }

    /// The least stretch of the original that holds all of `range`. That of a wrapped cell takes in
    /// the cells beside it.
    pub fn excerpt(&self, range: Range<usize>) -> Option<Excerpt> {
        let origins = self.origins[self.trim(range)?].iter();
        let ends = origins.map(|at| self.in_source(*at)).flat_map(|it| [it.start, it.end - 1]);
        let written = ends.map(|at| self.source.origin(at)).filter(|it| !it.is_empty());
        let Range { start: first, end: last } =
            written.reduce(|all, more| all.start.min(more.start)..all.end.max(more.end))?;
        let text = self.original.get(first..last)?.to_owned();
        let uncounted = &self.original.as_bytes()[first - first % COUNTED_BYTES..first];
        let start = self.counts.get(first / COUNTED_BYTES)? + count_code_points(uncounted);
        Some(Excerpt { start, end: start + text.chars().count(), text })
    }

    /// Whether `range` holds lines of a table that may not belong together.
    pub fn has_unsure_join(&self, range: &Range<usize>) -> bool {
        let next = self.joins.get(self.joins.partition_point(|join| *join <= range.start));
        next.is_some_and(|join| *join < range.end)
    }

    pub fn part_at(&self, byte: usize) -> Part {
        self.origins
            .get(byte)
            .map_or(Part::Message, |at| self.source.part_at(self.in_source(*at).start))
    }

    /// The words of `range`, on one line.
    pub fn words(&self, range: Range<usize>) -> String {
        self.text[range].split(is_gap).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
    }

    /// The same in the document's own language.
    pub fn written(&self, range: Range<usize>) -> String {
        if self.foreign.is_none() {
            return self.words(range);
        }
        let (mut written, mut last, mut follows_gap) = (String::new(), 0..0, false);
        for (at, character) in self.text[range.clone()].char_indices() {
            let origin = self.in_source(self.origins[range.start + at]);
            if !is_gap(character) && origin != last {
                if follows_gap && !written.is_empty() && origin.start != last.end {
                    written.push(' ');
                }
                written.push_str(&self.source.text[origin.clone()]);
                last = origin;
            }
            follows_gap = is_gap(character);
        }
        written
    }

    /// `range` with about `margin_bytes` on each side, cut between words.
    pub fn around(&self, range: &Range<usize>, margin_bytes: usize) -> Range<usize> {
        let text = &self.text;
        let from = text.ceil_char_boundary(range.start.saturating_sub(margin_bytes));
        let to = text.floor_char_boundary(range.end + margin_bytes);
        let start = if from == 0 {
            0
        } else {
            text[from..range.start].find([' ', '\n']).map_or(from, |gap| from + gap + 1)
        };
        let end = if to == text.len() {
            to
        } else {
            text[range.end..to].rfind([' ', '\n']).map_or(to, |gap| range.end + gap)
        };
        start..end
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn layouts_read_alike() {
        let text = "\u{feff}Item\tQty\r\n|---|---|\r\n| Red\u{a0}pen   |  2 |\r\n\r\n\r\n\
            Total ....... 4\r\nDue\r\n:   May.  Pay now";
        assert_eq!(
            Document::new(&text.into()).text,
            "Item | Qty\nRed pen | 2\n\nTotal | 4\nDue : May. Pay now"
        );
    }

    #[test]
    fn a_csv_file_reads_as_a_table() {
        let text = "\u{feff}name,city,sum\r\n\"Brandt, \"\"Ida\"\"\",,\"1,150\"\r\n";
        assert_eq!(
            Document::new(&text.into()).text,
            "name | city | sum\nBrandt, \"Ida\" | ∅ | 1,150"
        );
        assert_eq!(
            Document::new(&"name,city\r\nIda  Brandt,\r\nTom,".into()).text,
            "name | city\nIda Brandt | ∅\nTom | ∅"
        );
        assert_eq!(Document::new(&"Hi, Ida\nYes, do".into()).text, "Hi, Ida\nYes, do");
    }

    #[test]
    fn nothing_inside_a_cell_breaks_its_table() {
        let text = "name,size\r\n\"Acme\r\n\r\nNorth\",1\r\n\r\n5\" pipe,\"\"\r\na|b....,2\r\n";
        assert_eq!(
            Document::new(&text.into()).text,
            "name | size\nAcme North | 1\n5\" pipe | ∅\na b.... | 2"
        );
    }

    #[test]
    fn an_excerpt_slices_the_markup_that_its_words_came_from() {
        let document = Document::new(&"<p>É by Reed &amp; <b>Sons</b></p>".into());
        let start = document.text.find("Reed").unwrap();
        let Excerpt { text, start, end } = document.excerpt(start..document.text.len()).unwrap();
        assert_eq!((text.as_str(), start, end), ("Reed &amp; <b>Sons", 8, 26));
    }

    const AWKWARD_TEXT: &str = "([ab:|.\\- \t\n\u{a0}\u{feff}\u{301}é中🙂]|\r\n|----){0,40}";

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn offsets_always_slice_out_the_excerpt(
            text in AWKWARD_TEXT,
            from in 0..60_usize,
            length in 0..30_usize,
        ) {
            let excerpt = Document::new(&text.as_str().into()).excerpt(from..from + length);
            if let Some(Excerpt { text: reported, start, end }) = excerpt {
                let sliced: String = text.chars().take(end).skip(start).collect();
                prop_assert_eq!(sliced, reported.clone());
                prop_assert_eq!(reported.trim(), &reported);
            }
        }
    }
}
