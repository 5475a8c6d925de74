//! The values that are fitted together, and the choices that they are fitted on.

use std::ops::RangeInclusive;

use super::Example;
use crate::Distribution;
use crate::profile::Profile;
use crate::scores::{self, Scores};

/// The standard deviations of the priors. A regression's weights start from a fit on other rows,
/// which a few hundred choices must not undo.
const TEMPERATURE_SPREAD: f32 = 1.0;
/// More blur and a lower temperature nearly cancel, so a loose prior would let both drift.
const BLUR_SPREAD: f32 = 0.03;
const HARDNESS_SPREAD: f32 = 0.5;
const WEIGHT_SPREAD: f32 = 0.05;
/// Entailment's odds are about five times as large as the other features.
const ENTAILMENT_SPREAD: f32 = 0.01;
const LEAST_TEMPERATURE: f32 = 0.1;

/// One value of a profile.
pub struct Knob<'a> {
    pub path: Vec<&'static str>,
    pub value: &'a mut f32,
    pub spread: f32,
    pub bounds: RangeInclusive<f32>,
}

pub struct Family {
    pub name: &'static str,
    pub has: fn(&Scores) -> bool,
    pub knobs: fn(&mut Profile) -> Vec<Knob<'_>>,
    /// Its values change how sure an answer is, and seldom which wins.
    only_calibrates: bool,
}

/// A knob at a path of the profile.
macro_rules! knob {
    ($profile:ident.$section:ident.$name:ident, $spread:expr, $bounds:expr) => {
        Knob {
            path: vec![stringify!($section), stringify!($name)],
            value: &mut $profile.$section.$name,
            spread: $spread,
            bounds: $bounds,
        }
    };
    ($profile:ident.$section:ident.$name:ident, $spread:expr) => {
        knob!($profile.$section.$name, $spread, f32::MIN..=f32::MAX)
    };
}

macro_rules! temperature {
    ($($path:tt)+) => {
        knob!($($path)+, TEMPERATURE_SPREAD, LEAST_TEMPERATURE..=f32::MAX)
    };
}

pub const FAMILIES: [Family; 8] = [
    Family {
        name: "statements",
        has: |scores| matches!(scores, Scores::Statement(it) if !it.is_question),
        knobs: |profile| vec![temperature!(profile.yes_no.statement_temperature)],
        only_calibrates: true,
    },
    Family {
        name: "questions",
        has: |scores| matches!(scores, Scores::Statement(it) if it.is_question),
        knobs: |profile| vec![temperature!(profile.yes_no.question_temperature)],
        only_calibrates: true,
    },
    Family {
        name: "classify",
        has: |scores| matches!(scores, Scores::Labels(_)),
        knobs: |profile| vec![temperature!(profile.classify.temperature)],
        only_calibrates: true,
    },
    Family {
        name: "rate",
        has: |scores| matches!(scores, Scores::Levels(_)),
        knobs: |profile| {
            let blur = knob!(profile.rate.blur_per_level, BLUR_SPREAD, 0.0..=1.0);
            vec![temperature!(profile.rate.temperature), blur]
        },
        only_calibrates: true,
    },
    Family {
        name: "hardness",
        has: |scores| matches!(scores, Scores::Hard(..)),
        knobs: |profile| {
            vec![
                knob!(profile.hardness.choice, HARDNESS_SPREAD),
                knob!(profile.hardness.rule, HARDNESS_SPREAD),
                knob!(profile.hardness.comparison, HARDNESS_SPREAD),
                knob!(profile.hardness.length, HARDNESS_SPREAD),
                knob!(profile.hardness.disagreement, HARDNESS_SPREAD),
            ]
        },
        only_calibrates: true,
    },
    Family {
        name: "answer",
        has: |scores| matches!(scores, Scores::Span(_)),
        knobs: |profile| {
            let even_odds = knob!(profile.answer.even_odds, TEMPERATURE_SPREAD);
            vec![even_odds, temperature!(profile.answer.temperature)]
        },
        only_calibrates: false,
    },
    Family {
        name: "entities",
        has: |scores| matches!(scores, Scores::Mention(_, types) if !types.is_empty()),
        knobs: entities_knobs,
        only_calibrates: false,
    },
    Family {
        name: "extract",
        has: |scores| matches!(scores, Scores::Field(_)),
        knobs: extract_knobs,
        only_calibrates: false,
    },
];

