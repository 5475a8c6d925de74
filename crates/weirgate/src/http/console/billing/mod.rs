use std::time::Duration;

use axum::Form;
use axum::http::Method;
use axum::response::{IntoResponse, Redirect};
use maud::{Markup, html};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::json;
use weirgate_accounts::{Access, AccountsError, Payment, Usd};

use super::layout::{badge, count, day, dollars, figure, table};
use super::visit::{Member, Operator};
use super::{Fields, Page};

/// A refresh waits for the disk and stays in the audit trail, and any customer can ask for one.
const MIN_REFRESH_INTERVAL: Duration = Duration::from_secs(10);

pub async fn show(member: Member) -> Page {
    page(member, &Fields::new()).await
}

/// `typed` is what a refused payment form held.
async fn page(member: Member, typed: &Fields) -> Page {
    let accounts = &member.0.app.accounts;
    let organization = &member.1;
    let rules = accounts.rules();
    let now = accounts.now();
    let payments = accounts.newest_payments(organization.id).await?;
    let row = |payment: &Payment| {
        html! {
            td.date { (day(Some(payment.paid_at))) } td { (payment.reference) }
            td.minor { (payment.kind.as_ref()) }
            td.number { (dollars(payment.amount)) } td.number.minor { (dollars(payment.refunded)) }
            td { @if member.0.is_operator() && payment.refunded < payment.amount {
                details.confirm { summary { "Refund" }
                    form method="post" action=(member.url("refunds")) {
                        button.danger name="reference" value=(payment.reference)
                            { "Refund in full" }
                    }
                }
            } }
        }
    };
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
                &format!("of {} tokens a month", count(rules.test_tokens_per_month))))
            (figure("Tier", &tier, &format!("{} paid so far", dollars(organization.billing.paid))))
            (figure("Plan", organization.plan_at(now), &until.unwrap_or_default()))
        }
        section {
            h2 {
                "Production access "
                (badge(organization.production_access(rules, now) == Access::Granted,
                ["Off", "On"]))
            }
            p { (next_tier(&member)) }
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
            (table(&["Date", "Reference", "Kind?", ">Amount", ">Refunded?", ""],
                "No payments yet. The operator of this service records them.",
                payments.iter().map(row)))
        }
        @if member.0.is_operator() { (payment_form(&member, typed)) }
    })
}

fn payment_form(member: &Member, typed: &Fields) -> Markup {
    html! { section {
        h2 { "Record a payment" }
        p.quiet { "A reference counts once, however often it is sent." }
        form.row method="post" action=(member.url("payments")) {
            label {
                "Reference" input name="reference" value=[typed.get("reference")] maxlength="200"
                    required;
            }
            label {
                "Amount in dollars" input name="amount_usd" value=[typed.get("amount_usd")]
                    inputmode="decimal" placeholder="10.00" required;
            }
            label { "Kind" select name="kind" {
                @for (kind, effect) in [("credit", "balance and tier"), ("plan", "tier only"),
                    ("grant", "balance only")] {
                    option value=(kind)
                        selected[typed.get("kind").is_some_and(|typed| typed == kind)]
                        { (kind) ": " (effect) }
                }
            } }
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
        return Ok(Redirect::to(&member.url("billing")).into_response());
    }
    let path = format!("/orgs/{}/billing/refresh", member.1.id);
    member.submit((Method::POST, path, json!({})), "billing", show).await
}

pub async fn pay(Operator(member): Operator<Member>, Form(fields): Form<Fields>) -> Page {
    let path = format!("/orgs/{}/payments", member.1.id);
    // A pasted reference with a stray space would otherwise count as a new payment.
    let body = fields.iter().map(|(name, value)| (name, value.trim())).collect();
    member
        .submit((Method::POST, path, body), "billing", async |member| page(member, &fields).await)
        .await
}

pub async fn refund(Operator(member): Operator<Member>, Form(fields): Form<Fields>) -> Page {
    let reference = fields.get("reference").map_or("", String::as_str);
    if !member.0.app.accounts.has_payment(member.1.id, reference).await? {
        return Err(AccountsError::NotFound("payment in this organization").into());
    }
    let reference = utf8_percent_encode(reference, NON_ALPHANUMERIC);
    member
        .submit((Method::POST, format!("/payments/{reference}/refund"), json!({})), "billing", show)
        .await
}
