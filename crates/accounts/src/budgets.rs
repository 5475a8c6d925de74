//! Caps on list cost.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sqlx::any::AnyRow;

use crate::database::Statement;
use crate::rows::Columns;
use crate::time::{DAY_MS, from_ms};
use crate::{KeyId, Month, Usd};

/// In UTC. A week starts on Monday.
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
    strum::IntoStaticStr,
    schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum BudgetPeriod {
    Day,
    Week,
    #[default]
    Month,
    Total,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, schemars::JsonSchema)]
pub struct BudgetSetting {
    /// The most list cost in a period; `None` for no budget.
    pub budget_usd: Option<Usd>,
    pub budget_period: BudgetPeriod,
}

/// Whose calls a budget counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Spender {
    Organization,
    /// A key, and the customer's keys that follow it.
    KeyAndFollowers(KeyId),
    Key(KeyId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub spender: Spender,
    pub most: Usd,
    pub period: BudgetPeriod,
}

impl BudgetPeriod {
    pub const ALL: [Self; 4] = [Self::Day, Self::Week, Self::Month, Self::Total];

    /// Names the period that holds `time`, in days since 1970.
    pub fn first_day(self, time: Timestamp) -> i64 {
        let day = time.as_millisecond() / DAY_MS;
        match self {
            Self::Day => day,
            Self::Week => day - (day + 3) % 7,
            Self::Month => Month::of(time).start().as_millisecond() / DAY_MS,
            Self::Total => 0,
        }
    }

    /// When the period that holds `time` gives way to the next.
    pub fn end(self, time: Timestamp) -> Option<Timestamp> {
        let after = |days| from_ms((self.first_day(time) + days) * DAY_MS);
        match self {
            Self::Day => Some(after(1)),
            Self::Week => Some(after(7)),
            Self::Month => Some(Month(Month::of(time).0 + 1).start()),
            Self::Total => None,
        }
    }

    /// It follows an amount.
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Day => "a day",
            Self::Week => "a week",
            Self::Month => "a month",
            Self::Total => "in total",
        }
    }
}

impl BudgetSetting {
    pub fn of(self, spender: Spender) -> Option<Budget> {
        Some(Budget { spender, most: self.budget_usd?, period: self.budget_period })
    }

    /// Binds the amount, and then the period.
    pub(crate) fn bind<'q>(&self, statement: Statement<'q>) -> Statement<'q> {
        statement.bind(self.budget_usd.map(|usd| usd.0)).bind(self.budget_period.as_ref())
    }

    pub(crate) fn read(row: &AnyRow, [amount, period]: [&str; 2]) -> sqlx::Result<Self> {
        let budget_usd = row.optional_integer(amount)?.map(Usd);
        Ok(Self { budget_usd, budget_period: row.variant(period)? })
    }
}

impl Spender {
    /// As the table `spending` names it.
    pub fn number(self) -> i64 {
        match self {
            Self::Organization => 0,
            Self::KeyAndFollowers(key) => -key.0,
            Self::Key(key) => key.0,
        }
    }

    pub fn of_number(number: i64) -> Self {
        match number {
            0 => Self::Organization,
            ..0 => Self::KeyAndFollowers(KeyId(-number)),
            _ => Self::Key(KeyId(number)),
        }
    }
}

impl Budget {
    /// When it will let calls through again, once it is spent at `now`.
    pub fn renewal_in_words(&self, now: Timestamp) -> String {
        match self.period.end(now).filter(|_| self.most.0 > 0) {
            Some(end) => format!("It renews at {end}."),
            None => "It does not renew.".to_owned(),
        }
    }
}

impl std::fmt::Display for Budget {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.spender {
            Spender::Organization => write!(formatter, "organization's budget"),
            Spender::KeyAndFollowers(key) => write!(formatter, "operator's budget for {key}"),
            Spender::Key(key) => write!(formatter, "customer's own budget for {key}"),
        }?;
        write!(formatter, " (${} {})", self.most, self.period.in_words())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_end_at_midnight_utc_and_a_week_on_monday() {
        let sunday: Timestamp = "2028-02-27T23:59:59.999Z".parse().unwrap();
        let ends = BudgetPeriod::ALL.map(|it| it.end(sunday).map(|end| end.to_string()));
        let at = |day: &str| Some(format!("{day}T00:00:00Z"));
        assert_eq!(ends, [at("2028-02-28"), at("2028-02-28"), at("2028-03-01"), None]);
    }
}
