//! The admin API. The command line calls the same router, in process.

mod bounds;
pub mod description;
mod engines;
mod guard;
mod input;
mod keys;
mod links;
mod organizations;
mod payments;
mod records;
mod tokens;
mod usage;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use axum::extract::{MatchedPath, Request, State};
use axum::http::Method;
use axum::middleware::Next;
use axum::response::Response;
use axum::routing::{delete, get, post};
use axum::{Json, Router, middleware};
use schemars::JsonSchema;
use serde::Serialize;
use weirgate_accounts::{Accounts, Page};

pub use self::guard::{check_scraper, find_token};
pub use self::organizations::OrganizationView;
use crate::app::App;
use crate::config::Plans;
use crate::error::ApiError;
use crate::openapi::Operation;
use crate::pipeline::check_query;

pub const PREFIX: &str = "/admin/v1";
const CHANGE_DEADLINE: Duration = Duration::from_secs(5);
/// A report may be long.
const READ_DEADLINE: Duration = Duration::from_mins(2);

#[derive(Clone)]
pub struct Admin {
    pub accounts: Arc<Accounts>,
    /// The plans in force.
    pub plans: Arc<dyn Fn() -> Plans + Send + Sync>,
    pub engine_models: Arc<dyn Fn() -> Vec<String> + Send + Sync>,
}

impl Admin {
    pub fn of(app: &App) -> Self {
        let (for_plans, for_models) = (app.catalogs.subscribe(), app.catalogs.subscribe());
        Self {
            accounts: Arc::clone(&app.accounts),
            plans: Arc::new(move || for_plans.borrow().plans.clone()),
            engine_models: Arc::new(move || {
                for_models.borrow().engines.keys().map(ToString::to_string).collect()
            }),
        }
    }
}

/// Who is calling, for the audit record. Every request to [`router`] carries one.
#[derive(Clone)]
pub struct Actor(pub String);

type Reply<T> = Result<Json<T>, ApiError>;

pub fn router(admin: Admin) -> Router {
    let routes = Router::new()
        .route("/orgs", get(organizations::list).post(organizations::create))
        .route("/orgs/{id}", get(organizations::show).patch(organizations::change))
        .route("/orgs/{id}/billing/refresh", post(organizations::refresh))
        .route("/orgs/{id}/keys", get(keys::list).post(keys::create))
        .route("/orgs/{id}/links", post(links::create).delete(links::revoke))
        .route("/keys/{id}", get(keys::show).patch(keys::change).delete(keys::revoke))
        .route("/orgs/{id}/payments", get(payments::list).post(payments::create))
        .route("/payments/{reference}/refund", post(payments::refund))
        .route("/orgs/{id}/usage", get(usage::of_one))
        .route("/usage", get(usage::of_all))
        .route("/orgs/{id}/ledger", get(records::ledger))
        .route("/orgs/{id}/calls", get(records::calls))
        .route("/audit", get(records::audit))
        .route("/tokens", get(tokens::list).post(tokens::create))
        .route("/tokens/{id}", delete(tokens::revoke));
    serving(routes, admin)
}

/// What the console may call in a customer's name. It checks whose the ids are.
pub fn customers_router(admin: Admin) -> Router {
    let routes = Router::new()
        .route("/orgs/{id}/billing/refresh", post(organizations::refresh))
        .route("/orgs/{id}/keys", post(keys::create_for_customer))
        .route("/keys/{id}", delete(keys::revoke_for_customer))
        .route("/orgs/{id}/usage", get(usage::of_one));
    serving(routes, admin)
}

fn serving(routes: Router<Admin>, admin: Admin) -> Router {
    routes
        .route_layer(middleware::from_fn(with_described_query))
        .method_not_allowed_fallback(unknown_route)
        .fallback(unknown_route)
        .layer(middleware::from_fn_with_state(admin.clone(), within_deadline))
        .with_state(admin)
}

/// A call takes the query parameters that the API description gives it, and no others.
async fn with_described_query(
    route: MatchedPath,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    static OPERATIONS: LazyLock<Vec<Operation>> = LazyLock::new(description::operations);
    // In process, the router is not nested under the prefix.
    let path = format!("{PREFIX}{}", route.as_str().trim_start_matches(PREFIX));
    let method = if request.method() == Method::HEAD { "GET" } else { request.method().as_str() };
    if let Some(operation) = OPERATIONS.iter().find(|operation| operation.is(method, &path)) {
        check_query(request.uri(), &operation.query_names())?;
    }
    Ok(next.run(request).await)
}

async fn within_deadline(
    State(admin): State<Admin>,
    request: Request,
    next: Next,
) -> Result<Response, ApiError> {
    let deadline = if request.method().is_safe() { READ_DEADLINE } else { CHANGE_DEADLINE };
    Ok(admin.accounts.within(deadline, async { Ok(next.run(request).await) }).await?)
}

async fn unknown_route() -> ApiError {
    ApiError::UnknownRoute(format!("/console/reference lists the calls under {PREFIX}."))
}

/// The router behind a check of the admin token, with the calls that need a running server.
pub fn guarded_router(app: &Arc<App>) -> Router {
    let engines = get(engines::list)
        .route_layer(middleware::from_fn(with_described_query))
        .with_state(Arc::clone(app))
        .fallback(unknown_route);
    router(Admin::of(app))
        .route("/engines", engines)
        .layer(middleware::from_fn_with_state(Arc::clone(app), guard::guard))
}

/// One page of a list.
#[derive(Serialize, JsonSchema)]
pub struct List<T> {
    data: Vec<T>,
    has_more: bool,
    /// Pass it as `after` to get the next page.
    next: Option<String>,
}

fn paged<T>(Page { items, next }: Page<T>) -> Json<List<T>> {
    Json(List { data: items, has_more: next.is_some(), next: next.map(|id| id.to_string()) })
}
