//! The card processor's part. Its events are lost, repeated and reordered, its answers go missing,
//! and nodes die in the middle of their calls to it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use serde_json::{Value, json};
use tokio::sync::Notify;
use weirgate_accounts::*;
use weirgate_engines::Counts;
use weirgate_shop::{Exchange, Order, PriceList, Till, Transport, sign};

use super::fake_stripe::{AUTHENTICATING_CARD, DECLINING_CARD, FakeStripe, GOOD_CARD};
use crate::{Gate, Metering, Policy, Price, Tariff, admission};

const SECRET: &str = "whsec_simulated";
const TOP_UP: TopUp =
    TopUp { threshold: Usd::dollars(4), amount: Usd::dollars(5), monthly_most: Usd::dollars(20) };

struct Processor {
    stripe: FakeStripe,
    random: StdRng,
    fault_probability: f64,
}

/// One node's line to the processor.
struct Line {
    processor: Arc<Mutex<Processor>>,
    death: Arc<Notify>,
}

#[async_trait::async_trait]
impl Transport for Line {
    async fn send(&self, exchange: Exchange) -> Result<(u16, Value), String> {
        let (reply, is_fatal) = {
            let Processor { stripe, random, fault_probability } = &mut *self.processor.lock();
            let is_faulty = random.random_bool(*fault_probability);
            let form =
                exchange.form.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
            let arrives = !is_faulty || random.random_bool(0.7);
            let reply = arrives
                .then(|| stripe.answer(&exchange.path, &form, exchange.idempotency_key.as_deref()));
            (reply.filter(|_| !is_faulty), is_faulty && random.random())
        };
        if is_fatal {
            self.death.notify_one();
            std::future::pending::<()>().await;
        }
        reply.ok_or("the connection broke".to_owned())
    }
}

pub struct Cards {
    processor: Arc<Mutex<Processor>>,
    /// Each organization with its production key.
    customers: Vec<(OrganizationId, String)>,
    prices: PriceList,
}

impl Cards {
    pub async fn new(gate: &Gate, seed: u64) -> Self {
        let mut customers = Vec::new();
        for _ in 0..2 {
            let settings = OrganizationSettings::named("by card");
            let id = gate.accounts.create_organization("test", &settings).await.unwrap().id;
            let settings = KeySettings::default();
            let made = gate.accounts.create_key("test", id, KeyKind::Production, &settings).await;
            customers.push((id, made.unwrap().1.reveal().to_owned()));
        }
        let plans = [("api-small", 20), ("api-large", 70), (SAIL_PLAN, 30)];
        let plans = plans.map(|(name, price)| (name.to_owned(), Some(Usd::dollars(price)))).into();
        let random = StdRng::seed_from_u64(seed);
        let processor = Processor { stripe: FakeStripe::default(), random, fault_probability: 0.0 };
        let prices = PriceList { bundles: vec![Usd::dollars(10)], plans };
        let cards = Self { processor: Arc::new(processor.into()), customers, prices };
        cards.tend(gate).await;
        cards.processor.lock().fault_probability = 0.2;
        cards
    }

    /// `None` if the node dies first.
    async fn on_a_node<T>(&self, gate: &Gate, work: impl AsyncFnOnce(&Till) -> T) -> Option<T> {
        self.processor.lock().stripe.now_second = gate.accounts.now().as_second();
        let death = Arc::new(Notify::new());
        let line = Line { processor: Arc::clone(&self.processor), death: Arc::clone(&death) };
        let till =
            Till::new(Arc::clone(&gate.accounts), line, SECRET.to_owned(), Duration::from_mins(5));
        tokio::select! {
            biased;
            done = work(&till) => Some(done),
            () = death.notified() => None,
        }
    }

    /// On two nodes at once.
    pub async fn tend(&self, gate: &Gate) {
        let node = || self.on_a_node(gate, async |till| till.tend(&self.prices).await);
        tokio::join!(node(), node());
    }

    pub async fn step(&self, gate: &Arc<Gate>, random: &mut StdRng) {
        let (id, key) = self.customers.choose(random).unwrap();
        let plan = *["api-small", "api-large", SAIL_PLAN].choose(random).unwrap();
        let accounts = &gate.accounts;
        match random.random_range(0..100) {
            0..10 => {
                self.buy(
                    gate,
                    *id,
                    Order::Bundle { amount: Usd::dollars(10), saves_card: true },
                    random,
                )
                .await
            }
            10..14 => self.buy(gate, *id, Order::Plan(plan), random).await,
            14..16 => self.buy(gate, *id, Order::Card, random).await,
            16..26 => drop(
                accounts.set_top_up("test", *id, random.random_bool(0.9).then_some(TOP_UP)).await,
            ),
            26..28 => drop(
                accounts.change_plan("test", *id, (plan, self.prices.of_plan(plan).unwrap())).await,
            ),
            28..34 => self.claim(random),
            34..54 => spend(gate, key, random.random_range(1..8)).await,
            54..76 => self.deliver(gate, random).await,
            _ => self.tend(gate).await,
        }
    }

