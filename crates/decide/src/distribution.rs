/// Keeps logarithms finite.
const LEAST_SHARE: f64 = 1e-9;

/// Probabilities that sum to 1, in the order of the caller's options.
#[derive(Clone, Debug, PartialEq)]
pub struct Distribution(Vec<f64>);

impl Distribution {
    pub(crate) fn from_logits(logits: &[f32]) -> Self {
        let largest = logits.iter().copied().fold(f32::MIN, f32::max);
        Self::from_weights(logits.iter().map(|logit| f64::from(logit - largest).exp()).collect())
    }

    pub(crate) fn from_weights(mut weights: Vec<f64>) -> Self {
        let total: f64 = weights.iter().sum();
        weights.iter_mut().for_each(|weight| *weight /= total);
        Self(weights)
    }

    /// Yes, and then no.
    pub(crate) fn of_yes(yes: f64) -> Self {
        Self::from_weights(vec![yes, 1.0 - yes])
    }

    pub(crate) fn even(option_count: usize) -> Self {
        Self::from_weights(vec![1.0; option_count])
    }

    /// The weights of all options, from their groups and the weights of the groups' winners. Each
    /// option keeps its odds against its group's winner.
    pub(crate) fn across_groups(groups: &[Self], of_winners: &[f64]) -> Vec<f64> {
        let weights = groups.iter().zip(of_winners).flat_map(|(group, weight)| {
            let winning = group.winning_probability();
            group.0.iter().map(move |own| weight * own / winning)
        });
        weights.collect()
    }

    /// A bell around a place from 0 to 1, whose `spread` is a share of the scale.
    pub(crate) fn around(place: f64, level_count: usize, spread: f32) -> Self {
        let last = (level_count - 1).max(1) as f32;
        let deviation = spread * (last + 2.0);
        // Each level has an equal stretch of places, so the ends can win.
        let peak = place as f32 * (last + 1.0) - 0.5;
        let logit = |level: usize| -0.5 * ((level as f32 - peak) / deviation).powi(2);
        Self::from_logits(&(0..level_count).map(logit).collect::<Vec<_>>())
    }

    pub(crate) fn logarithms(&self) -> Vec<f32> {
        self.0.iter().map(|share| share.max(LEAST_SHARE).ln() as f32).collect()
    }

    /// `option` gets `share` of the others' probability.
    pub(crate) fn leaning_to(&self, option: usize, share: f64) -> Self {
        let only = (0..self.0.len()).map(|at| f64::from(u8::from(at == option))).collect();
        self.mixed(&Self(only), share)
    }

    /// Itself, but `other` keeps `share` if it has another winner.
    pub(crate) fn doubted_by(self, other: &Self, share: f64) -> Self {
        if self.winner() == other.winner() { self } else { self.mixed(other, share) }
    }

    /// The weighted geometric mean of the two, where `other` has `weight`.
    pub(crate) fn blended(&self, other: &Self, weight: f64) -> Self {
        let logit = |(own, other): (&f64, &f64)| {
            let [own, other] = [own, other].map(|share| share.max(LEAST_SHARE).ln());
            (own + weight * (other - own)) as f32
        };
        Self::from_logits(
            &self.probabilities().iter().zip(other.probabilities()).map(logit).collect::<Vec<_>>(),
        )
    }

    /// The weighted arithmetic mean of the two, where `other` has `share`.
    pub(crate) fn mixed(&self, other: &Self, share: f64) -> Self {
        Self(self.0.iter().zip(&other.0).map(|(own, other)| own + share * (other - own)).collect())
    }

    /// Each option gives half of `share` to either neighbour, and keeps the half that has none.
    pub(crate) fn blurred(&self, share: f64) -> Self {
        let neighbours =
            |at: usize| self.0[at.saturating_sub(1)] + self.0[(at + 1).min(self.0.len() - 1)];
        Self(
            (0..self.0.len())
                .map(|at| (1.0 - share) * self.0[at] + share / 2.0 * neighbours(at))
                .collect(),
        )
    }

    pub fn probabilities(&self) -> &[f64] {
        &self.0
    }

    /// The index of the most probable option; the first of equals.
    pub fn winner(&self) -> usize {
        (0..self.0.len())
            .fold(0, |best, index| if self.0[index] > self.0[best] { index } else { best })
    }

    pub fn winning_probability(&self) -> f64 {
        self.0[self.winner()]
    }

    /// 1 − entropy ÷ the largest possible entropy: 0 for an even split, 1 for certainty.
    pub fn confidence(&self) -> f64 {
        if self.0.len() < 2 {
            return 1.0;
        }
        let entropy: f64 = self.0.iter().filter(|p| **p > 0.0).map(|p| -p * p.ln()).sum();
        (1.0 - entropy / (self.0.len() as f64).ln()).clamp(0.0, 1.0)
    }

    /// The mean index.
    pub fn expectation(&self) -> f64 {
        self.0.iter().enumerate().map(|(index, p)| index as f64 * p).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn confidence_and_expectation_follow_the_documented_examples() {
        let labels = Distribution::from_weights(vec![0.9, 0.05, 0.05]);
        assert_eq!((labels.winner(), format!("{:.3}", labels.confidence())), (0, "0.641".into()));
        let levels = Distribution::from_weights(vec![0.1, 0.2, 0.7]);
        assert_eq!(
            format!("{:.3} {:.3}", levels.expectation(), levels.confidence()),
            "1.600 0.270"
        );
        assert_eq!(Distribution::from_weights(vec![0.0, 0.5, 0.5]).winner(), 1);
        assert_eq!(Distribution::from_logits(&[-3.0]).confidence(), 1.0);
    }
}
