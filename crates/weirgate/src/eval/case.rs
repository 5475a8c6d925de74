//! One labelled case: reading it, and grading an answer to it.

use serde_json::Value;
use weirgate_decide::Node;

use super::EvalError;
use crate::config::Limits;
use crate::decisions::{Capability, Decision, Task};
use crate::wire::parse_json;

pub struct Case {
    pub line: usize,
    pub capability: Capability,
    pub decision: Decision,
    expected: Expected,
}

enum Expected {
    Answer(bool),
    Label(String),
    Level { level: usize, name: String },
}

/// How one answer did.
#[derive(Default)]
pub struct Grade {
    pub is_right: bool,
    /// What was expected and what came, for a wrong answer.
    pub confusion: Option<(String, String)>,
    /// The probability that the answer gave itself.
    pub probability: Option<f64>,
    /// The distance of a score from its level.
    pub error: Option<f64>,
}

pub fn read_all(text: &str, limits: &Limits) -> Result<Vec<Case>, EvalError> {
    let lines = (1..)
        .zip(text.lines())
        .filter(|(_, text)| !text.trim_start_matches('\u{feff}').trim().is_empty());
    lines
        .map(|(line, text)| {
            Case::read(line, text, limits).map_err(|reason| EvalError::Case { line, reason })
        })
        .collect()
}

impl Case {
    fn read(line: usize, text: &str, limits: &Limits) -> Result<Self, String> {
        let case = parse_json(text.as_bytes())
            .map_err(|error| format!("expected one JSON object a line ({error})"))?;
        let field = |name| case.get(name).ok_or(format!("\"{name}\" is missing"));
        let name = field("capability")?
            .as_str()
            .unwrap_or_default()
            .trim()
            .to_lowercase()
            .replace('_', "-");
        let capability =
            name.parse().map_err(|_| format!("unknown capability {}", case["capability"]))?;
        let decision = Decision::parse(capability, field("request")?, limits)
            .map_err(|error| format!("request: {error}"))?;
        if decision.texts.is_many
            || matches!(&decision.task, Task::YesNo(task) if task.statements.is_many)
        {
            return Err("a case has one answer, so it cannot be a batch".to_owned());
        }
        let expected = field("expected")?;
        let expected = Expected::read(&decision.task, expected).ok_or(format!(
            "expected is {expected}, which is not a possible answer to this request"
        ))?;
        Ok(Self { line, capability, decision, expected })
    }

    pub fn grade(&self, result: &Value) -> Grade {
        let label = result["label"].as_str().unwrap_or_default().to_owned();
        let probability = result["probability"].as_f64();
        let (expected, actual, probability, error) = match &self.expected {
            Expected::Label(name) => (name.clone(), label, probability, None),
            Expected::Answer(answer) => (
                answer.to_string(),
                result["answer"].to_string(),
                probability.map(|yes| yes.max(1.0 - yes)),
                None,
            ),
            Expected::Level { level, name } => {
                let probability = result["level"]
                    .as_u64()
                    .and_then(|level| result["scores"][level as usize].as_f64());
                let error = result["score"].as_f64().map(|score| (score - *level as f64).abs());
                (name.clone(), label, probability, error)
            }
        };
        let is_right = expected == actual;
        Grade { is_right, confusion: (!is_right).then_some((expected, actual)), probability, error }
    }
}

impl Expected {
    /// Takes a value however a spreadsheet or a script would have spelled it.
    fn read(task: &Task, value: &Value) -> Option<Self> {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let find = |names: &[&str]| {
            let loosely = |name: &&str| name.trim().to_lowercase() == text.trim().to_lowercase();
            names.iter().position(|name| *name == text).or_else(|| names.iter().position(loosely))
        };
        let label =
            |names: Vec<&str>| find(&names).map(|index| Self::Label(names[index].to_owned()));
        match task {
            Task::YesNo(_) => find(&["false", "true", "no", "yes", "0", "1"])
                .map(|index| Self::Answer(index % 2 == 1)),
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
        }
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
