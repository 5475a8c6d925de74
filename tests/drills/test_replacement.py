"""Each of two nodes behind nginx is replaced under load, as the manual says."""

import http.client
import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from free_port import free_port
from nginx_process import nginx
from nodes import BODY, CALL_USD, CHAT, nodes, spent_usd
from store_processes import store_config
from weirgate_process import ROOT

CALLERS, MOST_SECONDS = 16, 90


def balancer_config(port, servers):
    config = (ROOT / "deploy/nginx-nodes.conf").read_text()
    config = re.sub(r"ssl_certificate.*", "", config).replace("443 ssl", f"127.0.0.1:{port}")
    return re.sub(r":870(\d) ", lambda found: f":{servers[int(found[1])].port} ", config)


def call_until(done, port, key, is_stream):
    """Whether each call was answered whole."""
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=30)
    body, deadline, outcomes = BODY | {"stream": is_stream}, time.monotonic() + MOST_SECONDS, []
    while not done.is_set() and time.monotonic() < deadline:
        connection.request(*CHAT.split(), json.dumps(body), {"authorization": f"Bearer {key}"})
        reply = connection.getresponse()
        ending = b"[DONE]" if is_stream else b"usage"
        outcomes.append(ending in reply.read() and reply.status == 200)
    return outcomes


@pytest.mark.parametrize("notice", ["", 'server.drain_notice = "0s"\n'], ids=["usual", "none"])
def test_no_call_fails_and_the_ledger_matches(tmp_path, engine_url, postgres, valkey, notice):
    config = (
        notice + "limits.key = { requests_per_minute = 1000000, tokens_per_minute = 99000000 }\n"
    )
    config += store_config(postgres.new_database(), valkey.url)
    port, done = free_port(), threading.Event()
    with (
        nodes(tmp_path, engine_url, [config] * 2) as servers,
        nginx(tmp_path / "nginx", port, balancer_config(port, servers)),
        ThreadPoolExecutor(CALLERS) as pool,
    ):
        organization, key = servers[0].customer(credit="100", budget_usd="100")
        callers = [pool.submit(call_until, done, port, key, n % 2 == 0) for n in range(CALLERS)]
        try:
            for server in servers:
                time.sleep(2)
                assert server.stop() == 0
                server.start()
            time.sleep(2)
        finally:
            done.set()
        outcomes = [outcome for caller in callers for outcome in caller.result()]
        assert len(outcomes) > 500 and all(outcomes)
        assert spent_usd(servers[0], organization) == len(outcomes) * CALL_USD
        assert servers[1].admin(f"GET {organization}/usage")["totals"]["calls"] == len(outcomes)
