//! A text as the encoders see it, and how alike two are.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use weirgate_nn::Direction;

use crate::profile::sections::Learning;

/// An encoder's last layer, which has the meaning, and its middle one, which still has the wording.
pub type Layers = [Direction; 2];

/// The fast encoder's layers, and the precise one's if it was asked.
#[derive(Clone, Deserialize, Serialize)]
pub struct Sight {
    pub fast: Layers,
    pub precise: Option<Layers>,
}

/// An example's [`Sight`], as it is stored.
#[derive(Clone)]
pub struct Embedding(Arc<[u8]>);

impl Embedding {
    pub(crate) fn of(sight: &Sight) -> Self {
        Self(postcard::to_stdvec(sight).unwrap_or_default().into())
    }

    pub(crate) fn sight(&self) -> Option<Sight> {
        postcard::from_bytes(&self.0).ok().filter(|sight: &Sight| sight.precise.is_some())
    }

    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        Some(Self(bytes.into())).filter(|embedding| embedding.sight().is_some())
    }
}

/// How much each layer counts. A head keeps the weights that it was fitted with.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Kernel {
    fast: [f32; 2],
    precise: Option<[f32; 2]>,
}

impl Kernel {
    /// For the fast encoder alone, and for both.
    pub fn both(profile: &Learning) -> [Self; 2] {
        let layers = |share: f32| {
            let middle = profile.middle_layer_share;
            [share * (1.0 - middle), share * middle]
        };
        let precise = profile.precise_encoder_share;
        [
            Self { fast: layers(1.0), precise: None },
            Self { fast: layers(1.0 - precise), precise: Some(layers(precise)) },
        ]
    }

    /// The text's likeness to each landmark, which is 1 for itself.
    pub fn row(&self, text: &Sight, landmarks: &[Sight]) -> Vec<f32> {
        let cosine = |weights: &[f32; 2], left: &Layers, right: &Layers| {
            weights[0] * left[0].cosine(&right[0]) + weights[1] * left[1].cosine(&right[1])
        };
        let likeness = |landmark: &Sight| {
            let precise = match (&self.precise, &text.precise, &landmark.precise) {
                (Some(weights), Some(left), Some(right)) => cosine(weights, left, right),
                _ => 0.0,
            };
            (cosine(&self.fast, &text.fast, &landmark.fast) + precise - 1.0).exp()
        };
        landmarks.iter().map(likeness).collect()
    }
}

impl Sight {
    /// The fast encoder's similarity to the nearest of `others`.
    pub fn nearness<'a>(&self, others: impl IntoIterator<Item = &'a Self>) -> f32 {
        others.into_iter().map(|other| self.fast[0].cosine(&other.fast[0])).fold(-1.0, f32::max)
    }

    pub fn size_bytes(&self) -> usize {
        self.fast.iter().chain(self.precise.iter().flatten()).map(Direction::size_bytes).sum()
    }
}
