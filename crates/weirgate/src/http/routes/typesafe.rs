//! What TypeSafe's clients look for beside an error.

use serde_json::{Value, json};
use weirgate_api::ApiError;

pub fn detail(error: &ApiError) -> Option<Value> {
    let message = error.to_string();
    let problem = |problem: &str| {
        let (path, message) = problem.split_once(": ").unwrap_or(("body", problem));
        let place: Vec<&str> =
            ["body"].into_iter().chain(path.split('.').filter(|_| path != "body")).collect();
        json!({ "loc": place, "msg": message, "type": "value_error" })
    };
    match error.status() {
        400 => Some(message.split("; ").map(problem).collect()),
        401 => Some(json!({ "error_type": "authentication_error", "message": message })),
        _ => None,
    }
}
