//! Asks the limits store for a call's claims, and turns its answer into a ticket or a refusal.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::time::{Instant, timeout};
use weirgate_accounts::{Access, Caller, KeyKind, Spender};
use weirgate_limits::{Admission, CallId, Decision, Demand, Reading, Refusal, StoreError};

use crate::pools::{self, Budgets};
use crate::price::Payer;
use crate::{Gate, LimitCause, MeterError, Metering, Policy, Price, RateLimit, Terms, Ticket};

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

    /// Takes nothing from the buckets.
    pub async fn read(gate: &Gate, terms: Terms) -> Result<Self, MeterError> {
        let nothing = terms.bucket_claims(Demand::Nothing, Demand::Nothing);
        Ok(Self::new(terms, gate.limits.admit(&nothing).await?))
    }
}

/// The outer error is a store that did not answer, and the inner one a refusal.
type Verdict<T> = Result<(Standing, Result<T, MeterError>), MeterError>;

/// The ticket may still be queued for its place: see [`take_place`].
pub async fn admit(gate: &Arc<Gate>, caller: &Caller, price: Price) -> Verdict<Box<Ticket>> {
    let mut terms = Terms::of(gate, caller, price.policy, Some(&price.model));
    let mut budgets = caller.budgets();
    if price.metering == Metering::UnitsOnly {
        (terms.payer, terms.pace, budgets) = (Payer::Nobody, None, Budgets::default());
    }
    let room = match check_access(gate, caller, &terms).and_then(|()| gate.settler.reserve()) {
        Ok(room) => room,
        Err(refusal) => {
            let refusal = naming_a_lapse(gate, caller, &price, refusal);
            return Ok((Standing::read(gate, terms).await?, Err(refusal)));
        }
    };
    let id = gate.accounts.next_call_id(gate.accounts.now());
    let tokens = match price.policy {
        _ if price.metering != Metering::Usual => Demand::Nothing,
        Policy::Builtin => Demand::Overdraw(price.most.input),
        Policy::Engine => Demand::Hold(price.most.input + price.most.output),
    };
    let (most, now) = (price.hold(terms.payer), id.admitted_at());
    let claims = pools::budget_claims(&gate.accounts, (caller, budgets), most.list_cost, now).await;
    let admission = Admission {
        call: CallId(id.0.cast_unsigned()),
        pool: terms.pool_claim(gate, caller, most, now),
        budgets: claims.map_err(|error| StoreError(error.to_string()))?,
        plan: terms.pace.map(|pace| pace.claim),
        ..terms.bucket_claims(Demand::Exactly(price.units), tokens)
    };
    let decision = gate.limits.admit(&admission).await?;
    let admitted = check_budgets(&decision, &terms, budgets, now);
    let admitted = admitted.and_then(|()| check(&decision, &terms, price.units));
    let admitted = admitted.map_err(|it| naming_a_lapse(gate, caller, &price, it)).map(|()| {
        let mut ticket = Ticket::new(Arc::clone(gate), caller, id, price, terms, room);
        ticket.budgets = budgets;
        ticket.is_queued = decision.is_queued;
        ticket
    });
    Ok((Standing::new(terms, decision), admitted))
}

/// Waits for the ticket's place on its plan, if it has none yet. Giving up spends nothing.
pub async fn take_place(
    gate: &Gate,
    mut ticket: Box<Ticket>,
    standing: &mut Standing,
) -> Result<Box<Ticket>, MeterError> {
    let terms = standing.terms;
    let Some(pace) = terms.pace.filter(|_| ticket.is_queued) else { return Ok(ticket) };
    let started = Instant::now();
    let waited =
        timeout(pace.queue_wait, gate.limits.wait_for_place(terms.scope, ticket.call())).await;
    standing.queued = started.elapsed();
    gate.observer.count_wait("plan", standing.queued);
    if let Ok(placed) = waited {
        placed?;
        ticket.is_queued = false;
        ticket.note_wait(standing.queued);
        return Ok(ticket);
    }
    ticket.withdraw().await;
    standing.requests = Standing::read(gate, terms).await?.requests;
    Err(rate_limited(&terms, LimitCause::NoPlace, 0))
}

