use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;
use sqlx::any::AnyRow;
use sqlx::{AnyExecutor, Row};

use crate::audit::{Change, difference};
use crate::database::{Statement, Write};
use crate::error::check_text;
use crate::rows::Columns;
use crate::{
    Accounts, AccountsError, BillingStatus, Books, Bounds, Budget, Month, OrganizationId, Page,
    PageRequest, Spender, Tier, Usd,
};

pub const FREE_PLAN: &str = "free";
pub const PAY_AS_YOU_GO_PLAN: &str = "pay-as-you-go";
/// It is held beside any other plan.
pub const SAIL_PLAN: &str = "sail";

/// What an operator sets.
#[derive(Clone, Debug, PartialEq, Serialize, schemars::JsonSchema)]
pub struct OrganizationSettings {
    pub name: String,
    pub plan: String,
    pub plan_until: Option<Timestamp>,
    pub sail: bool,
    pub sail_until: Option<Timestamp>,
    pub tier_override: Option<Tier>,
    pub unmetered: bool,
    pub suspended: bool,
    /// They bind each of its keys, whatever the key's own are.
    #[serde(flatten)]
    pub bounds: Bounds,
}

#[derive(Clone, Debug)]
pub struct Organization {
    pub id: OrganizationId,
    pub settings: OrganizationSettings,
    pub created_at: Timestamp,
    /// Credit that was bought, granted or returned by a reversal, less refunds.
    pub funded: Usd,
    pub books: Books,
    pub billing: BillingStatus,
    /// By sign-up.
    pub is_self_made: bool,
    pub erased_at: Option<Timestamp>,
}

/// An API plan or Sail, which may have lapsed.
#[derive(Clone, Copy, Debug)]
pub struct HeldPlan<'a> {
    pub name: &'a str,
    /// `None` for no end.
    pub until: Option<Timestamp>,
}

impl HeldPlan<'_> {
    pub fn is_running(&self, now: Timestamp) -> bool {
        self.until.is_none_or(|until| now < until)
    }
}

impl OrganizationSettings {
    pub fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            plan: PAY_AS_YOU_GO_PLAN.to_owned(),
            plan_until: None,
            sail: false,
            sail_until: None,
            tier_override: None,
            unmetered: false,
            suspended: false,
            bounds: Bounds::default(),
        }
    }

    fn bind<'q>(&self, statement: Statement<'q>) -> Result<Statement<'q>, AccountsError> {
        check_text("name", &self.name)?;
        let statement = statement
            .bind(&self.name)
            .bind(&self.plan)
            .bind(self.plan_until.map(Timestamp::as_millisecond))
            .bind(i64::from(self.sail))
            .bind(self.sail_until.map(Timestamp::as_millisecond))
            .bind(self.tier_override.map(Tier::number))
            .bind(i64::from(self.unmetered))
            .bind(i64::from(self.suspended));
        self.bounds.bind(statement)
    }
}

impl Organization {
    /// The plan in force: once `plan_until` has come, it is pay-as-you-go.
    pub fn plan_at(&self, now: Timestamp) -> &str {
        match self.settings.plan_until {
            Some(until) if now >= until => PAY_AS_YOU_GO_PLAN,
            _ => &self.settings.plan,
        }
    }

