//! A question in its caller's own words, for a tier that reads those better than our prose.

use std::sync::Arc;

use serde_json::{Map, Value};

/// In the form of `/v1/systemone`.
pub struct Wording {
    pub state: Arc<Value>,
    pub name: String,
    /// Its options are the task's, in the same order.
    pub question: Value,
    /// Which option is yes, where a choice runs as a yes-no. Otherwise 0.
    pub yes_index: usize,
}

/// An object with every entry, in order. A key that is blank or repeated gets a number.
pub fn with_distinct_keys(
    entries: impl IntoIterator<Item = (String, Value)>,
) -> Map<String, Value> {
    let mut object = Map::new();
    let mut number = 0;
    for (name, value) in entries {
        let mut key = name.clone();
        while key.trim().is_empty() || object.contains_key(&key) {
            number += 1;
            key = format!("{name}_{number}");
        }
        object.insert(key, value);
    }
    object
}
