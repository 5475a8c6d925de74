//! The check of an admin token.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method};
use axum::middleware::Next;
use axum::response::Response;
use tracing::Instrument;
use weirgate_accounts::{AdminToken, Secret, TokenScope};
use weirgate_api::ApiError;
use weirgate_meter::MeterError;

use super::Actor;
use crate::app::App;
use crate::http::auth::bearer_token;
use crate::http::body::Incoming;
use crate::http::client::Client;
use crate::http::failure::HttpError;

/// The stored token with this secret, or `None` for the environment's.
pub async fn find_token(app: &App, secret: &str) -> Result<Option<AdminToken>, ApiError> {
    // Hashes are compared, so the time taken says nothing about the token.
    if app.admin_token.as_deref().map(Secret::hash) == Some(Secret::hash(secret)) {
        return Ok(None);
    }
    app.accounts.authenticate_admin(secret).await?.map(Some).ok_or(ApiError::InvalidAdminToken)
}

/// Metrics matter most while the store is down, so the token that last passed then still does.
pub async fn check_scraper(app: &App, headers: &HeaderMap) -> Result<(), ApiError> {
    let secret = bearer_token(headers).ok_or(ApiError::MissingAdminToken)?;
    let found = find_token(app, &secret).await.and_then(|token| match token {
        Some(token) if token.scope == TokenScope::Payments => Err(ApiError::Forbidden),
        _ => Ok(()),
    });
    let hash = Secret::hash(&secret);
    let mut last_scraper = app.last_scraper.lock();
    match found {
        Ok(()) => *last_scraper = Some(hash),
        Err(ApiError::Meter(MeterError::StoreUnavailable)) if *last_scraper == Some(hash) => {}
        Err(error) => {
            last_scraper.take_if(|last| *last == hash);
            return Err(error);
        }
    }
    Ok(())
}

impl Actor {
    /// `None` stands for the environment's token.
    pub fn of_token(name: Option<String>) -> Self {
        Self(name.unwrap_or("WEIRGATE_ADMIN_TOKEN".to_owned()))
    }
}

fn covers(scope: TokenScope, method: &Method, path: &str) -> bool {
    let segments: Vec<&str> = path.split('/').skip(1).collect();
    match scope {
        TokenScope::Admin => true,
        TokenScope::Metrics => false,
        TokenScope::Payments => matches!(
            (method.as_str(), &segments[..]),
            ("GET" | "POST", ["orgs", _, "payments"])
                | ("POST", ["payments", _, "refund"])
                | ("GET", ["payments"] | ["orgs", _] | ["orgs", _, "statements", _])
        ),
    }
}

pub async fn guard(
    State(app): State<Arc<App>>,
    request: Request,
    next: Next,
) -> Result<Response, HttpError> {
    let (mut parts, body) = request.into_parts();
    let token =
        find_token(&app, &bearer_token(&parts.headers).ok_or(ApiError::MissingAdminToken)?).await?;
    if token.as_ref().is_some_and(|it| !covers(it.scope, &parts.method, parts.uri.path())) {
        return Err(ApiError::Forbidden.into());
    }
    app.accounts.check_current().await?;
    parts.extensions.insert(Actor::of_token(token.map(|token| token.name)));
    let client = Client::of(&parts, &app.config.server);
    parts.extensions.insert(client);
    let mut incoming = Incoming::new(Request::from_parts(parts, body), None);
    let (bytes, _memory) = incoming.read(&app).await?;
    // A change runs to its end even if its caller leaves, so that the caches always hear of it.
    let call = tokio::spawn(
        next.run(Request::from_parts(incoming.parts, Body::from(bytes))).in_current_span(),
    );
    call.await.map_err(|_| ApiError::Internal.into())
}
