//! A field's candidates with their scores, and the probabilities that follow from them.

use std::collections::HashMap;
use std::ops::Range;

use super::candidate::Candidate;
use crate::profile::sections;
use crate::scores::{ValueScores, logistic};

#[derive(Clone, Debug)]
pub struct Ranked {
    pub range: Range<usize>,
    pub number: Option<f64>,
    pub scores: ValueScores,
    /// What the profile makes of them.
    pub(super) score: f32,
    /// Its share among the candidates and "absent".
    pub probability: f32,
}

pub fn sort(ranking: &mut [Ranked]) {
    ranking.sort_by(|a, b| b.score.total_cmp(&a.score));
}

/// Gives a value that several fields want to the surest, and turns scores into probabilities.
pub fn settle_rivals(rankings: &mut [Vec<Ranked>], profile: &sections::Extract) {
    rankings.iter_mut().for_each(|ranking| sort(ranking));
    let mut claims = HashMap::<usize, Vec<(usize, f32)>>::new();
    for best in rankings.iter().filter_map(|it| it.first()).filter(|best| best.score > 0.0) {
        claims.entry(best.range.start).or_default().push((best.range.end, best.score));
    }
    for ranking in rankings {
        share_out(ranking, 1.0);
        for ranked in ranking.iter_mut() {
            // A name is the same with its last point and without.
            let is_taken = (claims.get(&ranked.range.start).into_iter().flatten())
                .any(|(end, score)| end.abs_diff(ranked.range.end) <= 1 && *score > ranked.score);
            ranked.revise(profile, |scores| scores.is_taken = is_taken);
        }
        sort(ranking);
        share_out(ranking, profile.most_doubted_probability);
        let is_doubted = |it: &&mut Ranked| {
            it.scores.is_of_anyone || it.scores.places.iter().any(|it| it.called_old > 0.0)
        };
        for ranked in ranking.iter_mut().filter(is_doubted) {
            ranked.probability = ranked.probability.min(profile.most_doubted_probability);
        }
    }
}

/// No probability rises past `most_raised`.
fn share_out(ranking: &mut [Ranked], most_raised: f32) {
    let total = 1.0 + ranking.iter().map(|ranked| ranked.score.exp()).sum::<f32>();
    for ranked in ranking {
        ranked.probability = (ranked.score.exp() / total).min(ranked.probability.max(most_raised));
    }
}

/// Shares out among `fallback` the probability that `ranking` leaves to "absent".
pub fn fill_in(ranking: &mut Vec<Ranked>, fallback: Vec<Ranked>) {
    let open = 1.0 - ranking.iter().map(|ranked| ranked.probability).sum::<f32>();
    let shared = |ranked: Ranked| Ranked { probability: open * ranked.probability, ..ranked };
    ranking.extend(fallback.into_iter().map(shared));
    ranking.sort_by(|a, b| b.probability.total_cmp(&a.probability));
}

impl Ranked {
    /// A candidate that has no rivals.
    pub(super) fn settled(found: &Candidate, probability: f32) -> Self {
        let range = found.range.clone();
        Self {
            range,
            number: found.number,
            scores: ValueScores::default(),
            score: 0.0,
            probability,
        }
    }

    pub(super) fn with_probability(self, probability: f32) -> Self {
        Self { probability, ..self }
    }

    pub(super) fn certain(found: &Candidate, profile: &sections::Extract) -> Self {
        let score = profile.certain_score;
        Self { score, ..Self::settled(found, logistic(score) as f32) }
    }

    pub(super) fn revise(
        &mut self,
        profile: &sections::Extract,
        change: impl FnOnce(&mut ValueScores),
    ) {
        change(&mut self.scores);
        self.score = self.scores.score(profile);
    }

    /// The best candidate, if the field is likelier to have a value than to be absent.
    pub fn best(ranking: &[Self]) -> Option<&Self> {
        ranking
            .first()
            .filter(|_| ranking.iter().map(|ranked| ranked.probability).sum::<f32>() >= 0.5)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn losing_a_rival_makes_no_value_sure_and_a_sure_one_stays_so() {
        let after_losing = |rival_score: f32| {
            let of = |score| Ranked { score, ..Ranked::settled(&Candidate::default(), 0.0) };
            let mut ranking = [of(6.0), of(rival_score)];
            share_out(&mut ranking, 1.0);
            ranking[1].score -= 5.0;
            share_out(&mut ranking, 0.8);
            ranking[0].probability
        };
        assert_eq!(after_losing(6.0), 0.8);
        assert!(after_losing(0.0) > 0.99);
    }
}
