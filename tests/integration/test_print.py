"""Screenshots and scans, through real Tesseract."""

import base64
import json

import openai
import pytest
from milliseconds import DecisionMachine
from PIL import Image, ImageFilter, ImageOps

from pictures import RECEIPT, as_base64, bill, dense_page, in_shadow, on_a_desk, screenshot
from weirgate_process import Weirgate, engine_config

LABELS = ["billing", "shipping", "login"]
SCHEMA = {"type": "object", "properties": {"total": {"type": "number"}, "date": {"type": "string"}}}
DECLINED = ["Payment failed", "Your card was declined. Please update your billing details."]

BILL_SCHEMA = {"properties": {"invoice_number": {"type": "string"}, "total": {"type": "number"}}}
SPOILED_BILLS = {
    "sideways": lambda: bill().rotate(270, expand=True),
    "upside down": lambda: bill().rotate(180),
    "skewed": lambda: bill().rotate(-6, Image.Resampling.BICUBIC, True, fillcolor="white"),
    "shaded": lambda: in_shadow(bill()),
    "on a desk": lambda: on_a_desk(bill()),
    "in negative": lambda: ImageOps.invert(bill()),
    "small": lambda: bill().reduce(2),
    "huge": lambda: bill().resize((4560, 2880), Image.Resampling.BICUBIC),
    "faint total": lambda: bill("#c8c8c8"),
    "highlighted total": lambda: bill("black", "#f44"),
    "total on a banner": lambda: bill("white", "navy"),
    "total in large type": lambda: bill(total_size=96),
}


@pytest.fixture(scope="module")
def key(server):
    return server.customer(unmetered=True, tier_override=4)[1]


def test_screenshots_are_classified_however_they_were_saved(server, key):
    turned = Image.Exif()
    turned[0x0112] = 6
    parcel = screenshot(["Your parcel is delayed", "The courier will deliver it on Monday."])
    for label, image in [
        ("billing", as_base64(screenshot(DECLINED))),
        ("billing", as_base64(screenshot(DECLINED, "white", (0, 0, 0, 0)))),
        (
            "login",
            as_base64(screenshot(["Wrong password", "Sign in again"], "#ddd", "#222"), "WEBP"),
        ),
        ("shipping", as_base64(parcel.rotate(90, expand=True), "JPEG", exif=turned)),
    ]:
        body = {"image": image, "labels": LABELS}
        reply = server.call(key, "POST /v1/decision-machine-1/classify", body)
        assert reply.json().get("label") == label, reply.text


def test_a_receipt_is_read_by_the_official_clients(server, key):
    receipt = as_base64(screenshot(RECEIPT))
    client, image = DecisionMachine(key, base_url=server.url), base64.b64decode(receipt)
    answer = client.answer("", "Who served the customer?", image=image)
    assert (answer.answer, answer.start) == ("Ida Brandt", None)

    url = {"url": f"data:image/png;base64,{receipt}", "detail": "low"}
    completion = openai.OpenAI(api_key=key, base_url=f"{server.url}/v1").chat.completions.create(
        model="decision-machine-1",
        messages=[{"role": "user", "content": [{"type": "image_url", "image_url": url}]}],
        response_format={"type": "json_schema", "json_schema": {"name": "a", "schema": SCHEMA}},
    )
    assert json.loads(completion.choices[0].message.content) == {
        "total": 14,
        "date": "14 March 2027",
    }
    assert 2196 < completion.usage.prompt_tokens < 2300

    def decide(capability, **body):
        line = f"POST /v1/decision-machine-1/{capability}"
        return server.call(key, line, {"image": receipt, **body}).json()

    verified = decide("verify", field={"name": "total"}, value=14)
    assert verified == {"matches": True, "probability": 1, "found": ["14.00"]}
    person = {
        "type": "person",
        "text": "Ida Brandt",
        "probability": None,
        "start": None,
        "end": None,
    }
    assert person in decide("entities", types=["person"])["entities"]
    assert decide("yes-no", statement="Someone bought bread.")["answer"]


@pytest.mark.parametrize("fault", SPOILED_BILLS)
def test_a_bill_is_read_however_it_was_scanned(server, key, fault):
    body = {"image": as_base64(SPOILED_BILLS[fault]()), "schema": BILL_SCHEMA}
    reply = server.call(key, "POST /v1/decision-machine-1/extract", body)
    assert reply.json() == {"data": {"invoice_number": "NT-7714", "total": 735.4}}


def test_a_total_whose_cents_are_smudged_is_not_given_as_sure(server, key):
    def probability(image):
        body = {"image": as_base64(image), "schema": BILL_SCHEMA, "evidence": True}
        reply = server.call(key, "POST /v1/decision-machine-1/extract", body)
        return reply.json()["evidence"]["total"]["probability"]

    smudged, cents = bill(), (178, 245, 235, 285)
    smudged.paste(smudged.crop(cents).filter(ImageFilter.GaussianBlur(5)), cents)
    assert probability(smudged) < 0.7 and probability(bill()) > 0.9


def test_without_tesseract_the_error_says_how_to_install_it(tmp_path):
    config = 'decisions.engine = "smol"\n' + engine_config("http://127.0.0.1:9")
    with Weirgate(tmp_path, config, {"PATH": str(tmp_path)}) as server:
        body = {"image": as_base64(screenshot(DECLINED)), "labels": LABELS}
        reply = server.call(
            server.customer("test")[1], "POST /v1/decision-machine-1/classify", body
        )
        assert reply.status == 503 and "apt-get install tesseract-ocr" in reply.text


def test_the_last_line_of_a_dense_page_is_read(server, key):
    page = dense_page(120, "Deposit: 4750")
    schema = {"properties": {"deposit": {"type": "number"}}}
    body = {"image": as_base64(page), "schema": schema}
    reply = server.call(key, "POST /v1/decision-machine-1/extract", body)
    assert reply.json() == {"data": {"deposit": 4750}}
