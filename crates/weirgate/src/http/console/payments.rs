//! The operator's page of card payments that credited nobody, and the export of all payments.

use axum::Form;
use axum::http::Method;
use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use weirgate_accounts::{CardPayment, PageRequest};

use super::feedback::Done;
use super::fields::{bare_amount, field};
use super::layout::{day, dollars};
use super::visit::{Operator, Visit};
use super::{Fields, Page, sent};

fn unplaced(visit: &Visit, payment: &CardPayment) -> Markup {
    let CardPayment { receipt, problem, taken_cents } = payment;
    let is_sent = visit.typed("reference", "") == receipt.reference;
    let input = |name: &str, label: &str, usual: &str| {
        let value = if is_sent { visit.typed(name, usual) } else { usual };
        let control = html! { input name=(name) value=(value) required; };
        field(visit.problem.as_ref().filter(|_| is_sent), name, label, control)
    };
    let in_own_currency =
        format!("{} {} (in its smallest unit)", receipt.gross_cents, receipt.currency);
    let named = receipt.organization().map(|id| id.to_string()).unwrap_or_default();
    html! { section {
        h2.words {
            (receipt.net().map_or(in_own_currency, dollars)) " " small { (receipt.reference) }
        }
        p.words {
            "Paid on " (day(Some(receipt.paid_at)))
            @if let Some(named) = &receipt.meant_for { " for “" (named) "”" } ". "
            (problem.as_deref().unwrap_or_default())
            @if *taken_cents > 0 {
                " Refunds and disputes have taken back " (taken_cents * 100 / receipt.gross_cents)
                "% of it, and that part is not credited."
            }
        }
        form.row method="post" action="/console/payments" {
            input type="hidden" name="reference" value=(receipt.reference);
            (input("organization_id", "Organization, such as org_7", &named))
            @if receipt.net().is_none() { (input("amount_usd", "Its worth in dollars", "")) }
            button { "Credit it" }
        }
    } }
}

pub async fn show(Operator(visit): Operator) -> Page {
    let page = visit.app.accounts.unplaced_payments(PageRequest::default()).await?;
    visit.page("Payments", html! {
        section {
            p { a href="/console/payments.csv" { "Download all payments as CSV" } }
            p.quiet {
                @if page.items.is_empty() { "Every card payment has been credited." } @else {
                    "These were credited to nobody. Credit each to an organization, or refund it at Stripe."
                    @if page.next.is_some() { " More will show once these are placed." }
                }
            }
        }
        @for payment in &page.items { (unplaced(&visit, payment)) }
    })
}

pub async fn place(Operator(mut visit): Operator, Form(fields): Form<Fields>) -> Page {
    let reference = utf8_percent_encode(sent(&fields, "reference"), NON_ALPHANUMERIC);
    let path = format!("/unplaced-payments/{reference}");
    let amount = fields.get("amount_usd").map(|typed| bare_amount(typed));
    let body = json!({ "organization_id": sent(&fields, "organization_id"), "amount_usd": amount });
    visit.typed = fields;
    match visit.change(Method::POST, &path, body).await? {
        Some(_) => Ok(Done::Placed.then("/console/payments")),
        None => show(Operator(visit)).await,
    }
}

pub async fn csv(Operator(visit): Operator) -> Page {
    visit.download("/payments?format=csv", "payments.csv").await
}
