//! What is on sale, from the config in force: the public `/pricing`, and the operator's Plans.

use std::sync::Arc;

use axum::extract::State;
use maud::{Markup, html};
use weirgate_accounts::{SAIL_PLAN, Tier, Usd};

use super::Page;
use super::layout::{brand, contact, count, document, dollars, table};
use super::visit::Operator;
use crate::app::App;
use crate::catalog::{Catalog, Listed};

/// What a plan gives.
pub fn plan_in_words(catalog: &Catalog, name: &str) -> String {
    let Some(plan) = catalog.offer.plans.0.get(name) else {
        return "Sail keys on engine models are neither charged nor paced.".to_owned();
    };
    let (claim, models) = (plan.pace.claim, plan.models.as_ref().map(|names| names.join(", ")));
    format!(
        "{} tokens a second and {} requests at once on {}, at no charge for tokens.",
        claim.tokens_per_second,
        claim.places,
        models.as_deref().unwrap_or("engine models")
    )
}

fn plans<'a>(catalog: &Catalog, plans: impl Iterator<Item = (&'a str, Option<Usd>)>) -> Markup {
    let row = |(name, price): (&str, Option<Usd>)| {
        html! {
            td { strong { (name) } div { small { (plan_in_words(catalog, name)) } } }
            td.number { (price.map_or("Not for sale".to_owned(), dollars)) }
        }
    };
    html! {
        section {
            h2 { "Plans" } (table(&["Plan", ">A month"], "No plan is for sale.", plans.map(row)))
        }
    }
}

fn models(app: &App, catalog: &Catalog) -> Markup {
    let row = |Listed { name, description, tariff }| {
        html! {
            td { (name) div { small { (description) } } }
            @for price in [tariff.input, tariff.cached_input, tariff.output] {
                td.number { (dollars(price)) }
            }
        }
    };
    let headings = ["Model", ">Input", ">Cached input", ">Output"];
    html! { section {
        h2 { "Dollars for a million tokens" }
        (table(&headings, "No model is served.", app.models(catalog).map(row)))
    } }
}

fn tiers(app: &App) -> Markup {
    let rules = app.accounts.rules();
    let row = |tier: Tier| {
        let (needs, rates) = (rules.tiers[tier.index()], app.gate.rates.production(tier));
        html! {
            td { (tier.number()) } td.number { (dollars(needs.paid)) }
            td.number { (needs.since_first_payment.as_secs() / 86_400) }
            td.number { (count(rates.requests.get())) }
            td.number { (rates.tokens.map_or("Unlimited".to_owned(), |size| count(size.get()))) }
        }
    };
    let headings = ["Tier", ">Paid", ">Days", ">Requests a minute", ">Tokens a minute"];
    html! { section {
        h2 { "Tiers" }
        p.quiet {
            "Production keys need one payment of at least " (dollars(rules.bundle)) ". Limits on the \
             built-in models then rise with what you have paid, and the days since your first payment."
        }
        (table(&headings, "", (1..).map_while(Tier::new).map(row)))
    } }
}

pub async fn public(State(app): State<Arc<App>>) -> Markup {
    let (catalog, rules, is_open) = (app.catalog(), app.accounts.rules(), app.config.signup.open);
    let bundles: Vec<String> = catalog.prices.bundles.iter().copied().map(dollars).collect();
    let for_sale = catalog.prices.plans_for_sale();
    let body = html! {
        header { (brand()) nav.end aria-label="Account" {
            a href="/console/reference" { "API reference" } a href="/console" { "Sign in" }
            @if is_open { a href="/console/sign-up" { "Sign up" } }
        } }
        main { h1 { "Pricing" } div.stack {
            section {
                p {
                    "Test keys get " (count(rules.test_tokens_per_month))
                        " tokens a month for nothing"
                    @if is_open && app.cascade().is_some() {
                        " (" (count(rules.trial_tokens_per_month)) " until your first payment)"
                    } @else if is_open { ", from your first payment on" }
                    ". Production keys draw on prepaid credit"
                    @if app.till.is_some() && !bundles.is_empty() {
                        ", which you buy by card in bundles of " (bundles.join(", "))
                    } "."
                }
                p { "For anything else, ask " (contact(catalog.contact.as_deref())) "." }
            }
            (models(&app, &catalog))
            @if !for_sale.is_empty() {
                (plans(&catalog, for_sale.into_iter().map(|(name, price)| (name, Some(price)))))
            }
            (tiers(&app))
        } }
    };
    document("Pricing", html! {}, body)
}

pub async fn of_operator(Operator(visit): Operator) -> Page {
    let (app, catalog) = (&visit.app, visit.app.catalog());
    let all = catalog.prices.plans.iter().map(|(name, price)| (name.as_str(), *price));
    visit.page("Plans", html! {
        p.quiet {
            "These come from the config file. After SIGHUP, new plans and prices hold without a \
             restart. Customers see them at " a href="/pricing" { "/pricing" } "."
        }
        (plans(&catalog, all.filter(|(name, price)| *name != SAIL_PLAN || price.is_some())))
        (models(app, &catalog))
        (tiers(app))
    })
}
