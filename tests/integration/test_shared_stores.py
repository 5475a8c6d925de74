"""Several nodes on real PostgreSQL and Valkey."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from free_port import free_port
from nodes import BODY, CALL_USD, CHAT, Stream, nodes, outcomes, running, spent_usd, statuses
from store_processes import PASSWORD, PgBouncer, Postgres, Valkey, store_config
from weirgate_process import GATEWAY_ONLY, ROOT, Weirgate, wait_until

TAKEN_NUMBERS = "SELECT COUNT(*) FROM nodes WHERE seen_at > 'epoch'"
TOLERANT = "ignore_startup_parameters = extra_float_digits"


@pytest.fixture(scope="module")
def three(tmp_path_factory, engine_url, postgres, valkey):
    config = store_config(postgres.new_database(), valkey.url)
    config += "plans.wide = { tokens_per_second = 200, concurrency = 8 }\n"
    with nodes(tmp_path_factory.mktemp("three"), engine_url, [config] * 3) as servers:
        yield servers


# The command line's tests are about the data folder's own file.
@pytest.mark.parametrize(
    "tests", [["server", "--", "--skip", "command_line"], ["valkey", "--", "--ignored"]], ids=str
)
def test_the_shared_stores_keep_the_embedded_ones_contract(postgres, valkey, tests):
    stores = {"WEIRGATE_TEST_DATABASE": postgres.new_database(), "WEIRGATE_TEST_LIMITS": valkey.url}
    subprocess.run(
        ["cargo", "test", "--quiet", "--test", *tests],
        cwd=ROOT,
        env=os.environ | stores,
        check=True,
    )


def test_nodes_that_start_at_once_make_one_first_organization(three):
    assert sum((server.data / "first-start.txt").exists() for server in three) == 1


def test_nodes_that_join_at_once_take_different_numbers(tmp_path, engine_url, postgres, valkey):
    database, count = postgres.new_database(), 12
    config = store_config(database, valkey.url)
    waiting = "SELECT COUNT(*) FROM pg_locks WHERE NOT granted"

    def start_and_stop(folder, count):
        with nodes(tmp_path / folder, engine_url, [config] * count):
            pass

    strictest = f"ALTER DATABASE {database.rsplit('/')[-1]} SET default_transaction_isolation"
    postgres.query(database, f"{strictest} = serializable")
    start_and_stop("first", 1)
    # Spare rows make choosing a number slow, and a lock lets all nodes begin together.
    postgres.query(database, "INSERT INTO nodes (number) SELECT generate_series(1024, 9000)")
    with ThreadPoolExecutor() as pool:
        with postgres.transaction(database, "LOCK nodes"):
            started = pool.submit(start_and_stop, "others", count)
            wait_until(lambda: int(postgres.query(database, waiting)) == count)
        started.result()
    assert int(postgres.query(database, TAKEN_NUMBERS)) == 1 + count


def test_a_command_takes_no_number_and_a_node_none_that_is_in_use(tmp_path, postgres, valkey):
    database = postgres.new_database()
    node = Weirgate(tmp_path, GATEWAY_ONLY + store_config(database, valkey.url))
    assert node.command("org", "list").returncode == 0
    assert postgres.query(database, TAKEN_NUMBERS) == "0"
    postgres.query(database, "UPDATE nodes SET seen_at = now()")
    with pytest.raises(RuntimeError, match="node numbers"), node:
        pass


def test_three_nodes_admit_the_requests_tokens_and_credit_of_one(three):
    organization, _ = three[0].customer(credit="10")

    def key_with(**limits):
        return three[1].admin(f"POST {organization}/keys", {"kind": "production", **limits})["key"]

    # These limits regain one call in 10 s and 20 s, which is far longer than the test.
    assert statuses(three, key_with(requests_per_minute=6), 120).count(200) == 6
    key = key_with(tokens_per_minute=60)
    assert statuses(three, key, 60, at_once=1).count(200) == 2
    assert statuses(three, key_with(tokens_per_minute=30), 60).count(200) == 1

    organization, key = three[0].customer(credit=str(100 * CALL_USD), tier_override=1)
    assert outcomes(three, key, 600) == {200: 100, (429, "insufficient_quota"): 500}
    assert spent_usd(three[2], organization) == 100 * CALL_USD


def test_a_plan_has_its_places_and_its_pace_once_for_all_nodes(three):
    key = three[0].customer(plan="wide")[1]
    streams = [Stream(three[number % 3], key) for number in range(12)]
    wait_until(lambda: sum(stream.tokens for stream in streams) > 600)
    before, started = sum(stream.tokens for stream in streams), time.monotonic()
    time.sleep(8)
    pace = (sum(stream.tokens for stream in streams) - before) / (time.monotonic() - started)
    print(f"{pace:.1f} tokens a second")
    assert pace == pytest.approx(200, rel=0.05)
    assert sum(stream.tokens > 0 for stream in streams) == running(three[1], key) == 8
    for stream in streams:
        stream.hang_up()
    wait_until(lambda: running(three[2], key) == 0, 8)


def test_a_change_on_one_node_holds_on_the_others_after_a_second(three):
    organization, key = three[0].customer()
    assert statuses(three, key, 3) == [403] * 3
    three[0].admin(f"POST {organization}/payments", {"reference": "late", "amount_usd": "10"})
    time.sleep(1)
    assert statuses(three, key, 3) == [200] * 3
    three[1].admin(f"DELETE /keys/{three[1].admin(f'GET {organization}/keys')['data'][0]['id']}")
    time.sleep(1)
    assert statuses(three, key, 3) == [401] * 3


def test_regions_have_their_own_buckets_and_one_balance(tmp_path, engine_url, postgres, valkey):
    database = postgres.new_database()
    with Valkey() as far:
        configs = [
            f'region = "{region}"\n' + store_config(database, store.url)
            for region, store in (("near", valkey), ("far", far))
        ]
        with nodes(tmp_path, engine_url, configs) as regions:
            organization, key = regions[0].customer(credit=str(40 * CALL_USD), tier_override=1)
            slow = regions[0].admin(
                f"POST {organization}/keys", {"kind": "production", "requests_per_minute": 3}
            )["key"]
            assert statuses(regions, slow, 20).count(200) == 6
            # The bound: the other region's holds, and its last second of spending.
            assert outcomes(regions[:1], key, 100)[200] <= 34 + 3
            time.sleep(1)
            assert statuses(regions, key, 20).count(200) == 0

            organization, key = regions[0].customer(credit=str(200 * CALL_USD), tier_override=1)
            served = outcomes(regions, key, 600, at_once=8)[200]
            print(f"{served - 200} calls past the balance")
            assert (
                200 <= served <= 200 + 8
                and spent_usd(regions[1], organization) == served * CALL_USD
            )


def test_a_second_node_without_shared_limits_does_not_start(tmp_path, engine_url, postgres):
    config = f'store.database = "{postgres.new_database()}"\n'
    with (
        pytest.raises(RuntimeError, match="same `limits`"),
        nodes(tmp_path, engine_url, [config] * 2),
    ):
        pass


def test_a_bad_url_stops_the_start_without_showing_its_password(tmp_path):
    url = f"postgres://weirgate:{PASSWORD}@127.0.0.1:9/db"
    for line in (
        f'store = "{url}"',
        f'store.limits = "{url}"',
        f'store.database = "{url}?sslmod=require"',
    ):
        stderr = Weirgate(tmp_path, line).command("serve").stderr
        assert "line 1" in stderr and PASSWORD not in stderr


def test_tls_is_verified_and_a_password_is_never_logged(tmp_path, engine_url, tls):
    authority, certificate = tls
    with Postgres(certificate=certificate) as postgres, Valkey(certificate=certificate) as valkey:
        config = store_config(
            f"{postgres.url()}?sslmode=verify-full&sslrootcert={authority}", valkey.url
        )
        for env, status in (({"SSL_CERT_FILE": str(authority)}, 200), ({}, 503)):
            with nodes(tmp_path, engine_url, [config], env) as [server]:
                assert server.call(server.customer(unmetered=True)[1], CHAT, BODY).status == status
                assert PASSWORD not in server.log.read_text()


def test_an_organizations_keys_share_a_cluster_slot(tmp_path, engine_url, postgres):
    with Valkey(
        "--cluster-enabled",
        "yes",
        "--cluster-port",
        str(free_port()),
        "--cluster-announce-ip",
        "127.0.0.1",
    ) as valkey:
        valkey.run("CLUSTER", "ADDSLOTSRANGE", "0", "16383")
        wait_until(lambda: "cluster_state:ok" in valkey.run("CLUSTER", "INFO"))
        with nodes(
            tmp_path, engine_url, [store_config(postgres.new_database(), valkey.url)]
        ) as servers:
            assert statuses(servers, servers[0].customer(credit="10")[1], 5) == [200] * 5


def test_a_sqlite_store_moves_to_postgres_once(tmp_path, engine_url, postgres, valkey):
    database = postgres.new_database()
    with nodes(tmp_path, engine_url, [""]) as [server]:
        organization, key = server.customer(credit="10")
        statuses([server], key, 20)
        before = server.admin(f"GET {organization}")
        assert "another weirgate server" in server.command("store", "copy", "--to", database).stderr
    assert "$9.999 in total" in server.command("store", "copy", "--to", database).stdout
    assert "not empty" in server.command("store", "copy", "--to", database).stderr
    with nodes(tmp_path / "new", engine_url, [store_config(database, valkey.url)]) as [server]:
        assert server.admin(f"GET {organization}")["balance_usd"] == before["balance_usd"]
        assert (
            statuses([server], key, 1)
            == statuses([server], server.customer(credit="10")[1], 1)
            == [200]
        )


def test_a_read_only_database_fails_readyz_until_it_takes_writes(tmp_path, engine_url, postgres):
    database = postgres.new_database()
    name = database.rsplit("/")[-1]
    with nodes(tmp_path, engine_url, [f'store.database = "{database}"\n']) as [server]:
        setting = f"ALTER DATABASE {name} SET default_transaction_read_only"
        sessions = f"pg_stat_activity WHERE datname = '{name}'"
        postgres.query(postgres.url(), f"{setting} = on")
        postgres.query(postgres.url(), f"SELECT pg_terminate_backend(pid) FROM {sessions}")
        wait_until(lambda: "read-only" in server.log.read_text(), 20)
        assert [server.call("", "GET /readyz").status for _ in range(5)] == [503] * 5
        postgres.query(postgres.url(), f"{setting} = off")
        wait_until(lambda: server.call("", "GET /readyz").status == 200, 20, pause_s=0.05)
        assert server.call(server.customer(credit="10")[1], CHAT, BODY).status == 200


def test_an_emptied_database_is_no_first_start(tmp_path, engine_url, postgres):
    def config():
        return [f'store.database = "{postgres.new_database()}"\n']

    with nodes(tmp_path, engine_url, config()):
        pass
    with pytest.raises(RuntimeError, match="is empty"), nodes(tmp_path, engine_url, config()):
        pass


@pytest.mark.parametrize(
    "settings",
    [
        "pool_mode = session",
        f"pool_mode = transaction\n{TOLERANT}",
        f"pool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 4\n{TOLERANT}",
        f"pool_mode = statement\n{TOLERANT}",
    ],
)
def test_a_pgbouncer_that_cannot_work_is_refused_with_the_reason(
    tmp_path, engine_url, postgres, settings
):
    with PgBouncer(postgres, settings) as pooler:
        database = postgres.new_database().replace(f":{postgres.port}/", f":{pooler.port}/")
        with (
            pytest.raises(RuntimeError, match="pool_mode = session"),
            nodes(tmp_path, engine_url, [f'store.database = "{database}"\n']),
        ):
            pass


def test_nodes_work_through_pgbouncers_session_pooling(tmp_path, engine_url, postgres, valkey):
    with PgBouncer(postgres, f"pool_mode = session\ndefault_pool_size = 24\n{TOLERANT}") as pooler:
        database = postgres.new_database().replace(f":{postgres.port}/", f":{pooler.port}/")
        with nodes(tmp_path, engine_url, [store_config(database, valkey.url)] * 2) as servers:
            organization, key = servers[0].customer(credit="10")
            assert statuses(servers, key, 40, at_once=4) == [200] * 40
            assert spent_usd(servers[1], organization) == 40 * CALL_USD
