//! Several questions about one state: the bodies of `/v1/systemone` and `/v1/decisions`.

use std::sync::Arc;

use serde_json::Value;
use weirgate_decide::{DecideError, Framing, Hints, Judge, Label};

use super::state::{last_turn, render};
use super::{
    Decision, Effort, LEVELS, NOT_EMPTY, OneOrMany, TEXT_LENGTH, Task, check_phrase, classify,
    rate, yes_no,
};
use crate::config::Limits;
use crate::error::ApiError;
use crate::wire::{Checker, Path, compact_length, utf16_length};

pub struct Questionnaire {
    pub state: Arc<str>,
    last_turn: Option<Arc<str>>,
    pub questions: Vec<Question>,
    pub effort: Effort,
}

pub struct Question {
    /// `null` for an unnamed one.
    pub name: Value,
    /// Each option or level as the caller wrote it, for the reply.
    pub options: Vec<Value>,
    pub kind: QuestionKind,
    instructions: Option<String>,
}

pub enum QuestionKind {
    YesNo { statement: String, hints: Hints },
    Choice(Vec<Label>),
    Score(Vec<String>),
}

fn rendered(value: &Value) -> Option<String> {
    (!value.is_null()).then(|| render(value))
}

fn checked_state(checker: &mut Checker, name: &str, least_length: usize) -> Arc<str> {
    let path = Path::Field(name);
    let Some(state @ (Value::String(_) | Value::Object(_) | Value::Array(_))) = checker.field(name)
    else {
        checker.problem(path, "Invalid input: expected string, object or array");
        return "".into();
    };
    let text = render(state);
    checker.size(
        path,
        ("string", "characters"),
        utf16_length(&text),
        least_length..=*TEXT_LENGTH.end(),
    );
    text.into()
}

impl Questionnaire {
    fn new(state: Arc<str>, sent: &Value, questions: Vec<Question>) -> Result<Self, ApiError> {
        let effort: Effort = questions.iter().map(|question| question.effort(&state)).collect();
        Ok(Self { effort: effort.checked()?, state, last_turn: last_turn(sent), questions })
    }

    pub fn parse_systemone(body: &Value, limits: &Limits) -> Result<Self, ApiError> {
        let mut checker = Checker::new(body)?;
        let (state, path) = (checked_state(&mut checker, "state", 0), Path::Field("questions"));
        let mut questions = Vec::new();
        match checker.field("questions") {
            Some(Value::Object(named)) => {
                checker.size(path, ("object", "entries"), named.len(), 1..=32);
                for (name, question) in named.iter().take(32) {
                    questions.extend(Question::parse_systemone(
                        &mut checker,
                        path.key(name),
                        name,
                        question,
                        limits,
                    ));
                }
            }
            other => checker.wrong_type(path, "record", other),
        }
        Self::new(state, &body["state"], checker.finish(questions)?)
    }

    pub fn parse_decisions(body: &Value) -> Result<Self, ApiError> {
        let mut checker = Checker::new(body)?;
        if has_image(body) {
            return Err(ApiError::UnsupportedRequest(
                "This route reads no images. Send them to /v1/decision-machine-1/ or /v1/chat/completions.",
            ));
        }
        let (state, path) = (checked_state(&mut checker, "input", 1), Path::Field("questions"));
        let listed = checker.array(path, checker.field("questions"), 1..=400).iter().enumerate();
        let questions = listed
            .filter_map(|(index, question)| {
                Question::parse_decisions(&mut checker, path.index(index), question)
            })
            .collect();
        Self::new(state, &body["input"], checker.finish(questions)?)
    }

