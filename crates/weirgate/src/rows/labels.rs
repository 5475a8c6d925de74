//! The labels that an option names or a file's rows hold.

use std::collections::HashMap;

use serde_json::{Map, Value};

/// Spellings that differ only in letter case are one label, unless an option lists them both.
#[derive(Clone, Default)]
pub struct Labels {
    descriptions: Map<String, Value>,
    by_lowercase: HashMap<String, String>,
}

/// Names with commas, or what a request's `labels` would be.
pub fn parse_labels(typed: &str) -> Result<Labels, String> {
    let undescribed = |name: &str| (name.trim().to_owned(), Value::from(""));
    let descriptions: serde_json::Result<Map<String, Value>> = match typed.trim().chars().next() {
        Some('{') => serde_json::from_str(typed),
        Some('[') => serde_json::from_str::<Vec<String>>(typed)
            .map(|names| names.iter().map(|name| undescribed(name)).collect()),
        _ => Ok(typed.split(',').map(undescribed).filter(|(name, _)| !name.is_empty()).collect()),
    };
    let descriptions = descriptions.map_err(|error| error.to_string())?;
    let by_lowercase =
        descriptions.keys().map(|name| (name.to_lowercase(), name.clone())).collect();
    Ok(Labels { descriptions, by_lowercase })
}

impl Labels {
    /// Returns the spelling that came first.
    pub fn add(&mut self, name: &str) -> String {
        if self.descriptions.contains_key(name) {
            return name.to_owned();
        }
        let first = self.by_lowercase.entry(name.to_lowercase()).or_insert_with(|| name.to_owned());
        self.descriptions.entry(first.as_str()).or_insert("".into());
        first.clone()
    }

    pub fn count(&self) -> usize {
        self.descriptions.len()
    }

    /// As a request's `labels`.
    pub fn to_json(&self) -> Value {
        self.descriptions.clone().into()
    }
}
