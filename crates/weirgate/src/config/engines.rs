//! `[[engines]]`: the generative models and the decision models that the operator serves.

use std::collections::HashSet;
use std::num::{NonZeroU32, NonZeroUsize};
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Deserializer, de};
use weirgate_accounts::Usd;
use weirgate_api::{AUDIO_MODEL, MODEL};
use weirgate_engines::{BaseUrl, EngineSettings, Kind, MediaPrefix};
use weirgate_meter::Tariff;

use super::{Secrets, bounded_duration, required_secret};

const MAX_FALLBACKS: usize = 8;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Engine {
    pub model: String,
    #[serde(default)]
    pub aliases: Vec<String>,
    /// Other engines' models, in the order in which they are tried.
    #[serde(default)]
    pub fallbacks: Vec<String>,
    kind: Kind,
    #[serde(deserialize_with = "at_least_one")]
    urls: Vec<BaseUrl>,
    upstream_model: Option<String>,
    api_key_env: Option<String>,
    /// Relative to the config file. It is read again on SIGHUP.
    pub api_key_file: Option<PathBuf>,
    #[serde(default)]
    media_urls: Vec<MediaPrefix>,
    max_completion_tokens: Option<NonZeroU32>,
    context_tokens: Option<NonZeroU32>,
    max_requests: Option<NonZeroUsize>,
    #[serde(default = "default_timeout", deserialize_with = "bounded_duration")]
    timeout: Duration,
    price: Prices,
    #[serde(default)]
    pub systemone: bool,
    #[serde(default, deserialize_with = "at_least_ten")]
    max_options: Option<usize>,
    max_questions: Option<NonZeroUsize>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Prices {
    input: Usd,
    /// The input price, unless given.
    cached_input: Option<Usd>,
    output: Usd,
}

/// An answer without `stream` is silent until it is whole.
fn default_timeout() -> Duration {
    Duration::from_mins(10)
}

fn at_least_one<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<BaseUrl>, D::Error> {
    Some(Vec::deserialize(deserializer)?)
        .filter(|urls| !urls.is_empty())
        .ok_or(de::Error::custom("expected at least one URL"))
}

/// A scale has up to ten levels, and is never split.
fn at_least_ten<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
    match usize::deserialize(deserializer)? {
        ..10 => Err(de::Error::custom("expected at least 10")),
        count => Ok(Some(count)),
    }
}

pub fn with_distinct_names<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Vec<Engine>, D::Error> {
    let engines = Vec::<Engine>::deserialize(deserializer)?;
    let mut names = HashSet::from([MODEL, AUDIO_MODEL, ""]);
    if let Some(model) = engines.iter().flat_map(Engine::names).find(|name| !names.insert(name)) {
        return Err(de::Error::custom(format!(
            "the model name {model:?} is empty, built in or repeated; replicas go in one list of \
             urls"
        )));
    }
    for engine in &engines {
        engine.check_fallbacks(&engines).map_err(de::Error::custom)?;
    }
    Ok(engines)
}

impl Engine {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        [&self.model].into_iter().chain(&self.aliases).map(String::as_str)
    }

    fn check_fallbacks(&self, engines: &[Self]) -> Result<(), String> {
        let (model, mut taken) = (&self.model, HashSet::from([&self.model]));
        if self.fallbacks.len() > MAX_FALLBACKS {
            return Err(format!("{model:?} has more than {MAX_FALLBACKS} fallbacks"));
        }
        for name in &self.fallbacks {
            let problem = match engines.iter().find(|it| it.names().any(|own| own == name)) {
                None => "is no engine's model",
                Some(other) if !taken.insert(&other.model) => "would be tried twice",
                Some(other) if other.systemone != self.systemone => {
                    "differs from it in `systemone`"
                }
                Some(_) => continue,
            };
            return Err(format!("the fallback {name:?} of {model:?} {problem}"));
        }
        Ok(())
    }

    fn api_key(&self, secrets: Secrets) -> std::io::Result<Option<String>> {
        let failure = |problem: &dyn std::fmt::Display| {
            std::io::Error::other(format!("the api_key_file of {}: {problem}", self.model))
        };
        match (&self.api_key_env, &self.api_key_file) {
            (None, None) => Ok(None),
            (Some(_), Some(_)) => Err(failure(&"set it or api_key_env, and not both")),
            (Some(name), None) => {
                let setting = format!("the api_key_env of {}", self.model);
                required_secret(secrets, name, &setting).map(Some)
            }
            (None, Some(path)) => {
                let unreadable = |error| failure(&format_args!("{}: {error}", path.display()));
                let text = std::fs::read_to_string(path).map_err(unreadable)?;
                let key = text.trim_start_matches('\u{feff}').trim();
                match !key.is_empty() && key.bytes().all(|byte| byte.is_ascii_graphic()) {
                    true => Ok(Some(key.to_owned())),
                    false => Err(failure(&"expected only the key, on one line")),
                }
            }
        }
    }

    pub fn tariff(&self) -> Tariff {
        let Prices { input, cached_input, output } = self.price;
        Tariff { input, cached_input: cached_input.unwrap_or(input), output }
    }

    pub fn settings(&self, secrets: Secrets, wait: Duration) -> std::io::Result<EngineSettings> {
        Ok(EngineSettings {
            model: self.model.clone(),
            upstream_model: self.upstream_model.as_ref().unwrap_or(&self.model).clone(),
            kind: self.kind,
            urls: self.urls.clone(),
            api_key: self.api_key(secrets)?,
            media_urls: self.media_urls.clone(),
            max_completion_tokens: self
                .max_completion_tokens
                .map_or(4_096, |tokens| tokens.get().into()),
            context_tokens: self.context_tokens.map(|tokens| tokens.get().into()),
            max_requests: self.max_requests.map_or(256, NonZeroUsize::get),
            wait,
            timeout: self.timeout,
            systemone: self.systemone,
            max_options: self.max_options.unwrap_or(self.kind.max_options()),
            max_questions: self.max_questions.map_or(self.kind.max_questions(), NonZeroUsize::get),
        })
    }
}
