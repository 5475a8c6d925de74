//! Writes words, with the strongest gap that was asked for between them.

use crate::source::traced::Traced;

/// Deeper quotations get no more marks.
const MAX_QUOTE_DEPTH: usize = 4;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Gap {
    #[default]
    None,
    /// Between two elements, which may part words or stand inside one.
    Seam,
    Space,
    Line,
    Paragraph,
}

#[derive(Default)]
pub struct Writer {
    pub written: Traced,
    /// A quotation is written as a plain mail has it, with `>` before each line.
    pub quote_depth: usize,
    gap: Gap,
    /// A bullet or a key was written, and what follows stays on its line.
    is_held: bool,
}

impl Writer {
    pub fn part(&mut self, gap: Gap) {
        self.gap = self.gap.max(if self.is_held { gap.min(Gap::Space) } else { gap });
    }

    pub fn break_line(&mut self) {
        self.part(if self.gap >= Gap::Line { Gap::Paragraph } else { Gap::Line });
    }

    pub fn hold_line(&mut self) {
        (self.gap, self.is_held) = (Gap::Space, true);
    }

    pub fn release_line(&mut self) {
        self.is_held = false;
    }

    fn write_gap(&mut self, next: char) {
        let before = &self.written.text;
        let starts_line = before.is_empty() || self.gap >= Gap::Line;
        let parts_words = before.ends_with(|it: char| it.is_lowercase() || it == ':')
            && (next.is_uppercase() || next.is_numeric() || "$€£¥#".contains(next));
        self.written.add(match std::mem::take(&mut self.gap) {
            _ if self.written.text.is_empty() => "",
            Gap::Seam if parts_words => " ",
            Gap::None | Gap::Seam => "",
            Gap::Space => " ",
            Gap::Line => "\n",
            Gap::Paragraph => "\n\n",
        });
        if starts_line {
            self.written.add(&"> ".repeat(self.quote_depth.min(MAX_QUOTE_DEPTH)));
        }
        self.is_held = false;
    }

    /// Writes what stands for an element, such as a bullet.
    pub fn mark(&mut self, mark: &str, origin: std::ops::Range<usize>) {
        self.write_gap(' ');
        self.written.put(mark, origin);
    }

    /// Writes `text`, with any run of white space as one space.
    pub fn flow(&mut self, text: &Traced) {
        self.write(text, false);
    }

    /// Writes `text` with its own lines and spaces.
    pub fn keep(&mut self, text: &Traced) {
        self.write(text, true);
    }

    fn write(&mut self, text: &Traced, keeps_layout: bool) {
        for (at, character) in text.text.char_indices() {
            match character {
                '\n' if keeps_layout => self.break_line(),
                // Newsletters pad their previews with these.
                '\r' | '\u{34f}' | '\u{200b}' | '\u{feff}' => {}
                _ if character.is_whitespace() && !keeps_layout => self.part(Gap::Space),
                _ => {
                    if self.gap > Gap::None || self.written.text.is_empty() {
                        self.write_gap(character);
                    }
                    self.written.copy(text, at..at + character.len_utf8());
                }
            }
        }
    }
}
