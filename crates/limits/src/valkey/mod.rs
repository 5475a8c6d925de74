//! A store that many processes share. Each operation is one script in Valkey, on Valkey's clock.
//!
//! Whatever a call holds is a lease, which its process renews. So a dead process's holds come
//! back, and a store that has lost its state gets the running calls back from their processes.

mod arguments;
mod link;
mod members;

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::future::BoxFuture;
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use serde_json::{Value, json};

use self::link::Link;
use crate::{
    Admission, CallId, Decision, PlanReading, PoolClaim, PoolId, PoolReading, Scope, Settlement,
    Store, StoreError,
};

const RENEWAL_INTERVAL: Duration = Duration::from_millis(500);
const CONCURRENT_RENEWALS: usize = 32;
/// Past this they are dropped, and their leases run out.
const MAX_OVERDUE_SETTLEMENTS: usize = 100_000;
const PLACE_POLL_INTERVAL: Duration = Duration::from_millis(10);
const MAX_PLACE_POLL_INTERVALS: u32 = 20;
const GRANTS_PER_SECOND: u32 = 10;
const MIN_GRANT_TOKENS: u32 = 4;

/// Reads what the books show as spent from a claim's pool now, past any cache.
pub type ReadBooks =
    Box<dyn Fn(Scope, PoolClaim) -> BoxFuture<'static, Result<i64, StoreError>> + Send + Sync>;

pub struct ValkeySettings {
    /// `redis://` or, with TLS, `rediss://`. It may name any node of a cluster.
    pub url: String,
    /// Starts every key. It must hold no braces.
    pub namespace: String,
    pub lease: Duration,
    pub read_books: ReadBooks,
    /// In place of the store's own clock.
    pub test_clock_ms: Option<Box<dyn Fn() -> u64 + Send + Sync>>,
}

pub struct ValkeyStore {
    link: Link,
    live: Mutex<HashMap<(Scope, CallId), LiveCall>>,
    /// Settlements that the store has not confirmed.
    overdue: Mutex<Vec<(Scope, Value)>>,
}

#[derive(Clone, Copy)]
struct LiveCall {
    admission: Admission,
    is_queued: bool,
}

/// Undoes an admission whose answer never reached its caller.
struct Unanswered<'a>(&'a ValkeyStore, Option<&'a Admission>);

impl Drop for Unanswered<'_> {
    fn drop(&mut self) {
        if let Some(&Admission { scope, call, .. }) = self.1 {
            let withdrawal = Settlement { is_withdrawn: true, ..Settlement::unused(scope, call) };
            self.0.settle_later(scope, arguments::settlement(&withdrawal, None));
        }
    }
}

impl ValkeyStore {
    /// It connects when it is first used, and renews its leases until it is dropped.
    pub fn start(settings: ValkeySettings) -> Result<Arc<Self>, StoreError> {
        let store = Arc::new(Self {
            link: Link::new(settings)?,
            live: Mutex::default(),
            overdue: Mutex::default(),
        });
        tokio::spawn(keep_up(Arc::downgrade(&store)));
        Ok(store)
    }

    /// Keeps a cluster's addresses in `file`, for a start while the URL's node is away.
    pub fn remember_cluster_in(&self, file: std::path::PathBuf) {
        self.link.members.keep_in(file);
    }

    fn settle_later(&self, scope: Scope, settlement: Value) {
        let mut overdue = self.overdue.lock();
        if overdue.len() < MAX_OVERDUE_SETTLEMENTS {
            overdue.push((scope, settlement));
        }
    }

    async fn send_settlement(&self, scope: Scope, settlement: Value) -> Result<(), StoreError> {
        let sent = self.link.run(scope, "settle", &settlement).await;
        sent.inspect_err(|_| self.settle_later(scope, settlement))
    }

    async fn renew(&self, scope: Scope, calls: Vec<CallId>) -> Result<(), StoreError> {
        let fields: Value = calls.iter().copied().map(arguments::call_field).collect();
        let lost: Vec<usize> = self.link.run(scope, "renew", &fields).await?;
        let restored = |index: &usize| {
            let LiveCall { admission, is_queued } =
                *self.live.lock().get(&(scope, *calls.get(*index)?))?;
            let mut restored = arguments::admission(&admission);
            restored["is_queued"] = is_queued.into();
            Some(restored)
        };
        let restored: Vec<Value> = lost.iter().filter_map(restored).collect();
        if restored.is_empty() {
            Ok(())
        } else {
            self.link.run(scope, "restore", &restored.into()).await
        }
    }

