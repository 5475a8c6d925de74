//! Organizations, their keys and tiers, and a ledger in integer money.
//!
//! [`Accounts`] is the one handle; each module adds the methods of its subject.
#![forbid(unsafe_code)]

mod admin_tokens;
mod audit;
mod billing;
mod bounds;
mod budgets;
mod cache;
mod calls;
mod cards;
mod chores;
mod classifiers;
mod copy;
mod database;
mod erasure;
mod error;
mod ids;
mod keys;
mod ledger;
mod members;
mod migrations;
mod money;
mod notices;
mod organizations;
mod outbox;
mod page;
mod passes;
mod payments;
mod postgres;
mod recording;
mod refusals;
mod reports;
mod requests;
mod restore;
mod retention;
mod rows;
mod secret;
mod soundness;
mod spending;
mod sqlite;
mod sqlite_file;
mod statements;
mod store_files;
mod subscriptions;
mod tiers;
mod time;
mod trace;
mod unconfirmed;
mod warnings;
mod watch;

pub use admin_tokens::{AdminToken, TokenScope};
pub use audit::AuditEntry;
pub use billing::Access;
pub use bounds::Bounds;
pub use budgets::{Budget, BudgetPeriod, BudgetSetting, Spender};
pub use cache::{CACHE_STALENESS_BOUND, Caller};
pub use calls::{Books, CallRecord, Outcome, Usage};
pub use cards::{
    CardCharge, CardClaim, CardPayment, ChargeEnd, ClaimKind, Purchase, RENEWAL_LEAD, Receipt,
    SavedCard, TopUp, Wallet,
};
pub use classifiers::{
    Classifier, ClassifierChange, ClassifierFile, ClassifierQuota, Edition, NewVersion,
};
pub use copy::Copied;
pub use error::{AccountsError, StoreFault};
pub use ids::{AdminTokenId, CallId, KeyId, MemberId, OrganizationId};
pub use keys::{Key, KeyKind, KeySettings, KeyWish, Party};
pub use ledger::LedgerEntry;
pub use members::{MailAddress, Membership};
pub use money::Usd;
pub use notices::{Notice, NoticeKind};
pub use organizations::{
    FREE_PLAN, HeldPlan, Organization, OrganizationSettings, PAY_AS_YOU_GO_PLAN, SAIL_PLAN,
};
pub use outbox::{Delivery, DeliveryKind};
pub use page::{Page, PageRequest};
pub use passes::{MailedLink, OperatorToken, Pass, Viewer};
pub use payments::{NewPayment, PartialRefund, Payment, PaymentKind};
pub use recording::Recorded;
pub use refusals::Refusal;
pub use reports::{Dimension, UsageQuery, UsageRow, UsageTotals};
pub use requests::{RequestFilter, RequestRecord};
pub use restore::{LaterAmount, Restored, restore};
pub use secret::Secret;
pub use spending::Spending;
pub use statements::{Statement, StatementLine};
pub use store_files::identity_of_files;
pub use subscriptions::Subscription;
pub use tiers::{BillingRules, BillingStatus, Tier, TierThreshold};
pub use time::{Clock, Month};
pub use trace::{Trace, new_request_id};
pub use unconfirmed::UnconfirmedCalls;
pub use warnings::LAPSE_WARNING;

pub struct Accounts {
    database: database::Database,
    /// `None` in SQLite.
    node: Option<postgres::Node>,
    store_id: String,
    cache: cache::Cache,
    call_ids: ids::CallIds,
    stamped_keys: recording::StampedKeys,
    refusals: refusals::Refusals,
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
        let path = std::path::absolute(path).unwrap_or_default();
        let store_id = Secret::hash(&path.to_string_lossy())[..4]
            .iter()
            .map(|byte| format!("{byte:02x}"))
            .collect();
        Self::new(database, None, store_id, rules, clock).await
    }

    /// Opens the PostgreSQL store at `url`, creating or migrating it as needed. Without a `clock`,
    /// the time is the store's.
    pub async fn open_postgres(
        url: &str,
        rules: BillingRules,
        clock: Option<Clock>,
    ) -> Result<Self, AccountsError> {
        let database = postgres::open(url).await?;
        let node = postgres::Node::new(&database.readers).await?;
        let store_id =
            sqlx::query_scalar("SELECT id FROM store").fetch_one(&database.readers).await?;
        let clock = clock.unwrap_or_else(|| node.clock());
        Self::new(database, Some(node), store_id, rules, clock).await
    }

    async fn new(
        database: database::Database,
        node: Option<postgres::Node>,
        store_id: String,
        rules: BillingRules,
        clock: Clock,
    ) -> Result<Self, AccountsError> {
        Ok(Self {
            cache: cache::Cache::new(&database).await?,
            call_ids: ids::CallIds::resume(&database).await?,
            stamped_keys: recording::StampedKeys::default(),
            refusals: refusals::Refusals::default(),
            database,
            node,
            store_id,
            rules,
            clock,
        })
    }

    /// Tells this store from others whose organizations have the same ids.
    pub fn store_id(&self) -> &str {
        &self.store_id
    }

    pub fn rules(&self) -> &BillingRules {
        &self.rules
    }

    pub fn now(&self) -> jiff::Timestamp {
        (self.clock)()
    }

    /// Gives up on `work` after `deadline`, if the store is across a network: a connection there
    /// can fall silent, and would stay taken for ever.
    pub async fn within<T>(
        &self,
        deadline: std::time::Duration,
        work: impl Future<Output = Result<T, AccountsError>>,
    ) -> Result<T, AccountsError> {
        self.database.within(deadline, work).await
    }

    /// Waits for open work, and closes every connection.
    pub async fn close(&self) {
        self.database.close().await;
    }
}
