//! Who can sign in to an organization by mail.

use axum::Form;
use axum::http::Method;
use maud::html;
use serde_json::json;
use weirgate_accounts::{MemberId, Membership};

use super::feedback::Done;
use super::layout::{confirmed, day, table};
use super::visit::Member;
use super::{Fields, Page, sent};

pub async fn show(member: Member) -> Page {
    let members = member.0.app.accounts.members(member.1.id).await?;
    let row = |it: &Membership| {
        let action = member.url(&format!("members/{}/remove", it.id));
        html! {
            td { (it.email) } td.date.minor { (day(Some(it.created_at))) }
            td {
                (confirmed(["Remove", &it.email], &action,
                    html! { button.danger { "Remove for good" } }))
            }
        }
    };
    let address = html! { input name="email" value=(member.0.typed("email", "")) inputmode="email"
    required; };
    member.page("Members", html! {
        section {
            h2 { "Members" }
            p.quiet {
                "Each can manage keys, billing and members, and gets the notices. Removing one ends \
                 their sessions. Keys that they have seen work until you revoke them."
            }
            (table(&["Email", "Since?", ""], "No members yet.", members.iter().map(row)))
        }
        section {
            h2 { "Add a member" }
            form.row method="post" action=(member.url("members")) {
                (member.0.field("email", "Email", address)) button { "Add and send a link" }
            }
        }
    })
}

pub async fn add(mut member: Member, Form(fields): Form<Fields>) -> Page {
    let (path, body) =
        (format!("/orgs/{}/members", member.1.id), json!({ "email": sent(&fields, "email") }));
    member.0.typed = fields;
    member.submit((Method::POST, path, body), ("members", Done::Invited), show).await
}

pub async fn remove(member: Member) -> Page {
    let removed: MemberId = member.0.path["member"].parse()?;
    let path = format!("/orgs/{}/members/{removed}", member.1.id);
    member.submit((Method::DELETE, path, json!({})), ("members", Done::MemberRemoved), show).await
}
