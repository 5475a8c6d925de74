use std::ops::RangeInclusive;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use weirgate_decide::{Framing, Label, Level, Node};

use super::examples::{self, parse_examples};
use super::labels::{Choice, check_name};
use super::results::Results;
use super::sample::{Form, Sample, SampleInput, TICKET};
use super::{Capability, Subject, Task};
use crate::checker::{Checker, Path};
use crate::effort::Effort;
use crate::json::{compact_length, tokens_of_length};
use crate::limits::PHRASE_OR_EMPTY;
use crate::rounded::Rounded;
use crate::schemas::{Property, any_of, entries, object, string, written};
use crate::scoring::find;
use crate::{ApiError, Expected, Limits};

const MAX_DEPTH: usize = 8;
const LEVEL_LABELS: RangeInclusive<usize> = 2..=64;
const SAMPLE_TREE: &str = r#"{
  "billing": {"labels": {"double charge": "", "price question": ""}},
  "shipping": {"labels": {"late parcel": "", "damaged parcel": ""}}
}"#;

pub static CAPABILITY: Capability = Capability {
    name: "classify-tree",
    summary: "Which leaf of a tree fits?",
    sample: Sample {
        text: TICKET,
        inputs: &[SampleInput::new("tree", "Tree, as JSON", Form::Json, SAMPLE_TREE)],
    },
    image_tokens: 1_000,
    reads_documents: false,
    properties,
    result: written::<Walk>,
    parse: |checker, limits| Ok(Box::new(ClassifyTree::parse(checker, limits))),
};

fn reference() -> Value {
    json!({ "$ref": "#/components/schemas/Tree" })
}

/// The schemas that refer to themselves, by name.
pub fn named_schemas() -> Value {
    let description = || string(PHRASE_OR_EMPTY);
    let branch = object([("description?", description(), ""), ("labels?", reference(), "")]);
    json!({ "Tree": entries(any_of([description(), branch]), LEVEL_LABELS) })
}

fn properties(limits: &Limits) -> Vec<Property> {
    let mut tree = reference();
    tree["description"] = json!(format!(
        "A map from names to descriptions, or to objects with `description` and `labels`. \
         Up to {MAX_DEPTH} levels deep, and {} labels in all.",
        limits.labels
    ));
    vec![("tree", tree, ""), examples::property("A leaf's name, or the names down to it.")]
}

struct ClassifyTree {
    tree: Vec<Node>,
    framing: Framing,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Walk<'a> {
    path: Vec<&'a str>,
    label: &'a str,
    probability: Rounded,
    confidence: Rounded,
    levels: Vec<Step<'a>>,
}

#[derive(serde::Serialize, schemars::JsonSchema)]
struct Step<'a> {
    #[serde(flatten)]
    choice: Choice<'a>,
    input_chars: usize,
    input_tokens: u64,
    inference_ms: u64,
}

impl ClassifyTree {
    fn parse(checker: &mut Checker, limits: &Limits) -> Self {
        let path = Path::Field("tree");
        let mut label_count = 0;
        let tree = parse_level(checker, path, checker.field("tree"), 1, &mut label_count);
        checker.size(path, ("tree", "labels"), label_count, 0..=limits.labels.get());
        let paths = Node::paths(&tree);
        let names = leaf_names(&paths);
        let teaching = parse_examples(checker, paths.len(), |label| leaf_of(&paths, &names, label));
        Self { framing: Framing { teaching, ..Framing::default() }, tree }
    }
}

#[async_trait::async_trait]
impl Task for ClassifyTree {
    fn effort(&self, texts: &[Arc<str>]) -> Effort {
        Effort::classify_tree(texts, &self.tree).taught(self.framing.teaching.as_ref())
    }

    async fn decide(&self, subject: Subject<'_>, results: &mut Results) -> Result<(), ApiError> {
        let Subject { inquiry, texts, .. } = subject;
        let walks = inquiry.classify_tree(texts, &self.tree, &self.framing).await?;
        // All levels are decided together, so each reports an even share of the time.
        let level_count = walks.iter().map(Vec::len).sum::<usize>().max(1) as u64;
        let level_ms = inquiry.inference_time().as_millis() as u64 / level_count;
        results.extend(texts.iter().zip(&walks).map(|(text, walk)| Walk::new(text, walk, level_ms)))
    }

    fn expected(&self, value: &Value) -> Option<Expected> {
        Expected::label(leaf_names(&Node::paths(&self.tree)), value)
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
    if !LEVEL_LABELS.contains(&entries.len()) {
        let (least, most) = LEVEL_LABELS.into_inner();
        checker.problem(path, format_args!("each level needs {least} to {most} labels"));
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

fn leaf_names<'a>(paths: &[Vec<&'a Label>]) -> Vec<&'a str> {
    paths.iter().filter_map(|path| Some(path.last()?.name.as_str())).collect()
}

fn leaf_of(paths: &[Vec<&Label>], names: &[&str], label: &Value) -> Result<usize, &'static str> {
    if let Value::Array(steps) = label {
        let is_named = |(label, step): (&&Label, _)| find(&[&label.name], step).is_some();
        let is_it =
            |path: &Vec<_>| path.len() == steps.len() && path.iter().zip(steps).all(is_named);
        return paths.iter().position(is_it).ok_or("the names from the top down to a leaf");
    }
    let leaf = find(names, label).ok_or("one of the tree's leaves")?;
    match names[leaf + 1..].contains(&names[leaf]) {
        true => Err("an array of names down to the leaf, since several have this name"),
        false => Ok(leaf),
    }
}
