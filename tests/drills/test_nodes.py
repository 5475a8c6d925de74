"""Nodes and stores that die, freeze and forget, under load and in real time."""

import signal
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime

import pytest

from free_port import free_port
from lossy_relay import lossy_relay
from nodes import BODY, CALL_USD, CHAT, Stream, nodes, running, spent_usd, statuses
from store_processes import PASSWORD, Postgres, Valkey, store_config
from weirgate_process import ADMIN_TOKEN, wait_until

SETTINGS = "limits.key.requests_per_minute = 1000000\n"
ALL_FIELDS = """
local all = {}
for _, key in ipairs(redis.call('KEYS', '*}')) do table.insert(all, redis.call('HKEYS', key)) end
return all
"""
UNEQUAL_BALANCES = """
SELECT id FROM organizations o
WHERE funded - spent <> (SELECT COALESCE(SUM(amount), 0) FROM ledger WHERE organization_id = o.id)
"""
ONE_SLOW_COMMIT = """
CREATE SEQUENCE commits;
CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql
AS $$ BEGIN IF nextval('commits') = 1 THEN PERFORM pg_sleep(3); END IF; RETURN NULL; END $$;
CREATE CONSTRAINT TRIGGER stall AFTER INSERT ON ledger INITIALLY DEFERRED
FOR EACH ROW EXECUTE FUNCTION stall();
"""
SKEWED_CLOCK = """
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>
int clock_gettime(clockid_t clock, struct timespec *time) {
    int status = syscall(SYS_clock_gettime, clock, time);
    if (clock == CLOCK_REALTIME) time->tv_sec += 45 * 86400;
    return status;
}
"""


def saved_calls(server):
    files = {path: path.read_text() for path in server.data.glob("unconfirmed-calls.*")}
    return {path: text for path, text in files.items() if text}


class Cluster:
    def __init__(self, servers, postgres, valkey):
        self.servers, self.postgres, self.valkey = servers, postgres, valkey
        self.organization, self.key = servers[0].customer(credit="10")
        self.replies = []

    @contextmanager
    def load(self, pause_s=0.01):
        """Six callers, for at most a minute."""
        done, deadline = threading.Event(), time.monotonic() + 60

        def call(server):
            while not done.wait(pause_s) and time.monotonic() < deadline:
                started = time.monotonic()
                reply = server.call(self.key, CHAT, BODY)
                self.replies.append(
                    (reply.status, reply.headers["retry-after"], time.monotonic() - started)
                )

        callers = [threading.Thread(target=call, args=[server]) for server in self.servers * 2]
        for caller in callers:
            caller.start()
        try:
            wait_until(lambda: len(self.replies) > 50)
            yield
        finally:
            done.set()
            for caller in callers:
                caller.join()

    def wait_until_ready(self, status):
        wait_until(
            lambda: all(server.call("", "GET /readyz").status == status for server in self.servers),
            30,
        )

    def assert_books_are_whole(self):
        served = sum(status == 200 for status, *_ in self.replies)
        assert {reply[:2] for reply in self.replies} <= {(200, None), (503, "2")}
        assert max(seconds for *_, seconds in self.replies) < 2
        wait_until(
            lambda: (
                "call:"
                not in self.valkey.run(
                    "EVAL",
                    ALL_FIELDS,
                    "0",
                )
            ),
            30,
        )
        charged = spent_usd(self.servers[-1], self.organization) / CALL_USD
        assert charged == served
        assert self.postgres.query(self.postgres.url(), UNEQUAL_BALANCES) == ""


@pytest.fixture
def cluster(tmp_path, engine_url):
    with Postgres() as postgres, Valkey() as valkey:
        config = SETTINGS + store_config(postgres.url(), valkey.url)
        with nodes(tmp_path, engine_url, [config] * 3) as servers:
            yield Cluster(servers, postgres, valkey)


def test_a_killed_nodes_places_come_back(cluster):
    key = cluster.servers[0].customer(plan="api-small")[1]
    doomed = cluster.servers.pop()
    streams = [Stream(doomed, key) for _ in range(8)]
    wait_until(lambda: all(stream.tokens for stream in streams))
    waiting = Stream(cluster.servers[0], key)
    with cluster.load():
        time.sleep(12)
        assert waiting.tokens == 0, "a live node keeps its places past one lease"
        doomed.stop(signal.SIGKILL)
        wait_until(lambda: waiting.tokens, 30)
    waiting.hang_up()
    cluster.assert_books_are_whole()


