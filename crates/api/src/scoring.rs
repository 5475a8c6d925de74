//! What a case expects, and how close a result comes to it.

use std::collections::HashSet;

use serde_json::{Value, json};
use weirgate_decide::Proposal;

use crate::spellings::spelling_key;

pub enum Expected {
    Flag {
        field: &'static str,
        value: bool,
    },
    Label(String),
    Level {
        level: usize,
        name: String,
    },
    /// Any of these; none for a question without an answer.
    Answers(Vec<String>),
    Entities(Vec<Value>),
    Data(Value),
    /// Of the only answer of a questionnaire.
    Question(Box<Self>),
}

/// How one result did. A plain answer is one item; fields and entities are several.
#[derive(Default)]
pub struct Grade {
    pub right: usize,
    pub expected: usize,
    pub answered: usize,
    /// What was expected and what came, for each wrong item.
    pub confusions: Vec<(String, String)>,
    /// The probability that a plain answer gave itself.
    pub probability: Option<f64>,
    /// The distance of a score from its level.
    pub error: Option<f64>,
}

impl Grade {
    fn add(&mut self, is_right: bool, expected: impl ToString, answered: impl ToString) {
        self.right += usize::from(is_right);
        self.expected += 1;
        self.answered += 1;
        self.confusions.extend((!is_right).then(|| (expected.to_string(), answered.to_string())));
    }

    /// An array is one field, and right only as a whole.
    fn add_fields(&mut self, path: &str, expected: &Value, actual: &Value) {
        match expected {
            Value::Object(fields) => fields.iter().for_each(|(name, value)| {
                self.add_fields(&format!("{path}.{name}"), value, &actual[name])
            }),
            _ => {
                let found = if actual.is_null() {
                    "nothing"
                } else if expected.is_null() {
                    "a value that is absent"
                } else {
                    "another value"
                };
                self.add(is_same_value(expected, actual), path.trim_start_matches('.'), found);
            }
        }
    }

    fn add_entities(&mut self, expected: &[Value], actual: &[Value]) {
        let place = |entity: &Value| (entity["start"].as_u64(), entity["end"].as_u64());
        let kind = |entity: &Value| entity["type"].as_str().unwrap_or_default().to_owned();
        self.expected = expected.len();
        self.answered = actual.len();
        for entity in expected {
            match actual.iter().find(|found| place(found) == place(entity)).map(kind) {
                Some(found) if found == kind(entity) => self.right += 1,
                found => {
                    self.confusions.push((kind(entity), found.unwrap_or("nothing".to_owned())))
                }
            }
        }
        let places: HashSet<_> = expected.iter().map(place).collect();
        self.confusions.extend(
            actual
                .iter()
                .filter(|found| !places.contains(&place(found)))
                .map(|found| ("nothing".to_owned(), kind(found))),
        );
    }
}

/// Strings are compared by their letters and digits, and numbers by their value.
fn is_same_value(expected: &Value, actual: &Value) -> bool {
    let plain = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    match (expected, actual) {
        (Value::String(left), Value::String(right)) => plain(left) == plain(right),
        (Value::Number(left), Value::Number(right)) => left.as_f64() == right.as_f64(),
        (Value::Array(left), Value::Array(right)) => {
            left.len() == right.len() && left.iter().zip(right).all(|(a, b)| is_same_value(a, b))
        }
        (Value::Object(left), Value::Object(right)) => left
            .iter()
            .all(|(name, value)| is_same_value(value, right.get(name).unwrap_or(&Value::Null))),
        _ => expected == actual,
    }
}

/// Whether `data` has `value` at `path`, in any row of an array on the way. `None` if it does not
/// say.
fn holds(data: &Value, path: &[String], value: &Value) -> Option<bool> {
    match (data, path) {
        (_, []) | (Value::Null, _) => Some(is_same_value(data, value)),
        (Value::Array(rows), _) => rows.iter().filter_map(|row| holds(row, path, value)).max(),
        (_, [name, rest @ ..]) => holds(data.get(name)?, rest, value),
    }
}

/// Without case, punctuation or articles.
fn answer_words(answer: &str) -> Vec<String> {
    let plain = answer.to_lowercase().replace(|c: char| c.is_ascii_punctuation(), "");
    plain
        .split_whitespace()
        .filter(|word| !["a", "an", "the"].contains(word))
        .map(str::to_owned)
        .collect()
}

