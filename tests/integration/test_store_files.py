"""A SQLite store that is lost, emptied, damaged and restored."""

import json
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from nodes import BODY, CHAT, nodes
from weirgate_process import ADMIN_TOKEN, ROOT, wait_until


@pytest.fixture
def node(tmp_path, engine_url):
    with nodes(tmp_path, engine_url, [""]) as [server]:
        yield server


def pay(node, organization, reference):
    body = {"reference": reference, "amount_usd": "10"}
    return node.call(ADMIN_TOKEN, f"POST /admin/v1{organization}/payments", body).status


def refusal_to_start(node):
    with pytest.raises(RuntimeError) as refusal:
        node.start()
    return str(refusal.value)


def damage(path, table):
    with closing(sqlite3.connect(path)) as store:
        [(page,)] = store.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [table])
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)


@pytest.mark.parametrize("name", ["weirgate.db", "weirgate.db-wal", "weirgate.db-shm"])
def test_a_deleted_file_stops_the_books_and_loses_nothing(node, name):
    organization, key = node.customer(credit="10")
    (node.data / name).unlink()
    assert node.command("pay", "Acme", "10", "--reference", "by-hand").returncode == 1
    assert pay(node, organization, "later") == 503
    assert node.call(key, CHAT, BODY).status == node.call("", "GET /readyz").status == 503
    node.wait_for_log(f"{name} was deleted or replaced")
    rescued = node.wait_for_log(r"`weirgate restore (\S+)`")[1]
    node.stop(signal.SIGKILL)
    if name == "weirgate.db":
        assert node.command("restore", rescued).returncode == 0
    assert node.start().admin(f"GET {organization}")["balance_usd"] == "10.00"


def test_a_log_deleted_after_a_crash_takes_no_payment_or_revocation_with_it(node):
    organization, key = node.customer(credit="10")
    node.admin("DELETE /keys/" + node.admin(f"GET {organization}/keys")["data"][0]["id"])
    node.stop(signal.SIGKILL)
    for name in ("weirgate.db-wal", "weirgate.db-shm"):
        (node.data / name).unlink()
    assert node.start().admin(f"GET {organization}")["balance_usd"] == "10.00"
    assert node.call(key, CHAT, BODY).status == 401


def test_a_restore_lists_the_refunds_that_it_undoes(node, tmp_path):
    organization, _ = node.customer()
    pay(node, organization, "paid")
    node.admin("POST /payments/paid/refund", {"amount_usd": "1", "reference": "first"})
    node.command("backup", str(tmp_path / "backup"))
    node.admin("POST /payments/paid/refund", {"amount_usd": "2.50", "reference": "second"})
    node.stop()
    report = node.command("restore", str(tmp_path / "backup")).stdout
    assert report.endswith("Refunds to send again:\n  paid: $2.50 (credit, Acme)\n")


def test_a_backup_moved_over_a_running_store_gets_nothing_of_its_log(node, tmp_path):
    organization, _ = node.customer(credit="10")
    node.command("backup", str(tmp_path / "backup"))
    assert pay(node, organization, "second") == 200
    (tmp_path / "backup").rename(node.data / "weirgate.db")
    assert pay(node, organization, "third") == 503
    node.stop()
    assert node.start().admin(f"GET {organization}")["balance_usd"] == "10.00"
    node.stop()
    node.command("restore", str(*node.data.glob("weirgate.rescued.*")))
    assert node.start().admin(f"GET {organization}")["balance_usd"] == "20.00"


@pytest.mark.parametrize("how", ["deleted", "truncated", "without tables"])
def test_an_emptied_store_is_no_first_start(node, how):
    node.stop()
    store = node.data / "weirgate.db"
    store.unlink()
    if how != "deleted":
        store.touch()
    if how == "without tables":
        with closing(sqlite3.connect(store)) as empty:
            empty.execute("VACUUM")
    for _ in range(2):
        assert "weirgate restore" in refusal_to_start(node)
    (node.data / "url.txt").unlink()
    assert len(node.start().admin("GET /orgs")["data"]) == 1


