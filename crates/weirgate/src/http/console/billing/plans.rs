//! Buying, cancelling and changing a plan.

use axum::Form;
use jiff::Timestamp;
use maud::{Markup, html};
use weirgate_accounts::{RENEWAL_LEAD, SAIL_PLAN, Subscription, Usd};
use weirgate_api::ApiError;

use crate::http::console::feedback::Done;
use crate::http::console::layout::{badge, confirmed, day, dollars};
use crate::http::console::pricing::plan_in_words;
use crate::http::console::visit::Member;
use crate::http::console::{Fields, Page, sent};

/// The plan of the same kind that was bought and still runs, and its end.
fn running<'a>(
    Member(visit, organization): &'a Member,
    plan: &str,
) -> Option<(&'a Subscription, Timestamp)> {
    let bought = visit.purse.subscriptions.iter().find(|it| it.is_sail == (plan == SAIL_PLAN))?;
    Some((bought, bought.end(organization).filter(|end| *end > visit.app.accounts.now())?))
}

fn own_plan(member: &Member, bought: &Subscription, end: Timestamp, price: Option<Usd>) -> Markup {
    let (url, name) = (member.url("billing/plan"), &bought.plan);
    let renews = member.0.purse.renews(name);
    html! {
        @if renews {
            p {
                "Your card is charged "
                    (dollars(price.map_or(bought.price, |it| it.min(bought.price))))
                " on " (day(end.checked_sub(RENEWAL_LEAD).ok())) ", for the month from "
                    (day(Some(end))) "."
            }
            (confirmed(["Cancel", name], &url,
                html! { button.danger name="cancel" value=(name) { "Cancel the plan" } }))
        } @else {
            p { "It ends on " (day(Some(end))) "." }
            @if price.is_some() && member.can_buy() && member.0.purse.card().is_some() {
                form method="post" action=(url) {
                    button.plain name="renew" value=(name) { "Renew monthly" }
                }
            }
        }
    }
}

fn offer(member: &Member, name: &str, price: Option<Usd>) -> Markup {
    let now = member.0.app.accounts.now();
    let held = member.1.held_plan(name == SAIL_PLAN).filter(|held| held.is_running(now));
    let is_own = held.is_some_and(|held| held.name == name);
    let bought = running(member, name);
    let buying = |words: &str| {
        html! { @if price.is_some() && member.can_buy() {
            form method="post" action=(member.url("billing/checkout")) {
                button name="plan" value=(name) { (words) }
            }
        } }
    };
    html! { div.offer {
        h3 {
            (name) @if let Some(price) = price { " · " (dollars(price)) " a month" }
            @if is_own { " " (badge(true, ["", "Yours"])) }
        }
        p.quiet { (plan_in_words(&member.0.app.catalog(), name)) }
        div.row { @match (bought, held, price) {
            (Some((bought, end)), ..) if is_own => {
                (own_plan(member, bought, end, price)) (buying("Buy one more month"))
            }
            (Some((bought, end)), _, Some(price)) if member.can_buy() => {
                (confirmed(["Change to this plan", name], &member.url("billing/plan"), html! {
                    p {
                        "Your time left is converted by price, and then ends on "
                        (bought.converted_end(end, price, now).strftime("%Y-%m-%d at %H:%M UTC"))
                            "."
                        @if member.0.purse.renews(&bought.plan) {
                            " A day before that it is renewed, for " (dollars(price)) "."
                        }
                    }
                    button name="change" value=(name) { "Change the plan" }
                }))
            }
            (None, None, _) => (buying(&format!("Buy {name}"))),
            (None, Some(held), _)
                if is_own && held.until.is_some() => (buying("Buy one more month")),
            _ => {}
        } }
    } }
}

pub fn section(member: &Member) -> Markup {
    let catalog = member.0.app.catalog();
    let mut shown: Vec<_> = catalog
        .prices
        .plans_for_sale()
        .into_iter()
        .map(|(name, price)| (name, Some(price)))
        .collect();
    // One that is no longer sold can still be cancelled.
    let unsold = member.0.purse.subscriptions.iter().map(|it| it.plan.as_str());
    shown.extend(
        unsold
            .filter(|it| catalog.prices.of_plan(it).is_none() && running(member, it).is_some())
            .map(|it| (it, None)),
    );
    let now = member.0.app.accounts.now();
    let is_given = member
        .1
        .held_plans()
        .any(|held| held.is_running(now) && running(member, held.name).is_none());
    html! { @if !shown.is_empty() { section {
        h2 { "Plans" }
        @if is_given { p { "The operator has set your plan, and can change it. " (member.ask()) } }
        @else if member.can_buy() {
            p.quiet { "Buying a plan saves the card, which renews it each month until you cancel." }
        }
        @else { p { "Plans are not sold to you on this page. " (member.ask()) } }
        @for (name, price) in shown { (offer(member, name, price)) }
    } } }
}

async fn apply(member: &Member, fields: &Fields) -> Page {
    let (accounts, id, actor) = (&member.0.app.accounts, member.1.id, member.0.actor().0);
    let price = |plan| {
        let price = member.0.app.catalog().prices.of_plan(plan).filter(|_| member.can_buy());
        price.ok_or(ApiError::Conflict("That plan is not for sale.".to_owned()))
    };
    let done = if let Some(plan) = fields.get("cancel") {
        accounts.set_renewal(&actor, id, plan, false).await?;
        Done::PlanCancelled
    } else if let Some(plan) = fields.get("renew") {
        price(plan)?;
        accounts.set_renewal(&actor, id, plan, true).await?;
        Done::PlanRenews
    } else {
        let plan = sent(fields, "change");
        accounts.change_plan(&actor, id, (plan, price(plan)?)).await?;
        Done::PlanChanged
    };
    Ok(done.then(&member.url("billing")))
}

pub async fn change(member: Member, Form(fields): Form<Fields>) -> Page {
    let outcome = apply(&member, &fields).await;
    super::or_show(member, Fields::new(), outcome).await
}
