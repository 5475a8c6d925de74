//! Changes to the models, limits and budget of a key or an organization.

use serde::Deserialize;
use weirgate_accounts::{Bounds, BudgetPeriod, BudgetSetting, Usd};
use weirgate_api::{AUDIO_MODEL, ApiError, MODEL};

use super::input::{invalid, present, set};
use crate::config::Size;

/// A name that no model has would lock the key out of the one that was meant.
pub fn check_models(
    models: Option<&Option<Vec<String>>>,
    engine_models: &[String],
) -> Result<(), ApiError> {
    let known: Vec<&str> =
        [MODEL, AUDIO_MODEL].into_iter().chain(engine_models.iter().map(String::as_str)).collect();
    match models.into_iter().flatten().flatten().find(|name| !known.contains(&name.as_str())) {
        Some(name) => {
            let known = known.join(", ");
            Err(invalid("models", format_args!("unknown model {name:?}; expected any of {known}")))
        }
        None => Ok(()),
    }
}

/// A field that is left out stays as it is.
pub struct Changes {
    /// The requests and the tokens of a minute.
    pub sizes: [Option<Option<Size>>; 2],
    pub models: Option<Option<Vec<String>>>,
    pub budget: BudgetChanges,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BudgetChanges {
    #[serde(default, deserialize_with = "present")]
    pub budget_usd: Option<Option<Usd>>,
    pub budget_period: Option<BudgetPeriod>,
}

impl Changes {
    pub fn apply(self, bounds: &mut Bounds) {
        let units = |size: Option<Size>| size.map(|size| size.0.get());
        let [requests, tokens] = self.sizes.map(|size| size.map(units));
        set(&mut bounds.requests_per_minute, requests);
        set(&mut bounds.tokens_per_minute, tokens);
        set(&mut bounds.models, self.models);
        self.budget.apply(&mut bounds.budget);
    }
}

impl BudgetChanges {
    pub fn apply(self, budget: &mut BudgetSetting) {
        set(&mut budget.budget_usd, self.budget_usd);
        set(&mut budget.budget_period, self.budget_period);
    }
}
