//! Budgets, each with what has been spent of it.

use std::collections::HashSet;

use axum::extract::State;
use jiff::Timestamp;
use serde::Serialize;
use weirgate_accounts::{
    Accounts, Budget, BudgetPeriod, Key, KeyId, Organization, OrganizationId, Party, Spender, Usd,
};
use weirgate_api::ApiError;

use super::input::Segment;
use super::{Admin, List, Reply, unpaged};

#[derive(Serialize, schemars::JsonSchema)]
pub struct BudgetView {
    /// Null for the organization's.
    pub key_id: Option<KeyId>,
    pub set_by: Party,
    pub budget_usd: Usd,
    pub budget_period: BudgetPeriod,
    /// The list cost of this period's calls that have ended.
    pub spent_usd: Usd,
    pub renews_at: Option<Timestamp>,
}

impl BudgetView {
    pub async fn of(
        accounts: &Accounts,
        id: OrganizationId,
        budgets: impl IntoIterator<Item = Option<Budget>>,
    ) -> Result<Vec<Self>, ApiError> {
        let mut seen = HashSet::new();
        let budgets =
            Vec::from_iter(budgets.into_iter().flatten().filter(|it| seen.insert(it.spender)));
        if budgets.is_empty() {
            return Ok(Vec::new());
        }
        let (spendings, now) = (accounts.all_spending(id).await?, accounts.now());
        let view = |Budget { spender, most, period }| {
            let (key_id, set_by) = match spender {
                Spender::Organization => (None, Party::Operator),
                Spender::KeyAndFollowers(key) => (Some(key), Party::Operator),
                Spender::Key(key) => (Some(key), Party::Customer),
            };
            Self {
                key_id,
                set_by,
                budget_usd: most,
                budget_period: period,
                spent_usd: spendings.get(&spender).map_or(Usd(0), |it| it.at(period, now)),
                renews_at: period.end(now),
            }
        };
        Ok(budgets.into_iter().map(view).collect())
    }

    /// Its own, and those of its `keys` that are valid.
    pub async fn all_of(
        accounts: &Accounts,
        organization: &Organization,
        keys: &[Key],
    ) -> Result<Vec<Self>, ApiError> {
        let mut budgets = vec![organization.budget()];
        budgets.extend(
            keys.iter().filter(|key| key.is_valid_at(accounts.now())).flat_map(Key::budgets),
        );
        Self::of(accounts, organization.id, budgets).await
    }
}

pub async fn list(State(admin): State<Admin>, path: Segment) -> Reply<List<BudgetView>> {
    let organization = admin.accounts.organization(path.id()?).await?;
    let keys = admin.accounts.newest_keys(organization.id).await?;
    Ok(unpaged(BudgetView::all_of(&admin.accounts, &organization, &keys).await?))
}
