//! Where does a text stand on a scale?

use std::sync::Arc;

use crate::grammar::words_of_name;
use crate::reading::{Probe, Reading};
use crate::{DecideError, Distribution, Session};

const TEMPERATURE: f32 = 2.2;

impl Session<'_> {
    /// For each text, the probability of each level of `scale`.
    pub async fn rate(
        &self,
        texts: &[Arc<str>],
        scale: &[String],
    ) -> Result<Vec<Distribution>, DecideError> {
        let readings = self.read(texts, false).await?;
        let probes: Vec<Probe> = (0..scale.len()).map(|level| probe(scale, level)).collect();
        let cases: Vec<_> = readings
            .iter()
            .flat_map(|reading| probes.iter().map(move |probe| (reading, probe)))
            .collect();
        let odds = self.judge(&cases).await?;
        let distribution = |(reading, odds): (&Reading, &[f32])| {
            let logits: Vec<f32> =
                odds.iter().map(|odds| odds * reading.legibility / TEMPERATURE).collect();
            Distribution::from_logits(&logits)
        };
        Ok(readings.iter().zip(odds.chunks(scale.len())).map(distribution).collect())
    }
}

fn probe(scale: &[String], level: usize) -> Probe {
    const GRADES: [&str; 5] = ["very bad", "bad", "average", "good", "excellent"];
    let name = words_of_name(&scale[level]);
    // The model does not know whether a 4, or four stars, is high or low. Its place tells.
    let says_nothing = name
        .split(' ')
        .all(|word| !word.contains(char::is_alphabetic) || word.to_lowercase().starts_with("star"));
    let topic = if says_nothing {
        let place = level as f32 / (scale.len() - 1).max(1) as f32;
        GRADES[(place * (GRADES.len() - 1) as f32).round() as usize].to_owned()
    } else {
        name
    };
    let hypothesis = format!("The rating is: {}.", topic.trim_end_matches('.')).into();
    Probe { hypothesis, topic: topic.into() }
}
