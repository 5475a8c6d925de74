//! The operator's list of organizations.

use axum::Form;
use axum::extract::Query;
use axum::http::Method;
use maud::html;
use serde::Deserialize;
use serde_json::json;
use weirgate_accounts::{Access, Organization, PAY_AS_YOU_GO_PLAN, PageRequest};

use super::feedback::Done;
use super::layout::{badge, dollars, table};
use super::visit::Operator;
use super::{Fields, Page};

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Selection {
    after: Option<i64>,
    name: Option<String>,
}

pub async fn list(
    Operator(visit): Operator,
    Query(Selection { after, name }): Query<Selection>,
) -> Page {
    let accounts = &visit.app.accounts;
    let name = name.filter(|name| !name.is_empty());
    let page = accounts.organizations(name.as_deref(), PageRequest { after, limit: None }).await?;
    let row = |organization: &Organization| {
        html! {
            td {
                a href={
                    "/console/orgs/" (organization.id) "/keys"
                } { (organization.settings.name) }
                " " small { (organization.id) }
            }
            td.date.minor { (organization.plan_at(accounts.now())) }
            td { (organization.tier().map_or("None".to_owned(), |tier| tier.number().to_string())) }
            td {
                (badge(organization.production_access(accounts.rules(),
                    accounts.now()) == Access::Granted, ["Off", "On"]))
            }
            td.number {
                @if organization.settings.unmetered { "Unmetered" } @else {
                    (dollars(organization.balance()))
                }
            }
        }
    };
    visit.page(
        "Organizations",
        html! {
            section {
                (table(&["Name", "Plan?", "Tier", "Access", ">Balance"],
                    "No organization has that name.", page.items.iter().map(row)))
                @if page.next.is_some() || after.is_some() || name.is_some() {
                    form.row {
                        label { "Find by exact name" input name="name" value=[&name]; }
                        button.plain { "Find" }
                        @if let Some(next) = page.next {
                            a.end href={ "?after=" (next) } { "Next page" }
                        }
                    }
                }
            }
            section {
                h2 { "Create an organization" }
                form.row method="post" action="/console/orgs" {
                    (visit.name_field("name", "Name", ""))
                    (visit.plan_field(PAY_AS_YOU_GO_PLAN))
                    (visit.stamp())
                    button { "Create organization" }
                }
            }
        },
    )
}

pub async fn create(Operator(mut visit): Operator, Form(mut fields): Form<Fields>) -> Page {
    if !visit
        .is_first_sending(&mut fields, "If it was accepted, the organization is listed.")
        .await?
    {
        return list(Operator(visit), Query(Selection::default())).await;
    }
    match visit.change(Method::POST, "/orgs", json!(fields)).await? {
        Some(created) => Ok(Done::OrganizationCreated.then(&format!(
            "/console/orgs/{}/billing",
            created["id"].as_str().unwrap_or_default()
        ))),
        None => {
            visit.typed = fields;
            list(Operator(visit), Query(Selection::default())).await
        }
    }
}
