//! Usage by organization, key, model and day. Reports read only the daily totals, so their cost
//! does not grow with the number of calls.

use std::ops::AddAssign;

use jiff::civil::Date;
use serde::Serialize;
use sqlx::any::AnyRow;
use sqlx::{AssertSqlSafe, Row};

use crate::rows::Columns;
use crate::time::{date_of_day, day_number};
use crate::{Accounts, AccountsError, KeyId, OrganizationId, Usage};

const MAX_ROWS: usize = 100_000;
const SUMMED_COLUMNS: [&str; 9] = [
    "calls", "estimated_calls", "requests", "input_tokens", "cached_tokens", "output_tokens",
    "cost", "uncharged", "test_tokens",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Dimension {
    #[strum(serialize = "organization", serialize = "org")]
    Organization,
    Key,
    Model,
    Day,
}

#[derive(Clone, Debug)]
pub struct UsageQuery {
    /// `None` for all.
    pub organization: Option<OrganizationId>,
    /// Both days are included.
    pub from: Date,
    pub to: Date,
    pub group_by: Vec<Dimension>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct UsageTotals {
    pub calls: u64,
    pub estimated_calls: u64,
    #[serde(flatten)]
    pub usage: Usage,
}

/// It has the fields of the dimensions that were asked for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, schemars::JsonSchema)]
pub struct UsageRow {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub organization_id: Option<OrganizationId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub organization_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_id: Option<KeyId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub day: Option<Date>,
    #[serde(flatten)]
    pub totals: UsageTotals,
}

impl AddAssign for UsageTotals {
    fn add_assign(&mut self, other: Self) {
        self.calls += other.calls;
        self.estimated_calls += other.estimated_calls;
        self.usage += other.usage;
    }
}

impl Dimension {
    /// The column to group by, and what to select for it.
    fn sql(self) -> (&'static str, &'static str) {
        match self {
            Self::Organization => (
                "organization_id",
                "organization_id, (SELECT name FROM organizations
                 WHERE id = u.organization_id) AS organization_name",
            ),
            Self::Key => {
                ("key_id", "key_id, (SELECT name FROM api_keys WHERE id = u.key_id) AS key_name")
            }
            Self::Model => ("model", "model"),
            Self::Day => ("day", "day"),
        }
    }
}

impl UsageQuery {
    fn sql(&self) -> String {
        let (groups, selected): (Vec<&str>, Vec<&str>) =
            self.group_by.iter().map(|d| d.sql()).unzip();
        let sums = SUMMED_COLUMNS
            .map(|name| format!("CAST(COALESCE(SUM({name}), 0) AS BIGINT) AS {name}"));
        let selected = selected.into_iter().chain(sums.iter().map(String::as_str));
        // Naming the organizations lets the primary key skip the days outside the range.
        let organizations = match self.organization {
            Some(OrganizationId(id)) => id.to_string(),
            None => "SELECT id FROM organizations".to_owned(),
        };
        let grouping = match groups.join(", ") {
            none if none.is_empty() => none,
            groups => format!("GROUP BY {groups} ORDER BY {groups}"),
        };
        format!(
            "SELECT {} FROM usage_days u WHERE organization_id IN ({organizations})
             AND day BETWEEN $1 AND $2 {grouping} LIMIT {}",
            selected.collect::<Vec<_>>().join(", "),
            MAX_ROWS + 1
        )
    }

    fn read_row(&self, row: &AnyRow) -> sqlx::Result<UsageRow> {
        let (calls, estimated_calls) = (row.count("calls")?, row.count("estimated_calls")?);
        let totals = UsageTotals { calls, estimated_calls, usage: Usage::read(row)? };
        let mut read = UsageRow { totals, ..UsageRow::default() };
        for dimension in &self.group_by {
            match dimension {
                Dimension::Organization => {
                    read.organization_id = Some(OrganizationId(row.try_get("organization_id")?));
                    read.organization_name = row.try_get("organization_name")?;
                }
                Dimension::Key => {
                    read.key_id = Some(KeyId(row.try_get("key_id")?));
                    read.key_name = row.try_get("key_name")?;
                }
                Dimension::Model => read.model = row.try_get("model")?,
                Dimension::Day => read.day = Some(date_of_day(row.try_get("day")?)),
            }
        }
        Ok(read)
    }
}

impl Accounts {
    /// The totals, and the rows that sum to them.
    pub async fn usage(
        &self,
        query: &UsageQuery,
    ) -> Result<(UsageTotals, Vec<UsageRow>), AccountsError> {
        if query.from > query.to {
            return Err(AccountsError::invalid("from", "it is later than to"));
        }
        let statement = sqlx::query(AssertSqlSafe(query.sql())).persistent(false);
        let statement = statement.bind(day_number(query.from)).bind(day_number(query.to));
        let rows = statement.fetch_all(&self.database.reporters).await?;
        if rows.len() > MAX_ROWS {
            let reason =
                format!("the report has more than {MAX_ROWS} rows; ask for fewer days or groups");
            return Err(AccountsError::invalid("group_by", reason));
        }
        let rows = rows.iter().map(|row| query.read_row(row)).collect::<Result<Vec<_>, _>>()?;
        let mut totals = UsageTotals::default();
        rows.iter().for_each(|row| totals += row.totals);
        Ok((totals, rows))
    }
}
