//! `[plans]`: the API plans, which sell a pace instead of tokens, and the prices of those and of Sail.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::time::Duration;

use serde::{Deserialize, Deserializer, de};
use weirgate_accounts::{FREE_PLAN, PAY_AS_YOU_GO_PLAN, SAIL_PLAN, Usd};
use weirgate_limits::{PlanClaim, THOUSANDTHS_PER_TOKEN};
use weirgate_meter::{Pace, Plan, Plans};
use weirgate_shop::check_price;

use super::bounded_duration;

const STANDARD_PACES: [(&str, u32); 3] =
    [("api-small", 25), ("api-medium", 100), ("api-large", 400)];

#[derive(Clone)]
pub struct PlanList {
    pub paces: Plans,
    /// Of every API plan, and of Sail.
    pub prices: BTreeMap<String, Option<Usd>>,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PlanSettings {
    price: Option<Usd>,
    tokens_per_second: Option<NonZeroU32>,
    concurrency: NonZeroU32,
    queue_length: u32,
    #[serde(deserialize_with = "bounded_duration")]
    queue_wait: Duration,
    input_weight: f64,
    models: Option<Vec<String>>,
}

impl Default for PlanSettings {
    fn default() -> Self {
        Self {
            price: None,
            tokens_per_second: None,
            concurrency: const { NonZeroU32::new(8).unwrap() },
            queue_length: 64,
            queue_wait: Duration::from_mins(1),
            input_weight: 0.33,
            models: None,
        }
    }
}

fn with_standard(mut settings: BTreeMap<String, PlanSettings>) -> Result<PlanList, String> {
    for (name, pace) in STANDARD_PACES {
        let pace_setting = &mut settings.entry(name.to_owned()).or_default().tokens_per_second;
        *pace_setting = pace_setting.or(NonZeroU32::new(pace));
    }
    let mut prices = BTreeMap::from([(SAIL_PLAN.to_owned(), None)]);
    for (name, plan) in &settings {
        let price = plan.price.map(check_price).transpose();
        prices.insert(
            name.clone(),
            price.map_err(|reason| format!("the price of {name}: {reason}"))?,
        );
    }
    match settings.get(SAIL_PLAN).map(|sail| (sail.price, sail.tokens_per_second)) {
        Some((_, None)) => drop(settings.remove(SAIL_PLAN)),
        Some((Some(_), Some(_))) => {
            return Err("Sail is not paced, and has only a price".to_owned());
        }
        _ => {}
    }
    let plan = |(name, settings): (String, PlanSettings)| {
        if [FREE_PLAN, PAY_AS_YOU_GO_PLAN].contains(&name.as_str()) {
            return Err(format!("{name} is not an API plan, and has no settings"));
        } else if !(0.0..=1.0).contains(&settings.input_weight) {
            return Err(format!("the input_weight of {name} must be from 0 to 1"));
        }
        let tokens_per_second =
            settings.tokens_per_second.ok_or(format!("the plan {name} needs tokens_per_second"))?;
        let pace = Pace {
            claim: PlanClaim {
                tokens_per_second,
                places: settings.concurrency,
                queue_length: settings.queue_length,
            },
            queue_wait: settings.queue_wait,
            input_thousandths: (settings.input_weight * THOUSANDTHS_PER_TOKEN as f64).round()
                as i64,
        };
        Ok((name, Plan { pace, models: settings.models }))
    };
    let paces = Plans(settings.into_iter().map(plan).collect::<Result<_, _>>()?);
    Ok(PlanList { paces, prices })
}

/// A mistyped model would be billed by the token to customers who have paid for a plan.
pub fn check(plans: &Plans, engine_models: &[String]) -> Result<(), String> {
    for (name, plan) in &plans.0 {
        let mut models = plan.models.iter().flatten();
        if let Some(model) = models.find(|model| !engine_models.contains(model)) {
            return Err(format!(
                "[plans.{name}] models has {model:?}, and no [[engines]] entry has that model"
            ));
        }
    }
    Ok(())
}

pub fn standard() -> PlanList {
    with_standard(BTreeMap::new()).expect("the standard plans are valid")
}

pub fn read<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PlanList, D::Error> {
    with_standard(BTreeMap::deserialize(deserializer)?).map_err(de::Error::custom)
}
