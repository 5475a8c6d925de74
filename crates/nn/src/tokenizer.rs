//! Text to token ids, and token ids to the framed sequences that a model reads.

use std::ops::Range;
use std::path::PathBuf;

use crate::LoadError;

/// A text's tokens, without any marker.
#[derive(Clone, Debug, Default)]
pub struct Tokens {
    pub ids: Vec<u32>,
    /// Where each token stands in the text, in bytes.
    pub byte_ranges: Vec<Range<usize>>,
}

/// One model input, with its markers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sequence {
    pub(crate) ids: Vec<u32>,
    /// The index at which the second text of a pair starts; the length for a single text.
    pub(crate) second_start: usize,
}

impl Sequence {
    pub fn ids(&self) -> &[u32] {
        &self.ids
    }

    /// The index at which the second text of a pair starts.
    pub fn second_start(&self) -> usize {
        self.second_start
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the tokenizer failed")]
pub struct TokenizeError;

pub struct Tokenizer {
    inner: tokenizers::Tokenizer,
    /// The markers before, between and after the texts of a pair.
    frame: [Vec<u32>; 3],
    max_sequence_tokens: usize,
}

impl Tokenizer {
    pub(crate) fn load(files: &[PathBuf], max_sequence_tokens: usize) -> Result<Self, LoadError> {
        let path = &files[0];
        let unreadable = |error| LoadError::unreadable(path, error);
        let mut inner = crate::vocabulary::load(files).map_err(unreadable)?;
        inner.with_padding(None).with_truncation(None).map_err(unreadable)?;
        inner.set_encode_special_tokens(true);

        let pair = inner.encode(("a", "a"), true).map_err(unreadable)?;
        let marked: Vec<_> = pair.get_ids().iter().zip(pair.get_special_tokens_mask()).collect();
        let frame: Vec<Vec<u32>> = marked
            .split(|(_, is_marker)| **is_marker == 0)
            .filter(|run| !run.is_empty())
            .map(|run| run.iter().map(|(id, _)| **id).collect())
            .collect();
        let frame = frame
            .try_into()
            .map_err(|_| LoadError::unreadable(path, "it has no template for a pair of texts"))?;
        Ok(Self { inner, frame, max_sequence_tokens })
    }

    pub fn vocabulary_size(&self) -> usize {
        self.inner.get_vocab_size(true)
    }

    /// The tokens that start a word, in the order of their ids, which is about that of frequency.
    pub fn words(&self) -> impl Iterator<Item = String> {
        let has = |mark: &&str| self.inner.token_to_id(&format!("{mark}the")).is_some();
        let mark = ["▁", "Ġ"].into_iter().find(has).unwrap_or_default();
        let tokens = (0..self.vocabulary_size() as u32).filter_map(|id| self.inner.id_to_token(id));
        let words = tokens.filter_map(move |token| token.strip_prefix(mark).map(str::to_owned));
        words.filter(|word| !word.is_empty() && word.chars().all(char::is_alphabetic))
    }

    /// A marker such as `[SEP]` that a caller typed never becomes the real marker.
    pub fn encode(&self, text: &str) -> Result<Tokens, TokenizeError> {
        let encoding = self.inner.encode(text, false).map_err(|_| TokenizeError)?;
        let mut tokens = Tokens::default();
        for (&id, &(start, end)) in encoding.get_ids().iter().zip(encoding.get_offsets()) {
            if !self.frame.iter().any(|markers| markers.contains(&id)) {
                tokens.ids.push(id);
                tokens.byte_ranges.push(start..end);
            }
        }
        Ok(tokens)
    }

    /// How many tokens the two texts of a pair may have together; a single text may have as many.
    pub fn capacity_tokens(&self) -> usize {
        self.max_sequence_tokens - self.frame.iter().map(Vec::len).sum::<usize>()
    }

    /// # Panics
    /// If the text is longer than [`Self::capacity_tokens`]: nothing is cut off silently.
    pub fn single(&self, ids: &[u32]) -> Sequence {
        assert!(ids.len() <= self.capacity_tokens(), "the text does not fit the model");
        let ids = [&self.frame[0], ids, &self.frame[2]].concat();
        Sequence { second_start: ids.len(), ids }
    }

    /// # Panics
    /// If the texts together are longer than [`Self::capacity_tokens`].
    pub fn pair(&self, first: &[u32], second: &[u32]) -> Sequence {
        assert!(first.len() + second.len() <= self.capacity_tokens(), "the pair does not fit");
        let [before, between, after] = &self.frame;
        Sequence {
            ids: [before, first, between, second, after].concat(),
            second_start: before.len() + first.len() + between.len(),
        }
    }
}
