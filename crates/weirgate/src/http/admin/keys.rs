use axum::extract::State;
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use weirgate_accounts::{BudgetPeriod, Key, KeyKind, KeySettings, KeyWish, Party, Secret, Usd};
use weirgate_api::ApiError;

use super::bounds::BudgetChanges;
use super::input::{Fields, Paging, Segment, Time, check_future, invalid, present, set};
use super::{Actor, Admin, List, Reply, bounds, paged};
use crate::config::Size;

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Changes {
    kind: Option<KeyKind>,
    name: Option<String>,
    #[serde(default, deserialize_with = "present")]
    requests_per_minute: Option<Option<Size>>,
    #[serde(default, deserialize_with = "present")]
    tokens_per_minute: Option<Option<Size>>,
    #[serde(default, deserialize_with = "present")]
    expires_at: Option<Option<Time>>,
    #[serde(default, deserialize_with = "present")]
    models: Option<Option<Vec<String>>>,
    /// The most list cost in a period.
    #[serde(default, deserialize_with = "present")]
    budget_usd: Option<Option<Usd>>,
    budget_period: Option<BudgetPeriod>,
}

/// What a customer chooses of a new key.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Wish {
    kind: KeyKind,
    #[serde(default)]
    name: String,
    expires_at: Option<Time>,
    source: Option<String>,
}

#[derive(Serialize, schemars::JsonSchema)]
pub struct NewKey {
    #[serde(flatten)]
    created: Key,
    /// The secret, which is shown this once.
    key: String,
}

fn shown_once((created, secret): (Key, Secret)) -> Json<NewKey> {
    Json(NewKey { created, key: secret.reveal().to_owned() })
}

impl Changes {
    fn check(&self, admin: &Admin) -> Result<(), ApiError> {
        bounds::check_models(self.models.as_ref(), &(admin.engine_models)())?;
        check_future("expires_at", self.expires_at.flatten(), admin.accounts.now())
    }

    fn apply(self, settings: &mut KeySettings) {
        set(&mut settings.name, self.name);
        set(&mut settings.expires_at, self.expires_at.map(|expiry| expiry.map(|time| time.at)));
        let sizes = [self.requests_per_minute, self.tokens_per_minute];
        let budget =
            BudgetChanges { budget_usd: self.budget_usd, budget_period: self.budget_period };
        bounds::Changes { sizes, models: self.models, budget }.apply(&mut settings.bounds);
    }
}

pub async fn create(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    path: Segment,
    Fields(changes): Fields<Changes>,
) -> Reply<NewKey> {
    let kind = changes.kind.ok_or_else(|| invalid("kind", "expected test, production or sail"))?;
    changes.check(&admin)?;
    let mut settings = KeySettings::default();
    changes.apply(&mut settings);
    Ok(shown_once(admin.accounts.create_key(&actor, path.id()?, kind, &settings).await?))
}

pub async fn create_for_customer(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    path: Segment,
    Fields(Wish { kind, name, expires_at, source }): Fields<Wish>,
) -> Reply<NewKey> {
    check_future("expires_at", expires_at, admin.accounts.now())?;
    let source = source.as_deref().map(str::parse).transpose()?;
    let wish = KeyWish { name, kind, expires_at: expires_at.map(|time| time.at), source };
    Ok(shown_once(admin.accounts.create_customers_key(&actor, path.id()?, wish).await?))
}

pub async fn change(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    path: Segment,
    Fields(changes): Fields<Changes>,
) -> Reply<Key> {
    if changes.kind.is_some() {
        return Err(invalid("kind", "it is part of the key, and cannot change").into());
    }
    changes.check(&admin)?;
    Ok(Json(
        admin.accounts.change_key(&actor, path.id()?, |settings| changes.apply(settings)).await?,
    ))
}

pub async fn change_for_customer(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    path: Segment,
    Fields(changes): Fields<BudgetChanges>,
) -> Reply<Key> {
    Ok(Json(admin.accounts.set_own_budget(&actor, path.id()?, |it| changes.apply(it)).await?))
}

pub async fn revoke(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    path: Segment,
) -> Reply<Key> {
    Ok(Json(admin.accounts.revoke_key(&actor, path.id()?).await?))
}

pub async fn revoke_for_customer(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    path: Segment,
) -> Reply<Key> {
    Ok(Json(admin.accounts.revoke_key_as(Party::Customer, &actor, path.id()?).await?))
}

pub async fn show(State(admin): State<Admin>, path: Segment) -> Reply<Key> {
    Ok(Json(admin.accounts.key(path.id()?).await?))
}

pub async fn list(
    State(admin): State<Admin>,
    path: Segment,
    Paging(page): Paging,
) -> Reply<List<Key>> {
    Ok(paged(admin.accounts.keys(path.id()?, page).await?))
}