@pytest.mark.parametrize("how", ["stop", "freeze"])
@pytest.mark.parametrize("store", ["valkey", "postgres"])
def test_calls_are_refused_while_a_store_is_away_and_service_resumes(cluster, store, how):
    service = getattr(cluster, store)
    organization, key = cluster.servers[0].customer(plan="api-small")
    stream = Stream(cluster.servers[0], key)
    with cluster.load():
        wait_until(lambda: stream.tokens)
        service.stop() if how == "stop" else service.signal_all(signal.SIGSTOP)
        try:
            cluster.wait_until_ready(503)
            seen = len(cluster.replies)
            time.sleep(4)
            stream.hang_up()
            assert {status for status, *_ in cluster.replies[seen:]} == {503}
        finally:
            service.start() if how == "stop" else service.signal_all(signal.SIGCONT)
        cluster.wait_until_ready(200)
        wait_until(lambda: all(status == 200 for status, *_ in cluster.replies[-30:]))
    cluster.assert_books_are_whole()
    assert (
        cluster.servers[1].admin(f"GET {organization}/usage")["totals"]["output_tokens"]
        >= stream.tokens
    )


def test_no_call_waits_for_a_frozen_valkey_twice(cluster):
    with cluster.load(pause_s=0):
        for _ in range(8):
            cluster.valkey.signal_all(signal.SIGSTOP)
            time.sleep(2.5)
            cluster.valkey.signal_all(signal.SIGCONT)
            time.sleep(1)
    assert max(seconds for *_, seconds in cluster.replies) < 1.8
    cluster.assert_books_are_whole()


def test_a_commit_that_ends_after_its_callers_were_refused_is_reversed(cluster):
    postgres = cluster.postgres
    with cluster.load():
        postgres.query(postgres.url(), ONE_SLOW_COMMIT)
        wait_until(lambda: any(status == 503 for status, *_ in cluster.replies))
        wait_until(lambda: all(status == 200 for status, *_ in cluster.replies[-30:]))
    cluster.assert_books_are_whole()
    assert "reversal" in postgres.query(postgres.url(), "SELECT DISTINCT kind FROM ledger")


def test_changes_go_on_after_answers_to_commits_were_lost(tmp_path, engine_url, postgres, valkey):
    with lossy_relay(postgres.port) as relay:
        database = postgres.new_database().replace(f":{postgres.port}/", f":{relay.port}/")
        config = store_config(f"{database}?sslmode=disable", valkey.url)
        with nodes(tmp_path, engine_url, [config]) as [server]:
            organization, _ = server.customer()
            # More of them than a node has connections for changes.
            for reference in ("first-payment", "second-payment", "third-payment"):
                relay.mark, started = reference.encode(), time.monotonic()
                body = {"reference": reference, "amount_usd": "10"}
                reply = server.call(ADMIN_TOKEN, f"POST /admin/v1{organization}/payments", body)
                assert reply.status == 503 and time.monotonic() - started < 8
                server.admin(f"POST {organization}/payments", body)
            assert server.admin(f"GET {organization}")["balance_usd"] == "30.00"


def test_an_emptied_valkey_is_rebuilt(cluster):
    servers, key = cluster.servers, cluster.servers[0].customer(plan="api-small")[1]
    streams = [Stream(server, key) for server in servers]
    poor = servers[0].customer(credit=str(5 * CALL_USD), tier_override=1)[1]
    with cluster.load():
        assert statuses(servers, poor, 9, at_once=1).count(200) == 5
        cluster.valkey.run("SCRIPT", "FLUSH")
        cluster.valkey.run("FLUSHALL")
        assert statuses(servers, poor, 9) == [429] * 9
        wait_until(lambda: running(servers[0], key) == 3, 5)
    for stream in streams:
        stream.hang_up()
    cluster.assert_books_are_whole()


