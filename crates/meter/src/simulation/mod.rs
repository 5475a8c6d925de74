//! Runs the production admission, settlement and ledger code through random histories, while a
//! plain model keeps its own books beside them.
//!
//! `WEIRGATE_SEEDS=17..18` replays seed 17, and `WEIRGATE_SEEDS=0..500` runs longer.

mod budgets;
mod cards;
mod fake_stripe;

use std::num::NonZeroU32;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use weirgate_accounts::*;
use weirgate_engines::Counts;
use weirgate_limits::{MemoryStore, PerMinute, PlanClaim, Scope};

use self::cards::Cards;
use crate::{
    Gate, GateParts, LimitCause, MeterError, Offer, Pace, Plan, Plans, Policy, Price, RateLimit,
    RateLimits, Rates, Tariff, Ticket, admission, pools,
};

const STEPS: usize = 250;
/// Of a million tokens.
const PRICE: Usd = Usd(40_000_000);
/// Of a budget.
const PLANNED_HOLD: i64 = 2_064;
const ALLOWANCE: i64 = 4_000;

#[derive(Default)]
struct Customer {
    /// The production key, then the test key.
    keys: Vec<String>,
    planned: Vec<Planned>,
    /// What the plan's pace has given out and not regained, in thousandths of a token, and when.
    paced: (i64, i64),
    bought: i64,
    spent: i64,
    /// Each completed call's time of admission, whether it had the test key, and its list cost.
    listed: Vec<(Timestamp, bool, i64)>,
    test_spent: (Month, i64),
    /// Each payment's reference, its amount, and how much of that is not refunded.
    payments: Vec<(String, i64, i64)>,
}

struct Running {
    ticket: Box<Ticket>,
    customer: usize,
    is_test: bool,
    month: Month,
    admitted_at: Timestamp,
    /// Those that it holds a part of.
    budgets: pools::Budgets,
    held_tokens: i64,
    most_tokens: u64,
}

/// A call on the plan. Each customer's are kept in order of arrival, and the first two have places.
struct Planned {
    ticket: Box<Ticket>,
    standing: admission::Standing,
    admitted_at: Timestamp,
    budgets: pools::Budgets,
}

struct World {
    random: StdRng,
    folder: tempfile::TempDir,
    now_ms: Arc<AtomicI64>,
    gate: Arc<Gate>,
    customers: Vec<Customer>,
    running: Vec<Running>,
    cards: Cards,
    references: usize,
    budget_refusals: usize,
}

struct Broken;

impl crate::Fault for Broken {
    fn status_and_code(&self) -> (u16, &'static str) {
        (502, "runner_error")
    }
}

/// Nobody watches.
impl crate::Observer for () {
    fn count_usage(&self, _: &str, _: &Usage) {}

    fn count_wait(&self, _: &'static str, _: Duration) {}
}

impl Customer {
    fn paced_at(&self, now_ms: i64) -> i64 {
        (self.paced.0 - (now_ms - self.paced.1) * 25).max(0)
    }
}

fn id(customer: usize) -> OrganizationId {
    OrganizationId(customer as i64 + 1)
}

fn offer() -> Offer {
    let count = |count| NonZeroU32::new(count).unwrap();
    let claim = PlanClaim { tokens_per_second: count(25), places: count(2), queue_length: 2 };
    let pace = Pace { claim, queue_wait: Duration::from_mins(1), input_thousandths: 330 };
    let plan = Plan { pace, models: Some(vec!["planned".to_owned()]) };
    Offer { plans: Plans([("api-small".to_owned(), plan)].into()), builtin_price: PRICE }
}

async fn open_gate(folder: &tempfile::TempDir, now_ms: &Arc<AtomicI64>) -> Arc<Gate> {
    let rules = BillingRules { test_tokens_per_month: ALLOWANCE as u64, ..BillingRules::default() };
    let for_accounts = Arc::clone(now_ms);
    let for_limits = Arc::clone(now_ms);
    let clock =
        Arc::new(move || Timestamp::from_millisecond(for_accounts.load(Ordering::SeqCst)).unwrap());
    let accounts = Accounts::open_sqlite(&folder.path().join("db"), rules, clock).await.unwrap();
    let limits =
        Arc::new(MemoryStore::with_clock(move || for_limits.load(Ordering::SeqCst) as u64));
    let rates = |requests, tokens| Rates {
        requests: PerMinute::new(requests).unwrap(),
        tokens: PerMinute::new(tokens),
    };
    let rates = RateLimits {
        key: rates(5_000, 1_000_000),
        test: rates(30, 500_000),
        tiers: [rates(10_000, 0); 4],
    };
    let offer = Arc::new(offer());
    let offer = Box::new(move || Arc::clone(&offer));
    Gate::open(GateParts {
        accounts: accounts.into(),
        limits,
        rates,
        offer,
        observer: Arc::new(()),
    })
}

impl World {
    async fn new(seed: u64) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let now_ms = Arc::new(AtomicI64::new(1_800_000_000_000));
        let gate = open_gate(&folder, &now_ms).await;
        let mut customers = Vec::new();
        for _ in 0..2 {
            let settings = OrganizationSettings {
                tier_override: Some(Tier::HIGHEST),
                plan: "api-small".to_owned(),
                ..OrganizationSettings::named("a")
            };
            let organization = gate.accounts.create_organization("test", &settings).await.unwrap();
            let mut customer = Customer::default();
            for kind in [KeyKind::Production, KeyKind::Test] {
                let settings = KeySettings::default();
                let (_, secret) = gate
                    .accounts
                    .create_key("test", organization.id, kind, &settings)
                    .await
                    .unwrap();
                customer.keys.push(secret.reveal().to_owned());
            }
            customers.push(customer);
        }
        Self {
            cards: Cards::new(&gate, seed).await,
            random: StdRng::seed_from_u64(seed),
            folder,
            now_ms,
            gate,
            customers,
            running: Vec::new(),
            references: 0,
            budget_refusals: 0,
        }
    }

