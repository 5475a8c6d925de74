//! Buying, renewing, changing and losing a plan. The clock starts on 10 March.

use serde_json::{Value, json};

use super::fake_stripe::{DECLINING_CARD, GOOD_CARD};
use super::{Shop, text};
use crate::harness::{DAY, Reply};

const PLAN: &str = "POST /orgs/org_1/billing/plan";

impl Shop {
    /// The plan in force, and the day of its end.
    async fn plan(&self) -> String {
        let organization = self.server.get("/orgs/org_1").await;
        format!(
            "{} {:.10}",
            organization["plan"].as_str().unwrap(),
            organization["plan_until"].as_str().unwrap()
        )
    }

    /// An admitted call finds the engine down.
    pub(super) async fn chat(&self, key: &str) -> Reply {
        let body = json!({ "model": "smol", "messages": [{ "role": "user", "content": "Hi" }] });
        self.server.call(key, "POST /v1/chat/completions", body.to_string()).await
    }
}

#[tokio::test]
async fn a_plan_is_bought_extended_renewed_and_cancelled_and_then_says_that_it_lapsed() {
    let shop = Shop::open().await;
    let (customer, key) = shop.customer().await;
    shop.buy(&customer, "plan=api-small", GOOD_CARD).await;
    assert_eq!(
        (shop.plan().await, shop.balance().await),
        ("api-small 2027-04-10".into(), json!("0.00"))
    );
    assert_eq!(shop.server.get("/payments").await["data"][0]["kind"], "plan");
    assert_eq!(shop.chat(&key).await.status, 503);
    assert!(!text(&customer.send("GET /orgs/org_1/keys", "").await).contains("notice warn"));
    shop.buy(&customer, "plan=api-small", GOOD_CARD).await;
    for (days, plan, payments) in [
        (59, "api-small 2027-05-10", 2),
        (1, "api-small 2027-06-10", 3),
        (1, "api-small 2027-06-10", 3),
    ] {
        shop.after(days * DAY).await;
        assert_eq!(
            (shop.plan().await.as_str(), shop.stripe().paid_intents().len()),
            (plan, payments)
        );
    }
    assert!(shop.mails().is_empty());

    let customer = crate::console::Browser::of_customer(&shop.server, "/orgs/org_1").await;
    assert_eq!(customer.send(PLAN, "cancel=api-small").await.status, 303);
    for days in [29, 1, 2] {
        shop.after(days * DAY).await;
    }
    assert!(
        matches!(&shop.mails()[..], [mail] if mail.body.contains("api-small ends on 2027-06-10"))
    );
    shop.server.admin("POST /orgs/org_1/billing/refresh", Value::Null).await.ok();
    let refused = shop.chat(&key).await;
    assert_eq!(
        (refused.error(), shop.stripe().paid_intents().len()),
        ((429, "insufficient_quota"), 3)
    );
    assert!(refused.message().starts_with("The plan api-small ended at 2027-06-10"), "{refused:?}");
}

#[tokio::test]
async fn a_change_converts_the_time_left_by_price_and_a_refund_still_ends_it() {
    let shop = Shop::open().await;
    let (customer, _) = shop.customer().await;
    assert_eq!(customer.send(PLAN, "change=api-medium").await.status, 409);
    let intent = shop.buy(&customer, "plan=api-small", GOOD_CARD).await;
    shop.after(DAY).await;
    for (plan, expected) in [
        ("api-medium", "api-medium 2027-03-21"),
        ("api-small", "api-small 2027-04-10"),
        ("api-medium", "api-medium 2027-03-21"),
    ] {
        assert_eq!(customer.send(PLAN, &format!("change={plan}")).await.status, 303);
        assert_eq!(shop.plan().await, expected);
    }
    assert_eq!(customer.send(PLAN, "change=api-large").await.status, 409);

    let dispute = shop.stripe().dispute(&intent);
    shop.deliver().await;
    shop.after(DAY).await;
    assert_eq!(
        (shop.plan().await.as_str(), shop.stripe().paid_intents().len()),
        ("pay-as-you-go 2027-03-11", 1)
    );
    shop.stripe().conclude(&dispute, "won");
    shop.deliver().await;
    assert_eq!(shop.plan().await, "api-medium 2027-03-22");
    shop.server.admin(&format!("POST /payments/{intent}/refund"), Value::Null).await.ok();
    assert_eq!(shop.plan().await, "pay-as-you-go 2027-03-12");
}

#[tokio::test]
async fn sail_is_bought_beside_a_plan_and_lapses_when_its_renewal_is_declined() {
    let shop = Shop::open().await;
    let (customer, _) = shop.customer().await;
    shop.server.admin("PATCH /orgs/org_1", json!({ "plan": "api-large" })).await.ok();
    let refused = customer.send("POST /orgs/org_1/billing/checkout", "plan=api-small").await;
    assert!(refused.status == 409 && text(&refused).contains("only they can change it"));
    shop.buy(&customer, "plan=sail", DECLINING_CARD).await;
    let key = shop.server.key("/orgs/org_1", "sail").await;
    assert_eq!(shop.chat(&key).await.status, 503);
    for days in [30, 0, 1] {
        shop.after(days * DAY + DAY / 24).await;
    }
    let mails = shop.mails();
    assert!(
        mails.len() == 2 && mails.iter().any(|it| it.body.contains("The renewal of sail is off")),
        "{mails:?}"
    );
    assert!(shop.chat(&key).await.message().starts_with("The plan sail ended"));
    let organization = shop.server.get("/orgs/org_1").await;
    assert_eq!(
        (&organization["sail"], &organization["plan"]),
        (&json!(false), &json!("api-large"))
    );
}

#[tokio::test]
async fn a_payments_token_records_payments_and_plans_and_does_nothing_else() {
    let shop = Shop::open().await;
    shop.server.organization(json!({})).await;
    let token = shop
        .server
        .admin("POST /tokens", json!({ "name": "till", "scope": "payments" }))
        .await
        .ok();
    let call = async |line: &str, body: Value| {
        shop.server.call(token["token"].as_str().unwrap(), line, body.to_string()).await.status
    };
    let payment = json!({ "reference": "a/b", "amount_usd": "20", "plan": "api-small" });
    for _ in 0..2 {
        assert_eq!(call("POST /admin/v1/orgs/org_1/payments", payment.clone()).await, 200);
        assert_eq!(shop.plan().await, "api-small 2027-04-10");
    }
    for line in
        ["POST /payments/a%2Fb/refund", "GET /payments", "GET /orgs/org_1/statements/2027-03"]
    {
        assert_eq!(call(&line.replace(' ', " /admin/v1"), json!({})).await, 200, "{line}");
    }
    assert_eq!(shop.plan().await, "pay-as-you-go 2027-03-10");
    for line in [
        "POST /orgs/org_1/keys", "PATCH /orgs/org_1", "POST /orgs/org_1/links", "POST /tokens",
        "GET /audit",
    ] {
        assert_eq!(call(&line.replace(' ', " /admin/v1"), json!({})).await, 403, "{line}");
    }
    assert_eq!(call("GET /metrics", json!({})).await, 403);
}
