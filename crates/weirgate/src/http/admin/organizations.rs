use axum::extract::State;
use axum::{Extension, Json};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use weirgate_accounts::{
    Access, Accounts, AccountsError, BudgetPeriod, Organization, OrganizationId,
    OrganizationSettings, PAY_AS_YOU_GO_PLAN, Page, Tier, Usd,
};
use weirgate_api::ApiError;

use super::bounds::BudgetChanges;
use super::input::{
    Fields, Paging, Parameters, Segment, Time, check_future, invalid, present, set,
};
use super::{Actor, Admin, List, Reply, bounds, paged};
use crate::config::Size;

#[derive(Serialize, schemars::JsonSchema)]
pub struct OrganizationView {
    id: OrganizationId,
    #[serde(flatten)]
    settings: OrganizationSettings,
    tier: Option<Tier>,
    production_access: bool,
    balance_usd: Usd,
    test_tokens_left: u64,
    paid_usd: Usd,
    first_paid_at: Option<Timestamp>,
    billing_synchronized_at: Timestamp,
    created_at: Timestamp,
    /// By sign-up.
    self_made: bool,
    erased_at: Option<Timestamp>,
}

impl OrganizationView {
    pub fn new(organization: Organization, accounts: &Accounts) -> Self {
        let rules = accounts.rules();
        let now = accounts.now();
        Self {
            id: organization.id,
            tier: organization.tier(),
            production_access: organization.production_access(rules, now) == Access::Granted,
            balance_usd: organization.balance(),
            test_tokens_left: organization.test_tokens_left(rules, now),
            paid_usd: organization.billing.paid,
            first_paid_at: organization.billing.first_paid_at,
            billing_synchronized_at: organization.billing.synchronized_at,
            created_at: organization.created_at,
            self_made: organization.is_self_made,
            erased_at: organization.erased_at,
            settings: OrganizationSettings {
                plan: organization.plan_at(now).to_owned(),
                sail: organization.has_sail_at(now),
                ..organization.settings
            },
        }
    }
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Changes {
    name: Option<String>,
    plan: Option<String>,
    #[serde(default, deserialize_with = "present")]
    plan_until: Option<Option<Time>>,
    sail: Option<bool>,
    #[serde(default, deserialize_with = "present")]
    sail_until: Option<Option<Time>>,
    #[serde(default, deserialize_with = "present")]
    tier_override: Option<Option<Tier>>,
    unmetered: Option<bool>,
    suspended: Option<bool>,
    #[serde(default, deserialize_with = "present")]
    requests_per_minute: Option<Option<Size>>,
    #[serde(default, deserialize_with = "present")]
    tokens_per_minute: Option<Option<Size>>,
    #[serde(default, deserialize_with = "present")]
    models: Option<Option<Vec<String>>>,
    /// The most list cost in a period.
    #[serde(default, deserialize_with = "present")]
    budget_usd: Option<Option<Usd>>,
    budget_period: Option<BudgetPeriod>,
}

impl Changes {
    fn check(&self, admin: &Admin) -> Result<(), ApiError> {
        bounds::check_models(self.models.as_ref(), &(admin.engine_models)())?;
        check_future("plan_until", self.plan_until.flatten(), admin.accounts.now())?;
        check_future("sail_until", self.sail_until.flatten(), admin.accounts.now())?;
        let plans = (admin.plans)();
        if self.plan.as_ref().is_none_or(|plan| plans.names().any(|name| name == plan)) {
            return Ok(());
        }
        Err(invalid(
            "plan",
            format_args!("expected one of {}", plans.names().collect::<Vec<_>>().join(", ")),
        ))
    }

    /// A plan that has run out goes on only to an end that is given, or if it is named with none.
    fn end_lapsed_plan(
        &self,
        settings: &mut OrganizationSettings,
        now: Timestamp,
    ) -> Result<(), AccountsError> {
        let Some(ended_at) = settings.plan_until.filter(|until| *until <= now) else {
            return Ok(());
        };
        match (self.plan.as_deref(), self.plan_until) {
            (Some(PAY_AS_YOU_GO_PLAN), None) | (None, Some(None)) => {
                PAY_AS_YOU_GO_PLAN.clone_into(&mut settings.plan);
                settings.plan_until = None;
            }
            (Some(_), None) => {
                let reason = format!(
                    "the last plan ended at {ended_at}. Give the new one's end, or clear \
                     plan_until for a plan without one"
                );
                return Err(AccountsError::Invalid { field: "plan_until", reason });
            }
            _ => {}
        }
        Ok(())
    }

    fn apply(self, settings: &mut OrganizationSettings) {
        set(&mut settings.name, self.name);
        set(&mut settings.plan, self.plan);
        set(&mut settings.plan_until, self.plan_until.map(|until| until.map(|time| time.at)));
        set(&mut settings.sail, self.sail);
        // Whoever sets Sail without an end means it to have none.
        let sail_until = self.sail_until.or(self.sail.map(|_| None));
        set(&mut settings.sail_until, sail_until.map(|until| until.map(|time| time.at)));
        set(&mut settings.tier_override, self.tier_override);
        set(&mut settings.unmetered, self.unmetered);
        set(&mut settings.suspended, self.suspended);
        let sizes = [self.requests_per_minute, self.tokens_per_minute];
        let budget =
            BudgetChanges { budget_usd: self.budget_usd, budget_period: self.budget_period };
        bounds::Changes { sizes, models: self.models, budget }.apply(&mut settings.bounds);
    }
}

impl Admin {
    fn view(&self, organization: Organization) -> Reply<OrganizationView> {
        Ok(Json(OrganizationView::new(organization, &self.accounts)))
    }
}

pub async fn create(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    Fields(changes): Fields<Changes>,
) -> Reply<OrganizationView> {
    changes.check(&admin)?;
    let mut settings = OrganizationSettings::named("");
    changes.apply(&mut settings);
    admin.view(admin.accounts.create_organization(&actor, &settings).await?)
}

pub async fn change(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    path: Segment,
    Fields(changes): Fields<Changes>,
) -> Reply<OrganizationView> {
    changes.check(&admin)?;
    let edit = |settings: &mut OrganizationSettings| {
        changes.end_lapsed_plan(settings, admin.accounts.now())?;
        changes.apply(settings);
        Ok(())
    };
    admin.view(admin.accounts.change_organization(&actor, path.id()?, edit).await?)
}

pub async fn erase(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    path: Segment,
) -> Reply<OrganizationView> {
    admin.view(admin.accounts.erase_organization(&actor, path.id()?).await?)
}

pub async fn show(State(admin): State<Admin>, path: Segment) -> Reply<OrganizationView> {
    admin.view(admin.accounts.organization(path.id()?).await?)
}

pub async fn refresh(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    path: Segment,
) -> Reply<OrganizationView> {
    admin.view(admin.accounts.refresh_billing(&actor, path.id()?).await?)
}

#[derive(Deserialize, schemars::JsonSchema)]
pub struct Filter {
    name: Option<String>,
}

pub async fn list(
    State(admin): State<Admin>,
    Paging(page): Paging,
    Parameters(filter): Parameters<Filter>,
) -> Reply<List<OrganizationView>> {
    let Page { items, next } = admin.accounts.organizations(filter.name.as_deref(), page).await?;
    let view = |organization| OrganizationView::new(organization, &admin.accounts);
    Ok(paged(Page { items: items.into_iter().map(view).collect(), next }))
}