    pub fn held_plan(&self, is_sail: bool) -> Option<HeldPlan<'_>> {
        let OrganizationSettings { plan, plan_until, sail, sail_until, .. } = &self.settings;
        match is_sail {
            true => sail.then_some(HeldPlan { name: SAIL_PLAN, until: *sail_until }),
            false if [FREE_PLAN, PAY_AS_YOU_GO_PLAN].contains(&plan.as_str()) => None,
            false => Some(HeldPlan { name: plan, until: *plan_until }),
        }
    }

    pub fn held_plans(&self) -> impl Iterator<Item = HeldPlan<'_>> {
        [false, true].into_iter().filter_map(|is_sail| self.held_plan(is_sail))
    }

    pub fn has_sail_at(&self, now: Timestamp) -> bool {
        self.held_plan(true).is_some_and(|sail| sail.is_running(now))
    }

    pub fn budget(&self) -> Option<Budget> {
        self.settings.bounds.budget.of(Spender::Organization)
    }

    pub fn balance(&self) -> Usd {
        Usd(self.funded.0 - self.books.spent.0)
    }

    pub(crate) fn read(row: &AnyRow) -> sqlx::Result<Self> {
        Ok(Self {
            id: OrganizationId(row.try_get("id")?),
            settings: OrganizationSettings {
                name: row.try_get("name")?,
                plan: row.try_get("plan")?,
                plan_until: row.optional_time("plan_until_ms")?,
                sail: row.flag("sail")?,
                sail_until: row.optional_time("sail_until_ms")?,
                tier_override: row.optional_integer("tier_override")?.and_then(Tier::new),
                unmetered: row.flag("unmetered")?,
                suspended: row.flag("suspended")?,
                bounds: Bounds::read(row)?,
            },
            created_at: row.time("created_ms")?,
            is_self_made: row.flag("self_made")?,
            erased_at: row.optional_time("erased_ms")?,
            funded: row.usd("funded")?,
            books: read_books(row)?,
            billing: BillingStatus {
                earned_tier: row.optional_integer("earned_tier")?.and_then(Tier::new),
                paid: row.usd("paid")?,
                first_paid_at: row.optional_time("first_paid_ms")?,
                synchronized_at: row.time("synchronized_ms")?,
            },
        })
    }
}

pub(crate) fn read_books(row: &AnyRow) -> sqlx::Result<Books> {
    Ok(Books {
        spent: row.usd("spent")?,
        test_month: Month(row.count("test_month")? as u32),
        test_tokens_spent: row.count("test_spent")?,
        test_tokens_returned: row.count("test_returned")?,
    })
}

pub(crate) async fn load(
    executor: impl AnyExecutor<'_>,
    id: OrganizationId,
) -> Result<Organization, AccountsError> {
    let query = sqlx::query("SELECT * FROM organizations WHERE id = $1").bind(id.0);
    let row =
        query.fetch_optional(executor).await?.ok_or(AccountsError::NotFound("organization"))?;
    Ok(Organization::read(&row)?)
}

/// The least and the greatest id, of one organization or of all.
pub(crate) fn id_range(only: Option<OrganizationId>) -> [i64; 2] {
    only.map_or([0, i64::MAX], |id| [id.0; 2])
}

async fn is_empty(executor: impl AnyExecutor<'_>) -> sqlx::Result<bool> {
    let first = sqlx::query("SELECT id FROM organizations LIMIT 1");
    Ok(first.fetch_optional(executor).await?.is_none())
}

impl Accounts {
    pub async fn is_empty(&self) -> Result<bool, AccountsError> {
        Ok(is_empty(&self.database.readers).await?)
    }

    pub async fn create_organization(
        &self,
        actor: &str,
        settings: &OrganizationSettings,
    ) -> Result<Organization, AccountsError> {
        self.commit_organization(self.begin_change().await?, actor, settings).await
    }

    /// `None` if the store has one already, as for all but one of the nodes that start at once.
    pub async fn create_first_organization(
        &self,
        actor: &str,
        settings: &OrganizationSettings,
    ) -> Result<Option<Organization>, AccountsError> {
        let mut write = self.begin_change().await?;
        if !is_empty(&mut *write).await? {
            return Ok(None);
        }
        self.commit_organization(write, actor, settings).await.map(Some)
    }

