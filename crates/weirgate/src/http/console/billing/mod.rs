//! An organization's Billing page.

pub mod cards;
pub mod plans;
pub mod statements;

use std::time::Duration;

use axum::Form;
use axum::extract::Query;
use axum::http::Method;
use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::json;
use weirgate_accounts::{Access, AccountsError, Payment, Usd};

use super::feedback::Done;
use super::fields::bare_amount;
use super::layout::{badge, confirmed, count, day, dollars, figure, table};
use super::visit::{Member, Operator};
use super::{Fields, Page, sent};

/// A refresh waits for the disk and stays in the audit trail, and any customer can ask for one.
const MIN_REFRESH_INTERVAL: Duration = Duration::from_secs(10);
const KINDS: [(&str, &str); 3] = [
    ("credit", "credit: balance and tier"),
    ("plan", "plan: tier only"),
    ("grant", "grant: balance only"),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Arrival {
    /// The payment page that the visitor comes from.
    checkout: Option<String>,
}

pub async fn show(member: Member, Query(Arrival { checkout }): Query<Arrival>) -> Page {
    match checkout {
        Some(checkout) => cards::welcome_back(&member, &checkout).await,
        None => page(member).await,
    }
}

/// A form's outcome, or this page with the reason why it was refused.
async fn or_show(mut member: Member, typed: Fields, outcome: Page) -> Page {
    let Err(failure) = outcome else { return outcome };
    member.0.note(failure);
    member.0.typed = typed;
    page(member).await
}

fn payment_row(member: &Member, payment: &Payment) -> Markup {
    let refunding =
        html! { button.danger name="reference" value=(payment.reference) { "Refund in full" } };
    html! {
        td {
            span.date { (day(Some(payment.paid_at))) } " "
                (payment.plan.as_deref().unwrap_or(payment.kind.as_ref()))
            div { small { (payment.reference) } }
        }
        td.number { (dollars(payment.amount)) } td.number { (dollars(payment.refunded)) }
        td { @if member.0.is_operator() && payment.refunded < payment.amount {
            (confirmed(["Refund", &payment.reference], &member.url("refunds"), refunding))
        } }
    }
}

async fn page(member: Member) -> Page {
    let accounts = &member.0.app.accounts;
    let organization = &member.1;
    let rules = accounts.rules();
    let now = accounts.now();
    let payments = accounts.newest_payments(organization.id).await?;
    let tier =
        organization.tier().map_or("None".to_owned(), |tier| format!("Tier {}", tier.number()));
    let until = organization
        .settings
        .plan_until
        .filter(|until| *until > now)
        .map(|until| format!("until {}", day(Some(until))));
    member.page("Billing", html! {
        dl.figures {
            (figure("Balance", &dollars(organization.balance()),
                match organization.settings.unmetered {
                    true => "unmetered: usage is not charged",
                    false => "prepaid credit",
                }))
            (figure("Test allowance", &count(organization.test_tokens_left(rules, now)),
                &format!("of {} tokens a month", count(organization.monthly_test_tokens(rules)))))
            (figure("Tier", &tier, &format!("{} paid so far", dollars(organization.billing.paid))))
            (figure("Plan", organization.plan_at(now), &until.unwrap_or_default()))
        }
        @if !organization.settings.unmetered { (cards::bundles(&member)) }
        (cards::card(&member))
        (plans::section(&member))
        section {
            h2 {
                "Production access "
                (badge(organization.production_access(rules, now) == Access::Granted,
                ["Off", "On"]))
            }
            p { (next_tier(&member)) }
            @if organization.is_on_trial() { p {
                "Until your first payment, "
                @if member.0.app.cascade().is_some() {
                    "test keys have a smaller allowance and reach only the built-in models."
                } @else { "no key can call a model." }
            } } @else if organization.tier().is_none()
                && organization.held_plans().any(|it| it.is_running(now)) {
                p { "Your plan’s calls work without it." }
            }
            form.row method="post" action=(member.url("billing/refresh")) {
                button.plain { "Refresh" }
                p.quiet {
                    "Last checked "
                    (organization.billing.synchronized_at.strftime("%Y-%m-%d %H:%M UTC"))
                }
            }
        }
        section {
            h2 { "Payments" }
            (table(&["Payment", ">Amount", ">Refunded or disputed", ""], "No payments yet.",
                payments.iter().map(|payment| payment_row(&member, payment))))
        }
        section { h2 { "Statements" } (statements::months(&member, None)) }
        @if member.0.is_operator() { (payment_form(&member)) }
    })
}

fn payment_form(member: &Member) -> Markup {
    html! { section {
        h2 { "Record a payment" }
        p.quiet { "A reference counts once, however often it is sent." }
        form.row method="post" action=(member.url("payments")) {
            (member.0.name_field("reference", "Reference", ""))
            (member.0.dollars_field("amount_usd", "Amount in dollars", ""))
            (member.0.choice_field(("kind", "Kind", "credit"), KINDS))
            button { "Record payment" }
        }
    } }
}

fn next_tier(Member(visit, organization): &Member) -> String {
    let rules = visit.app.accounts.rules();
    let billing = &organization.billing;
    let index = organization.tier().map_or(0, |tier| tier.index() + 1);
    let Some(next) = rules.tiers.get(index) else { return "This is the highest tier.".to_owned() };
    if organization.settings.tier_override.is_some() {
        return "The operator has set this tier.".to_owned();
    }
    let missing = Usd(next.paid.0 - billing.paid.0);
    let days = next.since_first_payment.as_secs() / 86_400;
    let due =
        billing.first_paid_at.and_then(|first| first.checked_add(next.since_first_payment).ok());
    let needs: Vec<String> = [
        billing
            .earned_tier
            .is_none()
            .then(|| format!("one payment of at least {}", dollars(rules.bundle))),
        (missing.0 > 0 && (billing.earned_tier.is_some() || missing > rules.bundle))
            .then(|| format!("{} more in payments", dollars(missing))),
        (days > 0 && due.is_none_or(|due| due > visit.app.accounts.now())).then(|| {
            format!(
                "{days} days since the first payment{}",
                due.map(|due| format!(" (reached on {})", day(Some(due)))).unwrap_or_default()
            )
        }),
    ]
    .into_iter()
    .flatten()
    .collect();
    format!(
        "Tier {} needs {}.",
        index + 1,
        if needs.is_empty() { "only a refresh".to_owned() } else { needs.join(", and ") }
    )
}

pub async fn refresh(member: Member) -> Page {
    let age = member.0.app.accounts.now().duration_since(member.1.billing.synchronized_at);
    if age.unsigned_abs() < MIN_REFRESH_INTERVAL {
        return Ok(Done::Refreshed.then(&member.url("billing")));
    }
    let path = format!("/orgs/{}/billing/refresh", member.1.id);
    member.submit((Method::POST, path, json!({})), ("billing", Done::Refreshed), page).await
}

pub async fn pay(Operator(mut member): Operator<Member>, Form(fields): Form<Fields>) -> Page {
    let path = format!("/orgs/{}/payments", member.1.id);
    // A pasted reference with a stray space would otherwise count as a new payment.
    let body = json!({
        "reference": sent(&fields, "reference").trim(),
        "amount_usd": bare_amount(sent(&fields, "amount_usd")),
        "kind": fields.get("kind"),
    });
    member.0.typed = fields;
    member.submit((Method::POST, path, body), ("billing", Done::PaymentRecorded), page).await
}

pub async fn refund(Operator(member): Operator<Member>, Form(fields): Form<Fields>) -> Page {
    let reference = sent(&fields, "reference");
    if member.0.app.accounts.payment(reference).await?.organization_id != member.1.id {
        return Err(AccountsError::NotFound("payment in this organization").into());
    }
    let path = format!("/payments/{}/refund", utf8_percent_encode(reference, NON_ALPHANUMERIC));
    member.submit((Method::POST, path, json!({})), ("billing", Done::Refunded), page).await
}
