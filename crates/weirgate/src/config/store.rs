//! `[store]`. Its URLs hold passwords, so nothing here has `Debug`.

use std::time::Duration;

use reqwest::Url;
use serde::{Deserialize, Deserializer, de};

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

fn url<'de, D: Deserializer<'de>>(deserializer: D, schemes: &[&str]) -> Result<Url, D::Error> {
    // A raw `/`, `?` or `#` in a password ends the host early.
    let is_whole = |url: &Url| {
        schemes.contains(&url.scheme())
            && url.as_str().contains('@') == url.authority().contains('@')
    };
    let expected = || {
        de::Error::custom(format!(
            "expected a {} URL, with its password percent-encoded",
            schemes[0]
        ))
    };
    String::deserialize(deserializer)?.parse().ok().filter(is_whole).ok_or_else(expected)
}

fn postgres_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let url = url(deserializer, &["postgres", "postgresql"])?;
    // The driver ignores the others, and a misspelt `sslmode` would then mean no TLS.
    match url.query_pairs().all(|(name, _)| POSTGRES_PARAMETERS.contains(&&*name)) {
        true => Ok(Some(url.into())),
        false => Err(de::Error::custom(format!(
            "expected only the parameters {}",
            POSTGRES_PARAMETERS.join(", ")
        ))),
    }
}

fn valkey_url<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(Some(url(deserializer, &["redis", "rediss", "valkey", "valkeys"])?.into()))
}

/// An error quotes its line of the file.
pub fn without_passwords(error: &str) -> String {
    let hide = |line: &str| {
        let line = line.split_inclusive("password=").next().unwrap_or_default();
        match line
            .split_once("://")
            .and_then(|(before, rest)| Some((before, rest.rsplit_once('@')?.1)))
        {
            Some((before, after)) => format!("{before}://…@{after}"),
            None => line.to_owned(),
        }
    };
    error.lines().map(hide).collect::<Vec<_>>().join("\n")
}
