//! `[limits]`: the sizes of buckets, and the ceilings on a request.

use std::num::NonZeroUsize;

use serde::{Deserialize, Deserializer, de};
use weirgate_accounts::ClassifierQuota;
use weirgate_limits::PerMinute;
use weirgate_meter::{RateLimits, Rates};

/// A bucket's size, as an operator writes it.
#[derive(Clone, Copy, Debug, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "u64")]
#[schemars(description = "")]
pub struct Size(#[schemars(with = "u64")] pub PerMinute);

impl TryFrom<u64> for Size {
    type Error = String;

    fn try_from(units: u64) -> Result<Self, String> {
        PerMinute::new(units)
            .map(Self)
            .ok_or(format!("expected a number from 1 to {}", PerMinute::MAX))
    }
}

/// Either rate may be left at its default.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RateSettings {
    requests_per_minute: Option<Size>,
    #[serde(deserialize_with = "size_or_unlimited")]
    tokens_per_minute: Option<Option<PerMinute>>,
}

fn size_or_unlimited<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<Option<PerMinute>>, D::Error> {
    match toml::Value::deserialize(deserializer)? {
        toml::Value::String(word) if word.eq_ignore_ascii_case("unlimited") => Ok(Some(None)),
        toml::Value::Integer(units) => {
            Ok(Some(Some(Size::try_from(units.max(0) as u64).map_err(de::Error::custom)?.0)))
        }
        _ => Err(de::Error::custom("expected a number or \"unlimited\"")),
    }
}

impl RateSettings {
    /// In the defaults, 0 tokens stands for no limit.
    fn or(self, (requests, tokens): (u64, u64)) -> Rates {
        let default_requests = PerMinute::new(requests).expect("the defaults are valid sizes");
        Rates {
            requests: self.requests_per_minute.map_or(default_requests, |size| size.0),
            tokens: self.tokens_per_minute.unwrap_or(PerMinute::new(tokens)),
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    /// Each production key's own, on engine models.
    key: RateSettings,
    test: RateSettings,
    tier1: RateSettings,
    tier2: RateSettings,
    tier3: RateSettings,
    tier4: RateSettings,
    pub body_bytes: NonZeroUsize,
    pub audio_bytes: NonZeroUsize,
    labels: NonZeroUsize,
    schema_fields: NonZeroUsize,
    /// The options of a systemone choice.
    choice_options: NonZeroUsize,
    /// How many an organization may keep, and their size together.
    classifiers: usize,
    classifier_bytes: u64,
}

impl Default for Limits {
    fn default() -> Self {
        let weirgate_api::Limits { labels, schema_fields, choice_options } = Default::default();
        let unset = RateSettings::default();
        Self {
            key: unset,
            test: unset,
            tier1: unset,
            tier2: unset,
            tier3: unset,
            tier4: unset,
            audio_bytes: const { NonZeroUsize::new(100 << 20).unwrap() },
            body_bytes: const { NonZeroUsize::new(16 << 20).unwrap() },
            labels,
            schema_fields,
            choice_options,
            classifiers: 100,
            classifier_bytes: 512 << 20,
        }
    }
}

impl Limits {
    pub fn rates(&self) -> RateLimits {
        RateLimits {
            key: self.key.or((5_000, 100_000_000)),
            test: self.test.or((30, 500_000)),
            tiers: [
                self.tier1.or((1_000, 1_000_000)),
                self.tier2.or((5_000, 1_000_000)),
                self.tier3.or((5_000, 0)),
                self.tier4.or((10_000, 0)),
            ],
        }
    }

    /// For the operator's own calls in process.
    pub fn lift_rates(&mut self) {
        let requests_per_minute = PerMinute::new(PerMinute::MAX).map(Size);
        let lifted = RateSettings { requests_per_minute, tokens_per_minute: Some(None) };
        [self.tier1, self.tier2, self.tier3, self.tier4] = [lifted; 4];
    }

    pub fn of_classifiers(&self) -> ClassifierQuota {
        ClassifierQuota { count: self.classifiers, bytes: self.classifier_bytes }
    }

    pub fn of_requests(&self) -> weirgate_api::Limits {
        let Self { labels, schema_fields, choice_options, .. } = *self;
        weirgate_api::Limits { labels, schema_fields, choice_options }
    }
}
