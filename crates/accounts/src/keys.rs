mod of_customers;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::any::AnyRow;
use sqlx::{AnyExecutor, Row};

pub use self::of_customers::KeyWish;
use crate::audit::{Change, difference};
use crate::database::{Database, Statement, Write};
use crate::error::check_text;
use crate::rows::Columns;
use crate::secret::SecretHash;
use crate::{
    Accounts, AccountsError, Bounds, Budget, BudgetSetting, KeyId, OrganizationId, Page,
    PageRequest, Secret, Spender, organizations,
};

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::AsRefStr,
    strum::EnumIter,
    strum::EnumString,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum KeyKind {
    Test,
    Production,
    Sail,
}

impl KeyKind {
    pub(crate) fn prefix(self) -> &'static str {
        match self {
            Self::Test => "test_sk-",
            Self::Production => "prod_sk-",
            Self::Sail => "sail_sk-",
        }
    }
}

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    strum::AsRefStr,
    strum::EnumString,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Party {
    Operator,
    Customer,
}

/// What an operator sets, and may change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, schemars::JsonSchema)]
pub struct KeySettings {
    pub name: String,
    #[serde(flatten)]
    pub bounds: Bounds,
    pub expires_at: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct Key {
    pub id: KeyId,
    pub organization_id: OrganizationId,
    pub kind: KeyKind,
    #[serde(flatten)]
    pub settings: KeySettings,
    pub last_four: String,
    pub created_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
    /// To the minute.
    pub last_used_at: Option<Timestamp>,
    pub created_by: Party,
    /// The customer's, for this key alone. It binds beside the operator's.
    pub own_budget: BudgetSetting,
    /// The key that it was made from, whose budget it spends from whatever else changes.
    pub budget_source_key_id: Option<KeyId>,
    /// That key's budget.
    pub shared_budget: BudgetSetting,
    /// The operator's key whose models, limits and expiry it follows, and whose buckets it shares.
    pub source_key_id: Option<KeyId>,
    #[serde(skip)]
    is_revoked_by_customer: bool,
}

impl KeySettings {
    fn bind<'q>(&self, statement: Statement<'q>) -> Result<Statement<'q>, AccountsError> {
        if !self.name.is_empty() {
            check_text("name", &self.name)?;
        }
        let expires_ms = self.expires_at.map(Timestamp::as_millisecond);
        self.bounds.bind(statement.bind(&self.name).bind(expires_ms))
    }
}

impl Key {
    pub fn is_valid_at(&self, now: Timestamp) -> bool {
        self.revoked_at.is_none() && !self.is_expired_at(now)
    }

    fn is_expired_at(&self, now: Timestamp) -> bool {
        self.settings.expires_at.is_some_and(|expiry| expiry <= now)
    }

    /// The key whose buckets it draws on, so that more keys never give a customer more. `None` for
    /// the pair that a customer's keys share when the operator has given them no limits.
    pub fn bucket_owner(&self) -> Option<KeyId> {
        let has_own =
            self.created_by == Party::Operator || self.settings.bounds.limits() != [None; 2];
        self.source_key_id.or(has_own.then_some(self.id))
    }

    pub fn budgets(&self) -> [Option<Budget>; 3] {
        let of_source = |id| self.shared_budget.of(Spender::KeyAndFollowers(id));
        [
            self.budget_source_key_id.and_then(of_source),
            self.settings.bounds.budget.of(Spender::KeyAndFollowers(self.id)),
            self.own_budget.of(Spender::Key(self.id)),
        ]
    }

    fn read(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: KeyId(row.try_get("id")?),
            organization_id: OrganizationId(row.try_get("organization_id")?),
            kind: row.variant("kind")?,
            settings: KeySettings {
                name: row.try_get("name")?,
                bounds: Bounds::read(row)?,
                expires_at: row.optional_time("expires_ms")?,
            },
            last_four: row.try_get("last_four")?,
            created_at: row.time("created_ms")?,
            revoked_at: row.optional_time("revoked_ms")?,
            last_used_at: row.optional_time("last_used_ms")?,
            created_by: row.variant("created_by")?,
            own_budget: BudgetSetting::read(row, ["own_budget", "own_budget_period"])?,
            budget_source_key_id: row.optional_integer("budget_source_id")?.map(KeyId),
            shared_budget: BudgetSetting::read(row, ["shared_budget", "shared_budget_period"])?,
            source_key_id: row.optional_integer("source_id")?.map(KeyId),
            is_revoked_by_customer: row.flag("revoked_by_customer")?,
        })
    }
}

pub(crate) async fn by_hash(database: &Database, hash: &SecretHash) -> sqlx::Result<Option<Key>> {
    let query = sqlx::query("SELECT * FROM api_keys WHERE hash = $1").bind(&hash[..]);
    query.fetch_optional(&database.readers).await?.as_ref().map(Key::read).transpose()
}

async fn load(executor: impl AnyExecutor<'_>, id: KeyId) -> Result<Key, AccountsError> {
    let query = sqlx::query("SELECT * FROM api_keys WHERE id = $1").bind(id.0);
    Ok(Key::read(&query.fetch_optional(executor).await?.ok_or(AccountsError::NotFound("key"))?)?)
}

async fn save(write: &mut Write<'_>, key: &Key) -> Result<(), AccountsError> {
    let update = key.settings.bind(sqlx::query(
        "UPDATE api_keys SET name = $1, expires_ms = $2, requests_per_minute = $3,
             tokens_per_minute = $4, models = $5, budget = $6, budget_period = $7,
             own_budget = $8, own_budget_period = $9, source_id = $10
         WHERE id = $11",
    ))?;
    let update = key.own_budget.bind(update);
    update.bind(key.source_key_id.map(|id| id.0)).bind(key.id.0).execute(&mut **write).await?;
    Ok(())
}