    async fn step(&mut self) {
        let customer = self.random.random_range(0..self.customers.len());
        match self.random.random_range(0..100) {
            0..3 => self.set_budget(customer).await,
            3..28 => self.begin_call(customer).await,
            28..50 => self.end_call().await,
            50..62 => self.begin_planned_call(customer).await,
            62..70 => self.end_planned_call(customer).await,
            70..80 => self.pay(customer).await,
            80..85 => self.refund(customer).await,
            85..93 => {
                _ = self.now_ms.fetch_add(self.random.random_range(0..9_000), Ordering::SeqCst)
            }
            93..96 => {
                _ = self
                    .now_ms
                    .fetch_add(self.random.random_range(0..2_000_000_000), Ordering::SeqCst)
            }
            96..98 => self.gate.accounts.expire_calls(self.gate.accounts.now()).await.unwrap(),
            _ => self.crash().await,
        }
        self.cards.step(&self.gate, &mut self.random).await;
        self.wait_for_settlements().await;
    }

    /// What the model says that a pool has left, and what running calls hold of it.
    fn pool(&self, customer: usize, is_test: bool) -> (i64, i64) {
        let books = &self.customers[customer];
        let month = Month::of(self.gate.accounts.now());
        let holds =
            self.running.iter().filter(|call| (call.customer, call.is_test) == (customer, is_test));
        let held_tokens: i64 =
            holds.filter(|call| !is_test || call.month == month).map(|call| call.held_tokens).sum();
        match is_test {
            true => (
                ALLOWANCE - if books.test_spent.0 == month { books.test_spent.1 } else { 0 },
                held_tokens,
            ),
            false => (books.bought - books.spent, held_tokens * 40),
        }
    }

    async fn begin_call(&mut self, customer: usize) {
        let is_test = self.random.random_bool(0.3);
        let most_tokens = self.random.random_range(1..2_000);
        let key = &self.customers[customer].keys[usize::from(is_test)];
        let caller = self.gate.accounts.authenticate(key).await.unwrap().unwrap();
        let tariff = Tariff::input_only(PRICE);
        let policy = if self.random.random() { Policy::Builtin } else { Policy::Engine };
        let price = Price {
            model: "model".into(),
            policy,
            units: 1,
            tariff,
            most: Counts::of_input(most_tokens),
            metering: super::Metering::Usual,
        };
        let (left, held) = self.pool(customer, is_test);
        let budgets = caller.budgets();
        let held_tokens =
            if policy == Policy::Engine { 2 * most_tokens + 64 } else { most_tokens } as i64;
        match admission::admit(&self.gate, &caller, price).await.unwrap().1 {
            Err(MeterError::BudgetSpent { budget, .. }) => {
                assert!(self.budget(customer, budget).0 <= 0);
                self.budget_refusals += 1;
            }
            Err(MeterError::RateLimited(RateLimit {
                cause: LimitCause::BudgetHeld(budget),
                ..
            })) => {
                let (left, held) = self.budget(customer, budget);
                assert!(0 < left && left <= held);
            }
            Ok(ticket) => {
                for budget in budgets.into_iter().flatten() {
                    let (left, held) = self.budget(customer, budget);
                    assert!(left > held, "{budget} admitted with {left} left and {held} held");
                }
                assert!(left > held, "admitted with {left} left and {held} held");
                let admitted_at = self.gate.accounts.now();
                let month = Month::of(admitted_at);
                let call = Running {
                    ticket,
                    customer,
                    is_test,
                    month,
                    admitted_at,
                    budgets,
                    held_tokens,
                    most_tokens,
                };
                self.running.push(call);
            }
            Err(MeterError::NoCredits | MeterError::NoTestTokens) => assert!(left <= 0),
            Err(MeterError::RateLimited(RateLimit { cause: LimitCause::CreditHeld, .. })) => {
                assert!(0 < left && left <= held)
            }
            Err(other) => panic!("refused with {other}"),
        }
    }