pub fn words_of(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

/// The name that `value` spells, exactly if there is one and else in any letter case.
pub fn find(names: &[&str], value: &Value) -> Option<usize> {
    let text = words_of(value);
    let loosely = |name: &&str| spelling_key(name) == spelling_key(&text);
    names.iter().position(|name| *name == text).or_else(|| names.iter().position(loosely))
}

/// By its name or its index.
pub fn level_of(scale: &[String], value: &Value) -> Option<usize> {
    let number = words_of(value).trim().parse::<f64>().ok();
    let index = number.filter(|n| n.fract() == 0.0 && *n >= 0.0).map(|n| n as usize);
    let names: Vec<&str> = scale.iter().map(String::as_str).collect();
    let level = if value.is_string() { find(&names, value).or(index)? } else { index? };
    (level < scale.len()).then_some(level)
}

pub fn truth_of(value: &Value) -> Option<bool> {
    find(&["false", "true", "no", "yes", "0", "1"], value).map(|index| index % 2 == 1)
}

/// The first of systemone's answers, with the fields of a capability's result.
fn as_result(answers: &Value) -> Value {
    let answer = answers.as_object().and_then(|all| all.values().next()).unwrap_or(answers);
    if let Some(yes) = answer["noul"].as_f64() {
        return json!({ "answer": yes >= 0.5, "probability": yes });
    } else if let Some(choice) = answer["choice"].as_str() {
        return json!({ "label": choice, "probability": answer["probabilities"][choice] });
    }
    let by_level = answer["probabilities"].as_object().into_iter().flat_map(|all| all.values());
    let scores: Vec<f64> = by_level.filter_map(Value::as_f64).collect();
    let level = (0..scores.len()).rev().max_by(|a, b| scores[*a].total_cmp(&scores[*b]));
    let label = words_of(&answer["legend"][level.unwrap_or(0).to_string()]);
    json!({ "level": level, "label": label, "score": answer["score"], "scores": scores })
}

impl Expected {
    pub(crate) fn flag(field: &'static str, value: &Value) -> Option<Self> {
        truth_of(value).map(|value| Self::Flag { field, value })
    }

    pub fn label(names: Vec<&str>, value: &Value) -> Option<Self> {
        find(&names, value).map(|index| Self::Label(names[index].to_owned()))
    }

    pub(crate) fn level(scale: &[String], value: &Value) -> Option<Self> {
        level_of(scale, value).map(|level| Self::Level { level, name: scale[level].clone() })
    }

    pub(crate) fn answers(value: &Value) -> Option<Self> {
        Some(Self::Answers(match value {
            Value::Null => Vec::new(),
            Value::Array(_) => serde_json::from_value(value.clone()).ok()?,
            _ => vec![words_of(value)],
        }))
    }

    pub(crate) fn entities(value: &Value) -> Option<Self> {
        let is_span = |entity: &Value| {
            entity["type"].is_string() && entity["start"].is_u64() && entity["end"].is_u64()
        };
        value.as_array().filter(|spans| spans.iter().all(is_span)).cloned().map(Self::Entities)
    }

    /// Whether one of the answers that the models weighed is right. `None` if this does not say.
    pub fn accepts(&self, proposal: &Proposal) -> Option<bool> {
        Some(match (self, proposal) {
            (Self::Question(expected), _) => expected.accepts(proposal)?,
            (Self::Flag { value, .. }, Proposal::Flag(flag)) => value == flag,
            (Self::Label(name), Proposal::Label(label)) => name == label,
            (Self::Level { level, .. }, Proposal::Level(proposed)) => level == proposed,
            (Self::Answers(accepted), Proposal::Span(span)) => {
                accepted.iter().any(|one| answer_words(one) == answer_words(span))
            }
            (Self::Entities(spans), Proposal::Entity { label, start, end }) => spans
                .iter()
                .any(|it| it["type"] == *label && it["start"] == *start && it["end"] == *end),
            (Self::Data(data), Proposal::Value { path, value }) => holds(data, path, value)?,
            _ => return None,
        })
    }

    pub fn grade(&self, result: &Value) -> Grade {
        let mut grade = Grade::default();
        let label = result["label"].as_str().unwrap_or_default();
        let probability = result["probability"].as_f64();
        match self {
            Self::Question(expected) => return expected.grade(&as_result(&result["answers"])),
            Self::Label(name) => {
                grade.add(name == label, name, label);
                grade.probability = probability;
            }
            Self::Flag { field, value } => {
                grade.add(result[field] == *value, value, &result[field]);
                grade.probability = probability.map(|yes| yes.max(1.0 - yes));
            }
            Self::Level { level, name } => {
                grade.add(result["level"] == *level, name, label);
                grade.probability = result["level"]
                    .as_u64()
                    .and_then(|level| result["scores"][level as usize].as_f64());
                grade.error = result["score"].as_f64().map(|score| (score - *level as f64).abs());
            }
            Self::Answers(accepted) => {
                let answer = result["answer"].as_str();
                let is_right = answer.map_or(accepted.is_empty(), |answer| {
                    accepted.iter().any(|one| answer_words(one) == answer_words(answer))
                });
                grade.add(
                    is_right,
                    if accepted.is_empty() { "no answer" } else { "an answer" },
                    if answer.is_some() { "a wrong span" } else { "no answer" },
                );
                grade.probability = answer.and(probability);
            }
            Self::Entities(spans) => {
                grade.add_entities(spans, result["entities"].as_array().map_or(&[], Vec::as_slice))
            }
            Self::Data(data) => grade.add_fields("", data, &result["data"]),
        }
        grade
    }
}
