"""Budgets across nodes, and what lets a node be replaced."""

import signal
import threading
from decimal import Decimal
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from nodes import BODY, CALL_USD, CHAT, nodes, statuses
from store_processes import Valkey, store_config
from weirgate_process import GATEWAY_ONLY, Weirgate, engine_config, wait_until

SETTINGS = "limits.key.requests_per_minute = 1000000\n"


def test_64_callers_on_three_nodes_pass_a_budget_by_at_most_one_call(
    tmp_path, engine_url, postgres
):
    with Valkey() as valkey:
        config = SETTINGS + store_config(postgres.new_database(), valkey.url)
        with nodes(tmp_path, engine_url, [config] * 3) as servers:
            organization, key = servers[0].customer(unmetered=True)
            served = 0

            def spend_up_to(path, calls):
                nonlocal served
                budget_usd = CALL_USD * calls - CALL_USD / 2
                servers[0].admin(f"PATCH {path}", {"budget_usd": f"{budget_usd:f}"})
                for server in servers:
                    wait_until(lambda it=server: f"{budget_usd:f}" in account(it), pause_s=0.05)
                for _ in range(20):
                    replies = statuses(servers, key, 192, at_once=64)
                    assert set(replies) <= {200, 429}
                    served += replies.count(200)
                    if 200 not in replies:
                        break
                assert served == calls

            def account(server):
                return server.call(key, "GET /v1/account").text

            spend_up_to(organization, 100)
            valkey.run("FLUSHALL")
            assert set(statuses(servers, key, 64, at_once=64)) == {429}
            for server in servers:
                server.stop(signal.SIGKILL)
            valkey.run("FLUSHALL")
            for server in servers:
                error = server.start().call(key, CHAT, BODY).json()["error"]
                assert error["code"] == "insufficient_quota" and "budget" in error["message"]

            servers[0].admin(f"PATCH {organization}", {"budget_usd": "1"})
            key_id = servers[0].admin(f"GET {organization}/keys")["data"][0]["id"]
            spend_up_to(f"/keys/{key_id}", 250)
            totals = servers[1].admin(f"GET {organization}/usage")["totals"]
            assert Decimal(totals["list_cost_usd"]) == 250 * CALL_USD
            assert totals["cost_usd"] == "0.00"


def test_calls_are_taken_while_readyz_fails(tmp_path, engine_url):
    with nodes(tmp_path, engine_url, ['server.drain_notice = "5s"\n']) as [server]:
        key = server.customer(credit="10")[1]
        server.process.terminate()
        server.wait_for_log("no longer ready")
        reply = server.call(key, CHAT, BODY)
        assert (reply.status, reply.headers["connection"]) == (200, "close")
        assert server.call("", "GET /readyz").status == 503
        assert server.process.wait(60) == 0


def test_a_node_goes_on_when_a_newer_one_adds_columns(tmp_path, engine_url, postgres):
    database = postgres.new_database()
    with nodes(tmp_path, engine_url, [f'store.database = "{database}"\n']) as [server]:
        for column in ("one", "two"):
            organization, key = server.customer(credit="10", budget_usd="5")
            assert set(statuses([server], key, 24)) == {200}
            assert len(server.admin(f"GET {organization}/calls")["data"]) == 24
            for table in ("organizations", "api_keys", "calls", "spending", "payments"):
                postgres.query(database, f"ALTER TABLE {table} ADD COLUMN {column} BIGINT")


def test_an_engines_key_is_read_again_on_sighup(tmp_path):
    sent = []

    class Engine(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()

        def do_POST(self):
            sent.append(self.headers["authorization"])
            self.rfile.read(int(self.headers["content-length"]))
            self.send_error(400)

    engine, file = ThreadingHTTPServer(("127.0.0.1", 0), Engine), tmp_path / "key.txt"
    threading.Thread(target=engine.serve_forever, daemon=True).start()
    config = engine_config(f"http://127.0.0.1:{engine.server_port}") + 'api_key_file = "key.txt"'
    file.write_text("old\n")
    with Weirgate(tmp_path, GATEWAY_ONLY + config) as server:
        key = server.customer(credit="10")[1]
        for saved, logged in (
            (b"", "nothing was reloaded"),
            (b"\xef\xbb\xbfnew\r\n", "reloaded the"),
        ):
            file.write_bytes(saved)
            server.process.send_signal(signal.SIGHUP)
            server.wait_for_log(logged)
            server.call(key, CHAT, BODY)
    engine.shutdown()
    assert sent == ["Bearer old", "Bearer new"]
