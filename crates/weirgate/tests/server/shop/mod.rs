//! Cards, plans, members and notices, against a fake Stripe and a small SMTP server on loopback.

mod cards;
#[path = "../../../../meter/src/simulation/fake_stripe.rs"]
mod fake_stripe;
mod mailbox;
mod members;
mod notices;
mod pages;
mod plans;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use axum::routing::post;
use axum::{Json, Router};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use serde_json::{Value, json};
use weirgate_shop::sign;

use self::fake_stripe::FakeStripe;
use self::mailbox::{Mail, Mailbox};
use crate::console::Browser;
use crate::harness::{ENGINE_KEY, Reply, Server};

/// A call of [`Server::ask`] costs $2.06.
const CONFIG: &str = r#"
billing = { price = "10000", contact = "help@example.com", low_credit = "5" }
signup = { open = true, test_tokens_per_month = 400 }
plans = { api-small.price = "20", api-medium.price = "60", sail.price = "30" }
[[engines]]
model = "smol"
kind = "openai"
urls = ["http://127.0.0.1:9/v1"]
price = { input = "1", output = "4" }
"#;

#[derive(Default)]
struct Outside {
    stripe: FakeStripe,
    is_stripe_down: bool,
    /// Each with its signature.
    webhooks: Vec<(String, String)>,
    is_receiver_down: bool,
}

pub struct Shop {
    pub server: Server,
    outside: Arc<Mutex<Outside>>,
    mailbox: Mailbox,
}

async fn as_stripe(
    State(outside): State<Arc<Mutex<Outside>>>,
    request: Request,
) -> (StatusCode, Json<Value>) {
    let (parts, body) = request.into_parts();
    let body = axum::body::to_bytes(body, usize::MAX).await.unwrap();
    let form = url::form_urlencoded::parse(parts.uri.query().map_or(&body[..], str::as_bytes));
    assert_eq!(parts.headers["authorization"], format!("Bearer {ENGINE_KEY}"));
    let key = parts.headers.get("idempotency-key").map(|key| key.to_str().unwrap());
    let mut outside = outside.lock();
    let (status, reply) = match outside.is_stripe_down {
        true => (503, Value::Null),
        false => outside.stripe.answer(
            &parts.uri.path()["/v1/".len()..],
            &form.into_owned().collect(),
            key,
        ),
    };
    (status.try_into().unwrap(), Json(reply))
}

async fn as_receiver(
    State(outside): State<Arc<Mutex<Outside>>>,
    headers: HeaderMap,
    body: String,
) -> StatusCode {
    let mut outside = outside.lock();
    if outside.is_receiver_down {
        return StatusCode::BAD_GATEWAY;
    }
    outside.webhooks.push((body, headers["weirgate-signature"].to_str().unwrap().to_owned()));
    StatusCode::NO_CONTENT
}

pub fn text(page: &Reply) -> &str {
    page.body.as_str().unwrap()
}

impl Shop {
    pub async fn open() -> Self {
        let (outside, mailbox) = (Arc::default(), Mailbox::open().await);
        let router = Router::new().route("/notices", post(as_receiver)).fallback(as_stripe);
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(axum::serve(listener, router.with_state(Arc::clone(&outside))).into_future());
        let config = format!(
            "payments.stripe.api_url = 'http://{address}'
             notices = {{ webhook_url = 'http://{address}/notices', webhook_secret_env = 'SECRET' }}
             mail = {{ host = '127.0.0.1', port = {}, from = 'Shop <shop@example.com>' }}{CONFIG}",
            mailbox.port
        );
        let shop = Self { server: Server::start(&config).await, outside, mailbox };
        shop.tend().await;
        shop
    }

    fn stripe(&self) -> MappedMutexGuard<'_, FakeStripe> {
        let mut stripe = MutexGuard::map(self.outside.lock(), |outside| &mut outside.stripe);
        stripe.now_second = self.server.app.accounts.now().as_second();
        stripe
    }

    /// Lets time pass, and does what a server does in the background.
    async fn after(&self, time: Duration) {
        self.server.advance(time);
        drop(self.stripe());
        let app = &self.server.app;
        let (till, post, catalog) =
            (app.till.as_ref().unwrap(), app.post.as_ref().unwrap(), app.catalog());
        let _failures = tokio::join!(till.tend(&catalog.prices), till.tend(&catalog.prices));
        post.collect().await.unwrap();
        let send = async || (post.send_mails("http://localhost").await, post.send_webhooks().await);
        let _failures = tokio::join!(send(), send());
    }

    pub async fn tend(&self) {
        self.after(Duration::from_secs(6)).await;
    }

    async fn webhook(&self, event: &Value) -> Reply {
        let body = event.to_string();
        let signature = sign(ENGINE_KEY, body.as_bytes(), self.server.app.accounts.now());
        self.signed_webhook(body, &signature).await
    }

    async fn signed_webhook(&self, body: String, signature: &str) -> Reply {
        let request = Request::post("/webhooks/stripe").header("stripe-signature", signature);
        self.server.send(request.body(body.into()).unwrap()).await
    }

    /// Every event so far, the newest first.
    async fn deliver(&self) {
        let events = self.stripe().events.clone();
        for event in events.iter().rev() {
            self.webhook(event).await.ok();
        }
    }

    /// The id of the session that the form opens.
    async fn checkout(&self, customer: &Browser<'_>, form: &str) -> String {
        drop(self.stripe());
        let page = customer.send("POST /orgs/org_1/billing/checkout", form).await;
        let url =
            text(&page).split("https://pay.invalid/").nth(1).unwrap_or_else(|| panic!("{page:?}"));
        url.split('"').next().unwrap().to_owned()
    }

    /// Returns the id of the intent.
    pub async fn buy(&self, customer: &Browser<'_>, form: &str, card: &str) -> String {
        let session = self.checkout(customer, form).await;
        let intent = self.stripe().pay(&session, card, 0);
        self.deliver().await;
        intent
    }

    /// `org_1`, with a member who is signed in, and a production key.
    pub async fn customer(&self) -> (Browser<'_>, String) {
        let organization = self.server.organization(json!({})).await;
        self.server
            .admin("POST /orgs/org_1/members", json!({ "email": "ida@example.com" }))
            .await
            .ok();
        self.tend().await;
        let browser = Browser::signing_in(&self.server, &self.mails()[0].links()[0], "").await;
        (browser, self.server.key(&organization, "production").await)
    }

    /// Those that have come since the last look.
    pub fn mails(&self) -> Vec<Mail> {
        self.mailbox.take()
    }

    async fn balance(&self) -> Value {
        self.server.get("/orgs/org_1").await["balance_usd"].take()
    }
}