    /// For each question, the probability of each option; for a yes-no, of yes alone.
    pub async fn decide(&self, judge: &Judge<'_>) -> Result<Vec<Vec<f64>>, DecideError> {
        let (texts, mut answers) = ([Arc::clone(&self.state)], Vec::new());
        for (index, question) in self.questions.iter().enumerate() {
            self.effort.begin_part(index, judge);
            if let Some((yes_index, statement, hints)) = question.as_yes_no() {
                let yes = judge.yes_no(&texts, &[statement], &hints).await?[0][0];
                answers.push(if yes_index == 0 {
                    vec![yes, 1.0 - yes]
                } else {
                    vec![1.0 - yes, yes]
                });
                continue;
            }
            answers.push(match &question.kind {
                QuestionKind::YesNo { statement, hints } => {
                    judge.yes_no(&texts, std::slice::from_ref(statement), hints).await?.remove(0)
                }
                QuestionKind::Choice(labels) => {
                    judge.classify(&texts, labels, &self.framing(question)).await?[0]
                        .probabilities()
                        .to_vec()
                }
                QuestionKind::Score(levels) => {
                    judge.rate(&texts, levels, &self.framing(question)).await?[0]
                        .probabilities()
                        .to_vec()
                }
            });
        }
        Ok(answers)
    }

    fn framing(&self, question: &Question) -> Framing {
        Framing { instructions: question.instructions.clone(), last_turn: self.last_turn.clone() }
    }

    /// The same question as a capability's request, if there is just one.
    pub fn into_decision(self) -> Option<Decision> {
        let framing = self.framing(self.questions.first()?);
        let [question] = <[Question; 1]>::try_from(self.questions).ok()?;
        let kind = question.as_yes_no().map_or(question.kind, |(_, statement, hints)| {
            QuestionKind::YesNo { statement, hints }
        });
        let task = match kind {
            QuestionKind::YesNo { statement, hints } => {
                Task::YesNo(yes_no::YesNo { statements: OneOrMany::one(statement), hints })
            }
            QuestionKind::Choice(labels) => Task::Classify(classify::Classify { labels, framing }),
            QuestionKind::Score(scale) => Task::Rate(rate::Rate { scale, framing }),
        };
        Decision::of_texts(OneOrMany::one(self.state), task).ok()
    }
}

fn has_image(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_image),
        Value::Object(fields) => value["type"] == "input_image" || fields.values().any(has_image),
        _ => false,
    }
}

impl Question {
    fn effort(&self, state: &Arc<str>) -> Effort {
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

    /// Its phrases are measured as they are rendered.
    fn checked(self, checker: &mut Checker, path: Path, options: &str) -> Self {
        let (options, instructions) = (path.key(options), self.instructions.as_deref());
        check_phrase(checker, path.key("instructions"), instructions.unwrap_or_default());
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
        phrases.into_iter().for_each(|phrase| check_phrase(checker, options, phrase));
        self
    }

    /// A choice between yes and no means nothing without its question. The index is that of yes.
    fn as_yes_no(&self) -> Option<(usize, String, Hints)> {
        let QuestionKind::Choice(labels) = &self.kind else { return None };
        let index_of = |names: [&str; 2]| {
            labels.iter().position(|label| names.contains(&&*label.name.to_lowercase()))
        };
        let (yes, no) = (index_of(["yes", "true"])?, index_of(["no", "false"])?);
        let hint =
            |index: usize| Some(labels[index].description.clone()).filter(|text| !text.is_empty());
        let hints = Hints { when_true: hint(yes), when_false: hint(no) };
        self.instructions
            .clone()
            .filter(|text| labels.len() == 2 && !text.is_empty())
            .map(|statement| (yes, statement, hints))
    }

    fn parse_systemone<'body>(
        checker: &mut Checker<'body>,
        path: Path,
        name: &str,
        question: &'body Value,
        limits: &Limits,
    ) -> Option<Self> {
        let (criteria, criteria_path) = (&question["criteria"], path.key("criteria"));
        let (kind, options) = match (question["type"].as_str(), criteria) {
            (Some("noul"), Value::Null | Value::Object(_)) => {
                let mut hints = Hints {
                    when_true: rendered(&criteria["true"]),
                    when_false: rendered(&criteria["false"]),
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
                    2..=limits.choice_options.get(),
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
                checker.problem(
                    path.key("type"),
                    r#"Invalid option: expected one of "noul"|"choice"|"score""#,
                );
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

    fn parse_decisions<'body>(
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
                let choices = checker.array(path.key("choices"), question.get("choices"), 2..=255);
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
                let (levels_path, mut scale) = (path.key("levels"), Vec::new());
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
                checker.problem(
                    path.key("type"),
                    r#"Invalid option: expected one of "predicate"|"choice"|"score""#,
                );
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
