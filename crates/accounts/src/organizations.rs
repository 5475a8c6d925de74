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
    Accounts, AccountsError, BillingStatus, Books, Bounds, Month, OrganizationId, Page,
    PageRequest, Tier, Usd,
};

pub const FREE_PLAN: &str = "free";
pub const PAY_AS_YOU_GO_PLAN: &str = "pay-as-you-go";

/// What an operator sets.
#[derive(Clone, Debug, PartialEq, Serialize, schemars::JsonSchema)]
pub struct OrganizationSettings {
    pub name: String,
    pub plan: String,
    pub plan_until: Option<Timestamp>,
    pub sail: bool,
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
}

impl OrganizationSettings {
    pub fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            plan: PAY_AS_YOU_GO_PLAN.to_owned(),
            plan_until: None,
            sail: false,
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
                tier_override: row.optional_integer("tier_override")?.and_then(Tier::new),
                unmetered: row.flag("unmetered")?,
                suspended: row.flag("suspended")?,
                bounds: Bounds::read(row)?,
            },
            created_at: row.time("created_ms")?,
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

impl Accounts {
    pub async fn create_organization(
        &self,
        actor: &str,
        settings: &OrganizationSettings,
    ) -> Result<Organization, AccountsError> {
        self.insert_organization(self.begin_change().await?, actor, settings).await
    }

    /// `None` if the store has one already, as for all but one of the nodes that start at once.
    pub async fn create_first_organization(
        &self,
        actor: &str,
        settings: &OrganizationSettings,
    ) -> Result<Option<Organization>, AccountsError> {
        let mut write = self.begin_change().await?;
        match sqlx::query("SELECT id FROM organizations LIMIT 1")
            .fetch_optional(&mut *write)
            .await?
        {
            Some(_) => Ok(None),
            None => self.insert_organization(write, actor, settings).await.map(Some),
        }
    }

    async fn insert_organization(
        &self,
        mut write: Write<'_>,
        actor: &str,
        settings: &OrganizationSettings,
    ) -> Result<Organization, AccountsError> {
        let insert = settings.bind(sqlx::query(
            "INSERT INTO organizations
                 (name, plan, plan_until_ms, sail, tier_override, unmetered, suspended,
                  requests_per_minute, tokens_per_minute, models, created_ms)
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) RETURNING id",
        ))?;
        let row = insert.bind(self.now().as_millisecond()).fetch_one(&mut *write).await?;
        let id = OrganizationId(row.try_get("id")?);
        self.commit_billing_change(
            write,
            actor,
            Change::to(id, "organization.create", json!(settings)),
        )
        .await
    }

    /// `edit` sees the settings inside the transaction, so concurrent changes never undo each other.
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
                 tier_override = $5, unmetered = $6, suspended = $7,
                 requests_per_minute = $8, tokens_per_minute = $9, models = $10
             WHERE id = $11",
        ))?;
        update.bind(id.0).execute(&mut *write).await?;
        let change = Change::to(id, "organization.change", difference(&before, &settings));
        self.commit_billing_change(write, actor, change).await
    }

    /// As stored now, past the cache.
    pub async fn organization(&self, id: OrganizationId) -> Result<Organization, AccountsError> {
        self.database.promptly(load(&self.database.readers, id)).await
    }

    /// The first few that have a live production key and no production access; `only` narrows it to one.
    pub async fn locked_out_organizations(
        &self,
        only: Option<OrganizationId>,
    ) -> Result<Vec<Organization>, AccountsError> {
        let query = sqlx::query(
            "SELECT * FROM organizations o WHERE id BETWEEN $1 AND $2
             AND (suspended = 1 OR (tier_override IS NULL AND unmetered = 0 AND (earned_tier IS NULL OR synchronized_ms < $3)))
             AND EXISTS (SELECT 1 FROM api_keys WHERE organization_id = o.id AND kind <> 'test' AND revoked_ms IS NULL AND COALESCE(expires_ms > $4, TRUE))
             ORDER BY id LIMIT 5",
        );
        let (ids, now) = (only.map_or([0, i64::MAX], |id| [id.0; 2]), self.now());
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

    /// The plans that organizations are on now.
    pub async fn plans_in_use(&self) -> Result<Vec<String>, AccountsError> {
        let plans = sqlx::query_scalar(
            "SELECT DISTINCT plan FROM organizations WHERE plan_until_ms IS NULL OR plan_until_ms > $1",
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
            "SELECT * FROM organizations WHERE id > $1 AND ($2 IS NULL OR name = $2) ORDER BY id LIMIT $3",
        );
        let rows = rows.bind(page.oldest_first()).bind(name).bind(page.row_limit());
        page.collect(&rows.fetch_all(&self.database.reporters).await?, Organization::read)
    }
}