    async fn catch_up(&self) -> Result<(), StoreError> {
        // One probe, so that an outage is not waited out once for each call.
        self.read_plan(Scope(0)).await?;
        let mut by_scope: HashMap<Scope, Vec<CallId>> = HashMap::new();
        self.live
            .lock()
            .keys()
            .for_each(|&(scope, call)| by_scope.entry(scope).or_default().push(call));
        let renew = async |(scope, mut calls): (Scope, Vec<CallId>)| {
            // Calls that were lost queue again in the order of their ids.
            calls.sort_unstable_by_key(|call| call.0);
            drop(self.renew(scope, calls).await);
        };
        stream::iter(by_scope).for_each_concurrent(CONCURRENT_RENEWALS, renew).await;
        let overdue = std::mem::take(&mut *self.overdue.lock());
        let settle =
            async |(scope, settlement)| drop(self.send_settlement(scope, settlement).await);
        stream::iter(overdue).for_each_concurrent(CONCURRENT_RENEWALS, settle).await;
        Ok(())
    }
}

async fn keep_up(store: Weak<ValkeyStore>) {
    loop {
        tokio::time::sleep(RENEWAL_INTERVAL).await;
        let Some(store) = store.upgrade() else { return };
        // The calls that meet the same failure report it.
        let _ = store.catch_up().await;
    }
}

#[async_trait::async_trait]
impl Store for ValkeyStore {
    async fn admit(&self, admission: &Admission) -> Result<Decision, StoreError> {
        let (scope, mut unanswered) =
            (admission.scope, Unanswered(self, admission.needs_settlement().then_some(admission)));
        let mut verdict = self
            .link
            .run(scope, "admit", &arguments::admission(admission))
            .await
            .map(|verdict| arguments::decision(admission, verdict))?;
        if verdict.is_none() {
            let mut fresh = *admission;
            for claim in fresh.pool.iter_mut().chain(fresh.budgets.iter_mut().flatten()) {
                claim.recorded_spent = (self.link.settings.read_books)(scope, *claim).await?;
            }
            let mut fresh = arguments::admission(&fresh);
            fresh["has_fresh_books"] = true.into();
            verdict = arguments::decision(admission, self.link.run(scope, "admit", &fresh).await?);
        }
        let decision = verdict.ok_or_else(|| StoreError("its answer is no decision".to_owned()))?;
        if unanswered.1.take().is_some() && decision.refusal.is_none() {
            self.live.lock().insert(
                (scope, admission.call),
                LiveCall { admission: *admission, is_queued: decision.is_queued },
            );
        }
        Ok(decision)
    }

    async fn settle(&self, settlement: &Settlement) -> Result<(), StoreError> {
        let Some(live) = self.live.lock().remove(&(settlement.scope, settlement.call)) else {
            return Ok(());
        };
        let (scope, fields) =
            (settlement.scope, arguments::settlement(settlement, Some(&live.admission)));
        // Its caller may have waited out one deadline already.
        if self.link.is_silent() {
            self.settle_later(scope, fields);
            return Ok(());
        }
        self.send_settlement(scope, fields).await
    }

    async fn wait_for_place(&self, scope: Scope, call: CallId) -> Result<(), StoreError> {
        let field = arguments::call_field(call).into();
        while let position @ 1.. = self.link.run::<u32>(scope, "queue_position", &field).await? {
            tokio::time::sleep(PLACE_POLL_INTERVAL * position.min(MAX_PLACE_POLL_INTERVALS)).await;
        }
        self.live.lock().entry((scope, call)).and_modify(|live| live.is_queued = false);
        Ok(())
    }

    async fn pace(
        &self,
        scope: Scope,
        tokens_per_second: NonZeroU32,
        tokens: u32,
    ) -> Result<u64, StoreError> {
        self.link.run(scope, "pace", &json!({ "rate": tokens_per_second, "tokens": tokens })).await
    }

    fn grant_tokens(&self, tokens_per_second: NonZeroU32) -> u32 {
        (tokens_per_second.get() / GRANTS_PER_SECOND)
            .max(MIN_GRANT_TOKENS)
            .min(tokens_per_second.get())
    }

    async fn remember(&self, scope: Scope, marks: &[(u64, u64)]) -> Result<(), StoreError> {
        let marks = marks.iter().map(|(hash, figure)| json!([format!("{hash:x}"), figure]));
        self.link.run(scope, "remember", &marks.collect()).await
    }

    async fn recall(&self, scope: Scope, hashes: &[u64]) -> Result<Vec<Option<u64>>, StoreError> {
        let fields = hashes.iter().map(|hash| format!("{hash:x}")).collect();
        self.link.run(scope, "recall", &fields).await
    }

    async fn read_plan(&self, scope: Scope) -> Result<PlanReading, StoreError> {
        let (running_calls, queued_calls, debt_tokens) =
            self.link.run(scope, "read_plan", &json!(0)).await?;
        Ok(PlanReading { running_calls, queued_calls, debt_tokens })
    }

    async fn read_pool(&self, scope: Scope, id: PoolId) -> Result<PoolReading, StoreError> {
        let (period, spent, held) =
            self.link.run(scope, "read_pool", &arguments::pool_field(id).into()).await?;
        Ok(PoolReading { period, spent: arguments::whole(spent), held: arguments::whole(held) })
    }
}
