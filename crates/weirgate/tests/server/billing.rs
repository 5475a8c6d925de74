//! Credits, the test allowance and tiers, on a fake clock.

use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::{Value, json};
use weirgate_accounts::{Outcome, PageRequest, Usage};

use crate::harness::{DAY, Server, eventually};

const MILLISECOND: Duration = Duration::from_millis(1);
/// 206 tokens at $0.04 a million.
const ONE_CALL: &str = "0.00000824";

async fn refreshed(server: &Server, organization: &str) -> Value {
    server.admin(&format!("POST {organization}/billing/refresh"), Value::Null).await.ok()
}

async fn with_credit(server: &Server, amount: &str) -> (String, String) {
    let organization = server.organization(json!({ "tier_override": 1 })).await;
    server.pay(&organization, &organization, amount, "grant").await.ok();
    let key = server.key(&organization, "production").await;
    (organization, key)
}

#[tokio::test]
async fn each_kind_of_key_spends_only_its_own_pool() {
    let server = Server::start("").await;
    let organization = server.organization(json!({})).await;
    let (production, test) =
        (server.key(&organization, "production").await, server.key(&organization, "test").await);
    let refused = server.ask(&production).await;
    assert_eq!(refused.error(), (403, "production_access_disabled"));
    assert_eq!(refused.number("x-ratelimit-remaining-requests"), 1_000);

    server.pay(&organization, "first", "10", "credit").await.ok();
    server.ask(&production).await.ok();
    server.ask(&test).await.ok();
    server.ask(&test).await.ok();
    let account = server.call(&test, "GET /v1/account", "").await.ok();
    assert_eq!(
        (&account["balance_usd"], &account["test_tokens_left"]),
        (&json!("9.99999176"), &json!(125_000_000 - 412))
    );
    let totals = &account["usage"]["totals"];
    assert_eq!(
        (&totals["requests"], &totals["input_tokens"], &totals["cost_usd"]),
        (&json!(3), &json!(618), &json!(ONE_CALL))
    );
}

#[tokio::test]
async fn the_last_call_may_overdraw_and_then_the_quota_is_spent() {
    let server = Server::start("").await;
    let (organization, key) = with_credit(&server, "0.000000001").await;
    server.ask(&key).await.ok();
    assert_eq!(server.get(&organization).await["balance_usd"], "-0.000008239");
    let refused = server.ask(&key).await;
    assert_eq!(refused.error(), (429, "insufficient_quota"));
    assert_eq!(
        (refused.header("retry-after"), refused.header("x-should-retry")),
        (None, Some("false"))
    );
    assert_eq!(refused.number("x-ratelimit-remaining-requests"), 999);
    server.pay(&organization, "more", "1", "credit").await.ok();
    server.ask(&key).await.ok();
}

#[tokio::test]
async fn concurrent_calls_cannot_spend_the_same_credit() {
    let server = Server::start("").await;
    let (organization, key) = with_credit(&server, ONE_CALL).await;
    server.networks.allow(Some(0));
    let running = server.spawn_ask(&key);
    server.networks.wait_for_calls(1).await;
    let second = server.ask(&key).await;
    assert_eq!((second.error(), second.number("retry-after")), ((429, "rate_limit_exceeded"), 1));
    server.networks.allow(None);
    running.await.unwrap().ok();
    assert_eq!(server.ask(&key).await.error(), (429, "insufficient_quota"));
    assert_eq!(server.get(&organization).await["balance_usd"], "0.00");
}

#[tokio::test]
async fn a_failed_or_abandoned_call_costs_its_unit_and_no_money() {
    let server = Server::start("").await;
    let (organization, key) = with_credit(&server, ONE_CALL).await;
    server.networks.allow(Some(0));
    let abandoned = server.spawn_ask(&key);
    server.networks.wait_for_calls(1).await;
    abandoned.abort();
    server.app.settled().await;
    server.networks.allow(None);
    server.networks.fails.store(true, Ordering::SeqCst);
    assert_eq!(server.ask(&key).await.status, 502);
    server.networks.fails.store(false, Ordering::SeqCst);

    assert_eq!(server.get(&organization).await["balance_usd"], ONE_CALL);
    let served = server.ask(&key).await;
    assert_eq!(
        (served.status, served.number("x-ratelimit-remaining-tokens")),
        (200, 1_000_000 - 3 * 206)
    );
    let calls = server.get(&format!("{organization}/calls")).await;
    assert_eq!(
        [0, 1, 2].map(|index| &calls["data"][index]["outcome"]),
        ["completed", "failed", "abandoned"]
    );
}

