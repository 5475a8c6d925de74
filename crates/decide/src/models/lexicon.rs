//! The commonest English words, as a model's tokenizer lists them.

use std::collections::HashMap;

use weirgate_nn::Tokenizer;

/// Rarer entries are as often names, or words of other languages.
const WORDS: usize = 20_000;

pub struct Lexicon {
    /// In their usual case, the commonest first.
    words: Vec<String>,
    ranks: HashMap<String, usize>,
}

impl Lexicon {
    pub(super) fn of(tokenizer: &Tokenizer) -> Self {
        let is_word = |it: &String| it.is_ascii() && (it.len() > 1 || it == "a" || it == "I");
        let mut ranks = HashMap::new();
        let is_new = |word: &String| {
            let next = ranks.len();
            *ranks.entry(word.to_lowercase()).or_insert(next) == next
        };
        let words = tokenizer.words().filter(is_word).filter(is_new).take(WORDS).collect();
        Self { words, ranks }
    }

    pub(super) fn words(&self) -> &[String] {
        &self.words
    }

    /// How many words are commoner than this one, which is in lower case.
    pub fn rank(&self, word: &str) -> Option<usize> {
        self.ranks.get(word).copied()
    }
}
