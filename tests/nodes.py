"""Several nodes on shared stores, and calls to them."""

import http.client
import json
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from decimal import Decimal

from mock_engine import TOKEN
from weirgate_process import GATEWAY_ONLY, Weirgate, engine_config

CHAT = "POST /v1/chat/completions"
# 10 tokens in and 10 out, which is less than the call holds.
BODY = {"model": "smol", "max_tokens": 10, "messages": [{"role": "user", "content": "Hi " * 20}]}
CALL_USD = Decimal("0.00005")
MAX_TRIES = 30


@contextmanager
def nodes(folder, engine_url, configs, env=None):
    """They start at the same moment."""
    tail = engine_config(engine_url, "openai")
    servers = [
        Weirgate(folder / f"node{number}", GATEWAY_ONLY + config + tail, env)
        for number, config in enumerate(configs)
    ]
    try:
        with ThreadPoolExecutor(len(servers)) as pool:
            list(pool.map(Weirgate.start, servers))
        yield servers
    finally:
        for server in servers:
            server.stop(signal.SIGKILL)


def statuses(servers, key, count, at_once=24):
    def call(number):
        return servers[number % len(servers)].call(key, CHAT, BODY).status

    with ThreadPoolExecutor(at_once) as pool:
        return list(pool.map(call, range(count)))


def outcomes(servers, key, count, at_once=24):
    """Counts how calls end, as 200 or a status and code, for callers who obey `retry-after`.

    Running calls hold more than they will cost, so a burst that never retries can leave credit.
    """

    def call(number):
        for _ in range(MAX_TRIES):
            reply = servers[number % len(servers)].call(key, CHAT, BODY)
            if "retry-after" not in reply.headers:
                break
            time.sleep(int(reply.headers["retry-after"]))
        return 200 if reply.status == 200 else (reply.status, reply.json()["error"]["code"])

    with ThreadPoolExecutor(at_once) as pool:
        return Counter(pool.map(call, range(count)))


def spent_usd(server, organization):
    return Decimal(server.admin(f"GET {organization}/usage")["totals"]["cost_usd"])


def running(server, key):
    return server.call(key, "GET /v1/account").json().get("pace", {}).get("running_requests")


class Stream(threading.Thread):
    """Counts the tokens of a long answer as they come."""

    def __init__(self, server, key):
        super().__init__(daemon=True)
        self.tokens = 0
        self.connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=120)
        body = json.dumps(BODY | {"stream": True, "max_tokens": 4000})
        self.connection.request(*CHAT.split(), body, {"authorization": f"Bearer {key}"})
        self.start()

    def run(self):
        with suppress(OSError, http.client.HTTPException):
            for line in self.connection.getresponse():
                self.tokens += line.count(TOKEN.encode())

    def hang_up(self):
        with suppress(OSError, AttributeError):
            self.connection.sock.shutdown(2)
