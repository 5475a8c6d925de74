//! Signing up, signing in by mail, and members.

use std::time::Duration;

use serde_json::{Value, json};

use super::fake_stripe::GOOD_CARD;
use super::{Shop, text};
use crate::console::Browser;
use crate::harness::Server;

impl Shop {
    /// The links in the one mail that the form brings.
    async fn ask_for(&self, page: &str, address: &str) -> Vec<String> {
        let sent = Browser::signed_out(&self.server)
            .send(&format!("POST {page}"), &format!("email={address}"))
            .await;
        assert!(text(&sent).contains("Check your mail"), "{sent:?}");
        self.after(Duration::from_secs(20)).await;
        let mails = self.mails();
        assert_eq!(mails.len(), 1);
        mails[0].links()
    }

    async fn sign_up(&self, address: &str, name: &str) -> Browser<'_> {
        let link = &self.ask_for("/sign-up", address).await[0];
        Browser::signing_in(&self.server, link, &format!("name={name}")).await
    }
}

#[tokio::test]
async fn sign_up_is_closed_unless_the_config_opens_it() {
    let server = Server::start("").await;
    let visitor = Browser::signed_out(&server);
    assert!(text(&visitor.send("GET /sign-up", "").await).contains("Sign-up is closed"));
    for line in ["POST /sign-up", "POST /sign-in/mail"] {
        assert_eq!(visitor.send(line, "email=a@example.com").await.status, 404);
    }
    assert_eq!(server.call("", "POST /webhooks/stripe", "{}").await.status, 404);
}

#[tokio::test]
async fn a_link_survives_a_scanner_works_once_and_an_address_makes_one_organization() {
    let shop = Shop::open().await;
    let visitor = Browser::signed_out(&shop.server);
    let first = shop.ask_for("/sign-up", "+Ida@Example.com+").await.remove(0);
    let second = shop.ask_for("/sign-up", "ida%2Bagain@example.com").await.remove(0);
    assert_eq!(visitor.send(&format!("GET {first}"), "").await.status, 200);
    assert_eq!(visitor.send(&format!("POST {first}"), "name=+").await.status, 400);
    assert_eq!(
        visitor.send(&format!("POST {}", first.replace("join", "link")), "").await.status,
        401
    );
    assert_eq!(shop.server.get("/orgs").await["data"], json!([]));

    assert!(Browser::signing_in(&shop.server, &first, "name=Bakery").await.is_signed_in().await);
    assert_eq!(visitor.send(&format!("POST {first}"), "name=Two").await.status, 401);
    assert_eq!(visitor.send(&format!("POST {second}"), "name=Two").await.status, 409);
    let all = shop.server.get("/orgs").await["data"].take();
    assert_eq!((all.as_array().unwrap().len(), &all[0]["plan"]), (1, &json!("pay-as-you-go")));

    let again = shop.ask_for("/sign-up", "ida@example.com").await.remove(0);
    assert!(again.starts_with("/link/"));
    shop.server.advance(Duration::from_mins(61));
    assert_eq!(visitor.send(&format!("POST {again}"), "").await.status, 401);
}

#[tokio::test]
async fn links_are_limited_for_an_address_and_for_a_visitor() {
    let shop = Shop::open().await;
    let visitor = Browser::signed_out(&shop.server);
    let mut statuses = Vec::new();
    for name in ["a", "a", "a", "a", "a", "a", "b", "c", "d", "e%0D%0ABcc:", "f"] {
        statuses.push(
            visitor.send("POST /sign-in/mail", &format!("email={name}@example.com")).await.status,
        );
    }
    assert_eq!(statuses, [200, 200, 200, 200, 200, 429, 200, 200, 200, 400, 429]);
    shop.tend().await;
    assert_eq!(shop.mails().len(), 8);
}

#[tokio::test]
async fn a_trial_has_its_own_allowance_and_no_engines_until_it_pays() {
    let shop = Shop::open().await;
    let customer = shop.sign_up("ida@example.com", "Bakery").await;
    let key = shop.server.key("/orgs/org_1", "test").await;
    let refused = shop.chat(&key).await;
    assert!(refused.status == 403 && refused.message().contains("first payment"), "{refused:?}");
    let ask = async || shop.server.ask(&key).await.status;
    assert_eq!([ask().await, ask().await, ask().await], [200, 200, 429]);

    let intent = shop.buy(&customer, "bundle=10.00", GOOD_CARD).await;
    assert_eq!([ask().await, shop.chat(&key).await.status], [200, 503]);
    shop.server.admin(&format!("POST /payments/{intent}/refund"), Value::Null).await.ok();
    assert_eq!([ask().await, shop.chat(&key).await.status], [429, 403]);
}

#[tokio::test]
async fn a_member_reaches_only_their_organizations_and_none_once_removed() {
    let shop = Shop::open().await;
    let ida = shop.sign_up("ida@example.com", "Bakery").await;
    let bo = shop.sign_up("bo@example.com", "Mill").await;
    assert_eq!(ida.send("POST /orgs/org_1/members/mem_1/remove", "").await.status, 409);
    assert_eq!(ida.send("POST /orgs/org_1/members/mem_2/remove", "").await.status, 404);
    assert_eq!(
        ida.send("POST /orgs/org_1/members", "email=Bo+%3Cbo@example.com%3E").await.status,
        303
    );
    shop.tend().await;
    let invitation = shop.mails()[0].links().remove(0);
    let links = shop.ask_for("/sign-in/mail", "bo@example.com").await;
    let guest = Browser::signing_in(&shop.server, &links[1], "").await;
    for (browser, statuses) in [(&bo, [404, 200]), (&guest, [200, 404])] {
        for (id, status) in ["org_1", "org_2"].into_iter().zip(statuses) {
            assert_eq!(browser.send(&format!("GET /orgs/{id}/members"), "").await.status, status);
        }
    }
    assert_eq!(ida.send("POST /orgs/org_1/members/mem_3/remove", "").await.status, 303);
    assert!(!guest.is_signed_in().await && bo.is_signed_in().await);
    assert_eq!(guest.send(&format!("POST {invitation}"), "").await.status, 401);
}

#[tokio::test]
async fn a_name_stays_text_in_a_mail_and_a_trial_sends_few() {
    let shop = Shop::open().await;
    let customer = shop.sign_up("ida@example.com", "%3Cb%3EBcc:+x@example.com").await;
    for number in 0..6 {
        let sent = customer
            .send("POST /orgs/org_1/members", &format!("email=m{number}@example.com"))
            .await;
        assert_eq!(sent.status, if number < 5 { 303 } else { 429 });
    }
    shop.tend().await;
    let mails = shop.mails();
    let mail = mails.iter().find(|mail| mail.recipients == ["m0@example.com"]).unwrap();
    assert!(
        mail.head.contains("Content-Type: text/plain") && !mail.head.contains("Bcc"),
        "{mail:?}"
    );
    assert!(mail.body.contains("\"<b>Bcc: x@example.com\""), "{mail:?}");
}
