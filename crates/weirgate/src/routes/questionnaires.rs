//! `POST /v1/systemone`, as TypeSafe's clients send it, and `POST /v1/decisions`, as OpenAI's do.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use serde_json::{Value, json};

use super::builtin;
use crate::app::App;
use crate::decisions::MODEL;
use crate::decisions::questionnaire::{Question, QuestionKind, Questionnaire};
use crate::error::ApiError;
use crate::observe::RequestId;
use crate::pipeline::{BudgetShare, Incoming, Price, Rejection, Route, Served, Ticket};
use crate::wire::{Rounded, json_of, utf16_length};

pub const SYSTEMONE: &str = "/v1/systemone";

pub struct Call {
    questionnaire: Questionnaire,
    is_systemone: bool,
    input_tokens: u64,
    _memory: BudgetShare,
}

impl Route for Call {
    async fn parse(app: &App, request: Incoming) -> Result<Self, Rejection> {
        let is_systemone = request.parts.uri.path() == SYSTEMONE;
        let parse = |body: Value| {
            let questionnaire = match is_systemone {
                true => Questionnaire::parse_systemone(&body, &app.config.limits)?,
                false => Questionnaire::parse_decisions(&body)?,
            };
            Ok((questionnaire, builtin::input_tokens(&body)))
        };
        let ((questionnaire, input_tokens), memory) =
            builtin::read_json(app, request, parse).await?;
        Ok(Self { questionnaire, is_systemone, input_tokens, _memory: memory })
    }

    fn price(&self, app: &App) -> Price {
        builtin::price(app, self.questionnaire.questions.len() as u64, self.input_tokens)
    }

    async fn run(self, ticket: &mut Ticket) -> Result<Served, ApiError> {
        let (judge, questionnaire) = (ticket.judge()?, &self.questionnaire);
        let writing = Box::pin(async {
            Ok(self.reply(&questionnaire.decide(&judge).await?).to_string().into_bytes())
        });
        let reply =
            builtin::work(ticket.app(), judge.turns(), (&questionnaire.effort, false), writing)
                .await?;
        let characters = utf16_length(&*questionnaire.state);
        Ok(builtin::served(builtin::json(reply), judge, self.input_tokens, Some(characters)))
    }
}

impl Call {
    fn reply(&self, answers: &[Vec<f64>]) -> Value {
        let (answers, input_tokens) =
            (self.questionnaire.questions.iter().zip(answers), self.input_tokens);
        if self.is_systemone {
            let named = answers.map(|(question, scores)| {
                (question.name.as_str().unwrap_or_default(), systemone_answer(question, scores))
            });
            json!({ "model": MODEL, "answers": named.collect::<Value>(), "usage": { "input_tokens": input_tokens, "output_tokens": 0 } })
        } else {
            let usage = json!({
                "input_tokens": input_tokens,
                "output_tokens": 0,
                "total_tokens": input_tokens,
                "input_tokens_details": { "cached_tokens": 0, "cache_write_tokens": 0 },
                "output_tokens_details": { "reasoning_tokens": 0 },
            });
            json!({ "model": MODEL, "answers": answers.map(|(question, scores)| decisions_answer(question, scores)).collect::<Value>(), "usage": usage })
        }
    }
}

/// The winner's index, the mean index, and the confidence by TypeSafe's formula.
fn summary(scores: &[f64]) -> (usize, Rounded, Rounded) {
    let winner = (0..scores.len())
        .fold(0, |best, index| if scores[index] > scores[best] { index } else { best });
    let (mean, count) = (
        scores.iter().enumerate().map(|(index, score)| index as f64 * score).sum(),
        scores.len() as f64,
    );
    (
        winner,
        Rounded(mean),
        Rounded(((count * scores[winner] - 1.0) / (count - 1.0)).clamp(0.0, 1.0)),
    )
}

fn systemone_answer(Question { options, kind, .. }: &Question, scores: &[f64]) -> Value {
    let ((winner, score, confidence), rounded) = (summary(scores), Rounded::keeping_sum(scores));
    match kind {
        QuestionKind::YesNo { .. } => {
            json!({ "type": "noul", "noul": Rounded::keeping_side(scores[0]) })
        }
        QuestionKind::Choice(labels) => {
            let probabilities: Value = labels
                .iter()
                .zip(rounded)
                .map(|(label, score)| (&label.name, json!(score)))
                .collect();
            json!({ "type": "choice", "choice": options[winner], "probabilities": probabilities, "confidence": confidence })
        }
        QuestionKind::Score(_) => {
            let by_level = |values: Vec<Value>| {
                values
                    .into_iter()
                    .enumerate()
                    .map(|(level, value)| (level.to_string(), value))
                    .collect::<Value>()
            };
            let probabilities = by_level(rounded.into_iter().map(|score| json!(score)).collect());
            json!({ "type": "score", "score": score, "legend": by_level(options.clone()), "probabilities": probabilities, "confidence": confidence })
        }
    }
}

fn decisions_answer(Question { name, options, kind, .. }: &Question, scores: &[f64]) -> Value {
    let ((winner, score, confidence), listed) =
        (summary(scores), options.iter().zip(Rounded::keeping_sum(scores)));
    match kind {
        QuestionKind::YesNo { .. } => {
            json!({ "type": "predicate", "name": name, "probability": Rounded::keeping_side(scores[0]) })
        }
        QuestionKind::Choice(_) => {
            let probabilities: Value = listed
                .map(|(value, score)| json!({ "value": value, "probability": score }))
                .collect();
            json!({ "type": "choice", "name": name, "choice": options[winner], "confidence": confidence, "probabilities": probabilities })
        }
        QuestionKind::Score(_) => {
            let level = |(value, (label, score))| json!({ "label": label, "value": value, "probability": score });
            let probabilities: Value = listed.enumerate().map(level).collect();
            json!({ "type": "score", "name": name, "score": score, "confidence": confidence, "probabilities": probabilities })
        }
    }
}

/// Adds what TypeSafe's clients look for: a request id, and `detail` beside an error.
pub async fn for_typesafe(
    Extension(RequestId(id)): Extension<RequestId>,
    response: Response,
) -> Response {
    let (mut parts, body) = response.into_parts();
    parts.headers.insert("x-typesafe-request-id", id);
    if !matches!(parts.status, StatusCode::BAD_REQUEST | StatusCode::UNAUTHORIZED) {
        return Response::from_parts(parts, body);
    }
    let mut envelope = json_of(body).await;
    let message = envelope["error"]["message"].as_str().unwrap_or_default().to_owned();
    let problem = |problem: &str| {
        let (path, message) = problem.split_once(": ").unwrap_or(("body", problem));
        let place: Vec<&str> =
            ["body"].into_iter().chain(path.split('.').filter(|_| path != "body")).collect();
        json!({ "loc": place, "msg": message, "type": "value_error" })
    };
    envelope["detail"] = match parts.status {
        StatusCode::UNAUTHORIZED => {
            json!({ "error_type": "authentication_error", "message": message })
        }
        _ => message.split("; ").map(problem).collect(),
    };
    parts.headers.remove(axum::http::header::CONTENT_LENGTH);
    (parts, Json(envelope)).into_response()
}