impl Accounts {
    /// The secret is returned this once; only its hash is stored.
    pub async fn create_key(
        &self,
        actor: &str,
        organization: OrganizationId,
        kind: KeyKind,
        settings: &KeySettings,
    ) -> Result<(Key, Secret), AccountsError> {
        let mut write = self.begin_change().await?;
        organizations::load(&mut *write, organization).await?;
        self.insert_key(write, actor, organization, kind, settings, (Party::Operator, None)).await
    }

    async fn insert_key(
        &self,
        mut write: Write<'_>,
        actor: &str,
        organization: OrganizationId,
        kind: KeyKind,
        settings: &KeySettings,
        (created_by, source): (Party, Option<KeyId>),
    ) -> Result<(Key, Secret), AccountsError> {
        let secret = Secret::generate(kind.prefix());
        let insert = settings
            .bind(sqlx::query(
                "INSERT INTO api_keys (name, expires_ms, requests_per_minute, tokens_per_minute,
                     models, budget, budget_period, organization_id, hash, last_four, kind,
                     created_ms, created_by, source_id, budget_source_id)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $14)
                 RETURNING id",
            ))?
            .bind(organization.0)
            .bind(Secret::hash(secret.reveal()).to_vec())
            .bind(secret.last_four())
            .bind(kind.as_ref())
            .bind(self.now().as_millisecond())
            .bind(created_by.as_ref())
            .bind(source.map(|id| id.0));
        let id = KeyId(insert.fetch_one(&mut *write).await?.try_get("id")?);
        if let Some(source) = source {
            of_customers::share_budget(&mut write, source).await?;
        }
        let mut detail = json!(settings);
        detail["kind"] = json!(kind);
        Ok((self.commit_key_change(write, actor, id, "key.create", detail).await?, secret))
    }

    pub async fn change_key(
        &self,
        actor: &str,
        id: KeyId,
        edit: impl FnOnce(&mut KeySettings),
    ) -> Result<Key, AccountsError> {
        let mut write = self.begin_change().await?;
        let before = load(&mut *write, id).await?;
        let mut key = before.clone();
        edit(&mut key.settings);
        // A bucket has one size, so a key that gets other limits than its source leaves it.
        if key.settings.bounds.limits() != before.settings.bounds.limits() {
            key.source_key_id = None;
        }
        save(&mut write, &key).await?;
        of_customers::pass_on(&mut write, &before, &key.settings).await?;
        of_customers::share_budget(&mut write, id).await?;
        let detail = difference(&before.settings, &key.settings);
        self.commit_key_change(write, actor, id, "key.change", detail).await
    }

    pub async fn set_own_budget(
        &self,
        actor: &str,
        id: KeyId,
        edit: impl FnOnce(&mut BudgetSetting),
    ) -> Result<Key, AccountsError> {
        let mut write = self.begin_change().await?;
        let mut key = load(&mut *write, id).await?;
        edit(&mut key.own_budget);
        save(&mut write, &key).await?;
        let detail = json!({ "own_budget": key.own_budget });
        self.commit_key_change(write, actor, id, "key.change", detail).await
    }

    /// Revoking a revoked key changes nothing.
    pub async fn revoke_key(&self, actor: &str, id: KeyId) -> Result<Key, AccountsError> {
        self.revoke_key_as(Party::Operator, actor, id).await
    }

    /// A customer may replace a key that they revoked, until the operator revokes it too.
    pub async fn revoke_key_as(
        &self,
        party: Party,
        actor: &str,
        id: KeyId,
    ) -> Result<Key, AccountsError> {
        let mut write = self.begin_change().await?;
        let revoke = sqlx::query(
            "UPDATE api_keys SET revoked_ms = COALESCE(revoked_ms, $1), revoked_by_customer = $2
             WHERE id = $3 AND (revoked_ms IS NULL OR revoked_by_customer > $2)",
        );
        let revoke =
            revoke.bind(self.now().as_millisecond()).bind(i64::from(party == Party::Customer));
        let revoked = revoke.bind(id.0).execute(&mut *write).await?;
        if revoked.rows_affected() == 0 {
            return load(&mut *write, id).await;
        }
        self.commit_key_change(write, actor, id, "key.revoke", json!({})).await
    }

    async fn commit_key_change(
        &self,
        mut write: Write<'_>,
        actor: &str,
        id: KeyId,
        action: &'static str,
        detail: serde_json::Value,
    ) -> Result<Key, AccountsError> {
        let key = load(&mut *write, id).await?;
        let change = Change { key: Some(id), ..Change::to(key.organization_id, action, detail) };
        self.commit_change(write, actor, change).await?;
        Ok(key)
    }

    pub async fn key(&self, id: KeyId) -> Result<Key, AccountsError> {
        load(&self.database.readers, id).await
    }

    /// The most that a page holds, newest first.
    pub async fn newest_keys(&self, id: OrganizationId) -> Result<Vec<Key>, AccountsError> {
        let sql = "SELECT * FROM api_keys WHERE organization_id = $1 AND id < $2
            ORDER BY id DESC LIMIT $3";
        self.newest_of(id, sql, Key::read).await
    }

    /// Oldest first, revoked ones included.
    pub async fn keys(
        &self,
        organization: OrganizationId,
        page: PageRequest,
    ) -> Result<Page<Key>, AccountsError> {
        let sql =
            "SELECT * FROM api_keys WHERE organization_id = $1 AND id > $2 ORDER BY id LIMIT $3";
        page.collect(&self.rows_of(organization, sql, page.oldest_first(), page).await?, Key::read)
    }
}
