//! A search along one value at a time, in ever smaller steps. It needs no gradient, and so runs the
//! scoring code that serves requests.

use super::Example;
use super::families::{Family, distribution};
use crate::profile::Profile;

/// The last is the precision of a profile's file.
const STEPS: [f32; 6] = [0.64, 0.16, 0.08, 0.04, 0.02, 0.01];
const MAX_SWEEPS: usize = 100;

pub fn rounded(value: f32) -> f64 {
    (f64::from(value) * 100.0).round() / 100.0
}

/// `start`, with the family's values at their likeliest.
pub fn best_profile(family: &Family, examples: &[&Example], start: &Profile) -> Profile {
    let mut profile = start.clone();
    let priors: Vec<(f32, f32)> =
        (family.knobs)(&mut profile).iter().map(|knob| (*knob.value, knob.spread)).collect();
    let answers: Vec<usize> =
        examples.iter().map(|it| distribution(&it.scores, start).winner()).collect();
    let cost = |profile: &mut Profile| {
        let deviations = (family.knobs)(profile).into_iter().zip(&priors);
        let prior: f32 =
            deviations.map(|(knob, (mean, spread))| ((*knob.value - mean) / spread).powi(2)).sum();
        let losses = examples.iter().zip(&answers).map(|(it, at)| family.loss(it, *at, profile));
        f64::from(prior) / 2.0 + losses.sum::<f64>()
    };
    let mut least_cost = cost(&mut profile);
    for step in STEPS {
        let moves = (0..priors.len()).filter(|&index| step <= priors[index].1);
        let moves: Vec<_> = moves.flat_map(|index| [(index, step), (index, -step)]).collect();
        for _ in 0..MAX_SWEEPS {
            let cost_before = least_cost;
            for &(index, change) in &moves {
                let mut trial = profile.clone();
                let knob = (family.knobs)(&mut trial).swap_remove(index);
                let moved = rounded(*knob.value + change) as f32;
                *knob.value = moved.clamp(*knob.bounds.start(), *knob.bounds.end());
                let trial_cost = cost(&mut trial);
                if trial_cost < least_cost {
                    least_cost = trial_cost;
                    profile = trial;
                }
            }
            if least_cost == cost_before {
                break;
            }
        }
    }
    profile
}
