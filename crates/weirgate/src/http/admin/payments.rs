use axum::extract::State;
use axum::{Extension, Json};
use serde::Deserialize;
use weirgate_accounts::{NewPayment, PartialRefund, Payment, PaymentKind, Usd};

use super::input::{Fields, Paging, Segment, Time, invalid, present};
use super::{Actor, Admin, List, Reply, paged};

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PaymentFields {
    reference: String,
    amount_usd: Usd,
    kind: Option<PaymentKind>,
    paid_at: Option<Time>,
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
    let payment = NewPayment {
        reference: fields.reference,
        amount: fields.amount_usd,
        kind: fields.kind.unwrap_or_default(),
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
    Ok(Json(admin.accounts.refund(&actor, &payment, part.as_ref()).await?))
}

pub async fn list(
    State(admin): State<Admin>,
    path: Segment,
    Paging(page): Paging,
) -> Reply<List<Payment>> {
    Ok(paged(admin.accounts.payments(path.id()?, page).await?))
}
