//! What happened, newest first: ledger entries, single calls, and changes.

use axum::extract::State;
use serde::{Deserialize, Serialize};
use weirgate_accounts::{AuditEntry, CallRecord, LedgerEntry, Page};

use super::input::{Paging, Parameters, Segment};
use super::{Admin, List, Reply, paged};

pub async fn ledger(
    State(admin): State<Admin>,
    path: Segment,
    Paging(page): Paging,
) -> Reply<List<LedgerEntry>> {
    Ok(paged(admin.accounts.ledger(path.id()?, page).await?))
}

#[derive(Serialize, schemars::JsonSchema)]
pub struct Call {
    #[serde(flatten)]
    record: CallRecord,
    admitted_at: jiff::Timestamp,
}

pub async fn calls(
    State(admin): State<Admin>,
    path: Segment,
    Paging(page): Paging,
) -> Reply<List<Call>> {
    let Page { items, next } = admin.accounts.calls(path.id()?, page).await?;
    let with_time = |record: CallRecord| Call { admitted_at: record.id.admitted_at(), record };
    Ok(paged(Page { items: items.into_iter().map(with_time).collect(), next }))
}

#[derive(Deserialize, schemars::JsonSchema)]
pub struct AuditFilter {
    org: Option<String>,
}

pub async fn audit(
    State(admin): State<Admin>,
    Paging(page): Paging,
    Parameters(filter): Parameters<AuditFilter>,
) -> Reply<List<AuditEntry>> {
    let organization = filter.org.as_deref().map(str::parse).transpose()?;
    Ok(paged(admin.accounts.audit_entries(organization, page).await?))
}
