//! Bundles, refunds, disputes and top-ups.

use std::time::Duration;

use serde_json::{Value, json};
use weirgate_shop::sign;

use super::fake_stripe::{AUTHENTICATING_CARD, DECLINING_CARD, GOOD_CARD};
use super::{Shop, text};
use crate::console::Browser;
use crate::harness::{DAY, ENGINE_KEY};

const SAVING: &str = "bundle=10.00&saves_card=on";
const TOP_UP: &str = "POST /orgs/org_1/billing/top-up";
const BILLING: &str = "GET /orgs/org_1/billing";

impl Shop {
    fn pay_link(&self, named: Option<&str>, cents: i64, currency: &str, tax_cents: i64) -> String {
        let mut stripe = self.stripe();
        let session = stripe.open_link(named, cents, currency);
        stripe.pay(&session, GOOD_CARD, tax_cents)
    }

    async fn ask_times(&self, key: &str, times: usize) {
        for _ in 0..times {
            self.server.ask(key).await.ok();
        }
    }
}

#[tokio::test]
async fn a_webhook_needs_a_fresh_signature_and_credits_once_less_tax() {
    let shop = Shop::open().await;
    let (_, key) = shop.customer().await;
    let intent = shop.pay_link(Some("org_1"), 1_000, "usd", 190);
    let (body, now) = (shop.stripe().events[1].to_string(), shop.server.app.accounts.now());
    let stale = now - Duration::from_secs(301);
    for signature in [
        String::new(),
        sign("other", body.as_bytes(), now),
        sign(ENGINE_KEY, body.as_bytes(), stale),
    ] {
        assert_eq!(
            shop.signed_webhook(body.clone(), &signature).await.error(),
            (400, "invalid_request")
        );
    }
    assert_eq!(shop.server.ask(&key).await.status, 403);

    tokio::join!(shop.deliver(), shop.deliver());
    let payments = shop.server.get("/orgs/org_1/payments").await["data"].take();
    assert_eq!(
        (payments.as_array().unwrap().len(), &payments[0]["reference"]),
        (1, &json!(intent))
    );
    assert_eq!(shop.balance().await, "10.00");
    shop.server.ask(&key).await.ok();
}

#[tokio::test]
async fn a_payer_who_comes_back_is_credited_at_once_and_one_who_does_not_by_the_reconciliation() {
    let shop = Shop::open().await;
    let (customer, _) = shop.customer().await;
    let session = shop.checkout(&customer, "bundle=10.00").await;
    let back = format!("{BILLING}?checkout={session}");
    assert!(
        customer.send(&back, "").await.header("set-cookie").unwrap().contains("PaymentPending")
    );
    shop.stripe().pay(&session, GOOD_CARD, 0);
    assert!(customer.send(&back, "").await.header("set-cookie").unwrap().contains("=Paid"));
    assert_eq!(shop.balance().await, "10.00");

    (0..9).for_each(|_| drop(shop.pay_link(Some("org_1"), 500, "usd", 0)));
    shop.outside.lock().is_stripe_down = true;
    shop.after(DAY).await;
    let refused = customer.send("POST /orgs/org_1/billing/checkout", "bundle=10.00").await;
    assert!(refused.status == 503 && text(&refused).contains("cannot be reached"));
    shop.outside.lock().is_stripe_down = false;
    shop.after(DAY).await;
    assert_eq!(shop.balance().await, "55.00");
    assert_eq!(customer.send("POST /orgs/org_1/billing/checkout", "bundle=0.50").await.status, 409);
}

#[tokio::test]
async fn refunds_and_disputes_take_credit_back_in_any_order_and_a_win_restores_it() {
    let shop = Shop::open().await;
    let (customer, key) = shop.customer().await;
    let intent = shop.pay_link(Some("org_1"), 2_000, "usd", 500);
    let refund = shop.stripe().refund(&intent, Some(500), json!({})).unwrap();
    shop.deliver().await;
    assert_eq!(shop.balance().await, "16.00");
    let dispute = shop.stripe().dispute(&intent);
    shop.deliver().await;
    assert_eq!((shop.balance().await, shop.server.ask(&key).await.status), (json!("0.00"), 403));
    assert!(text(&customer.send(BILLING, "").await).contains("A payment was refunded or disputed"));

    shop.stripe().conclude(&dispute, "won");
    shop.stripe().conclude(refund["id"].as_str().unwrap(), "failed");
    shop.deliver().await;
    assert_eq!(shop.balance().await, "20.00");
    shop.server.ask(&key).await.ok();
}

