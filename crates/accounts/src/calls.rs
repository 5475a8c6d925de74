//! Calls, and what they used.

use std::ops::AddAssign;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::rows::Columns;
use crate::{
    Accounts, AccountsError, CallId, KeyId, Month, OrganizationId, Page, PageRequest, Trace, Usd,
};

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
pub struct Usage {
    /// Request units.
    pub requests: u64,
    /// Cached ones included.
    pub input_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
    /// Taken from the credit balance.
    #[serde(rename = "cost_usd")]
    pub cost: Usd,
    /// Taken from the test allowance.
    pub test_tokens: u64,
    /// What it comes to at list prices, whoever paid. Budgets count this.
    #[serde(rename = "list_cost_usd", default)]
    pub list_cost: Usd,
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::AsRefStr,
    strum::EnumString,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Outcome {
    Completed,
    Failed,
    /// The caller left first.
    Abandoned,
}

/// A call counts on the day and in the month of its admission, which its id carries.
#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub struct CallRecord {
    pub id: CallId,
    pub organization_id: OrganizationId,
    pub key_id: KeyId,
    pub model: Arc<str>,
    pub outcome: Outcome,
    /// The engine did not report its counts.
    pub estimated: bool,
    #[serde(flatten)]
    pub usage: Usage,
    /// The key whose budget it shared. It is not stored with the call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub budget_source_key_id: Option<KeyId>,
    #[serde(flatten)]
    pub trace: Trace,
}

/// What an organization has spent from its two pools.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Books {
    pub spent: Usd,
    pub test_month: Month,
    pub test_tokens_spent: u64,
    /// By reversals. They add to the month's allowance, so that spending never falls.
    pub test_tokens_returned: u64,
}

impl Books {
    pub fn test_tokens_spent_in(&self, month: Month) -> u64 {
        if month == self.test_month { self.test_tokens_spent } else { 0 }
    }
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        self.requests += other.requests;
        self.input_tokens += other.input_tokens;
        self.cached_tokens += other.cached_tokens;
        self.output_tokens += other.output_tokens;
        self.cost.0 += other.cost.0;
        self.list_cost.0 += other.list_cost.0;
        self.test_tokens += other.test_tokens;
    }
}

impl Usage {
    pub(crate) fn read(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            requests: row.count("requests")?,
            input_tokens: row.count("input_tokens")?,
            cached_tokens: row.count("cached_tokens")?,
            output_tokens: row.count("output_tokens")?,
            cost: row.usd("cost")?,
            list_cost: Usd(row.usd("cost")?.0 + row.usd("uncharged")?.0),
            test_tokens: row.count("test_tokens")?,
        })
    }
}

impl CallRecord {
    pub(crate) fn read(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: CallId(row.try_get("id")?),
            organization_id: OrganizationId(row.try_get("organization_id")?),
            key_id: KeyId(row.try_get("key_id")?),
            model: row.try_get::<String, _>("model")?.into(),
            outcome: row.variant("outcome")?,
            estimated: row.flag("estimated")?,
            usage: Usage::read(row)?,
            budget_source_key_id: None,
            trace: Trace::read(row)?,
        })
    }
}

impl Accounts {
    /// The calls that have not expired, newest first.
    pub async fn calls(
        &self,
        id: OrganizationId,
        page: PageRequest,
    ) -> Result<Page<CallRecord>, AccountsError> {
        let sql =
            "SELECT * FROM calls WHERE organization_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3";
        page.collect(&self.rows_of(id, sql, page.newest_first(), page).await?, CallRecord::read)
    }
}
