//! A learnt classifier: a head on the fast encoder, and one on both.

use serde::{Deserialize, Serialize};
use weirgate_nn::Discriminant;

use super::blend::{Blend, Guess};
use super::embedding::{Kernel, Sight};
use super::honesty::Honesty;
use super::text_key;

#[derive(Deserialize, Serialize)]
pub struct Learnt {
    pub(super) landmarks: Vec<Sight>,
    /// For each landmark, whether it is an example and not a label's name.
    pub(super) are_examples: Vec<bool>,
    pub(super) heads: [Head; 2],
    /// As a text's nearness falls through this range, it becomes unlike every example.
    pub(super) familiar_nearness: [f32; 2],
    pub(super) catch_all: Option<usize>,
    pub(super) honesty: Honesty,
    /// Each example's key and label, by key.
    pub(super) known: Vec<(u64, usize)>,
    /// `None` if the zero-shot score adds nothing.
    pub(crate) blend: Option<Blend>,
}

#[derive(Deserialize, Serialize)]
pub(super) struct Head {
    pub kernel: Kernel,
    pub discriminant: Discriminant,
    pub scale: f32,
    /// For each label: how common it is, or that it has only its name to go by.
    pub offsets: Vec<f32>,
}

impl Head {
    pub fn logits(&self, scores: &[f32]) -> Vec<f32> {
        scores.iter().zip(&self.offsets).map(|(own, offset)| self.scale * own + offset).collect()
    }
}

impl Learnt {
    pub fn to_bytes(&self) -> Vec<u8> {
        postcard::to_stdvec(self).unwrap_or_default()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        postcard::from_bytes(bytes).ok()
    }

    /// In memory.
    pub fn size_bytes(&self) -> usize {
        let landmarks = self.landmarks.iter().map(Sight::size_bytes);
        let heads = self.heads.iter().map(|head| head.discriminant.size_bytes());
        landmarks.chain(heads).sum::<usize>() + size_of_val(&self.known[..])
    }

    /// By the better head that `sight` has the layers for.
    pub(crate) fn guess(&self, sight: &Sight) -> Guess {
        let head = &self.heads[usize::from(sight.precise.is_some())];
        let scores = head.discriminant.scores(&head.kernel.row(sight, &self.landmarks));
        let [strange, familiar] = self.familiar_nearness;
        let [to_names, nearness] = [false, true].map(|wanted| {
            let marked = self.landmarks.iter().zip(&self.are_examples);
            sight.nearness(marked.filter(|(_, it)| **it == wanted).map(|(landmark, _)| landmark))
        });
        let strangeness = (familiar - nearness.max(to_names)) / (familiar - strange);
        Guess {
            logits: head.logits(&scores),
            strangeness: strangeness.clamp(0.0, 1.0),
            nearness,
            catch_all: self.catch_all,
            honesty: self.honesty,
        }
    }

    /// A text that is one of the examples has that example's label, so a correction always holds.
    pub(crate) fn label_of(&self, text: &str) -> Option<usize> {
        let at = self.known.binary_search_by_key(&text_key(text), |(key, _)| *key).ok()?;
        Some(self.known[at].1)
    }
}