    async fn buy(&self, gate: &Gate, id: OrganizationId, order: Order<'_>, random: &mut StdRng) {
        let organization = gate.accounts.organization(id).await.unwrap();
        let opening = self.on_a_node(gate, async |till| {
            till.checkout(&organization, order, &self.prices, "").await
        });
        if let Some(Ok(url)) = opening.await {
            let cards =
                [GOOD_CARD, GOOD_CARD, GOOD_CARD, GOOD_CARD, DECLINING_CARD, AUTHENTICATING_CARD];
            let (card, tax_cents) = (cards.choose(random).unwrap(), random.random_range(0..2) * 83);
            self.processor.lock().stripe.pay(url.rsplit('/').next().unwrap(), card, tax_cents);
            self.deliver(gate, random).await;
        }
    }

    fn claim(&self, random: &mut StdRng) {
        let stripe = &mut self.processor.lock().stripe;
        let mut open = [stripe.paid_intents(), stripe.all("re_"), stripe.all("dp_")].concat();
        open.retain(|it| it["status"] == "succeeded" || it["status"] == "needs_response");
        let Some(id) = open.choose(random).and_then(|it| it["id"].as_str()) else { return };
        match &id[..2] {
            "re" => stripe.conclude(id, "failed"),
            "dp" => stripe.conclude(id, if random.random() { "won" } else { "lost" }),
            _ if random.random_bool(0.3) => drop(stripe.dispute(id)),
            _ => drop(stripe.refund(id, random.random_bool(0.7).then_some(137), json!({}))),
        }
    }

    /// Any of the last few events, whether or not it has come before.
    async fn deliver(&self, gate: &Gate, random: &mut StdRng) {
        let events = self.processor.lock().stripe.events.clone();
        let Some(event) = events[events.len().saturating_sub(4)..].choose(random) else { return };
        let body = event.to_string();
        let signature = sign(SECRET, body.as_bytes(), gate.accounts.now());
        self.on_a_node(gate, async |till| {
            till.take_webhook(body.as_bytes(), &signature, &self.prices).await
        })
        .await;
    }

    pub fn mend_the_network(&self) {
        self.processor.lock().fault_probability = 0.0;
    }

    /// Returns how many charges of saved cards there have been.
    pub fn check_that_no_card_is_charged_twice(&self) -> usize {
        let paid = self.processor.lock().stripe.paid_intents();
        let keys: Vec<_> =
            paid.iter().filter_map(|it| it["metadata"]["weirgate_charge"].as_str()).collect();
        assert_eq!(keys.iter().collect::<HashSet<_>>().len(), keys.len(), "{keys:?}");
        keys.len()
    }

    pub async fn check_that_the_cards_paid_what_was_credited(&self, accounts: &Accounts) {
        for (id, _) in &self.customers {
            let mut expected = Vec::new();
            for intent in self.processor.lock().stripe.paid_intents() {
                expected.extend((intent["organization"] == id.to_string()).then_some(intent));
            }
            let mut payments = accounts.newest_payments(*id).await.unwrap();
            payments.sort_by(|a, b| a.reference.cmp(&b.reference));
            assert_eq!(payments.len(), expected.len());
            let mut credit = 0;
            for (payment, intent) in payments.iter().zip(&expected) {
                let [gross, tax] = ["amount", "tax"].map(|name| intent[name].as_i64().unwrap());
                let taken = gross - self.processor.lock().stripe.kept_cents(&payment.reference);
                let net = (gross - tax) * 10_000_000;
                assert_eq!(
                    (intent["id"].as_str().unwrap(), net),
                    (&*payment.reference, payment.amount.0)
                );
                assert_eq!(payment.refunded.0, net * taken / gross, "{payment:?}");
                credit +=
                    if payment.kind == PaymentKind::Credit { net - payment.refunded.0 } else { 0 };
            }
            let stored = accounts.organization(*id).await.unwrap();
            let entries = accounts
                .ledger(*id, PageRequest { after: None, limit: Some(1_000) })
                .await
                .unwrap();
            assert_eq!(stored.funded.0, credit);
            assert_eq!(entries.items.iter().map(|it| it.amount.0).sum::<i64>(), stored.balance().0);
        }
    }
}

async fn spend(gate: &Arc<Gate>, key: &str, dollars: u64) {
    let caller = gate.accounts.authenticate(key).await.unwrap().unwrap();
    let price = Price {
        model: "dear".into(),
        policy: Policy::Builtin,
        units: 1,
        tariff: Tariff::input_only(Usd::dollars(1_000_000)),
        most: Counts::of_input(dollars),
        metering: Metering::Usual,
    };
    if let Ok(ticket) = admission::admit(gate, &caller, price).await.unwrap().1 {
        ticket.complete(Counts::of_input(dollars)).await.unwrap();
    }
}
