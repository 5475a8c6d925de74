//! A text put into English word by word, so that the English models can make something of it.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use deunicode::deunicode;
use parking_lot::Mutex;
use weirgate_document::personal::title_case;
use weirgate_slots::ModelFault;

use super::detection::{is_english, is_latin};
use super::words::{Rewritten, is_unspaced, runs};
use crate::models::{Lexicon, Multilingual, Piece};
use crate::profile::languages::Languages;

/// A shorter piece of a word is an ending, and a shorter word that English shares a false friend.
const LEAST_STEM_LETTERS: usize = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Reading {
    /// The text's own words, in Latin letters.
    Written,
    Glossed,
}

/// It serves one request, so that timing tells nobody about another's words.
pub struct Glosser {
    pub(super) models: Arc<Multilingual>,
    lexicon: Arc<Lexicon>,
    pub(super) profile: Arc<Languages>,
    glosses: Mutex<HashMap<String, Option<String>>>,
}

fn is_capitalized(word: &str) -> bool {
    word.starts_with(char::is_uppercase)
}

fn is_caseless(letter: char) -> bool {
    letter.is_alphabetic() && !letter.is_lowercase() && !letter.is_uppercase()
}

/// Latin letters stay as they are, accents and all.
fn in_latin_letters(word: &str) -> String {
    match word {
        "¿" | "¡" => String::new(),
        _ if word.chars().all(|c| c < '\u{250}' || "€–".contains(c)) => word.to_owned(),
        _ => deunicode(word).trim().to_owned(),
    }
}

impl Glosser {
    pub fn new(models: Arc<Multilingual>, lexicon: Arc<Lexicon>, profile: Arc<Languages>) -> Self {
        Self { models, lexicon, profile, glosses: Mutex::default() }
    }

    fn is_english(&self, text: &str) -> bool {
        is_english(text, &self.lexicon, &self.profile.detection)
    }

    /// The word in the case that the encoder knows best, as its pieces.
    fn best_case(&self, word: &str) -> Result<(String, Vec<Piece>), ModelFault> {
        let lower = word.to_lowercase();
        let first = lower.chars().next().map_or(0, char::len_utf8);
        let capitalized = lower[..first].to_uppercase() + &lower[first..];
        let mut best = (word.to_owned(), self.models.pieces(word)?);
        for other in [lower, capitalized] {
            if best.1.len() > 1 && other != word {
                let pieces = self.models.pieces(&other)?;
                best = if pieces.len() < best.1.len() { (other, pieces) } else { best };
            }
        }
        Ok(best)
    }

    /// The encoder hardly knows a German noun without its capital, which typists leave off.
    pub(super) fn recased(&self, text: &Arc<str>) -> Result<Arc<str>, ModelFault> {
        if text.chars().skip(1).any(char::is_uppercase) || self.is_english(text) {
            return Ok(Arc::clone(text));
        }
        let (mut recased, mut end) = (String::new(), 0);
        for run in runs(text) {
            recased.extend([&text[end..run.start], &self.best_case(&text[run.clone()])?.0]);
            end = run.end;
        }
        Ok(recased.into())
    }

