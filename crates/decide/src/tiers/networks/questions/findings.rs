//! What was found of a claim, as an answer in the caller's own terms.

use weirgate_document::english::relations::Finding;

use crate::Distribution;

/// Keeps every option possible.
const LEAST_SHARE: f64 = 0.01;

#[derive(Clone, Copy)]
pub struct Findings {
    /// That all of the claim holds, and the share of it that does.
    pub holds: f64,
    pub share: f64,
    /// If it does not hold: that it is neither stated nor denied.
    pub unknown: f64,
    /// That the two parts are about different things.
    pub unrelated: f64,
    /// The question's yes means that it holds.
    pub is_affirmative: bool,
}

impl Findings {
    pub fn of(holds: f64) -> Self {
        Self { holds, share: holds, unknown: 0.0, unrelated: 0.0, is_affirmative: true }
    }

    pub fn yes(self) -> f64 {
        if self.is_affirmative { self.holds } else { 1.0 - self.holds }
    }

    /// Options that are no finding keep what `plain` gives them.
    pub fn choice(self, options: &[Option<Finding>], plain: Option<&Distribution>) -> Distribution {
        let meant = |finding: Finding| match (finding, self.is_affirmative) {
            (Finding::Yes, true) | (Finding::No, false) => Finding::Holds,
            (Finding::Yes, false) | (Finding::No, true) => Finding::Fails,
            (other, _) => other,
        };
        let options: Vec<Option<Finding>> = options.iter().map(|it| it.map(meant)).collect();
        let offered =
            |finding, share: f64| if options.contains(&Some(finding)) { share } else { 0.0 };
        let unrelated = offered(Finding::Unrelated, self.unrelated);
        let failing = (1.0 - unrelated) * (1.0 - self.holds);
        let partly =
            offered(Finding::Partly, failing * (2.0 * (self.share - self.holds)).clamp(0.0, 0.9));
        let unknown = offered(Finding::Unknown, (failing - partly) * self.unknown);
        let own = |at: usize| plain.map_or(0.0, |plain| plain.probabilities()[at]);
        let rest =
            1.0 - (0..options.len()).filter(|at| options[*at].is_none()).map(own).sum::<f64>();
        let weight = |(at, option): (usize, &Option<Finding>)| {
            let share = match option {
                None => return own(at) + LEAST_SHARE,
                Some(Finding::Holds) => (1.0 - unrelated) * self.holds,
                Some(Finding::Partly) => partly,
                Some(Finding::Unknown) => unknown,
                Some(Finding::Unrelated) => unrelated,
                Some(_) => failing - partly - unknown,
            };
            rest * share / options.iter().filter(|other| *other == option).count() as f64
                + LEAST_SHARE
        };
        Distribution::from_weights(options.iter().enumerate().map(weight).collect())
    }
}
