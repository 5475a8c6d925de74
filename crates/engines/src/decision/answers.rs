//! A decision server's reply, held to the questions that it was asked.

use std::ops::RangeInclusive;

use serde_json::{Map, Value, json};

use super::Question;
use crate::{Counts, EngineError, Whole};

const MISFIT: EngineError = EngineError::Broken("the engine's answers do not fit the questions");
/// Servers round each probability, and there may be hundreds.
const PLAUSIBLE_SUM: RangeInclusive<f64> = 0.5..=1.5;
/// They would show what other callers have sent to a shared cache.
const WITHHELD_FIELDS: [&str; 2] = ["prompt_eval_cached_count", "timings"];

#[derive(Default)]
pub struct Decided {
    /// For each question, the probability of each option; for a yes-no, of yes alone.
    pub scores: Vec<Vec<f64>>,
    pub counts: Counts,
    answers: Map<String, Value>,
    other_fields: Map<String, Value>,
}

impl Decided {
    /// `estimate` stands in for a count that the server does not give.
    pub(super) fn read(
        Whole { body, counts }: Whole,
        questions: &[Question],
        estimate: Counts,
    ) -> Result<Self, EngineError> {
        let mut fields: Map<String, Value> = serde_json::from_slice(&body).map_err(|_| MISFIT)?;
        let mut sent = fields.get_mut("answers").map(Value::take).unwrap_or_default();
        fields.retain(|name, _| !WITHHELD_FIELDS.contains(&name.as_str()));
        let input = if counts.is_input_estimated { estimate.input } else { counts.input };
        let counts = Counts { input, ..counts };
        let mut decided = Self { counts, other_fields: fields, ..Self::default() };
        for Question { name, body, .. } in questions {
            let answer = sent.get_mut(name).map(Value::take).ok_or(MISFIT)?;
            decided.scores.push(scores(body, &answer).ok_or(MISFIT)?);
            decided.answers.insert(name.clone(), answer);
        }
        Ok(decided)
    }

    pub(super) fn add(&mut self, later: Self) {
        self.scores.extend(later.scores);
        self.answers.extend(later.answers);
        self.other_fields.extend(later.other_fields);
        self.counts.input += later.counts.input;
        self.counts.output += later.counts.output;
        self.counts.is_input_estimated |= later.counts.is_input_estimated;
    }

    /// The server's own answers, under the caller's name for the model and with what is charged.
    pub fn into_reply(self, model: &str) -> Value {
        let Counts { input, output, .. } = self.counts;
        let mut reply = Value::Object(self.other_fields);
        reply["model"] = model.into();
        reply["answers"] = self.answers.into();
        reply["usage"] = json!({ "input_tokens": input, "output_tokens": output });
        reply
    }
}

fn probability(value: &Value) -> Option<f64> {
    value.as_f64().filter(|number| (0.0..=1.0).contains(number))
}

fn scores(question: &Value, answer: &Value) -> Option<Vec<f64>> {
    let options: Vec<String> = match (question["type"].as_str(), &question["criteria"]) {
        (Some("noul"), _) => return Some(vec![probability(&answer["noul"])?]),
        (Some("choice"), Value::Object(options)) => {
            options.get(answer["choice"].as_str()?)?;
            options.keys().cloned().collect()
        }
        (Some("score"), Value::Array(levels)) => {
            (0..levels.len()).map(|level| level.to_string()).collect()
        }
        // A form of the server's own, which only a caller who names the model can send.
        _ => return answer.is_object().then(Vec::new),
    };
    let shares = options.iter().map(|option| probability(&answer["probabilities"][option]));
    let shares: Vec<f64> = shares.collect::<Option<_>>()?;
    let sum: f64 = shares.iter().sum();
    PLAUSIBLE_SUM.contains(&sum).then(|| shares.iter().map(|share| share / sum).collect())
}
