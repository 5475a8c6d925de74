//! Rewrites an engine's figures so that only the caller's own part shows as cached.

use serde_json::{Value, json};

use crate::{Counts, OwnPart};

/// `figures` is a `usage` of any dialect, or llama.cpp's `timings`. `split` are the call's counts,
/// in a dialect whose `input_tokens` leaves the cached ones out.
pub fn rewritten(figures: &str, own: OwnPart, split: Option<Counts>) -> Option<String> {
    let mut figures: Value = serde_json::from_str(figures).ok().filter(Value::is_object)?;
    for total in ["prompt_tokens", "input_tokens"] {
        let most = own.tokens(figures[total].as_u64().unwrap_or(0));
        if let Some(cached) = figures.pointer_mut(&format!("/{total}_details/cached_tokens")) {
            *cached = json!(cached.as_u64().unwrap_or(0).min(most));
        }
    }
    if let (Some(cached), Some(read)) = (figures["cache_n"].as_u64(), figures["prompt_n"].as_u64())
    {
        let prompt = cached.saturating_add(read);
        let cached = cached.min(own.tokens(prompt));
        (figures["cache_n"], figures["prompt_n"]) = (json!(cached), json!(prompt - cached));
        // The rates would give the engine's own count away.
        if let Some(ms) = figures["prompt_ms"].as_f64() {
            figures["prompt_per_token_ms"] = json!(ms / (prompt - cached) as f64);
            figures["prompt_per_second"] = json!((prompt - cached) as f64 * 1_000.0 / ms);
        }
    }
    let has_input =
        ["input_tokens", "cache_read_input_tokens"].iter().any(|name| figures.get(name).is_some());
    if let Some(counts) = split.filter(|counts| has_input && !counts.is_input_estimated) {
        let written = figures["cache_creation_input_tokens"].as_u64().unwrap_or(0);
        figures["input_tokens"] = json!(counts.uncached_input().saturating_sub(written));
        figures["cache_read_input_tokens"] = json!(counts.cached);
    }
    Some(figures.to_string())
}
