//! Forms that are sent twice, or long after their page was opened.

use std::collections::BTreeMap;

use axum::http::Request;
use futures_util::future::join_all;
use serde_json::{Value, json};

use super::Browser;
use crate::harness::{DAY, Reply, Server};
use crate::pdf::writer::{pages, text};

type Form = BTreeMap<String, String>;

fn attribute<'a>(tag: &'a str, name: &str) -> Option<&'a str> {
    tag.split_once(&format!(" {name}=\""))?.1.split('"').next()
}

/// What a browser would send from the untouched form that has this button.
fn form_in(page: &Reply, button: &str) -> Form {
    let forms = page.body.as_str().unwrap().split("<form");
    let mut forms = forms.map(|rest| rest.split("</form>").next().unwrap());
    let form = forms.find(|form| form.contains(&format!(">{button}</button>"))).unwrap();
    let (mut fields, mut select) = (Form::new(), "");
    for (tag, text) in form.split('<').filter_map(|element| element.split_once('>')) {
        let (name, value) = (attribute(tag, "name").unwrap_or(select), attribute(tag, "value"));
        let value = match (tag.split(' ').next().unwrap(), attribute(tag, "type")) {
            ("select", _) => {
                select = name;
                continue;
            }
            ("option", _) if tag.ends_with(" selected") || !fields.contains_key(name) => {
                value.unwrap_or(text)
            }
            ("input", Some("checkbox")) if tag.ends_with(" checked") => "on",
            ("input", None | Some("hidden" | "date")) => value.unwrap_or_default(),
            _ => continue,
        };
        fields.insert(name.to_owned(), value.to_owned());
    }
    fields
}

fn with(form: &Form, name: &str, value: &str) -> Form {
    form.clone().into_iter().chain([(name.to_owned(), value.to_owned())]).collect()
}

impl Browser<'_> {
    async fn open(&self, path: &str, button: &str) -> Form {
        form_in(&self.send(&format!("GET {path}"), "").await, button)
    }

    async fn post(&self, path: &str, form: &Form) -> Reply {
        let form = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(form).finish();
        self.send(&format!("POST {path}"), &form).await
    }

    async fn run(&self, path: &str, form: &Form) -> Reply {
        let part = |(name, value)| {
            format!("--b\r\ncontent-disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n")
        };
        let body = form.iter().map(part).collect::<String>() + "--b--\r\n";
        let request = Request::post(format!("/console{path}"))
            .header("cookie", &self.1)
            .header("sec-fetch-site", "same-origin")
            .header("content-type", "multipart/form-data; boundary=b");
        self.0.send(request.body(body.into()).unwrap()).await
    }
}

async fn length(server: &Server, list: &str) -> usize {
    server.get(list).await["data"].as_array().unwrap().len()
}

#[tokio::test]
async fn a_form_that_is_sent_many_times_has_its_effect_once() {
    let server = Server::start("").await;
    server.organization(json!({})).await;
    for (page, button, action, typed) in [
        ("/orgs", "Create organization", "/orgs", &[("name", "a")][..]),
        ("/orgs/1/keys", "Create key", "/orgs/1/keys", &[("name", "a")]),
        ("/orgs/1/settings", "Issue a link", "/orgs/1/links", &[]),
        ("/orgs/1/settings", "Sign everyone out", "/orgs/1/links/revoke", &[]),
        ("/orgs/1/settings", "Save", "/orgs/1/settings", &[("sail", "on")]),
        (
            "/orgs/1/billing",
            "Record payment",
            "/orgs/1/payments",
            &[("reference", "a"), ("amount_usd", "5")],
        ),
    ] {
        let operator = Browser::of_operator(&server).await;
        let (form, before) = (operator.open(page, button).await, length(&server, "/audit").await);
        let form = typed.iter().fold(form, |form, (name, value)| with(&form, name, value));
        join_all([(); 4].map(|()| operator.post(action, &form))).await;
        assert_eq!(length(&server, "/audit").await, before + 1, "{button}");

        // By now the store has forgotten the form.
        server.advance(2 * DAY);
        Browser::of_operator(&server).await.post(action, &form).await;
        assert_eq!(length(&server, "/audit").await, before + 1, "{button}");
    }
}

#[tokio::test]
async fn a_playground_call_is_charged_once_for_each_page_and_input() {
    let server = Server::start("").await;
    let organization = server.organization(json!({})).await;
    server.key(&organization, "test").await;
    let (customer, path) =
        (Browser::of_customer(&server, &organization).await, "/orgs/1/playground/yes-no");
    let form = customer.open(path, "Run").await;
    let (first, second) = (customer.run(path, &form).await, customer.run(path, &form).await);
    assert_eq!((first.status, second.status), (200, 409));
    assert_eq!(length(&server, "/orgs/1/calls").await, 1);
    for next in [form_in(&first, "Run"), with(&form, "statement", "It rains.")] {
        assert_eq!(customer.run(path, &next).await.status, 200);
    }
    assert_eq!(length(&server, "/orgs/1/calls").await, 3);
}

#[tokio::test]
async fn the_playground_takes_a_pdf() {
    let server = Server::start("").await;
    let organization = server.organization(json!({})).await;
    server.key(&organization, "test").await;
    let (customer, path) =
        (Browser::of_customer(&server, &organization).await, "/orgs/1/playground/extract");
    let pdf = String::from_utf8(pages(&[&text(50, 700, "Total: $84.25")])).unwrap();
    let form = with(&with(&customer.open(path, "Run").await, "file", &pdf), "text", "");
    let page = customer.run(path, &form).await.ok();
    assert!(page.as_str().unwrap().contains("<td>total</td><td>84.25</td>"), "{page}");
}

