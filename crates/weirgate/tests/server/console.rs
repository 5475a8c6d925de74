//! Who may see and do what in the console. A browser goes through its pages in the integration tests.

mod forms;

use axum::http::Request;
use serde_json::{Value, json};

use crate::harness::{ADMIN_TOKEN, DAY, Reply, Server};

pub struct Browser<'a>(&'a Server, String);

impl<'a> Browser<'a> {
    pub fn signed_out(server: &'a Server) -> Self {
        Self(server, String::new())
    }

    pub async fn signing_in(server: &'a Server, path: &str, form: &str) -> Self {
        let reply = Self(server, String::new()).send(&format!("POST {path}"), form).await;
        let cookie = reply.header("set-cookie").expect("it signs in");
        assert!(cookie.contains("; HttpOnly; SameSite=Lax"), "{cookie}");
        Self(server, cookie.split(';').next().unwrap().to_owned())
    }

    pub async fn of_operator(server: &'a Server) -> Self {
        Self::signing_in(server, "/sign-in", &format!("token={ADMIN_TOKEN}")).await
    }

    pub async fn of_customer(server: &'a Server, organization: &str) -> Self {
        Self::signing_in(server, &link(server, organization).await, "").await
    }

    async fn send_from(&self, origin: Option<&str>, line: &str, form: &str) -> Reply {
        let (method, path) = line.split_once(' ').unwrap();
        let request = Request::builder()
            .method(method)
            .uri(format!("/console{path}"))
            .header("cookie", &self.1);
        let request =
            origin.iter().fold(request, |request, origin| request.header("origin", *origin));
        self.0
            .send(
                request
                    .header("content-type", "application/x-www-form-urlencoded")
                    .body(form.to_owned().into())
                    .unwrap(),
            )
            .await
    }

    pub async fn send(&self, line: &str, form: &str) -> Reply {
        self.send_from(Some("http://localhost"), line, form).await
    }

    pub async fn is_signed_in(&self) -> bool {
        self.send("GET ", "").await.header("location") != Some("/console/sign-in")
    }
}

async fn link(server: &Server, organization: &str) -> String {
    let link = server.admin(&format!("POST {organization}/links"), Value::Null).await.ok();
    link["url"].as_str().unwrap().strip_prefix("http://localhost/console").unwrap().to_owned()
}

const MEMBER_ROUTES: [&str; 25] = [
    "GET /requests",
    "POST /keys/budget",
    "GET /members",
    "GET /statements/2027-03",
    "GET /statements/2027-03/csv",
    "POST /members",
    "POST /members/mem_1/remove",
    "POST /billing/checkout",
    "POST /billing/card/remove",
    "POST /billing/top-up",
    "POST /billing/plan",
    "GET /keys",
    "GET /billing",
    "GET /limits",
    "GET /limits/live",
    "GET /usage",
    "GET /usage.csv",
    "GET /playground/classify",
    "GET /classifiers",
    "POST /classifiers",
    "POST /classifiers/tickets",
    "POST /classifiers/tickets/delete",
    "POST /keys",
    "POST /billing/refresh",
    "POST /playground/classify",
];
const OPERATOR_ROUTES: [&str; 6] = [
    "GET /settings", "POST /settings", "POST /payments", "POST /refunds", "POST /links",
    "POST /links/revoke",
];

