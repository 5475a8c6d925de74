//! `[store]`. Its URLs hold passwords, so nothing here has `Debug`.

use std::time::Duration;

use serde::{Deserialize, Deserializer, de};
use url::Url;

const POSTGRES_PARAMETERS: [&str; 10] = [
    "sslmode", "sslrootcert", "sslcert", "sslkey", "host", "port", "user", "password", "options",
    "application_name",
];

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Store {
    /// `None` for SQLite in the data folder.
    #[serde(deserialize_with = "postgres_url")]
    pub database: Option<String>,
    /// `None` for this process's memory.
    #[serde(deserialize_with = "valkey_url")]
    pub limits: Option<String>,
    #[serde(with = "humantime_serde")]
    pub keep_calls: Duration,
}

impl Default for Store {
    fn default() -> Self {
        Self { database: None, limits: None, keep_calls: Duration::from_hours(90 * 24) }
    }
}

fn checked_url(text: &str, schemes: &[&str]) -> Result<Url, String> {
    // A raw `/`, `?` or `#` in a password ends the host early.
    let is_whole = |url: &Url| {
        schemes.contains(&url.scheme())
            && url.as_str().contains('@') == url.authority().contains('@')
    };
    let expected = format!("expected a {} URL, with its password percent-encoded", schemes[0]);
    text.parse().ok().filter(is_whole).ok_or(expected)
}

pub fn checked_postgres_url(text: &str) -> Result<String, String> {
    let url = checked_url(text, &["postgres", "postgresql"])?;
    // The driver ignores the others, and a misspelt `sslmode` would then mean no TLS.
    match url.query_pairs().all(|(name, _)| POSTGRES_PARAMETERS.contains(&&*name)) {
        true => Ok(url.into()),
        false => Err(format!("expected only the parameters {}", POSTGRES_PARAMETERS.join(", "))),
    }
}

fn postgres_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    checked_postgres_url(&String::deserialize(deserializer)?).map(Some).map_err(de::Error::custom)
}

fn valkey_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    checked_url(&String::deserialize(deserializer)?, &["redis", "rediss", "valkey", "valkeys"])
        .map(|url| Some(url.into()))
        .map_err(de::Error::custom)
}