#[tokio::test]
async fn the_playground_never_moves_to_another_key() {
    let server = Server::start("").await;
    let organization = server.organization(json!({ "unmetered": true })).await;
    for kind in ["test", "test", "production"] {
        server.key(&organization, kind).await;
    }
    let (customer, path) =
        (Browser::of_customer(&server, &organization).await, "/orgs/1/playground/yes-no");
    let form = customer.open(path, "Run").await;
    assert_eq!(form["key"], "key_2");
    let result = customer.run(path, &with(&form, "key", "key_1")).await;
    assert!(result.body.as_str().unwrap().contains("href=\"rate?key=key_1\""));
    assert_eq!(customer.open("/orgs/1/playground/rate?key=key_1", "Run").await["key"], "key_1");

    server.admin("DELETE /keys/key_1", Value::Null).await.ok();
    let refused = customer.run(path, &form_in(&result, "Run")).await;
    assert_eq!((refused.status, &*form_in(&refused, "Run")["key"]), (401, ""));
    server.admin("DELETE /keys/key_2", Value::Null).await.ok();
    let form = customer.open(path, "Run").await;
    assert_eq!((&*form["key"], customer.run(path, &form).await.status), ("", 404));
    assert_eq!(length(&server, "/orgs/1/calls").await, 1);
}

#[tokio::test]
async fn settings_that_were_opened_earlier_undo_nothing() {
    let server = Server::start("").await;
    server.organization(json!({ "sail": true })).await;
    let (operator, path) = (Browser::of_operator(&server).await, "/orgs/1/settings");
    let form = operator.open(path, "Save").await;
    let since = json!({
        "suspended": true, "sail": false, "plan": "api-small", "tier_override": 2,
        "plan_until": "2027-04-01T09:00:00Z",
    });
    server.admin("PATCH /orgs/1", since.clone()).await.ok();
    assert_eq!(operator.post(path, &with(&form, "name", "New")).await.status, 303);
    for (name, value) in [("tier_override", "3"), ("plan_until", "2027-05-01")] {
        assert_eq!(operator.post(path, &with(&form, name, value)).await.status, 409);
    }
    let saved = server.get("/orgs/1").await;
    assert_eq!(saved["name"], "New");
    since.as_object().unwrap().iter().for_each(|(name, value)| assert_eq!(saved[name], *value));

    let mut form = with(&operator.open(path, "Save").await, "models", "rakeaudio");
    form.remove("suspended");
    assert_eq!(operator.post(path, &with(&form, "requests_per_minute", "7")).await.status, 303);
    let saved = server.get("/orgs/1").await;
    assert_eq!(
        ["suspended", "models", "requests_per_minute", "plan_until"].map(|name| &saved[name]),
        [&json!(false), &json!(["rakeaudio"]), &json!(7), &since["plan_until"]]
    );
}

#[tokio::test]
async fn the_console_makes_a_lapsed_plan_endless_only_when_told_to() {
    let server = Server::start("").await;
    server.organization(json!({ "plan": "api-small", "plan_until": "2027-03-10T01:00:00Z" })).await;
    let (operator, path) = (Browser::of_operator(&server).await, "/orgs/1/settings");
    let before_the_end = operator.open(path, "Save").await;
    server.advance(DAY / 12);
    assert_eq!(operator.post(path, &before_the_end).await.status, 303);
    let form = with(&operator.open(path, "Save").await, "plan", "api-small");
    assert_eq!(operator.post(path, &form).await.status, 400);
    assert_eq!(server.get("/orgs/1").await["plan"], "pay-as-you-go");
    assert_eq!(operator.post(path, &with(&form, "endless", "on")).await.status, 303);
    assert_eq!(server.get("/orgs/1").await["plan"], "api-small");
}

#[tokio::test]
async fn a_refund_is_of_the_organization_in_its_path() {
    let server = Server::start("").await;
    let (payer, other) =
        (server.organization(json!({})).await, server.organization(json!({})).await);
    server.pay(&payer, "a", "20", "credit").await.ok();
    let operator = Browser::of_operator(&server).await;
    for (organization, status, balance) in [(&other, 404, "20.00"), (&payer, 303, "0.00")] {
        let reply = operator.send(&format!("POST {organization}/refunds"), "reference=a").await;
        assert_eq!(reply.status, status);
        assert_eq!(server.get(&payer).await["balance_usd"], balance);
    }
}

#[tokio::test]
async fn a_page_refuses_a_query_that_it_would_ignore() {
    let server = Server::start("").await;
    server.organization(json!({})).await;
    let operator = Browser::of_operator(&server).await;
    for (page, cause) in [
        ("/orgs?nam=a", "nam"),
        ("/orgs/1/usage?day=7", "day"),
        ("/orgs/1/usage.csv?days=13", "days"),
        ("/orgs/1/playground/rate?kee=key_1", "kee"),
    ] {
        let reply = operator.send(&format!("GET {page}"), "").await;
        assert!(reply.status == 400 && reply.body.as_str().unwrap().contains(cause), "{page}");
    }
}
