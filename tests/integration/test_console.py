"""The console's whole story in Chromium. It leaves a picture of each page in target/screenshots."""

import re

from playwright.sync_api import expect

from browsing import chromium, look, press, sign_in
from recordings import FIXTURES

NAME = "Harbour <img src=x> & <b>Sons</b>"
TASKS = ["yes-no", "classify-tree", "rate", "answer", "entities", "extract", "verify"]


def test_from_an_organization_to_a_revoked_key(server):
    with chromium() as browser:
        operator, customer = browser.new_page(), browser.new_page()
        requested = []
        customer.on("request", lambda request: requested.append(request.url))
        operator.goto(server.url)
        look(operator, "sign-in")
        sign_in(operator, server.url)
        operator.get_by_label("Name", exact=True).fill(NAME)
        press(operator, "Create organization")
        expect(operator.locator("h1")).to_contain_text(NAME)
        press(operator, "Settings", "link")
        press(operator, "Issue a link")
        look(operator, "settings")

        customer.goto(operator.locator(".secret").inner_text())
        look(customer, "link")
        press(customer, "Sign in")
        customer.get_by_label("Name").fill("<b>shop</b>")
        customer.get_by_label("Kind").select_option("production")
        press(customer, "Create key")
        key = customer.locator(".secret").inner_text()
        look(customer, "keys")
        customer.reload()
        expect(customer.get_by_role("alert")).to_contain_text("sent before")
        expect(customer.locator("tbody tr")).to_have_count(1)
        for page in ("Billing", "Limits", "Usage", "Playground", "Keys"):
            press(customer, page, "link")
            expect(customer.locator(".warn")).to_contain_text("no production access")
        for page in ("Plans", "Status", "Organizations"):
            press(operator, page, "link")
            expect(operator.locator(".warn").first).to_be_visible()
            look(operator, page.lower())

        press(operator, NAME, "link")
        press(operator, "Billing", "link")
        for amount in ("1,0", "20"):
            operator.get_by_label("Reference").fill("<b>invoice</b> 1/27")
            operator.get_by_label("Amount").fill(amount)
            press(operator, "Record payment")
            expect(operator.get_by_role("alert")).to_have_count(int(amount != "20"))
        look(operator, "billing")
        press(customer, "Billing", "link")
        press(customer, "Refresh")
        expect(customer.locator("main")).to_contain_text("Tier 2 needs $30.00 more")
        expect(customer.locator(".warn")).to_have_count(0)

        press(customer, "Playground", "link")
        press(customer, "Run")
        expect(customer.locator(".verdict")).to_have_text("billing")
        look(customer, "classify")
        customer.reload()
        expect(customer.get_by_role("alert")).to_contain_text("sent before")
        for task in TASKS:
            press(customer, task, "link")
            if task == "entities":
                customer.get_by_label("Text").fill("\n🥐 <b>Rye</b>\nServed by Ida Brandt.")
            press(customer, "Run")
            expect(customer.locator("#result")).to_contain_text("ms of inference")
            if task in ("answer", "entities"):
                expect(customer.locator("mark").last).to_have_text(
                    re.compile("^Ida Brandt(person)?$")
                )
            look(customer, task)
        press(customer, "transcribe", "link")
        customer.get_by_label("Recording").set_input_files(FIXTURES / "english.opus")
        customer.get_by_role("button", name="Run").click(timeout=120_000)
        expect(customer.locator("#result")).to_contain_text("kitchen")
        look(customer, "transcribe")

        press(customer, "Limits", "link")
        expect(customer.frame_locator("iframe").locator("table")).to_contain_text("of 1,000")
        look(customer, "limits")
        press(customer, "Usage", "link")
        expect(customer.locator(".figure dd").first).to_have_text("9")
        look(customer, "usage")
        with customer.expect_download() as download:
            press(customer, "Download CSV", "link")
        assert "<b>shop</b>,rakeaudio,1," in download.value.path().read_text()

        press(customer, "Keys", "link")
        assert server.call(key, "GET /v1/account").status == 200
        customer.get_by_text("Revoke", exact=True).click()
        press(customer, "Revoke for good")
        expect(customer.locator(".badge")).to_have_text("Revoked")
        assert server.call(key, "GET /v1/account").status == 401
        press(customer, "Sign out")
        customer.goto(f"{server.url}/console/reference")
        customer.get_by_text("/v1/decision-machine-1/classify", exact=True).click()
        look(customer, "reference")
        assert all(url.startswith(server.url) for url in requested)


def test_settings_that_were_opened_earlier_lift_no_suspension(server):
    organization = server.admin("POST /orgs", {"name": "Early"})["id"]
    with chromium() as browser:
        operator = browser.new_page()
        sign_in(operator, server.url)
        operator.goto(f"{server.url}/console/orgs/{organization}/settings")
        server.admin(f"PATCH /orgs/{organization}", {"suspended": True})
        operator.get_by_label("Name", exact=True).fill("Late")
        press(operator, "Save")
        expect(operator.locator("h1")).to_contain_text("Late")
        expect(operator.get_by_label("Suspended")).to_be_checked()
