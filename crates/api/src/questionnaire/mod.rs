//! Several questions about one state: the bodies of `/v1/systemone` and `/v1/decisions`.

mod description;
mod question;
mod replies;
mod state;

use std::ops::RangeInclusive;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use weirgate_decide::{DecideError, Framing, Inquiry};

use self::question::{Question, QuestionKind};
use self::state::{last_turn, render};
use crate::checker::{Checker, Path};
use crate::effort::Effort;
use crate::json::{billed_tokens, compact_length, utf16_length};
use crate::limits::{TEXT_LENGTH, TEXT_OR_EMPTY};
use crate::request::{Bill, Written};
use crate::{ApiError, Expected, Limits, Request};

const NAMED_QUESTIONS: RangeInclusive<usize> = 1..=32;
const LISTED_QUESTIONS: RangeInclusive<usize> = 1..=400;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protocol {
    /// TypeSafe's, whose questions have names.
    SystemOne,
    /// OpenAI's, whose questions are a list.
    Decisions,
}

struct Questionnaire {
    protocol: Protocol,
    state: Arc<str>,
    last_turn: Option<Arc<str>>,
    questions: Vec<Question>,
    effort: Effort,
    input_tokens: u64,
}

fn checked_state(checker: &mut Checker, name: &str, length: RangeInclusive<usize>) -> Arc<str> {
    let path = Path::Field(name);
    let Some(state @ (Value::String(_) | Value::Object(_) | Value::Array(_))) = checker.field(name)
    else {
        checker.problem(path, "Invalid input: expected string, object or array");
        return "".into();
    };
    let text = render(state);
    checker.size(path, ("string", "characters"), utf16_length(&text), length);
    text.into()
}

fn has_image(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_image),
        Value::Object(fields) => value["type"] == "input_image" || fields.values().any(has_image),
        _ => false,
    }
}

fn named_questions(checker: &mut Checker, limits: &Limits) -> Vec<Question> {
    let path = Path::Field("questions");
    let sent = checker.field("questions");
    let Some(Value::Object(named)) = sent else {
        checker.wrong_type(path, "record", sent);
        return Vec::new();
    };
    checker.size(path, ("object", "entries"), named.len(), NAMED_QUESTIONS);
    let mut parse = |name: &str, question| {
        Question::parse_systemone(checker, path.key(name), name, question, limits)
    };
    named.iter().take(*NAMED_QUESTIONS.end()).filter_map(|(name, it)| parse(name, it)).collect()
}

fn listed_questions(checker: &mut Checker) -> Vec<Question> {
    let path = Path::Field("questions");
    let listed = checker.array(path, checker.field("questions"), LISTED_QUESTIONS);
    let parse = |(index, question)| Question::parse_decisions(checker, path.index(index), question);
    listed.iter().enumerate().filter_map(parse).collect()
}

impl Protocol {
    pub fn parse(self, body: &Value, limits: &Limits) -> Result<Box<dyn Request>, ApiError> {
        let mut checker = Checker::new(body)?;
        let (state_field, length) = match self {
            Self::SystemOne => ("state", TEXT_OR_EMPTY),
            Self::Decisions if has_image(body) => {
                return Err(ApiError::UnsupportedRequest(
                    "This route reads no images. Send them to /v1/decision-machine-1/ or \
                     /v1/chat/completions.",
                ));
            }
            Self::Decisions => ("input", TEXT_LENGTH),
        };
        let state = checked_state(&mut checker, state_field, length);
        let questions = match self {
            Self::SystemOne => named_questions(&mut checker, limits),
            Self::Decisions => listed_questions(&mut checker),
        };
        checker.finish(())?;
        let effort: Effort = questions.iter().map(|question| question.effort(&state)).collect();
        Ok(Box::new(Questionnaire {
            protocol: self,
            effort: effort.checked()?,
            state,
            last_turn: last_turn(&body[state_field]),
            questions,
            input_tokens: billed_tokens(compact_length(body)),
        }))
    }
}

impl Questionnaire {
    /// The probability of each option; for a yes-no, of yes alone.
    async fn decide(
        &self,
        inquiry: &Inquiry<'_>,
        question: &Question,
    ) -> Result<Vec<f64>, DecideError> {
        let texts = std::slice::from_ref(&self.state);
        if let Some((yes_index, statement, hints)) = question.as_yes_no() {
            let yes = inquiry.yes_no(texts, &[statement], &hints).await?[0][0];
            return Ok(if yes_index == 0 { vec![yes, 1.0 - yes] } else { vec![1.0 - yes, yes] });
        }
        let framing = Framing {
            teaching: None,
            instructions: question.instructions.clone(),
            last_turn: self.last_turn.clone(),
        };
        let decided = match &question.kind {
            QuestionKind::YesNo { statement, hints } => {
                let statements = std::slice::from_ref(statement);
                return Ok(inquiry.yes_no(texts, statements, hints).await?.remove(0));
            }
            QuestionKind::Choice(labels) => inquiry.classify(texts, labels, &framing).await?,
            QuestionKind::Score(levels) => inquiry.rate(texts, levels, &framing).await?,
        };
        Ok(decided[0].probabilities().to_vec())
    }
}

#[async_trait::async_trait]
impl Request for Questionnaire {
    fn bill(&self) -> Bill {
        Bill::of_decision(self.questions.len(), self.input_tokens, Some(utf16_length(&*self.state)))
    }

    fn effort(&self) -> &Effort {
        &self.effort
    }

    async fn answer(&self, inquiry: &mut Inquiry<'_>, _: Timestamp) -> Result<Written, ApiError> {
        let mut answers = Vec::new();
        for (index, question) in self.questions.iter().enumerate() {
            self.effort.begin_part(index, inquiry);
            answers.push((question, self.decide(inquiry, question).await?));
        }
        Ok(Written::json(&match self.protocol {
            Protocol::SystemOne => replies::of_systemone(&answers, self.input_tokens),
            Protocol::Decisions => replies::of_decisions(&answers, self.input_tokens),
        }))
    }

    fn is_single(&self) -> bool {
        self.protocol == Protocol::SystemOne && self.questions.len() == 1
    }

    fn expected(&self, value: &Value) -> Option<Expected> {
        Some(Expected::Question(self.questions.first()?.expected(value)?.into()))
    }
}