#[tokio::test]
async fn the_operators_refund_goes_to_the_card_once() {
    let shop = Shop::open().await;
    let (customer, _) = shop.customer().await;
    let intent = shop.buy(&customer, "bundle=10.00", GOOD_CARD).await;
    let line = format!("POST /payments/{intent}/refund");
    for _ in 0..2 {
        shop.server.admin(&line, json!({ "amount_usd": "3", "reference": "sorry" })).await.ok();
        shop.after(2 * DAY).await;
    }
    assert_eq!((shop.balance().await, shop.stripe().kept_cents(&intent)), (json!("7.00"), 700));
    assert_eq!(
        shop.server.admin(&line, json!({ "amount_usd": "8", "reference": "b" })).await.status,
        400
    );
    for _ in 0..2 {
        assert_eq!(shop.server.admin(&line, Value::Null).await.ok()["refunded_usd"], "10.00");
        shop.deliver().await;
    }
    assert_eq!((shop.balance().await, shop.stripe().kept_cents(&intent)), (json!("0.00"), 0));
}

#[tokio::test]
async fn money_for_nobody_is_shown_to_the_operator_who_can_place_it() {
    let shop = Shop::open().await;
    let free = shop.server.organization(json!({ "plan": "free" })).await;
    shop.server.organization(json!({})).await;
    let customer = Browser::of_customer(&shop.server, &free).await;
    assert!(!text(&customer.send(BILLING, "").await).contains("billing/checkout"));
    assert_eq!(
        customer.send("POST /orgs/org_1/billing/checkout", "bundle=10.00").await.status,
        409
    );

    let named = [
        (Some("org_1"), "usd"),
        (Some("org_9"), "usd"),
        (Some("2"), "usd"),
        (None, "usd"),
        (Some("org_2"), "eur"),
    ];
    let intents = named.map(|(named, currency)| shop.pay_link(named, 1_000, currency, 0));
    shop.stripe().refund(&intents[0], Some(400), json!({}));
    shop.stripe().refund(&intents[3], None, json!({}));
    shop.deliver().await;
    shop.tend().await;
    assert_eq!(shop.server.get("/payments").await["data"], json!([]));
    assert_eq!(shop.server.get("/unplaced-payments").await["data"].as_array().unwrap().len(), 4);
    assert_eq!(shop.outside.lock().webhooks.len(), 5);
    let operator = Browser::of_operator(&shop.server).await;
    assert!(text(&operator.send("GET /orgs", "").await).contains("credited to nobody"));

    let place = async |at: usize, more: &str| {
        let form = format!("reference={}&organization_id=org_2{more}", intents[at]);
        operator.send("POST /payments", &form).await.status
    };
    assert_eq!(
        [
            place(0, "").await,
            place(0, "").await,
            place(4, "").await,
            place(4, "&amount_usd=%2411").await
        ],
        [303, 303, 400, 303]
    );
    shop.deliver().await;
    assert_eq!(shop.server.get("/orgs/org_2").await["balance_usd"], "17.00");
}

#[tokio::test]
async fn a_link_that_recurs_or_pays_for_several_months_is_left_to_the_operator() {
    let shop = Shop::open().await;
    shop.customer().await;
    for (count, field, value) in [
        (1, "mode", json!("subscription")),
        (2, "metadata", json!({ "weirgate_plan": "api-small" })),
    ] {
        shop.pay_link(Some("org_1"), 6_000, "usd", 0);
        let events = std::mem::take(&mut shop.stripe().events);
        for mut event in events.into_iter().filter(|it| it["type"] == "checkout.session.completed")
        {
            event["data"]["object"][field] = value.clone();
            shop.webhook(&event).await.ok();
        }
        assert_eq!(
            shop.server.get("/unplaced-payments").await["data"].as_array().unwrap().len(),
            count
        );
    }
    assert_eq!(shop.server.get("/orgs/org_1").await["paid_usd"], "0.00");
}

