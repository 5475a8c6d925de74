//! The config file. Every setting is optional, and an unknown one stops the start.

mod billing;
mod decisions;
mod engines;
mod limits;
mod models;
mod plans;
mod server;
mod shop;
mod store;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::Deserialize;
use weirgate_accounts::BillingRules;
use weirgate_shop::PriceList;

pub use self::billing::Billing;
pub use self::decisions::Decisions;
pub use self::limits::{Limits, Size};
use self::models::Models;
pub use self::plans::PlanList;
pub use self::server::Server;
use self::store::Store;
pub use self::store::checked_postgres_url;

#[derive(Debug, thiserror::Error)]
pub enum ConfigError {
    #[error("cannot read {path}: {source}")]
    Unreadable { path: PathBuf, source: std::io::Error },
    #[error("{path}: {reason}")]
    Invalid { path: PathBuf, reason: String },
}

/// It has no `Debug`, since its URLs hold passwords.
#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    pub region: String,
    pub server: Server,
    pub store: Store,
    pub models: Models,
    pub slots: Slots,
    pub limits: Limits,
    pub billing: Billing,
    #[serde(deserialize_with = "plans::read")]
    pub plans: PlanList,
    pub payments: shop::Payments,
    pub mail: Option<shop::Mail>,
    pub signup: shop::SignUp,
    pub notices: Option<shop::Notices>,
    pub decisions: Decisions,
    #[serde(deserialize_with = "engines::with_distinct_names")]
    pub(crate) engines: Vec<engines::Engine>,
}

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Slots {
    pub count: NonZeroUsize,
    #[serde(deserialize_with = "bounded_duration")]
    pub wait: Duration,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            region: "default".to_owned(),
            server: Server::default(),
            store: Store::default(),
            models: Models::default(),
            slots: Slots::default(),
            limits: Limits::default(),
            billing: Billing::default(),
            plans: plans::standard(),
            payments: shop::Payments::default(),
            mail: None,
            signup: shop::SignUp::default(),
            notices: None,
            decisions: Decisions::default(),
            engines: Vec::new(),
        }
    }
}

impl Default for Slots {
    fn default() -> Self {
        Self { count: core_count(), wait: Duration::from_secs(10) }
    }
}

/// Reads an environment variable.
pub type Secrets = fn(&str) -> Option<String>;

fn required_secret(secrets: Secrets, name: &str, setting: &str) -> std::io::Result<String> {
    secrets(name).ok_or_else(|| {
        // The secret itself may have been pasted in.
        let is_variable = name.chars().all(|c| matches!(c, 'A'..='Z' | '0'..='9' | '_'));
        let name = if is_variable { name } else { "the environment variable" };
        std::io::Error::other(format!("{name}, {setting}, is not set"))
    })
}

pub(crate) fn secret_from_environment(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
}

pub fn core_count() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// A time-out, which is added to the clock and so must not be absurdly long.
fn bounded_duration<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<Duration, D::Error> {
    let duration: Duration = humantime_serde::deserialize(deserializer)?;
    if duration.is_zero() || duration > Duration::from_hours(24) {
        return Err(serde::de::Error::custom(
            "expected a time such as \"10s\", above 0 and up to 24h",
        ));
    }
    Ok(duration)
}

/// Names the line and its setting, but not its value, which may be a password or a key.
fn located(error: &toml::de::Error, text: &str) -> String {
    let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
    let number = before.matches('\n').count() + 1;
    let line = text.lines().nth(number - 1).unwrap_or_default().trim();
    let name = line.split_once('=').map_or(line, |(name, _)| name.trim_end());
    let is_name = line.contains(['=', '['])
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-.[]".contains(c));
    // serde quotes a string that stands where another type belongs.
    let message = error.message();
    let expected = error.message().rsplit_once(", expected");
    let message = match (message.split_once(" string \""), expected) {
        (Some((fault, _)), Some((_, expected))) => format!("{fault} string, expected{expected}"),
        _ => message.to_owned(),
    };
    match is_name {
        true => format!("line {number}, {name}: {message}"),
        false => format!("line {number}: {message}"),
    }
}

impl Config {
    pub fn billing_rules(&self) -> BillingRules {
        let trial_tokens_per_month = self.signup.test_tokens_per_month;
        BillingRules { trial_tokens_per_month, ..self.billing.rules() }
    }

    /// Only nodes that share a store have a balancer to wait for.
    pub fn drain_notice(&self) -> Duration {
        let usual_seconds = if self.store.database.is_some() { 5 } else { 0 };
        self.server.drain_notice.unwrap_or(Duration::from_secs(usual_seconds))
    }

    pub fn price_list(&self) -> PriceList {
        PriceList { bundles: self.billing.bundles(), plans: self.plans.prices.clone() }
    }

    pub fn engine_models(&self) -> Vec<String> {
        self.engines.iter().map(|engine| engine.model.clone()).collect()
    }

    /// Whether `[decisions]` names a decision server.
    pub fn decides_by_systemone(&self) -> bool {
        let named = self.decisions.engine.as_ref();
        self.engines.iter().any(|engine| engine.systemone && Some(&engine.model) == named)
    }

    /// The defaults, if there is no file.
    pub fn load(path: Option<&Path>) -> Result<Self, ConfigError> {
        let Some(path) = path else { return Ok(Self::default()) };
        let text = std::fs::read_to_string(path)
            .map_err(|source| ConfigError::Unreadable { path: path.to_owned(), source })?;
        let mut config: Self = toml::from_str(&text).map_err(|error| ConfigError::Invalid {
            path: path.to_owned(),
            reason: located(&error, &text),
        })?;
        let tls = [&mut config.server.tls_cert, &mut config.server.tls_key].into_iter();
        for file in tls.chain(config.engines.iter_mut().map(|it| &mut it.api_key_file)).flatten() {
            *file = path.with_file_name("").join(&file);
        }
        config.models.read_profile(path)?;
        let checked = config
            .decisions
            .check(&config)
            .and_then(|()| plans::check(&config.plans.paces, &config.engine_models()))
            .and_then(|()| match config.signup.open && config.mail.is_none() {
                true => Err("[signup] open needs [mail], which sends the links".to_owned()),
                false => Ok(()),
            });
        checked
            .map(|()| config)
            .map_err(|reason| ConfigError::Invalid { path: path.to_owned(), reason })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_names_its_line_and_never_a_secret() {
        for (text, place) in [
            ("[[engines]]\r\napi_key = \"hunter2\"", "line 2, api_key: "),
            ("[models]\nsee = \"a\"\nentails = \"hunter2\"", "line 3, entails: unknown field"),
            ("[store]\n\ndatabase = \"postgres://a:hunter2@b/c?ssl=1\"", "line 3, database: "),
            ("[store]\npostgres://a:hunter2@b/c?sslmode=require", "line 2: "),
        ] {
            let reason = located(&toml::from_str::<Config>(text).err().unwrap(), text);
            assert!(reason.starts_with(place) && !reason.contains("hunter2"), "{reason}");
        }
    }
}