    async fn end_call(&mut self) {
        if self.running.is_empty() {
            return;
        }
        let call = self.running.swap_remove(self.random.random_range(0..self.running.len()));
        let books = &mut self.customers[call.customer];
        match self.random.random_range(0..4) {
            0 => _ = call.ticket.fail(Broken).await,
            1 => drop(call.ticket),
            _ => {
                let used = self.random.random_range(0..=call.most_tokens + 100);
                call.ticket.complete(Counts::of_input(used)).await.unwrap();
                books.listed.push((call.admitted_at, call.is_test, used as i64 * 40));
                match (call.is_test, call.month.cmp(&books.test_spent.0)) {
                    (false, _) => books.spent += used as i64 * 40,
                    (true, std::cmp::Ordering::Greater) => {
                        books.test_spent = (call.month, used as i64)
                    }
                    (true, std::cmp::Ordering::Equal) => books.test_spent.1 += used as i64,
                    (true, std::cmp::Ordering::Less) => {}
                }
            }
        }
        self.wait_for_settlements().await;
    }

    async fn wait_for_settlements(&self) {
        let planned: usize = self.customers.iter().map(|customer| customer.planned.len()).sum();
        while self.gate.settler.unsettled_calls() > self.running.len() + planned {
            tokio::task::yield_now().await;
        }
    }

    async fn begin_planned_call(&mut self, customer: usize) {
        let key = &self.customers[customer].keys[0];
        let caller = self.gate.accounts.authenticate(key).await.unwrap().unwrap();
        let tariff = Tariff::input_only(Usd(1_000_000));
        let most = Counts::of_input(1_000);
        let price = Price {
            model: "planned".into(),
            policy: Policy::Engine,
            units: 1,
            tariff,
            most,
            metering: super::Metering::Usual,
        };
        let (standing, admitted) = admission::admit(&self.gate, &caller, price).await.unwrap();
        let has_room =
            |budget| matches!(self.budget(customer, budget), (left, held) if left > held);
        let is_within_budgets = caller.budgets().into_iter().flatten().all(has_room);
        let books = &mut self.customers[customer];
        assert_eq!(admitted.is_ok(), is_within_budgets && books.planned.len() < 4);
        if let Ok(ticket) = admitted {
            assert_eq!(ticket.is_queued, books.planned.len() >= 2);
            let (admitted_at, budgets) = (self.gate.accounts.now(), caller.budgets());
            books.planned.push(Planned { ticket, standing, admitted_at, budgets });
        }
    }

    /// A call with a place sends a token if the pace allows it, and then hangs up or completes.
    async fn end_planned_call(&mut self, customer: usize) {
        let index = self.random.random_range(0..4);
        let now_ms = self.now_ms.load(Ordering::SeqCst);
        let books = &mut self.customers[customer];
        if index >= books.planned.len() {
            return;
        }
        let Planned { ticket, mut standing, admitted_at, .. } = books.planned.remove(index);
        if index < 2 {
            let mut ticket =
                admission::take_place(&self.gate, ticket, &mut standing).await.unwrap();
            let input = self.random.random_range(500..900);
            let cached = self.random.random_range(0..500);
            let output = u64::from(books.paced_at(now_ms) <= 24_000);
            ticket.pace(output).await.unwrap();
            ticket.owed = Counts { input, cached, output, ..Counts::default() };
            books.listed.push((admitted_at, false, input as i64));
            books.paced =
                (books.paced_at(now_ms) + (output * 1_000 + (input - cached) * 330) as i64, now_ms);
            if self.random.random() {
                ticket.complete_stream().await.unwrap();
            }
        } else {
            drop(ticket);
        }
        self.wait_for_settlements().await;
    }

    fn new_reference(&mut self) -> String {
        self.references += 1;
        self.references.to_string()
    }

    async fn pay(&mut self, customer: usize) {
        let reference = self.new_reference();
        let amount = self.random.random_range(1..150_000);
        let books = &mut self.customers[customer];
        if books.payments.is_empty() || self.random.random_bool(0.7) {
            books.bought += amount;
            books.payments.push((reference, amount, amount));
        }
        let (reference, amount, _) = books.payments.last().unwrap().clone();
        let (amount, kind) = (Usd(amount), PaymentKind::Credit);
        let payment = NewPayment { reference, amount, kind, paid_at: None, plan: None };
        self.gate.accounts.pay("test", id(customer), &payment).await.unwrap();
    }

