//! What a decision will cost the built-in models, in tokens of the largest, before any has run.

use std::sync::Arc;

use weirgate_document::Document;
use weirgate_document::layout::{Group, Layout};
pub use weirgate_slots::MAX_WORK_TOKENS;

use crate::models::HYPOTHESIS_TOKENS;

/// The fast encoder is this many times cheaper than the large models.
pub(crate) const FAST_TOKENS_PER_COST: usize = 4;
/// The rows of a table on which the models choose its columns.
pub(crate) const SAMPLE_ROWS: usize = 3;
/// The most labels that the entailment model judges for a text.
pub const SHORTLIST_LABELS: usize = 6;
/// A text of up to about this many tokens is read whole.
const WHOLE_TOKENS: usize = 390;
/// What is read of a longer one: for a hypothesis, and for a question.
const VIEWS_TOKENS: usize = 300;
const WINDOWS_TOKENS: usize = 750;

/// A text's tokens before it is tokenized. English has about four bytes to the token, but figures,
/// signs and other scripts have fewer.
pub fn estimated_tokens(text: &str) -> usize {
    let half_tokens = |byte: u8| match byte {
        b'a'..=b'z' | b'A'..=b'Z' => 0,
        b'0'..=b'9' | 0x80.. => 1,
        _ => 2,
    };
    (text.len() / 4).max(text.bytes().map(half_tokens).sum::<usize>() / 2) + 3
}

pub fn of_embedding(tokens: usize) -> usize {
    tokens.div_ceil(FAST_TOKENS_PER_COST)
}

/// An example goes through both encoders.
pub fn of_example(tokens: usize) -> usize {
    tokens + of_embedding(tokens)
}

/// A long phrase is read in pieces, and the text again for each.
fn in_pieces(read_tokens: usize, phrase_tokens: usize) -> usize {
    read_tokens * phrase_tokens.div_ceil(HYPOTHESIS_TOKENS).max(1) + phrase_tokens
}

/// A statement against a text.
pub fn of_judging(text_tokens: usize, phrase_tokens: usize) -> usize {
    in_pieces(if text_tokens > WHOLE_TOKENS { VIEWS_TOKENS } else { text_tokens }, phrase_tokens)
}

/// Labels or levels, which share their reading of a short text if they are shorter than it.
pub fn of_rivals(text_tokens: usize, phrase_tokens: &[usize]) -> usize {
    let shares = |phrase: usize| {
        text_tokens <= WHOLE_TOKENS && phrase <= text_tokens.min(HYPOTHESIS_TOKENS / 2)
    };
    let own = |(place, &phrase): (usize, &usize)| match place > 0 && shares(phrase) {
        true => phrase,
        false => of_judging(text_tokens, phrase),
    };
    phrase_tokens.iter().enumerate().map(own).sum()
}

/// A question, or a field.
pub fn of_asking(text_tokens: usize, phrase_tokens: usize) -> usize {
    in_pieces(text_tokens.min(WINDOWS_TOKENS), phrase_tokens)
}

/// What an array of objects can get from a text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rows {
    pub most: usize,
    /// Those that the models are likely to read. Of a table, that is a sample.
    pub asked: usize,
}

impl Rows {
    pub fn of(text: &Arc<str>) -> Self {
        let document = Document::glossed(text);
        let text = &document.text;
        let mut in_columns = 0;
        let mut loose = 0;
        for group in Layout::new(&document).groups() {
            let longest = if group.has_columns() { &mut in_columns } else { &mut loose };
            *longest = group.rows.len().max(*longest);
        }
        let most = Group::of_prose(text, 1).rows.len().max(in_columns).max(loose);
        Self { most, asked: if 2 * in_columns > most { loose.max(SAMPLE_ROWS) } else { most } }
    }
}
