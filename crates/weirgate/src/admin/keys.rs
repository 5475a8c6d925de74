use axum::extract::State;
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use weirgate_accounts::{Key, KeyKind, KeySettings};

use super::input::{Fields, Paging, Segment, Time, invalid, present, set};
use super::{Actor, Admin, List, Reply, paged};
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
}

#[derive(Serialize, schemars::JsonSchema)]
pub struct NewKey {
    #[serde(flatten)]
    created: Key,
    /// The secret, which is shown this once.
    key: String,
}

impl Changes {
    fn apply(self, settings: &mut KeySettings) {
        let units = |size: Option<Size>| size.map(|size| size.0.get());
        set(&mut settings.name, self.name);
        set(&mut settings.requests_per_minute, self.requests_per_minute.map(units));
        set(&mut settings.tokens_per_minute, self.tokens_per_minute.map(units));
        set(&mut settings.expires_at, self.expires_at.map(|expiry| expiry.map(|time| time.at)));
        set(&mut settings.models, self.models);
    }
}

pub async fn create(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    path: Segment,
    Fields(changes): Fields<Changes>,
) -> Reply<NewKey> {
    let kind = changes.kind.ok_or_else(|| invalid("kind", "expected test, production or sail"))?;
    let mut settings = KeySettings::default();
    changes.apply(&mut settings);
    let (key, secret) = admin.accounts.create_key(&actor, path.id()?, kind, &settings).await?;
    Ok(Json(NewKey { created: key, key: secret.reveal().to_owned() }))
}

pub async fn change(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    path: Segment,
    Fields(changes): Fields<Changes>,
) -> Reply<Key> {
    if changes.kind.is_some() {
        return Err(invalid("kind", "it is part of the key, and cannot change"));
    }
    Ok(Json(
        admin.accounts.change_key(&actor, path.id()?, |settings| changes.apply(settings)).await?,
    ))
}

pub async fn revoke(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    path: Segment,
) -> Reply<Key> {
    Ok(Json(admin.accounts.revoke_key(&actor, path.id()?).await?))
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
