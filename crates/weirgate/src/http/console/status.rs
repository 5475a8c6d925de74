//! The operator's view of this node, and of what is on sale.

use maud::html;
use weirgate_accounts::Tier;
use weirgate_api::{AUDIO_MODEL, MODEL};
use weirgate_engines::{EngineStatus, ReplicaStatus};

use super::Page;
use super::layout::{badge, bar, count, dollars, figure, table};
use super::visit::Operator;
use crate::health::Health;

pub async fn show(Operator(visit): Operator) -> Page {
    let app = &visit.app;
    let health = Health::of(&visit.app).await;
    let word = |is_up| if is_up { "Working" } else { "Down" };
    let engines = app.catalog().engine_statuses();
    let replica_row = |engine: &EngineStatus, replica: &ReplicaStatus| {
        let caching = match engine.reports_cached_tokens {
            Some(true) => "Reported",
            Some(false) => "Not reported",
            None => "Not known yet",
        };
        html! {
            td { (engine.model) } td { code { (replica.url) } }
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

pub async fn plans(Operator(visit): Operator) -> Page {
    let app = &visit.app;
    let catalog = visit.app.catalog();
    let plans = catalog
        .offer
        .plans
        .names()
        .filter_map(|name| Some((name, catalog.offer.plans.pace(name, None)?)))
        .map(|(name, pace)| {
            html! {
                td.date { (name) } td.number { (pace.claim.tokens_per_second) }
                td.number { (pace.claim.places) } td.number { (pace.claim.queue_length) }
            }
        });
    let builtin = [MODEL, AUDIO_MODEL].into_iter().filter(|_| app.cascade().is_some());
    let builtin = builtin.map(|name| html! {
        td.date { (name) } td.number { (dollars(catalog.offer.builtin_price)) } td.number { "–" }
        td.number { "Free" }
    });
    let engines = catalog.engines.iter().map(|(name, served)| {
        html! {
            td { (name) }
            @for price in [served.tariff.input, served.tariff.cached_input, served.tariff.output] {
                td.number { (dollars(price)) }
            }
        }
    });
    let tiers = (1..).map_while(Tier::new).map(|tier| {
        let needs = app.accounts.rules().tiers[tier.index()];
        let rates = app.gate.rates.production(tier);
        html! {
            td { (tier.number()) } td.number { (dollars(needs.paid)) }
            td.number { (needs.since_first_payment.as_secs() / 86_400) }
            td.number { (count(rates.requests.get())) }
            td.number { (rates.tokens.map_or("Unlimited".to_owned(), |size| count(size.get()))) }
        }
    });
    visit.page("Plans", html! {
        p.quiet {
            "These come from the config file. After SIGHUP, new plans and prices hold without a \
             restart."
        }
        section {
            h2 { "API plans" }
            (table(&["Plan", ">Tokens a second", ">Places", ">Queue"], "", plans))
        }
        section {
            h2 { "Dollars for a million tokens" }
            (table(&["Model", ">Input", ">Cached input", ">Output"], "No model is served.",
                builtin.chain(engines)))
        }
        section {
            h2 { "Tiers" }
            (table(&["Tier", ">Paid", ">Days since first payment", ">Requests a minute",
                ">Tokens a minute"], "", tiers))
        }
    })
}
