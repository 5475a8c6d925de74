//! A text in one spelling, which remembers where each of its characters came from.
//!
//! Line ends become `\n`, spaces single and plain, and a gap between columns ` | `. So a document
//! reads the same however it was saved.

use std::ops::Range;
use std::sync::Arc;

use crate::delimited;
use crate::source::{Part, Source};

/// Keeps the place of a CSV cell that has nothing in it.
const EMPTY_CELL: char = '∅';
pub const COLUMN_GAP: &str = " | ";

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
    /// For each byte of `text`, where its character stands in the source.
    origins: Vec<u32>,
}

/// What lies between two words. The strongest wins.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Gap {
    None,
    Space,
    Column,
    Line,
    Paragraph,
}

impl Document {
    pub fn new(original: &Arc<str>) -> Self {
        let source = Source::new(original);
        let mut document = Self {
            original: Arc::clone(original),
            text: String::new(),
            source,
            origins: Vec::new(),
        };
        let original = &document.source.text.clone();
        // Where tabs are the only spaces, they separate words and not columns.
        let tabs_are_columns = original.contains([' ', '\u{a0}']);
        let delimiter = delimited::delimiter(original);
        let mut is_quoted = false;
        let characters: Vec<(usize, char)> = original.char_indices().collect();
        let mut gap = Gap::None;
        let mut spaces = 0;
        let mut index = 0;
        // Where the line's rules were last found to end, so that none is scanned twice.
        let mut rules_end = 0;
        let mut is_after_delimiter = false;
        while let Some(&(byte, character)) = characters.get(index) {
            let repeats =
                || characters[index..].iter().take_while(|(_, other)| *other == character).count();
            let mut length = 1;
            let is_delimiter = Some(character) == delimiter && !is_quoted;
            let is_line_end = matches!(character, '\n' | '\r') && !is_quoted;
            let ends_empty_cell = is_line_end && is_after_delimiter && gap >= Gap::Column;
            is_after_delimiter = is_delimiter || (is_after_delimiter && " \"".contains(character));
            let is_cell_quote = character == '"' && delimiter.is_some();
            let follows_quote = original[..byte].ends_with('"');
            let starts_cell = gap >= Gap::Column || document.text.is_empty();
            if ends_empty_cell || (is_delimiter && gap >= Gap::Column) {
                document.push(gap, EMPTY_CELL, byte as u32);
            }
            match character {
                _ if is_delimiter => gap = Gap::Column,
                _ if is_cell_quote && (is_quoted || (starts_cell && !follows_quote)) => {
                    is_quoted = !is_quoted
                }
                // What would end a line or a column elsewhere only parts words inside a cell.
                '\n' | '\r' | '\t' if is_quoted => gap = gap.max(Gap::Space),
                '|' if delimiter.is_some() => gap = gap.max(Gap::Space),
                '\n' | '\r' if delimiter.is_some() => gap = Gap::Line,
                '\u{feff}' | '\u{200b}' | '\u{ad}' => {}
                '\r' if original[byte..].starts_with("\r\n") => {}
                '\n' | '\r' => gap = if gap >= Gap::Line { Gap::Paragraph } else { Gap::Line },
                '|' => gap = gap.max(Gap::Column),
                '\t' if tabs_are_columns => gap = gap.max(Gap::Column),
                // Rules and leader dots.
                '-' | '=' | '_' | '*' | '.' | '─'
                    if delimiter.is_none()
                        && (repeats() >= 4 || (gap >= Gap::Column && repeats() == 3)) =>
                {
                    (gap, length) = (
                        if gap >= Gap::Line { Gap::None } else { Gap::Column }.max(gap),
                        repeats(),
                    );
                    if index >= rules_end {
                        let rest = characters[index + length..].iter();
                        rules_end = index + length + rest.take_while(|(_, c)| is_rule(*c)).count();
                    }
                    let ends_line = characters.get(rules_end).is_none_or(|(_, c)| *c == '\n');
                    if gap == Gap::Line && ends_line {
                        // A line of nothing but a rule, as under a table's header, is no paragraph.
                        length = rules_end + 1 - index;
                    }
                }
                _ if character.is_whitespace() => {
                    spaces += 1;
                    let ends_sentence = spaces == 2 && document.text.ends_with(['.', '!', '?']);
                    gap = gap.max(if spaces > 1 && !ends_sentence && delimiter.is_none() {
                        Gap::Column
                    } else {
                        Gap::Space
                    });
                }
                _ => {
                    // The second of two quotes stands for itself, and the cell goes on.
                    is_quoted |= is_cell_quote && follows_quote;
                    document.push(std::mem::replace(&mut gap, Gap::None), character, byte as u32);
                    spaces = 0;
                }
            }
            index += length;
        }
        if let Some((byte, _)) = characters.last().filter(|_| is_after_delimiter) {
            document.push(gap, EMPTY_CELL, *byte as u32);
        }
        document
    }

    fn push(&mut self, gap: Gap, character: char, origin: u32) {
        self.text.push_str(match gap {
            _ if self.text.is_empty() => "",
            Gap::None => "",
            // A colon belongs to the key before it, however far away it was printed.
            Gap::Space | Gap::Column | Gap::Line if character == ':' => " ",
            Gap::Column if !self.text.ends_with(':') => COLUMN_GAP,
            Gap::Space | Gap::Column => " ",
            Gap::Line => "\n",
            Gap::Paragraph => "\n\n",
        });
        self.text.push(character);
        self.origins.resize(self.text.len(), origin);
    }

    /// `range` without the gaps at its ends; `None` if nothing else is in it.
    pub fn trim(&self, range: Range<usize>) -> Option<Range<usize>> {
        let is_gap = |character: char| matches!(character, ' ' | '\n' | '|' | EMPTY_CELL);
        let text = self.text.get(range.clone())?;
        let start = range.end - text.trim_start_matches(is_gap).len();
        Some(start..range.start + text.trim_end_matches(is_gap).len())
            .filter(|range| range.start < range.end)
    }

    pub fn excerpt(&self, range: Range<usize>) -> Option<Excerpt> {
        let range = self.trim(range)?;
        let first = self.source.origin(self.origins[range.start] as usize).start;
        let last = self.source.origin(self.origins[range.end - 1] as usize).end;
        let text = self.original.get(first..last)?.to_owned();
        let start = self.original[..first].chars().count();
        Some(Excerpt { start, end: start + text.chars().count(), text })
    }

    pub fn part_at(&self, byte: usize) -> Part {
        self.origins.get(byte).map_or(Part::Message, |at| self.source.part_at(*at as usize))
    }

    /// The words of `range`, on one line.
    pub fn words(&self, range: Range<usize>) -> String {
        self.text[range]
            .split([' ', '\n', '|'])
            .filter(|word| !word.is_empty())
            .collect::<Vec<_>>()
            .join(" ")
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

fn is_rule(character: char) -> bool {
    character != '\n' && (character.is_whitespace() || "|:-+=".contains(character))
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
