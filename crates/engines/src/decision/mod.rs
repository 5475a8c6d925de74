//! Questions about one state, put to a decision server in as few calls as its limits allow.

mod answers;
mod quirks;

use std::ops::Range;
use std::sync::Arc;

use hyper::HeaderMap;
use serde_json::{Map, Value, json};

pub use self::answers::Decided;
use crate::{
    Call, Counts, Engine, EngineError, Progress, Request, RequestError, SYSTEM_ONE, estimate,
};

/// What a model's template may add to each question.
const TEMPLATE_TOKENS: u64 = 64;
/// The top-level lists of files that Ollama and llama.cpp take.
const FILE_FIELDS: [&str; 2] = ["images", "files"];

struct Question {
    name: String,
    body: Value,
    /// As a member of a JSON object.
    written: String,
}

pub struct DecisionCall {
    call: Call,
    engine: Arc<Engine>,
    questions: Vec<Question>,
    /// Those of the state and its files, which every call repeats.
    state_tokens: u64,
    state_bytes: usize,
}

impl Request {
    /// A `/v1/systemone` body, which is sent under its engine's own name for the model.
    pub fn of_questions(
        state: &Value,
        questions: &Map<String, Value>,
    ) -> Result<Self, RequestError> {
        let body = json!({ "model": "", "state": state, "questions": questions });
        Self::parse(&SYSTEM_ONE, body.to_string())
    }
}

impl Engine {
    pub fn prepare_decision(
        self: &Arc<Self>,
        request: Request,
        organization: u64,
    ) -> Result<DecisionCall, RequestError> {
        let named: Map<String, Value> = request.typed("questions", "record")?.unwrap_or_default();
        let question = |(name, mut body): (String, Value)| {
            quirks::suit(self.settings.kind, &name, &mut body);
            Question { written: format!("{}:{body}", json!(name)), name, body }
        };
        let file_count = |field| {
            let files = request.typed::<Vec<serde::de::IgnoredAny>>(field, "array")?;
            Ok(files.map_or(0, |files| files.len() as u64))
        };
        let files: u64 =
            FILE_FIELDS.into_iter().map(file_count).sum::<Result<_, RequestError>>()?;
        let state = request.raw("state").unwrap_or_default();
        Ok(DecisionCall {
            engine: Arc::clone(self),
            questions: named.into_iter().map(question).collect(),
            state_tokens: estimate::of_json(state).tokens + files * estimate::MEDIA_TOKENS,
            state_bytes: state.len(),
            call: self.prepare(request, organization, &HeaderMap::new())?,
        })
    }
}

impl DecisionCall {
    /// Most servers read the state again for each question, and count it each time.
    pub fn hold(&self) -> Counts {
        let count = self.questions.len() as u64;
        let repeats = count.saturating_sub(1) * self.state_tokens + count * TEMPLATE_TOKENS;
        let prompt = self.prompt();
        Counts { input: prompt.input + repeats, output: count, ..prompt }
    }

    /// What is charged where the server says nothing: the state once, and the questions.
    pub fn prompt(&self) -> Counts {
        self.estimate(&self.questions)
    }

    fn estimate(&self, questions: &[Question]) -> Counts {
        let own: u64 = questions.iter().map(|it| estimate::of_json(&it.written).tokens).sum();
        Counts { is_input_estimated: true, ..Counts::of_input(self.state_tokens + own) }
    }

    /// Runs of questions, each within the server's limits on their number and on a body's size.
    fn batches(&self) -> Vec<Range<usize>> {
        let settings = &self.engine.settings;
        let room_bytes = quirks::max_content_bytes(settings.kind).saturating_sub(self.state_bytes);
        let mut batches: Vec<Range<usize>> = Vec::new();
        let mut batch_bytes = 0;
        for (index, question) in self.questions.iter().enumerate() {
            let own_bytes = question.written.len() + 1;
            batch_bytes += own_bytes;
            match batches.last_mut() {
                Some(last) if last.len() < settings.max_questions && batch_bytes <= room_bytes => {
                    last.end += 1;
                }
                _ => {
                    batches.push(index..index + 1);
                    batch_bytes = own_bytes;
                }
            }
        }
        batches
    }

    pub async fn decide(&self, mut watch: impl FnMut(Progress)) -> Result<Decided, EngineError> {
        let mut pending = self.batches();
        pending.reverse();
        let mut all = Decided::default();
        while let Some(batch) = pending.pop() {
            let questions = &self.questions[batch.clone()];
            let members: Vec<&str> = questions.iter().map(|it| it.written.as_str()).collect();
            let written = format!("{{{}}}", members.join(","));
            let read = |whole| Decided::read(whole, questions, self.estimate(questions));
            match self.call.whole_with(("questions", &written), &mut watch, read).await {
                Ok(part) => all.add(part),
                // Some models read all of a call's questions in one prompt.
                Err(EngineError::ContextFull(_)) if batch.len() > 1 => {
                    let middle = batch.start + batch.len() / 2;
                    pending.extend([middle..batch.end, batch.start..middle]);
                }
                Err(error) => return Err(error),
            }
        }
        Ok(all)
    }
}
