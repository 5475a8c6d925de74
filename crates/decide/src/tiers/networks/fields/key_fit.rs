//! How well a document's key names a field.

use weirgate_document::Kind;
use weirgate_document::english::words::ENDS;
use weirgate_document::misreadings::looks_like;

use super::Wanted;
use super::candidate::Candidate;
use crate::profile::sections;
use crate::tiers::networks::primitives::{Vector, similarity};

#[derive(Clone, Copy, Default)]
pub struct KeyFit {
    pub to_name: f32,
    pub to_phrase: f32,
    pub to_parent: f32,
    strength: f32,
    /// The share of the name's words that the key has.
    pub recall: f32,
    /// The share of the key's words that the field has.
    pub precision: f32,
    /// How much better the key names some other field.
    pub rivalry: f32,
    /// It has the field's head noun under another qualifier, as "order date" has for "ship date".
    pub is_sibling: bool,
    /// It is such a key of a number, and no synonym.
    pub is_unlike_sibling: bool,
    /// It plainly names something else, however alike the two are.
    pub is_other_thing: bool,
}

/// As "subtotal" is of "total".
fn is_part_of(part: &[String], whole: &[String]) -> bool {
    let part = part.concat();
    let is_sub = whole.iter().any(|word| word.starts_with("sub"));
    !is_sub && part.strip_prefix("sub").is_some_and(|rest| whole.iter().any(|word| word == rest))
}

fn speaks_of_end(words: &[String]) -> bool {
    words.iter().any(|word| ENDS.contains(&word.as_str()))
}

impl KeyFit {
    /// `vectors` are those of the field's name, phrase and parent.
    pub fn new(
        words: &[String],
        key: &[f32],
        wanted: &Wanted,
        vectors: &[Vector],
        profile: &sections::Extract,
    ) -> Self {
        let share = |of: &[String], among: &[String]| {
            of.iter().filter(|word| among.iter().any(|other| looks_like(word, other))).count()
                as f32
                / of.len().max(1) as f32
        };
        let to_name = similarity(key, &vectors[0]);
        let to_phrase = similarity(key, &vectors[1]);
        let (is_sibling, is_initials) = match (words, &wanted.name_words[..]) {
            ([own @ .., head], [first, .., name]) if head == name => (
                share(own, &wanted.phrase_words) == 0.0,
                own.iter().filter_map(|word| word.chars().next()).eq(first.chars()),
            ),
            _ => (false, false),
        };
        let is_other_thing = match wanted.kind {
            Some(Kind::Date) => {
                is_sibling && speaks_of_end(words) != speaks_of_end(&wanted.name_words)
            }
            Some(Kind::Identifier) => false,
            _ => is_part_of(words, &wanted.phrase_words) || is_part_of(&wanted.name_words, words),
        };
        let is_code = wanted.kind == Some(Kind::Identifier);
        let is_unlike_sibling = is_code
            && is_sibling
            && words.len() > 1
            && !is_initials
            && to_name.max(to_phrase) < profile.synonym_similarity;
        // A bare "ID" is the document's own, which a known sort of number need not be.
        let is_sibling =
            is_sibling && !(is_code && words.len() == 1 && wanted.sought.meaning.is_none());
        let recall = share(&wanted.name_words, words);
        let precision = share(words, &wanted.phrase_words);
        Self {
            strength: to_name.max(to_phrase) + profile.key_words_weight * (recall + precision),
            is_sibling,
            is_unlike_sibling,
            is_other_thing,
            to_name,
            to_phrase,
            to_parent: if wanted.parent.is_empty() { 0.0 } else { similarity(key, &vectors[2]) },
            recall,
            precision,
            rivalry: 0.0,
        }
    }

    pub fn is_exact(&self) -> bool {
        self.recall == 1.0 && self.precision == 1.0
    }

    pub fn strength(&self) -> f32 {
        self.strength
    }
}

/// Whether a marked key of the candidate is the field's very name.
pub fn is_named_exactly(candidate: &Candidate, fits: &[KeyFit]) -> bool {
    candidate.explicit_keys.iter().any(|&key| fits[key].is_exact())
}

pub fn best_fit(candidate: &Candidate, fits: &[KeyFit]) -> (KeyFit, bool) {
    let best =
        candidate.keys.iter().max_by(|&&a, &&b| fits[a].strength().total_cmp(&fits[b].strength()));
    best.map(|key| (fits[*key], candidate.explicit_keys.contains(key))).unwrap_or_default()
}
