//! The key that a request carries.

use axum::http::{HeaderMap, header};
use weirgate_accounts::Caller;
use weirgate_api::ApiError;
use weirgate_meter::{Fault, note_refusal};

use crate::app::App;

/// The caller hears only that the key is incorrect. Its record says why.
struct Lapsed {
    is_revoked: bool,
}

impl Fault for Lapsed {
    fn status_and_code(&self) -> (u16, &'static str) {
        ApiError::InvalidKey.status_and_code()
    }

    fn cause(&self) -> &'static str {
        if self.is_revoked { "key_revoked" } else { "key_expired" }
    }
}

/// Clients of `/v1/messages` send their key as `x-api-key`.
pub async fn authenticate(
    app: &App,
    headers: &HeaderMap,
    takes_key_header: bool,
) -> Result<Caller, ApiError> {
    let in_header =
        || Some(headers.get("x-api-key").filter(|_| takes_key_header)?.to_str().ok()?.to_owned());
    let key = bearer_token(headers).or_else(in_header).ok_or(ApiError::MissingKey)?;
    let key = app.accounts.known_key(&key).await?.ok_or(ApiError::InvalidKey)?;
    if !key.is_valid_at(app.accounts.now()) {
        note_refusal(&app.accounts, &key, None, &Lapsed { is_revoked: key.revoked_at.is_some() });
        return Err(ApiError::InvalidKey);
    }
    Ok(app.accounts.caller_with(key).await?)
}

/// For a route that every client calls.
pub async fn authenticate_any(app: &App, headers: &HeaderMap) -> Result<Caller, ApiError> {
    authenticate(app, headers, headers.contains_key("anthropic-version")).await
}

pub fn bearer_token(headers: &HeaderMap) -> Option<String> {
    let value = String::from_utf8_lossy(headers.get(header::AUTHORIZATION)?.as_bytes());
    let (scheme, token) = value.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().to_owned())
}
