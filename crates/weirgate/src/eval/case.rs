//! Reads labelled cases.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};
use weirgate_api::{Capability, Expected, Limits, Protocol, Request, parse_json};

use super::EvalError;

pub struct Case {
    pub line: usize,
    /// The same for the same case, in any file.
    pub sha256: [u8; 32],
    pub capability: String,
    pub request: Box<dyn Request>,
    pub expected: Expected,
}

/// A case's `image_file` or `document_file` is relative to the file.
pub fn read_file(path: &Path, limits: &Limits) -> Result<Vec<Case>, EvalError> {
    let text = std::fs::read_to_string(path)
        .map_err(|source| EvalError::Unreadable { path: path.to_owned(), source })?;
    let folder = path.parent().unwrap_or(path);
    let read = |(line, text)| {
        Case::read(line, text, folder, limits).map_err(|reason| EvalError::Case { line, reason })
    };
    let lines = (1..).zip(text.lines());
    let lines = lines.filter(|(_, text)| !text.trim_start_matches('\u{feff}').trim().is_empty());
    let cases: Vec<Case> = lines.map(read).collect::<Result<_, _>>()?;
    if cases.is_empty() { Err(EvalError::Empty(path.to_owned())) } else { Ok(cases) }
}

impl Case {
    fn read(line: usize, text: &str, folder: &Path, limits: &Limits) -> Result<Self, String> {
        let mut case = parse_json(text.as_bytes())
            .map_err(|error| format!("expected one JSON object a line ({error})"))?;
        for (name, field) in [("image_file", "image"), ("document_file", "document")] {
            if let Some(file) = case[name].as_str().filter(|_| case["request"].is_object()) {
                let bytes =
                    std::fs::read(folder.join(file)).map_err(|error| format!("{file}: {error}"))?;
                case["request"][field] = BASE64_STANDARD.encode(bytes).into();
            }
        }
        let field = |name| case.get(name).ok_or(format!("\"{name}\" is missing"));
        let named = field("capability")?;
        let capability = named.as_str().unwrap_or_default().trim().to_lowercase().replace('_', "-");
        let request = match Capability::named(&capability) {
            Some(known) => known.parse(field("request")?.clone(), limits),
            None if capability == "systemone" => {
                Protocol::SystemOne.parse(field("request")?, limits)
            }
            None => return Err(format!("unknown capability {named}")),
        };
        let request = request.map_err(|error| format!("request: {error}"))?;
        if !request.is_single() {
            return Err("a case has one answer, so it cannot be a batch".to_owned());
        }
        let expected = field("expected")?;
        let expected = request.expected(expected).ok_or(format!(
            "expected is {expected}, which is not a possible answer to this request"
        ))?;
        let sha256 = Sha256::digest(case.to_string()).into();
        Ok(Self { line, sha256, capability, request, expected })
    }
}
