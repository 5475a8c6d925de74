//! Signing up, in and out.

use std::sync::Arc;

use axum::extract::{Path, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum::{Extension, Form};
use maud::{Markup, html};
use weirgate_accounts::{DeliveryKind, MailAddress, OperatorToken, Pass, TokenScope, Viewer};
use weirgate_api::ApiError;

use super::attempts::spend_sign_in;
use super::feedback::{Done, Problem};
use super::fields::{alert, field};
use super::layout::{contact, lone_card};
use super::visit::{COOKIE, Visit, cookie};
use super::{Failure, Fields, Page, SIGN_IN, sent};
use crate::app::App;
use crate::http::client::Client;

pub const SIGN_UP: &str = "/console/sign-up";
pub const BY_MAIL: &str = "/console/sign-in/mail";

/// `None` removes the cookie.
fn with_cookie(app: &App, client: &Client, pass: Option<Pass>, mut response: Response) -> Page {
    let (secret, seconds) = pass.as_ref().map_or(("", 0), |pass| {
        (pass.secret.reveal(), pass.expires_at.duration_since(app.accounts.now()).as_secs())
    });
    let secure = if client.origin.starts_with("https:") { "; Secure" } else { "" };
    let cookie = format!(
        "{COOKIE}={secret}; Path=/console; Max-Age={seconds}; HttpOnly; SameSite=Lax{secure}"
    );
    let cookie = HeaderValue::try_from(cookie).map_err(|_| ApiError::Internal)?;
    let earlier = response.headers_mut().insert(header::SET_COOKIE, cookie);
    earlier.map(|earlier| response.headers_mut().append(header::SET_COOKIE, earlier));
    Ok(response)
}

fn to(url: &str) -> Response {
    Redirect::to(url).into_response()
}

pub async fn home(visit: Visit) -> Redirect {
    Redirect::to(&match visit.viewer {
        Viewer::Operator(_) => "/console/orgs".to_owned(),
        Viewer::Customer(id) => format!("/console/orgs/{id}/keys"),
    })
}

fn card(title: &str, problem: Option<&Problem>, content: Markup) -> Response {
    let page = lone_card(title, html! { (alert(problem.and_then(Problem::take))) (content) });
    (problem.map_or(StatusCode::OK, |problem| problem.status), page).into_response()
}

fn address_form(action: &str, problem: Option<&Problem>, typed: &str) -> Markup {
    let control = html! {
        input name="email" value=(typed) inputmode="email" autocomplete="email" required
            autofocus[problem.is_none()];
    };
    html! { form.stack method="post" action=(action) {
        (field(problem, "email", "Email", control)) button { "Send me a link" }
    } }
}

fn sign_in_card(app: &App, problem: Option<&Problem>, address: &str) -> Response {
    let sends_mail = app.config.mail.is_some();
    let token = html! {
        input type="password" name="token" autocomplete="current-password" required
            autofocus[!sends_mail && problem.is_none()];
    };
    let content = html! {
        @if sends_mail { (address_form(BY_MAIL, problem, address)) }
        @if app.config.signup.open { p { "New here? " a href=(SIGN_UP) { "Sign up" } } } @else {
            p.quiet {
                "Are you a customer" @if sends_mail { " without an account" } "? Ask "
                (contact(app.catalog().contact.as_deref())) " for a link."
            }
        }
        form.stack.apart[sends_mail] method="post" action=(SIGN_IN) {
            (field(problem, "token", "Admin token", token)) button.plain[sends_mail] { "Sign in" }
        }
        p { a href="/pricing" { "Pricing" } }
    };
    card("Sign in", problem, content)
}

fn sign_up_card(app: &App, problem: Option<&Problem>, address: &str) -> Response {
    card(
        "Sign up",
        problem,
        html! {
            @if app.config.signup.open {
                p {
                    "You get a link by mail, and need no password. "
                    @if app.cascade().is_some() { "You can start without a card." }
                    @else { "Your keys work from your first payment on." }
                }
                (address_form(SIGN_UP, problem, address))
            } @else {
                p { "Sign-up is closed here. Ask " (contact(app.catalog().contact.as_deref())) "." }
            }
            p { a href=(SIGN_IN) { "Sign in" } " · " a href="/pricing" { "Pricing" } }
        },
    )
}

pub async fn form(State(app): State<Arc<App>>) -> Response {
    sign_in_card(&app, None, "")
}

pub async fn sign_up_form(State(app): State<Arc<App>>) -> Response {
    sign_up_card(&app, None, "")
}

/// The answer is the same for every address, so that it tells nobody who has an account.
async fn send_link(app: &App, client: &Client, fields: &Fields, kind: DeliveryKind) -> Page {
    let is_sign_up = kind == DeliveryKind::SignUp;
    if app.config.mail.is_none() || (is_sign_up && !app.config.signup.open) {
        return Err(Failure::not_found());
    }
    let asking = async {
        spend_sign_in(app, client).await?;
        let address: MailAddress = sent(fields, "email").parse()?;
        app.accounts.ask_for_link(&address, kind).await?;
        Ok::<_, Failure>(address)
    };
    let again = if is_sign_up { sign_up_card } else { sign_in_card };
    Ok(match asking.await {
        Ok(address) => card(
            "Check your mail",
            None,
            html! {
                p.words role="status" {
                    @if app.config.signup.open { "A link is on its way to "
                        strong { (address.as_str()) } "." } @else {
                        "If " strong { (address.as_str()) }
                            " belongs to a member, a link is on its way."
                    }
                    " It works once, within an hour."
                }
                p {
                    a href=(if is_sign_up { SIGN_UP } else { SIGN_IN }) {
                        "Try again, or use another address"
                    }
                }
            },
        ),
        Err(failure) => again(app, failure.problem().as_ref(), sent(fields, "email")),
    })
}

pub async fn by_mail(
    State(app): State<Arc<App>>,
    Extension(client): Extension<Client>,
    Form(fields): Form<Fields>,
) -> Page {
    send_link(&app, &client, &fields, DeliveryKind::SignIn).await
}

pub async fn sign_up(
    State(app): State<Arc<App>>,
    Extension(client): Extension<Client>,
    Form(fields): Form<Fields>,
) -> Page {
    send_link(&app, &client, &fields, DeliveryKind::SignUp).await
}

pub async fn with_token(
    State(app): State<Arc<App>>,
    Extension(client): Extension<Client>,
    Form(fields): Form<Fields>,
) -> Page {
    spend_sign_in(&app, &client).await?;
    let token = sent(&fields, "token").trim();
    let token = match crate::http::admin::find_token(&app, token).await {
        Ok(None) => OperatorToken::Unstored(token),
        Ok(Some(stored)) if stored.scope == TokenScope::Admin => OperatorToken::Stored(stored.id),
        Ok(Some(_)) | Err(ApiError::InvalidAdminToken) => {
            let problem =
                Problem::new(StatusCode::UNAUTHORIZED, "token: that is not an admin token");
            return Ok(sign_in_card(&app, Some(&problem), ""));
        }
        Err(error) => return Err(error.into()),
    };
    with_cookie(&app, &client, Some(app.accounts.sign_in_operator(token).await?), to("/console"))
}

/// Mail scanners open links, so opening one does not spend it.
pub async fn link_form() -> Response {
    card(
        "Welcome",
        None,
        html! {
            p { "This link signs you in to your organization’s console. It works once." }
            form.stack method="post" { button autofocus { "Sign in" } }
        },
    )
}

fn spent_link(app: &App) -> Response {
    let problem = Problem::new(StatusCode::UNAUTHORIZED, "This link has been used or has expired.");
    card(
        "Sign in",
        Some(&problem),
        html! {
            p { "If you signed in with it, " a href="/console" { "go on to the console" } "." }
            @if app.config.mail.is_some() { (address_form(BY_MAIL, Some(&problem), "")) } @else {
                p { "Otherwise ask " (contact(app.catalog().contact.as_deref())) " for a new one." }
            }
        },
    )
}

pub async fn with_link(
    State(app): State<Arc<App>>,
    Extension(client): Extension<Client>,
    Path(link): Path<String>,
) -> Page {
    spend_sign_in(&app, &client).await?;
    match app.accounts.redeem_link(&link).await? {
        Some(session) => with_cookie(&app, &client, Some(session), to("/console")),
        None => Ok(spent_link(&app)),
    }
}

fn join_card(problem: Option<&Problem>, name: &str) -> Response {
    let control = html! {
        input name="name" value=(name) maxlength="200" required autofocus[problem.is_none()];
    };
    card(
        "Welcome",
        problem,
        html! {
            form.stack method="post" {
                (field(problem, "name", "Name of your organization", control))
                button { "Create organization" }
            }
            p { a href=(SIGN_IN) { "Sign in instead" } }
        },
    )
}

pub async fn join_form() -> Response {
    join_card(None, "")
}

pub async fn join(
    State(app): State<Arc<App>>,
    Extension(client): Extension<Client>,
    Path(link): Path<String>,
    Form(fields): Form<Fields>,
) -> Page {
    if !app.config.signup.open {
        return Ok(sign_up_card(&app, None, ""));
    }
    spend_sign_in(&app, &client).await?;
    let name = sent(&fields, "name").trim();
    match app.accounts.found(&link, name).await {
        Ok(Some(session)) => {
            with_cookie(&app, &client, Some(session), Done::SignedUp.then("/console"))
        }
        Ok(None) => Ok(spent_link(&app)),
        Err(error) => Ok(join_card(Failure::from(error).problem().as_ref(), name)),
    }
}

pub async fn sign_out(Visit { app, client, .. }: Visit, headers: HeaderMap) -> Page {
    let session = cookie(&headers, COOKIE).unwrap_or_default();
    app.accounts.sign_out(session, app.admin_token.as_deref()).await?;
    with_cookie(&app, &client, None, to(SIGN_IN))
}
