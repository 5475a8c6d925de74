//! Do probabilities mean what they say, and above which can an answer be trusted?

use std::fmt;

const BINS: usize = 10;
const FEWEST_TELLING_CASES: usize = 30;

/// The probability that an answer gave itself, and whether it was right.
pub type Stated = (f64, bool);

#[derive(Debug, PartialEq, serde::Serialize)]
pub struct Threshold {
    precision: f64,
    /// `None` if no threshold reaches the precision.
    min_probability: Option<f64>,
    kept_cases: usize,
    kept_share: f64,
}

pub fn parse_share(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|share| *share > 0.0 && *share <= 1.0)
        .ok_or("expected a share above 0 and up to 1, such as 0.95")
}

/// The mean gap between stated probability and accuracy, over bins of equal width.
pub fn error(answers: &[Stated]) -> Option<f64> {
    let mut gaps = [0.0; BINS];
    for &(probability, is_right) in answers {
        gaps[((probability * BINS as f64) as usize).min(BINS - 1)] +=
            probability - f64::from(is_right);
    }
    (!answers.is_empty())
        .then(|| gaps.iter().map(|gap| gap.abs()).sum::<f64>() / answers.len() as f64)
}

/// The lowest threshold whose answers are right often enough.
pub fn threshold(answers: &[Stated], case_count: usize, precision: f64) -> Option<Threshold> {
    let found = weirgate_decide::Threshold::for_precision(precision, answers.to_vec());
    let min_probability = found.map(|found| found.probability);
    let is_kept = |answer: &&Stated| min_probability.is_some_and(|least| answer.0 >= least);
    let kept_cases = answers.iter().filter(is_kept).count();
    let kept_share = kept_cases as f64 / case_count as f64;
    (!answers.is_empty()).then_some(Threshold {
        precision,
        min_probability,
        kept_cases,
        kept_share,
    })
}

impl fmt::Display for Threshold {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{:<18} ", format!("for {}% right", (self.precision * 100.0) as f32))?;
        let Some(least) = self.min_probability else {
            return write!(out, "no threshold is enough");
        };
        write!(
            out,
            "accept an answer whose own probability is {least:.3} or more, which keeps {} ({:.1}%)",
            self.kept_cases,
            self.kept_share * 100.0
        )?;
        if self.kept_cases < FEWEST_TELLING_CASES {
            write!(out, ": too few cases to rely on")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_threshold_keeps_the_most_that_it_can_and_never_splits_equals() {
        let answers = [(0.95, true), (0.85, true), (0.85, false), (0.75, true), (0.55, false)];
        let found = |precision| {
            threshold(&answers, 5, precision).map(|found| (found.min_probability, found.kept_share))
        };
        assert_eq!([found(0.75), found(0.9)], [Some((Some(0.75), 0.8)), Some((Some(0.95), 0.2))]);
        let line = threshold(&answers, 5, 0.9999).unwrap().to_string();
        assert!(
            line.starts_with("for 99.99% right")
                && line.ends_with("1 (20.0%): too few cases to rely on")
        );
        assert!((error(&answers).unwrap() - (0.05 + 0.7 + 0.25 + 0.55) / 5.0).abs() < 1e-9);
    }
}
