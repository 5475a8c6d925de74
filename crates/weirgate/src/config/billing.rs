//! `[billing]`: the built-in models' price, the bundles, the test allowance, and what earns a tier.

use std::time::Duration;

use serde::{Deserialize, Deserializer, de};
use weirgate_accounts::{BillingRules, Usd};
use weirgate_shop::check_price;

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ThresholdSettings {
    paid: Option<Usd>,
    #[serde(with = "humantime_serde")]
    since_first_payment: Option<Duration>,
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Billing {
    /// Dollars for a million input tokens. It also sets the value of a test token.
    #[serde(deserialize_with = "price_above_zero")]
    pub price: Usd,
    test_tokens_per_month: u64,
    bundle: Usd,
    #[serde(deserialize_with = "payable")]
    bundles: Option<Vec<Usd>>,
    low_credit: Usd,
    /// Whom a customer should ask: an address, a URL or any other words.
    pub contact: Option<String>,
    #[serde(with = "humantime_serde")]
    status_lifetime: Duration,
    tier1: ThresholdSettings,
    tier2: ThresholdSettings,
    tier3: ThresholdSettings,
    tier4: ThresholdSettings,
}

fn price_above_zero<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Usd, D::Error> {
    let price = Usd::deserialize(deserializer)?;
    if price.0 == 0 {
        return Err(de::Error::custom(
            "expected more than 0; an unmetered organization pays nothing",
        ));
    }
    Ok(price)
}

fn payable<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<Usd>>, D::Error> {
    let bundles = Vec::deserialize(deserializer)?.into_iter().map(check_price);
    bundles.collect::<Result<_, _>>().map(Some).map_err(de::Error::custom)
}

impl Default for Billing {
    fn default() -> Self {
        let BillingRules { bundle, status_lifetime, test_tokens_per_month, low_credit, .. } =
            BillingRules::default();
        let unset = ThresholdSettings::default();
        Self {
            price: Usd(40_000_000),
            test_tokens_per_month,
            bundle,
            bundles: None,
            low_credit,
            contact: None,
            status_lifetime,
            tier1: unset,
            tier2: unset,
            tier3: unset,
            tier4: unset,
        }
    }
}

impl Billing {
    pub(super) fn bundles(&self) -> Vec<Usd> {
        let least = self.bundle.max(Usd::dollars(1));
        let usual =
            [1, 5, 25].into_iter().filter_map(|times| check_price(least.share(times, 1)).ok());
        self.bundles.clone().unwrap_or_else(|| usual.collect())
    }

    pub(super) fn rules(&self) -> BillingRules {
        let &Self { test_tokens_per_month, bundle, status_lifetime, low_credit, .. } = self;
        let mut tiers = BillingRules::default().tiers;
        for (tier, settings) in
            tiers.iter_mut().zip([self.tier1, self.tier2, self.tier3, self.tier4])
        {
            tier.paid = settings.paid.unwrap_or(tier.paid);
            tier.since_first_payment =
                settings.since_first_payment.unwrap_or(tier.since_first_payment);
        }
        BillingRules {
            tiers,
            bundle,
            status_lifetime,
            test_tokens_per_month,
            low_credit,
            ..BillingRules::default()
        }
    }
}
