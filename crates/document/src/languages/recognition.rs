//! Which glossary a text needs.
//!
//! A bill is mostly names and figures, which mislead a detector of running text. So the glossaries
//! vote themselves, with each of their words that the text has, against its English words.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::ALL;
use super::gloss::Glossed;
use super::glossary::{Found, Glossary, Sort, entries};
use super::tokens::{Token, tokens};
use crate::english::calendar::MONTHS;
use crate::english::glosses::LOOKALIKES;
use crate::english::is_function_word;

/// A document shows its language within its first pages.
const READ_BYTES: usize = 12_000;
/// Terms of fewer bytes together may be chance, unless small words stand around them.
const LEAST_TERM_BYTES: usize = 9;
const LEAST_PHRASES: usize = 4;

static GLOSSARIES: LazyLock<[Glossary; ALL.len()]> = LazyLock::new(|| ALL.map(Glossary::new));

static ENGLISH_TERMS: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let terms = ALL.iter().flat_map(|words| entries(words.terms)).map(|(english, _)| english);
    terms.chain(MONTHS).flat_map(tokens).map(|token| token.key).collect()
});

/// A language other than English whose words are known.
#[derive(Clone, Copy)]
pub struct Language(&'static Glossary);

fn is_english(key: &str) -> bool {
    let singular = key.strip_suffix('s').unwrap_or(key);
    ENGLISH_TERMS.contains(key) || ENGLISH_TERMS.contains(singular) || is_function_word(key)
}

fn is_lookalike(key: &str) -> bool {
    static ALL: LazyLock<HashSet<&str>> = LazyLock::new(|| LOOKALIKES.split(' ').collect());
    key.len() < 2 || ALL.contains(key)
}

/// The different words of one text that speak for a language.
struct Votes {
    phrase_count: usize,
    term_bytes: usize,
    /// With those that English has too, which only settle a tie.
    known_count: usize,
}

impl Language {
    /// `None` for English, and for a language that has no glossary.
    pub fn of(text: &str) -> Option<Self> {
        let text = &text[..text.floor_char_boundary(READ_BYTES)];
        let tokens = tokens(text);
        let counted = GLOSSARIES.iter().rev().map(|it| (Self(it), Self(it).votes(text, &tokens)));
        let (best, votes) =
            counted.max_by_key(|(_, it)| (it.phrase_count, it.term_bytes, it.known_count))?;
        let is_enough = votes.term_bytes >= LEAST_TERM_BYTES
            || (votes.term_bytes > 0 && votes.phrase_count >= LEAST_PHRASES);
        (is_enough && votes.phrase_count > best.english_count(&tokens)).then_some(best)
    }

    fn votes(self, text: &str, tokens: &[Token]) -> Votes {
        let mut found = self.0.find(text, tokens);
        let known_count = found.len();
        let mut seen = HashSet::new();
        found.retain(|it| {
            // "To do" is not the Spanish "todo".
            let is_shared = |token: &Token| is_english(&token.key) || is_lookalike(&token.key);
            it.sense(Sort::LegalForm).is_none()
                && seen.insert(it.key.clone())
                && !self::tokens(&text[it.range.clone()]).iter().all(is_shared)
        });
        let is_term = |it: &&Found| it.sense(Sort::Term).or(it.sense(Sort::Month)).is_some();
        let term_bytes = found.iter().filter(is_term).map(|it| it.key.len()).sum();
        Votes { phrase_count: found.len(), term_bytes, known_count }
    }

    /// The different English words that this language does not have too.
    fn english_count(self, tokens: &[Token]) -> usize {
        let keys = tokens.iter().map(|token| token.key.as_str());
        let own = keys.filter(|key| key.len() > 1 && is_english(key) && !self.0.knows(key));
        own.collect::<HashSet<_>>().len()
    }

    pub(crate) fn gloss(self, text: &str) -> Glossed {
        Glossed::new(self.0, text)
    }

    /// A field's name, its description or a value, with its known words in English. One that is
    /// English stays as it is.
    pub fn in_english(self, phrase: &str) -> String {
        let tokens = tokens(phrase);
        let found = self.0.find(phrase, &tokens);
        let own = found.iter().filter(|it| !is_english(&it.key)).count();
        if own > self.english_count(&tokens) { self.gloss(phrase).text } else { phrase.to_owned() }
    }

    pub(crate) fn is_day_first(self) -> bool {
        self.0.words.is_day_first
    }
}
