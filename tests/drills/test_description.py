"""/openapi.json against the server that it describes, and the dashboard against /metrics."""

import re
import subprocess

import pytest

from nodes import BODY, CHAT
from weirgate_process import ADMIN_TOKEN, ROOT, Weirgate, engine_config

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,"
CHECKS += "response_headers_conformance,response_schema_conformance"


@pytest.fixture(scope="module")
def described(tmp_path_factory, engine_url):
    config = "limits.tier4.requests_per_minute = 1000000\n" + engine_config(engine_url)
    with Weirgate(tmp_path_factory.mktemp("described"), config) as server:
        server.wait_for_log("verify are loaded")
        organization, server.key = server.customer(credit="100", tier_override=4)
        server.call(server.key, CHAT, BODY)
        server.call("no key", CHAT, BODY)
        decision = {"text": "A leak.", "statement": "There is a leak."}
        server.call(server.key, "POST /v1/decision-machine-1/yes-no", decision)
        yield server


def test_the_dashboard_charts_only_metrics_that_exist(described):
    charted = set(re.findall(r"weirgate_\w+", (ROOT / "deploy/grafana.json").read_text()))
    assert charted <= set(
        re.findall(r"^\w+", described.call(ADMIN_TOKEN, "GET /metrics").text, re.MULTILINE)
    )


# The admin calls come last, since they may revoke the key.
@pytest.mark.parametrize("paths", ["^/v1", "^/(admin|metrics|healthz|readyz)"])
def test_schemathesis_finds_no_5xx_and_no_undescribed_reply(described, paths, tmp_path):
    token = described.key if paths == "^/v1" else ADMIN_TOKEN
    command = [
        "schemathesis",
        "run",
        f"{described.url}/openapi.json",
        "--include-path-regex",
        paths,
        "--checks",
        CHECKS,
    ]
    command += ["--header", f"authorization: Bearer {token}", "--seed", "1", "--max-examples", "15"]
    command += [
        "--phases",
        "examples,coverage,fuzzing",
        "--suppress-health-check",
        "all",
        "--request-timeout",
        "120",
    ]
    subprocess.run(command, cwd=tmp_path, check=True, timeout=600)
