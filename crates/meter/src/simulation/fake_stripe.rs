//! Stripe as its documentation describes it, as far as Weirgate calls it. The server's tests use it
//! too, so each uses only a part.
#![allow(dead_code)]

use std::collections::BTreeMap;

use serde_json::{Value, json};

pub const GOOD_CARD: &str = "4242";
/// It can be saved, and later charges are declined.
pub const DECLINING_CARD: &str = "0341";
pub const AUTHENTICATING_CARD: &str = "3184";
const KEY_LIFETIME_SECONDS: i64 = 86_400;

pub type Form = BTreeMap<String, String>;
type Reply = (u16, Value);

#[derive(Default)]
pub struct FakeStripe {
    pub now_second: i64,
    pub objects: BTreeMap<String, Value>,
    /// Oldest first.
    pub events: Vec<Value>,
    replies: BTreeMap<String, (i64, Reply)>,
}

fn refusal(status: u16, message: &str) -> Reply {
    (status, json!({ "error": { "message": message } }))
}

fn metadata(form: &Form) -> Value {
    let field = |(name, value): (&String, &String)| {
        Some((name.strip_prefix("metadata[")?.trim_end_matches(']').to_owned(), value.clone()))
    };
    form.iter().filter_map(field).collect()
}

fn id_of(object: &Value) -> String {
    object["id"].as_str().unwrap().to_owned()
}

impl FakeStripe {
    fn add(&mut self, prefix: &str, mut object: Value) -> Value {
        object["id"] = format!("{prefix}_{:05}", self.objects.len()).into();
        object["created"] = self.now_second.into();
        self.objects.insert(id_of(&object), object.clone());
        object
    }

    fn change(&mut self, id: &str, fields: Value) -> Value {
        let object = self.objects.get_mut(id).unwrap();
        object.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        object.clone()
    }

    fn report(&mut self, kind: &str, object: &Value) {
        let id = format!("evt_{}", self.events.len());
        let event = json!({ "id": id, "type": kind, "created": self.now_second,
            "data": { "object": object } });
        self.events.push(event);
    }

    pub fn all(&self, prefix: &str) -> Vec<Value> {
        self.objects
            .iter()
            .filter(|(id, _)| id.starts_with(prefix))
            .map(|(_, it)| it.clone())
            .collect()
    }

    pub fn paid_intents(&self) -> Vec<Value> {
        self.all("pi_").into_iter().filter(|intent| intent["status"] == "succeeded").collect()
    }

    /// With a key it is a `POST`.
    pub fn answer(&mut self, path: &str, form: &Form, key: Option<&str>) -> Reply {
        let segments: Vec<&str> = path.split('/').collect();
        let Some(key) = key else { return self.read(&segments, form) };
        match self.replies.get(key) {
            Some((at, reply)) if self.now_second - at < KEY_LIFETIME_SECONDS => reply.clone(),
            _ => {
                let reply = self.write(&segments, form);
                self.replies.insert(key.to_owned(), (self.now_second, reply.clone()));
                reply
            }
        }
    }

    fn read(&self, path: &[&str], form: &Form) -> Reply {
        match path {
            ["events"] => {
                let since: i64 = form["created[gte]"].parse().unwrap();
                let newest_first =
                    self.events.iter().rev().filter(|it| it["created"].as_i64() >= Some(since));
                let all: Vec<_> = newest_first.collect();
                let after = form.get("starting_after");
                let start =
                    after.map_or(0, |id| all.iter().position(|it| it["id"] == **id).unwrap() + 1);
                // A page may be shorter than its limit.
                let end = all.len().min(start + 7);
                (200, json!({ "data": all[start..end], "has_more": end < all.len() }))
            }
            ["refunds"] => {
                let mut all = self.all("re_");
                all.retain(|refund| refund["payment_intent"] == form["payment_intent"]);
                (200, json!({ "data": all, "has_more": false }))
            }
            [.., id] => self
                .objects
                .get(*id)
                .map_or(refusal(404, "No such object."), |it| (200, it.clone())),
            [] => refusal(404, "No such path."),
        }
    }

    fn write(&mut self, path: &[&str], form: &Form) -> Reply {
        let number = |name: &str| form.get(name).map(|text| text.parse::<i64>().unwrap());
        let status = |fake: &Self, id: &str| fake.objects[id]["status"].clone();
        let object = match *path {
            ["customers"] => self.add("cus", json!({})),
            ["checkout", "sessions"] => {
                let session = self.add("cs", json!({
                    "status": "open", "payment_status": "unpaid", "mode": form["mode"],
                    "client_reference_id": form.get("client_reference_id"),
                        "customer": form.get("customer"),
                    "currency": "usd", "amount_total": number("line_items[0][price_data][unit_amount]"),
                    "metadata": metadata(form),
                    "saves": form["mode"] == "setup"
                        || form.contains_key("payment_intent_data[setup_future_usage]"),
                }));
                self.change(&id_of(&session),
                    json!({ "url": format!("https://pay.invalid/{}", id_of(&session)) }))
            }
            ["payment_intents"] if self.objects[&form["payment_method"]]["customer"]
                != form["customer"] => {
                return refusal(400, "The payment method is not attached to this customer.");
            }
            ["payment_intents"] => self.add("pi", json!({
                "status": "requires_confirmation", "amount": number("amount"), "currency": "usd",
                "payment_method": form["payment_method"], "metadata": metadata(form),
                "organization": form["metadata[weirgate_organization]"], "tax": 0,
            })),
            ["payment_intents", id, "confirm"]
                if status(self, id) == "requires_confirmation" => return self.confirm(id),
            ["payment_intents", id, "cancel"] if status(self, id) != "succeeded" => {
                self.change(id, json!({ "status": "canceled" }))
            }
            ["payment_methods", id, "detach"] => self.change(id, json!({ "customer": null })),
            ["refunds"] => match self.refund(&form["payment_intent"], number("amount"),
                metadata(form)) {
                Some(refund) => refund,
                None => return refusal(400, "The charge has been refunded or disputed."),
            },
            _ => return refusal(400, "The object is in the wrong state for this."),
        };
        (200, object)
    }

