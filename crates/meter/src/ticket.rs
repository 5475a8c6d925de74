//! An admitted call. It is settled exactly once, however it ends.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::sync::oneshot;
use weirgate_accounts::{CallId, CallRecord, Caller, KeyId, OrganizationId, Outcome, Trace};
use weirgate_engines::Counts;
use weirgate_limits::{Pacer, Settlement, THOUSANDTHS_PER_TOKEN};

use crate::pools::Budgets;
use crate::settler::{Entry, Room};
use crate::{Arrival, Fault, Gate, MeterError, Price, Tenant, Terms, tenant_of};

/// A prompt that was only estimated may have been cached, so its debt is at most this much pace.
const MAX_ESTIMATED_DEBT_SECONDS: i64 = 60;
/// As proxies log a request whose client has left.
const LEFT_STATUS: i64 = 499;

/// Owns the call's holds and its place. A call whose client leaves is dropped, so dropping it
/// settles too. It is boxed, since each future that it passes through would carry a copy.
pub struct Ticket {
    gate: Arc<Gate>,
    id: CallId,
    organization_id: OrganizationId,
    tenant: Tenant,
    key_id: KeyId,
    budget_source_key_id: Option<KeyId>,
    pub(crate) budgets: Budgets,
    arrival: Option<Arrival>,
    /// Its runner adds who answered.
    pub trace: Trace,
    price: Price,
    terms: Terms,
    pacer: Option<Pacer>,
    /// It has no place yet, and so leaves no trace if it ends.
    pub(crate) is_queued: bool,
    /// What the call is charged if it ends now. Its runner keeps this current.
    pub owed: Counts,
    share_done: Option<Box<dyn Fn() -> f64 + Send + Sync>>,
    /// `None` once it is settled.
    room: Option<Room>,
}

impl Ticket {
    pub(crate) fn new(
        gate: Arc<Gate>,
        caller: &Caller,
        id: CallId,
        price: Price,
        terms: Terms,
        room: Room,
    ) -> Box<Self> {
        let pacer = terms.pace.map(|pace| {
            Pacer::new(Arc::clone(&gate.limits), terms.scope, pace.claim.tokens_per_second)
        });
        Box::new(Self {
            gate,
            id,
            organization_id: caller.organization.id,
            tenant: tenant_of(&caller.organization),
            key_id: caller.key.id,
            budget_source_key_id: caller.key.budget_source_key_id,
            budgets: Budgets::default(),
            arrival: Arrival::current(),
            trace: Trace { status: Some(200), queued_ms: Some(0), ..Trace::default() },
            price,
            terms,
            pacer,
            is_queued: false,
            owed: Counts::default(),
            share_done: None,
            room: Some(room),
        })
    }

    pub(crate) fn call(&self) -> weirgate_limits::CallId {
        weirgate_limits::CallId(self.id.0.cast_unsigned())
    }

    pub fn gate(&self) -> &Arc<Gate> {
        &self.gate
    }

    /// Tells tenants apart in queues and caches.
    pub fn tenant(&self) -> Tenant {
        self.tenant
    }

    /// If its caller leaves, the call pays for the share of its input that `share_done` then gives.
    pub fn charge_if_left(&mut self, share_done: impl Fn() -> f64 + Send + Sync + 'static) {
        self.share_done = Some(Box::new(share_done));
    }

    pub fn note_wait(&mut self, wait: Duration) {
        *self.trace.queued_ms.get_or_insert(0) += wait.as_millis() as i64;
    }

    pub fn note_first_token(&mut self) {
        self.trace.first_token_ms = self.arrival.as_ref().map(Arrival::elapsed_ms);
    }

    pub fn is_paced(&self) -> bool {
        self.pacer.is_some()
    }

    /// On a plan, waits out what earlier calls' prompts left owing.
    pub async fn wait_out_debt(&mut self) -> Result<(), MeterError> {
        let Some(pacer) = &mut self.pacer else { return Ok(()) };
        Ok(pacer.wait_out_debt().await?)
    }

    /// On a plan, waits until the call may have sent this many tokens in all. Safe to cancel.
    pub async fn pace(&mut self, output_tokens: u64) -> Result<(), MeterError> {
        let Some(pacer) = &mut self.pacer else { return Ok(()) };
        Ok(pacer.wait_for(output_tokens).await?)
    }

