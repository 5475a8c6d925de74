//! Buying credit, the saved card, and auto top-up.

use axum::Form;
use axum::response::IntoResponse;
use maud::{Markup, html};
use weirgate_accounts::{AccountsError, TopUp, Usd, Wallet};
use weirgate_api::ApiError;
use weirgate_shop::{Order, Till};

use crate::http::console::attempts::spend_checkout;
use crate::http::console::feedback::Done;
use crate::http::console::fields::bare_amount;
use crate::http::console::layout::{badge, confirmed, document, dollars};
use crate::http::console::visit::Member;
use crate::http::console::{Failure, Fields, Page, sent};

fn till(member: &Member) -> Result<&Till, Failure> {
    member.0.app.till.as_deref().ok_or(Failure::not_found())
}

pub fn bundles(member: &Member) -> Markup {
    let (app, catalog) = (&member.0.app, member.0.app.catalog());
    let objection = app.till.as_ref().and_then(|till| till.objection(&member.1));
    let has_card = member.0.purse.card().is_some();
    html! { section {
        h2 { "Buy credit" }
        @if member.can_buy() && !catalog.prices.bundles.is_empty() {
            form.stack method="post" action=(member.url("billing/checkout")) {
                div.row { @for amount in &catalog.prices.bundles {
                    button name="bundle" value=(amount) { "Buy " (dollars(*amount)) }
                } }
                @let least = app.accounts.rules().bundle;
                @if member.1.tier().is_none()
                    && catalog.prices.bundles.iter().any(|it| *it < least) {
                    p { "Production keys need one payment of at least " (dollars(least)) "." }
                }
                label.check {
                    input type="checkbox" name="saves_card";
                    @if has_card { "Save this card in place of the other" } @else {
                        "Save the card, for auto top-up"
                    }
                }
                p.quiet { "You pay on Stripe’s page. Your card’s details never reach this server." }
            }
        } @else {
            p { (objection.unwrap_or("Credit is not sold on this page.")) " " (member.ask()) }
        }
    } }
}

fn top_up_form(Member(visit, _): &Member, wallet: &Wallet, url: &str) -> Markup {
    let usual = TopUp {
        threshold: Usd::dollars(5),
        amount: Usd::dollars(10),
        monthly_most: Usd::dollars(100),
    };
    let TopUp { threshold, amount, monthly_most } = wallet.top_up.unwrap_or(usual);
    html! {
        h3 { "Auto top-up " (badge(wallet.tops_up, ["Off", "On"])) }
        form.row method="post" action=(url) {
            (visit.dollars_field("threshold", "When the balance is below", &threshold.to_string()))
            (visit.dollars_field("amount", "Add", &amount.to_string()))
            (visit.dollars_field("monthly_most", "At most, a month", &monthly_most.to_string()))
            button { @if wallet.tops_up { "Save top-up" } @else { "Switch on" } }
            @if wallet.tops_up || wallet.problem.is_some() {
                button.plain name="off" formnovalidate {
                    @if wallet.tops_up { "Switch off" } @else { "Leave it off" }
                }
            }
        }
        p.quiet { (dollars(wallet.topped_up_this_month)) " has been topped up this month (UTC)." }
    }
}

/// A card can be removed even where nothing can be bought.
pub fn card(member: &Member) -> Markup {
    let purse = &member.0.purse;
    let saved = purse.card().zip(purse.wallet.as_ref()).filter(|_| member.0.app.till.is_some());
    let saving = |words: &str| {
        html! { @if member.can_buy() { form method="post" action=(member.url("billing/checkout")) {
            button.plain { (words) }
        } } }
    };
    let removal = html! { button.danger { "Remove, and end top-ups and renewals" } };
    html! { @if saved.is_some() || member.can_buy() { section {
        h2 { "Saved card" }
        @if let Some((card, wallet)) = saved {
            div.row {
                p { (card.title) } (saving("Use another card"))
                (confirmed(["Remove", "the card"], &member.url("billing/card/remove"), removal))
            }
            (top_up_form(member, wallet, &member.url("billing/top-up")))
        } @else {
            p.quiet { "A saved card can top your credit up, and renew a plan." }
            (saving("Save a card"))
        }
    } } }
}

fn amount(fields: &Fields, field: &'static str) -> Result<Usd, AccountsError> {
    let reason = || "expected dollars, such as 12.50".to_owned();
    bare_amount(sent(fields, field))
        .parse()
        .map_err(|_| AccountsError::Invalid { field, reason: reason() })
}

/// A page of its own leads on, since the console's forms may lead only to this server.
async fn open_checkout(member: &Member, fields: &Fields) -> Page {
    let order = match fields.get("plan") {
        Some(plan) => Order::Plan(plan),
        None if fields.contains_key("bundle") => Order::Bundle {
            amount: amount(fields, "bundle")?,
            saves_card: fields.contains_key("saves_card"),
        },
        None => Order::Card,
    };
    let (till, app) = (till(member)?, &member.0.app);
    spend_checkout(app, member.1.id).await?;
    let back_url = member.0.client.origin.clone() + &member.url("billing");
    let url = till.checkout(&member.1, order, &app.catalog().prices, &back_url).await?;
    let head = html! { meta http-equiv="refresh" content={ "0; url=" (url) }; };
    let body = html! { main.lone { p { a href=(url) { "Go on to the payment page" } } } };
    Ok(document("Payment", head, body).into_response())
}

pub async fn checkout(member: Member, Form(fields): Form<Fields>) -> Page {
    let outcome = open_checkout(&member, &fields).await;
    super::or_show(member, fields, outcome).await
}

/// For a payer who comes back from the payment page.
pub async fn welcome_back(member: &Member, checkout: &str) -> Page {
    let (app, id) = (&member.0.app, member.1.id);
    spend_checkout(app, id).await?;
    let found = till(member)?.look_at_checkout(id, checkout, &app.catalog().prices).await;
    let done = match found.map_err(ApiError::from) {
        Ok(Some(true)) => Done::Paid,
        // The webhook or the reconciliation will bring it.
        Ok(Some(false)) | Err(ApiError::ProcessorUnavailable(_)) => Done::PaymentPending,
        Ok(None) | Err(ApiError::Conflict(_)) => return Err(Failure::not_found()),
        Err(error) => return Err(error.into()),
    };
    Ok(done.then(&member.url("billing")))
}

pub async fn remove_card(member: Member) -> Page {
    till(&member)?.remove_card(&member.0.actor().0, member.1.id).await?;
    Ok(Done::CardRemoved.then(&member.url("billing")))
}

pub async fn set_top_up(member: Member, Form(fields): Form<Fields>) -> Page {
    let setting = async {
        let (top_up, done) = match fields.contains_key("off") {
            true => (None, Done::TopUpOff),
            false => {
                let [threshold, added, most] =
                    ["threshold", "amount", "monthly_most"].map(|it| amount(&fields, it));
                (
                    Some(TopUp { threshold: threshold?, amount: added?, monthly_most: most? }),
                    Done::TopUpOn,
                )
            }
        };
        member.0.app.accounts.set_top_up(&member.0.actor().0, member.1.id, top_up).await?;
        Ok(done.then(&member.url("billing")))
    };
    let outcome = setting.await;
    super::or_show(member, fields, outcome).await
}
