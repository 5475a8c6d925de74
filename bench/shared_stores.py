"""The latency of one metered call to an instant engine, on each kind of store.

Run: scripts/with-programs scripts/python checks python bench/shared_stores.py
"""

import tempfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from mock_engine import mock_engine
from store_processes import Postgres, Valkey, store_config
from timing import interleaved_mean_ms, print_row
from weirgate_process import GATEWAY_ONLY, Weirgate, engine_config

CALLS = 100
BODY = {"model": "smol", "max_tokens": 10, "messages": [{"role": "user", "content": "Hi"}]}


def call_often(server: Weirgate, key: str, _round: int) -> None:
    for _ in range(CALLS):
        if server.call(key, "POST /v1/chat/completions", BODY).status != 200:
            raise RuntimeError("a call was refused")


def main() -> None:
    with ExitStack() as stack:
        postgres, valkey = stack.enter_context(Postgres()), stack.enter_context(Valkey())
        engine = engine_config(stack.enter_context(mock_engine()), "openai")
        stores = {
            "SQLite, memory": "",
            "SQLite, Valkey": f'store.limits = "{valkey.url}"\n',
            "PostgreSQL, Valkey": store_config(postgres.url(), valkey.url),
        }
        rivals = []
        for config in stores.values():
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            server = stack.enter_context(Weirgate(folder, GATEWAY_ONLY + config + engine))
            rivals.append(partial(call_often, server, server.customer(credit="10")[1]))
        times_ms = [total / CALLS for total in interleaved_mean_ms(15, *rivals)]
        print_row("Stores", "A call", "Added", "Ratio")
        for name, ms in zip(stores, times_ms, strict=True):
            print_row(name, f"{ms:.2f} ms", f"{ms - times_ms[0]:.2f} ms", f"{ms / times_ms[0]:.1f}")


if __name__ == "__main__":
    main()