fn entities_knobs(profile: &mut Profile) -> Vec<Knob<'_>> {
    vec![
        knob!(profile.entities.entailment_weight, ENTAILMENT_SPREAD),
        knob!(profile.entities.name_bias, WEIGHT_SPREAD),
        knob!(profile.entities.name_class_fit, WEIGHT_SPREAD),
        knob!(profile.entities.name_better_class, WEIGHT_SPREAD),
        knob!(profile.entities.other_bias, WEIGHT_SPREAD),
        knob!(profile.entities.other_best_class, WEIGHT_SPREAD),
        knob!(profile.entities.phrase_bias, WEIGHT_SPREAD),
        knob!(profile.entities.phrase_best_class, WEIGHT_SPREAD),
    ]
}

fn extract_knobs(profile: &mut Profile) -> Vec<Knob<'_>> {
    let mut knobs = vec![
        knob!(profile.extract.entailment_weight, ENTAILMENT_SPREAD),
        knob!(profile.extract.entailment_bias, WEIGHT_SPREAD),
    ];
    knobs.extend(profile.extract.weights.named().map(|(name, value)| Knob {
        path: vec!["extract", "weights", name],
        value,
        spread: WEIGHT_SPREAD,
        bounds: f32::MIN..=f32::MAX,
    }));
    knobs
}

/// The probability of each proposal.
pub fn distribution(scores: &Scores, profile: &Profile) -> Distribution {
    let or_none = |mut odds: Vec<f32>| {
        odds.push(0.0);
        Distribution::from_logits(&odds)
    };
    match scores {
        Scores::Statement(statement) => {
            Distribution::of_yes(statement.probability(&profile.yes_no))
        }
        Scores::Labels(labels) => scores::tempered(labels, profile.classify.temperature),
        Scores::Levels(levels) => scores::of_levels(levels, &profile.rate),
        Scores::Hard(hardness, logits) => hardness.tempered(logits, &profile.hardness),
        Scores::Span(odds) => Distribution::of_yes(scores::of_span(*odds, &profile.answer)),
        Scores::Mention(origin, types) => {
            or_none(scores::of_types(*origin, types, &profile.entities))
        }
        Scores::Field(values) => {
            or_none(values.iter().map(|it| it.score(&profile.extract)).collect())
        }
    }
}

impl Example {
    /// The likeliest proposal's probability, and whether it is right.
    pub(super) fn winner(&self, profile: &Profile) -> (f64, bool) {
        let options = distribution(&self.scores, profile);
        (options.winning_probability(), self.is_right.get(options.winner()) == Some(&true))
    }
}

impl Family {
    /// In nats, or about as large. `answered` is the proposal that won before the fit: following
    /// the winner as it changes would make the loss jump, and the search stop at a jump.
    pub fn loss(&self, example: &Example, answered: usize, profile: &Profile) -> f64 {
        let options = distribution(&example.scores, profile);
        if self.only_calibrates {
            // The log loss would let a few sure mistakes make every answer modest.
            let is_right = example.is_right.get(answered) == Some(&true);
            return 4.0 * (options.probabilities()[answered] - f64::from(is_right)).powi(2);
        }
        let rights = options.probabilities().iter().zip(&example.is_right).filter(|(_, is)| **is);
        // If no proposal is right, no value can help, and the loss is a constant.
        -rights.map(|(probability, _)| probability).sum::<f64>().max(1e-9).ln()
    }
}
