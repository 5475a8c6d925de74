//! Fits a profile to labelled observations, with no model.
//!
//! Each value is held near its starting value by a normal prior, so a few cases move it a little
//! and many cases move it far.

mod families;
mod search;

use std::fmt;

use serde::Serialize;

use self::families::FAMILIES;
use crate::profile::{Calibration, Profile};
use crate::scores::{Observation, Proposal, Scores};

/// One case in so many is held out for the report.
const HELD_OUT_OF: u64 = 5;

/// An observation, and which of its proposals are right.
pub struct Example {
    scores: Scores,
    is_right: Vec<bool>,
    is_held_out: bool,
}

impl Example {
    /// The examples of one case. `is_right` gives `None` for a proposal of which the case's label
    /// says nothing. `case_hash` decides whether the case is held out.
    pub fn of_case(
        mut observations: Vec<Observation>,
        case_hash: u64,
        is_right: impl Fn(&Proposal) -> Option<bool>,
    ) -> Vec<Self> {
        // A question's last observation is its answer, and the others are steps on the way.
        if observations.last().is_some_and(|last| matches!(last.scores, Scores::Hard(..))) {
            observations = observations.split_off(observations.len() - 1);
        }
        let is_alone = observations.len() == 1;
        let example = |Observation { scores, proposals }| {
            // A label of the whole case says nothing of the several choices that led to its answer.
            if !is_alone && !matches!(scores, Scores::Mention(..) | Scores::Field(_)) {
                return None;
            }
            let mut rights: Vec<bool> = Vec::new();
            for proposal in &proposals {
                rights.push(match proposal {
                    Proposal::NoneOfThese => !rights.contains(&true),
                    _ => is_right(proposal)?,
                });
            }
            let is_held_out = case_hash.is_multiple_of(HELD_OUT_OF);
            Some(Self { scores, is_right: rights, is_held_out })
        };
        observations.into_iter().filter_map(example).collect()
    }
}

/// How a profile does on held-out choices.
#[derive(Debug, Serialize)]
pub struct Measured {
    pub accuracy: f64,
    /// The mean squared gap between the winner's probability and whether it is right.
    pub squared_error: f64,
}

#[derive(Debug, Serialize)]
pub struct FamilyReport {
    pub name: &'static str,
    pub choices: usize,
    pub held_out: usize,
    /// With the starting values, and with those fitted on the other choices. `None` if none was
    /// held out.
    pub before: Option<Measured>,
    pub after: Option<Measured>,
}

#[derive(Debug, Serialize)]
pub struct Fit {
    /// The profile's file.
    #[serde(skip)]
    pub toml: String,
    pub families: Vec<FamilyReport>,
}

fn measure(examples: &[&Example], profile: &Profile) -> Option<Measured> {
    let winners: Vec<(f64, bool)> = examples.iter().map(|it| it.winner(profile)).collect();
    let mean =
        |of: fn(&(f64, bool)) -> f64| winners.iter().map(of).sum::<f64>() / winners.len() as f64;
    (!winners.is_empty()).then(|| Measured {
        accuracy: mean(|(_, is_right)| f64::from(*is_right)),
        squared_error: mean(|(stated, is_right)| (stated - f64::from(*is_right)).powi(2)),
    })
}

/// Fits whatever the examples bear on. The report is of a fit without the held-out cases, and the
/// file of one with all. `sources` name the cases' files.
pub fn fit(start: &Calibration, examples: &[Example], sources: Vec<String>) -> Fit {
    let mut file = start.own.clone();
    file.fitted_on.extend(sources);
    let mut families = Vec::new();
    for family in &FAMILIES {
        let all: Vec<&Example> = examples.iter().filter(|it| (family.has)(&it.scores)).collect();
        if all.is_empty() {
            continue;
        }
        let (held_out, kept): (Vec<&Example>, Vec<_>) = all.iter().partition(|it| it.is_held_out);
        let trial = search::best_profile(family, &kept, &start.profile);
        families.push(FamilyReport {
            name: family.name,
            choices: all.len(),
            held_out: held_out.len(),
            before: measure(&held_out, &start.profile),
            after: measure(&held_out, &trial),
        });
        for knob in (family.knobs)(&mut search::best_profile(family, &all, &start.profile)) {
            file.set(&knob.path, search::rounded(*knob.value));
        }
    }
    let values = toml::to_string_pretty(&file).expect("a profile's file is a table");
    Fit { toml: format!("# Written by `weirgate fit`.\n{values}"), families }
}

impl fmt::Display for Fit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(
            out,
            "{:<12}{:>8}{:>10}  {:<18}squared error",
            "", "choices", "held out", "right"
        )?;
        for FamilyReport { name, choices, held_out, before, after } in &self.families {
            write!(out, "{name:<12}{choices:>8}{held_out:>10}")?;
            if let (Some(before), Some(after)) = (before, after) {
                let [was, is] = [before, after].map(|it| 100.0 * it.accuracy);
                write!(out, "  {:<18}", format!("{was:.1}% to {is:.1}%"))?;
                write!(out, "{:.4} to {:.4}", before.squared_error, after.squared_error)?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