#[tokio::test]
async fn the_test_allowance_renews_on_the_first_without_carry_over() {
    let server = Server::start("billing.test_tokens_per_month = 300").await;
    let organization = server.organization(json!({})).await;
    let key = server.key(&organization, "test").await;
    server.pay(&organization, "credits do not help", "10", "credit").await.ok();
    server.ask(&key).await.ok();
    server.ask(&key).await.ok();
    server.advance(22 * DAY - MILLISECOND);
    assert_eq!(server.ask(&key).await.error(), (429, "insufficient_quota"));
    server.advance(MILLISECOND);
    assert_eq!(server.get(&organization).await["test_tokens_left"], 300);
    server.ask(&key).await.ok();
    assert_eq!(server.get(&organization).await["test_tokens_left"], 94);
    server.advance(30 * DAY);
    assert_eq!(server.get(&organization).await["test_tokens_left"], 300);
}

#[tokio::test]
async fn a_tier_needs_both_its_spend_and_its_time() {
    for (tier, just_below, days) in
        [(2, "49.999999999", 14), (3, "249.999999999", 21), (4, "499.999999999", 30)]
    {
        let server = Server::start("").await;
        let (short, paid_up) =
            (server.organization(json!({})).await, server.organization(json!({})).await);
        server.pay(&short, "a", just_below, "credit").await.ok();
        server.pay(&short, "grants are not spend", "1000", "grant").await.ok();
        server.pay(&paid_up, "b", just_below, "credit").await.ok();
        server.pay(&paid_up, "c", "0.000000001", "plan").await.ok();

        server.advance(days * DAY - MILLISECOND);
        assert_eq!(refreshed(&server, &paid_up).await["tier"], tier - 1);
        server.advance(MILLISECOND);
        assert_eq!(
            server.get(&paid_up).await["tier"],
            tier - 1,
            "only synchronization changes a tier"
        );
        assert_eq!(refreshed(&server, &paid_up).await["tier"], tier);
        assert_eq!(refreshed(&server, &short).await["tier"], tier - 1);
    }
}

#[tokio::test]
async fn access_needs_one_payment_of_ten_dollars_that_stands() {
    let server = Server::start("").await;
    let organization = server.organization(json!({})).await;
    let key = server.key(&organization, "production").await;
    server.pay(&organization, "a", "9.999999999", "credit").await.ok();
    server.pay(&organization, "b", "9", "credit").await.ok();
    assert_eq!(server.ask(&key).await.status, 403);
    server.pay(&organization, "c", "10", "credit").await.ok();
    server.ask(&key).await.ok();
    server
        .admin("POST /payments/c/refund", json!({ "reference": "r", "amount_usd": "0.01" }))
        .await
        .ok();
    assert_eq!(server.ask(&key).await.status, 403);
    assert_eq!(server.get(&organization).await["tier"], Value::Null);
}

#[tokio::test]
async fn a_status_older_than_seven_days_needs_a_refresh() {
    let server = Server::start("").await;
    let organization = server.organization(json!({})).await;
    let key = server.key(&organization, "production").await;
    server.pay(&organization, "a", "50", "credit").await.ok();
    server.advance(7 * DAY);
    server.ask(&key).await.ok();
    server.advance(MILLISECOND);
    assert_eq!(server.ask(&key).await.error(), (403, "production_access_disabled"));
    server.advance(7 * DAY);
    server.app.accounts.synchronize_billing(server.app.accounts.now()).await.unwrap();
    let reply = server.ask(&key).await;
    assert_eq!((reply.status, reply.number("x-ratelimit-limit-requests")), (200, 5_000));
}

#[tokio::test]
async fn an_unmetered_organization_is_recorded_and_never_charged() {
    let server = Server::start("").await;
    let organization = server.organization(json!({ "unmetered": true })).await;
    server.ask(&server.key(&organization, "production").await).await.ok();
    let totals = &server.get(&format!("{organization}/usage")).await["totals"];
    assert_eq!((&totals["input_tokens"], &totals["cost_usd"]), (&json!(206), &json!("0.00")));
    assert_eq!(server.get(&organization).await["tier"], 1);
}

