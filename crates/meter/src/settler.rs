//! Writes ended calls to the ledger in groups, and then releases their holds.
//!
//! A hold stays until the ledger has its call, so credit is never seen as free twice. While the
//! ledger cannot be written nothing is admitted, and what ended meanwhile is written later. Until
//! then it is also kept in a file, for the next start.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc, oneshot};
use weirgate_accounts::{Accounts, Budget, CallRecord, Outcome, Recorded, UnconfirmedCalls, Usage};
use weirgate_limits::{Settlement, Store};

use crate::pools::{self, Budgets};
use crate::price::Payer;
use crate::{MeterError, Observer};

const MAX_UNSETTLED_CALLS: u32 = 100_000;
const MAX_CALLS_PER_GROUP: usize = 1_024;
const MAX_GATHERING_ROUNDS: usize = 16;
const MAX_IDLE_GATHERING_ROUNDS: usize = 3;
const RETRY_INTERVAL: Duration = Duration::from_millis(250);

/// A place in the queue, reserved at admission because `Drop` cannot wait for one.
pub type Room = OwnedSemaphorePermit;

pub struct Entry {
    pub record: CallRecord,
    /// Its tokens and its books are filled in from the record and the ledger.
    pub settlement: Settlement,
    pub payer: Payer,
    pub budgets: Budgets,
    pub is_answer_unsent: bool,
    /// Told when the call is in the ledger, and dropped if the first attempt fails.
    pub recorded: Option<oneshot::Sender<()>>,
    pub _room: Room,
}

pub struct Settler {
    /// Bounded by `rooms`.
    queue: mpsc::UnboundedSender<Entry>,
    rooms: Arc<Semaphore>,
    is_writable: Arc<AtomicBool>,
    accounts: Arc<Accounts>,
    unconfirmed: Arc<OnceLock<Arc<UnconfirmedCalls>>>,
}

impl Settler {
    pub(crate) fn start(
        accounts: Arc<Accounts>,
        limits: Arc<dyn Store>,
        observer: Arc<dyn Observer>,
    ) -> Self {
        let (queue, entries) = mpsc::unbounded_channel();
        let is_writable = Arc::new(AtomicBool::new(true));
        let rooms = Arc::new(Semaphore::new(MAX_UNSETTLED_CALLS as usize));
        let unconfirmed = Arc::default();
        let writer = Writer {
            rooms: Arc::clone(&rooms),
            accounts: Arc::clone(&accounts),
            unconfirmed: Arc::clone(&unconfirmed),
            has_unconfirmed: false,
            limits,
            observer,
            entries,
            backlog: VecDeque::new(),
            is_writable: Arc::clone(&is_writable),
        };
        tokio::spawn(writer.run());
        Self { queue, rooms, is_writable, accounts, unconfirmed }
    }

    pub fn keep_unconfirmed_in(&self, file: Arc<UnconfirmedCalls>) {
        self.unconfirmed.get_or_init(|| file);
    }

    pub fn is_writable(&self) -> bool {
        self.is_writable.load(Ordering::Relaxed) && self.accounts.can_record()
    }

    pub(crate) fn reserve(&self) -> Result<Room, MeterError> {
        let room = Arc::clone(&self.rooms).try_acquire_owned().ok();
        room.filter(|_| self.is_writable()).ok_or(MeterError::StoreUnavailable)
    }

    pub(crate) fn submit(&self, entry: Entry) {
        // It fails only while the runtime shuts down.
        let _ = self.queue.send(entry);
    }

    /// How many calls are running, or waiting for the ledger.
    pub fn unsettled_calls(&self) -> usize {
        MAX_UNSETTLED_CALLS as usize - self.rooms.available_permits()
    }

    /// Waits until no call is running or unrecorded. Nothing is admitted meanwhile.
    pub async fn idle(&self) {
        let _all_rooms = self.rooms.acquire_many(MAX_UNSETTLED_CALLS).await;
    }
}

struct Writer {
    accounts: Arc<Accounts>,
    limits: Arc<dyn Store>,
    observer: Arc<dyn Observer>,
    entries: mpsc::UnboundedReceiver<Entry>,
    rooms: Arc<Semaphore>,
    /// Calls that ended during an outage.
    backlog: VecDeque<Entry>,
    unconfirmed: Arc<OnceLock<Arc<UnconfirmedCalls>>>,
    has_unconfirmed: bool,
    is_writable: Arc<AtomicBool>,
}

