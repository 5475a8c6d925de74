//! Finds requests, among the calls and the refusals.

use std::ops::Range;

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row};

use crate::error::check_text;
use crate::rows::Columns;
use crate::trace::arrival_of;
use crate::{
    Accounts, AccountsError, CallId, KeyId, OrganizationId, Page, PageRequest, Trace, Usage,
};

/// The same columns of each table.
const SOURCES: [&str; 2] = [
    "SELECT id, organization_id, key_id, model, outcome, estimated, requests, input_tokens,
         cached_tokens, output_tokens, cost, uncharged, test_tokens, request_id, status, error_code,
         CAST(NULL AS TEXT) AS cause, queued_ms, first_token_ms, duration_ms, decided_by, replica,
         engine_error FROM calls",
    "SELECT id, organization_id, key_id, model, 'refused' AS outcome, 0 AS estimated, 0 AS requests,
         0 AS input_tokens, 0 AS cached_tokens, 0 AS output_tokens, 0 AS cost, 0 AS uncharged,
         0 AS test_tokens, request_id, status, error_code, cause, CAST(NULL AS BIGINT) AS queued_ms,
         CAST(NULL AS BIGINT) AS first_token_ms, duration_ms, CAST(NULL AS TEXT) AS decided_by,
         CAST(NULL AS TEXT) AS replica, CAST(NULL AS TEXT) AS engine_error FROM refusals",
];
/// How long after its arrival a request is looked for. Most are admitted at once, and the rest
/// were slow to send their bodies.
const SEARCH_SPANS: [SignedDuration; 2] =
    [SignedDuration::from_secs(2), SignedDuration::from_hours(2)];
/// A fallback is admitted as the call before it ends.
const FALLBACK_SPAN: SignedDuration = SignedDuration::from_secs(10);
/// A node's clock is set by the store's now and then, and so may step back.
const CLOCK_STEP: SignedDuration = SignedDuration::from_secs(1);
const MAX_ATTEMPTS: usize = 16;

#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct RequestRecord {
    /// When it was admitted or refused.
    pub at: Timestamp,
    pub organization_id: OrganizationId,
    pub key_id: KeyId,
    pub key_name: String,
    /// Null if it was refused before its model was known.
    pub model: Option<String>,
    /// `completed`, `failed`, `abandoned` or `refused`.
    pub outcome: String,
    /// Which limit or fault refused it, as the metrics name it.
    pub cause: Option<String>,
    #[serde(flatten)]
    pub trace: Trace,
    pub estimated: bool,
    #[serde(flatten)]
    pub usage: Usage,
    #[serde(skip)]
    id: i64,
}

#[derive(Debug, Default)]
pub struct RequestFilter {
    pub key: Option<KeyId>,
    /// A request's id, a model, an outcome, an error code or a status.
    pub term: Option<String>,
    pub only_errors: bool,
    pub before: Option<Timestamp>,
}

impl RequestRecord {
    fn read(row: &AnyRow) -> sqlx::Result<Self> {
        let id = row.try_get("id")?;
        Ok(Self {
            id,
            at: CallId(id).admitted_at(),
            organization_id: OrganizationId(row.try_get("organization_id")?),
            key_id: KeyId(row.try_get("key_id")?),
            key_name: row.try_get("key_name")?,
            model: row.try_get("model")?,
            outcome: row.try_get("outcome")?,
            cause: row.try_get("cause")?,
            trace: Trace::read(row)?,
            estimated: row.flag("estimated")?,
            usage: Usage::read(row)?,
        })
    }
}

/// The first `$3` rows of both tables. Each is cut first, so that neither is read whole.
fn select(condition: &str, order: &str) -> AssertSqlSafe<String> {
    let tail = format!("ORDER BY id {order} LIMIT $3");
    let [calls, refusals] = SOURCES
        .map(|all| format!("SELECT * FROM (SELECT * FROM ({all}) a WHERE {condition} {tail}) b"));
    AssertSqlSafe(format!(
        "SELECT r.*, COALESCE((SELECT name FROM api_keys
         WHERE api_keys.id = key_id), '') AS key_name
         FROM ({calls} UNION ALL {refusals}) r {tail}"
    ))
}

fn ids_within(start: Timestamp, span: SignedDuration) -> Range<i64> {
    CallId::first_at(start).0..CallId::first_at(start + span).0
}

impl Accounts {
    /// One record, or with fallbacks one for each model that was tried, in order.
    pub async fn request(&self, id: &str) -> Result<Vec<RequestRecord>, AccountsError> {
        let id = id.trim().to_lowercase();
        let Some(arrival) = arrival_of(&id) else { return Ok(Vec::new()) };
        self.save_refusals().await?;
        let first_in = async |ids: Range<i64>| {
            let query = sqlx::query(select("id >= $1 AND id < $2 AND request_id = $4", "ASC"));
            let query = query.bind(ids.start).bind(ids.end).bind(1_i64).bind(&id);
            let row = query.fetch_optional(&self.database.reporters).await?;
            row.as_ref().map(RequestRecord::read).transpose()
        };
        let mut attempts = Vec::new();
        for span in SEARCH_SPANS {
            if attempts.is_empty() {
                attempts
                    .extend(first_in(ids_within(arrival - CLOCK_STEP, span + CLOCK_STEP)).await?);
            }
        }
        for index in 0..MAX_ATTEMPTS {
            let Some(failed) = attempts.get(index).filter(|it| it.outcome == "failed") else {
                break;
            };
            let end = arrival + SignedDuration::from_millis(failed.trace.duration_ms.unwrap_or(0));
            let near_its_end = ids_within(end - FALLBACK_SPAN, FALLBACK_SPAN * 2);
            let later = near_its_end.start.max(failed.id + 1)..near_its_end.end;
            attempts.extend(first_in(later).await?);
        }
        Ok(attempts)
    }

    /// Newest first.
    pub async fn requests(
        &self,
        organization: OrganizationId,
        filter: &RequestFilter,
        page: PageRequest,
    ) -> Result<Page<RequestRecord>, AccountsError> {
        self.organization(organization).await?;
        let term = filter.term.as_deref().map(str::trim).filter(|term| !term.is_empty());
        term.iter().try_for_each(|term| check_text("search", term))?;
        if let Some(id) = term.filter(|term| arrival_of(&term.to_lowercase()).is_some()) {
            let attempts = self.request(id).await?.into_iter().rev();
            let items = attempts.filter(|it| it.organization_id == organization).collect();
            return Ok(Page { items, next: None });
        }
        self.save_refusals().await?;
        let condition = "organization_id = $1 AND id < $2 AND ($4 = 0 OR key_id = $4)
            AND ($5 = 0 OR outcome <> 'completed')
            AND ($6 = '' OR $6 IN (LOWER(model), outcome, error_code, cause,
                CAST(status AS TEXT)))";
        let before = filter.before.filter(|it| *it < self.now());
        let end = before.map_or(i64::MAX, |it| CallId::first_at(it).0).min(page.newest_first());
        let query = sqlx::query(select(condition, "DESC")).bind(organization.0).bind(end);
        let query = query.bind(page.row_limit()).bind(filter.key.map_or(0, |key| key.0));
        let query = query.bind(i64::from(filter.only_errors));
        let query = query.bind(term.unwrap_or_default().to_lowercase());
        page.collect(&query.fetch_all(&self.database.reporters).await?, RequestRecord::read)
    }
}
