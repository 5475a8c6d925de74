//! Several questions about one state: the bodies of `/v1/systemone` and `/v1/decisions`.

mod description;
mod forwarding;
mod question;
mod replies;
mod state;

use std::ops::RangeInclusive;
use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use weirgate_decide::{Framing, Hints, Inquiry, Outcome, Posed, StatePart, Task, Wording};

pub use self::forwarding::Forwarded;
use self::question::{Question, QuestionKind};
use self::state::{last_turn, parts, render};
use crate::checker::{Checker, Path};
use crate::effort::Effort;
use crate::json::{billed_tokens, compact_length, utf16_length};
use crate::limits::{TEXT_LENGTH, TEXT_OR_EMPTY};
use crate::request::{Bill, Written};
use crate::{ApiError, Expected, Limits, MODEL, Request};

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
    parts: Arc<[StatePart]>,
    questions: Vec<Question>,
    wordings: Vec<Wording>,
    effort: Effort,
    input_tokens: u64,
}

/// What a question's task borrows, beside the question itself.
struct Prepared {
    as_yes_no: Option<(usize, String, Hints)>,
    hints: Hints,
    framing: Framing,
}

fn sent_state<'body>(checker: &mut Checker<'body>, name: &str) -> Option<&'body Value> {
    let state = checker.field(name).filter(|it| it.is_string() || it.is_object() || it.is_array());
    if state.is_none() {
        checker.problem(Path::Field(name), "Invalid input: expected string, object or array");
    }
    state
}

fn checked_state(checker: &mut Checker, name: &str, length: RangeInclusive<usize>) -> Arc<str> {
    let path = Path::Field(name);
    let Some(state) = sent_state(checker, name) else { return "".into() };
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

fn refuse_images(body: &Value) -> Result<(), ApiError> {
    match has_image(body) {
        true => Err(ApiError::UnsupportedRequest(
            "This route reads no images. Send them to /v1/decision-machine-1/ or \
             /v1/chat/completions.",
        )),
        false => Ok(()),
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
            Self::Decisions => {
                refuse_images(body)?;
                ("input", TEXT_LENGTH)
            }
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
            parts: parts(&body[state_field]),
            last_turn: last_turn(&body[state_field]),
            wordings: self.wordings(body, &body[state_field], &questions),
            questions,
            input_tokens: billed_tokens(compact_length(body)),
        }))
    }
}

impl Questionnaire {
    fn prepare(&self, question: &Question) -> Prepared {
        let framing = Framing {
            teaching: None,
            parts: Arc::clone(&self.parts),
            instructions: question.instructions.clone(),
            last_turn: self.last_turn.clone(),
        };
        let as_yes_no = question.as_yes_no();
        let hints = match (&as_yes_no, &question.kind) {
            (Some((.., hints)), _) | (_, QuestionKind::YesNo { hints, .. }) => hints.clone(),
            _ => Hints::default(),
        };
        Prepared { as_yes_no, hints: Hints { parts: Arc::clone(&self.parts), ..hints }, framing }
    }

    fn task<'a>(&'a self, question: &'a Question, prepared: &'a Prepared) -> Task<'a> {
        let (texts, framing) = (std::slice::from_ref(&self.state), &prepared.framing);
        match (&prepared.as_yes_no, &question.kind) {
            (Some((_, statement, _)), _) | (_, QuestionKind::YesNo { statement, .. }) => {
                let hints = &prepared.hints;
                Task::YesNo { texts, statements: std::slice::from_ref(statement), hints }
            }
            (None, QuestionKind::Choice(labels)) => Task::Classify { texts, labels, framing },
            (None, QuestionKind::Score(scale)) => Task::Rate { texts, scale, framing },
        }
    }
}

impl Prepared {
    /// The probability of each option; for a yes-no, of yes alone.
    fn scores(&self, outcome: Outcome) -> Result<Vec<f64>, ApiError> {
        Ok(match (outcome, &self.as_yes_no) {
            (Outcome::YesNo(yes), None) => vec![yes],
            (Outcome::YesNo(yes), Some((0, ..))) => vec![yes, 1.0 - yes],
            (Outcome::YesNo(yes), Some(_)) => vec![1.0 - yes, yes],
            (Outcome::Choice(options), _) => options.probabilities().to_vec(),
            _ => return Err(ApiError::Internal),
        })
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

    /// A choice among tools looks for their inputs with the span model.
    fn reads_documents(&self) -> bool {
        self.questions.iter().any(|question| matches!(question.kind, QuestionKind::Choice(_)))
    }

    async fn answer(&self, inquiry: &mut Inquiry<'_>, _: Timestamp) -> Result<Written, ApiError> {
        let prepared: Vec<Prepared> = self.questions.iter().map(|it| self.prepare(it)).collect();
        let posed: Vec<Posed> = (self.questions.iter().zip(&prepared).zip(&self.wordings))
            .map(|((question, prepared), wording)| Posed {
                task: self.task(question, prepared),
                wording: Some(wording),
            })
            .collect();
        let begin = |index| self.effort.begin_part(index, inquiry);
        let outcomes = inquiry.questionnaire(&posed, begin).await?;
        let mut answers = Vec::new();
        for ((question, prepared), outcome) in self.questions.iter().zip(&prepared).zip(outcomes) {
            answers.push((question, prepared.scores(outcome)?));
        }
        Ok(Written::json(&match self.protocol {
            Protocol::SystemOne => replies::of_systemone(&answers, self.input_tokens),
            Protocol::Decisions => replies::of_decisions(&answers, MODEL, (self.input_tokens, 0)),
        }))
    }

    fn is_single(&self) -> bool {
        self.protocol == Protocol::SystemOne && self.questions.len() == 1
    }

    fn expected(&self, value: &Value) -> Option<Expected> {
        Some(Expected::Question(self.questions.first()?.expected(value)?.into()))
    }
}
