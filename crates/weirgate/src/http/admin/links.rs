//! Links that sign a customer in to the console.

use axum::extract::State;
use axum::{Extension, Json};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::input::Segment;
use super::{Actor, Admin, Reply};
use crate::http::client::Client;

#[derive(Serialize, JsonSchema)]
pub struct Link {
    /// It works once.
    url: String,
    expires_at: Timestamp,
}

#[derive(Serialize, JsonSchema)]
pub struct Revoked {
    /// How many links and sessions there were.
    revoked: u64,
}

pub async fn create(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    Extension(client): Extension<Client>,
    path: Segment,
) -> Reply<Link> {
    let link = admin.accounts.issue_link(&actor, path.id()?).await?;
    Ok(Json(Link {
        url: format!("{}/console/link/{}", client.origin, link.secret.reveal()),
        expires_at: link.expires_at,
    }))
}

pub async fn revoke(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    path: Segment,
) -> Reply<Revoked> {
    Ok(Json(Revoked { revoked: admin.accounts.revoke_passes(&actor, path.id()?).await? }))
}