    fn confirm(&mut self, id: &str) -> Reply {
        let method = &self.objects[self.objects[id]["payment_method"].as_str().unwrap()];
        let (code, message) = match method["card"]["last4"].as_str().unwrap() {
            DECLINING_CARD => ("card_declined", "Your card was declined."),
            AUTHENTICATING_CARD => {
                ("authentication_required", "This transaction requires authentication.")
            }
            _ => {
                let intent = self.change(id, json!({ "status": "succeeded" }));
                self.report("payment_intent.succeeded", &intent);
                return (200, intent);
            }
        };
        let error = json!({ "code": code, "message": message });
        self.change(
            id,
            json!({ "status": "requires_payment_method", "last_payment_error": error }),
        );
        refusal(402, message)
    }

    /// What a payer does on the payment page. Returns the id of the intent.
    pub fn pay(&mut self, session: &str, card: &str, tax_cents: i64) -> String {
        let open = self.objects[session].clone();
        let customer = if open["saves"] == true { &open["customer"] } else { &Value::Null };
        let method = self
            .add("pm", json!({ "customer": customer, "card": { "brand": "visa", "last4": card } }));
        let mut intent =
            json!({ "status": "succeeded", "payment_method": method["id"], "metadata": {} });
        let (intent, mut fields) = match open["amount_total"].as_i64() {
            None => {
                let intent = self.add("seti", intent);
                (
                    id_of(&intent),
                    json!({ "payment_status": "no_payment_required", "setup_intent": intent["id"]
                    }),
                )
            }
            Some(cents) => {
                (intent["amount"], intent["tax"]) = (json!(cents + tax_cents), json!(tax_cents));
                intent["organization"] = open["client_reference_id"].clone();
                let intent = self.add("pi", intent);
                self.report("payment_intent.succeeded", &intent);
                let fields = json!({
                    "payment_status": "paid", "payment_intent": intent["id"],
                        "amount_total": intent["amount"],
                    "total_details": { "amount_tax": tax_cents },
                });
                (id_of(&intent), fields)
            }
        };
        fields["status"] = "complete".into();
        let session = self.change(session, fields);
        self.report("checkout.session.completed", &session);
        intent
    }

    /// A Payment Link, whose session is not made by the server. Returns the session's id.
    pub fn open_link(&mut self, named: Option<&str>, cents: i64, currency: &str) -> String {
        let session =
            json!({ "client_reference_id": named, "amount_total": cents, "currency": currency });
        id_of(&self.add("cs", session))
    }

    fn claimed(&self, prefix: &str, intent: &str) -> i64 {
        let stands = |it: &&Value| {
            it["payment_intent"] == intent && it["status"] != "failed" && it["status"] != "won"
        };
        self.all(prefix).iter().filter(stands).map(|it| it["amount"].as_i64().unwrap()).sum()
    }

    /// What the card has paid and not got back.
    pub fn kept_cents(&self, intent: &str) -> i64 {
        self.objects[intent]["amount"].as_i64().unwrap()
            - self.claimed("re_", intent)
            - self.claimed("dp_", intent)
    }

    pub fn refund(&mut self, intent: &str, cents: Option<i64>, metadata: Value) -> Option<Value> {
        let kept = self.kept_cents(intent);
        let cents = Some(cents.unwrap_or(kept)).filter(|cents| (1..=kept).contains(cents))?;
        let refund = json!({ "payment_intent": intent, "amount": cents, "status": "succeeded",
            "metadata": metadata });
        let refund = self.add("re", refund);
        self.report("refund.created", &refund);
        let charge = json!({
            "id": format!("ch_{intent}"), "payment_intent": intent,
                "amount_refunded": self.claimed("re_", intent),
        });
        self.report("charge.refunded", &charge);
        Some(refund)
    }

    /// Of all that is kept. Returns the dispute's id.
    pub fn dispute(&mut self, intent: &str) -> String {
        let dispute = json!({ "payment_intent": intent, "amount": self.kept_cents(intent),
            "status": "needs_response" });
        let dispute = self.add("dp", dispute);
        self.report("charge.dispute.created", &dispute);
        id_of(&dispute)
    }

    /// A dispute is `won` or `lost`, and a refund has `failed`.
    pub fn conclude(&mut self, id: &str, status: &str) {
        let object = self.change(id, json!({ "status": status }));
        self.report(
            if status == "failed" { "refund.failed" } else { "charge.dispute.closed" },
            &object,
        );
    }
}
