//! A caller's text without its wrapping, such as markup or a mail's encoding.

use std::ops::Range;

/// Whose words a stretch of a text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Part {
    /// What the sender says now. All of a text that is no mail.
    Message,
    Signature,
    /// An earlier message.
    Quote,
    /// What a reader is not shown, such as a comment. It stands last.
    Hidden,
}

/// Plain text, with each row of a marked-up table on one line, as `| a | | c |`.
pub struct Source {
    pub text: String,
    /// For each byte of `text`, the bytes of the original that its character came from.
    origins: Vec<Range<u32>>,
    /// Where each part starts in `text`, at the start of a line.
    parts: Vec<(usize, Part)>,
}

impl Source {
    pub fn new(original: &str) -> Self {
        let origin = |(at, character): (usize, char)| {
            let length = character.len_utf8();
            std::iter::repeat_n(at as u32..(at + length) as u32, length)
        };
        let origins = original.char_indices().flat_map(origin).collect();
        Self { text: original.to_owned(), origins, parts: Vec::new() }
    }

    /// The bytes of the original that the character at `byte` came from.
    pub fn origin(&self, byte: usize) -> Range<usize> {
        let Range { start, end } = self.origins[byte];
        start as usize..end as usize
    }

    pub fn part_at(&self, byte: usize) -> Part {
        let started = &self.parts[..self.parts.partition_point(|(start, _)| *start <= byte)];
        started.last().map_or(Part::Message, |(_, part)| *part)
    }
}
