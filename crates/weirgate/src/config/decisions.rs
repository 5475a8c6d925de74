//! `[decisions]`: an engine model that decides, in place of the built-in networks or after them.

use std::time::Duration;

use serde::Deserialize;

use super::{Config, bounded_duration};

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Decisions {
    pub engine: Option<String>,
    pub escalate_below: Option<f64>,
    /// The engine's model reads images.
    pub vision: bool,
    /// For one call to the engine.
    #[serde(deserialize_with = "bounded_duration")]
    pub timeout: Duration,
}

impl Default for Decisions {
    fn default() -> Self {
        Self { engine: None, escalate_below: None, vision: false, timeout: Duration::from_secs(30) }
    }
}

impl Decisions {
    pub(super) fn check(&self, config: &Config) -> Result<(), String> {
        let problem = match (&self.engine, self.escalate_below) {
            (Some(name), _) if config.engines.iter().all(|engine| engine.model != *name) => {
                &format!("engine is {name:?}, and no [[engines]] entry has that model")
            }
            (None, Some(_)) => "escalate_below needs an engine",
            (_, Some(below)) if !(0.0..=1.0).contains(&below) => {
                "escalate_below must be from 0 to 1"
            }
            (_, Some(_)) if !config.models.builtin => "escalate_below needs the built-in models",
            _ if self.vision && config.decides_by_systemone() => {
                "vision needs a chat engine; a decision server is sent the text read from an image"
            }
            _ => return Ok(()),
        };
        Err(format!("[decisions] {problem}"))
    }
}
