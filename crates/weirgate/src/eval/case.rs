//! Reads labelled cases.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};

use super::EvalError;
use super::expected::Expected;
use crate::config::Limits;
use crate::decisions::questionnaire::Questionnaire;
use crate::decisions::{Decision, Task};
use crate::wire::parse_json;

pub struct Case {
    pub line: usize,
    pub capability: String,
    pub decision: Decision,
    pub expected: Expected,
}

/// A case's `image_file` is relative to `folder`.
pub fn read_all(text: &str, folder: &Path, limits: &Limits) -> Result<Vec<Case>, EvalError> {
    let lines = (1..)
        .zip(text.lines())
        .filter(|(_, text)| !text.trim_start_matches('\u{feff}').trim().is_empty());
    lines
        .map(|(line, text)| {
            Case::read(line, text, folder, limits)
                .map_err(|reason| EvalError::Case { line, reason })
        })
        .collect()
}

impl Case {
    fn read(line: usize, text: &str, folder: &Path, limits: &Limits) -> Result<Self, String> {
        let mut case = parse_json(text.as_bytes())
            .map_err(|error| format!("expected one JSON object a line ({error})"))?;
        if let Some(file) = case["image_file"].as_str().filter(|_| case["request"].is_object()) {
            let bytes =
                std::fs::read(folder.join(file)).map_err(|error| format!("{file}: {error}"))?;
            case["request"]["image"] = BASE64_STANDARD.encode(bytes).into();
        }
        let field = |name| case.get(name).ok_or(format!("\"{name}\" is missing"));
        let capability = field("capability")?
            .as_str()
            .unwrap_or_default()
            .trim()
            .to_lowercase()
            .replace('_', "-");
        let decision = if capability == "systemone" {
            Questionnaire::parse_systemone(field("request")?, limits)
                .map(Questionnaire::into_decision)
        } else {
            let known = capability
                .parse()
                .map_err(|_| format!("unknown capability {}", case["capability"]))?;
            Decision::parse(known, field("request")?, limits).map(Some)
        };
        let is_single = |decision: &Decision| match &decision.task {
            _ if decision.texts.is_many => false,
            Task::YesNo(task) => !task.statements.is_many,
            Task::Answer(questions) => !questions.0.is_many,
            _ => true,
        };
        let decision = decision.map_err(|error| format!("request: {error}"))?.filter(is_single);
        let (decision, expected) =
            (decision.ok_or("a case has one answer, so it cannot be a batch")?, field("expected")?);
        let expected = Expected::read(&decision.task, expected).ok_or(format!(
            "expected is {expected}, which is not a possible answer to this request"
        ))?;
        Ok(Self { line, capability, decision, expected })
    }
}
