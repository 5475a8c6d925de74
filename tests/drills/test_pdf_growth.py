"""Ten times the pages of a PDF cost about ten times the time and memory, at most."""

import os
import subprocess
import time
from pathlib import Path

from pdfs import data_url, document, typed
from weirgate_process import BINARY

ROWS_A_PAGE = 40
ROW = {"properties": {"part": {"type": "string"}, "amount": {"type": "number"}}}
SCHEMA = {"properties": {"items": {"type": "array", "items": ROW}}}


def statement(page_count):
    def page(first):
        numbers = range(first, first + ROWS_A_PAGE)
        rows = [(f"Bracket B-{it}", str(it % 9 + 1), f"{it + 10}.50") for it in numbers]
        return typed([("Part", "Quantity", "Amount"), *rows])

    return document([page(index * ROWS_A_PAGE) for index in range(page_count)])


def test_a_request_grows_in_step_with_its_pages(server):
    key = server.customer(unmetered=True)[1]

    def cost(page_count):
        body = {"document": data_url(statement(page_count)), "schema": SCHEMA}
        before_mb, started = server.reset_peak_memory_mb(), time.monotonic()
        reply = server.call(key, "POST /v1/decision-machine-1/extract", body)
        assert len(reply.json()["data"]["items"]) == page_count * ROWS_A_PAGE
        return time.monotonic() - started, server.memory_mb() - before_mb

    cost(1)
    (few_s, few_mb), (many_s, many_mb) = cost(10), cost(100)
    print(f"request: {few_s:.2f} s, {few_mb:.0f} MB; then {many_s:.2f} s, {many_mb:.0f} MB")
    # The allocator's reuse hides the first few megabytes.
    assert many_s < 13 * few_s and many_mb < 13 * max(few_mb, 8)


def test_the_worker_grows_in_step_with_its_pages(tmp_path):
    def cost(page_count):
        (tmp_path / "order").write_bytes(b'"Text"\n' + statement(page_count))
        with (tmp_path / "order").open() as order:
            worker = subprocess.Popen(
                [BINARY, "read-pdf"],
                stdin=order,
                stdout=subprocess.PIPE,
                env={"MIMALLOC_ARENA_RESERVE": "0"},
                pipesize=4096,
            )
        # The small pipe keeps it alive until its peak memory has been read.
        assert worker.stdout and worker.stdout.read(1)
        status = Path(f"/proc/{worker.pid}/status").read_text()
        assert worker.stdout.read().count(b"Bracket") == page_count * ROWS_A_PAGE
        usage = os.wait4(worker.pid, 0)[2]
        return usage.ru_utime + usage.ru_stime, int(status.split("VmHWM:")[1].split()[0])

    (few_s, few_kb), (many_s, many_kb) = cost(10), cost(100)
    print(f"worker: {few_s:.2f} s, {few_kb} kB; then {many_s:.2f} s, {many_kb} kB")
    assert many_s < 13 * few_s and many_kb < 13 * few_kb