#[tokio::test]
async fn a_customer_reaches_no_other_organization_and_nothing_of_the_operators() {
    let server = Server::start("").await;
    let (own, other) = (server.organization(json!({})).await, server.organization(json!({})).await);
    let others_key = server.key(&other, "test").await;
    let (customer, stranger) =
        (Browser::of_customer(&server, &own).await, Browser(&server, String::new()));
    let audit = server.get("/audit").await;
    let under =
        |organization: &str, route: &str| route.replacen(' ', &format!(" {organization}"), 1);

    let mut forbidden = [
        "GET /orgs", "POST /orgs", "GET /plans", "GET /status", "GET /payments", "POST /payments",
        "GET /payments.csv",
    ]
    .map(str::to_owned)
    .to_vec();
    forbidden
        .extend(MEMBER_ROUTES.iter().chain(&OPERATOR_ROUTES).map(|route| under(&other, route)));
    forbidden.extend(OPERATOR_ROUTES.map(|route| under(&own, route)));
    forbidden
        .extend([&own, &other].map(|organization| under(organization, "POST /keys/key_1/revoke")));
    for line in forbidden {
        let form = "name=a&kind=test&reference=a&amount_usd=1&unmetered=on";
        assert_eq!(customer.send(&line, form).await.status, 404, "{line}");
        assert_eq!(
            stranger.send(&line, form).await.header("location"),
            Some("/console/sign-in"),
            "{line}"
        );
    }
    let form = "--b\r\ncontent-disposition: form-data; name=\"key\"\r\n\r\nkey_1\r\n--b--\r\n";
    let trial = Request::post(format!("/console{own}/playground/classify"))
        .header("cookie", &customer.1)
        .header("sec-fetch-site", "same-origin");
    assert_eq!(
        server
            .send(
                trial
                    .header("content-type", "multipart/form-data; boundary=b")
                    .body(form.into())
                    .unwrap()
            )
            .await
            .status,
        404
    );
    let session = customer.1.split_once('=').unwrap().1;
    assert_eq!(server.call(session, "GET /admin/v1/orgs", "").await.status, 401);

    assert_eq!(server.get("/audit").await, audit);
    server.ask(&others_key).await.ok();
    for route in MEMBER_ROUTES.iter().filter(|route| route.starts_with("GET")) {
        assert_eq!(customer.send(&under(&own, route), "").await.status, 200, "{route}");
    }
}

#[tokio::test]
async fn a_form_from_another_site_is_refused() {
    let server = Server::start("").await;
    let organization = server.organization(json!({})).await;
    let (customer, create) =
        (Browser::of_customer(&server, &organization).await, format!("POST {organization}/keys"));
    for origin in [Some("http://localhost.example"), Some("null"), None] {
        assert_eq!(customer.send_from(origin, &create, "name=a&kind=test").await.status, 403);
    }
    assert_eq!(server.get(&format!("{organization}/keys")).await["data"], json!([]));
}

#[tokio::test]
async fn links_work_once_and_sessions_end_by_time_by_revocation_and_with_their_token() {
    let server = Server::start("").await;
    let organization = server.organization(json!({})).await;
    let (used, unused) = (link(&server, &organization).await, link(&server, &organization).await);
    let customer = Browser::signing_in(&server, &used, "").await;
    assert!(!Browser(&server, format!("weirgate_session={}", &unused[6..])).is_signed_in().await);
    server.advance(7 * DAY);
    for link in [used, unused] {
        assert_eq!(customer.send(&format!("POST {link}"), "").await.status, 401);
    }
    assert!(customer.is_signed_in().await);
    server.admin(&format!("DELETE {organization}/links"), Value::Null).await.ok();
    assert!(!customer.is_signed_in().await);

    let token = server.admin("POST /tokens", json!({ "name": "ops" })).await.ok();
    let stored = Browser::signing_in(
        &server,
        "/sign-in",
        &format!("token={}", token["token"].as_str().unwrap()),
    )
    .await;
    let unstored = Browser::signing_in(&server, "/sign-in", &format!("token={ADMIN_TOKEN}")).await;
    server.admin("DELETE /tokens/tok_1", Value::Null).await.ok();
    assert!(!stored.is_signed_in().await && unstored.is_signed_in().await);
    server.advance(DAY);
    assert!(!unstored.is_signed_in().await);
}

#[tokio::test]
async fn attempts_to_sign_in_are_limited_and_a_metrics_token_does_not() {
    let server = Server::start("").await;
    let token =
        server.admin("POST /tokens", json!({ "name": "scraper", "scope": "metrics" })).await.ok();
    let (browser, token) = (Browser(&server, String::new()), token["token"].as_str().unwrap());
    for _ in 0..10 {
        assert_eq!(browser.send("POST /sign-in", &format!("token={token}")).await.status, 401);
    }
    assert_eq!(browser.send("POST /sign-in", &format!("token={ADMIN_TOKEN}")).await.status, 429);
    assert_eq!(
        [
            server.call(token, "GET /metrics", "").await.status,
            server.call("wrong", "GET /metrics", "").await.status
        ],
        [200, 401]
    );
}
