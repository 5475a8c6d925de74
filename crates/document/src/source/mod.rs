//! A caller's text without its wrapping, such as markup or a mail's encoding.

mod html;
mod markdown;
mod markup;
mod mime;
mod signature;
#[cfg(test)]
mod tests;
mod thread;
mod traced;
mod transfer;

use std::ops::Range;

use self::traced::{Traced, Unwrapped};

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
    traced: Traced,
    /// Where each part starts in `text`, at the start of a line.
    parts: Vec<(usize, Part)>,
}

impl Source {
    pub fn new(original: &str) -> Self {
        let Unwrapped { shown, hidden } =
            mime::unwrap(original).unwrap_or_else(|| markup::unwrap(Traced::as_typed(original)));
        let (mut traced, mut parts) = thread::split(shown);
        if !hidden.text.is_empty() {
            traced = traced.slice(traced.all());
            traced.add_paragraph(&hidden);
            parts.push((traced.text.len() - hidden.text.len(), Part::Hidden));
        }
        Self { text: traced.text.clone(), traced, parts }
    }

    /// The bytes of the original that the character at `byte` came from. There are none for what
    /// was added, such as the bar between two cells.
    pub fn origin(&self, byte: usize) -> Range<usize> {
        self.traced.origin(byte)
    }

    pub fn part_at(&self, byte: usize) -> Part {
        let started = &self.parts[..self.parts.partition_point(|(start, _)| *start <= byte)];
        started.last().map_or(Part::Message, |(_, part)| *part)
    }

    /// The text, cut wherever its part changes.
    pub fn stretches(&self) -> impl Iterator<Item = &str> {
        let cuts = || self.parts.iter().map(|(start, _)| *start);
        let ends = cuts().chain([self.text.len()]);
        [0].into_iter().chain(cuts()).zip(ends).map(|(start, end)| &self.text[start..end])
    }

    /// The stretches of one part, in their order.
    pub fn text_of(&self, wanted: Part) -> String {
        let ends = self.parts.iter().skip(1).map(|(start, _)| *start).chain([self.text.len()]);
        let own = self.parts.iter().zip(ends).filter(|((_, part), _)| *part == wanted);
        own.map(|((start, _), end)| &self.text[*start..end]).collect()
    }

    /// The message, without a subject that it only took over from the one that it quotes.
    pub fn new_words(&self) -> String {
        let message = self.text_of(Part::Message);
        if self.parts.iter().all(|(_, part)| *part != Part::Quote) {
            return message;
        }
        message.split_inclusive('\n').filter(|line| !thread::is_reply_subject(line)).collect()
    }
}

/// Every character has a place in the original, and belongs to one part.
#[cfg(any(test, fuzzing))]
pub(crate) fn assert_sound(original: &str) {
    let source = Source::new(original);
    assert!((0..source.text.len()).all(|byte| original.get(source.origin(byte)).is_some()));
    let parts = [Part::Message, Part::Signature, Part::Quote, Part::Hidden];
    let bytes: usize = parts.into_iter().map(|part| source.text_of(part).len()).sum();
    assert_eq!(bytes, source.text.len());
}
