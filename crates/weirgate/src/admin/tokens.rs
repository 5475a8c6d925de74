use axum::extract::State;
use axum::{Extension, Json};
use serde::Deserialize;
use serde_json::Value;
use weirgate_accounts::{AdminToken, TokenScope};

use super::input::{Fields, Paging, Segment};
use super::{Actor, Admin, Reply, paged, with_secret};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TokenFields {
    name: String,
    #[serde(default)]
    scope: TokenScope,
    #[serde(default)]
    replace: bool,
}

pub async fn create(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    Fields(TokenFields { name, scope, replace }): Fields<TokenFields>,
) -> Reply<Value> {
    let (token, secret) = admin.accounts.create_admin_token(&actor, &name, scope, replace).await?;
    Ok(with_secret(token, "token", &secret))
}

pub async fn revoke(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    path: Segment,
) -> Reply<AdminToken> {
    Ok(Json(admin.accounts.revoke_admin_token(&actor, path.id()?).await?))
}

pub async fn list(State(admin): State<Admin>, Paging(page): Paging) -> Reply<Value> {
    Ok(paged(admin.accounts.admin_tokens(page).await?))
}
