"""A PostgreSQL database of format 2 is migrated where it stands."""

import hashlib
import json
import re
import shutil
import sqlite3
from contextlib import closing

from store_processes import store_config
from weirgate_process import GATEWAY_ONLY, ROOT, Weirgate

STORES = ROOT / "crates/weirgate/tests/stores"
MIGRATIONS = sorted((ROOT / "crates/accounts/migrations/postgres").iterdir())[:2]
TABLES = "organizations api_keys admin_tokens payments refunds ledger calls usage_days audit"
HISTORY = """CREATE TABLE _sqlx_migrations (version BIGINT PRIMARY KEY, description TEXT NOT NULL,
    installed_on TIMESTAMPTZ NOT NULL DEFAULT now(), success BOOLEAN NOT NULL,
    checksum BYTEA NOT NULL, execution_time BIGINT NOT NULL)"""


def literal(value):
    if isinstance(value, bytes):
        return f"'\\x{value.hex()}'"
    return "NULL" if value is None else "'" + str(value).replace("'", "''") + "'"


def statements_of_format_2():
    yield HISTORY
    for version, path in enumerate(MIGRATIONS, 1):
        checksum = literal(hashlib.sha384(path.read_bytes()).digest())
        yield path.read_text()
        yield f"INSERT INTO _sqlx_migrations VALUES ({version}, '', now(), true, {checksum}, 0)"
    with closing(sqlite3.connect(f"file:{STORES}/format-2.db?immutable=1", uri=True)) as fixture:
        for table in TABLES.split():
            rows = fixture.execute(f"SELECT * FROM {table}")
            columns = ", ".join(f'"{column[0]}"' for column in rows.description)
            for row in rows:
                yield f"INSERT INTO {table} ({columns}) VALUES ({', '.join(map(literal, row))})"


def stored(server, path):
    """A reply without the one time that each server sets at its own start."""
    return re.sub(
        r'"billing_synchronized_at": "[^"]*"', "", json.dumps(server.admin(f"GET {path}"))
    )


def test_it_answers_as_the_same_rows_in_sqlite_do(tmp_path, postgres, valkey):
    database = postgres.new_database()
    postgres.query(database, ";\n".join(statements_of_format_2()))
    embedded = Weirgate(tmp_path / "embedded", GATEWAY_ONLY)
    embedded.data.mkdir()
    shutil.copy(STORES / "format-2.db", embedded.data / "weirgate.db")
    shared = Weirgate(tmp_path / "shared", GATEWAY_ONLY + store_config(database, valkey.url))
    recorded = json.loads((STORES / "format-2.json").read_text())
    with embedded, shared:
        for path in recorded["replies"]:
            assert stored(shared, path) == stored(embedded, path), path
        assert len(shared.admin("GET /orgs")["data"]) == 3
        for secret, path in recorded["secrets"].items():
            assert shared.call(secret, f"GET {path}").status == 200
    assert postgres.query(database, "SELECT count(*) FROM classifiers") == "0"
