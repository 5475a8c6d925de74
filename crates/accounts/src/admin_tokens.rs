use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::audit::Change;
use crate::database::Write;
use crate::error::check_text;
use crate::rows::Columns;
use crate::{Accounts, AccountsError, AdminTokenId, Page, PageRequest, Secret};

const PREFIX: &str = "admin_sk-";

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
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
pub enum TokenScope {
    #[default]
    Admin,
    Metrics,
    /// Records and reads payments, for a provider's webhook.
    Payments,
}

#[derive(Clone, Debug, Serialize, schemars::JsonSchema)]
pub struct AdminToken {
    pub id: AdminTokenId,
    pub name: String,
    pub scope: TokenScope,
    pub last_four: String,
    pub created_at: Timestamp,
    pub revoked_at: Option<Timestamp>,
}

impl AdminToken {
    fn read(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: AdminTokenId(row.try_get("id")?),
            name: row.try_get("name")?,
            scope: row.variant("scope")?,
            last_four: row.try_get("last_four")?,
            created_at: row.time("created_ms")?,
            revoked_at: row.optional_time("revoked_ms")?,
        })
    }
}

impl Accounts {
    /// Names are unique among live tokens, since the audit record goes by them. With `replace`, the
    /// live token of that name is revoked.
    pub async fn create_admin_token(
        &self,
        actor: &str,
        name: &str,
        scope: TokenScope,
        replace: bool,
    ) -> Result<(AdminToken, Secret), AccountsError> {
        check_text("name", name)?;
        let (secret, now_ms) = (Secret::generate(PREFIX), self.now().as_millisecond());
        let mut write = self.begin_change().await?;
        let revoke = sqlx::query(
            "UPDATE admin_tokens SET revoked_ms = $1 WHERE name = $2 AND revoked_ms IS NULL",
        );
        let replaced =
            revoke.bind(now_ms).bind(name).execute(&mut *write).await?.rows_affected() > 0;
        if replace && !replaced {
            return Err(AccountsError::NotFound(
                "admin token to replace; list them, or create one",
            ));
        } else if replaced && !replace {
            return Err(AccountsError::Conflict(
                "An admin token with this name exists.".to_owned(),
            ));
        }
        let row = sqlx::query(
            "INSERT INTO admin_tokens (hash, last_four, name, scope, created_ms)
             VALUES ($1, $2, $3, $4, $5) RETURNING *",
        )
        .bind(Secret::hash(secret.reveal()).to_vec())
        .bind(secret.last_four())
        .bind(name)
        .bind(scope.as_ref())
        .bind(now_ms)
        .fetch_one(&mut *write)
        .await?;
        let action = if replaced { "admin_token.replace" } else { "admin_token.create" };
        Ok((self.commit_token_change(write, actor, action, &row).await?, secret))
    }

    pub async fn revoke_admin_token(
        &self,
        actor: &str,
        id: AdminTokenId,
    ) -> Result<AdminToken, AccountsError> {
        let mut write = self.begin_change().await?;
        let revoke = sqlx::query(
            "UPDATE admin_tokens SET revoked_ms = COALESCE(revoked_ms, $1) WHERE id = $2
             RETURNING *",
        );
        let row =
            revoke.bind(self.now().as_millisecond()).bind(id.0).fetch_optional(&mut *write).await?;
        let row = row.ok_or(AccountsError::NotFound("admin token"))?;
        self.commit_token_change(write, actor, "admin_token.revoke", &row).await
    }

    async fn commit_token_change(
        &self,
        write: Write<'_>,
        actor: &str,
        action: &'static str,
        row: &AnyRow,
    ) -> Result<AdminToken, AccountsError> {
        let token = AdminToken::read(row)?;
        let detail = json!({ "id": token.id, "name": token.name, "scope": token.scope });
        self.commit_change(write, actor, Change { action, organization: None, key: None, detail })
            .await?;
        Ok(token)
    }

    /// The live token with this secret. Admin calls are few, so it is never cached.
    pub async fn authenticate_admin(
        &self,
        secret: &str,
    ) -> Result<Option<AdminToken>, AccountsError> {
        if !Secret::has_shape(secret, PREFIX) {
            return Ok(None);
        }
        let query =
            sqlx::query("SELECT * FROM admin_tokens WHERE hash = $1 AND revoked_ms IS NULL");
        let row = query.bind(Secret::hash(secret).to_vec()).fetch_optional(&self.database.readers);
        let row = self.database.promptly(async { Ok(row.await?) }).await?;
        Ok(row.as_ref().map(AdminToken::read).transpose()?)
    }

    pub async fn admin_tokens(&self, page: PageRequest) -> Result<Page<AdminToken>, AccountsError> {
        let query = sqlx::query("SELECT * FROM admin_tokens WHERE id > $1 ORDER BY id LIMIT $2");
        let query = query.bind(page.oldest_first()).bind(page.row_limit());
        page.collect(&query.fetch_all(&self.database.reporters).await?, AdminToken::read)
    }
}
