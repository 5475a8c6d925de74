//! Where does a text stand on a scale?

use std::sync::Arc;

use crate::grammar::words_of_name;
use crate::reading::{Probe, Reading};
use crate::{DecideError, Distribution, Session};

const TEMPERATURE: f32 = 2.2;
/// The finer a scale, the more people themselves differ by one level. This share of a level's
/// probability goes to its neighbours, for each level past the second.
const BLUR_PER_LEVEL: f64 = 0.1;
const MAX_BLUR: f64 = 0.3;

impl Session<'_> {
    /// For each text, the probability of each level of `scale`.
    pub async fn rate(
        &self,
        texts: &[Arc<str>],
        scale: &[String],
    ) -> Result<Vec<Distribution>, DecideError> {
        let readings = self.read(texts, false).await?;
        let probes = probes(scale);
        let cases: Vec<_> = readings
            .iter()
            .flat_map(|reading| probes.iter().map(move |probe| (reading, probe)))
            .collect();
        let odds = self.judge(&cases).await?;
        let distribution = |(reading, odds): (&Reading, &[f32])| {
            let logits: Vec<f32> =
                odds.iter().map(|odds| odds * reading.legibility / TEMPERATURE).collect();
            Distribution::from_logits(&logits)
                .blurred((BLUR_PER_LEVEL * scale.len().saturating_sub(2) as f64).min(MAX_BLUR))
        };
        Ok(readings.iter().zip(odds.chunks(scale.len())).map(distribution).collect())
    }
}

fn probes(scale: &[String]) -> Vec<Probe> {
    const GRADES: [&str; 5] = ["very bad", "bad", "average", "good", "excellent"];
    let names: Vec<String> = scale.iter().map(|level| words_of_name(level)).collect();
    let degrees: Option<Vec<String>> = names.iter().map(|name| bare_degree(name)).collect();
    let probe = |(level, name): (usize, &String)| {
        let is_number = |word: &str| {
            !word.contains(char::is_alphabetic) || word.to_lowercase().starts_with("star")
        };
        let hypothesis = if let Some(degrees) = &degrees {
            // To the model a "low" rating is a bad one, which would turn such a scale upside down.
            format!("The severity of the problem is {}.", degrees[level])
        } else if name.split(' ').all(is_number) {
            // It does not know whether a 4, or four stars, is high or low. The level's place tells.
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
