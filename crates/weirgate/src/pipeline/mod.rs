//! The one way through: authenticate → parse → price → admit → run → settle.
//!
//! A route supplies its parser, its price and its runner. It cannot answer without saying what it
//! used, and it reaches a model only through the [`Ticket`] that admission hands it.

mod admission;
mod body;
mod headers;
mod price;
mod settler;
#[cfg(test)]
mod simulation;
mod ticket;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use weirgate_accounts::Caller;

pub use self::admission::Standing;
pub use self::body::{BodyBudget, BudgetShare, read_body};
pub use self::price::{Price, Tariff, Tokens};
pub use self::settler::Settler;
pub use self::ticket::Ticket;
use crate::app::App;
use crate::error::ApiError;

/// A call that uses a model.
pub trait Route: Sized + Send {
    fn parse(app: &App, request: Request) -> impl Future<Output = Result<Self, ApiError>> + Send;

    fn price(&self, app: &App) -> Price;

    fn run(self, ticket: &mut Ticket) -> impl Future<Output = Result<Served, ApiError>> + Send;
}

/// An answer, and what it used. It is sent once that is in the ledger.
pub struct Served {
    pub response: Response,
    pub used: Tokens,
}

/// The handler of every route that uses a model.
pub async fn metered<R: Route>(
    State(app): State<Arc<App>>,
    request: Request,
) -> Result<Response, ApiError> {
    let caller = authenticate(&app, request.headers()).await?;
    let priced = R::parse(&app, request).await.and_then(|route| {
        let price = route.price(&app);
        price.check_allowed(&caller.key)?;
        Ok((route, price))
    });
    let (route, price) = match priced {
        Ok(priced) => priced,
        Err(error) => return Ok(refuse(&app, &caller, error).await),
    };
    let (standing, admitted) = admission::admit(&app, &caller, price).await?;
    let outcome = async {
        let mut ticket = admitted?;
        match route.run(&mut ticket).await {
            Ok(Served { response, used }) => ticket.complete(used).await.map(|()| response),
            Err(error) => Err(ticket.fail(error).await),
        }
    };
    Ok(standing.stamp(outcome.await.into_response()))
}

/// Serves a call that uses no model. It costs one request unit.
pub async fn unpriced<Reply: IntoResponse>(
    app: &App,
    headers: &HeaderMap,
    reply: impl AsyncFnOnce(&Caller, &Standing) -> Result<Reply, ApiError>,
) -> Result<Response, ApiError> {
    let caller = authenticate(app, headers).await?;
    if caller.organization.settings.suspended {
        return Ok(admission::read(app, &caller).await?.stamp(ApiError::Suspended.into_response()));
    }
    let (standing, spent) = admission::spend_one_unit(app, &caller).await?;
    let response = match spent {
        Ok(()) => reply(&caller, &standing).await.into_response(),
        Err(refusal) => refusal.into_response(),
    };
    Ok(standing.stamp(response))
}

/// Refuses a call for its route or its body, which costs one request unit.
pub async fn refuse(app: &App, caller: &Caller, error: ApiError) -> Response {
    match admission::spend_one_unit(app, caller).await {
        Ok((standing, spent)) => standing.stamp(spent.err().unwrap_or(error).into_response()),
        Err(error) => error.into_response(),
    }
}

pub async fn authenticate(app: &App, headers: &HeaderMap) -> Result<Caller, ApiError> {
    let key = bearer_token(headers).ok_or(ApiError::MissingKey)?;
    app.accounts.authenticate(&key).await?.ok_or(ApiError::InvalidKey)
}

pub fn bearer_token(headers: &HeaderMap) -> Option<String> {
    let value = String::from_utf8_lossy(headers.get(header::AUTHORIZATION)?.as_bytes());
    let (scheme, token) = value.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().to_owned())
}
