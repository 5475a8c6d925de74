//! The operator's view of this node.

use maud::html;
use weirgate_engines::{EngineStatus, ReplicaStatus};

use super::Page;
use super::layout::{badge, bar, count, figure, table};
use super::visit::Operator;
use crate::health::Health;

pub async fn show(Operator(visit): Operator) -> Page {
    let app = &visit.app;
    let health = Health::of(&visit.app).await;
    let delayed = if health.store { app.accounts.delayed_deliveries().await? } else { 0 };
    let word = |is_up| if is_up { "Working" } else { "Down" };
    let engines = app.catalog().engine_statuses();
    let replica_row = |engine: &EngineStatus, replica: &ReplicaStatus| {
        let caching = match engine.reports_cached_tokens {
            Some(true) => "Reported",
            Some(false) => "Not reported",
            None => "Not known yet",
        };
        html! {
            td { (engine.model) } td.words { code { (replica.url) } }
            td { (badge(replica.healthy, ["Down", "Healthy"])) }
            td.minor { (caching) } td.number { (replica.running_requests) }
        }
    };
    let replicas = engines
        .iter()
        .flat_map(|engine| engine.replicas.iter().map(move |replica| replica_row(engine, replica)));
    let refusals = app.metrics.refusals();
    let causes = refusals.iter().map(|(cause, number)| {
        html! {
            td { code { (cause) } } td.wide { (bar(cause, *number as f64 / refusals[0].1 as f64)) }
            td.number { (count(*number)) }
        }
    });
    visit.page("Status", html! {
        dl.figures {
            (figure("Ledger", word(health.store),
                if app.config.store.database.is_some() { "PostgreSQL" } else { "SQLite" }))
            (figure("Limits", word(health.limits),
                if app.config.store.limits.is_some() { "Valkey" } else { "in memory" }))
            @if let Some(cascade) = app.cascade() {
                (figure("Busy slots",
                    &format!("{} of {}", cascade.busy_slots(), app.config.slots.count),
                    if health.models { "models are loaded" } else { "models are loading" }))
            }
            (figure("Running calls", &count(app.gate.settler.unsettled_calls() as u64),
                "on this node"))
            @if app.post.is_some() {
                (figure("Delayed mails and webhooks", &count(delayed), "the log says why"))
            }
        }
        section {
            h2 { "Engines" }
            (table(&["Model", "Replica", "Health", "Cached tokens?", ">Running"],
                "No engine is configured. Add one under [[engines]] in the config file.", replicas))
        }
        section {
            h2 { "Refusals since this node started" }
            (table(&["Cause", "", ">Calls"], "None.", causes))
        }
    })
}
