"""Stored classifiers with the real encoders: in Chromium, and on two nodes."""

from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from browsing import chromium, look, press, sign_in
from pictures import as_base64, screenshot
from store_processes import store_config
from weirgate_process import Weirgate, wait_until

CLASSIFY = "POST /v1/decision-machine-1/classify"
TICKETS = {
    "Q1": ["I was charged twice", "Refund my last invoice", "My card was billed again"],
    "Q2": ["Where is my parcel?", "The delivery is late", "My package never came"],
    "<b>Q3</b>": ["I forgot my password", "I cannot sign in", "My login does not work"],
}
ROWS = [(text, label) for label, texts in TICKETS.items() for text in texts]


def examples(rows):
    return {"examples": [{"text": text, "label": label} for text, label in rows]}


def test_a_csv_file_is_learnt_tried_and_deleted_in_the_console(server):
    organization, key = server.customer(credit="10")
    rows = [*ROWS, ("Where is my parcel? <img src=x> It is late", "Q1")]
    sheet = "\ufeffTicket;Queue\r\n" + "".join(f"{text};{label}\r\n" for text, label in rows)
    file = {"name": "tickets.csv", "mimeType": "text/csv", "buffer": sheet.encode()}
    with chromium() as browser:
        page = browser.new_page()
        sign_in(page, server.url)
        page.goto(f"{server.url}/console{organization}/keys")
        press(page, "Classifiers", "link")
        page.get_by_label("Name", exact=True).fill("tickets")
        page.get_by_label("Text column").fill("Ticket")
        for column in ("Team", "Queue"):
            page.get_by_label("CSV file").set_input_files(file)
            page.get_by_label("Label column").fill(column)
            press(page, "Learn")
            expect(page.get_by_role("alert")).to_have_count(int(column == "Team"))
        expect(page.locator(".figures")).to_contain_text("of 3 labels")

        page.get_by_label("Text to try").fill("Please reset my password")
        press(page, "Classify")
        expect(page.locator(".verdict")).to_have_text("<b>Q3</b>")
        look(page, "classifier")
        press(page, "Classifiers", "link")
        look(page, "classifiers")

        press(page, "tickets", "link")
        page.get_by_text("Delete this classifier").click()
        press(page, "Delete for good")
        expect(page.locator("main")).to_contain_text("No classifiers yet.")
    assert server.call(key, "GET /v1/classifiers/tickets").status == 404


def test_a_screenshot_is_classified_by_a_stored_classifier(server):
    _, key = server.customer(credit="10")
    assert server.call(key, "PUT /v1/classifiers/tickets", examples(ROWS)).status == 200
    image = as_base64(screenshot(["Your parcel is delayed.", "The delivery comes on Monday."]))
    reply = server.call(key, CLASSIFY, {"image": image, "classifier": "tickets"})
    assert reply.json()["label"] == "Q2"


def test_two_nodes_share_a_classifier_and_lose_no_addition(tmp_path, postgres, valkey):
    config = store_config(postgres.new_database(), valkey.url)
    path, body = "/v1/classifiers/tickets", {"text": "Any news of my box?", "classifier": "tickets"}
    with Weirgate(tmp_path / "one", config) as one, Weirgate(tmp_path / "two", config) as two:
        _, key = one.customer(credit="10")
        assert one.call(key, f"PUT {path}", examples(ROWS)).status == 200
        wait_until(lambda: two.call(key, CLASSIFY, body).status == 200)
        assert two.call(key, CLASSIFY, body).json() == one.call(key, CLASSIFY, body).json()

        def add(number):
            added = examples([(f"Order {number} has not arrived", "Q2")])
            return (one, two)[number % 2].call(key, f"POST {path}/examples", added).status

        with ThreadPoolExecutor(8) as pool:
            assert set(pool.map(add, range(16))) == {200}
        assert two.call(key, f"GET {path}").json()["example_count"] == len(ROWS) + 16

        assert one.call(key, f"DELETE {path}").status == 200
        wait_until(lambda: two.call(key, CLASSIFY, body).status == 404)
