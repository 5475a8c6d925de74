//! What happened, newest first: ledger entries, single calls, and changes.

use axum::extract::State;
use serde::Deserialize;
use serde_json::{Value, json};
use weirgate_accounts::{CallRecord, Page};

use super::input::{Paging, Parameters, Segment};
use super::{Admin, Reply, paged};

pub async fn ledger(
    State(admin): State<Admin>,
    path: Segment,
    Paging(page): Paging,
) -> Reply<Value> {
    Ok(paged(admin.accounts.ledger(path.id()?, page).await?))
}

pub async fn calls(
    State(admin): State<Admin>,
    path: Segment,
    Paging(page): Paging,
) -> Reply<Value> {
    let Page { items, next } = admin.accounts.calls(path.id()?, page).await?;
    let with_time = |call: &CallRecord| {
        let mut row = json!(call);
        row["admitted_at"] = json!(call.id.admitted_at());
        row
    };
    Ok(paged(Page { items: items.iter().map(with_time).collect(), next }))
}

#[derive(Deserialize)]
pub struct AuditFilter {
    org: Option<String>,
}

pub async fn audit(
    State(admin): State<Admin>,
    Paging(page): Paging,
    Parameters(filter): Parameters<AuditFilter>,
) -> Reply<Value> {
    let organization = filter.org.as_deref().map(str::parse).transpose()?;
    Ok(paged(admin.accounts.audit_entries(organization, page).await?))
}
