//! Budgets on organizations and keys, on a fake clock.

use std::time::Duration;

use serde_json::{Value, json};

use crate::console::Browser;
use crate::harness::Server;

/// A call of [`Server::ask`] has a list cost of $2.06.
const CONFIG: &str = "billing.price = '10000'";

async fn team(server: &Server, mut settings: Value) -> String {
    (settings["unmetered"], settings["tier_override"]) = (json!(true), json!(4));
    server.organization(settings).await
}

async fn calls_until_refused(server: &Server, key: &str) -> usize {
    for count in 0..20 {
        let reply = server.ask(key).await;
        if reply.status != 200 {
            assert_eq!(reply.error(), (429, "insufficient_quota"));
            return count;
        }
    }
    panic!("no budget holds");
}

#[tokio::test]
async fn a_budget_binds_an_unmetered_team_until_its_period_turns() {
    for (period, renewal) in [("day", "03-11"), ("week", "03-15"), ("month", "04-01")] {
        let server = Server::start(CONFIG).await;
        let team = team(&server, json!({ "budget_usd": "5", "budget_period": period })).await;
        let key = server.key(&team, "production").await;
        assert_eq!(calls_until_refused(&server, &key).await, 3);

        let renewal = format!("2027-{renewal}T00:00:00Z");
        server.set_clock(renewal.parse::<jiff::Timestamp>().unwrap() - Duration::from_millis(1));
        let refused = server.ask(&server.key(&team, "test").await).await;
        let named =
            format!("organization's budget ($5.00 a {period}) is spent. It renews at {renewal}");
        assert!(refused.message().contains(&named), "{refused:?}");
        assert_eq!(refused.header("x-should-retry"), Some("false"));
        let page =
            Browser::of_customer(&server, &team).await.send(&format!("GET {team}/usage"), "").await;
        assert!(page.body.as_str().unwrap().contains("is spent, so every call is refused"));
        server.advance(Duration::from_millis(1));
        assert_eq!(calls_until_refused(&server, &key).await, 3);

        let totals = &server.get(&format!("{team}/usage")).await["totals"];
        assert_eq!([&totals["cost_usd"], &totals["list_cost_usd"]], ["0.00", "12.36"]);
        assert_eq!(server.get(&format!("{team}/budgets")).await["data"][0]["spent_usd"], "6.18");
    }
}

#[tokio::test]
async fn a_budget_that_is_set_later_counts_its_whole_period() {
    let server = Server::start(CONFIG).await;
    let key = server.key(&team(&server, json!({})).await, "production").await;
    let set = async |budget| server.admin("PATCH /keys/key_1", budget).await.ok();
    server.ask(&key).await.ok();
    set(json!({ "budget_usd": "4", "budget_period": "total" })).await;
    assert_eq!(calls_until_refused(&server, &key).await, 1);
    set(json!({ "budget_usd": null })).await;
    server.ask(&key).await.ok();
    set(json!({ "budget_usd": "6" })).await;
    server.advance(Duration::from_hours(24 * 400));
    assert!(server.ask(&key).await.message().contains("It does not renew"));
}

#[tokio::test]
async fn running_calls_hold_their_part_of_a_budget() {
    let server = Server::start(CONFIG).await;
    let key = server.key(&team(&server, json!({ "budget_usd": "2" })).await, "production").await;
    server.networks.allow(Some(0));
    let running = server.spawn_ask(&key);
    server.networks.wait_for_calls(1).await;
    let refused = server.ask(&key).await;
    assert_eq!((refused.error(), refused.number("retry-after")), ((429, "rate_limit_exceeded"), 1));
    server.networks.allow(None);
    running.await.unwrap().ok();
    assert_eq!(calls_until_refused(&server, &key).await, 0);
}

#[tokio::test]
async fn a_customer_narrows_a_budget_and_never_escapes_the_operators() {
    let server = Server::start(CONFIG).await;
    let team = team(&server, json!({})).await;
    let given = server.key_with(&team, json!({ "kind": "production", "budget_usd": "7" })).await;
    let customer = Browser::of_customer(&server, &team).await;
    let new_key = async |kind: &str| {
        let page =
            customer.send(&format!("POST {team}/keys"), &format!("name=a&kind={kind}")).await;
        let page = page.body.as_str().unwrap();
        page[page.find("_sk-").unwrap() - 4..][..48].to_owned()
    };
    let set =
        async |form: &str| customer.send(&format!("POST {team}/keys/budget"), form).await.status;
    let own = new_key("production").await;
    assert_eq!(set("key=key_2&budget_usd=%241&budget_period=day").await, 303);
    assert_eq!(calls_until_refused(&server, &own).await, 1);
    assert!(server.ask(&own).await.message().contains("customer's own budget for key_2"));

    for form in ["key=key_1&budget_usd=1,000", "key=key_2&budget_usd="] {
        assert_eq!(set(&format!("{form}&budget_period=day")).await, 303);
    }
    assert_eq!(set("key=key_2&budget_usd=1,5&budget_period=day").await, 400);
    server.ask(&given).await.ok();
    assert_eq!(calls_until_refused(&server, &own).await, 2);
    let usage = server.call(&own, "GET /v1/account", "").await.ok();
    assert_eq!(usage["budgets"][0]["spent_usd"], "8.24");
    for change in [
        json!({ "requests_per_minute": 50 }),
        json!({ "budget_usd": "100" }),
        json!({ "budget_usd": null }),
    ] {
        server.admin("PATCH /keys/key_2", change).await.ok();
        assert_eq!(calls_until_refused(&server, &own).await, 0);
    }
    server.admin("PATCH /keys/key_1", json!({ "budget_usd": "9" })).await.ok();
    assert_eq!(calls_until_refused(&server, &own).await, 1);
    customer.send(&format!("POST {team}/keys/key_1/revoke"), "").await;
    for kind in ["production", "test"] {
        let refused = server.ask(&new_key(kind).await).await;
        assert!(refused.message().contains("operator's budget for key_1"), "{refused:?}");
    }
}

#[tokio::test]
async fn a_budget_on_a_customers_key_binds_the_keys_that_they_make_after_it() {
    let server = Server::start(CONFIG).await;
    let team = team(&server, json!({})).await;
    let customer = Browser::of_customer(&server, &team).await;
    customer.send(&format!("POST {team}/keys"), "name=a&kind=production").await;
    server.admin("PATCH /keys/key_1", json!({ "budget_usd": "3" })).await.ok();
    customer.send(&format!("POST {team}/keys"), "name=b&kind=production").await;
    let second = server.get("/keys/key_2").await;
    assert_eq!(
        [&second["source_key_id"], &second["shared_budget"]["budget_usd"]],
        ["key_1", "3.00"]
    );
}
