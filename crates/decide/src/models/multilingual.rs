//! The models for other languages than English.

use std::ops::Range;
use std::sync::OnceLock;

use weirgate_nn::{Embedder, LoadError, dot};
use weirgate_slots::ModelFault;

use super::entailer::Entailer;
use super::lexicon::Lexicon;
use super::loading::Fetched;
use super::networks::direction_of_sum;
use super::roles::Role;

/// One token in this many is enough to find the middle of the word table.
const SAMPLE_STEP: usize = 20;
/// A rarer word of up to three letters is more often an abbreviation than a word.
const SHORT_WORD_RANKS: usize = 3_000;

/// A token's id, and its place in a word.
pub type Piece = (u32, Range<usize>);

pub struct Multilingual {
    pub encoder: Embedder,
    pub entailer: Entailer,
    english_tokens: OnceLock<EnglishTokens>,
}

/// The encoder's table puts a token near its translations, so it serves as a dictionary.
struct EnglishTokens {
    middle: Vec<f32>,
    words: Vec<EnglishToken>,
}

struct EnglishToken {
    word: String,
    log_rank: f32,
    direction: Vec<f32>,
}

fn mean(vectors: &[Vec<f32>]) -> Vec<f32> {
    let mean_at = |at: usize| vectors.iter().map(|it| it[at]).sum::<f32>() / vectors.len() as f32;
    (0..vectors.first().map_or(0, Vec::len)).map(mean_at).collect()
}

fn direction_from(origin: &[f32], point: &[f32]) -> Vec<f32> {
    direction_of_sum(&[point.iter().zip(origin).map(|(to, from)| to - from).collect::<Vec<_>>()])
}

impl Multilingual {
    pub(super) fn load(files: &Fetched) -> Result<Self, LoadError> {
        Ok(Self {
            encoder: files.load(Role::MultilingualEmbed, Embedder::load)?,
            entailer: Entailer::load(files, Role::MultilingualEntail)?,
            english_tokens: OnceLock::new(),
        })
    }

    /// The encoder's tokens of a word, or of a run of words without spaces, with their places.
    pub fn pieces(&self, word: &str) -> Result<Vec<Piece>, ModelFault> {
        let tokens = self.encoder.tokenizer().encode(word)?;
        let mut pieces: Vec<_> = tokens.ids.into_iter().zip(tokens.byte_ranges).collect();
        // A lone mark of a word's start is given the place of the first letter.
        if matches!(&pieces[..], [(_, mark), (_, first), ..] if first.start < mark.end) {
            pieces.remove(0);
        }
        pieces.retain(|(_, range)| word.get(range.clone()).is_some_and(|it| !it.is_empty()));
        Ok(pieces)
    }

    fn english_tokens(&self, lexicon: &Lexicon) -> EnglishTokens {
        let vector = |id: usize| self.encoder.token_vector(id as u32);
        let ids = (0..self.encoder.tokenizer().vocabulary_size()).step_by(SAMPLE_STEP);
        let middle = mean(&ids.map(vector).collect::<Vec<_>>());
        let token = |(rank, word): (usize, &String)| {
            let [(id, _)] = self.pieces(word).ok()?[..] else { return None };
            // "die" is far commoner among all languages than in English, so its token is German.
            let is_english = 2 * id as usize > 3 * rank;
            let is_word = word.len() > 3
                || word == "I"
                || (rank < SHORT_WORD_RANKS && word.starts_with(char::is_lowercase));
            (is_english && is_word).then(|| EnglishToken {
                word: word.clone(),
                log_rank: (rank as f32 + 10.0).ln(),
                direction: direction_from(&middle, &vector(id as usize)),
            })
        };
        let mut words: Vec<_> = lexicon.words().iter().enumerate().filter_map(token).collect();
        // What all English words share says nothing of their meaning.
        let english = mean(&words.iter().map(|it| it.direction.clone()).collect::<Vec<_>>());
        words.iter_mut().for_each(|it| it.direction = direction_from(&english, &it.direction));
        EnglishTokens { middle, words }
    }

    /// The English word that is most like a token, but for `other_than`, and its similarity. A
    /// word loses `rarity_penalty` for each unit of its rank's logarithm.
    pub fn nearest_english(
        &self,
        lexicon: &Lexicon,
        id: u32,
        other_than: &str,
        rarity_penalty: f32,
    ) -> Option<(&str, f32)> {
        let tokens = self.english_tokens.get_or_init(|| self.english_tokens(lexicon));
        let direction = direction_from(&tokens.middle, &self.encoder.token_vector(id));
        let others = tokens.words.iter().filter(|it| !it.word.eq_ignore_ascii_case(other_than));
        let merit =
            |(it, similarity): &(&EnglishToken, f32)| similarity - rarity_penalty * it.log_rank;
        let scored = others.map(|it| (it, dot(&it.direction, &direction)));
        let (best, similarity) = scored.max_by(|a, b| merit(a).total_cmp(&merit(b)))?;
        Some((&best.word, similarity))
    }
}
