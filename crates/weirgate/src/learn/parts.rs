//! Sends examples to a classifier, in as few bodies as the server takes.

use serde_json::{Value, json};
use weirgate_api::classifiers::{LessonKind, MAX_EXAMPLES};

use super::{Example, LearnError, Material};
use crate::calls::{Client, Fault};

/// The API names an example by its place in the body, which the file's owner never saw.
fn with_lines(message: &str, examples: &[Example]) -> String {
    let located = |problem: &str| {
        let rest = problem.strip_prefix("examples.")?;
        let (index, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let line = examples.get(index.parse::<usize>().ok()?)?.line;
        Some(format!("line {line}: {}", rest.trim_start_matches(['.', ':', ' '])))
    };
    let problems = message.split("; ").map(|it| located(it).unwrap_or_else(|| it.to_owned()));
    problems.collect::<Vec<_>>().join("; ")
}

/// Returns the report on them all. `part_bytes` is the size of body to try first.
pub async fn send(
    client: &Client,
    name: &str,
    mut kind: LessonKind,
    Material { labels, examples, .. }: &Material,
    mut part_bytes: usize,
) -> Result<Value, LearnError> {
    let mut sent_count = 0;
    loop {
        let mut body = json!({ "labels": labels.to_json() });
        let (mut bytes, mut part) =
            (body.to_string().len() + r#","examples":[]"#.len(), Vec::new());
        for example in examples[sent_count..].iter().take(MAX_EXAMPLES).map(Example::to_json) {
            let more_bytes = example.to_string().len() + 1;
            if bytes + more_bytes > part_bytes && !part.is_empty() {
                break;
            }
            bytes += more_bytes;
            part.push(example);
        }
        let count = part.len();
        body["examples"] = part.into();
        match client.teach(name, kind, &body).await {
            Ok(report) if sent_count + count == examples.len() => return Ok(report),
            Ok(_) => (sent_count, kind) = (sent_count + count, LessonKind::Add),
            Err(refusal) if refusal.fault == Fault::TooLarge && count > 1 => part_bytes = bytes / 2,
            Err(refusal) => {
                let mut message = with_lines(&refusal.message, &examples[sent_count..]);
                if sent_count > 0 {
                    let line = examples[sent_count].line;
                    message += &format!("\n{name} has taken only the examples before line {line}");
                }
                return Err(LearnError::Refused(message));
            }
        }
    }
}
