use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::any::AnyRow;
use sqlx::{AnyExecutor, Row};

use crate::audit::{Change, difference};
use crate::database::{Database, Statement, Write};
use crate::error::check_text;
use crate::rows::{Columns, undecodable};
use crate::secret::SecretHash;
use crate::{
    Accounts, AccountsError, KeyId, OrganizationId, Page, PageRequest, Secret, organizations,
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

/// What an operator sets, and may change.
#[derive(Clone, Debug, Default, PartialEq, Serialize, schemars::JsonSchema)]
pub struct KeySettings {
    pub name: String,
    /// The key's own limits on engine models, where they differ from the default.
    pub requests_per_minute: Option<u64>,
    pub tokens_per_minute: Option<u64>,
    pub expires_at: Option<Timestamp>,
    /// The only models that it may call; `None` for all.
    pub models: Option<Vec<String>>,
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
}

impl KeySettings {
    fn bind<'q>(&self, statement: Statement<'q>) -> Result<Statement<'q>, AccountsError> {
        if !self.name.is_empty() {
            check_text("name", &self.name)?;
        }
        self.models.iter().flatten().try_for_each(|model| check_text("models", model))?;
        Ok(statement
            .bind(&self.name)
            .bind(self.requests_per_minute.map(u64::cast_signed))
            .bind(self.tokens_per_minute.map(u64::cast_signed))
            .bind(self.expires_at.map(Timestamp::as_millisecond))
            .bind(self.models.as_ref().map(|models| json!(models).to_string())))
    }
}

impl Key {
    pub fn is_valid_at(&self, now: Timestamp) -> bool {
        self.revoked_at.is_none() && self.settings.expires_at.is_none_or(|expiry| now < expiry)
    }

    pub fn may_call(&self, model: &str) -> bool {
        self.settings.models.as_ref().is_none_or(|models| models.iter().any(|name| name == model))
    }

    fn read(row: &AnyRow) -> sqlx::Result<Self> {
        let models: Option<String> = row.try_get("models")?;
        Ok(Self {
            id: KeyId(row.try_get("id")?),
            organization_id: OrganizationId(row.try_get("organization_id")?),
            kind: row.variant("kind")?,
            settings: KeySettings {
                name: row.try_get("name")?,
                requests_per_minute: row
                    .optional_integer("requests_per_minute")?
                    .map(i64::cast_unsigned),
                tokens_per_minute: row
                    .optional_integer("tokens_per_minute")?
                    .map(i64::cast_unsigned),
                expires_at: row.optional_time("expires_ms")?,
                models: models
                    .as_deref()
                    .map(serde_json::from_str)
                    .transpose()
                    .map_err(undecodable)?,
            },
            last_four: row.try_get("last_four")?,
            created_at: row.time("created_ms")?,
            revoked_at: row.optional_time("revoked_ms")?,
            last_used_at: row.optional_time("last_used_ms")?,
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

impl Accounts {
    /// The secret is returned this once; only its hash is stored.
    pub async fn create_key(
        &self,
        actor: &str,
        organization: OrganizationId,
        kind: KeyKind,
        settings: &KeySettings,
    ) -> Result<(Key, Secret), AccountsError> {
        let secret = Secret::generate(kind.prefix());
        let insert = settings
            .bind(sqlx::query(
                "INSERT INTO api_keys (name, requests_per_minute, tokens_per_minute, expires_ms, models,
                     organization_id, hash, last_four, kind, created_ms)
                 VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10) RETURNING id",
            ))?
            .bind(organization.0)
            .bind(Secret::hash(secret.reveal()).to_vec())
            .bind(secret.last_four())
            .bind(kind.as_ref())
            .bind(self.now().as_millisecond());
        let mut write = self.begin_change().await?;
        organizations::load(&mut *write, organization).await?;
        let id = KeyId(insert.fetch_one(&mut *write).await?.try_get("id")?);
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
        let before = load(&mut *write, id).await?.settings;
        let mut settings = before.clone();
        edit(&mut settings);
        let update = settings.bind(sqlx::query(
            "UPDATE api_keys SET name = $1, requests_per_minute = $2, tokens_per_minute = $3,
                 expires_ms = $4, models = $5
             WHERE id = $6",
        ))?;
        update.bind(id.0).execute(&mut *write).await?;
        self.commit_key_change(write, actor, id, "key.change", difference(&before, &settings)).await
    }

    /// Revoking a revoked key changes nothing.
    pub async fn revoke_key(&self, actor: &str, id: KeyId) -> Result<Key, AccountsError> {
        let mut write = self.begin_change().await?;
        let revoke =
            sqlx::query("UPDATE api_keys SET revoked_ms = $1 WHERE id = $2 AND revoked_ms IS NULL");
        let revoked =
            revoke.bind(self.now().as_millisecond()).bind(id.0).execute(&mut *write).await?;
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
        let sql = "SELECT * FROM api_keys WHERE organization_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3";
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
