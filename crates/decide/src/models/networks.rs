//! The primitives that score a text, and the built-in models that provide them.

use std::sync::Arc;

use weirgate_nn::{Embedder, LoadError};
use weirgate_slots::ModelFault;

use super::entailer::{Claim, Entailer};
use super::lexicon::Lexicon;
use super::loading::Fetched;
use super::pieces::{even_pieces, passes};
use super::roles::Role;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Encoder {
    /// Reads every label, and every passage of a long text.
    Fast,
    /// About eight times the work. Ranks the best of many labels.
    Precise,
}

#[derive(Clone, Copy, Debug)]
pub struct Measure {
    /// The text's length for the entailment model.
    pub tokens: usize,
    /// How many of its letters stand in words that the models know whole.
    pub familiar_letters: usize,
}

/// Each call reads all of its input, and runs on a compute thread.
pub trait Networks: Send + Sync {
    fn measure(&self, text: &str) -> Result<Measure, ModelFault>;

    /// For each text, a unit vector from the last layer and one from the middle.
    fn embed_layers(
        &self,
        encoder: Encoder,
        texts: &[Arc<str>],
    ) -> Result<Vec<[Vec<f32>; 2]>, ModelFault>;

    /// A unit vector for each text.
    fn embed(&self, encoder: Encoder, texts: &[Arc<str>]) -> Result<Vec<Vec<f32>>, ModelFault> {
        Ok(self.embed_layers(encoder, texts)?.into_iter().map(|[last, _]| last).collect())
    }

    /// The log-odds of each claim.
    fn entail(&self, claims: &[Claim]) -> Result<Vec<f32>, ModelFault>;

    /// The most tokens that a premise and a hypothesis may have together.
    fn capacity_tokens(&self) -> usize;

    /// The English words that they know. Without it, every text counts as English.
    fn lexicon(&self) -> Option<Arc<Lexicon>> {
        None
    }
}

pub struct BuiltinNetworks {
    fast: Embedder,
    precise: Embedder,
    entailer: Entailer,
    lexicon: Arc<Lexicon>,
}

impl BuiltinNetworks {
    pub fn load(files: &Fetched) -> Result<Self, LoadError> {
        let entailer = Entailer::load(files, Role::Entail)?;
        let fast = files.load(Role::Embed, Embedder::load)?;
        let precise = files.load(Role::Shortlist, Embedder::load)?;
        let lexicon = Arc::new(Lexicon::of(entailer.tokenizer()));
        Ok(Self { fast, precise, entailer, lexicon })
    }
}

pub(crate) fn direction_of_sum(vectors: &[impl AsRef<[f32]>]) -> Vec<f32> {
    let mut sum = vec![0.0; vectors.first().map_or(0, |vector| vector.as_ref().len())];
    for vector in vectors {
        sum.iter_mut().zip(vector.as_ref()).for_each(|(sum, value)| *sum += value);
    }
    let length = weirgate_nn::dot(&sum, &sum).sqrt().max(f32::MIN_POSITIVE);
    sum.iter().map(|value| value / length).collect()
}

impl Networks for BuiltinNetworks {
    fn measure(&self, text: &str) -> Result<Measure, ModelFault> {
        let is_letter = |c: Option<char>| c.is_some_and(char::is_alphabetic);
        let familiar_letters = (self.fast.tokenizer().encode(text)?.byte_ranges.into_iter())
            .filter_map(|range| {
                let before = text.get(..range.start)?;
                let after = text.get(range.end..)?;
                let is_whole =
                    !is_letter(before.chars().next_back()) && !is_letter(after.chars().next());
                is_whole.then(|| text[range].bytes().filter(u8::is_ascii_alphabetic).count())
            })
            .sum();
        let tokens = self.entailer.tokenizer().encode(text)?.ids.len();
        Ok(Measure { tokens, familiar_letters })
    }

    fn embed_layers(
        &self,
        encoder: Encoder,
        texts: &[Arc<str>],
    ) -> Result<Vec<[Vec<f32>; 2]>, ModelFault> {
        let model = match encoder {
            Encoder::Fast => &self.fast,
            Encoder::Precise => &self.precise,
        };
        embed_layers(model, texts)
    }

    fn entail(&self, claims: &[Claim]) -> Result<Vec<f32>, ModelFault> {
        self.entailer.entail(claims)
    }

    fn capacity_tokens(&self) -> usize {
        self.entailer.tokenizer().capacity_tokens()
    }

    fn lexicon(&self) -> Option<Arc<Lexicon>> {
        Some(Arc::clone(&self.lexicon))
    }
}

pub(crate) fn embed_layers(
    model: &Embedder,
    texts: &[Arc<str>],
) -> Result<Vec<[Vec<f32>; 2]>, ModelFault> {
    let tokenizer = model.tokenizer();
    let mut sequences = Vec::new();
    let mut counts = Vec::new();
    for text in texts {
        let ids = tokenizer.encode(text)?.ids;
        let pieces = even_pieces(&ids, tokenizer.capacity_tokens());
        counts.push(pieces.len());
        sequences.extend(pieces.map(|piece| tokenizer.single(piece)));
    }
    let mut vectors = passes(&sequences, |it| it.ids().len()).flat_map(|pass| model.embed(pass));
    let whole = |count| {
        let pieces: Vec<[Vec<f32>; 2]> = vectors.by_ref().take(count).collect();
        [0, 1].map(|at| direction_of_sum(&pieces.iter().map(|it| &it[at]).collect::<Vec<_>>()))
    };
    Ok(counts.into_iter().map(whole).collect())
}
