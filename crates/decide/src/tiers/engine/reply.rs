//! An engine's JSON, and how likely each part of it was.

use std::cell::Cell;
use std::ops::Range;

use serde_json::Value;

use crate::DecideError;

/// An option that is not among the likeliest tokens is taken to be this far below the last one.
const UNLISTED_LOG_ODDS: f64 = -2.0;

pub struct Reply {
    pub json: Value,
    /// The tokens' bytes, end to end.
    written: Vec<u8>,
    tokens: Vec<(Range<usize>, Value)>,
    /// Values are looked up in the order in which they were written.
    cursor: Cell<usize>,
}

fn bytes_of(token: &Value) -> Vec<u8> {
    match token["bytes"].as_array() {
        Some(bytes) => bytes.iter().filter_map(|byte| byte.as_u64()?.try_into().ok()).collect(),
        None => token["token"].as_str().unwrap_or_default().into(),
    }
}

fn log_probability(token: &Value) -> f64 {
    token["logprob"].as_f64().unwrap_or(f64::MIN).clamp(-100.0, 0.0)
}

impl Reply {
    pub fn read(mut completion: Value) -> Result<Self, DecideError> {
        let content = completion["choices"][0]["message"]["content"].as_str().unwrap_or_default();
        let json = serde_json::from_str(content)
            .map_err(|_| DecideError::EngineFailed("the engine's answer is not whole JSON"))?;
        let listed = match completion.pointer_mut("/choices/0/logprobs/content").map(Value::take) {
            Some(Value::Array(listed)) if !listed.is_empty() => listed,
            _ => return Err(DecideError::EngineFailed("the engine gave no log-probabilities")),
        };
        let mut written = Vec::new();
        let mut tokens = Vec::new();
        for token in listed {
            let start = written.len();
            written.extend(bytes_of(&token));
            tokens.push((start..written.len(), token));
        }
        Ok(Self { json, written, tokens, cursor: Cell::new(0) })
    }

    fn place_of(&self, value: &Value) -> Option<Range<usize>> {
        let wanted = value.to_string();
        let from = self.cursor.get();
        // The same bytes may be a key, or a part of one.
        let is_value = |start: &usize| {
            let before = self.written[..*start].trim_ascii_end().last();
            let after = self.written[start + wanted.len()..].trim_ascii_start().first();
            matches!(before, Some(b':' | b'[' | b',')) && after != Some(&b':')
        };
        let places = memchr::memmem::find_iter(&self.written[from..], wanted.as_bytes());
        let start = places.map(|offset| from + offset).find(is_value)?;
        self.cursor.set(start + wanted.len());
        Some(start..start + wanted.len())
    }

    /// The geometric mean over the value's tokens; over all, if it was spelled another way.
    pub fn probability_of(&self, value: &Value) -> f64 {
        let place = self.place_of(value).unwrap_or(0..self.written.len());
        let first = self.tokens.partition_point(|(range, _)| range.end <= place.start);
        let own = &self.tokens
            [first..self.tokens.partition_point(|(range, _)| range.start < place.end).max(first)];
        (own.iter().map(|(_, token)| log_probability(token)).sum::<f64>() / own.len().max(1) as f64)
            .exp()
    }

    /// The weight of each of `options` as the string `answer`. Each has its own first letter.
    pub fn weights_of(&self, options: &[String]) -> Result<Vec<f64>, DecideError> {
        let answer = &self.json["answer"];
        let place = self.place_of(answer).filter(|_| options.iter().any(|option| answer == option));
        let found = place.and_then(|place| {
            let (range, token) =
                self.tokens.iter().find(|(range, _)| range.contains(&(place.start + 1)))?;
            // The token may start before the letter, with the quote.
            Some((&self.written[range.start..=place.start], token))
        });
        let (lead, token) =
            found.ok_or(DecideError::EngineFailed("the engine's answer is not an option"))?;
        let mut rivals: Vec<&Value> =
            token["top_logprobs"].as_array().into_iter().flatten().collect();
        let floor = rivals
            .iter()
            .map(|rival| log_probability(rival))
            .fold(log_probability(token), f64::min);
        if rivals.iter().all(|rival| bytes_of(rival) != bytes_of(token)) {
            rivals.push(token);
        }
        let weight = |option: &String| {
            let spells_it = |rival: &&&Value| {
                let bytes = bytes_of(rival);
                let rest = bytes.strip_prefix(lead).unwrap_or_default();
                let word = rest.split(|byte| *byte == b'"').next().unwrap_or_default();
                word.eq_ignore_ascii_case(option.as_bytes())
                    || (!word.is_empty() && option.as_bytes().starts_with(word))
            };
            let listed: f64 =
                rivals.iter().filter(spells_it).map(|rival| log_probability(rival).exp()).sum();
            listed.max((floor + UNLISTED_LOG_ODDS).exp())
        };
        Ok(options.iter().map(weight).collect())
    }
}
