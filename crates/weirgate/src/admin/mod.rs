//! The admin API. The command line calls the same router, in process.

mod engines;
mod input;
mod keys;
mod organizations;
mod payments;
mod records;
mod tokens;
mod usage;

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::{delete, get, post};
use axum::{Json, Router};
use serde::Serialize;
use serde_json::{Value, json};
use weirgate_accounts::{Accounts, Page, Secret, TokenScope};

pub use self::organizations::OrganizationView;
use crate::app::App;
use crate::config::Config;
use crate::error::ApiError;
use crate::pipeline::bearer_token;

pub const PREFIX: &str = "/admin/v1";

#[derive(Clone)]
pub struct Admin {
    pub accounts: Arc<Accounts>,
    pub config: Arc<Config>,
}

/// Who is calling, for the audit record. Every request to [`router`] carries one.
#[derive(Clone)]
pub struct Actor(pub String);

type Reply<T> = Result<Json<T>, ApiError>;

pub fn router(admin: Admin) -> Router {
    Router::new()
        .route("/orgs", get(organizations::list).post(organizations::create))
        .route("/orgs/{id}", get(organizations::show).patch(organizations::change))
        .route("/orgs/{id}/billing/refresh", post(organizations::refresh))
        .route("/orgs/{id}/keys", get(keys::list).post(keys::create))
        .route("/keys/{id}", get(keys::show).patch(keys::change).delete(keys::revoke))
        .route("/orgs/{id}/payments", get(payments::list).post(payments::create))
        .route("/payments/{reference}/refund", post(payments::refund))
        .route("/orgs/{id}/usage", get(usage::of_one))
        .route("/usage", get(usage::of_all))
        .route("/orgs/{id}/ledger", get(records::ledger))
        .route("/orgs/{id}/calls", get(records::calls))
        .route("/audit", get(records::audit))
        .route("/tokens", get(tokens::list).post(tokens::create))
        .route("/tokens/{id}", delete(tokens::revoke))
        .method_not_allowed_fallback(unknown_route)
        .fallback(unknown_route)
        .with_state(admin)
}

async fn unknown_route() -> ApiError {
    ApiError::UnknownRoute(format!("docs/admin-api.md lists the calls under {PREFIX}."))
}

/// The router behind a check of the admin token, with the calls that need a running server.
pub fn guarded_router(app: &Arc<App>) -> Router {
    let admin = Admin { accounts: Arc::clone(&app.accounts), config: Arc::clone(&app.config) };
    let engines = get(engines::list).with_state(Arc::clone(app)).fallback(unknown_route);
    router(admin)
        .route("/engines", engines)
        .layer(middleware::from_fn_with_state(Arc::clone(app), guard))
}

async fn guard(
    State(app): State<Arc<App>>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let (mut parts, body) = request.into_parts();
    let secret = bearer_token(&parts.headers).ok_or(ApiError::MissingAdminToken)?;
    // Hashes are compared, so the time taken says nothing about the token.
    let actor = if app.admin_token.as_deref().map(Secret::hash) == Some(Secret::hash(&secret)) {
        "WEIRGATE_ADMIN_TOKEN".to_owned()
    } else {
        let token =
            app.accounts.authenticate_admin(&secret).await?.ok_or(ApiError::InvalidAdminToken)?;
        (token.scope == TokenScope::Admin).then_some(token.name).ok_or(ApiError::Forbidden)?
    };
    app.accounts.check_current().await?;
    parts.extensions.insert(Actor(actor));
    let (bytes, _memory) = app.read_body(&parts.headers, body).await?;
    // A change runs to its end even if its caller leaves, so that the caches always hear of it.
    let call = tokio::spawn(next.run(Request::from_parts(parts, Body::from(bytes))));
    call.await.map_err(|_| ApiError::Internal)
}

fn paged<T: Serialize>(Page { items, next }: Page<T>) -> Json<Value> {
    Json(
        json!({ "data": items, "has_more": next.is_some(), "next": next.map(|id| id.to_string()) }),
    )
}

/// A new key or token with its secret, which is shown this once.
fn with_secret(created: impl Serialize, field: &str, secret: &Secret) -> Json<Value> {
    let mut body = json!(created);
    body[field] = secret.reveal().into();
    Json(body)
}