    /// Waits for the ledger. If that fails, the call must not be answered, and costs only its
    /// units.
    pub(crate) async fn complete(mut self: Box<Self>, used: Counts) -> Result<(), MeterError> {
        self.owed = used;
        self.settle(Outcome::Completed, true).await.map_err(|_| MeterError::StoreUnavailable)
    }

    /// Waits for the ledger. What the stream has sent is charged even if that fails.
    pub async fn complete_stream(mut self: Box<Self>) -> Result<(), MeterError> {
        self.settle(Outcome::Completed, false).await.map_err(|_| MeterError::StoreUnavailable)
    }

    /// A call that fails before any output costs only its units. It waits for the ledger too, so
    /// that a retry finds the holds released.
    pub async fn fail<Error: Fault>(mut self: Box<Self>, error: Error) -> Error {
        let (status, code) = error.status_and_code();
        (self.trace.status, self.trace.error_code) = (Some(status.into()), Some(code.into()));
        if self.owed.output == 0 {
            self.owed = Counts::default();
        }
        let _ = self.settle(Outcome::Failed, false).await;
        error
    }

    /// For a call that is still queued.
    pub(crate) async fn withdraw(mut self: Box<Self>) {
        let _ = self.settle(Outcome::Failed, false).await;
    }

    fn owed_pace_thousandths(&self) -> i64 {
        let (Some(pace), Some(pacer)) = (self.terms.pace, &self.pacer) else { return 0 };
        let mut debt = self.owed.uncached_input().cast_signed() * pace.input_thousandths;
        if self.owed.is_input_estimated {
            let per_second = i64::from(pace.claim.tokens_per_second.get()) * THOUSANDTHS_PER_TOKEN;
            debt = debt.min(MAX_ESTIMATED_DEBT_SECONDS * per_second);
        }
        // Only the last grant can be unused: the time of the earlier ones has passed.
        let unused = pacer
            .granted_tokens()
            .saturating_sub(self.owed.output)
            .min(pacer.grant_tokens().into());
        debt - unused.cast_signed() * THOUSANDTHS_PER_TOKEN
    }

    fn settle(&mut self, outcome: Outcome, is_answer_unsent: bool) -> oneshot::Receiver<()> {
        let (recorded, receipt) = oneshot::channel();
        if let Some(room) = self.room.take() {
            let record = CallRecord {
                id: self.id,
                organization_id: self.organization_id,
                key_id: self.key_id,
                model: Arc::clone(&self.price.model),
                outcome,
                estimated: self.owed.is_input_estimated || self.owed.is_output_estimated,
                usage: self.terms.payer.usage(&self.price, self.owed),
                budget_source_key_id: self.budget_source_key_id,
                trace: Trace {
                    request_id: self.arrival.as_ref().map(|it| it.request_id.to_string()),
                    duration_ms: self.arrival.as_ref().map(Arrival::elapsed_ms),
                    ..std::mem::take(&mut self.trace)
                },
            };
            let settlement = Settlement {
                owed_pace_thousandths: self.owed_pace_thousandths(),
                is_withdrawn: self.is_queued,
                ..Settlement::unused(self.terms.scope, self.call())
            };
            self.gate.settler.submit(Entry {
                record,
                settlement,
                payer: self.terms.payer,
                budgets: self.budgets,
                is_answer_unsent,
                recorded: Some(recorded),
                _room: room,
            });
        }
        receipt
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        if self.room.is_some() {
            if let Some(share_done) = &self.share_done {
                let tokens = self.price.most.input as f64 * share_done();
                self.owed = Counts::of_input((tokens.ceil() as u64).min(self.price.most.input));
            }
            if self.gate.is_closing.load(Ordering::Relaxed) {
                self.trace.mark_unavailable();
                self.trace.engine_error = Some("the server stopped before it ended".to_owned());
                drop(self.settle(Outcome::Failed, false));
            } else {
                self.trace.status = Some(LEFT_STATUS);
                drop(self.settle(Outcome::Abandoned, false));
            }
        }
    }
}
