//! Who changed what. Every change is recorded in its own transaction, and holds no secret.

use jiff::Timestamp;
use serde_json::Value;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::database::{Write, WriteKind};
use crate::rows::{Columns, undecodable};
use crate::{Accounts, AccountsError, KeyId, OrganizationId, Page, PageRequest};

#[derive(Debug, serde::Serialize, schemars::JsonSchema)]
pub struct AuditEntry {
    pub at: Timestamp,
    pub actor: String,
    pub action: String,
    pub organization_id: Option<OrganizationId>,
    pub key_id: Option<KeyId>,
    pub detail: Value,
}

pub(crate) struct Change {
    pub action: &'static str,
    pub organization: Option<OrganizationId>,
    pub key: Option<KeyId>,
    pub detail: Value,
}

impl Change {
    pub fn to(organization: OrganizationId, action: &'static str, detail: Value) -> Self {
        Self { action, organization: Some(organization), key: None, detail }
    }
}

/// The fields of `after` that differ from `before`.
pub(crate) fn difference(before: &impl serde::Serialize, after: &impl serde::Serialize) -> Value {
    let (before, mut after) = (serde_json::json!(before), serde_json::json!(after));
    if let Some(fields) = after.as_object_mut() {
        fields.retain(|name, value| before[name] != *value);
    }
    after
}

/// Money that comes or goes later must still be booked.
async fn check_not_erased(write: &mut Write<'_>, change: &Change) -> Result<(), AccountsError> {
    let is_allowed = ["payment.", "billing.", "organization.erase"]
        .iter()
        .any(|it| change.action.starts_with(it));
    let Some(id) = change.organization.filter(|_| !is_allowed) else { return Ok(()) };
    let erased =
        sqlx::query("SELECT id FROM organizations WHERE id = $1 AND erased_ms IS NOT NULL");
    match erased.bind(id.0).fetch_optional(&mut **write).await? {
        Some(_) => Err(AccountsError::Conflict("This organization has been erased.".to_owned())),
        None => Ok(()),
    }
}

impl Accounts {
    pub(crate) async fn begin_change(&self) -> Result<Write<'_>, AccountsError> {
        self.database.write(WriteKind::Change).await
    }

    /// Records the change and commits it. It holds from the next request on.
    pub(crate) async fn commit_change(
        &self,
        mut write: Write<'_>,
        actor: &str,
        change: Change,
    ) -> Result<(), AccountsError> {
        check_not_erased(&mut write, &change).await?;
        sqlx::query(
            "INSERT INTO audit (at_ms, actor, action, organization_id, key_id, detail)
             VALUES ($1, $2, $3, $4, $5, $6)",
        )
        .bind(self.now().as_millisecond())
        .bind(actor)
        .bind(change.action)
        .bind(change.organization.map(|id| id.0))
        .bind(change.key.map(|id| id.0))
        .bind(change.detail.to_string())
        .execute(&mut *write)
        .await?;
        write.commit().await?;
        // The change stands, and its secret must reach the caller. A cache that missed it soon
        // stops being trusted.
        let _ = self.follow_changes().await;
        Ok(())
    }

    /// Newest first, for one organization or for all.
    pub async fn audit_entries(
        &self,
        organization: Option<OrganizationId>,
        page: PageRequest,
    ) -> Result<Page<AuditEntry>, AccountsError> {
        let query = sqlx::query(match organization {
            Some(_) => {
                "SELECT * FROM audit WHERE id < $1 AND organization_id = $3
                 ORDER BY id DESC LIMIT $2"
            }
            None => "SELECT * FROM audit WHERE id < $1 ORDER BY id DESC LIMIT $2",
        });
        let query = query.bind(page.newest_first()).bind(page.row_limit());
        let query = organization.iter().fold(query, |query, id| query.bind(id.0));
        page.collect(&query.fetch_all(&self.database.reporters).await?, read_entry)
    }
}

fn read_entry(row: &AnyRow) -> sqlx::Result<AuditEntry> {
    Ok(AuditEntry {
        at: row.time("at_ms")?,
        actor: row.try_get("actor")?,
        action: row.try_get("action")?,
        organization_id: row.optional_integer("organization_id")?.map(OrganizationId),
        key_id: row.optional_integer("key_id")?.map(KeyId),
        detail: serde_json::from_str(&row.try_get::<String, _>("detail")?).map_err(undecodable)?,
    })
}
