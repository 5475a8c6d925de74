//! `GET /v1/account`: a caller's own limits, balance and usage.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::Response;
use jiff::tz::Offset;
use serde_json::{Value, json};
use weirgate_accounts::{Dimension, UsageQuery};
use weirgate_limits::Reading;

use crate::admin::OrganizationView;
use crate::app::App;
use crate::error::ApiError;
use crate::pipeline::{Policy, Standing, Terms, read_standing, unpriced};

pub async fn show(State(app): State<Arc<App>>, headers: HeaderMap) -> Result<Response, ApiError> {
    unpriced(&app, &headers, async |caller, standing| {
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

        let mut account = json!(OrganizationView::new(organization, &app.accounts));
        account["key"] = json!(*caller.key);
        account["region"] = json!(app.config.region);
        account["limits"] = buckets(standing);
        let terms = Terms::of(&app, caller, Policy::Engine, None);
        account["engine_limits"] = buckets(&read_standing(&app, terms).await?);
        account["pace"] = pace(&app, terms).await?;
        account["usage"] = json!({ "from": from, "to": to, "totals": totals, "rows": rows });
        Ok(Json(account))
    })
    .await
}

/// `null` for a key that is not paced.
async fn pace(app: &App, terms: Terms) -> Result<Value, ApiError> {
    let Some(pace) = terms.pace else { return Ok(Value::Null) };
    let plan = app.limits.read_plan(terms.scope).await?;
    Ok(json!({
        "tokens_per_second": pace.claim.tokens_per_second,
        "places": pace.claim.places,
        "running_requests": plan.running_calls,
        "queued_requests": plan.queued_calls,
        "debt_tokens": plan.debt_tokens,
    }))
}

fn buckets(standing: &Standing) -> Value {
    json!({ "requests": bucket(standing.requests), "tokens": standing.tokens.map(bucket) })
}

fn bucket(Reading { per_minute, remaining, full_in_ms }: Reading) -> Value {
    json!({ "per_minute": per_minute, "remaining": remaining, "reset_seconds": full_in_ms.div_ceil(1_000) })
}
