//! A questionnaire's answers, as each protocol writes them.

use serde_json::{Value, json};

use super::question::{Question, QuestionKind};
use crate::MODEL;
use crate::rounded::Rounded;

/// Each question, with the probability of each option; for a yes-no, of yes alone.
pub type Answers<'a> = Vec<(&'a Question, Vec<f64>)>;

pub fn of_systemone(answers: &Answers, input_tokens: u64) -> Value {
    let named = answers.iter().map(|(question, scores)| {
        (question.name.as_str().unwrap_or_default(), systemone_answer(question, scores))
    });
    let usage = json!({ "input_tokens": input_tokens, "output_tokens": 0 });
    json!({ "model": MODEL, "answers": named.collect::<Value>(), "usage": usage })
}

pub fn of_decisions(
    answers: &Answers,
    model: &str,
    (input_tokens, output_tokens): (u64, u64),
) -> Value {
    let listed = answers.iter().map(|(question, scores)| decisions_answer(question, scores));
    let usage = json!({
        "input_tokens": input_tokens,
        "output_tokens": output_tokens,
        "total_tokens": input_tokens + output_tokens,
        "input_tokens_details": { "cached_tokens": 0, "cache_write_tokens": 0 },
        "output_tokens_details": { "reasoning_tokens": 0 },
    });
    json!({ "model": model, "answers": listed.collect::<Value>(), "usage": usage })
}

struct Summary {
    winner: usize,
    /// The mean index.
    score: Rounded,
    /// By TypeSafe's formula.
    confidence: Rounded,
}

fn summary(scores: &[f64]) -> Summary {
    let winner = (0..scores.len())
        .fold(0, |best, index| if scores[index] > scores[best] { index } else { best });
    let count = scores.len() as f64;
    Summary {
        winner,
        score: Rounded(scores.iter().enumerate().map(|(at, score)| at as f64 * score).sum()),
        confidence: Rounded(((count * scores[winner] - 1.0) / (count - 1.0)).clamp(0.0, 1.0)),
    }
}

fn by_level(values: impl Iterator<Item = Value>) -> Value {
    values.enumerate().map(|(level, value)| (level.to_string(), value)).collect()
}

fn systemone_answer(Question { options, kind, .. }: &Question, scores: &[f64]) -> Value {
    let Summary { winner, score, confidence } = summary(scores);
    let rounded = Rounded::keeping_sum(scores).into_iter().map(|score| json!(score));
    match kind {
        QuestionKind::YesNo { .. } => {
            json!({ "type": "noul", "noul": Rounded::keeping_side(scores[0]) })
        }
        QuestionKind::Choice(labels) => json!({
            "type": "choice",
            "choice": options[winner],
            "probabilities": labels.iter().map(|label| &label.name).zip(rounded).collect::<Value>(),
            "confidence": confidence,
        }),
        QuestionKind::Score(_) => json!({
            "type": "score",
            "score": score,
            "legend": by_level(options.iter().cloned()),
            "probabilities": by_level(rounded),
            "confidence": confidence,
        }),
    }
}

fn decisions_answer(Question { name, options, kind, .. }: &Question, scores: &[f64]) -> Value {
    let Summary { winner, score, confidence } = summary(scores);
    let listed = options.iter().zip(Rounded::keeping_sum(scores));
    match kind {
        QuestionKind::YesNo { .. } => {
            let probability = Rounded::keeping_side(scores[0]);
            json!({ "type": "predicate", "name": name, "probability": probability })
        }
        QuestionKind::Choice(_) => {
            let option = |(value, score)| json!({ "value": value, "probability": score });
            json!({
                "type": "choice",
                "name": name,
                "choice": options[winner],
                "confidence": confidence,
                "probabilities": listed.map(option).collect::<Value>(),
            })
        }
        QuestionKind::Score(_) => {
            let level = |(value, (label, probability))| {
                json!({
                    "label": label,
                    "value": value,
                    "probability": probability,
                })
            };
            json!({
                "type": "score",
                "name": name,
                "score": score,
                "confidence": confidence,
                "probabilities": listed.enumerate().map(level).collect::<Value>(),
            })
        }
    }
}
