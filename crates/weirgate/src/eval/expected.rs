//! What a case expects, and how close a result comes to it.

use std::collections::HashSet;

use serde_json::Value;
use weirgate_decide::Node;

use crate::decisions::Task;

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
        (self.right, self.expected, self.answered) =
            (self.right + usize::from(is_right), self.expected + 1, self.answered + 1);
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
        let (place, kind) = (
            |entity: &Value| (entity["start"].as_u64(), entity["end"].as_u64()),
            |entity: &Value| entity["type"].as_str().unwrap_or_default().to_owned(),
        );
        (self.expected, self.answered) = (expected.len(), actual.len());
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

/// Without case, punctuation or articles.
fn answer_words(answer: &str) -> Vec<String> {
    let plain = answer.to_lowercase().replace(|c: char| c.is_ascii_punctuation(), "");
    plain
        .split_whitespace()
        .filter(|word| !["a", "an", "the"].contains(word))
        .map(str::to_owned)
        .collect()
}

impl Expected {
    /// Takes a value however a spreadsheet or a script would have spelled it.
    pub fn read(task: &Task, value: &Value) -> Option<Self> {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let find = |names: &[&str]| {
            let loosely = |name: &&str| name.trim().to_lowercase() == text.trim().to_lowercase();
            names.iter().position(|name| *name == text).or_else(|| names.iter().position(loosely))
        };
        let label =
            |names: Vec<&str>| find(&names).map(|index| Self::Label(names[index].to_owned()));
        let flag = |field| {
            find(&["false", "true", "no", "yes", "0", "1"])
                .map(|index| Self::Flag { field, value: index % 2 == 1 })
        };
        match task {
            Task::YesNo(_) => flag("answer"),
            Task::Verify(_) => flag("matches"),
            Task::Classify(task) => {
                label(task.labels.iter().map(|label| label.name.as_str()).collect())
            }
            Task::ClassifyTree(task) => label(leaf_names(&task.tree)),
            Task::Rate(task) => {
                let number = text
                    .trim()
                    .parse::<f64>()
                    .ok()
                    .filter(|n| n.fract() == 0.0 && *n >= 0.0)
                    .map(|n| n as usize);
                let names: Vec<&str> = task.scale.iter().map(String::as_str).collect();
                let level = if value.is_string() { find(&names).or(number)? } else { number? };
                Some(Self::Level { level, name: task.scale.get(level)?.clone() })
            }
            Task::Answer(_) => match value {
                Value::Null => Some(Self::Answers(Vec::new())),
                Value::Array(answers) => answers
                    .iter()
                    .map(|answer| answer.as_str().map(str::to_owned))
                    .collect::<Option<_>>()
                    .map(Self::Answers),
                _ => Some(Self::Answers(vec![text])),
            },
            Task::Entities(_) => {
                let is_span = |entity: &Value| {
                    entity["type"].is_string() && entity["start"].is_u64() && entity["end"].is_u64()
                };
                value
                    .as_array()
                    .filter(|spans| spans.iter().all(is_span))
                    .cloned()
                    .map(Self::Entities)
            }
            Task::Extract(_) => value.is_object().then(|| Self::Data(value.clone())),
        }
    }

    pub fn grade(&self, result: &Value) -> Grade {
        let (mut grade, label, probability) = (
            Grade::default(),
            result["label"].as_str().unwrap_or_default(),
            result["probability"].as_f64(),
        );
        match self {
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

fn leaf_names(nodes: &[Node]) -> Vec<&str> {
    let mut names = Vec::new();
    for Node { label, children } in nodes {
        names.extend(if children.is_empty() {
            vec![label.name.as_str()]
        } else {
            leaf_names(children)
        });
    }
    names
}
