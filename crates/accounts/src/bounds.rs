//! The models, limits and budget that confine a key, or all the keys of an organization.

use serde::Serialize;
use serde_json::json;
use sqlx::Row;
use sqlx::any::AnyRow;

use crate::database::Statement;
use crate::error::check_text;
use crate::rows::{Columns, undecodable};
use crate::{AccountsError, BudgetSetting};

#[derive(Clone, Debug, Default, PartialEq, Serialize, schemars::JsonSchema)]
pub struct Bounds {
    /// A key's limits on engine models, where they differ from the default.
    pub requests_per_minute: Option<u64>,
    pub tokens_per_minute: Option<u64>,
    /// The only models that may be called; `None` for all.
    pub models: Option<Vec<String>>,
    #[serde(flatten)]
    pub budget: BudgetSetting,
}

impl Bounds {
    pub fn allow(&self, model: &str) -> bool {
        self.models.as_ref().is_none_or(|models| models.iter().any(|name| name == model))
    }

    pub(crate) fn limits(&self) -> [Option<u64>; 2] {
        [self.requests_per_minute, self.tokens_per_minute]
    }

    /// Binds `requests_per_minute`, `tokens_per_minute`, `models`, `budget` and `budget_period`.
    pub(crate) fn bind<'q>(
        &self,
        statement: Statement<'q>,
    ) -> Result<Statement<'q>, AccountsError> {
        self.models.iter().flatten().try_for_each(|model| check_text("models", model))?;
        let statement = statement
            .bind(self.requests_per_minute.map(u64::cast_signed))
            .bind(self.tokens_per_minute.map(u64::cast_signed))
            .bind(self.models.as_ref().map(|models| json!(models).to_string()));
        Ok(self.budget.bind(statement))
    }

    pub(crate) fn read(row: &AnyRow) -> sqlx::Result<Self> {
        let limit = |column| row.optional_integer(column).map(|size| size.map(i64::cast_unsigned));
        let models: Option<String> = row.try_get("models")?;
        Ok(Self {
            requests_per_minute: limit("requests_per_minute")?,
            tokens_per_minute: limit("tokens_per_minute")?,
            models: models.as_deref().map(serde_json::from_str).transpose().map_err(undecodable)?,
            budget: BudgetSetting::read(row, ["budget", "budget_period"])?,
        })
    }
}