    /// `None` for a name, and for a word that nothing in English is like.
    fn look_up(&self, word: &str) -> Result<Option<String>, ModelFault> {
        let profile = &self.profile.gloss;
        let nearest = |id, other_than| {
            self.models.nearest_english(&self.lexicon, id, other_than, profile.rarity_penalty)
        };
        let (cased, pieces) = self.best_case(word)?;
        let is_short = word.chars().count() < LEAST_STEM_LETTERS;
        if let [(id, _)] = pieces[..] {
            let least = match is_capitalized(word) {
                _ if is_unspaced(word) => f32::MIN,
                true if is_short && !word.contains(char::is_lowercase) => return Ok(None),
                true if !is_short => profile.least_capitalized_similarity,
                _ => profile.least_similarity,
            };
            let found = nearest(id, if is_short { word } else { "" });
            let found = found.filter(|(it, own)| *own >= least && !it.eq_ignore_ascii_case(word));
            // A short word in lower case is no name, however like one it is.
            let is_plain = is_short && word.starts_with(char::is_lowercase);
            let cased = |it: &str| if is_plain { it.to_lowercase() } else { it.to_owned() };
            return Ok(found.map(|(english, _)| cased(english)));
        }
        let (mut stems, mut covered_bytes) = (Vec::new(), 0);
        for (id, range) in pieces {
            let piece = &cased[range];
            let is_stem = is_unspaced(piece) || piece.chars().count() >= LEAST_STEM_LETTERS;
            match is_stem.then(|| nearest(id, "")).flatten() {
                Some((it, _)) if is_capitalized(word) && it.eq_ignore_ascii_case(piece) => {
                    return Ok(None);
                }
                Some((english, similarity)) if similarity > profile.least_stem_similarity => {
                    stems.push(english);
                    covered_bytes += piece.len();
                }
                _ => {}
            }
        }
        Ok((2 * covered_bytes > word.len()).then(|| stems.join(" ")))
    }

    fn english_for(&self, word: &str) -> Result<Option<String>, ModelFault> {
        if let Some(known) = self.glosses.lock().get(word) {
            return Ok(known.clone());
        }
        let english = self.look_up(word)?;
        self.glosses.lock().insert(word.to_owned(), english.clone());
        Ok(english)
    }

    /// The places of words, numbers and signs. Without spaces, the encoder's tokens are the words.
    fn words(&self, text: &str) -> Result<Vec<Range<usize>>, ModelFault> {
        let mut words: Vec<Range<usize>> = Vec::new();
        for run in runs(text) {
            if !is_unspaced(&text[run.clone()]) {
                words.push(run);
                continue;
            }
            for (_, piece) in self.models.pieces(&text[run.clone()])? {
                let word = run.start + piece.start..run.start + piece.end;
                if words.last().is_none_or(|last| last.end <= word.start) {
                    words.push(word);
                }
            }
        }
        Ok(words)
    }

    /// English words in an English text stay, so that labels and questions may be in either.
    pub fn rewrite(&self, text: &str, reading: Reading) -> Result<Rewritten, ModelFault> {
        let is_english = self.is_english(text);
        let places = self.words(text)?;
        let word = |at: usize| places.get(at).map_or("", |place| &text[place.clone()]);
        let starts_sentence = |at: usize| at == 0 || ".!?¿¡:".contains(word(at - 1));
        let is_inner_capital = |at: usize| !starts_sentence(at) && is_capitalized(word(at));
        // German gives every noun a capital, so there it takes two side by side to show a name.
        let is_german = whatlang::detect_lang(text) == Some(whatlang::Lang::Deu);
        let are_name = |at: usize| {
            is_inner_capital(at)
                && word(at).len() >= LEAST_STEM_LETTERS
                && is_capitalized(word(at + 1))
        };
        let is_name = |at: usize| {
            let is_lone = !is_german && is_inner_capital(at) && word(at).chars().all(is_latin);
            is_lone || are_name(at) || (at > 0 && are_name(at - 1))
        };
        let is_title = |word: &str| self.profile.titles.split(' ').any(|title| title == word);
        let mut rewritten = Rewritten::default();
        for (at, place) in places.iter().enumerate() {
            let word = word(at);
            let stays = reading == Reading::Written
                || !word.starts_with(char::is_alphabetic)
                || is_name(at)
                || (is_english && self.lexicon.rank(&word.to_lowercase()).is_some());
            let new = match if stays { None } else { self.english_for(word)? } {
                _ if is_title(word) => self.profile.english_title.clone(),
                Some(english) => english,
                // In a script without capitals, a word that has no meaning may be a name.
                None if word.starts_with(is_caseless) => {
                    title_case(&in_latin_letters(word).to_uppercase())
                }
                None => in_latin_letters(word),
            };
            if !new.is_empty() {
                rewritten.push(&new, text, place.clone());
            }
        }
        Ok(rewritten)
    }
}
