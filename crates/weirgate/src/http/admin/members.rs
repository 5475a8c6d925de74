//! The people who can sign in to an organization by mail.

use axum::extract::State;
use axum::{Extension, Json};
use serde::Deserialize;
use weirgate_accounts::{Membership, Party};
use weirgate_api::ApiError;

use super::input::{Fields, Segment};
use super::{Actor, Admin, List, Reply, unpaged};

type Ids = Segment<(String, String)>;

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Invitee {
    email: String,
}

pub async fn list(State(admin): State<Admin>, path: Segment) -> Reply<List<Membership>> {
    Ok(unpaged(admin.accounts.members(path.id()?).await?))
}

pub async fn add(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    path: Segment,
    Fields(Invitee { email }): Fields<Invitee>,
) -> Reply<Membership> {
    if !admin.sends_mail {
        let message = "Members sign in by mail, and the config file has no [mail].";
        return Err(ApiError::Conflict(message.to_owned()).into());
    }
    Ok(Json(admin.accounts.invite(&actor, path.id()?, &email.parse()?).await?))
}

async fn remove_as(admin: &Admin, remover: (Party, &str), ids: Ids) -> Reply<Membership> {
    let Segment((id, member)) = ids;
    Ok(Json(admin.accounts.remove_member(remover, id.parse()?, member.parse()?).await?))
}

pub async fn remove(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    ids: Ids,
) -> Reply<Membership> {
    remove_as(&admin, (Party::Operator, &actor), ids).await
}

pub async fn remove_for_customer(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    ids: Ids,
) -> Reply<Membership> {
    remove_as(&admin, (Party::Customer, &actor), ids).await
}