    pub(crate) async fn insert_organization(
        &self,
        write: &mut Write<'_>,
        settings: &OrganizationSettings,
        is_self_made: bool,
    ) -> Result<OrganizationId, AccountsError> {
        let insert = settings.bind(sqlx::query(
            "INSERT INTO organizations
                 (name, plan, plan_until_ms, sail, sail_until_ms, tier_override, unmetered,
                  suspended, requests_per_minute, tokens_per_minute, models, budget, budget_period,
                  created_ms, self_made)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)
             RETURNING id",
        ))?;
        let insert = insert.bind(self.now().as_millisecond()).bind(i64::from(is_self_made));
        Ok(OrganizationId(insert.fetch_one(&mut **write).await?.try_get("id")?))
    }

    async fn commit_organization(
        &self,
        mut write: Write<'_>,
        actor: &str,
        settings: &OrganizationSettings,
    ) -> Result<Organization, AccountsError> {
        let id = self.insert_organization(&mut write, settings, false).await?;
        let change = Change::to(id, "organization.create", json!(settings));
        self.commit_billing_change(write, actor, change).await
    }

    /// `edit` sees the settings inside the transaction, so concurrent changes never undo each
    /// other.
    pub async fn change_organization(
        &self,
        actor: &str,
        id: OrganizationId,
        edit: impl FnOnce(&mut OrganizationSettings) -> Result<(), AccountsError>,
    ) -> Result<Organization, AccountsError> {
        let mut write = self.begin_change().await?;
        let before = load(&mut *write, id).await?.settings;
        let mut settings = before.clone();
        edit(&mut settings)?;
        let update = settings.bind(sqlx::query(
            "UPDATE organizations SET name = $1, plan = $2, plan_until_ms = $3, sail = $4,
                 sail_until_ms = $5, tier_override = $6, unmetered = $7, suspended = $8,
                 requests_per_minute = $9, tokens_per_minute = $10, models = $11, budget = $12,
                 budget_period = $13
             WHERE id = $14",
        ))?;
        update.bind(id.0).execute(&mut *write).await?;
        let change = Change::to(id, "organization.change", difference(&before, &settings));
        self.commit_billing_change(write, actor, change).await
    }

    /// As stored now, past the cache.
    pub async fn organization(&self, id: OrganizationId) -> Result<Organization, AccountsError> {
        self.database.promptly(load(&self.database.readers, id)).await
    }

    /// The first few that have a live production key, and neither production access nor a plan;
    /// `only` narrows it to one. Strangers who have yet to pay are not the operator's worry.
    pub async fn locked_out_organizations(
        &self,
        only: Option<OrganizationId>,
    ) -> Result<Vec<Organization>, AccountsError> {
        let query = sqlx::query(
            "SELECT * FROM organizations o WHERE id BETWEEN $1 AND $2
             AND (suspended = 1 OR (tier_override IS NULL AND unmetered = 0
                 AND (earned_tier IS NULL OR synchronized_ms < $3)
                  AND (plan IN ('free', 'pay-as-you-go') OR plan_until_ms <= $4)
                      AND (sail = 0 OR sail_until_ms <= $4)))
             AND (self_made = 0 OR $1 = $2)
             AND EXISTS (SELECT 1 FROM api_keys WHERE organization_id = o.id AND kind <> 'test'
                 AND revoked_ms IS NULL AND COALESCE(expires_ms > $4, TRUE))
             ORDER BY id LIMIT 5",
        );
        let (ids, now) = (id_range(only), self.now());
        let stale_before = now.checked_sub(self.rules.status_lifetime).unwrap_or(Timestamp::MIN);
        let query = query
            .bind(ids[0])
            .bind(ids[1])
            .bind(stale_before.as_millisecond())
            .bind(now.as_millisecond());
        Ok(query
            .fetch_all(&self.database.reporters)
            .await?
            .iter()
            .map(Organization::read)
            .collect::<Result<_, _>>()?)
    }

    /// The API plans that organizations are on now.
    pub async fn plans_in_use(&self) -> Result<Vec<String>, AccountsError> {
        let plans = sqlx::query_scalar(
            "SELECT DISTINCT plan FROM organizations
             WHERE plan_until_ms IS NULL OR plan_until_ms > $1",
        );
        Ok(plans.bind(self.now().as_millisecond()).fetch_all(&self.database.reporters).await?)
    }

    /// Oldest first; only those with exactly this name, if one is given.
    pub async fn organizations(
        &self,
        name: Option<&str>,
        page: PageRequest,
    ) -> Result<Page<Organization>, AccountsError> {
        name.iter().try_for_each(|name| check_text("name", name))?;
        let rows = sqlx::query(
            "SELECT * FROM organizations WHERE id > $1 AND ($2 IS NULL OR name = $2)
             ORDER BY id LIMIT $3",
        );
        let rows = rows.bind(page.oldest_first()).bind(name).bind(page.row_limit());
        page.collect(&rows.fetch_all(&self.database.reporters).await?, Organization::read)
    }
}
