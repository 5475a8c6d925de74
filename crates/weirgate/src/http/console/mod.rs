//! `/console`: pages that the server renders, with no script and nothing from elsewhere.
//!
//! A form becomes a call to the admin API, the meter or the shop, in process, so the console has no
//! rules of its own about what is valid.

mod attempts;
mod banners;
mod billing;
mod budgets;
mod classifiers;
mod feedback;
mod fields;
mod frame;
mod key_choice;
mod keys;
mod layout;
mod limits;
mod members;
mod once;
mod organizations;
mod payments;
mod playground;
mod pricing;
mod reference;
mod requests;
mod results;
mod settings;
mod sign_in;
mod status;
mod usage;
mod visit;

use std::collections::HashMap;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, Method, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use maud::html;
use serde_json::Value;
use weirgate_api::ApiError;

use self::feedback::Problem;
use super::failure::status_of;
use crate::app::App;
use crate::http::client::Client;

const SIGN_IN: &str = "/console/sign-in";
const HEADERS: [(header::HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'self'; img-src 'self'; frame-src 'self'; form-action \
         'self'; frame-ancestors 'self'; base-uri 'none'",
    ),
    (header::CACHE_CONTROL, "no-store"),
    (header::REFERRER_POLICY, "same-origin"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
];

pub fn router(app: &Arc<App>, description: Arc<Value>) -> Router<Arc<App>> {
    let file = |kind, text: &'static str| get(([(header::CONTENT_TYPE, kind)], text));
    let of_organization = Router::new()
        .route("/", get(async |member: visit::Member| Redirect::to(&member.url("keys"))))
        .route("/keys", get(keys::show).post(keys::create))
        .route("/keys/budget", post(keys::set_budget))
        .route("/keys/{key}/revoke", post(keys::revoke))
        .route("/billing", get(billing::show))
        .route("/billing/refresh", post(billing::refresh))
        .route("/billing/checkout", post(billing::cards::checkout))
        .route("/billing/card/remove", post(billing::cards::remove_card))
        .route("/billing/top-up", post(billing::cards::set_top_up))
        .route("/billing/plan", post(billing::plans::change))
        .route("/statements/{month}", get(billing::statements::show))
        .route("/statements/{month}/csv", get(billing::statements::csv))
        .route("/members", get(members::show).post(members::add))
        .route("/members/{member}/remove", post(members::remove))
        .route("/payments", post(billing::pay))
        .route("/refunds", post(billing::refund))
        .route("/limits", get(limits::show))
        .route("/limits/live", get(limits::live))
        .route("/requests", get(requests::show))
        .route("/usage", get(usage::show))
        .route("/usage.csv", get(usage::csv))
        .route("/playground/{task}", get(playground::show).post(playground::run))
        .route("/classifiers", get(classifiers::list).post(classifiers::teach))
        .route("/classifiers/{name}", get(classifiers::show).post(classifiers::try_out))
        .route("/classifiers/{name}/delete", post(classifiers::delete))
        .route("/settings", get(settings::show).post(settings::change))
        .route("/erase", post(settings::erase))
        .route("/links", post(settings::issue_link))
        .route("/links/revoke", post(settings::revoke_links));
    Router::new()
        .route("/console", get(sign_in::home))
        .route("/console/", get(sign_in::home))
        .route("/console/style.css", file("text/css", include_str!("style.css")))
        .route("/console/icon.svg", file("image/svg+xml", include_str!("icon.svg")))
        .route("/console/reference", get(async move || reference::show(&description)))
        .route(SIGN_IN, get(sign_in::form).post(sign_in::with_token))
        .route("/console/link/{link}", get(sign_in::link_form).post(sign_in::with_link))
        .route(sign_in::BY_MAIL, post(sign_in::by_mail))
        .route(sign_in::SIGN_UP, get(sign_in::sign_up_form).post(sign_in::sign_up))
        .route("/console/join/{link}", get(sign_in::join_form).post(sign_in::join))
        .route("/console/sign-out", post(sign_in::sign_out))
        .route("/console/orgs", get(organizations::list).post(organizations::create))
        .route("/console/plans", get(pricing::of_operator))
        .route("/pricing", get(pricing::public))
        .route("/console/payments", get(payments::show).post(payments::place))
        .route("/console/payments.csv", get(payments::csv))
        .route("/console/requests", get(requests::find))
        .route("/console/status", get(status::show))
        .route("/console/{*other}", get(async || Failure::not_found()))
        .nest("/console/orgs/{organization}", of_organization)
        .method_not_allowed_fallback(async || Redirect::to("/console"))
        .route_layer(from_fn_with_state(Arc::clone(app), protect))
}

/// Refuses a form that another site sent, and keeps other sites' content out of the pages.
async fn protect(State(app): State<Arc<App>>, request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let client = Client::of(&parts, &app.config.server);
    let text = |name| parts.headers.get(name).and_then(|value| value.to_str().ok());
    let is_own = match (text("sec-fetch-site"), text("origin")) {
        (Some(site), _) => site == "same-origin",
        // A browser says only this much to a server without TLS.
        (None, Some(origin)) => {
            origin == client.origin
                || origin.split_once("://").is_some_and(|(_, host)| Some(host) == text("host"))
        }
        (None, None) => false,
    };
    let mut response = if is_own || matches!(parts.method, Method::GET | Method::HEAD) {
        parts.extensions.insert(client);
        next.run(Request::from_parts(parts, body)).await
    } else {
        Failure::Page(StatusCode::FORBIDDEN, "This form was sent from another site.".to_owned())
            .into_response()
    };
    response
        .headers_mut()
        .extend(HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

type Fields = HashMap<String, String>;
type Page = Result<Response, Failure>;

/// Empty if the form lacks it.
fn sent<'a>(fields: &'a Fields, name: &str) -> &'a str {
    fields.get(name).map_or("", String::as_str)
}

pub enum Failure {
    SignedOut,
    Page(StatusCode, String),
}

impl Failure {
    fn problem(self) -> Option<Problem> {
        let Self::Page(status, message) = self else { return None };
        Some(Problem::new(status, message))
    }

    fn not_found() -> Self {
        Self::Page(StatusCode::NOT_FOUND, "There is no such page.".to_owned())
    }
}

impl<Error: Into<ApiError>> From<Error> for Failure {
    fn from(error: Error) -> Self {
        let error = error.into();
        Self::Page(status_of(&error), error.to_string())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        match self {
            Self::SignedOut => Redirect::to(SIGN_IN).into_response(),
            Self::Page(status, message) => {
                let content =
                    html! { p { (message) } p { a href="/console" { "Back to the console" } } };
                (status, layout::lone_card(status.canonical_reason().unwrap_or("Error"), content))
                    .into_response()
            }
        }
    }
}
