//! One question, as either protocol asks it.

use std::ops::RangeInclusive;
use std::sync::Arc;

use serde_json::Value;
use weirgate_decide::{Hints, Label};

use super::state::render;
use crate::checker::{Checker, Path};
use crate::effort::Effort;
use crate::json::compact_length;
use crate::limits::{LEVELS, NOT_EMPTY};
use crate::scoring::truth_of;
use crate::{Expected, Limits};

pub const NAMED_TYPES: [&str; 3] = ["noul", "choice", "score"];
pub const LISTED_TYPES: [&str; 3] = ["predicate", "choice", "score"];
pub const LISTED_CHOICES: RangeInclusive<usize> = 2..=255;

pub fn choice_options(limits: &Limits) -> RangeInclusive<usize> {
    2..=limits.choice_options.get()
}

pub struct Question {
    /// `null` for an unnamed one.
    pub name: Value,
    /// Each option or level as the caller wrote it, for the reply.
    pub options: Vec<Value>,
    pub kind: QuestionKind,
    pub instructions: Option<String>,
}

pub enum QuestionKind {
    YesNo { statement: String, hints: Hints },
    Choice(Vec<Label>),
    Score(Vec<String>),
}

fn rendered(value: &Value) -> Option<String> {
    (!value.is_null()).then(|| render(value))
}

impl Question {
    pub fn effort(&self, state: &Arc<str>) -> Effort {
        let texts = std::slice::from_ref(state);
        let effort = match &self.kind {
            QuestionKind::YesNo { statement, hints } => {
                Effort::yes_no(texts, std::slice::from_ref(statement), hints)
            }
            QuestionKind::Choice(labels) => Effort::classify(texts, labels),
            QuestionKind::Score(levels) => Effort::rate(texts, levels),
        };
        effort.with_reply(|bytes| bytes + compact_length(&(&self.name, &self.options)))
    }

    pub fn expected(&self, value: &Value) -> Option<Expected> {
        match &self.kind {
            QuestionKind::YesNo { .. } => Expected::flag("answer", value),
            QuestionKind::Score(scale) => Expected::level(scale, value),
            QuestionKind::Choice(labels) => match self.as_yes_no() {
                Some((yes, ..)) => {
                    let index = if truth_of(value)? { yes } else { 1 - yes };
                    Some(Expected::Label(labels[index].name.clone()))
                }
                None => Expected::label(labels.iter().map(|it| it.name.as_str()).collect(), value),
            },
        }
    }

    /// Its phrases are measured as they are rendered.
    fn checked(self, checker: &mut Checker, path: Path, options: &str) -> Self {
        let options = path.key(options);
        let instructions = self.instructions.as_deref();
        checker.phrase(path.key("instructions"), instructions.unwrap_or_default());
        let phrases: Vec<&String> = match &self.kind {
            QuestionKind::YesNo { statement, hints } => {
                let own = Some(statement).filter(|_| instructions.is_none());
                own.into_iter().chain(&hints.when_true).chain(&hints.when_false).collect()
            }
            QuestionKind::Choice(labels) => {
                labels.iter().flat_map(|label| [&label.name, &label.description]).collect()
            }
            QuestionKind::Score(levels) => levels.iter().collect(),
        };
        phrases.into_iter().for_each(|phrase| checker.phrase(options, phrase));
        self
    }

    /// A choice between yes and no means nothing without its question. The index is that of yes.
    pub fn as_yes_no(&self) -> Option<(usize, String, Hints)> {
        let QuestionKind::Choice(labels) = &self.kind else { return None };
        let index_of = |names: [&str; 2]| {
            labels.iter().position(|label| names.contains(&&*label.name.to_lowercase()))
        };
        let yes = index_of(["yes", "true"])?;
        let no = index_of(["no", "false"])?;
        let hint =
            |index: usize| Some(labels[index].description.clone()).filter(|text| !text.is_empty());
        let hints = Hints { when_true: hint(yes), when_false: hint(no), ..Hints::default() };
        self.instructions
            .clone()
            .filter(|text| labels.len() == 2 && !text.is_empty())
            .map(|statement| (yes, statement, hints))
    }

