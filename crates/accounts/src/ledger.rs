//! The record of every change to a balance. No entry is edited; old usage is folded into days.

use jiff::Timestamp;
use sqlx::Row;

use crate::database::Write;
use crate::rows::Columns;
use crate::{Accounts, AccountsError, OrganizationId, Page, PageRequest, Usd};

#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema)]
pub struct LedgerEntry {
    pub organization_id: OrganizationId,
    pub at: Timestamp,
    /// `credit`, `grant`, `refund`, `dispute`, `reinstatement`, `usage`, `usage_day` or `reversal`.
    pub kind: String,
    #[serde(rename = "amount_usd")]
    pub amount: Usd,
    pub reference: Option<String>,
}

pub(crate) async fn append(
    write: &mut Write<'_>,
    entries: &[LedgerEntry],
) -> Result<(), AccountsError> {
    let table = ("ledger", "organization_id, at_ms, kind, amount, reference", "");
    let rows = write.insert_all(table, entries, |statement, entry| {
        (statement.bind(entry.organization_id.0).bind(entry.at.as_millisecond()))
            .bind(&entry.kind)
            .bind(entry.amount.0)
            .bind(entry.reference.clone())
    });
    rows.await.map(drop)
}

impl Accounts {
    /// The last written first, which a folded day is as of its folding. The amounts of all pages
    /// sum to the balance.
    pub async fn ledger(
        &self,
        id: OrganizationId,
        page: PageRequest,
    ) -> Result<Page<LedgerEntry>, AccountsError> {
        let sql =
            "SELECT * FROM ledger WHERE organization_id = $1 AND id < $2 ORDER BY id DESC LIMIT $3";
        page.collect(&self.rows_of(id, sql, page.newest_first(), page).await?, |row| {
            Ok(LedgerEntry {
                organization_id: id,
                at: row.time("at_ms")?,
                kind: row.try_get("kind")?,
                amount: row.usd("amount")?,
                reference: row.try_get("reference")?,
            })
        })
    }
}