#[tokio::test]
async fn old_calls_expire_and_no_sum_changes() {
    let server = Server::start("").await;
    let (organization, key) = with_credit(&server, "1").await;
    for _ in 0..3 {
        server.ask(&key).await.ok();
        server.ask(&key).await.ok();
        server.advance(DAY);
    }
    let sums = async || {
        (server.get(&organization).await, server.get(&format!("{organization}/usage")).await)
    };
    let before = sums().await;
    server.app.accounts.expire_calls(server.app.accounts.now() - DAY).await.unwrap();
    assert_eq!(sums().await, before);
    assert_eq!(
        server.get(&format!("{organization}/calls")).await["data"].as_array().unwrap().len(),
        2
    );
    let ledger = server.get(&format!("{organization}/ledger")).await;
    let amounts: Vec<&Value> =
        ledger["data"].as_array().unwrap().iter().map(|entry| &entry["amount_usd"]).collect();
    assert_eq!(amounts, ["-0.00001648", "-0.00001648", "-0.00000824", "-0.00000824", "1.00"]);
    assert!(server.execute("UPDATE ledger SET amount = 0").await.is_err());
    assert!(server.execute("DELETE FROM ledger").await.is_err());
}

#[tokio::test]
async fn nothing_is_served_while_the_ledger_cannot_be_written() {
    let server = Server::start("").await;
    let (organization, key) = with_credit(&server, ONE_CALL).await;
    server.set_disk_full(true).await;
    for _ in 0..3 {
        assert_eq!(server.ask(&key).await.error(), (503, "model_unavailable"));
    }
    assert_eq!(server.networks.started_calls.load(Ordering::SeqCst), 1);
    assert_eq!(server.call("", "GET /readyz", "").await.status, 503);

    server.set_disk_full(false).await;
    eventually(async || server.call("", "GET /readyz", "").await.status == 200).await;
    server.app.settled().await;
    assert_eq!(server.get(&organization).await["balance_usd"], ONE_CALL);
    server.ask(&key).await.ok();
    assert_eq!(server.get(&organization).await["balance_usd"], "0.00");
}

#[tokio::test]
async fn a_call_that_failed_after_an_unseen_commit_is_paid_back_once() {
    let server = Server::start("billing.test_tokens_per_month = 412").await;
    let (organization, key) = with_credit(&server, ONE_CALL).await;
    let test_key = server.key(&organization, "test").await;
    for key in [&test_key, &test_key, &key] {
        server.ask(key).await.ok();
    }
    let (accounts, id) = (&server.app.accounts, organization.rsplit('/').next().unwrap());
    let stored =
        async || accounts.calls(id.parse().unwrap(), PageRequest::default()).await.unwrap();
    let mut group = stored().await.items;
    for call in &mut group[..2] {
        (call.outcome, call.usage) = (Outcome::Failed, Usage { requests: 1, ..Usage::default() });
    }
    for _ in 0..2 {
        accounts.record_again(&group).await.unwrap();
    }

    assert_eq!(json!(stored().await.items), json!(group));
    let account = server.call(&test_key, "GET /v1/account", "").await.ok();
    assert_eq!(
        (&account["balance_usd"], &account["test_tokens_left"]),
        (&json!(ONE_CALL), &json!(206))
    );
    let totals = &account["usage"]["totals"];
    assert_eq!(
        [&totals["calls"], &totals["input_tokens"], &totals["cost_usd"]],
        [&json!(3), &json!(206), &json!("0.00")]
    );
    let ledger = server.get(&format!("{organization}/ledger")).await;
    let kinds: Vec<&Value> =
        ledger["data"].as_array().unwrap().iter().map(|entry| &entry["kind"]).collect();
    assert_eq!(kinds, ["reversal", "usage", "grant"]);
    assert_eq!(ledger["data"][0]["reference"], json!(group[0].id));

    server.ask(&key).await.ok();
    assert_eq!(server.get(&organization).await["balance_usd"], "0.00");
    server.ask(&test_key).await.ok();
    assert_eq!(server.ask(&test_key).await.status, 429);

    server.advance(31 * DAY);
    server.ask(&test_key).await.ok();
    assert_eq!(refreshed(&server, &organization).await["test_tokens_left"], 206);
}
