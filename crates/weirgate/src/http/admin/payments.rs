use axum::extract::State;
use axum::{Extension, Json};
use serde::Deserialize;
use weirgate_accounts::{
    CardPayment, NewPayment, PartialRefund, Payment, PaymentKind, SAIL_PLAN, Usd,
};
use weirgate_api::ApiError;

use super::input::{Fields, Paging, Segment, Time, invalid, present};
use super::{Actor, Admin, List, Reply, paged};

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PaymentFields {
    reference: String,
    amount_usd: Usd,
    kind: Option<PaymentKind>,
    paid_at: Option<Time>,
    /// The plan that it starts, or extends by a month.
    plan: Option<String>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Placement {
    organization_id: String,
    /// Needed for another currency.
    amount_usd: Option<Usd>,
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct RefundFields {
    reference: Option<String>,
    // A `null` here is more likely a script's mistake than a wish to refund everything.
    #[serde(default, deserialize_with = "present")]
    amount_usd: Option<Usd>,
}

pub async fn create(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    path: Segment,
    Fields(fields): Fields<PaymentFields>,
) -> Reply<Payment> {
    let usual = if fields.plan.is_some() { PaymentKind::Plan } else { PaymentKind::Credit };
    let kind = fields.kind.unwrap_or(usual);
    if let Some(plan) = &fields.plan {
        if kind != PaymentKind::Plan {
            return Err(invalid("plan", "it goes only with the kind plan").into());
        } else if plan != SAIL_PLAN && !(admin.plans)().0.contains_key(plan) {
            return Err(invalid("plan", "expected sail, or an API plan").into());
        }
    }
    let payment = NewPayment {
        reference: fields.reference,
        amount: fields.amount_usd,
        kind,
        plan: fields.plan,
        paid_at: fields.paid_at.map(|time| time.at),
    };
    Ok(Json(admin.accounts.pay(&actor, path.id()?, &payment).await?))
}

pub async fn refund(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    Segment(payment): Segment,
    Fields(fields): Fields<RefundFields>,
) -> Reply<Payment> {
    let part = match (fields.amount_usd, fields.reference) {
        (None, None) => None,
        (Some(amount), Some(reference)) => Some(PartialRefund { reference, amount }),
        _ => {
            return Err(invalid(
                "body",
                "send amount_usd and reference for a part, or neither for the whole",
            )
            .into());
        }
    };
    let Some(card) = admin.accounts.card_payment(&payment).await? else {
        return Ok(Json(admin.accounts.refund(&actor, &payment, part.as_ref()).await?));
    };
    admin.accounts.payment(&payment).await?;
    let elsewhere = "It was paid by card. Refund it at Stripe, and its credit is taken back.";
    let till = admin.till.as_ref().ok_or(ApiError::Conflict(elsewhere.to_owned()))?;
    till.refund(&card, part.as_ref()).await?;
    Ok(Json(admin.accounts.payment(&payment).await?))
}

pub async fn unplaced(
    State(admin): State<Admin>,
    Paging(page): Paging,
) -> Reply<List<CardPayment>> {
    Ok(paged(admin.accounts.unplaced_payments(page).await?))
}

pub async fn place(
    State(admin): State<Admin>,
    Extension(Actor(actor)): Extension<Actor>,
    Segment(payment): Segment,
    Fields(Placement { organization_id, amount_usd }): Fields<Placement>,
) -> Reply<Payment> {
    let id = organization_id.trim().parse()?;
    Ok(Json(admin.accounts.place_payment(&actor, &payment, id, amount_usd).await?))
}

pub async fn list(
    State(admin): State<Admin>,
    path: Segment,
    Paging(page): Paging,
) -> Reply<List<Payment>> {
    Ok(paged(admin.accounts.payments(path.id()?, page).await?))
}
