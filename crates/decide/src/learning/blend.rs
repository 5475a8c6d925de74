//! A head's logits and the zero-shot score, weighed together.
//!
//! People tend to give examples just where the zero-shot score went wrong. So its errors on them
//! count in full for texts close to an example, and only in part for the rest.

use serde::{Deserialize, Serialize};

use super::honesty::Honesty;
use super::weighing::{Prior, Trial, likeliest_weights, weighted_sum};
use crate::Distribution;
use crate::profile::sections::Learning;

/// With more labels than this, a few examples cannot say which ones the zero-shot score favours.
const MAX_BIASED_LABELS: usize = 10;
/// With fewer examples left out, the heads' calibration is mostly its prior.
const LEAST_TESTED_EXAMPLES: usize = 10;
const HEAD: usize = 0;
const ZERO_SHOT: usize = 1;

/// What a head made of a text.
pub struct Guess {
    pub(super) logits: Vec<f32>,
    /// 1 for a text unlike every example and name.
    pub(super) strangeness: f32,
    pub(super) catch_all: Option<usize>,
    pub(super) honesty: Honesty,
    /// The fast encoder's similarity to the nearest example.
    pub(super) nearness: f32,
}

#[derive(Deserialize, Serialize)]
pub struct Blend {
    /// Of the head, of the zero-shot score, and of each label itself if they are few.
    close_weights: Vec<f32>,
    distant_weights: Vec<f32>,
    heads_can_decide: bool,
}

/// What the examples cover.
pub struct Coverage {
    /// What the zero-shot score is expected to add, if the labels' names mean anything.
    pub zero_shot_share: f32,
    /// Of the labels, those that have examples.
    pub taught_share: f32,
    /// Those that show whether the heads can decide alone.
    pub tested_examples: usize,
}

impl Guess {
    /// From the head alone.
    pub fn alone(&self, profile: &Learning) -> Distribution {
        self.doubted(self.honesty.corrected(&Distribution::from_logits(&self.logits)), 0.0, profile)
    }

    /// By the head's own odds, as they were when the examples were tested.
    pub fn reaches(&self, probability: f64) -> bool {
        self.strangeness == 0.0
            && Distribution::from_logits(&self.logits).winning_probability() >= probability
    }

    /// A strange text leans to the catch-all, or to no label at all. It does so less as the
    /// zero-shot score has a say, which can know such a text, and has its own catch-all.
    fn doubted(&self, answer: Distribution, zero_shot: f64, profile: &Learning) -> Distribution {
        let mut fallback = Distribution::even(self.logits.len());
        if let Some(catch_all) = self.catch_all {
            let share = profile.catch_all_probability * (1.0 - zero_shot * zero_shot);
            fallback = fallback.leaning_to(catch_all, share);
        }
        let (alone, blended) = (profile.strange_share, profile.blended_strange_share);
        let share = alone + zero_shot * (blended - alone);
        answer.mixed(&fallback, share * f64::from(self.strangeness))
    }
}

/// `freedom` scales how far the trials can move the weights.
fn weights(trials: &[Trial], share: f32, freedom: f32, profile: &Learning) -> Option<Vec<f32>> {
    let alone = |it: &Trial| Trial { evidence: vec![it.evidence[ZERO_SHOT].clone()], ..*it };
    let trust = likeliest_weights(
        &trials.iter().map(alone).collect::<Vec<_>>(),
        &[Prior::positive(1.0, freedom * profile.zero_shot_deviation)],
    );
    let share = share * trust[0].min(1.0);
    let deviation = freedom * profile.blend_deviation;
    let mut priors = vec![
        Prior::positive(1.0 - profile.overlap_share * share, deviation),
        Prior::positive(share, deviation),
    ];
    let bias = Prior::around_zero(freedom * profile.bias_deviation);
    priors.resize(trials.first()?.evidence.len(), bias);
    let has_head = |trial: &&Trial| trial.evidence[HEAD].iter().any(|logit| *logit != 0.0);
    Some(likeliest_weights(&trials.iter().filter(has_head).cloned().collect::<Vec<_>>(), &priors))
}

impl Blend {
    /// What the weights apply to. Without `logits`, the head has no say.
    pub fn evidence(logits: Option<&[f32]>, zero_shot: &Distribution) -> Vec<Vec<f32>> {
        let zero_shot = zero_shot.logarithms();
        let count = zero_shot.len();
        let itself = |own| (0..count).map(|label| f32::from(u8::from(label == own))).collect();
        let biases = (0..count).filter(|_| count <= MAX_BIASED_LABELS).map(itself);
        let head = logits.map_or_else(|| vec![0.0; count], <[f32]>::to_vec);
        [head, zero_shot].into_iter().chain(biases).collect()
    }

    /// `None` if the zero-shot score adds nothing.
    pub fn fit(trials: &[Trial], coverage: &Coverage, profile: &Learning) -> Option<Self> {
        let &Coverage { zero_shot_share, taught_share, tested_examples } = coverage;
        let distant_freedom = profile.distant_freedom_share * taught_share;
        let blend = Self {
            close_weights: weights(trials, zero_shot_share, 1.0, profile)?,
            distant_weights: weights(trials, zero_shot_share, distant_freedom, profile)?,
            heads_can_decide: taught_share >= 1.0 && tested_examples >= LEAST_TESTED_EXAMPLES,
        };
        let most = blend.close_weights[ZERO_SHOT].max(blend.distant_weights[ZERO_SHOT]);
        (most >= profile.least_zero_shot_share).then_some(blend)
    }

    /// The probability from which a head answers without the zero-shot score.
    pub fn sure_from(&self, profile: &Learning) -> f64 {
        if self.heads_can_decide { profile.blended_sure_probability } else { f64::INFINITY }
    }

    pub fn weigh(
        &self,
        guess: &Guess,
        zero_shot: &Distribution,
        doubts_the_strange: bool,
        profile: &Learning,
    ) -> Distribution {
        let [distant, close] = profile.close_nearness;
        let closeness = ((guess.nearness - distant) / (close - distant)).clamp(0.0, 1.0);
        let between = |(distant, close): (&f32, &f32)| distant + closeness * (close - distant);
        let mut weights: Vec<f32> =
            self.distant_weights.iter().zip(&self.close_weights).map(between).collect();
        // The head knows little of a strange text.
        weights[HEAD] *= 1.0 - profile.strange_share as f32 * guess.strangeness;
        let logits = weighted_sum(&Self::evidence(Some(&guess.logits), zero_shot), &weights);
        let answer = Distribution::from_logits(&logits);
        match doubts_the_strange {
            true => guess.doubted(answer, weights[ZERO_SHOT].min(1.0).into(), profile),
            false => answer,
        }
    }
}
