"""Start-up, admission and a month's report on a large store, beside one a hundredth its size.

The large store has 10,000 organizations, 100,000 keys, 10 million calls and 10 million daily
totals, and takes about 1.5 GB. Needs wrk. Run: scripts/python checks python bench/store_scale.py
"""

import datetime
import hashlib
import re
import sqlite3
import statistics
import subprocess
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

from timing import interleaved_mean_ms, print_row
from weirgate_process import GATEWAY_ONLY, Weirgate

CONFIG = (
    GATEWAY_ONLY + "store.keep_calls = '200d'\nlimits.tier4.requests_per_minute = 1_000_000_000"
)
DAY_MS = 86_400_000
COUNTS = "requests, input_tokens, cached_tokens, output_tokens, cost, test_tokens"
FILL = """
CREATE TEMP TABLE days AS
    WITH RECURSIVE n(day) AS (SELECT {today} - 99 UNION ALL SELECT day + 1 FROM n LIMIT 100)
    SELECT day FROM n;
WITH RECURSIVE n(id) AS (SELECT 2 UNION ALL SELECT id + 1 FROM n LIMIT {keys} / 10)
INSERT INTO organizations
    (id, name, plan, sail, tier_override, unmetered, suspended, created_ms, synchronized_ms)
    SELECT id, 'Acme', 'pay-as-you-go', 0, 4, 0, 0, {now_ms}, {now_ms} FROM n;
WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT {keys})
INSERT INTO api_keys (organization_id, hash, last_four, kind, name, created_ms)
    SELECT 2 + i / 10, sha256(printf('prod_sk-%040d', i)), '0000', 'production', '', 0 FROM n;
INSERT INTO usage_days
    (organization_id, day, key_id, model, calls, estimated_calls, {counts})
    SELECT organization_id, day, id, 'decision-machine-1', 1, 0, 1, 200, 0, 0, 8000, 0
    FROM api_keys CROSS JOIN days;
INSERT INTO calls
    (id, organization_id, key_id, model, outcome, estimated, {counts})
    SELECT (day * 86400000 - id) << 20, organization_id, id, 'decision-machine-1',
           'completed', 0, 1, 200, 0, 0, 8000, 0
    FROM days CROSS JOIN api_keys ORDER BY 1;
"""
EVERY_KEY_IN_TURN = """
local turn = 0
request = function()
    turn = (turn + 7919) %% %d
    local key = string.format("Bearer prod_sk-%%040d", turn)
    return wrk.format("GET", "/v1/models", { authorization = key })
end
"""


def filled(folder: Path, keys: int) -> Weirgate:
    server = Weirgate(folder, CONFIG)
    server.start().stop()
    now_ms = int(time.time() * 1000)
    with closing(sqlite3.connect(server.data / "weirgate.db")) as store:
        store.create_function("sha256", 1, lambda text: hashlib.sha256(text.encode()).digest())
        store.executescript("PRAGMA journal_mode = OFF; PRAGMA cache_size = -1000000;")
        today = now_ms // DAY_MS
        store.executescript(FILL.format(keys=keys, now_ms=now_ms, today=today, counts=COUNTS))
        store.executescript("PRAGMA journal_mode = WAL")
    (folder / "keys.lua").write_text(EVERY_KEY_IN_TURN % keys)
    return server


def start_up_ms(server: Weirgate) -> float:
    started = time.perf_counter()
    with server:
        return (time.perf_counter() - started) * 1000


def admission_us(server: Weirgate, seconds: int) -> float:
    """The time that each request takes of a saturated server, with every key in use."""
    script = server.data.parent / "keys.lua"
    load = ["wrk", "-t1", "-c32", f"-d{seconds}s", "-s", str(script), server.url]
    output = subprocess.run(load, capture_output=True, text=True, check=True).stdout
    if "Non-2xx" in output:
        raise RuntimeError(output)
    return 1e6 / float(re.findall(r"Requests/sec:\s+([\d.]+)", output)[0])


def report(server: Weirgate, turn: int) -> None:
    first = datetime.date.today() - datetime.timedelta(days=30)
    server.admin(f"GET /orgs/org_{2 + turn}/usage?from={first}&group_by=day,key")


def show(name: str, small: float, large: float) -> None:
    print_row(name, f"{small:.1f}", f"{large:.1f}", f"{large / small:.2f}")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        servers = [filled(Path(folder) / str(keys), keys) for keys in (1_000, 100_000)]
        print_row("work", "1,000 keys", "100,000 keys", "ratio")
        starts = [[start_up_ms(server) for server in servers] for _ in range(9)]
        show("start-up, ms", *map(statistics.median, zip(*starts, strict=True)))
        with servers[0], servers[1]:
            for server in servers:
                admission_us(server, 15)
            loads = [[admission_us(server, 3) for server in servers] for _ in range(3)]
            show("admission, µs", *map(statistics.median, zip(*loads, strict=True)))
            reports = [partial(report, server) for server in servers]
            show("a month's report, ms", *interleaved_mean_ms(30, *reports))


if __name__ == "__main__":
    main()
