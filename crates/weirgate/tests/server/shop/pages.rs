//! Prices, statements, and what the console says of each state and form.

use serde_json::{Value, json};

use super::{Shop, text};
use crate::console::Browser;
use crate::harness::{DAY, Server};

#[tokio::test]
async fn prices_are_public_and_the_same_everywhere() {
    let shop = Shop::open().await;
    let pricing = shop.server.call("", "GET /pricing", "").await;
    for words in
        ["smol", "$4.00", "api-medium", "$60.00", "mailto:help@example.com", "Tiers", "$50.00"]
    {
        assert!(text(&pricing).contains(words), "{words}");
    }
    assert!(!text(&pricing).contains("api-large"));
    let guide = shop.server.call("", "GET /llms.txt", "").await;
    assert!(
        text(&guide).contains("`smol`: A generative model. $1.00 in, $1.00 cached, $4.00 out.")
    );
    let model =
        shop.server.call(&shop.server.unmetered_key().await, "GET /v1/models/smol", "").await.ok();
    assert_eq!(
        model["price"],
        json!({ "input": "1.00", "cached_input": "1.00", "output": "4.00" })
    );
}

#[tokio::test]
async fn statements_add_up_from_month_to_month_also_once_usage_is_folded() {
    let server = Server::start("billing.price = '10000'").await;
    let organization = server.organization(json!({ "name": "=Acme" })).await;
    let key = server.key(&organization, "production").await;
    server.pay(&organization, "=one", "20", "credit").await.ok();
    server.ask(&key).await.ok();
    server.advance(22 * DAY);
    server.pay(&organization, "two", "30", "plan").await.ok();
    server
        .admin("POST /payments/=one/refund", json!({ "amount_usd": "5", "reference": "r" }))
        .await
        .ok();
    server.ask(&key).await.ok();
    server.ask(&key).await.ok();
    for _ in 0..2 {
        for (month, expected) in [
            ("2027-02", ["0.00", "0.00", "0.00", "0.00"]),
            ("2027-03", ["0.00", "20.00", "2.06", "17.94"]),
            ("2027-04", ["17.94", "-5.00", "4.12", "8.82"]),
            ("2027-05", ["8.82", "0.00", "0.00", "8.82"]),
        ] {
            let statement = server.get(&format!("{organization}/statements/{month}")).await;
            let parts = ["opening_balance", "payments", "usage", "closing_balance"];
            assert_eq!(
                parts.map(|part| statement[format!("{part}_usd")].clone()),
                expected.map(Value::from)
            );
        }
        server.advance(DAY);
        server.app.accounts.expire_calls(server.app.accounts.now()).await.unwrap();
    }
    let customer = Browser::of_customer(&server, &organization).await;
    assert_eq!(
        text(&customer.send("GET /orgs/org_1/statements/2027-04/csv", "").await),
        "day,kind,reference,amount_usd,balance_usd,paid_for_plan_usd\n,opening_balance,,,17.94,\n\
         2027-04-01,refund,'=one,-5.00,12.94,\n2027-04-01,usage,,-4.12,8.82,\n,closing_balance,,,8.82,\n\
         2027-04-01,plan,two,,,30.00\n"
    );
    assert_eq!(customer.send("GET /orgs/org_1/statements/2027-13", "").await.status, 400);
    let export = server.get("/payments?format=csv").await;
    let rows: Vec<&str> = export.as_str().unwrap().lines().collect();
    assert_eq!(
        (rows.len(), rows[1]),
        (3, "2027-03-10T00:00:00Z,'=one,org_1,'=Acme,credit,,20.00,5.00")
    );
}

#[tokio::test]
async fn without_stripe_each_blocked_state_names_its_cause_and_whom_to_ask() {
    let server = Server::start("billing.contact = 'help@example.com'").await;
    let organization = server.organization(json!({})).await;
    server.key(&organization, "production").await;
    let customer = Browser::of_customer(&server, &organization).await;
    let banners = async || {
        let page = customer.send("GET /orgs/org_1/billing", "").await;
        let each =
            text(&page).split("notice warn").skip(1).map(|it| it.split("</p>").next().unwrap());
        each.inspect(|it| assert!(it.contains("mailto:help@example.com"), "{it}"))
            .collect::<String>()
    };
    assert!(banners().await.contains("one payment of at least $10.00"));
    for (change, cause) in [
        (json!({ "tier_override": 1 }), "No credit is left"),
        (json!({ "suspended": true }), "is suspended"),
        (
            json!({ "suspended": false, "tier_override": null, "plan": "api-small", "plan_until": "2027-03-20" }),
            "",
        ),
    ] {
        server.admin("PATCH /orgs/org_1", change).await.ok();
        let shown = banners().await;
        assert!(shown.contains(cause) && shown.is_empty() == cause.is_empty(), "{shown}");
    }
    server.advance(11 * DAY);
    assert!(banners().await.contains("api-small ended on 2027-03-20"));
}

#[tokio::test]
async fn an_error_stands_beside_its_field_which_keeps_what_was_typed() {
    let server = Server::start("").await;
    server.organization(json!({})).await;
    let operator = Browser::of_operator(&server).await;
    let page =
        operator.send("POST /orgs/org_1/payments", "reference=abc&amount_usd=1,0&kind=grant").await;
    let field =
        text(&page).split("name=\"amount_usd\"").nth(1).unwrap().split("</div>").next().unwrap();
    assert!(
        field.contains("value=\"1,0\"") && field.contains(">Enter dollars, such as 12.50.<"),
        "{field}"
    );
    assert!(
        text(&page).matches("role=\"alert\"").count() == 1
            && text(&page).contains("\"grant\" selected")
    );
}
