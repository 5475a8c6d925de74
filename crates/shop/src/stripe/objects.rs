//! What is read of Stripe's objects. Events come in the account's own version, so only fields that
//! have long stood still are used.

use jiff::Timestamp;
use jiff::fmt::serde::timestamp::second;
use serde::Deserialize;
use serde_json::Value;

/// The names of the fields of [`Metadata`], as a form has them.
pub const PLAN: &str = "metadata[weirgate_plan]";
pub const SAVES_CARD: &str = "metadata[weirgate_saves_card]";
pub const CHARGE: &str = "metadata[weirgate_charge]";
pub const ORGANIZATION: &str = "metadata[weirgate_organization]";
pub const REFUND: &str = "metadata[weirgate_refund]";

#[derive(Default, Deserialize)]
pub struct Metadata {
    pub weirgate_plan: Option<String>,
    pub weirgate_saves_card: Option<String>,
    pub weirgate_charge: Option<String>,
    pub weirgate_organization: Option<String>,
    pub weirgate_refund: Option<String>,
}

#[derive(Deserialize)]
pub struct Named {
    pub id: String,
    #[serde(default)]
    pub deleted: bool,
}

#[derive(Deserialize)]
pub struct List<Object> {
    pub data: Vec<Object>,
    pub has_more: bool,
}

#[derive(Deserialize)]
pub struct Event {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default, with = "second::optional")]
    pub created: Option<Timestamp>,
    pub data: EventData,
}

#[derive(Deserialize)]
pub struct EventData {
    pub object: Value,
}

#[derive(Deserialize)]
pub struct Session {
    pub id: String,
    #[serde(default, with = "second::optional")]
    pub created: Option<Timestamp>,
    pub url: Option<String>,
    pub mode: Option<String>,
    pub status: Option<String>,
    #[serde(default)]
    pub payment_status: String,
    pub client_reference_id: Option<String>,
    pub customer: Option<String>,
    pub payment_intent: Option<String>,
    pub setup_intent: Option<String>,
    pub currency: Option<String>,
    pub amount_total: Option<u32>,
    pub total_details: Option<Totals>,
    pub metadata: Option<Metadata>,
}

#[derive(Deserialize)]
pub struct Totals {
    #[serde(default)]
    pub amount_tax: u32,
}

/// Of a payment, or of saving a card.
#[derive(Deserialize)]
pub struct Intent {
    pub id: String,
    pub status: String,
    #[serde(default)]
    pub amount: u32,
    #[serde(default)]
    pub currency: String,
    pub payment_method: Option<String>,
    pub last_payment_error: Option<Failure>,
    pub metadata: Option<Metadata>,
}

#[derive(Deserialize)]
pub struct Failure {
    pub code: Option<String>,
    pub message: Option<String>,
}

#[derive(Deserialize)]
pub struct PaymentMethod {
    pub id: String,
    pub customer: Option<String>,
    pub card: Option<Card>,
}

#[derive(Deserialize)]
pub struct Card {
    pub brand: String,
    pub last4: String,
}

/// A charge, a refund or a dispute.
#[derive(Deserialize)]
pub struct Claim {
    pub id: String,
    pub payment_intent: Option<String>,
    #[serde(default)]
    pub amount: u32,
    #[serde(default)]
    pub amount_refunded: u32,
    pub status: Option<String>,
    pub metadata: Option<Metadata>,
}
