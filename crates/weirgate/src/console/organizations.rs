//! The operator's list of organizations, and each one's settings.

use std::collections::HashMap;

use axum::Form;
use axum::extract::Query;
use axum::http::Method;
use axum::response::{IntoResponse, Redirect};
use maud::{Markup, html};
use serde::Deserialize;
use serde_json::json;
use weirgate_accounts::{Access, Organization, PAY_AS_YOU_GO_PLAN, PageRequest, Tier};

use super::Page;
use super::layout::{badge, day, dollars, shown_once, table};
use super::visit::{Member, Operator, Visit};

#[derive(Default, Deserialize)]
pub struct Selection {
    after: Option<i64>,
    name: Option<String>,
}

fn plan_field(visit: &Visit, current: &str) -> Markup {
    html! { label { "Plan" select name="plan" { @for name in visit.app.catalog().plans.names() { option value=(name) selected[name == current] { (name) } } } } }
}

pub async fn list(
    Operator(visit): Operator,
    Query(Selection { after, name }): Query<Selection>,
) -> Page {
    let (accounts, name) = (&visit.app.accounts, name.filter(|name| !name.is_empty()));
    let page = accounts.organizations(name.as_deref(), PageRequest { after, limit: None }).await?;
    let row = |organization: &Organization| {
        html! {
            td { a href={ "/console/orgs/" (organization.id) "/keys" } { (organization.settings.name) } " " small { (organization.id) } }
            td.date.minor { (organization.plan_at(accounts.now())) }
            td { (organization.tier().map_or("None".to_owned(), |tier| tier.number().to_string())) }
            td { (badge(organization.production_access(accounts.rules(), accounts.now()) == Access::Granted, ["Off", "On"])) }
            td.number { @if organization.settings.unmetered { "Unmetered" } @else { (dollars(organization.balance())) } }
        }
    };
    visit.page("Organizations", html! {
        section {
            (table(&["Name", "Plan?", "Tier", "Access", ">Balance"], "No organization has that name.", page.items.iter().map(row)))
            @if page.next.is_some() || after.is_some() || name.is_some() {
                form.row {
                    label { "Find by exact name" input name="name" value=[&name]; }
                    button.plain { "Find" }
                    @if let Some(next) = page.next { a.end href={ "?after=" (next) } { "Next page" } }
                }
            }
        }
        section {
            h2 { "Create an organization" }
            form.row method="post" action="/console/orgs" {
                label { "Name" input name="name" maxlength="200" required; }
                (plan_field(&visit, PAY_AS_YOU_GO_PLAN))
                button { "Create organization" }
            }
        }
    })
}

pub async fn create(
    Operator(mut visit): Operator,
    Form(fields): Form<HashMap<String, String>>,
) -> Page {
    match visit.change(Method::POST, "/orgs", json!(fields)).await? {
        Some(created) => Ok(Redirect::to(&format!(
            "/console/orgs/{}/billing",
            created["id"].as_str().unwrap_or_default()
        ))
        .into_response()),
        None => list(Operator(visit), Query(Selection::default())).await,
    }
}

pub async fn settings(Operator(member): Operator<Member>) -> Page {
    settings_page(&member, None)
}

fn settings_page(member: &Member, link: Option<&str>) -> Page {
    let (settings, now) = (&member.1.settings, member.0.app.accounts.now());
    let switches = [
        ("sail", settings.sail, "Sail plan: its Sail keys are neither charged nor paced"),
        ("unmetered", settings.unmetered, "Unmetered: usage is recorded, and never charged"),
        ("suspended", settings.suspended, "Suspended: every call is refused"),
    ];
    member.page("Settings", html! {
        @if let Some(link) = link { (shown_once("Send this link to the customer. It works once, within 7 days.", link)) }
        section {
            h2 { "Customer sign-in" }
            p.quiet { "A link lets its holder manage this organization’s keys, and see its billing and usage, for 30 days." }
            div.row {
                form method="post" action=(member.url("links")) { button { "Issue a link" } }
                form method="post" action=(member.url("links/revoke")) { button.plain { "Sign everyone out" } }
            }
        }
        section {
            h2 { "Organization" }
            form.stack method="post" action=(member.url("settings")) {
                div.row {
                    label { "Name" input name="name" value=(settings.name) maxlength="200" required; }
                    (plan_field(&member.0, member.1.plan_at(now)))
                    (member.0.future_date_field("Plan ends", "plan_until", &plan_end(member)))
                    label { "Tier" select name="tier_override" {
                        option value="" { "Earned by payments" }
                        @for tier in 1..=4 { option value=(tier) selected[settings.tier_override == Tier::new(tier)] { "Tier " (tier) } }
                    } }
                }
                @for (name, is_on, meaning) in switches { label.check { input type="checkbox" name=(name) checked[is_on]; (meaning) } }
                div { button { "Save" } }
            }
        }
    })
}

fn plan_end(Member(visit, organization): &Member) -> String {
    let ahead = organization.settings.plan_until.filter(|until| *until > visit.app.accounts.now());
    ahead.map(|until| day(Some(until))).unwrap_or_default()
}

pub async fn change(
    Operator(member): Operator<Member>,
    Form(fields): Form<HashMap<String, String>>,
) -> Page {
    let text = |name| fields.get(name).filter(|text| !text.is_empty());
    let mut body = json!({
        "name": fields.get("name"), "plan": text("plan"), "tier_override": text("tier_override").and_then(|tier| tier.parse::<i64>().ok()),
        "sail": text("sail").is_some(), "unmetered": text("unmetered").is_some(), "suspended": text("suspended").is_some(),
    });
    // The form shows only the day, and saving it again must not move the time.
    if fields.get("plan_until") != Some(&plan_end(&member)) {
        body["plan_until"] = json!(text("plan_until"));
    }
    let path = format!("/orgs/{}", member.1.id);
    member
        .submit((Method::PATCH, path, body), "settings", async |member| {
            settings_page(&member, None)
        })
        .await
}

pub async fn issue_link(Operator(mut member): Operator<Member>) -> Page {
    let link =
        member.0.change(Method::POST, &format!("/orgs/{}/links", member.1.id), json!({})).await?;
    settings_page(&member, link.as_ref().and_then(|link| link["url"].as_str()))
}

pub async fn revoke_links(Operator(member): Operator<Member>) -> Page {
    let path = format!("/orgs/{}/links", member.1.id);
    member
        .submit((Method::DELETE, path, json!({})), "settings", async |member| {
            settings_page(&member, None)
        })
        .await
}
