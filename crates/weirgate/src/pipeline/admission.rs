//! Turns a caller and a price into claims on buckets and pools, and the store's answer into a
//! ticket or a refusal.

use std::sync::Arc;

use jiff::Timestamp;
use weirgate_accounts::{Access, Caller, KeyKind, Month, Tier, Usage};
use weirgate_limits::{
    Admission, BucketClaim, BucketId, CallId, Decision, Demand, PoolClaim, Reading, Refusal, Scope,
};

use super::price::{Payer, Price};
use super::ticket::Ticket;
use crate::app::App;
use crate::error::{ApiError, LimitCause, RateLimit};

const CREDIT_POOL: u8 = 0;
const TEST_POOL: u8 = 1;

#[derive(Clone, Copy)]
enum BucketKind {
    TestRequests,
    TestTokens,
    ProductionRequests,
    ProductionTokens,
}

/// The caller's buckets, as admission left them.
#[derive(Clone, Copy, Debug)]
pub struct Standing {
    pub requests: Reading,
    pub tokens: Option<Reading>,
}

impl From<Decision> for Standing {
    fn from(Decision { requests, tokens, .. }: Decision) -> Self {
        Self { requests, tokens }
    }
}

/// The outer error is a store that did not answer, and the inner one a refusal.
type Verdict<T> = Result<(Standing, Result<T, ApiError>), ApiError>;

pub async fn admit(app: &Arc<App>, caller: &Caller, price: Price) -> Verdict<Ticket> {
    let now = app.accounts.now();
    let payer = payer(app, caller);
    let room = match check_access(app, caller, payer, now).and_then(|()| app.settler.reserve()) {
        Ok(room) => room,
        Err(refusal) => return Ok((read(app, caller).await?, Err(refusal))),
    };
    let id = app.accounts.next_call_id(now);
    let admission = Admission {
        call: CallId(id.0.cast_unsigned()),
        pool: pool_claim(app, caller, payer, payer.usage(&price, price.most), id.admitted_at()),
        ..bucket_claims(
            app,
            caller,
            Demand::Exactly(price.units),
            Demand::Overdraw(price.most.input),
        )
    };
    let decision = app.limits.admit(&admission).await?;
    let admitted = check(&decision, price.units, payer)
        .map(|()| Ticket::new(Arc::clone(app), caller, id, price, payer, room));
    Ok((decision.into(), admitted))
}

pub async fn spend_one_unit(app: &App, caller: &Caller) -> Verdict<()> {
    let decision =
        app.limits.admit(&bucket_claims(app, caller, Demand::Exactly(1), Demand::Nothing)).await?;
    Ok((decision.into(), check(&decision, 1, Payer::Nobody)))
}

pub async fn read(app: &App, caller: &Caller) -> Result<Standing, ApiError> {
    Ok(app
        .limits
        .admit(&bucket_claims(app, caller, Demand::Nothing, Demand::Nothing))
        .await?
        .into())
}

fn payer(app: &App, Caller { key, organization }: &Caller) -> Payer {
    match key.kind {
        _ if organization.settings.unmetered => Payer::Nobody,
        KeyKind::Test => Payer::TestAllowance { price: app.config.billing.price },
        KeyKind::Production | KeyKind::Sail => Payer::Credits,
    }
}

fn check_access(app: &App, caller: &Caller, payer: Payer, now: Timestamp) -> Result<(), ApiError> {
    let rules = app.accounts.rules();
    match caller.organization.production_access(rules, now) {
        Access::Suspended => Err(ApiError::Suspended),
        Access::NeedsBundle | Access::NeedsRefresh if payer == Payer::Credits => {
            Err(ApiError::NoProductionAccess { bundle: rules.bundle })
        }
        _ => Ok(()),
    }
}

fn bucket_claims(
    app: &App,
    Caller { key, organization }: &Caller,
    requests: Demand,
    tokens: Demand,
) -> Admission {
    use BucketKind::*;
    let limits = &app.config.limits;
    let (rates, request_kind, token_kind) = match key.kind {
        KeyKind::Test => (limits.test(), TestRequests, TestTokens),
        KeyKind::Production | KeyKind::Sail => {
            let tier = organization.tier().unwrap_or(Tier::FIRST);
            (limits.production(tier), ProductionRequests, ProductionTokens)
        }
    };
    let claim = |kind: BucketKind, per_minute, demand| BucketClaim {
        id: BucketId { kind: kind as u8, owner: 0 },
        per_minute,
        demand,
    };
    let scope = Scope(organization.id.0.cast_unsigned());
    Admission {
        tokens: rates.tokens.map(|size| claim(token_kind, size, tokens)),
        ..Admission::new(scope, CallId(0), claim(request_kind, rates.requests, requests))
    }
}

fn pool_claim(
    app: &App,
    caller: &Caller,
    payer: Payer,
    most: Usage,
    now: Timestamp,
) -> Option<PoolClaim> {
    let organization = &caller.organization;
    match payer {
        Payer::Credits => Some(PoolClaim {
            id: CREDIT_POOL,
            period: 0,
            funded: organization.funded.0,
            recorded_spent: organization.books.spent.0,
            hold: most.cost.0,
        }),
        Payer::TestAllowance { .. } => {
            let month = Month::of(now);
            Some(PoolClaim {
                id: TEST_POOL,
                period: month.0,
                funded: app.accounts.rules().test_tokens_per_month.cast_signed(),
                recorded_spent: organization.books.test_tokens_spent_in(month).cast_signed(),
                hold: most.test_tokens.cast_signed(),
            })
        }
        Payer::Nobody => None,
    }
}

fn check(decision: &Decision, units: u64, payer: Payer) -> Result<(), ApiError> {
    let (cause, wait_ms) = match decision.refusal {
        None => return Ok(()),
        Some(Refusal::PoolEmpty) if payer == Payer::Credits => return Err(ApiError::NoCredits),
        Some(Refusal::PoolEmpty) => return Err(ApiError::NoTestTokens),
        Some(Refusal::PoolHeld { wait_ms }) => (LimitCause::CreditHeld, wait_ms),
        Some(Refusal::Wait { meter, wait_ms }) => (LimitCause::Bucket(meter), wait_ms),
        Some(Refusal::NeverFits { wait_ms, .. }) => {
            (LimitCause::BatchTooLarge { units, per_minute: decision.requests.per_minute }, wait_ms)
        }
    };
    Err(ApiError::RateLimited(RateLimit {
        cause,
        retry_after_seconds: wait_ms.div_ceil(1_000).max(1),
    }))
}