pub async fn spend_one_unit(gate: &Gate, caller: &Caller, terms: Terms) -> Verdict<()> {
    if caller.organization.settings.suspended {
        return Ok((Standing::read(gate, terms).await?, Err(MeterError::Suspended)));
    }
    let decision =
        gate.limits.admit(&terms.bucket_claims(Demand::Exactly(1), Demand::Nothing)).await?;
    Ok((Standing::new(terms, decision), check(&decision, &terms, 1)))
}

fn check_access(gate: &Gate, caller: &Caller, terms: &Terms) -> Result<(), MeterError> {
    let rules = gate.accounts.rules();
    match caller.organization.production_access(rules, gate.accounts.now()) {
        Access::Suspended => Err(MeterError::Suspended),
        Access::NeedsBundle | Access::NeedsRefresh if terms.payer == Payer::Credits => {
            Err(MeterError::NoProductionAccess { bundle: rules.bundle })
        }
        _ if terms.policy == Policy::Engine && caller.organization.is_on_trial() => {
            Err(MeterError::EnginesNeedPayment)
        }
        _ => Ok(()),
    }
}

/// A customer whose plan has run out would not see why the call suddenly needs credit.
fn naming_a_lapse(gate: &Gate, caller: &Caller, price: &Price, refusal: MeterError) -> MeterError {
    let is_sail = caller.key.kind == KeyKind::Sail;
    let needs_money =
        matches!(refusal, MeterError::NoCredits | MeterError::NoProductionAccess { .. });
    let held = caller.organization.held_plan(is_sail).filter(|held| {
        let covers =
            || is_sail || (gate.offer)().plans.pace(held.name, Some(&price.model)).is_some();
        needs_money
            && price.policy == Policy::Engine
            && !held.is_running(gate.accounts.now())
            && covers()
    });
    match held.and_then(|held| Some((held.name.to_owned(), held.until?))) {
        Some((plan, ended_at)) => {
            MeterError::PlanLapsed { plan, ended_at, refusal: refusal.into() }
        }
        None => refusal,
    }
}

fn check_budgets(
    decision: &Decision,
    terms: &Terms,
    budgets: Budgets,
    at: Timestamp,
) -> Result<(), MeterError> {
    let of_pool = |id| budgets.into_iter().flatten().find(|it| pools::of_budget(*it) == id);
    let refusal = match decision.refusal {
        Some(Refusal::PoolEmpty(id)) => {
            of_pool(id).map(|budget| MeterError::BudgetSpent { budget, at })
        }
        Some(Refusal::PoolHeld { id, wait_ms }) => {
            of_pool(id).map(|budget| rate_limited(terms, LimitCause::BudgetHeld(budget), wait_ms))
        }
        _ => None,
    };
    refusal.map_or(Ok(()), Err)
}

fn check(decision: &Decision, terms: &Terms, units: u64) -> Result<(), MeterError> {
    let (cause, wait_ms) = match decision.refusal {
        None => return Ok(()),
        Some(Refusal::PoolEmpty(pools::CREDIT)) => return Err(MeterError::NoCredits),
        Some(Refusal::PoolEmpty(_)) => return Err(MeterError::NoTestTokens),
        Some(Refusal::PoolHeld { wait_ms, .. }) => (LimitCause::CreditHeld, wait_ms),
        Some(Refusal::QueueFull) => (LimitCause::NoPlace, 0),
        Some(Refusal::Wait { meter, wait_ms }) => (LimitCause::Bucket(meter), wait_ms),
        Some(Refusal::NeverFits { wait_ms, .. }) => {
            (LimitCause::BatchTooLarge { units, per_minute: decision.requests.per_minute }, wait_ms)
        }
    };
    Err(rate_limited(terms, cause, wait_ms))
}

fn rate_limited(terms: &Terms, cause: LimitCause, wait_ms: u64) -> MeterError {
    MeterError::RateLimited(RateLimit {
        is_of_key: match cause {
            LimitCause::Bucket(_) => terms.are_buckets_the_keys(),
            LimitCause::BudgetHeld(budget) => budget.spender != Spender::Organization,
            _ => false,
        },
        cause,
        policy: terms.policy,
        retry_after_seconds: wait_ms.div_ceil(1_000).max(1),
    })
}
