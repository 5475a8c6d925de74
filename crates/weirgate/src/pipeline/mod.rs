//! The one way through: authenticate → parse → price → admit → run → settle.
//!
//! A route supplies its parser, its price and its runner. It cannot answer without saying what it
//! used, and its runner starts only with the [`Ticket`] that admission hands it.

mod admission;
mod body;
mod budget;
mod buffer;
mod form;
mod headers;
mod price;
mod query;
mod settler;
#[cfg(test)]
mod simulation;
mod stream;
mod terms;
mod ticket;

use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use weirgate_accounts::Caller;
use weirgate_engines::{Counts, Dialect};

pub use self::admission::{Standing, read as read_standing};
pub use self::body::{BODY_BUDGET_BYTES, Incoming};
pub use self::budget::{Budget, BudgetShare};
pub use self::price::{Metering, Price, Tariff};
pub use self::query::{KnownParameters, check_query};
pub use self::settler::Settler;
pub use self::stream::Events;
pub use self::terms::{Policy, Terms, recorded_spent};
pub use self::ticket::Ticket;
use crate::app::App;
use crate::error::ApiError;
use crate::observe::stream_failed;

/// A call that uses a model.
pub trait Route: Sized + Send {
    /// Words a failure that comes before the model is known.
    const LIKELY_POLICY: Policy = Policy::Builtin;

    fn parse(app: &App, request: Incoming) -> impl Future<Output = Result<Self, Rejection>> + Send;

    fn price(&self, app: &App) -> Price;

    fn run(self, ticket: &mut Ticket) -> impl Future<Output = Result<Served, ApiError>> + Send;
}

/// A request that is refused for its route or its body, which costs one request unit.
pub struct Rejection {
    pub error: ApiError,
    /// Set once the model is known to be an engine's. The unit is then the key's.
    pub engine_model: Option<Arc<str>>,
}

impl From<ApiError> for Rejection {
    fn from(error: ApiError) -> Self {
        Self { error, engine_model: None }
    }
}

pub enum Served {
    /// An answer, and what it used. It is sent once that is in the ledger.
    Whole { response: Response, used: Counts },
    /// Events, which take the ticket with them.
    Stream { events: Box<dyn FnOnce(Ticket) -> Events + Send>, dialect: &'static dyn Dialect },
}

/// The handler of every route that uses a model.
pub async fn metered<R: Route>(State(app): State<Arc<App>>, request: Request) -> Response {
    serve::<R>(app, request)
        .await
        .unwrap_or_else(|error| R::LIKELY_POLICY.stamp(error.into_response()))
}

async fn serve<R: Route>(app: Arc<App>, request: Request) -> Result<Response, ApiError> {
    let takes_key_header = request.uri().path().starts_with("/v1/messages");
    // Only the console, in process, can put a caller on a request.
    let caller = match request.extensions().get::<Caller>() {
        Some(caller) => caller.clone(),
        None => authenticate(&app, request.headers(), takes_key_header).await?,
    };
    if let Some(KnownParameters(known)) = request.extensions().get()
        && let Err(error) = check_query(request.uri(), known)
    {
        return refuse(&app, &caller, error.into()).await;
    }
    let priced = R::parse(&app, Incoming::new(request, Some(caller.organization.id)))
        .await
        .and_then(|route| {
            let price = route.price(&app);
            price.check_allowed(&caller)?;
            Ok((route, price))
        });
    let (route, price) = match priced {
        Ok(priced) => priced,
        Err(rejection) => return refuse(&app, &caller, rejection).await,
    };
    let policy = price.policy;
    let (mut standing, admitted) = match admission::admit(&app, &caller, price).await {
        Ok(verdict) => verdict,
        Err(error) => return Ok(policy.stamp(error.into_response())),
    };
    let outcome = async {
        let mut ticket = admission::take_place(&app, admitted?, &mut standing).await?;
        match route.run(&mut ticket).await {
            Ok(Served::Whole { response, used }) => ticket.complete(used).await.map(|()| response),
            Ok(Served::Stream { events, dialect }) => {
                let (app, span) = (Arc::clone(&app), tracing::Span::current());
                let on_failure =
                    move |error: &ApiError| span.in_scope(|| stream_failed(&app, error));
                stream::respond(events(ticket), dialect, on_failure).await
            }
            Err(error) => Err(ticket.fail(error).await),
        }
    };
    let response = outcome.await.into_response();
    Ok(standing.stamp(response))
}

/// Serves a call that uses no model. It costs one request unit.
pub async fn unpriced<Reply: IntoResponse>(
    app: &App,
    headers: &HeaderMap,
    reply: impl AsyncFnOnce(&Caller, &Standing) -> Result<Reply, ApiError>,
) -> Result<Response, ApiError> {
    let caller = authenticate(app, headers, headers.contains_key("anthropic-version")).await?;
    let terms = Terms::of(app, &caller, Policy::Builtin, None);
    let (standing, spent) = admission::spend_one_unit(app, &caller, terms).await?;
    let response = match spent {
        Ok(()) => reply(&caller, &standing).await.into_response(),
        Err(refusal) => refusal.into_response(),
    };
    Ok(standing.stamp(response))
}

pub async fn refuse(
    app: &App,
    caller: &Caller,
    rejection: Rejection,
) -> Result<Response, ApiError> {
    let model = rejection.engine_model.as_deref();
    let policy = if model.is_some() { Policy::Engine } else { Policy::Builtin };
    let (standing, spent) =
        admission::spend_one_unit(app, caller, Terms::of(app, caller, policy, model)).await?;
    Ok(standing.stamp(spent.err().unwrap_or(rejection.error).into_response()))
}

/// Clients of `/v1/messages` send their key as `x-api-key`.
pub async fn authenticate(
    app: &App,
    headers: &HeaderMap,
    takes_key_header: bool,
) -> Result<Caller, ApiError> {
    let in_header =
        || Some(headers.get("x-api-key").filter(|_| takes_key_header)?.to_str().ok()?.to_owned());
    let key = bearer_token(headers).or_else(in_header).ok_or(ApiError::MissingKey)?;
    app.accounts.authenticate(&key).await?.ok_or(ApiError::InvalidKey)
}

pub fn bearer_token(headers: &HeaderMap) -> Option<String> {
    let value = String::from_utf8_lossy(headers.get(header::AUTHORIZATION)?.as_bytes());
    let (scheme, token) = value.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().to_owned())
}
