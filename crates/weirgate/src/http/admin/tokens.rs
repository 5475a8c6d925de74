use axum::extract::State;
use axum::{Extension, Json};
use serde::{Deserialize, Serialize};
use weirgate_accounts::{AdminToken, TokenScope};

use super::input::{Fields, Paging, Segment};
use super::{Actor, Admin, List, Reply, paged};

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TokenFields {
    name: String,
    #[serde(default)]
    scope: TokenScope,
    #[serde(default)]
    replace: bool,
}

#[derive(Serialize, schemars::JsonSchema)]
pub struct NewToken {
    #[serde(flatten)]
    created: AdminToken,
    /// The secret, which is shown this once.
    token: String,
}

pub async fn create(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    Fields(TokenFields { name, scope, replace }): Fields<TokenFields>,
) -> Reply<NewToken> {
    let (token, secret) = admin.accounts.create_admin_token(&actor, &name, scope, replace).await?;
    Ok(Json(NewToken { created: token, token: secret.reveal().to_owned() }))
}

pub async fn revoke(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    path: Segment,
) -> Reply<AdminToken> {
    Ok(Json(admin.accounts.revoke_admin_token(&actor, path.id()?).await?))
}

pub async fn list(State(admin): State<Admin>, Paging(page): Paging) -> Reply<List<AdminToken>> {
    Ok(paged(admin.accounts.admin_tokens(page).await?))
}
