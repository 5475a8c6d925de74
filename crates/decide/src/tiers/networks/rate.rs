//! Where does a text stand on a scale?

use std::sync::Arc;

use weirgate_document::english::has_phrase;
use weirgate_document::english::words::{DEGREE_SUBJECTS, DEGREES, STARS};
use weirgate_document::words_of_name;

use super::prepared::{PreparedText, Probe, Rivals, odds_of_rivals, prepare};
use super::primitives::Primitives;
use super::readings::{self, Judged, Readings};
use crate::profile::sections::Prompts;
use crate::scores::{self, Observation, Proposal, Scores};
use crate::{DecideError, Distribution};

/// For each text, the probability of each level of `scale`.
pub async fn rate(
    primitives: &Primitives<'_>,
    texts: &[Arc<str>],
    scale: &[String],
    question: Option<&str>,
) -> Result<Vec<Distribution>, DecideError> {
    let all = Readings::of_each(primitives.turns, texts).await;
    let each = judge(primitives, &Readings::to_judge(&all), scale, question).await?;
    if each.len() == texts.len() {
        return Ok(each);
    }
    // A scale's ends say what it measures.
    let ends = [scale.first(), scale.last()].into_iter().flatten();
    let ends: Vec<Arc<str>> = ends.map(|level| words_of_name(level).into()).collect();
    let is_search = readings::are_searches(primitives, &ends).await?.contains(&true);
    let settle = |Judged { newest, whole }| match whole {
        Some(whole) if is_search => whole,
        Some(whole) => readings::doubted(primitives, newest, &whole),
        None => newest,
    };
    Ok(Readings::paired(&all, each).into_iter().map(settle).collect())
}

async fn judge(
    primitives: &Primitives<'_>,
    texts: &[Arc<str>],
    scale: &[String],
    question: Option<&str>,
) -> Result<Vec<Distribution>, DecideError> {
    let all_prepared = prepare(primitives, texts, false).await?;
    let names: Vec<String> = scale.iter().map(|level| words_of_name(level)).collect();
    let prompts = &primitives.profile.prompts;
    let is_fine = names.len() > prompts.grades.len() && names.iter().all(|name| is_number(name));
    let probes = probes(if is_fine { &prompts.grades } else { &names }, question, prompts);
    // The middle of a scale leans to neither end, whichever way round the scale is given.
    let middles = [(probes.len() - 1) / 2, probes.len() / 2].map(|level| &probes[level]);
    let lead = std::cmp::min_by_key(middles[0], middles[1], |probe| &probe.hypothesis);
    let rivals = |text| Rivals { text, lead, probes: probes.iter().collect() };
    let cases: Vec<_> = all_prepared.iter().map(rivals).collect();
    let odds = odds_of_rivals(primitives, &cases).await?;
    let distribution = |(prepared, odds): (&PreparedText, &[f32])| {
        let odds = if is_fine { stretched(odds, scale.len()) } else { odds.to_vec() };
        let scores: Vec<f32> = odds.iter().map(|odds| odds * prepared.legibility).collect();
        primitives.observe(|| {
            let proposals = (0..scale.len()).map(Proposal::Level).collect();
            Some(Observation { scores: Scores::Levels(scores.clone()), proposals })
        });
        scores::of_levels(&scores, &primitives.profile.rate)
    };
    Ok(all_prepared.iter().zip(odds.chunks(probes.len())).map(distribution).collect())
}

/// Whether only `instructions` say what the levels measure.
pub fn is_bare(scale: &[String], instructions: &str) -> bool {
    let names = || scale.iter().map(|level| words_of_name(level));
    let is_of_a_problem = has_phrase(instructions, &DEGREE_SUBJECTS.join("|"));
    names().all(|name| is_number(&name))
        || !is_of_a_problem && names().all(|name| bare_degree(&name).is_some())
}

/// The model does not know whether a 4, or four stars, is high or low. The level's place tells.
fn is_number(name: &str) -> bool {
    name.to_lowercase()
        .split(' ')
        .all(|word| !word.contains(char::is_alphabetic) || STARS.contains(&word))
}

/// The grades' odds at `count` evenly spaced places. The curve is a cubic, since along straight
/// lines no place between two grades could be the highest.
fn stretched(odds: &[f32], count: usize) -> Vec<f32> {
    let last = odds.len() - 1;
    let at_place = |level: usize| {
        let place = (level * last) as f32 / (count - 1) as f32;
        let index = place as usize;
        let t = place.fract();
        let [a, b, c, d] =
            [index.saturating_sub(1), index, index + 1, index + 2].map(|at| odds[at.min(last)]);
        let bend = 2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a);
        b + t / 2.0 * (c - a + t * bend)
    };
    (0..count).map(at_place).collect()
}

fn probes(names: &[String], question: Option<&str>, prompts: &Prompts) -> Vec<Probe> {
    let degrees: Option<Vec<String>> = names.iter().map(|name| bare_degree(name)).collect();
    let probe = |(level, name): (usize, &String)| {
        let hypothesis = if let Some(degrees) = &degrees {
            prompts.degree.fill(&[("degree", &degrees[level])])
        } else if is_number(name) {
            let place = level as f32 / (names.len() - 1).max(1) as f32;
            let grade = (place * (prompts.grades.len() - 1) as f32).round() as usize;
            prompts.level.fill(&[("level", &prompts.grades[grade])])
        } else if let Some(question) = question {
            prompts.answering.fill(&[("question", question), ("label", name.trim_end_matches('.'))])
        } else {
            prompts.level.fill(&[("level", name.trim_end_matches('.'))])
        };
        Probe { hypothesis: hypothesis.into(), topic: name.as_str().into() }
    };
    names.iter().enumerate().map(probe).collect()
}

/// The degree of a level such as "high" or "low priority", which says only how serious it is.
fn bare_degree(name: &str) -> Option<String> {
    let name = name.to_lowercase();
    let words: Vec<&str> = name.split(' ').filter(|word| !DEGREE_SUBJECTS.contains(word)).collect();
    (!words.is_empty() && words.iter().all(|word| DEGREES.contains(word))).then(|| words.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_level_between_two_likely_grades_is_the_likeliest() {
        let odds = stretched(&[-9.0, -8.0, -4.0, 2.0, 2.0], 10);
        assert_eq!((odds[0], odds[9]), (-9.0, 2.0));
        assert_eq!(Distribution::from_logits(&odds).winner(), 8);
    }
}