    pub fn parse_systemone<'body>(
        checker: &mut Checker<'body>,
        path: Path,
        name: &str,
        question: &'body Value,
        limits: &Limits,
    ) -> Option<Self> {
        let criteria = &question["criteria"];
        let criteria_path = path.key("criteria");
        let (kind, options) = match (question["type"].as_str(), criteria) {
            (Some("noul"), Value::Null | Value::Object(_)) => {
                let mut hints = Hints {
                    when_true: rendered(&criteria["true"]),
                    when_false: rendered(&criteria["false"]),
                    ..Hints::default()
                };
                let statement =
                    rendered(&question["instructions"]).or_else(|| hints.when_true.take());
                (
                    QuestionKind::YesNo {
                        statement: statement.unwrap_or("This is true.".to_owned()),
                        hints,
                    },
                    Vec::new(),
                )
            }
            (Some("choice"), Value::Object(options)) => {
                checker.size(
                    criteria_path,
                    ("object", "entries"),
                    options.len(),
                    choice_options(limits),
                );
                let label = |(name, description): (&String, &Value)| Label {
                    name: name.clone(),
                    description: rendered(description).unwrap_or_default(),
                };
                (
                    QuestionKind::Choice(options.iter().map(label).collect()),
                    options.keys().map(|name| name.as_str().into()).collect(),
                )
            }
            (Some("score"), _) => {
                let levels = checker.array(criteria_path, question.get("criteria"), LEVELS);
                if let Some(index) = levels.iter().position(Value::is_null) {
                    checker.problem(
                        criteria_path.index(index),
                        "Invalid input: expected a description, received null",
                    );
                }
                (QuestionKind::Score(levels.iter().map(render).collect()), levels.to_vec())
            }
            (Some("noul" | "choice"), _) => {
                checker.wrong_type(criteria_path, "record", question.get("criteria"));
                return None;
            }
            _ => {
                checker.wrong_option(path.key("type"), &NAMED_TYPES);
                return None;
            }
        };
        Some(
            Self {
                name: name.into(),
                options,
                kind,
                instructions: rendered(&question["instructions"]),
            }
            .checked(checker, path, "criteria"),
        )
    }

    pub fn parse_decisions<'body>(
        checker: &mut Checker<'body>,
        path: Path,
        question: &'body Value,
    ) -> Option<Self> {
        let described = |name: String, option: &Value| Label {
            name,
            description: rendered(&option["description"]).unwrap_or_default(),
        };
        let (kind, options) = match question["type"].as_str() {
            Some("predicate") => {
                let statement = rendered(&question["instructions"]).unwrap_or_default();
                checker.size(
                    path.key("instructions"),
                    ("string", "characters"),
                    statement.len(),
                    NOT_EMPTY,
                );
                (QuestionKind::YesNo { statement, hints: Hints::default() }, Vec::new())
            }
            Some("choice") => {
                let choices =
                    checker.array(path.key("choices"), question.get("choices"), LISTED_CHOICES);
                if choices
                    .iter()
                    .any(|choice| !choice["value"].is_string() && !choice["value"].is_boolean())
                {
                    checker.problem(
                        path.key("choices"),
                        "Invalid input: each value must be a string or a boolean",
                    );
                }
                let labels = choices
                    .iter()
                    .map(|choice| described(render(&choice["value"]), choice))
                    .collect();
                (
                    QuestionKind::Choice(labels),
                    choices.iter().map(|choice| choice["value"].clone()).collect(),
                )
            }
            Some("score") => {
                let levels_path = path.key("levels");
                let mut scale = Vec::new();
                let levels = checker.array(levels_path, question.get("levels"), LEVELS);
                for (index, level) in levels.iter().enumerate() {
                    let name = checker.string(
                        levels_path.index(index).key("label"),
                        level.get("label"),
                        NOT_EMPTY,
                    );
                    scale.push(described(name.to_owned(), level).phrase());
                }
                (
                    QuestionKind::Score(scale),
                    levels.iter().map(|level| level["label"].clone()).collect(),
                )
            }
            _ => {
                checker.wrong_option(path.key("type"), &LISTED_TYPES);
                return None;
            }
        };
        let listed = if matches!(kind, QuestionKind::Score(_)) { "levels" } else { "choices" };
        Some(
            Self {
                name: question["name"].as_str().into(),
                options,
                kind,
                instructions: rendered(&question["instructions"]),
            }
            .checked(checker, path, listed),
        )
    }
}
