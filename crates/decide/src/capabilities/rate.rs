//! Where does a text stand on a scale?

use std::sync::Arc;

use crate::grammar::words_of_name;
use crate::reading::{Probe, Reading};
use crate::{DecideError, Distribution, Session};

const TEMPERATURE: f32 = 2.7;
/// The finer a scale, the more people themselves differ by one level. This share of a level's
/// probability goes to its neighbours, for each level past the second.
const BLUR_PER_LEVEL: f64 = 0.1;
const MAX_BLUR: f64 = 0.3;
const GRADES: [&str; 5] = ["very bad", "bad", "average", "good", "excellent"];

impl Session<'_> {
    /// For each text, the probability of each level of `scale`.
    pub async fn rate(
        &self,
        texts: &[Arc<str>],
        scale: &[String],
    ) -> Result<Vec<Distribution>, DecideError> {
        let readings = self.read(texts, false).await?;
        let names: Vec<String> = scale.iter().map(|level| words_of_name(level)).collect();
        let is_fine = names.len() > GRADES.len() && names.iter().all(|name| is_number(name));
        let probes = probes(&if is_fine { GRADES.map(str::to_owned).into() } else { names });
        let cases: Vec<_> = readings
            .iter()
            .flat_map(|reading| probes.iter().map(move |probe| (reading, probe)))
            .collect();
        let odds = self.judge(&cases).await?;
        let distribution = |(reading, odds): (&Reading, &[f32])| {
            let odds = if is_fine { stretched(odds, scale.len()) } else { odds.to_vec() };
            let logits: Vec<f32> =
                odds.iter().map(|odds| odds * reading.legibility / TEMPERATURE).collect();
            Distribution::from_logits(&logits)
                .blurred((BLUR_PER_LEVEL * scale.len().saturating_sub(2) as f64).min(MAX_BLUR))
        };
        Ok(readings.iter().zip(odds.chunks(probes.len())).map(distribution).collect())
    }
}

/// The model does not know whether a 4, or four stars, is high or low. The level's place tells.
fn is_number(name: &str) -> bool {
    name.to_lowercase()
        .split(' ')
        .all(|word| !word.contains(char::is_alphabetic) || matches!(word, "star" | "stars"))
}

/// The grades' odds at `count` evenly spaced places. The curve is a cubic, since along straight
/// lines no place between two grades could be the highest.
fn stretched(odds: &[f32], count: usize) -> Vec<f32> {
    let last = odds.len() - 1;
    let at_place = |level: usize| {
        let place = (level * last) as f32 / (count - 1) as f32;
        let (index, t) = (place as usize, place.fract());
        let [a, b, c, d] =
            [index.saturating_sub(1), index, index + 1, index + 2].map(|at| odds[at.min(last)]);
        let bend = 2.0 * a - 5.0 * b + 4.0 * c - d + t * (3.0 * (b - c) + d - a);
        b + t / 2.0 * (c - a + t * bend)
    };
    (0..count).map(at_place).collect()
}

fn probes(names: &[String]) -> Vec<Probe> {
    let degrees: Option<Vec<String>> = names.iter().map(|name| bare_degree(name)).collect();
    let probe = |(level, name): (usize, &String)| {
        let hypothesis = if let Some(degrees) = &degrees {
            // To the model a "low" rating is a bad one, which would turn such a scale upside down.
            format!("The severity of the problem is {}.", degrees[level])
        } else if is_number(name) {
            let place = level as f32 / (names.len() - 1).max(1) as f32;
            format!(
                "The rating is: {}.",
                GRADES[(place * (GRADES.len() - 1) as f32).round() as usize]
            )
        } else {
            format!("The rating is: {}.", name.trim_end_matches('.'))
        };
        Probe { hypothesis: hypothesis.into(), topic: name.as_str().into() }
    };
    names.iter().enumerate().map(probe).collect()
}

/// The degree of a level such as "high" or "low priority", which says only how serious something is.
fn bare_degree(name: &str) -> Option<String> {
    const SUBJECTS: &[&str] = &["priority", "urgency", "severity", "impact"];
    const DEGREES: &[&str] = &[
        "none", "very", "lowest", "low", "normal", "medium", "moderate", "high", "highest",
        "urgent", "critical",
    ];
    let name = name.to_lowercase();
    let words: Vec<&str> = name.split(' ').filter(|word| !SUBJECTS.contains(word)).collect();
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
