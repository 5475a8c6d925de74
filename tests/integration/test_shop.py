"""A stranger becomes a customer in Chromium, with a real SMTP server and `localstripe`."""

import email.policy
import json
import os
import re
import shutil
import signal
import ssl
import subprocess
import sys
from contextlib import contextmanager
from decimal import Decimal

import pytest
import requests
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from playwright.sync_api import expect

from browsing import chromium, look, press, sign_in
from card_processor import AUTHENTICATING, DECLINING, ENV, GOOD, card_processor
from free_port import free_port
from nodes import BODY, CHAT, nodes
from pdfs import document, typed
from recordings import FIXTURES
from store_processes import store_config
from weirgate_process import Weirgate, wait_until

NAME = "Harbour <b>Bakery</b> & Söhne"
TASKS = ["yes-no", "classify", "classify-tree", "rate", "answer", "entities", "extract", "verify"]
# A call of BODY costs $2.
DEAR_ENGINE = """
[[engines]]
model = "{model}"
kind = "openai"
urls = ["{url}"]
price = {{ input = "100000", output = "100000" }}
"""


class Inbox(list):
    async def handle_DATA(self, _server, _session, envelope):
        self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"

    def next(self, subject):
        wait_until(lambda: any(subject in mail["subject"] for mail in self))
        self.remove(mail := next(mail for mail in self if subject in mail["subject"]))
        return mail.get_content()


@contextmanager
def smtp_server(certificate):
    """It takes mail only over STARTTLS, and with a password."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate)
    inbox = Inbox()
    controller = Controller(
        inbox,
        hostname="127.0.0.1",
        port=free_port(),
        tls_context=context,
        require_starttls=True,
        auth_required=True,
        authenticator=lambda *sent: AuthResult(success=sent[-1].password == b"the password"),
    )
    controller.start()
    try:
        yield inbox, controller.port
    finally:
        controller.stop()


@pytest.fixture
def processor():
    with card_processor() as running:
        yield running


def stripe_config(processor):
    return f'payments.stripe = {{ api_url = "{processor.url}", reconcile_every = "1s" }}\n'


def pay(page, number=GOOD):
    page.get_by_label("Card number").fill(number)
    press(page, "Pay")
    expect(page.get_by_role("status")).to_contain_text("gone through")


def test_a_stranger_signs_up_buys_runs_low_is_topped_up_and_buys_and_cancels_a_plan(
    tmp_path, engine_url, processor, tls
):
    with smtp_server(tls[1]) as (inbox, smtp_port), chromium() as browser:
        config = f"""{stripe_config(processor)}
