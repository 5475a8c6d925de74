//! What the operator sells: the sizes of buckets, the plans, and the built-in models' price.

use std::collections::BTreeMap;
use std::time::Duration;

use weirgate_accounts::{FREE_PLAN, PAY_AS_YOU_GO_PLAN, Tier, Usd};
use weirgate_limits::{PerMinute, PlanClaim};

#[derive(Clone, Copy, Debug)]
pub struct Rates {
    pub requests: PerMinute,
    /// `None` for no limit.
    pub tokens: Option<PerMinute>,
}

#[derive(Clone, Copy, Debug)]
pub struct RateLimits {
    /// Each production key's own, on engine models.
    pub key: Rates,
    pub test: Rates,
    pub tiers: [Rates; 4],
}

impl RateLimits {
    pub fn production(&self, tier: Tier) -> Rates {
        self.tiers[tier.index()]
    }
}

/// The part that can change while calls run.
pub struct Offer {
    pub plans: Plans,
    /// Of a million tokens of the built-in models.
    pub builtin_price: Usd,
}

#[derive(Clone, Copy, Debug)]
pub struct Pace {
    pub claim: PlanClaim,
    pub queue_wait: Duration,
    /// What an uncached input token counts, in thousandths of an output token.
    pub input_thousandths: i64,
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub pace: Pace,
    /// `None` for every engine model.
    pub models: Option<Vec<String>>,
}

/// The API plans by name, which sell a pace instead of tokens.
#[derive(Clone, Debug)]
pub struct Plans(pub BTreeMap<String, Plan>);

impl Plans {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [FREE_PLAN, PAY_AS_YOU_GO_PLAN].into_iter().chain(self.0.keys().map(String::as_str))
    }

    /// The pace of `plan`, if it is an API plan that covers `model`. `None` stands for any model.
    pub fn pace(&self, plan: &str, model: Option<&str>) -> Option<Pace> {
        let plan = self.0.get(plan)?;
        let is_covered = plan
            .models
            .as_ref()
            .zip(model)
            .is_none_or(|(models, model)| models.iter().any(|name| name == model));
        is_covered.then_some(plan.pace)
    }
}
