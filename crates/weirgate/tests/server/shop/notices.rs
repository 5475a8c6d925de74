//! Each notice is sent once, to the organization's members and to the operator.

use std::time::Duration;

use serde_json::{Value, json};
use weirgate_shop::sign;

use super::{Shop, text};
use crate::harness::ENGINE_KEY;

#[tokio::test]
async fn low_and_spent_credit_are_told_once_for_each_payment_and_only_to_their_own() {
    let shop = Shop::open().await;
    let (customer, key) = shop.customer().await;
    shop.server.organization(json!({})).await;
    shop.server.admin("POST /orgs/org_2/members", json!({ "email": "bo@example.com" })).await.ok();
    shop.tend().await;
    shop.mails();
    for reference in ["first", "second"] {
        shop.server.pay("/orgs/org_1", reference, "10", "credit").await.ok();
        for (calls, subject, banner) in
            [(3, "credit is low", "Credit is low"), (2, "credit is spent", "No credit is left")]
        {
            for _ in 0..calls {
                shop.server.ask(&key).await.ok();
            }
            shop.tend().await;
            shop.tend().await;
            let mails = shop.mails();
            assert!(
                matches!(&mails[..], [mail] if mail.head.contains(subject) && mail.recipients == ["ida@example.com"]),
                "{mails:?}"
            );
            assert!(text(&customer.send("GET /orgs/org_1/usage", "").await).contains(banner));
        }
    }
    assert_eq!(shop.outside.lock().webhooks.len(), 4);
}

#[tokio::test]
async fn a_webhook_is_signed_and_tried_again_until_it_is_taken() {
    let shop = Shop::open().await;
    shop.server.organization(json!({ "plan": "api-small", "plan_until": "2027-03-12" })).await;
    shop.outside.lock().is_receiver_down = true;
    shop.tend().await;
    shop.outside.lock().is_receiver_down = false;
    shop.after(Duration::from_mins(2)).await;
    let now = shop.server.app.accounts.now();
    shop.after(Duration::from_hours(2)).await;
    let webhooks = shop.outside.lock().webhooks.clone();
    let [(body, signature)] = &webhooks[..] else { panic!("{webhooks:?}") };
    assert_eq!(*signature, sign(ENGINE_KEY, body.as_bytes(), now));
    let notice: Value = serde_json::from_str(body).unwrap();
    assert_eq!(
        (&notice["type"], &notice["organization_id"]),
        (&json!("plan_lapsing"), &json!("org_1"))
    );
}

#[tokio::test]
async fn a_budget_is_told_at_80_and_100_percent_once_in_each_period() {
    let shop = Shop::open().await;
    let (_, key) = shop.customer().await;
    let settings =
        json!({ "unmetered": true, "tier_override": 1, "budget_usd": "5", "budget_period": "day" });
    shop.server.admin("PATCH /orgs/org_1", settings).await.ok();
    for _ in 0..2 {
        for expected in [&[][..], &["At least 80%"], &["is spent, so"]] {
            shop.server.ask(&key).await.ok();
            shop.tend().await;
            shop.tend().await;
            let mails = shop.mails();
            assert_eq!(mails.len(), expected.len(), "{mails:?}");
            assert!(mails.iter().zip(expected).all(|(mail, words)| mail.body.contains(words)));
        }
        shop.after(Duration::from_hours(24)).await;
    }
}
