//! The weights that make kinds of evidence into calibrated probabilities.

use crate::Distribution;

const SWEEPS: usize = 12;

/// One example: each kind of evidence for each label, and the right label.
#[derive(Clone)]
pub struct Trial {
    pub evidence: Vec<Vec<f32>>,
    pub label: usize,
}

/// What a weight is taken to be before any example, and how far it is likely to be from that.
#[derive(Clone, Copy)]
pub struct Prior {
    pub mean: f32,
    pub deviation: f32,
    pub least: f32,
}

impl Prior {
    /// Evidence for a label never counts against it.
    pub fn positive(mean: f32, deviation: f32) -> Self {
        Self { mean, deviation, least: 0.0 }
    }

    pub fn around_zero(deviation: f32) -> Self {
        Self { mean: 0.0, deviation, least: f32::MIN }
    }
}

pub fn weighted_sum(evidence: &[Vec<f32>], weights: &[f32]) -> Vec<f32> {
    let of_label = |label| evidence.iter().zip(weights).map(|(kind, it)| it * kind[label]).sum();
    (0..evidence.first().map_or(0, Vec::len)).map(of_label).collect()
}

/// The likeliest weights of a softmax, by Newton's method on one weight at a time. Few trials leave
/// them near their priors.
pub fn likeliest_weights(trials: &[Trial], priors: &[Prior]) -> Vec<f32> {
    let mut weights: Vec<f32> = priors.iter().map(|prior| prior.mean).collect();
    let mut longest_steps: Vec<f32> = priors.iter().map(|prior| prior.deviation).collect();
    let mut last_steps = vec![0.0; priors.len()];
    for _ in 0..SWEEPS {
        for (kind, prior) in priors.iter().enumerate() {
            let mut curvature = prior.deviation.powi(-2);
            let mut slope = (prior.mean - weights[kind]) * curvature;
            for Trial { evidence, label } in trials {
                let odds = Distribution::from_logits(&weighted_sum(evidence, &weights));
                let shares = odds.probabilities().iter().map(|share| *share as f32);
                let pairs = shares.zip(&evidence[kind]);
                let mean: f32 = pairs.clone().map(|(share, value)| share * value).sum();
                slope += evidence[kind][*label] - mean;
                curvature += pairs.map(|(share, it)| share * (it - mean).powi(2)).sum::<f32>();
            }
            // A step that turns back went too far.
            if slope * last_steps[kind] < 0.0 {
                longest_steps[kind] /= 2.0;
            }
            last_steps[kind] = (slope / curvature).clamp(-longest_steps[kind], longest_steps[kind]);
            weights[kind] = (weights[kind] + last_steps[kind]).max(prior.least);
        }
    }
    weights
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn evidence_that_is_right_three_times_in_four_is_worth_three_to_one() {
        let trial = |at: usize| Trial {
            evidence: vec![vec![1.0, 0.0]],
            label: usize::from(at.is_multiple_of(4)),
        };
        let trials: Vec<Trial> = (0..2_000).map(trial).collect();
        let prior = [Prior::positive(8.0, 4.0)];
        assert!((likeliest_weights(&trials, &prior)[0] - 3_f32.ln()).abs() < 0.02);
        assert_eq!(likeliest_weights(&[], &prior), [8.0]);
    }
}
