"""The ledger through killed processes and a full disk."""

import http.client
import itertools
import random
import resource
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from decimal import Decimal

from weirgate_process import Weirgate, wait_until

YES_NO = "POST /v1/decision-machine-1/yes-no"
TOKEN_PRICE = Decimal("0.00000004")


def all_pages(server, path):
    page = server.admin(f"GET {path}?limit=1000")
    rows = page["data"]
    while page["next"]:
        page = server.admin(f"GET {path}?limit=1000&after={page['next']}")
        rows += page["data"]
    return rows


def test_what_was_acknowledged_survives_twenty_kills(tmp_path):
    server = Weirgate(tmp_path).start()
    organization, key = server.customer(credit="10", tier_override=4)
    numbers, called, paid = itertools.count(1), [], []

    def call():
        # Each call has its own token count, by which the ledger's row is found.
        body = {"text": "hi", "statement": "hi", "padding": "x" * 4 * next(numbers)}
        reply = server.call(key, YES_NO, body)
        assert reply.status == 200
        called.append(int(reply.headers["x-input-tokens"]))

    def pay():
        reference = f"payment-{next(numbers)}"
        server.admin(f"POST {organization}/payments", {"reference": reference, "amount_usd": "1"})
        paid.append(reference)
        time.sleep(0.02)

    def until_killed(action):
        with suppress(OSError, http.client.HTTPException):
            for _ in range(5000):
                action()

    try:
        for round_number in range(20):
            with ThreadPoolExecutor(5) as pool:
                load = [pool.submit(until_killed, action) for action in [call] * 4 + [pay]]
                time.sleep(random.Random(round_number).uniform(0.3, 1.0))
                server.stop(signal.SIGKILL)
            for worker in load:
                worker.result()
            server.start()

        calls = [row["input_tokens"] for row in all_pages(server, f"{organization}/calls")]
        ledger = all_pages(server, f"{organization}/ledger")
        references = [entry["reference"] for entry in ledger if entry["kind"] == "credit"]
        balance = Decimal(server.admin(f"GET {organization}")["balance_usd"])
    finally:
        server.stop()
    assert len(called) > 100 and len(paid) > 100
    for acknowledged, stored in [(called, calls), (paid, references)]:
        assert len(set(stored)) == len(stored) and set(acknowledged) <= set(stored)
    assert balance == sum(Decimal(entry["amount_usd"]) for entry in ledger)
    assert balance == 10 + len(references) - 1 - sum(calls) * TOKEN_PRICE
    with closing(sqlite3.connect(server.data / "weirgate.db")) as store:
        assert store.execute("PRAGMA integrity_check").fetchone() == ("ok",)


def test_a_full_disk_refuses_calls_and_service_resumes(tmp_path):
    with Weirgate(tmp_path) as server:
        organization, key = server.customer(credit="10")

        def call():
            return server.call(key, YES_NO, {"text": "hi", "statement": "hi"})

        def limit_files(size_bytes):
            limits = (size_bytes, resource.RLIM_INFINITY)
            resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)

        tokens = int(call().headers["x-input-tokens"])
        # After a checkpoint the store writes over its old log, so no size but 0 stops it.
        limit_files(0)
        assert [call().status for _ in range(5)] == [503] * 5
        assert server.call("", "GET /readyz").status == 503
        limit_files(resource.RLIM_INFINITY)
        wait_until(lambda: call().status == 200)
        balance = Decimal(server.admin(f"GET {organization}")["balance_usd"])
        assert balance == 10 - 2 * tokens * TOKEN_PRICE
