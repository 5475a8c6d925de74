//! An organization's buckets, in a frame that reloads itself and so leaves the page's focus alone.

use std::collections::HashSet;
use std::sync::Arc;

use axum::response::IntoResponse;
use maud::{Markup, html};
use weirgate_accounts::{Caller, KeyKind};
use weirgate_limits::Reading;
use weirgate_meter::{Policy, Standing, Terms};

use super::Page;
use super::layout::{bar, count, document, key_title, table};
use super::visit::Member;

const SHOWN_KEYS: usize = 10;

pub async fn show(member: Member) -> Page {
    member.page(
        "Limits",
        html! { section {
            h2 { "Buckets, live" }
            p.quiet {
                "Each holds one minute’s worth in the region “" (member.0.app.config.region)
                "”, and refills continuously."
            }
            iframe title="Buckets" src=(member.url("limits/live")) {}
        } },
    )
}

fn row(owner: &str, unit: &str, Reading { per_minute, remaining, .. }: Reading) -> Markup {
    html! {
        td { (owner) } td { (unit) }
        td.wide.minor { (bar(unit, remaining as f64 / per_minute as f64)) }
        td.number { (count(remaining)) " of " (count(per_minute)) }
    }
}

pub async fn live(member: Member) -> Page {
    let app = &member.0.app;
    let organization = Arc::new(member.1.clone());
    let (tests, others): (Vec<_>, Vec<_>) =
        member.valid_keys().await?.into_iter().partition(|key| key.kind == KeyKind::Test);
    let mut owners =
        Vec::from_iter(tests.first().map(|key| ("Test keys".to_owned(), key, Policy::Builtin)));
    owners.extend(
        others
            .first()
            .filter(|_| app.cascade().is_some())
            .map(|key| ("Production keys".to_owned(), key, Policy::Builtin)),
    );
    if !app.catalog().engines.is_empty() {
        let bounds = &organization.settings.bounds;
        let is_bound = bounds.requests_per_minute.or(bounds.tokens_per_minute).is_some();
        let test = tests.first().filter(|_| is_bound);
        owners.extend(
            test.map(|key| ("Test keys, on engine models".to_owned(), key, Policy::Engine)),
        );
        let mut shown = HashSet::new();
        for key in others.iter().filter(|key| shown.insert(key.bucket_owner())).take(SHOWN_KEYS) {
            let sharing = others.iter().filter(|other| other.bucket_owner() == key.bucket_owner());
            let owner = match sharing.count() - 1 {
                0 => format!("{}, on engine models", key_title(key)),
                more => format!("{} and {more} more, on engine models", key_title(key)),
            };
            owners.push((owner, key, Policy::Engine));
        }
    }
    let mut rows = Vec::new();
    let mut plan_row = None;
    for (owner, key, policy) in owners {
        let terms = Terms::of(
            &app.gate,
            &Caller { key: key.clone().into(), organization: Arc::clone(&organization) },
            policy,
            None,
        );
        let standing = Standing::read(&app.gate, terms).await?;
        rows.push(row(&owner, "requests", standing.requests));
        rows.extend(standing.tokens.map(|tokens| row(&owner, "tokens", tokens)));
        if let Some(pace) = terms.pace.filter(|_| plan_row.is_none()) {
            let plan = app.gate.limits.read_plan(terms.scope).await?;
            let places = u64::from(pace.claim.places.get());
            let owner = format!(
                "Plan of {} tokens a second, {} waiting",
                pace.claim.tokens_per_second, plan.queued_calls
            );
            plan_row = Some(row(
                &owner,
                "places",
                Reading {
                    per_minute: places,
                    remaining: places.saturating_sub(plan.running_calls as u64),
                    full_in_ms: 0,
                },
            ));
        }
    }
    let buckets = table(
        &["Shared by", "Of", "?", ">Left"],
        "Buckets appear here once there is a key.",
        plan_row.into_iter().chain(rows),
    );
    Ok(document(
        "Buckets",
        html! { meta http-equiv="refresh" content="2"; },
        html! { div.framed { (buckets) } },
    )
    .into_response())
}
