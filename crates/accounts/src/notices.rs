//! What a customer and the operator are told. There is one notice for each kind and occasion.

use jiff::Timestamp;
use serde::Serialize;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::database::Write;
use crate::rows::Columns;
use crate::{Accounts, AccountsError, OrganizationId};

/// Stands for the organization of a notice that is for the operator alone.
pub(crate) const OPERATOR: OrganizationId = OrganizationId(0);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::AsRefStr, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum NoticeKind {
    LowCredit,
    NoCredit,
    ChargeFailed,
    TopUpStopped,
    PlanLapsing,
    BudgetLow,
    BudgetSpent,
    UnplacedPayment,
}

#[derive(Clone, Debug, Serialize)]
pub struct Notice {
    #[serde(rename = "type")]
    pub kind: NoticeKind,
    pub organization_id: Option<OrganizationId>,
    pub organization_name: Option<String>,
    pub message: String,
    pub created_at: Timestamp,
}

pub(crate) async fn add(
    write: &mut Write<'_>,
    (organization, kind, occasion): (OrganizationId, NoticeKind, &str),
    message: &str,
    now: Timestamp,
) -> sqlx::Result<()> {
    let insert = sqlx::query(
        "INSERT INTO notices (organization_id, kind, occasion, message, created_ms)
         VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING",
    );
    let insert = insert.bind(organization.0).bind(kind.as_ref()).bind(occasion).bind(message);
    insert.bind(now.as_millisecond()).execute(&mut **write).await.map(drop)
}

impl Notice {
    fn read(row: &AnyRow) -> sqlx::Result<Self> {
        let id = OrganizationId(row.try_get("organization_id")?);
        Ok(Self {
            kind: row.variant("kind")?,
            organization_id: (id != OPERATOR).then_some(id),
            organization_name: row.try_get("name")?,
            message: row.try_get("message")?,
            created_at: row.time("created_ms")?,
        })
    }
}

impl Accounts {
    pub async fn notice(&self, id: i64) -> Result<Option<Notice>, AccountsError> {
        let query = sqlx::query(
            "SELECT n.*, name FROM notices n LEFT JOIN organizations o ON o.id = organization_id
             WHERE n.id = $1",
        );
        let row = query.bind(id).fetch_optional(&self.database.readers).await?;
        Ok(row.as_ref().map(Notice::read).transpose()?)
    }
}
