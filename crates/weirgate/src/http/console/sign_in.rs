//! Signing in and out.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use maud::{Markup, html};
use serde::Deserialize;
use weirgate_accounts::{OperatorToken, Pass, TokenScope, Viewer};
use weirgate_api::ApiError;
use weirgate_limits::{Admission, BucketClaim, BucketId, CallId, Demand, PerMinute, Scope};

use super::visit::{COOKIE, Visit, session};
use super::{Failure, Page, SIGN_IN, layout};
use crate::app::App;
use crate::http::client::Client;

const ATTEMPTS: PerMinute = PerMinute::new(10).unwrap();
/// Addresses share this many buckets, which bounds their memory.
const ATTEMPT_BUCKETS: u64 = 1 << 14;

#[derive(Deserialize)]
pub struct Credentials {
    token: String,
}

/// `None` removes the cookie.
fn with_cookie(app: &App, client: &Client, pass: Option<Pass>) -> Response {
    let (secret, seconds) = pass.as_ref().map_or(("", 0), |pass| {
        (pass.secret.reveal(), pass.expires_at.duration_since(app.accounts.now()).as_secs())
    });
    let secure = if client.origin.starts_with("https:") { "; Secure" } else { "" };
    let cookie = format!(
        "{COOKIE}={secret}; Path=/console; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"
    );
    (
        [(header::SET_COOKIE, cookie)],
        Redirect::to(if pass.is_some() { "/console" } else { SIGN_IN }),
    )
        .into_response()
}

async fn spend_attempt(app: &App, client: &Client) -> Result<(), Failure> {
    let mut hasher = DefaultHasher::new();
    match client.address {
        IpAddr::V4(address) => address.hash(&mut hasher),
        // One subscriber has a whole network.
        IpAddr::V6(address) => address.segments()[..4].hash(&mut hasher),
    }
    let id = BucketId { kind: 0, owner: hasher.finish() % ATTEMPT_BUCKETS };
    let claim = BucketClaim { id, per_minute: ATTEMPTS, demand: Demand::Exactly(1) };
    // No organization has this scope.
    match app.gate.limits.admit(&Admission::new(Scope(0), CallId(0), claim)).await?.refusal {
        None => Ok(()),
        Some(_) => Err(Failure::Page(
            StatusCode::TOO_MANY_REQUESTS,
            "Too many attempts to sign in. Try again in a minute.".to_owned(),
        )),
    }
}

pub async fn home(visit: Visit) -> Redirect {
    Redirect::to(&match visit.viewer {
        Viewer::Operator(_) => "/console/orgs".to_owned(),
        Viewer::Customer(id) => format!("/console/orgs/{id}/keys"),
    })
}

fn token_form(problem: Option<&str>) -> Markup {
    layout::lone_card(
        "Sign in",
        html! {
            @if let Some(problem) = problem { p.notice.bad role="alert" { (problem) } }
            form.stack method="post" action=(SIGN_IN) {
                label {
                    "Admin token" input type="password" name="token" autocomplete="current-password"
                        required autofocus;
                }
                button { "Sign in" }
            }
            p.quiet {
                "Are you a customer? Open the link that the operator of this service sent you."
            }
        },
    )
}

pub async fn form() -> Markup {
    token_form(None)
}

pub async fn with_token(
    State(app): State<Arc<App>>,
    Extension(client): Extension<Client>,
    Form(Credentials { token }): Form<Credentials>,
) -> Page {
    spend_attempt(&app, &client).await?;
    let token = match crate::http::admin::find_token(&app, token.trim()).await {
        Ok(None) => OperatorToken::Unstored(token.trim()),
        Ok(Some(stored)) if stored.scope == TokenScope::Admin => OperatorToken::Stored(stored.id),
        Ok(Some(_)) | Err(ApiError::InvalidAdminToken) => {
            return Ok((StatusCode::UNAUTHORIZED, token_form(Some("That is not an admin token.")))
                .into_response());
        }
        Err(error) => return Err(error.into()),
    };
    Ok(with_cookie(&app, &client, Some(app.accounts.sign_in_operator(token).await?)))
}

/// Mail scanners open links, so opening one does not spend it.
pub async fn link_form() -> Markup {
    layout::lone_card(
        "Welcome",
        html! {
            p { "This link signs you in to your organization’s console. It works once." }
            form.stack method="post" { button autofocus { "Sign in" } }
        },
    )
}

pub async fn with_link(
    State(app): State<Arc<App>>,
    Extension(client): Extension<Client>,
    Path(link): Path<String>,
) -> Page {
    spend_attempt(&app, &client).await?;
    let spent = || {
        Failure::Page(
            StatusCode::UNAUTHORIZED,
            "This link has been used or has expired. If you signed in with it, go on to the \
             console. Otherwise ask the operator for a new one."
                .to_owned(),
        )
    };
    Ok(with_cookie(&app, &client, Some(app.accounts.redeem_link(&link).await?.ok_or_else(spent)?)))
}

pub async fn sign_out(Visit { app, client, .. }: Visit, headers: HeaderMap) -> Page {
    app.accounts
        .sign_out(session(&headers).unwrap_or_default(), app.admin_token.as_deref())
        .await?;
    Ok(with_cookie(&app, &client, None))
}