    async fn refund(&mut self, customer: usize) {
        let own_reference = self.new_reference();
        let books = &mut self.customers[customer];
        let index = self.random.random_range(0..=books.payments.len());
        let Some((reference, _, left)) = books.payments.get_mut(index) else { return };
        let amount = self.random.random_range(1..100_000);
        let part = (amount < *left)
            .then_some(PartialRefund { reference: own_reference, amount: Usd(amount) });
        for _ in 0..2 {
            self.gate.accounts.refund("test", reference, part.as_ref()).await.unwrap();
        }
        books.bought -= amount.min(*left);
        *left -= amount.min(*left);
    }

    /// Running calls vanish unsettled, as they do when the process is killed.
    async fn crash(&mut self) {
        self.running.drain(..).for_each(std::mem::forget);
        for customer in &mut self.customers {
            customer.planned.drain(..).for_each(std::mem::forget);
            customer.paced = (0, 0);
        }
        self.gate.accounts.close().await;
        self.gate = open_gate(&self.folder, &self.now_ms).await;
    }

    /// Once the processor answers again, the reconciliation brings whatever was lost.
    async fn settle_cards(&self) {
        self.cards.mend_the_network();
        for _ in 0..4 {
            self.now_ms.fetch_add(3_600_000, Ordering::SeqCst);
            self.cards.tend(&self.gate).await;
        }
        self.cards.check_that_the_cards_paid_what_was_credited(&self.gate.accounts).await;
    }

    async fn check(&self) {
        let accounts = &self.gate.accounts;
        for (customer, books) in self.customers.iter().enumerate() {
            let stored = accounts.organization(id(customer)).await.unwrap();
            let entries = accounts
                .ledger(id(customer), PageRequest { after: None, limit: Some(1_000) })
                .await
                .unwrap();
            let from = jiff::civil::Date::MIN;
            let to = jiff::civil::Date::MAX;
            let query =
                UsageQuery { organization: Some(id(customer)), from, to, group_by: Vec::new() };
            let spent = accounts.usage(&query).await.unwrap().0.usage.cost.0;
            assert_eq!((books.bought, books.spent), (spent + stored.balance().0, spent));
            assert_eq!(
                entries.items.iter().map(|entry| entry.amount.0).sum::<i64>(),
                stored.balance().0
            );
            let test_left = stored.test_tokens_left(accounts.rules(), accounts.now());
            assert_eq!(test_left as i64, self.pool(customer, true).0.max(0));
            self.check_spending(customer).await;
            let scope = Scope(id(customer).0 as u64);
            let credit = self.gate.limits.read_pool(scope, pools::CREDIT).await.unwrap();
            assert_eq!(credit.held, self.pool(customer, false).1);
            let plan = self.gate.limits.read_plan(Scope(id(customer).0 as u64)).await.unwrap();
            let running_calls = books.planned.len().min(2);
            assert_eq!(
                (plan.running_calls, plan.queued_calls),
                (running_calls, books.planned.len() - running_calls)
            );
            let overdrawn = (books.paced_at(self.now_ms.load(Ordering::SeqCst)) - 25_000).max(0);
            assert_eq!(plan.debt_tokens, (overdrawn as u64).div_ceil(1_000));
        }
    }
}

#[tokio::test]
async fn bought_equals_spent_plus_left_after_every_step() {
    let seeds = std::env::var("WEIRGATE_SEEDS").unwrap_or("0..6".to_owned());
    let (first, end) = seeds.split_once("..").expect("WEIRGATE_SEEDS is a range such as 17..18");
    let (mut card_charges, mut budget_refusals) = (0, 0);
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        println!("seed {seed}");
        let mut world = World::new(seed).await;
        for _ in 0..STEPS {
            world.step().await;
            world.check().await;
        }
        world.running.clear();
        world.customers.iter_mut().for_each(|customer| customer.planned.clear());
        world.gate.settler.idle().await;
        world.check().await;
        world.settle_cards().await;
        budget_refusals += world.budget_refusals;
        card_charges += world.cards.check_that_no_card_is_charged_twice();
        for (customer, pool) in
            [1, 2].into_iter().flat_map(|it| [(it, pools::CREDIT), (it, pools::TEST_ALLOWANCE)])
        {
            assert_eq!(world.gate.limits.read_pool(Scope(customer), pool).await.unwrap().held, 0);
        }
    }
    println!("saved cards were charged {card_charges} times");
    assert!(card_charges > 0 && budget_refusals > 0);
}
