//! A questionnaire for a decision server, which speaks only `/v1/systemone`.

use std::sync::Arc;

use serde_json::{Map, Value, json};
use weirgate_decide::{Wording, with_distinct_keys};
use weirgate_engines::{Counts, Decided, Request};

use super::question::Question;
use super::{LISTED_QUESTIONS, Protocol, listed_questions, refuse_images, replies, sent_state};
use crate::checker::{Checker, Path};
use crate::scoring::words_of;
use crate::{ApiError, parse_json};

/// What is kept of a call that names a server's model, to write its reply.
pub struct Forwarded {
    /// Those of `/v1/decisions`, whose answers are translated back.
    listed: Option<Vec<Question>>,
}

impl Protocol {
    /// Checks a body as far as the gateway relies on it, and gives what the server is sent.
    pub fn forward(self, request: Request) -> Result<(Request, Forwarded), ApiError> {
        let body = parse_json(request.body().as_bytes())?;
        let mut checker = Checker::new(&body)?;
        if self == Self::SystemOne {
            sent_state(&mut checker, "state");
            let path = Path::Field("questions");
            match checker.field("questions") {
                Some(Value::Object(named)) => {
                    checker.size(path, ("object", "entries"), named.len(), LISTED_QUESTIONS);
                }
                other => checker.wrong_type(path, "record", other),
            }
            return checker.finish((request, Forwarded { listed: None }));
        }
        refuse_images(&body)?;
        sent_state(&mut checker, "input");
        let listed = listed_questions(&mut checker);
        checker.finish(())?;
        let named = with_distinct_keys(self.named_questions_of(&body));
        Ok((Request::of_questions(&body["input"], &named)?, Forwarded { listed: Some(listed) }))
    }

    /// Of a valid body, in order.
    fn named_questions_of(self, body: &Value) -> Vec<(String, Value)> {
        let questions = &body["questions"];
        match self {
            Self::SystemOne => (questions.as_object().into_iter().flatten())
                .map(|(name, question)| (name.clone(), known_fields(question)))
                .collect(),
            Self::Decisions => items(questions).map(translated).collect(),
        }
    }

    /// One for each of a valid body's `questions`.
    pub(super) fn wordings(self, body: &Value, state: &Value, parsed: &[Question]) -> Vec<Wording> {
        let state = Arc::new(state.clone());
        let wording = |((name, question), parsed): ((String, Value), &Question)| Wording {
            state: Arc::clone(&state),
            name,
            question,
            yes_index: parsed.as_yes_no().map_or(0, |(yes_index, ..)| yes_index),
        };
        self.named_questions_of(body).into_iter().zip(parsed).map(wording).collect()
    }
}

impl Forwarded {
    pub fn reply(&self, model: &str, decided: Decided) -> Value {
        let Some(questions) = &self.listed else { return decided.into_reply(model) };
        let Counts { input, output, .. } = decided.counts;
        let answers = questions.iter().zip(decided.scores).collect();
        replies::of_decisions(&answers, model, (input, output))
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// Other fields are not billed as a server would bill them, and may mean anything to it.
fn known_fields(question: &Value) -> Value {
    let known = ["type", "instructions", "criteria"].into_iter();
    known.filter_map(|name| Some((name, question.get(name)?.clone()))).collect()
}

/// A question of `/v1/decisions`, with its name.
fn translated(question: &Value) -> (String, Value) {
    let description = |option: &Value| {
        Some(&option["description"]).filter(|it| !it.is_null() && *it != "").map(words_of)
    };
    let (kind, criteria) = match question["type"].as_str() {
        Some("choice") => {
            let option = |choice: &Value| (words_of(&choice["value"]), json!(description(choice)));
            ("choice", with_distinct_keys(items(&question["choices"]).map(option)).into())
        }
        Some("score") => {
            let level = |level: &Value| match (words_of(&level["label"]), description(level)) {
                (label, Some(description)) => format!("{label}: {description}"),
                (label, None) => label,
            };
            ("score", items(&question["levels"]).map(level).collect())
        }
        _ => ("noul", Value::Null),
    };
    let instructions = question["instructions"].clone();
    let fields = [("type", kind.into()), ("instructions", instructions), ("criteria", criteria)];
    let fields: Map<String, Value> = (fields.into_iter().filter(|(_, value)| !value.is_null()))
        .map(|(name, value)| (name.to_owned(), value))
        .collect();
    (question["name"].as_str().unwrap_or("question").to_owned(), fields.into())
}
