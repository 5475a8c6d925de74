"""PDFs through the real clients, the real worker and Tesseract."""

import datetime
import enum
import json
import time
import zlib
from concurrent.futures import ThreadPoolExecutor

import milliseconds
import openai
import pydantic
import pytest

from pdfs import data_url, document, scanned, typed

EXTRACT = "/v1/decision-machine-1/extract"
HEADER = ("Description", "Quantity", "Unit price", "Amount")
FIRST_PAGE = [
    "Fernhill Joinery Ltd",
    "",
    "Invoice number: FJ-2086",
    "Invoice date: 14 March 2027",
    "Due date: 13 April 2027",
    "Status: Unpaid",
    "",
    HEADER,
    ("Oak shelf", "4", "38.50", "154.00"),
    ("Brass hinge", "12", "2.25", "27.00"),
]
SECOND_PAGE = [
    HEADER,
    ("Fitting", "3", "45.00", "135.00"),
    "",
    "Total: £316.00",
    "",
    "Delivery details",
    "Carrier: Swift Freight",
    "Dock: North gate",
]
INVOICE = data_url(document([typed(FIRST_PAGE), typed(SECOND_PAGE)]))
TOTAL = {"properties": {"total": {"type": "number"}}}


class Status(enum.Enum):
    PAID = "paid"
    UNPAID = "unpaid"


class Item(pydantic.BaseModel):
    description: str
    quantity: int
    amount: float


class Invoice(pydantic.BaseModel):
    invoice_number: str
    invoice_date: datetime.date
    due_date: datetime.date
    status: Status
    items: list[Item]
    delivery_details: dict[str, str]
    total: float


EXPECTED = Invoice(
    invoice_number="FJ-2086",
    invoice_date=datetime.date(2027, 3, 14),
    due_date=datetime.date(2027, 4, 13),
    status=Status.UNPAID,
    items=[
        Item(description="Oak shelf", quantity=4, amount=154),
        Item(description="Brass hinge", quantity=12, amount=27),
        Item(description="Fitting", quantity=3, amount=135),
    ],
    delivery_details={"Carrier": "Swift Freight", "Dock": "North gate"},
    total=316,
)


def extract(server, key, pdf):
    body = {"document": data_url(pdf), "schema": TOTAL, "evidence": True}
    return server.call(key, f"POST {EXTRACT}", body)


def test_a_model_parses_through_the_milliseconds_client(server, key):
    client = milliseconds.DecisionMachine(key, base_url=server.url)
    reply = client.post(EXTRACT, {"document": INVOICE, "schema": Invoice.model_json_schema()})
    assert Invoice.model_validate(reply["data"]) == EXPECTED


def test_a_model_parses_through_the_openai_client(server, key):
    client = openai.OpenAI(api_key=key, base_url=f"{server.url}/v1", max_retries=0)
    content = [
        {"type": "file", "file": {"filename": "invoice.pdf", "file_data": INVOICE}},
        {"type": "text", "text": "Read this invoice."},
    ]
    reply = client.chat.completions.parse(
        model="decision-machine-1",
        messages=[{"role": "user", "content": content}],
        response_format=Invoice,
    )
    assert reply.choices[0].message.parsed == EXPECTED


def test_a_scan_is_read_and_its_page_is_given(server, key):
    pdf = scanned([["Thank you for your order."], ["Coffee beans 9.80", "Total: 14.60"]])
    reply = extract(server, key, pdf).json()
    assert (reply["data"]["total"], reply["evidence"]["total"]["page"]) == (14.6, 2)


def test_only_an_empty_password_opens_a_file(server, key):
    page = typed(["Total: 52.10"])
    assert extract(server, key, document([page], b"")).json()["data"] == {"total": 52.1}
    locked = extract(server, key, document([page], b"secret"))
    assert (locked.status, locked.json()["error"]["code"]) == (400, "document_needs_password")


def test_eval_reads_a_document_file(server, tmp_path):
    (tmp_path / "bill.pdf").write_bytes(document([typed(["Total: 52.10"])]))
    case = {"capability": "extract", "request": {"schema": TOTAL}, "expected": {"total": 52.1}}
    (tmp_path / "cases.jsonl").write_text(json.dumps(case | {"document_file": "bill.pdf"}))
    report = server.command("eval", str(tmp_path / "cases.jsonl"), "--json")
    assert json.loads(report.stdout)["accuracy"] == 1


def inflating_to_two_gigabytes():
    packer = zlib.compressobj(1)
    packed = b"".join(packer.compress(bytes(1 << 20)) for _ in range(2048)) + packer.flush()
    return document([packed], filters=b"/FlateDecode/FlateDecode")


def drawing_without_end():
    forms = [b"/X%d Do " % (depth + 1) * 100 for depth in range(8)]
    return document([b"/X0 Do"], forms=[*forms, b""])


@pytest.mark.parametrize("make", [inflating_to_two_gigabytes, drawing_without_end])
def test_a_file_that_asks_too_much_is_refused_while_others_are_served(server, key, make):
    other = server.customer(unmetered=True, tier_override=4)[1]
    sound, hostile = document([typed(["Total: 7"])]), make()
    before_mb = server.reset_peak_memory_mb()
    with ThreadPoolExecutor() as pool:
        started = time.monotonic()
        refused = pool.submit(extract, server, key, hostile)
        while not refused.done():
            served = extract(server, other, sound)
            assert served.json().get("data") == {"total": 7}, served.text
    assert refused.result().json()["error"]["code"] == "document_too_large"
    assert time.monotonic() - started < 60
    assert server.memory_mb() - before_mb < 100


def test_a_form_that_draws_itself_does_no_harm(server, key):
    pdf = document([typed(["Total: 7"]) + b"/X0 Do"], forms=[b"/X0 Do"])
    assert extract(server, key, pdf).json()["data"] == {"total": 7}
