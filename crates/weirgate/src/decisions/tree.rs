use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value, json};
use weirgate_decide::{DecideError, Judge, Label, Level, Node};

use super::PHRASE_OR_EMPTY;
use super::classify::{Choice, check_name};
use crate::config::Limits;
use crate::wire::{Checker, Path, Rounded, compact_length, tokens_of_length};

const MAX_DEPTH: usize = 8;

pub struct ClassifyTree {
    pub tree: Vec<Node>,
}

#[derive(Serialize, schemars::JsonSchema)]
pub(super) struct Walk<'a> {
    path: Vec<&'a str>,
    label: &'a str,
    probability: Rounded,
    confidence: Rounded,
    levels: Vec<Step<'a>>,
}

#[derive(Serialize, schemars::JsonSchema)]
struct Step<'a> {
    #[serde(flatten)]
    choice: Choice<'a>,
    input_chars: usize,
    input_tokens: u64,
    inference_ms: u64,
}

impl ClassifyTree {
    pub(super) fn parse(checker: &mut Checker, limits: &Limits) -> Self {
        let (path, mut label_count) = (Path::Field("tree"), 0);
        let tree = parse_level(checker, path, checker.field("tree"), 1, &mut label_count);
        checker.size(path, ("tree", "labels"), label_count, 0..=limits.labels.get());
        Self { tree }
    }

    pub(super) async fn decide(
        &self,
        judge: &Judge<'_>,
        texts: &[Arc<str>],
    ) -> Result<Vec<Value>, DecideError> {
        let walks = judge.classify_tree(texts, &self.tree).await?;
        // All levels are decided together, so each reports an even share of the time.
        let level_count = walks.iter().map(Vec::len).sum::<usize>().max(1) as u64;
        let level_ms = judge.inference_time().as_millis() as u64 / level_count;
        Ok(texts
            .iter()
            .zip(&walks)
            .map(|(text, levels)| json!(Walk::new(text, levels, level_ms)))
            .collect())
    }
}

fn parse_level<'body>(
    checker: &mut Checker<'body>,
    path: Path,
    level: Option<&'body Value>,
    depth: usize,
    label_count: &mut usize,
) -> Vec<Node> {
    let Some(Value::Object(entries)) = level else {
        checker.wrong_type(path, "record", level);
        return Vec::new();
    };
    if depth > MAX_DEPTH {
        checker.problem(path, format_args!("tree is deeper than {MAX_DEPTH} levels"));
        return Vec::new();
    }
    if !(2..=64).contains(&entries.len()) {
        checker.problem(path, "each level needs 2 to 64 labels");
    }
    *label_count += entries.len();
    let mut node = |name: &str, entry: &'body Value| {
        check_name(checker, path, name);
        let path = path.key(name);
        let part = |key| entry.get(key).filter(|value| !value.is_null());
        let description = match entry {
            Value::String(_) => checker.string(path, Some(entry), PHRASE_OR_EMPTY),
            // Children that were not put under `labels` would otherwise vanish without a word.
            Value::Object(fields)
                if !fields.is_empty()
                    && !fields.contains_key("description")
                    && !fields.contains_key("labels") =>
            {
                checker.problem(
                    path,
                    "expected a description, or an object with description or labels",
                );
                ""
            }
            Value::Object(_) => part("description").map_or("", |text| {
                checker.string(path.key("description"), Some(text), PHRASE_OR_EMPTY)
            }),
            _ => {
                checker.problem(path, "Invalid input");
                ""
            }
        };
        let children = part("labels").map(|labels| {
            parse_level(checker, path.key("labels"), Some(labels), depth + 1, label_count)
        });
        let label = Label { name: name.to_owned(), description: description.to_owned() };
        Node { label, children: children.unwrap_or_default() }
    };
    entries.iter().map(|(name, entry)| node(name, entry)).collect()
}

impl<'a> Walk<'a> {
    fn new(text: &str, levels: &[Level<'a>], inference_ms: u64) -> Self {
        let step = |level: &Level<'a>| {
            let labels = level.nodes.iter().map(|node| &node.label);
            let described: Map<String, Value> = labels
                .clone()
                .map(|label| (label.name.clone(), label.description.as_str().into()))
                .collect();
            let input_chars = compact_length(&json!({ "text": text, "labels": described }));
            let choice = Choice::new(labels, &level.distribution);
            Step { choice, input_chars, input_tokens: tokens_of_length(input_chars), inference_ms }
        };
        let steps: Vec<Step> = levels.iter().map(step).collect();
        let path: Vec<&str> = steps.iter().map(|step| step.choice.label).collect();
        Self {
            label: path.last().unwrap_or(&""),
            path,
            probability: Rounded(
                levels.iter().map(|level| level.distribution.winning_probability()).product(),
            ),
            confidence: Rounded(
                levels.iter().map(|level| level.distribution.confidence()).product(),
            ),
            levels: steps,
        }
    }
}