def test_a_node_whose_clock_is_in_next_month_changes_nothing(cluster, tmp_path):
    library = tmp_path / "skew.so"
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-o", library, "-xc", "-"],
        input=SKEWED_CLOCK,
        text=True,
        check=True,
    )
    skewed, today = cluster.servers[0], datetime.now(UTC).date().isoformat()
    skewed.stop()
    skewed.env["LD_PRELOAD"] = str(library)
    assert today not in skewed.start().log.read_text()
    slow = skewed.admin(
        f"POST {cluster.organization}/keys", {"kind": "production", "requests_per_minute": 3}
    )["key"]
    cluster.replies += [(200, None, 0)] * 3
    assert statuses(cluster.servers, slow, 30).count(200) == 3
    with cluster.load():
        time.sleep(2)
    cluster.assert_books_are_whole()
    newest = cluster.postgres.query(cluster.postgres.url(), "SELECT MAX(id) >> 20 FROM calls")
    assert abs(int(newest) / 1000 - time.time()) < 3600


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_valkey_cluster_outlives_the_node_that_the_url_names(tmp_path, engine_url, postgres, how):
    options = ["--cluster-enabled", "yes", "--cluster-announce-ip", "127.0.0.1"]
    options += ["--masterauth", PASSWORD, "--repl-diskless-sync-delay", "0"]
    with ExitStack() as stack:
        bus_ports = [str(free_port()), str(free_port())]
        named, heir = (
            stack.enter_context(Valkey(*options, "--cluster-port", port)) for port in bus_ports
        )
        named.run("CLUSTER", "ADDSLOTSRANGE", "0", "16383")
        heir.run("CLUSTER", "MEET", "127.0.0.1", str(named.port), bus_ports[0])
        named_id = named.run("CLUSTER", "MYID").strip()
        wait_until(lambda: "OK" in heir.run("CLUSTER", "REPLICATE", named_id), pause_s=0.1)
        wait_until(lambda: "master_link_status:up" in heir.run("INFO"), pause_s=0.1)
        wait_until(lambda: "cluster_state:ok" in named.run("CLUSTER", "INFO"), pause_s=0.1)
        config = store_config(postgres.new_database(), named.url)
        [server] = stack.enter_context(nodes(tmp_path, engine_url, [config]))
        key = server.customer(credit="10")[1]
        assert server.call(key, CHAT, BODY).status == 200

        named.process.send_signal(how)
        assert server.call(key, CHAT, BODY).status == 503
        heir.run("CLUSTER", "FAILOVER", "TAKEOVER")
        wait_until(lambda: server.call(key, CHAT, BODY).status == 200, 20, pause_s=0.1)
        server.stop()
        server.start()
        wait_until(lambda: server.call(key, CHAT, BODY).status == 200, 20, pause_s=0.1)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["stopped", "killed"])
def test_usage_outlasts_a_node_that_ends_while_postgres_is_away(tmp_path, engine_url, how):
    with Postgres() as postgres:
        config = f'server.drain = "1s"\nstore.database = "{postgres.url()}"\n'
        with nodes(tmp_path, engine_url, [config]) as [server]:
            organization, key = server.customer(plan="api-small")
            stream = Stream(server, key)
            wait_until(lambda: stream.tokens)
            postgres.stop()
            stream.hang_up()
            wait_until(lambda: saved_calls(server), 20)
            saved = saved_calls(server)
            server.stop(how)
            postgres.start()
            # The second start is as if the first had died before deleting the file.
            for _ in range(2):
                for path, text in saved.items():
                    path.write_text(text)
                totals = server.start().admin(f"GET {organization}/usage")["totals"]
                assert totals["calls"] == 1 and totals["output_tokens"] >= stream.tokens
                assert not saved_calls(server) and server.stop() == 0


def test_a_charge_without_an_answer_is_reversed_after_its_node_died(tmp_path, engine_url, postgres):
    database = postgres.new_database()
    with nodes(tmp_path, engine_url, [f'store.database = "{database}"\n']) as [server]:
        organization, key = server.customer(credit="10")
        postgres.query(database, ONE_SLOW_COMMIT)
        assert server.call(key, CHAT, BODY).status == 503
        wait_until(lambda: saved_calls(server), 1)
        server.stop(signal.SIGKILL)
        wait_until(lambda: postgres.query(database, "SELECT outcome FROM calls") == "completed")
        assert server.start().admin(f"GET {organization}")["balance_usd"] == "10.00"


def test_a_node_that_was_cut_off_for_long_takes_a_new_number(tmp_path, engine_url, postgres):
    database = postgres.new_database()
    with nodes(tmp_path, engine_url, [f'store.database = "{database}"\n']) as [server]:
        key = server.customer(credit="10")[1]
        assert server.call(key, CHAT, BODY).status == 200
        server.process.send_signal(signal.SIGSTOP)
        time.sleep(91)
        server.process.send_signal(signal.SIGCONT)
        wait_until(lambda: server.call(key, CHAT, BODY).status == 200, 20, pause_s=0.05)
        numbers = "SELECT (id >> 10) & 1023 FROM calls ORDER BY id"
        assert postgres.query(database, numbers).split() == ["1", "2"]
