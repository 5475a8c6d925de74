//! The tiers, the rules that earn them, and where an organization stands.

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Usd;

/// 1 to 4.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(try_from = "i64")]
pub struct Tier(u8);

impl Tier {
    pub const FIRST: Self = Self(1);
    pub const HIGHEST: Self = Self(4);

    pub fn new(number: i64) -> Option<Self> {
        (1..=4).contains(&number).then_some(Self(number as u8))
    }

    pub fn number(self) -> i64 {
        i64::from(self.0)
    }

    /// Its place in a table of the four tiers.
    pub fn index(self) -> usize {
        usize::from(self.0 - 1)
    }
}

impl TryFrom<i64> for Tier {
    type Error = &'static str;

    fn try_from(number: i64) -> Result<Self, Self::Error> {
        Self::new(number).ok_or("expected a tier from 1 to 4")
    }
}

/// A tier needs both.
#[derive(Clone, Copy, Debug)]
pub struct TierThreshold {
    pub paid: Usd,
    pub since_first_payment: Duration,
}

#[derive(Clone, Debug)]
pub struct BillingRules {
    pub tiers: [TierThreshold; 4],
    /// Every tier needs one payment of this much.
    pub bundle: Usd,
    /// An older saved status gives no access.
    pub status_lifetime: Duration,
    pub test_tokens_per_month: u64,
    /// The test tokens of a month while an organization is on trial.
    pub trial_tokens_per_month: u64,
    /// Below this balance a customer is warned.
    pub low_credit: Usd,
}

impl Default for BillingRules {
    fn default() -> Self {
        let days = |days: u64| Duration::from_hours(24 * days);
        Self {
            tiers: [(10, 0), (50, 14), (250, 21), (500, 30)].map(|(dollars, waited)| {
                TierThreshold { paid: Usd::dollars(dollars), since_first_payment: days(waited) }
            }),
            bundle: Usd::dollars(10),
            status_lifetime: days(7),
            test_tokens_per_month: 125_000_000,
            trial_tokens_per_month: 5_000_000,
            low_credit: Usd::dollars(2),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct BillingStatus {
    pub earned_tier: Option<Tier>,
    /// Lifetime paid spend, less refunds.
    pub paid: Usd,
    pub first_paid_at: Option<Timestamp>,
    pub synchronized_at: Timestamp,
}
