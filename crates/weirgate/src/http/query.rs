//! A query parameter that a route does not read is refused, since ignoring it would mislead.

use axum::http::Uri;
use weirgate_api::ApiError;

/// The refusal names the parameter, unless it is a pasted key.
pub fn check_query(uri: &Uri, known: &[&str]) -> Result<(), ApiError> {
    let mut pairs = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    let Some((name, _)) = pairs.find(|(name, _)| !known.contains(&&**name)) else { return Ok(()) };
    let name = if name.contains("_sk-") { "…" } else { &name };
    let known = if known.is_empty() { "none".to_owned() } else { known.join(", ") };
    Err(ApiError::InvalidRequest(format!(
        "query: unknown parameter \"{name:.100}\"; this call takes {known}"
    )))
}
