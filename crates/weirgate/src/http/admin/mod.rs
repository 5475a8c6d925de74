//! The admin API. The command line calls the same router, in process.

mod bounds;
mod budgets;
mod engines;
mod guard;
mod input;
mod keys;
mod links;
mod members;
mod organizations;
mod payments;
mod records;
mod requests;
mod routes;
mod statements;
mod tokens;
mod usage;

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::Method;
use axum::middleware::Next;
use axum::response::Response;
use axum::{Json, Router, middleware};
use schemars::JsonSchema;
use serde::Serialize;
use weirgate_accounts::{Accounts, Page};
use weirgate_api::ApiError;
use weirgate_engines::EngineStatus;
use weirgate_meter::Plans;
use weirgate_shop::Till;

pub use self::budgets::BudgetView;
pub use self::guard::{check_scraper, find_token};
pub use self::organizations::OrganizationView;
use super::failure::HttpError;
use super::openapi::{Operation, Route, split};
use super::query::check_query;
use crate::app::App;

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
    /// Empty where no server runs.
    pub engine_statuses: Arc<dyn Fn() -> Vec<EngineStatus> + Send + Sync>,
    pub till: Option<Arc<Till>>,
    pub sends_mail: bool,
}

impl Admin {
    pub fn of(app: &App) -> Self {
        let [for_plans, for_models, for_statuses] = [(); 3].map(|()| app.catalogs.subscribe());
        Self {
            accounts: Arc::clone(&app.accounts),
            till: app.till.clone(),
            sends_mail: app.config.mail.is_some(),
            plans: Arc::new(move || for_plans.borrow().offer.plans.clone()),
            engine_statuses: Arc::new(move || for_statuses.borrow().engine_statuses()),
            engine_models: Arc::new(move || {
                for_models.borrow().engines.keys().map(ToString::to_string).collect()
            }),
        }
    }
}

/// Who is calling, for the audit record. Every request to [`router`] carries one.
#[derive(Clone)]
pub struct Actor(pub String);

type Reply<T> = Result<Json<T>, HttpError>;

static OF_OPERATOR: LazyLock<(Router<Admin>, Vec<Operation>)> = LazyLock::new(|| {
    let (router, operations) = split(routes::of_operator().into_iter().map(with_described_query));
    (router, operations.into_iter().map(|operation| operation.below(PREFIX)).collect())
});
static OF_CUSTOMER: LazyLock<Router<Admin>> =
    LazyLock::new(|| split(routes::of_customer().into_iter().map(with_described_query)).0);

pub(super) fn operations() -> &'static [Operation] {
    &OF_OPERATOR.1
}

pub fn router(admin: Admin) -> Router {
    serving(OF_OPERATOR.0.clone(), admin)
}

pub fn customers_router(admin: Admin) -> Router {
    serving(OF_CUSTOMER.clone(), admin)
}

fn serving(routes: Router<Admin>, admin: Admin) -> Router {
    routes
        .method_not_allowed_fallback(unknown_route)
        .fallback(unknown_route)
        .layer(middleware::from_fn_with_state(admin.clone(), within_deadline))
        .with_state(admin)
}

/// A call takes the query parameters that its description gives it, and no others.
fn with_described_query(Route { operation, handler }: Route<Admin>) -> Route<Admin> {
    async fn check(
        State(known): State<Arc<[String]>>,
        request: Request,
        next: Next,
    ) -> Result<Response, HttpError> {
        check_query(request.uri(), &known.iter().map(String::as_str).collect::<Vec<_>>())?;
        Ok(next.run(request).await)
    }
    let known: Arc<[String]> = operation.query_names().into();
    Route { handler: handler.route_layer(middleware::from_fn_with_state(known, check)), operation }
}

async fn within_deadline(
    State(admin): State<Admin>,
    request: Request,
    next: Next,
) -> Result<Response, HttpError> {
    // A refund may wait for the card processor, and an erasure deletes many calls.
    let (method, path) = (request.method(), request.uri().path());
    let is_erasure = method == Method::DELETE && path.starts_with("/orgs/");
    let is_slow = method.is_safe() || is_erasure || path.ends_with("/refund");
    let deadline = if is_slow { READ_DEADLINE } else { CHANGE_DEADLINE };
    Ok(admin.accounts.within(deadline, async { Ok(next.run(request).await) }).await?)
}

async fn unknown_route() -> HttpError {
    ApiError::UnknownRoute(format!("/console/reference lists the calls under {PREFIX}.")).into()
}

/// The router behind a check of the admin token.
pub fn guarded_router(app: &Arc<App>) -> Router {
    router(Admin::of(app)).layer(middleware::from_fn_with_state(Arc::clone(app), guard::guard))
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

/// A list that has only one page.
fn unpaged<T>(items: Vec<T>) -> Json<List<T>> {
    paged(Page { items, next: None })
}
