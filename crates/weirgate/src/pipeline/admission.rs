//! Asks the limits store for a call's claims, and turns its answer into a ticket or a refusal.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::{Instant, timeout};
use weirgate_accounts::{Access, Caller};
use weirgate_limits::{Admission, CallId, Decision, Demand, Reading, Refusal};

use super::price::{Metering, Payer, Price};
use super::terms::{Policy, Terms};
use super::ticket::Ticket;
use crate::app::App;
use crate::error::{ApiError, LimitCause, RateLimit};

/// The caller's limits, as admission left them.
#[derive(Clone, Copy)]
pub struct Standing {
    pub terms: Terms,
    pub requests: Reading,
    pub tokens: Option<Reading>,
    pub queued: Duration,
}

impl Standing {
    fn new(terms: Terms, Decision { requests, tokens, .. }: Decision) -> Self {
        Self { terms, requests, tokens, queued: Duration::ZERO }
    }
}

/// The outer error is a store that did not answer, and the inner one a refusal.
type Verdict<T> = Result<(Standing, Result<T, ApiError>), ApiError>;

/// The ticket may still be queued for its place: see [`take_place`].
pub async fn admit(app: &Arc<App>, caller: &Caller, price: Price) -> Verdict<Ticket> {
    let mut terms = Terms::of(app, caller, price.policy, Some(&price.model));
    if price.metering == Metering::UnitsOnly {
        (terms.payer, terms.pace) = (Payer::Nobody, None);
    }
    let room = match check_access(app, caller, terms.payer).and_then(|()| app.settler.reserve()) {
        Ok(room) => room,
        Err(refusal) => return Ok((read(app, terms).await?, Err(refusal))),
    };
    let id = app.accounts.next_call_id(app.accounts.now());
    let tokens = match price.policy {
        _ if price.metering != Metering::Usual => Demand::Nothing,
        Policy::Builtin => Demand::Overdraw(price.most.input),
        Policy::Engine => Demand::Hold(price.most.input + price.most.output),
    };
    let admission = Admission {
        call: CallId(id.0.cast_unsigned()),
        pool: terms.pool_claim(
            app,
            caller,
            terms.payer.usage(&price, price.most),
            id.admitted_at(),
        ),
        plan: terms.pace.map(|pace| pace.claim),
        ..terms.bucket_claims(Demand::Exactly(price.units), tokens)
    };
    let decision = app.limits.admit(&admission).await?;
    let admitted = check(&decision, &terms, price.units).map(|()| {
        let mut ticket = Ticket::new(Arc::clone(app), caller, id, price, terms, room);
        ticket.is_queued = decision.is_queued;
        ticket
    });
    Ok((Standing::new(terms, decision), admitted))
}

/// Waits for the ticket's place on its plan, if it has none yet. Giving up spends nothing.
pub async fn take_place(
    app: &App,
    mut ticket: Ticket,
    standing: &mut Standing,
) -> Result<Ticket, ApiError> {
    let terms = standing.terms;
    let Some(pace) = terms.pace.filter(|_| ticket.is_queued) else { return Ok(ticket) };
    let started = Instant::now();
    let waited =
        timeout(pace.queue_wait, app.limits.wait_for_place(terms.scope, ticket.call())).await;
    standing.queued = started.elapsed();
    app.metrics.count_wait("plan", standing.queued);
    if let Ok(placed) = waited {
        placed?;
        ticket.is_queued = false;
        return Ok(ticket);
    }
    let refusal = ticket.fail(rate_limited(&terms, LimitCause::NoPlace, 0)).await;
    standing.requests = read(app, terms).await?.requests;
    Err(refusal)
}

pub async fn spend_one_unit(app: &App, caller: &Caller, terms: Terms) -> Verdict<()> {
    if caller.organization.settings.suspended {
        return Ok((read(app, terms).await?, Err(ApiError::Suspended)));
    }
    let decision =
        app.limits.admit(&terms.bucket_claims(Demand::Exactly(1), Demand::Nothing)).await?;
    Ok((Standing::new(terms, decision), check(&decision, &terms, 1)))
}

pub async fn read(app: &App, terms: Terms) -> Result<Standing, ApiError> {
    Ok(Standing::new(
        terms,
        app.limits.admit(&terms.bucket_claims(Demand::Nothing, Demand::Nothing)).await?,
    ))
}

fn check_access(app: &App, caller: &Caller, payer: Payer) -> Result<(), ApiError> {
    let rules = app.accounts.rules();
    match caller.organization.production_access(rules, app.accounts.now()) {
        Access::Suspended => Err(ApiError::Suspended),
        Access::NeedsBundle | Access::NeedsRefresh if payer == Payer::Credits => {
            Err(ApiError::NoProductionAccess { bundle: rules.bundle })
        }
        _ => Ok(()),
    }
}

fn check(decision: &Decision, terms: &Terms, units: u64) -> Result<(), ApiError> {
    let (cause, wait_ms) = match decision.refusal {
        None => return Ok(()),
        Some(Refusal::PoolEmpty) if terms.payer == Payer::Credits => {
            return Err(ApiError::NoCredits);
        }
        Some(Refusal::PoolEmpty) => return Err(ApiError::NoTestTokens),
        Some(Refusal::PoolHeld { wait_ms }) => (LimitCause::CreditHeld, wait_ms),
        Some(Refusal::QueueFull) => (LimitCause::NoPlace, 0),
        Some(Refusal::Wait { meter, wait_ms }) => (LimitCause::Bucket(meter), wait_ms),
        Some(Refusal::NeverFits { wait_ms, .. }) => {
            (LimitCause::BatchTooLarge { units, per_minute: decision.requests.per_minute }, wait_ms)
        }
    };
    Err(rate_limited(terms, cause, wait_ms))
}

fn rate_limited(terms: &Terms, cause: LimitCause, wait_ms: u64) -> ApiError {
    ApiError::RateLimited(RateLimit {
        is_of_key: terms.are_buckets_the_keys() && matches!(cause, LimitCause::Bucket(_)),
        cause,
        policy: terms.policy,
        retry_after_seconds: wait_ms.div_ceil(1_000).max(1),
    })
}