impl Writer {
    async fn run(mut self) {
        let mut group = Vec::new();
        loop {
            group.extend(self.backlog.drain(..self.backlog.len().min(MAX_CALLS_PER_GROUP)));
            if group.is_empty()
                && self.entries.recv_many(&mut group, MAX_CALLS_PER_GROUP).await == 0
            {
                return;
            }
            self.gather(&mut group).await;
            let books = match self.accounts.record(&Vec::from_iter(recordable(&group))).await {
                Ok(books) => books,
                Err(error) => {
                    tracing::error!("calls are refused until the ledger can be written: {error}");
                    self.outlast_outage(&mut group).await
                }
            };
            if self.backlog.is_empty()
                && std::mem::take(&mut self.has_unconfirmed)
                && let Some(file) = self.unconfirmed.get()
            {
                file.clear().await;
            }
            for Entry { record, .. } in &group {
                self.observer.count_usage(&record.model, &record.usage);
            }
            join_all(group.drain(..).map(|entry| release(&*self.limits, entry, &books))).await;
        }
    }

    /// A commit costs as much as a dozen calls, so the calls that are about to end get to join it.
    /// This only yields to tasks that are ready, and never waits for a timer.
    async fn gather(&mut self, group: &mut Vec<Entry>) {
        let mut idle_rounds = 0;
        for _ in 0..MAX_GATHERING_ROUNDS {
            let before = group.len();
            let unsettled = MAX_UNSETTLED_CALLS as usize - self.rooms.available_permits();
            if idle_rounds == MAX_IDLE_GATHERING_ROUNDS
                || before >= unsettled.min(MAX_CALLS_PER_GROUP)
            {
                return;
            }
            tokio::task::yield_now().await;
            group.extend(
                std::iter::from_fn(|| self.entries.try_recv().ok())
                    .take(MAX_CALLS_PER_GROUP - before),
            );
            idle_rounds = if group.len() == before { idle_rounds + 1 } else { 0 };
        }
    }

    /// Retries `group` until it is written.
    async fn outlast_outage(&mut self, group: &mut [Entry]) -> Recorded {
        self.is_writable.store(false, Ordering::Relaxed);
        self.set_aside(group).await;
        let accounts = Arc::clone(&self.accounts);
        let records = records(group);
        let mut retries = std::pin::pin!(async {
            loop {
                tokio::time::sleep(RETRY_INTERVAL).await;
                match accounts.record_again(&records).await {
                    Ok(books) => return books,
                    Err(error) => tracing::debug!("the ledger still cannot be written: {error}"),
                }
            }
        });
        let mut ended = Vec::new();
        loop {
            tokio::select! {
                books = &mut retries => {
                    self.is_writable.store(true, Ordering::Relaxed);
                    tracing::info!("the ledger can be written again");
                    return books;
                }
                1.. = self.entries.recv_many(&mut ended, MAX_CALLS_PER_GROUP) => {
                    self.set_aside(&mut ended).await;
                    self.backlog.extend(ended.drain(..));
                }
            }
        }
    }

    async fn set_aside(&mut self, entries: &mut [Entry]) {
        entries.iter_mut().for_each(Entry::withhold_answer);
        self.has_unconfirmed = true;
        if let Some(file) = self.unconfirmed.get()
            && let Err(error) = file.add(&records(entries)).await
        {
            tracing::error!("unconfirmed calls are kept only in memory for now: {error}");
        }
    }
}

impl Entry {
    /// The waiting caller gets an error in place of its answer, and so owes only its units.
    fn withhold_answer(&mut self) {
        if self.is_answer_unsent {
            self.record.outcome = Outcome::Failed;
            self.record.trace.mark_unavailable();
            self.record.usage = Usage { requests: self.record.usage.requests, ..Usage::default() };
        }
        self.recorded = None;
    }
}

fn recordable(group: &[Entry]) -> impl Iterator<Item = &CallRecord> {
    group.iter().filter(|entry| !entry.settlement.is_withdrawn).map(|entry| &entry.record)
}

fn records(group: &[Entry]) -> Vec<CallRecord> {
    recordable(group).cloned().collect()
}

/// Its future keeps only what the wait needs, since a group's are all in memory at once.
fn release<'a>(
    limits: &'a dyn Store,
    entry: Entry,
    recorded: &Recorded,
) -> impl Future<Output = ()> + use<'a> {
    let CallRecord { id, organization_id, usage, .. } = entry.record;
    let books = recorded.books.get(&organization_id).copied().unwrap_or_default();
    let spent_of = |Budget { spender, period, .. }| {
        Some(recorded.spendings.get(&(organization_id, spender))?.at(period, id.admitted_at()).0)
    };
    let settlement = Settlement {
        tokens: usage.input_tokens.saturating_sub(usage.cached_tokens) + usage.output_tokens,
        recorded_spent: pools::recorded_spent(
            &books,
            pools::of_payer(entry.payer, id.admitted_at()),
        ),
        recorded_on_budgets: entry.budgets.map(|budget| budget.and_then(spent_of).unwrap_or(0)),
        ..entry.settlement
    };
    let Entry { recorded: waiting, _room: room, .. } = entry;
    async move {
        if let Err(error) = limits.settle(&settlement).await {
            tracing::error!("the holds of {id} were not released: {error}");
        }
        if let Some(waiting) = waiting {
            let _ = waiting.send(());
        }
        drop(room);
    }
}
