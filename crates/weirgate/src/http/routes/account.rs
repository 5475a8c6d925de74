//! `GET /v1/account`: a caller's own limits, balance and usage.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::{HeaderMap, Uri};
use axum::response::Response;
use jiff::civil::Date;
use jiff::tz::Offset;
use schemars::JsonSchema;
use serde::Serialize;
use weirgate_accounts::{Dimension, Key, UsageQuery, UsageRow, UsageTotals};
use weirgate_api::ApiError;
use weirgate_api::schemas::written;
use weirgate_limits::Reading;
use weirgate_meter::{Policy, Standing, Terms};

use super::Route;
use super::models::served;
use crate::app::App;
use crate::http::admin::{BudgetView, OrganizationView};
use crate::http::auth::authenticate_any;
use crate::http::failure::HttpError;
use crate::http::headers::respond;
use crate::http::openapi::{Group, Operation};
use crate::http::query::check_query;

#[derive(Serialize, JsonSchema)]
struct Account {
    #[serde(flatten)]
    organization: OrganizationView,
    key: Key,
    /// What both the key and its organization allow, as in `GET /v1/models`.
    callable_models: Vec<String>,
    region: String,
    /// On the built-in models.
    limits: Buckets,
    engine_limits: Buckets,
    /// Null for a key that is not paced.
    pace: Option<Pace>,
    /// Those that bind this key.
    budgets: Vec<BudgetView>,
    usage: MonthSoFar,
}

#[derive(Serialize, JsonSchema)]
struct Buckets {
    requests: Bucket,
    tokens: Option<Bucket>,
}

#[derive(Serialize, JsonSchema)]
struct Bucket {
    per_minute: u64,
    remaining: u64,
    reset_seconds: u64,
}

#[derive(Serialize, JsonSchema)]
struct Pace {
    tokens_per_second: u32,
    places: u32,
    running_requests: usize,
    queued_requests: usize,
    debt_tokens: u64,
}

#[derive(Serialize, JsonSchema)]
struct MonthSoFar {
    from: Date,
    to: Date,
    totals: UsageTotals,
    rows: Vec<UsageRow>,
}

pub fn route() -> Route {
    let summary = "The key's limits, balance and usage";
    Operation::new(Group::Account, "GET /v1/account", summary, written::<Account>()).served_by(show)
}

async fn show(
    State(app): State<Arc<App>>,
    uri: Uri,
    headers: HeaderMap,
) -> Result<Response, HttpError> {
    let caller = &authenticate_any(&app, &headers).await?;
    let serving = app.gate.serve_unpriced(caller, async |standing| {
        check_query(&uri, &[])?;
        // The cached organization's spending may be behind.
        let organization = app.accounts.organization(caller.organization.id).await?;
        let to = Offset::UTC.to_datetime(app.accounts.now()).date();
        let from = to.first_of_month();
        let query = UsageQuery {
            organization: Some(organization.id),
            from,
            to,
            group_by: vec![Dimension::Model],
        };
        let (totals, rows) = app.accounts.usage(&query).await?;

        let terms = Terms::of(&app.gate, caller, Policy::Engine, None);
        let callable_models = served(&app, &app.catalog(), caller)
            .iter()
            .map(|model| model.name.to_owned())
            .collect();
        Ok(Json(Account {
            organization: OrganizationView::new(organization, &app.accounts),
            // The cached one does not know when it was last used.
            key: app.accounts.key(caller.key.id).await?,
            callable_models,
            region: app.config.region.clone(),
            limits: buckets(&standing),
            engine_limits: buckets(&Standing::read(&app.gate, terms).await?),
            pace: pace(&app, terms).await?,
            budgets: BudgetView::of(&app.accounts, caller.organization.id, caller.budgets())
                .await?,
            usage: MonthSoFar { from, to, totals, rows },
        }))
    });
    Ok(respond(serving.await))
}

async fn pace(app: &App, terms: Terms) -> Result<Option<Pace>, ApiError> {
    let Some(pace) = terms.pace else { return Ok(None) };
    let plan = app.gate.limits.read_plan(terms.scope).await?;
    Ok(Some(Pace {
        tokens_per_second: pace.claim.tokens_per_second.get(),
        places: pace.claim.places.get(),
        running_requests: plan.running_calls,
        queued_requests: plan.queued_calls,
        debt_tokens: plan.debt_tokens,
    }))
}

fn buckets(standing: &Standing) -> Buckets {
    let bucket = |Reading { per_minute, remaining, full_in_ms }| Bucket {
        per_minute,
        remaining,
        reset_seconds: full_in_ms.div_ceil(1_000),
    };
    Buckets { requests: bucket(standing.requests), tokens: standing.tokens.map(bucket) }
}
