//! One scale for all logits leaves sure answers too sure, and unsure ones too timid. This corrects
//! the winner's odds by how often such answers were right.

use serde::{Deserialize, Serialize};

use super::weighing::{Prior, Trial, likeliest_weights};
use crate::Distribution;

/// Keeps the odds of a certain answer finite.
const LEAST_DOUBT: f64 = 1e-6;

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Honesty {
    slope: f32,
    intercept: f32,
}

fn log_odds(probability: f64) -> f32 {
    (probability / (1.0 - probability).max(LEAST_DOUBT)).ln() as f32
}

impl Honesty {
    /// From answers' probabilities, and whether they were right.
    pub fn fit(answers: impl Iterator<Item = (f64, bool)>, deviation: f32) -> Self {
        let trial = |(probability, is_right): (f64, bool)| Trial {
            evidence: vec![vec![0.0, log_odds(probability)], vec![0.0, 1.0]],
            label: is_right.into(),
        };
        let priors = [Prior::positive(1.0, deviation), Prior::around_zero(deviation)];
        let weights = likeliest_weights(&answers.map(trial).collect::<Vec<_>>(), &priors);
        Self { slope: weights[0], intercept: weights[1] }
    }

    /// The winner stays the winner.
    pub fn corrected(self, answer: &Distribution) -> Distribution {
        let (winner, odds) = (answer.winner(), log_odds(answer.winning_probability()));
        let mut logits = answer.logarithms();
        let rivals = logits.iter().enumerate().filter(|(label, _)| *label != winner);
        let lead = logits[winner] - rivals.map(|(_, logit)| *logit).fold(f32::MIN, f32::max);
        logits[winner] += ((self.slope - 1.0) * odds + self.intercept).max(-0.9 * lead);
        Distribution::from_logits(&logits)
    }
}
