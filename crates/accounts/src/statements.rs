//! An organization's month, read from the ledger.

use jiff::civil::Date;
use serde::Serialize;
use sqlx::Row;

use crate::rows::Columns;
use crate::time::{DAY_MS, date_of_day};
use crate::{Accounts, AccountsError, Month, OrganizationId, Usd};

/// One query sees one state, so its parts add up. What came before the month is one row, and so is
/// each day's usage.
const LINES: &str = "SELECT day, kind, reference, CAST(SUM(amount) AS BIGINT) AS amount FROM (
        SELECT id, amount, CASE WHEN at_ms < $2 THEN -1 ELSE at_ms / $4 END AS day,
            CASE WHEN at_ms < $2 THEN 'opening' WHEN kind IN ('usage_day', 'reversal') THEN 'usage'
                 ELSE kind END AS kind,
            CASE WHEN at_ms >= $2 AND kind <> 'reversal' THEN reference END AS reference
        FROM ledger WHERE organization_id = $1 AND at_ms < $3
    ) entries GROUP BY day, kind, reference ORDER BY day, kind = 'usage', MIN(id)";

#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct Statement {
    pub organization_id: OrganizationId,
    pub organization_name: String,
    #[schemars(with = "String")]
    pub month: Month,
    pub opening_balance_usd: Usd,
    /// Credit that was bought or granted, less refunds and disputes.
    pub payments_usd: Usd,
    pub usage_usd: Usd,
    pub closing_balance_usd: Usd,
    pub lines: Vec<StatementLine>,
    /// They buy time, and leave the balance as it is. What has been taken back of one follows it.
    pub plan_payments: Vec<StatementLine>,
}

#[derive(Debug, Serialize, schemars::JsonSchema)]
pub struct StatementLine {
    pub day: Date,
    pub kind: String,
    pub reference: Option<String>,
    pub amount_usd: Usd,
}

impl Accounts {
    pub async fn statement(
        &self,
        id: OrganizationId,
        month: Month,
    ) -> Result<Statement, AccountsError> {
        let organization_name = self.organization(id).await?.settings.name;
        let read = async |sql: &'static str| -> sqlx::Result<Vec<StatementLine>> {
            let [start, end] = [month, Month(month.0 + 1)].map(|it| it.start().as_millisecond());
            let query = sqlx::query(sql).bind(id.0).bind(start).bind(end).bind(DAY_MS);
            let line = |row: &sqlx::any::AnyRow| {
                Ok(StatementLine {
                    day: date_of_day(row.try_get("day")?),
                    kind: row.try_get("kind")?,
                    reference: row.try_get("reference")?,
                    amount_usd: row.usd("amount")?,
                })
            };
            query.fetch_all(&self.database.reporters).await?.iter().map(line).collect()
        };
        let mut lines = read(LINES).await?;
        let sum = |counts: &dyn Fn(&str) -> bool| {
            lines.iter().filter(|it| counts(&it.kind)).map(|it| it.amount_usd.0).sum::<i64>()
        };
        let (opening, usage) = (sum(&|kind| kind == "opening"), sum(&|kind| kind == "usage"));
        let closing = sum(&|_| true);
        lines.retain(|line| line.kind != "opening");
        let plans = "WITH paid AS (SELECT paid_ms / $4 AS day, id, reference, amount, refunded
                FROM payments
                WHERE organization_id = $1 AND kind = 'plan' AND paid_ms >= $2 AND paid_ms < $3)
            SELECT day, id, 'plan' AS kind, reference, amount FROM paid UNION ALL
            SELECT day, id, 'plan_refund', reference, -refunded FROM paid WHERE refunded > 0
            ORDER BY day, id, kind";
        Ok(Statement {
            organization_id: id,
            organization_name,
            month,
            opening_balance_usd: Usd(opening),
            payments_usd: Usd(closing - opening - usage),
            usage_usd: Usd(-usage),
            closing_balance_usd: Usd(closing),
            lines,
            plan_payments: read(plans).await?,
        })
    }
}
