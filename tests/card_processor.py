"""`localstripe` on loopback, behind a fake of what it lacks: Checkout, idempotency keys, and events
for refunds. The fake follows Stripe's documentation, and the `stripe` package signs its events."""

import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import requests
import stripe

from free_port import free_port
from weirgate_process import wait_until

SECRET_KEY, WEBHOOK_SECRET = "sk_test_of_the_tests", "whsec_of_the_tests"
ENV = {"STRIPE_SECRET_KEY": SECRET_KEY, "STRIPE_WEBHOOK_SECRET": WEBHOOK_SECRET}
GOOD, DECLINING, AUTHENTICATING = "4242424242424242", "4000000000000341", "4000002760003184"
# Its own command listens on every address, and keeps its state in a shared file.
LOCALSTRIPE = """import sys
from aiohttp import web
from localstripe import resources, server
type(resources.store).dump_to_disk = lambda _: None
web.run_app(server.app, host="127.0.0.1", port=int(sys.argv[1]), print=None)"""
PAGE = """<!doctype html><title>Pay</title><h1>{cents} cents</h1>
<form method=post><label>Card number <input name=number></label><button>Pay</button></form>"""


class Processor(ThreadingHTTPServer):
    def __init__(self, behind):
        super().__init__(("127.0.0.1", 0), Handler)
        self.behind, self.url = behind, f"http://127.0.0.1:{self.server_port}"
        self.own, self.replies, self.events = {}, {}, []
        self.lock = threading.RLock()
        # Where events go. With none, only the reconciliation finds them.
        self.webhook_urls = []
        # Called after a charge is confirmed, and before that is answered.
        self.on_confirm = lambda: None

    def local(self, method, path, form=None):
        where = {"params" if method == "GET" else "data": form}
        reply = requests.request(
            method, self.behind + path, auth=(SECRET_KEY, ""), timeout=30, **where
        )
        return reply.status_code, reply.json()

    def make(self, path, **form):
        status, made = self.local("POST", path, form)
        assert status == 200, made
        return made

    def paid_cents(self):
        intents = self.local("GET", "/v1/payment_intents", {"limit": 100})[1]["data"]
        return [intent["amount"] for intent in intents if intent["status"] == "succeeded"]

    def report(self, kind, subject):
        event = {"id": f"evt_{len(self.events)}", "type": kind, "created": int(time.time())}
        self.events.append(event | {"data": {"object": dict(subject)}})
        threading.Thread(target=self.send, args=[json.dumps(self.events[-1])]).start()

    def send(self, body):
        signature = stripe.WebhookSignature.generate_signature_header(body, WEBHOOK_SECRET)
        for url in self.webhook_urls:
            with suppress(requests.ConnectionError):
                requests.post(url, body, headers={"stripe-signature": signature}, timeout=30)

    def answer(self, method, path, form):
        name = path.rsplit("/", 1)[1]
        if path == "/v1/events":
            since = int(form["created[gte]"])
            events = [event for event in reversed(self.events) if event["created"] >= since]
            return 200, {"data": events, "has_more": False}
        if path == "/v1/checkout/sessions":
            return 200, self.open_session(form)
        if name in self.own:
            return 200, self.own[name]
        # It takes this only when an intent is made.
        form.pop("off_session", None)
        status, reply = self.local(method, path, form)
        if (method, name, status) == ("POST", "refunds", 200):
            self.report("refund.created", reply)
        elif name == "confirm" and reply.get("status") == "succeeded":
            self.on_confirm()
            self.report("payment_intent.succeeded", reply)
        return status, reply

    def open_session(self, form):
        name, cents = f"cs_test_{len(self.own)}", form.get("line_items[0][price_data][unit_amount]")
        metadata = {key[9:-1]: value for key, value in form.items() if key.startswith("metadata[")}
        self.own[name] = {
            "id": name,
            "created": int(time.time()),
            "url": f"{self.url}/pay/{name}",
            "status": "open",
            "payment_status": "unpaid" if cents else "no_payment_required",
            "currency": "usd",
            "amount_total": cents and int(cents),
            "metadata": metadata,
            "saves": not cents or "payment_intent_data[setup_future_usage]" in form,
        } | {key: form[key] for key in ("customer", "client_reference_id", "success_url")}
        return self.own[name]

    def pay(self, name, number):
        """Returns where the payer goes next."""
        session = self.own[name]
        card = {"number": number, "exp_month": 12, "exp_year": 2099, "cvc": "123"}
        card = {f"card[{key}]": value for key, value in card.items()}
        method = self.make("/v1/payment_methods", type="card", **card)["id"]
        if session["saves"]:
            self.make(f"/v1/payment_methods/{method}/attach", customer=session["customer"])
        if cents := session["amount_total"]:
            terms = {
                "amount": cents,
                "currency": "usd",
                "payment_method": method,
                "confirm": "true",
            }
            intent = self.make("/v1/payment_intents", **terms)["id"]
            session |= {"payment_intent": intent, "payment_status": "paid"}
        else:
            session["setup_intent"] = intent = f"seti_{len(self.own)}"
            self.own[intent] = {"id": intent, "status": "succeeded", "payment_method": method}
        session["status"] = "complete"
        self.report("checkout.session.completed", session)
        return session["success_url"].replace("{CHECKOUT_SESSION_ID}", name)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def reply(self, status, body, **headers):
        with suppress(ConnectionError):
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body.encode())

    def do_GET(self):
        processor, (_, _, path, query, _) = self.server, urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("content-length", 0))).decode()
        form, key = dict(parse_qsl(query or body)), self.headers.get("idempotency-key")
        with processor.lock:
            if path.startswith("/pay/") and self.command == "GET":
                return self.reply(200, PAGE.format(cents=processor.own[path[5:]]["amount_total"]))
            if path.startswith("/pay/"):
                return self.reply(303, "", location=processor.pay(path[5:], form["number"]))
            if self.headers.get("authorization") != f"Bearer {SECRET_KEY}":
                return self.reply(401, "{}")
            status, reply = processor.replies.get(key) or processor.answer(self.command, path, form)
            if key:
                processor.replies[key] = status, reply
            return self.reply(status, json.dumps(reply))

    do_POST = do_GET


@contextmanager
def card_processor():
    port = free_port()
    with subprocess.Popen([sys.executable, "-c", LOCALSTRIPE, str(port)]) as behind:
        try:
            with Processor(f"http://127.0.0.1:{port}") as processor:

                def is_up():
                    with suppress(requests.ConnectionError):
                        return processor.local("GET", "/v1/customers")[0] == 200

                wait_until(is_up, pause_s=0.05)
                threading.Thread(target=processor.serve_forever, daemon=True).start()
                yield processor
                processor.shutdown()
        finally:
            behind.kill()
