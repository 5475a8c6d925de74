//! The limits store's pools: credit, the test allowance and budgets, and their figures in the
//! books.

use jiff::Timestamp;
use weirgate_accounts::{
    Accounts, AccountsError, Books, Budget, BudgetPeriod, Caller, Month, OrganizationId, Spender,
    Usd,
};
use weirgate_limits::{BUDGETS, PoolClaim, PoolId};

use crate::price::Payer;

pub(crate) const CREDIT: PoolId = PoolId { kind: 0, owner: 0 };
pub(crate) const TEST_ALLOWANCE: PoolId = PoolId { kind: 1, owner: 0 };
/// A kind follows for each of a budget's periods.
const FIRST_BUDGET_KIND: u8 = 2;

pub(crate) type Budgets = [Option<Budget>; BUDGETS];

/// The pool that `payer` draws on, and that pool's period.
pub(crate) fn of_payer(payer: Payer, now: Timestamp) -> (PoolId, u32) {
    match payer {
        Payer::TestAllowance { .. } => (TEST_ALLOWANCE, Month::of(now).0),
        Payer::Credits | Payer::Nobody => (CREDIT, 0),
    }
}

pub(crate) fn of_budget(Budget { spender, period, .. }: Budget) -> PoolId {
    PoolId { kind: FIRST_BUDGET_KIND + period as u8, owner: spender.number().cast_unsigned() }
}

/// What the books show as spent from a payer's pool in one of its periods.
pub(crate) fn recorded_spent(books: &Books, (pool, period): (PoolId, u32)) -> i64 {
    if pool == TEST_ALLOWANCE {
        books.test_tokens_spent_in(Month(period)).cast_signed()
    } else {
        books.spent.0
    }
}

pub(crate) async fn budget_claims(
    accounts: &Accounts,
    (caller, budgets): (&Caller, Budgets),
    hold: Usd,
    now: Timestamp,
) -> Result<[Option<PoolClaim>; BUDGETS], AccountsError> {
    let mut claims = [None; BUDGETS];
    for (claim, budget) in claims.iter_mut().zip(budgets) {
        let Some(budget) = budget else { continue };
        let spending = accounts.cached_spending(caller.organization.id, budget.spender).await?;
        let first_day = budget.period.first_day(now);
        *claim = Some(PoolClaim {
            id: of_budget(budget),
            period: first_day as u32,
            funded: budget.most.0,
            recorded_spent: spending.in_period(budget.period, first_day).0,
            hold: hold.0,
        });
    }
    Ok(claims)
}

/// What the books show as spent from a claim's pool now, past any cache.
pub async fn read_spent(
    accounts: &Accounts,
    organization: OrganizationId,
    PoolClaim { id, period, .. }: PoolClaim,
) -> Result<i64, AccountsError> {
    let index = id.kind.checked_sub(FIRST_BUDGET_KIND);
    Ok(match index.and_then(|index| BudgetPeriod::ALL.get(usize::from(index))) {
        Some(kind) => {
            let spender = Spender::of_number(id.owner.cast_signed());
            accounts.spending(organization, spender).await?.in_period(*kind, period.into()).0
        }
        None => recorded_spent(&accounts.organization(organization).await?.books, (id, period)),
    })
}