models.builtin = false
signup.open = true
billing = {{ bundles = ["10", "50"], contact = "help@example.com", low_credit = "5" }}
plans = {{ api-small.price = "20", api-medium.price = "60", sail.price = "30" }}
[mail]
host = "localhost"
port = {smtp_port}
tls = "starttls"
username = "shop"
password_env = "SMTP_PASSWORD"
from = "Shop <shop@example.com>"
""" + DEAR_ENGINE.format(model="smol", url=engine_url)
        env = ENV | {"SMTP_PASSWORD": "the password", "SSL_CERT_FILE": str(tls[0])}
        with Weirgate(tmp_path, config, env) as server:
            processor.webhook_urls = [f"{server.url}/webhooks/stripe"]
            page = browser.new_page()
            key = sign_up_and_buy(page, server, inbox)
            run_low_and_top_up(page, server, inbox, key)
            buy_and_cancel_a_plan(page, server, key)
            assert processor.paid_cents() == [1000, 1000, 2000]
            refund_as_the_operator(browser.new_page(), server)
            fail_to_top_up(page, inbox)
            assert processor.paid_cents() == [1000, 1000, 2000] and not inbox
            assert not re.search("ida@|link_sk|sk_test|whsec|the password", server.log.read_text())


def sign_up_and_buy(page, server, inbox):
    page.goto(f"{server.url}/pricing")
    look(page, "pricing")
    press(page, "Sign up", "link")
    page.get_by_label("Email").fill("Ida@Example.com ")
    look(page, "sign-up")
    press(page, "Send me a link")
    link = re.search(r"http\S+", inbox.next("signing up"))[0]
    assert requests.get(link, timeout=10).status_code == 200
    page.goto(link)
    page.get_by_label("Name of your organization").fill(NAME)
    press(page, "Create organization")
    expect(page.locator("h1")).to_contain_text(NAME)
    expect(page.get_by_role("status")).to_contain_text("Welcome")

    press(page, "Billing", "link")
    look(page, "billing-new")
    press(page, "Buy $10.00")
    pay(page)
    expect(page.locator(".figure dd").first).to_have_text("$10.00")
    press(page, "Keys", "link")
    expect(page.get_by_role("status")).to_have_count(0)
    page.get_by_label("Name").fill("the-backend-of-the-shop-in-the-harbour-" * 3)
    page.get_by_label("Kind").select_option("production")
    press(page, "Create key")
    key = page.locator(".secret").inner_text()
    page.get_by_text("Revoke", exact=True).click()
    look(page, "keys-revoking")
    return key


def run_low_and_top_up(page, server, inbox, key):
    assert [server.call(key, CHAT, BODY).status for _ in range(3)] == [200] * 3
    assert NAME in inbox.next("credit is low")
    press(page, "Billing", "link")
    expect(page.locator(".warn")).to_contain_text("Credit is low: $4.00")
    press(page, "Save a card")
    pay(page)
    page.set_viewport_size({"width": 390, "height": 600})
    page.get_by_label("At most").fill("5")
    press(page, "Switch on")
    expect(page.get_by_role("alert")).to_have_text("Enter at least one top-up of $10.00.")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    look(page, "billing-error")
    page.get_by_label("At most").fill("$50")
    press(page, "Switch on")
    wait_until(
        lambda: server.call(key, "GET /v1/account").json()["balance_usd"] == "14.00", 30, 0.2
    )


def buy_and_cancel_a_plan(page, server, key):
    press(page, "Buy api-small")
    pay(page)
    assert "x-ratelimit-limit-plan-tokens-per-second" in server.call(key, CHAT, BODY).headers
    page.get_by_text("Change to this plan").click()
    page.get_by_text("Cancel", exact=True).click()
    look(page, "billing-plan")
    press(page, "Cancel the plan")
    expect(page.get_by_role("status")).to_contain_text("cancelled")
    expect(page.locator(".warn")).to_have_count(0)
    page.get_by_role("navigation", name="Month").get_by_role("link").first.click()
    figures = page.locator(".figure dd:not(.quiet)")
    expect(figures).to_have_text(["$0.00", "$20.00", "$6.00", "$14.00"])
    look(page, "statement")
    press(page, "Members", "link")
    look(page, "members")


def refund_as_the_operator(page, server):
    sign_in(page, server.url)
    press(page, NAME, "link")
    press(page, "Billing", "link")
    page.get_by_text("Refund", exact=True).first.click()
    look(page, "billing-refunding")
    press(page, "Refund in full")
    expect(page.get_by_role("status")).to_contain_text("refunded")
    expect(page.locator(".warn")).to_contain_text("api-small ended")


def fail_to_top_up(page, inbox):
    press(page, "Billing", "link")
    press(page, "Switch off")
    for number, words in ((DECLINING, "declined"), (AUTHENTICATING, "Your bank wants")):
        press(page, "Use another card")
        pay(page, number)
        page.get_by_label("When the balance").fill("20")
        press(page, "Switch on")
        assert words in inbox.next("charge of your card failed")
        page.reload()
        expect(page.locator(".warn").last).to_contain_text(words)


def test_one_crossing_is_one_charge_when_the_charging_node_is_killed(
    tmp_path, engine_url, processor, postgres, valkey
):
    config = store_config(postgres.new_database(), valkey.url) + stripe_config(processor)
    config += DEAR_ENGINE.format(model="dear", url=engine_url)
    with nodes(tmp_path, engine_url, [config] * 2, ENV) as servers:
        organization, key = servers[0].customer()
        console, billing = requests.Session(), f"{servers[0].url}/console{organization}/billing"
        console.headers["sec-fetch-site"] = "same-origin"
        console.post(servers[0].admin(f"POST {organization}/links")["url"])
        opened = console.post(f"{billing}/checkout", {"bundle": "10", "saves_card": "on"})
        console.post(re.search(r'href="(http[^"]+)"', opened.text)[1], {"number": GOOD})
        settings = {"threshold": "5", "amount": "10", "monthly_most": "100"}
        assert "top-up is on" in console.post(f"{billing}/top-up", settings).text

        # The card is charged, and no node hears of it.
        processor.on_confirm = lambda: [server.stop(signal.SIGKILL) for server in servers]
        for turn in range(3):
            assert servers[turn % 2].call(key, CHAT, BODY | {"model": "dear"}).status == 200
        wait_until(lambda: all(server.process.poll() is not None for server in servers))
        processor.on_confirm = lambda: None
        for server in servers:
            server.start()
        wait_until(lambda: Decimal(servers[1].admin(f"GET {organization}")["balance_usd"]) == 14)
        assert processor.paid_cents() == [1000, 1000]


def untimed(text):
    return json.loads(text, object_hook=lambda it: it | {"inference_ms": None})


def run_snippets(page, folder, key):
    """Each as it stands on the page. Returns the one result that they and the page all give."""
    programs = {
        "curl": ["bash", "-euc"],
        "Python": [sys.executable, "-c"],
        "TypeScript": ["node", "--input-type=module", "--eval"],
    }
    shown = untimed(page.locator("#result pre").text_content())
    for language, program in programs.items():
        code = page.locator("details", has=page.get_by_text(language, exact=True)).locator("pre")
        env = os.environ | {"WEIRGATE_KEY": key}
        printed = subprocess.check_output([*program, code.text_content()], cwd=folder, env=env)
        assert untimed(printed) == shown, language
    return shown


def test_every_snippet_makes_the_playgrounds_call_and_a_file_is_kept(server, tmp_path):
    organization, key = server.customer(unmetered=True, tier_override=4)
    invoice, recording = tmp_path / "Ida's $bill 1.pdf", tmp_path / "-a call.opus"
    invoice.write_bytes(document([typed(["Invoice 77 from Mill Ltd", "Total: $84.25"])]))
    shutil.copy(FIXTURES / "english.opus", recording)
    with chromium() as browser:
        page = browser.new_page()
        page.set_default_timeout(120_000)
        sign_in(page, server.url)
        for task in TASKS:
            page.goto(f"{server.url}/console{organization}/playground/{task}")
            if task == "answer":
                page.get_by_label("Text").fill('It\'s "$HOME" \\ `id` 🥐\nContact: Ida Brandt')
            press(page, "Run")
            run_snippets(page, tmp_path, key)

        press(page, "extract", "link")
        page.get_by_label("Image or PDF").set_input_files(invoice)
        press(page, "Run")
        schema = page.locator("textarea.code").input_value()
        page.locator("textarea.code").fill("{")
        press(page, "Run")
        expect(page.locator(".field [role=alert]")).to_be_in_viewport()
        page.locator("textarea.code").fill(schema)
        press(page, "Run")
        assert run_snippets(page, tmp_path, key)["data"]["total"] == 84.25
        look(page, "playground-file")

        press(page, "transcribe", "link")
        page.get_by_label("Recording").set_input_files(recording)
        press(page, "Run")
        assert "kitchen" in json.dumps(run_snippets(page, tmp_path, key))
