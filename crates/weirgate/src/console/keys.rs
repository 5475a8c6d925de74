use axum::Form;
use axum::http::{Method, StatusCode};
use maud::html;
use serde::Deserialize;
use serde_json::json;
use weirgate_accounts::Key;

use super::Page;
use super::layout::{badge, day, key_title, shown_once, table};
use super::visit::{MAX_KEYS, Member};

#[derive(Deserialize)]
pub struct NewKey {
    name: String,
    kind: String,
    #[serde(default)]
    expires_at: String,
}

pub async fn show(member: Member) -> Page {
    page(member, None).await
}

async fn page(member: Member, secret: Option<&str>) -> Page {
    let now = member.0.app.accounts.now();
    let row = |key: &Key| {
        html! {
            td { (key.settings.name) } td { (key.kind.as_ref()) } td.minor { code { "…" (key.last_four) } }
            td { (badge(key.is_valid_at(now), [if key.revoked_at.is_some() { "Revoked" } else { "Expired" }, "Active"])) }
            td.date.minor { (day(key.last_used_at)) } td.date.minor { (day(key.settings.expires_at)) }
            td { @if key.revoked_at.is_none() {
                details.confirm { summary aria-label={ "Revoke " (key_title(key)) } { "Revoke" }
                    form method="post" action=(member.url(&format!("keys/{}/revoke", key.id))) { button.danger { "Revoke for good" } }
                }
            } }
        }
    };
    let headings = ["Name", "Kind", "Key?", "Status", "Last used?", "Expires?", ""];
    let keys = table(&headings, "No keys yet.", member.keys().await?.iter().map(row));
    member.page("Keys", html! {
        @if let Some(secret) = secret { (shown_once("Copy the new key now. It is not shown again.", secret)) }
        section { h2 { "API keys" } (keys) }
        section {
            h2 { "Create a key" }
            p.quiet { "A test key draws on the monthly test allowance, and a production key on credits." }
            form.row method="post" action=(member.url("keys")) {
                label { "Name" input name="name" maxlength="200" required; }
                label { "Kind" select name="kind" { option { "test" } option { "production" } @if member.1.settings.sail { option { "sail" } } } }
                (member.0.future_date_field("Expires", "expires_at", ""))
                button { "Create key" }
            }
        }
    })
}

pub async fn create(
    mut member: Member,
    Form(NewKey { name, kind, expires_at }): Form<NewKey>,
) -> Page {
    if member.keys().await?.len() >= MAX_KEYS as usize {
        member.0.problem = Some((
            StatusCode::CONFLICT,
            format!("The console makes at most {MAX_KEYS} keys for an organization."),
        ));
        return show(member).await;
    }
    let body = json!({ "name": name, "kind": kind, "expires_at": Some(expires_at).filter(|date| !date.is_empty()) });
    let created =
        member.0.change(Method::POST, &format!("/orgs/{}/keys", member.1.id), body).await?;
    member.0.locked_out = member.0.app.accounts.locked_out_organizations(Some(member.1.id)).await?;
    page(member, created.as_ref().and_then(|created| created["key"].as_str())).await
}

pub async fn revoke(member: Member) -> Page {
    let key = member.key(&member.0.path["key"]).await?;
    member.submit((Method::DELETE, format!("/keys/{}", key.id), json!({})), "keys", show).await
}
