//! Tiers and production access. Synchronization works them out from the payments and saves them;
//! inference reads only what was saved.

use std::time::Duration;

use jiff::Timestamp;
use sqlx::Row;

use crate::audit::Change;
use crate::database::{Write, WriteKind};
use crate::organizations::load;
use crate::rows::Columns;
use crate::{
    Accounts, AccountsError, BillingRules, Month, Organization, OrganizationId, Tier,
    TierThreshold, Usd,
};

const ORGANIZATIONS_PER_TRANSACTION: i64 = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Granted,
    Suspended,
    NeedsBundle,
    NeedsRefresh,
}

impl Organization {
    pub fn tier(&self) -> Option<Tier> {
        let least = self.settings.unmetered.then_some(Tier::FIRST);
        self.settings.tier_override.or(self.billing.earned_tier.max(least))
    }

    pub fn production_access(&self, rules: &BillingRules, now: Timestamp) -> Access {
        let settings = &self.settings;
        if settings.suspended {
            Access::Suspended
        } else if settings.tier_override.is_some() || settings.unmetered {
            Access::Granted
        } else if self.billing.earned_tier.is_none() {
            Access::NeedsBundle
        } else if elapsed(self.billing.synchronized_at, now) > rules.status_lifetime {
            Access::NeedsRefresh
        } else {
            Access::Granted
        }
    }

    /// A stranger made it, has paid nothing that was not refunded, and has no tier or plan
    /// from the operator.
    pub fn is_on_trial(&self) -> bool {
        let is_favoured = self.settings.tier_override.is_some()
            || self.settings.unmetered
            || self.held_plans().any(|plan| plan.is_running(self.billing.synchronized_at));
        self.is_self_made && self.billing.paid.0 == 0 && !is_favoured
    }

    pub fn monthly_test_tokens(&self, rules: &BillingRules) -> u64 {
        if self.is_on_trial() { rules.trial_tokens_per_month } else { rules.test_tokens_per_month }
    }

    pub fn test_allowance(&self, rules: &BillingRules, month: Month) -> u64 {
        let books = self.books;
        let returned = if month == books.test_month { books.test_tokens_returned } else { 0 };
        self.monthly_test_tokens(rules).saturating_add(returned).min(i64::MAX.cast_unsigned())
    }

    pub fn test_tokens_left(&self, rules: &BillingRules, now: Timestamp) -> u64 {
        let month = Month::of(now);
        self.test_allowance(rules, month).saturating_sub(self.books.test_tokens_spent_in(month))
    }
}

fn elapsed(since: Timestamp, now: Timestamp) -> Duration {
    now.duration_since(since).try_into().unwrap_or_default()
}

impl Accounts {
    pub async fn refresh_billing(
        &self,
        actor: &str,
        id: OrganizationId,
    ) -> Result<Organization, AccountsError> {
        let write = self.begin_change().await?;
        self.commit_billing_change(
            write,
            actor,
            Change::to(id, "billing.refresh", serde_json::json!({})),
        )
        .await
    }

    /// Synchronizes every organization whose saved status is from before `cutoff`.
    pub async fn synchronize_billing(&self, cutoff: Timestamp) -> Result<(), AccountsError> {
        // Each round stamps its organizations with a later time, so the rounds end.
        loop {
            let due = "SELECT id FROM organizations WHERE synchronized_ms < $1 LIMIT $2";
            let ids: Vec<i64> = sqlx::query_scalar(due)
                .bind(cutoff.min(self.now()).as_millisecond())
                .bind(ORGANIZATIONS_PER_TRANSACTION)
                .fetch_all(&self.database.readers)
                .await?;
            if ids.is_empty() {
                return Ok(());
            }
            let mut ids: Vec<_> = ids.into_iter().map(OrganizationId).collect();
            // The order in which usage locks them.
            ids.sort_unstable();
            let mut write = self.database.write(WriteKind::Upkeep).await?;
            for &id in &ids {
                self.synchronize(&mut write, id).await?;
            }
            write.commit().await?;
            self.cache.forget_organizations(&ids);
        }
    }

    /// Synchronizes the changed organization, commits, and returns it.
    pub(crate) async fn commit_billing_change(
        &self,
        mut write: Write<'_>,
        actor: &str,
        change: Change,
    ) -> Result<Organization, AccountsError> {
        let id = change.organization.ok_or(AccountsError::NotFound("organization"))?;
        self.synchronize(&mut write, id).await?;
        let organization = load(&mut *write, id).await?;
        self.commit_change(write, actor, change).await?;
        Ok(organization)
    }

    async fn synchronize(
        &self,
        write: &mut Write<'_>,
        id: OrganizationId,
    ) -> Result<(), AccountsError> {
        let summary = sqlx::query(
            "SELECT CAST(COALESCE(SUM(amount - refunded), 0) AS BIGINT) AS paid,
                    COALESCE(MAX(amount - refunded), 0) AS largest, MIN(paid_ms) AS first_ms
             FROM payments WHERE organization_id = $1 AND kind <> 'grant' AND refunded < amount",
        );
        let summary = summary.bind(id.0).fetch_one(&mut **write).await?;
        let (paid, first_paid_at, now) =
            (summary.usd("paid")?, summary.optional_time("first_ms")?, self.now());
        let has_bundle = Usd(summary.try_get("largest")?) >= self.rules.bundle;
        let tier = first_paid_at.filter(|_| has_bundle).and_then(|first| {
            let is_met = |tier: &TierThreshold| {
                paid >= tier.paid && elapsed(first, now) >= tier.since_first_payment
            };
            self.rules.tiers.iter().rposition(is_met)
        });
        sqlx::query(
            "UPDATE organizations SET earned_tier = $1, paid = $2,
             first_paid_ms = $3, synchronized_ms = $4
             WHERE id = $5",
        )
        .bind(tier.map(|index| index as i64 + 1))
        .bind(paid.0)
        .bind(first_paid_at.map(Timestamp::as_millisecond))
        .bind(now.as_millisecond())
        .bind(id.0)
        .execute(&mut **write)
        .await?;
        Ok(())
    }
}
