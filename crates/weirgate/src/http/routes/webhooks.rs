//! `POST /webhooks/stripe`. Any answer but 200 makes Stripe send the event again.

use std::sync::Arc;

use axum::Json;
use axum::extract::{Request, State};
use serde_json::{Value, json};
use weirgate_api::ApiError;
use weirgate_api::schemas::{object, of_type};

use super::Route;
use crate::app::App;
use crate::http::body::Incoming;
use crate::http::failure::HttpError;
use crate::http::openapi::{Group, Operation};

/// Anyone may send a body here. An event takes a few kilobytes.
const MAX_EVENT_BYTES: usize = 512 << 10;

pub fn route() -> Route {
    let reply = object([("received", of_type("boolean"), "")]);
    Operation::new(Group::Operations, "POST /webhooks/stripe", "Takes Stripe's events", reply)
        .noting("The `Stripe-Signature` must match, and be at most five minutes old.")
        .body(of_type("object"))
        .or_errors(&["400", "404", "409", "503"])
        .served_by(stripe)
}

async fn stripe(State(app): State<Arc<App>>, request: Request) -> Result<Json<Value>, HttpError> {
    let unset = || ApiError::NotFound("This server takes no card payments.".to_owned());
    let till = app.till.as_ref().ok_or_else(unset)?;
    let mut request = Incoming::new(request, None);
    let (body, _memory) = request.read_up_to(&app, MAX_EVENT_BYTES).await?;
    let signature = request.parts.headers.get("stripe-signature").and_then(|it| it.to_str().ok());
    till.take_webhook(&body, signature.unwrap_or_default(), &app.catalog().prices).await?;
    Ok(Json(json!({ "received": true })))
}
