//! Budgets, each with what has been spent of it.

use axum::Json;
use axum::extract::State;
use jiff::Timestamp;
use serde::Serialize;
use weirgate_accounts::{
    Accounts, Budget, BudgetPeriod, KeyId, Organization, OrganizationId, Party, Spender, Usd,
};
use weirgate_api::ApiError;

use super::input::Segment;
use super::{Admin, List, Reply};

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
        let (mut views, now) = (Vec::<Self>::new(), accounts.now());
        for Budget { spender, most, period } in Vec::from_iter(budgets.into_iter().flatten()) {
            let (key_id, set_by) = match spender {
                Spender::Organization => (None, Party::Operator),
                Spender::KeyAndFollowers(key) => (Some(key), Party::Operator),
                Spender::Key(key) => (Some(key), Party::Customer),
            };
            if views.iter().all(|view| (view.key_id, view.set_by) != (key_id, set_by)) {
                views.push(Self {
                    key_id,
                    set_by,
                    budget_usd: most,
                    budget_period: period,
                    spent_usd: accounts.spending(id, spender).await?.at(period, now),
                    renews_at: period.end(now),
                });
            }
        }
        Ok(views)
    }

    /// Its own, and those of its keys that are valid.
    pub async fn all_of(
        accounts: &Accounts,
        organization: &Organization,
    ) -> Result<Vec<Self>, ApiError> {
        let mut budgets = vec![organization.budget()];
        for key in accounts.newest_keys(organization.id).await? {
            budgets.extend(key.budgets().into_iter().filter(|_| key.is_valid_at(accounts.now())));
        }
        Self::of(accounts, organization.id, budgets).await
    }
}

pub async fn list(State(admin): State<Admin>, path: Segment) -> Reply<List<BudgetView>> {
    let organization = admin.accounts.organization(path.id()?).await?;
    let data = BudgetView::all_of(&admin.accounts, &organization).await?;
    Ok(Json(List { data, has_more: false, next: None }))
}