#[tokio::test]
async fn one_crossing_is_one_charge_up_to_the_months_most() {
    let shop = Shop::open().await;
    let (customer, key) = shop.customer().await;
    let settings = "threshold=%245&amount=6&monthly_most=12";
    assert_eq!(customer.send(TOP_UP, settings).await.status, 409);
    shop.buy(&customer, SAVING, GOOD_CARD).await;
    assert_eq!(customer.send(TOP_UP, settings).await.status, 303);
    for (calls, balance) in [(2, "5.88"), (1, "9.82"), (3, "9.64"), (3, "3.46")] {
        shop.ask_times(&key, calls).await;
        shop.tend().await;
        shop.deliver().await;
        shop.after(Duration::from_hours(1)).await;
        assert_eq!(shop.balance().await, balance);
    }
    assert!(text(&customer.send(BILLING, "").await).contains("would pass its most"));
    assert!(matches!(&shop.mails()[..], [mail] if mail.body.contains("its most of $12.00")));
    shop.after(30 * DAY).await;
    assert_eq!((shop.balance().await, shop.stripe().paid_intents().len()), (json!("9.46"), 4));
}

#[tokio::test]
async fn a_top_up_that_stays_below_the_threshold_is_not_repeated_until_it_is_used() {
    let shop = Shop::open().await;
    let (customer, key) = shop.customer().await;
    shop.buy(&customer, SAVING, GOOD_CARD).await;
    customer.send(TOP_UP, "threshold=50&amount=4&monthly_most=100").await;
    for (calls, balance) in [(0, "14.00"), (0, "14.00"), (1, "11.94"), (1, "13.88")] {
        shop.ask_times(&key, calls).await;
        shop.after(Duration::from_hours(1)).await;
        assert_eq!(shop.balance().await, balance);
    }
}

#[tokio::test]
async fn a_decline_or_a_demand_for_authentication_stops_it_and_tells_the_customer() {
    for (card, words) in
        [(DECLINING_CARD, "Your card was declined"), (AUTHENTICATING_CARD, "Your bank wants you")]
    {
        let shop = Shop::open().await;
        let (customer, _) = shop.customer().await;
        shop.buy(&customer, SAVING, card).await;
        customer.send(TOP_UP, "threshold=20&amount=20&monthly_most=100").await;
        for _ in 0..3 {
            shop.after(DAY).await;
        }
        assert_eq!((shop.balance().await, shop.stripe().all("pi_").len()), (json!("10.00"), 2));
        assert!(matches!(&shop.mails()[..], [mail] if mail.body.contains(words)));
        assert!(text(&customer.send("GET /orgs/org_1/keys", "").await).contains(words));

        shop.buy(&customer, "", GOOD_CARD).await;
        customer.send(TOP_UP, "threshold=20&amount=20&monthly_most=100").await;
        shop.tend().await;
        assert_eq!(shop.balance().await, "30.00");
    }
}

#[tokio::test]
async fn a_card_is_not_charged_after_its_removal_an_outage_or_a_refund() {
    let shop = Shop::open().await;
    let (customer, _) = shop.customer().await;
    let intent = shop.buy(&customer, SAVING, GOOD_CARD).await;
    customer.send(TOP_UP, "threshold=5&amount=10&monthly_most=100").await;
    shop.stripe().refund(&intent, None, json!({}));
    shop.after(DAY).await;
    assert_eq!(shop.balance().await, "0.00");

    shop.outside.lock().is_stripe_down = true;
    customer.send(TOP_UP, "threshold=5&amount=10&monthly_most=100").await;
    shop.tend().await;
    assert_eq!(customer.send("POST /orgs/org_1/billing/card/remove", "").await.status, 303);
    shop.outside.lock().is_stripe_down = false;
    shop.deliver().await;
    shop.after(DAY).await;
    assert_eq!(shop.stripe().paid_intents().len(), 1);
    assert!(!text(&customer.send(BILLING, "").await).contains("ending in"));
}

#[tokio::test]
async fn no_checkout_or_card_reaches_another_organization() {
    let shop = Shop::open().await;
    let (customer, _) = shop.customer().await;
    let other = shop.server.organization(json!({})).await;
    let stranger = Browser::of_customer(&shop.server, &other).await;
    let session = shop.checkout(&customer, SAVING).await;
    let back = format!("GET /orgs/org_2/billing?checkout={session}");
    assert_eq!(stranger.send(&back, "").await.status, 404);
    assert_eq!(
        stranger.send("GET /orgs/org_2/billing?checkout=../customers", "").await.status,
        400
    );

    // The payer of a link chooses whom it names.
    stranger.send("POST /orgs/org_2/billing/checkout", "").await;
    shop.stripe().objects.get_mut(&session).unwrap()["client_reference_id"] = "org_2".into();
    shop.stripe().pay(&session, GOOD_CARD, 0);
    shop.deliver().await;
    assert_eq!(shop.server.get(&other).await["balance_usd"], "10.00");
    assert!(!text(&stranger.send("GET /orgs/org_2/billing", "").await).contains("ending in"));
}