def test_a_damaged_page_is_found_in_the_background(node):
    organization, _ = node.customer(credit="10")
    node.stop()
    damage(node.data / "weirgate.db", "usage_days")
    node.start()
    wait_until(lambda: node.call("", "GET /readyz").status == 503, 20, pause_s=0.05)
    node.wait_for_log("weirgate.db is damaged")
    assert pay(node, organization, "later") == 503


def test_a_restore_leaves_no_log_behind_and_keeps_later_revocations(node, tmp_path):
    backup = str(tmp_path / "backup")
    organization, revoked_key = node.customer(credit="10")
    other, kept_key = node.customer(credit="10")
    token = node.admin("POST /tokens", {"name": "leaked"})
    links = [node.admin(f"POST {path}/links")["url"] for path in (organization, other)]
    node.command("backup", backup)
    node.admin(f"DELETE /keys/{node.admin(f'GET {organization}/keys')['data'][0]['id']}")
    node.admin(f"DELETE /tokens/{token['id']}")
    node.admin(f"DELETE {organization}/links")
    assert pay(node, organization, "later") == 200
    assert "A server is using this store" in node.command("restore", backup).stderr
    node.stop(signal.SIGKILL)
    assert (node.data / "weirgate.db-wal").stat().st_size

    restored = json.loads(node.command("restore", backup, "--json").stdout)
    assert (restored["revocations_kept"], restored["sessions_ended"]) == (2, 1)
    later = {"reference": "later", "organization": "Acme", "kind": "credit", "amount_usd": "10.00"}
    assert restored["later_payments"] == [later]
    with closing(sqlite3.connect(f"{restored['old_store']}/weirgate.db")) as old:
        assert old.execute("SELECT COUNT(*) FROM payments").fetchone() == (3,)
    assert node.start().admin(f"GET {organization}")["balance_usd"] == "10.00"
    assert [node.call(key, CHAT, BODY).status for key in (revoked_key, kept_key)] == [401, 200]
    assert node.call(token["token"], "GET /admin/v1/orgs").status == 401
    visits = [httpx.post(link, headers={"origin": node.url}, trust_env=False) for link in links]
    assert ["set-cookie" in visit.headers for visit in visits] == [False, True]


def test_a_bad_backup_is_refused_and_the_store_stays(node, tmp_path):
    backup, store = tmp_path / "backup", node.data / "weirgate.db"
    node.command("backup", str(backup))
    node.stop()
    before = store.read_bytes()
    damaged, newer = (shutil.copy(backup, tmp_path / name) for name in ("damaged", "newer"))
    damage(damaged, "ledger")
    with closing(sqlite3.connect(newer)) as copy, copy:
        copy.execute("UPDATE _sqlx_migrations SET version = 9999 WHERE version = 1")
    (tmp_path / "empty").touch()
    for file, reason in [
        (damaged, "is damaged"),
        (newer, "format 9999"),
        (node.config, "is damaged"),
        (tmp_path / "empty", "no Weirgate store"),
        (tmp_path / "absent", "No such file"),
    ]:
        assert reason in node.command("restore", str(file)).stderr
    assert store.read_bytes() == before


def test_a_backup_of_the_first_format_replaces_a_store_that_cannot_be_read(node, tmp_path):
    node.stop()
    (node.data / "weirgate.db").write_text("not a store " * 100)
    assert "weirgate restore" in refusal_to_start(node)
    backup = shutil.copy(ROOT / "crates/weirgate/tests/stores/format-1.db", tmp_path)
    assert "Revoke again" in node.command("restore", str(backup)).stdout
    assert len(json.loads(node.command("org", "list", "--json").stdout)["data"]) > 1


def test_of_simultaneous_backups_to_one_path_one_says_saved(node, tmp_path):
    with closing(sqlite3.connect(node.data / "weirgate.db")) as store:
        store.execute("CREATE TABLE ballast AS SELECT zeroblob(30000000)")
    with ThreadPoolExecutor(4) as pool:
        runs = list(pool.map(lambda _: node.command("backup", str(tmp_path / "copy")), range(4)))
    assert sum("Saved" in run.stdout for run in runs) == 1
    assert sum("already exists" in run.stderr for run in runs) == 3
    assert not list(tmp_path.glob("*.partial"))
