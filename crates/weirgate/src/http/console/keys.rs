use axum::Form;
use axum::http::{Method, StatusCode};
use maud::{Markup, html};
use serde_json::json;
use weirgate_accounts::{Key, Party};

use super::feedback::{Done, Problem};
use super::layout::{badge, bounds_in_words, confirmed, day, key_title, shown_once, table};
use super::visit::{MAX_KEYS, Member};
use super::{Fields, Page, budgets, sent};

pub async fn show(member: Member) -> Page {
    page(member, None).await
}

async fn page(member: Member, secret: Option<&str>) -> Page {
    let now = member.0.app.accounts.now();
    let row = |key: &Key| {
        html! {
            td {
                (key.settings.name) div { small { (bounds_in_words(&key.settings.bounds)) } }
                @if let Some(source) = key.shared_budget.budget_usd.and(key.budget_source_key_id) {
                    div { small { "shares the budget of " (source) } }
                }
            }
            td { (key.kind.as_ref()) } td.minor { code { "…" (key.last_four) } }
            td {
                (badge(key.is_valid_at(now),
                    [if key.revoked_at.is_some() { "Revoked" } else { "Expired" }, "Active"]))
            }
            td.date.minor { (day(key.last_used_at)) }
            td.date.minor { (day(key.settings.expires_at)) }
            td { @if key.revoked_at.is_none() {
                (confirmed(["Revoke", &key_title(key)],
                    &member.url(&format!("keys/{}/revoke", key.id)),
                    html! { button.danger { "Revoke for good" } }))
            } }
        }
    };
    let headings = ["Name", "Kind", "Key?", "Status", "Last used?", "Expires?", ""];
    let keys = member.keys().await?;
    let for_all = bounds_in_words(&member.1.settings.bounds);
    let list = table(&headings, "No keys yet.", keys.iter().map(row));
    let budgets = budgets::section(&member, &keys).await?;
    let kinds =
        ["test", "production"].into_iter().chain(member.1.has_sail_at(now).then_some("sail"));
    member.page("Keys", html! {
        @if let Some(secret) = secret {
            (shown_once("Copy the new key now. It is not shown again.", secret))
        }
        section {
            h2 { "API keys" }
            @if !for_all.is_empty() { p.quiet { "For every key: " (for_all) "." } }
            (list)
        }
        section {
            h2 { "Create a key" }
            p.quiet {
                "A test key draws on the monthly test allowance, and a production key on credits."
            }
            form.row method="post" action=(member.url("keys")) {
                (member.0.name_field("name", "Name", ""))
                (member.0.choice_field(("kind", "Kind", "test"), kinds.map(|kind| (kind, kind))))
                (member.0.future_date_field("Expires", "expires_at", ""))
                (source_field(&member, &keys))
                (member.0.stamp())
                button { "Create key" }
            }
        }
        (budgets)
    })
}

/// Lets a customer choose which of the operator's keys the new one follows, if that matters.
fn source_field(Member(visit, _): &Member, keys: &[Key]) -> Markup {
    let now = visit.app.accounts.now();
    let given = keys.iter().filter(|key| key.created_by == Party::Operator && key.is_valid_at(now));
    html! { @if !visit.is_operator() && given.clone().any(|key| key.settings.is_confined()) {
        (visit.field("source", "Models, limits, budget and expiry of",
            html! { select name="source" {
            option value="" { "The widest that you were given" }
            @for key in given { option value=(key.id) { (key_title(key)) } }
        } }))
    } }
}

pub async fn create(mut member: Member, Form(mut fields): Form<Fields>) -> Page {
    let advice = "A key is shown only once. If you did not see it, revoke it and create another.";
    if !member.0.is_first_sending(&mut fields, advice).await? {
        return show(member).await;
    }
    if member.keys().await?.len() >= MAX_KEYS as usize {
        member.0.problem = Some(Problem::new(
            StatusCode::CONFLICT,
            format!("The console makes at most {MAX_KEYS} keys for an organization."),
        ));
        return show(member).await;
    }
    let filled = |name| Some((name, fields.get(name).filter(|text| !text.is_empty())?.as_str()));
    let body = ["name", "kind", "expires_at", "source"].into_iter().filter_map(filled).collect();
    let created =
        member.0.change(Method::POST, &format!("/orgs/{}/keys", member.1.id), body).await?;
    if created.is_none() {
        member.0.typed = fields;
    }
    member.0.locked_out = member.0.app.accounts.locked_out_organizations(Some(member.1.id)).await?;
    page(member, created.as_ref().and_then(|created| created["key"].as_str())).await
}

pub async fn set_budget(mut member: Member, Form(fields): Form<Fields>) -> Page {
    let key = member.key(sent(&fields, "key")).await?;
    let call = (Method::PATCH, format!("/keys/{}", key.id), budgets::changes(&fields));
    member.0.typed = fields;
    member.submit(call, ("keys", Done::Saved), show).await
}

pub async fn revoke(member: Member) -> Page {
    let key = member.key(&member.0.path["key"]).await?;
    member
        .submit(
            (Method::DELETE, format!("/keys/{}", key.id), json!({})),
            ("keys", Done::KeyRevoked),
            show,
        )
        .await
}
