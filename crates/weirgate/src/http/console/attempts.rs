//! Limits what anyone may try again and again: signing in, and opening payment pages.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::IpAddr;

use axum::http::StatusCode;
use weirgate_accounts::OrganizationId;
use weirgate_limits::{Admission, BucketClaim, BucketId, CallId, Demand, PerMinute, Scope};

use super::Failure;
use crate::app::App;
use crate::http::client::Client;

const SIGN_INS: PerMinute = PerMinute::new(10).unwrap();
const CHECKOUTS: PerMinute = PerMinute::new(20).unwrap();
/// Addresses share this many buckets, which bounds their memory. So do organizations.
const BUCKETS: u64 = 1 << 14;

async fn spend(app: &App, id: BucketId, per_minute: PerMinute, what: &str) -> Result<(), Failure> {
    let claim = BucketClaim { id, per_minute, demand: Demand::Exactly(1) };
    // No organization has this scope.
    match app.gate.limits.admit(&Admission::new(Scope(0), CallId(0), claim)).await?.refusal {
        None => Ok(()),
        Some(_) => Err(Failure::Page(
            StatusCode::TOO_MANY_REQUESTS,
            format!("Too many attempts to {what}. Try again in a minute."),
        )),
    }
}

pub async fn spend_sign_in(app: &App, client: &Client) -> Result<(), Failure> {
    let mut hasher = DefaultHasher::new();
    match client.address {
        IpAddr::V4(address) => address.hash(&mut hasher),
        // One subscriber has a whole network.
        IpAddr::V6(address) => address.segments()[..4].hash(&mut hasher),
    }
    spend(app, BucketId { kind: 0, owner: hasher.finish() % BUCKETS }, SIGN_INS, "sign in").await
}

pub async fn spend_checkout(app: &App, id: OrganizationId) -> Result<(), Failure> {
    spend(app, BucketId { kind: 1, owner: id.0.cast_unsigned() % BUCKETS }, CHECKOUTS, "pay").await
}
