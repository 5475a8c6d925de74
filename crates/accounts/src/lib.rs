//! Organizations, their keys and tiers, and a ledger in integer money.
//!
//! [`Accounts`] is the one handle; each module adds the methods of its subject.
#![forbid(unsafe_code)]

mod admin_tokens;
mod audit;
mod billing;
mod cache;
mod calls;
mod database;
mod error;
mod ids;
mod keys;
mod ledger;
mod money;
mod organizations;
mod page;
mod payments;
mod reports;
mod retention;
mod rows;
mod secret;
mod sqlite;
mod time;

pub use admin_tokens::{AdminToken, TokenScope};
pub use audit::AuditEntry;
pub use billing::{Access, BillingRules, BillingStatus, Tier, TierThreshold};
pub use cache::{CACHE_STALENESS_BOUND, Caller};
pub use calls::{Books, CallRecord, Outcome, Usage};
pub use error::AccountsError;
pub use ids::{AdminTokenId, CallId, KeyId, OrganizationId};
pub use keys::{Key, KeyKind, KeySettings};
pub use ledger::LedgerEntry;
pub use money::Usd;
pub use organizations::{FREE_PLAN, Organization, OrganizationSettings, PAY_AS_YOU_GO_PLAN};
pub use page::{Page, PageRequest};
pub use payments::{NewPayment, PartialRefund, Payment, PaymentKind};
pub use reports::{Dimension, UsageQuery, UsageRow, UsageTotals};
pub use secret::Secret;
pub use time::{Clock, Month};

pub struct Accounts {
    database: database::Database,
    cache: cache::Cache,
    call_ids: ids::CallIds,
    stamped_keys: calls::StampedKeys,
    rules: BillingRules,
    clock: Clock,
}

impl Accounts {
    /// Opens the SQLite store at `path`, creating or migrating it as needed.
    pub async fn open_sqlite(
        path: &std::path::Path,
        rules: BillingRules,
        clock: Clock,
    ) -> Result<Self, AccountsError> {
        let database = sqlite::open(path).await?;
        Ok(Self {
            cache: cache::Cache::new(&database).await?,
            call_ids: ids::CallIds::resume(&database).await?,
            stamped_keys: calls::StampedKeys::default(),
            database,
            rules,
            clock,
        })
    }

    pub fn rules(&self) -> &BillingRules {
        &self.rules
    }

    pub fn now(&self) -> jiff::Timestamp {
        (self.clock)()
    }

    /// Waits for open work, and closes every connection.
    pub async fn close(&self) {
        self.database.close().await;
    }
}
