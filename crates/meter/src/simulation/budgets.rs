//! Budgets that come, change and go, and what the model says is left of each.

use jiff::Timestamp;
use rand::Rng;
use weirgate_accounts::{Budget, BudgetPeriod, BudgetSetting, KeyId, Spender, Usd};

use super::{PLANNED_HOLD, World, id};

/// Each customer has a production key, and after it a test key.
fn key(customer: usize, is_test: bool) -> KeyId {
    KeyId(2 * customer as i64 + 1 + i64::from(is_test))
}

impl World {
    /// A call that is running counts only against the budgets that it was admitted under, so a
    /// budget changes only while its customer has none.
    pub(super) async fn set_budget(&mut self, customer: usize) {
        self.running.retain(|call| call.customer != customer);
        self.customers[customer].planned.clear();
        self.wait_for_settlements().await;
        let random = &mut self.random;
        let budget = BudgetSetting {
            budget_usd: random.random_bool(0.7).then(|| Usd(random.random_range(0..300_000))),
            budget_period: BudgetPeriod::ALL[random.random_range(0..4)],
        };
        let (accounts, key) = (&self.gate.accounts, key(customer, random.random()));
        match random.random_range(0..3) {
            0 => accounts.set_own_budget("test", key, |it| *it = budget).await.map(drop),
            1 => accounts.change_key("test", key, |it| it.bounds.budget = budget).await.map(drop),
            _ => {
                let changing = accounts.change_organization("test", id(customer), |it| {
                    it.bounds.budget = budget;
                    Ok(())
                });
                changing.await.map(drop)
            }
        }
        .unwrap();
    }

    /// What is left of it, and what running calls hold.
    pub(super) fn budget(&self, customer: usize, budget: Budget) -> (i64, i64) {
        let (books, now) = (&self.customers[customer], self.gate.accounts.now());
        let is_current = |at: Timestamp| budget.period.end(at).is_none_or(|end| now < end);
        let counts = |is_test| match budget.spender {
            Spender::Organization => true,
            Spender::Key(id) | Spender::KeyAndFollowers(id) => id == key(customer, is_test),
        };
        let listed =
            books.listed.iter().filter(|(at, is_test, _)| is_current(*at) && counts(*is_test));
        let running = self.running.iter().filter(|call| call.customer == customer);
        let running = running.map(|it| (it.admitted_at, it.budgets, it.held_tokens * 40));
        let planned = books.planned.iter().map(|it| (it.admitted_at, it.budgets, PLANNED_HOLD));
        let holds = running
            .chain(planned)
            .filter(|(at, all, _)| is_current(*at) && all.contains(&Some(budget)));
        (budget.most.0 - listed.map(|it| it.2).sum::<i64>(), holds.map(|it| it.2).sum())
    }

    pub(super) async fn check_spending(&self, customer: usize) {
        let accounts = &self.gate.accounts;
        let keys =
            [Spender::Key(key(customer, false)), Spender::KeyAndFollowers(key(customer, true))];
        for spender in keys.into_iter().chain([Spender::Organization]) {
            let stored = accounts.spending(id(customer), spender).await.unwrap();
            for period in BudgetPeriod::ALL {
                let (left, _) = self.budget(customer, Budget { spender, most: Usd(0), period });
                assert_eq!(stored.at(period, accounts.now()).0, -left, "{spender:?} {period:?}");
            }
        }
    }
}
