"""Starting, stopping, and what the process leaves on disk."""

import json
import re
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

from weirgate_process import ADMIN_TOKEN, BINARY, GATEWAY_ONLY, ROOT, Weirgate, wait_until

YES_NO = "POST /v1/decision-machine-1/yes-no"


def test_the_first_start_gives_a_curl_line_that_works_and_sigterm_lets_calls_finish(tmp_path):
    with Weirgate(tmp_path, env={"WEIRGATE_ADMIN_TOKEN": ""}) as server:
        welcome = server.data / "first-start.txt"
        assert str(welcome) in server.log.read_text()
        assert welcome.stat().st_mode & 0o777 == 0o600
        curl = re.search(r"^curl .*", welcome.read_text(), re.MULTILINE)[0]
        pasted = subprocess.run(curl, shell=True, capture_output=True, check=True)
        assert json.loads(pasted.stdout)["label"] == "billing"
        key, token = re.findall(r": +(\w+_sk-\w+)", welcome.read_text())
        assert server.call(token, "GET /admin/v1/orgs").json()["data"][0]["unmetered"]
        assert server.memory_mb() < 1000

        test_key = server.call(token, "POST /admin/v1/orgs/org_1/keys", {"kind": "test"}).json()
        body = {"texts": ["It rained all day. " * 30] * 20, "statement": "It rained."}

        def is_admitted():
            reply = server.call(test_key["key"], "GET /v1/models")
            return int(reply.headers["x-ratelimit-remaining-tokens"]) < 500_000

        with ThreadPoolExecutor() as pool:
            running = pool.submit(server.call, test_key["key"], YES_NO, body)
            wait_until(is_admitted)
            assert server.stop() == 0
            assert running.result().status == 200
    welcome.unlink()
    server.config.write_text(GATEWAY_ONLY)
    with server:
        assert not welcome.exists()
        assert server.call(key, "GET /v1/account").json()["usage"]["totals"]["requests"] == 21


def test_without_the_models_or_a_network_the_log_says_what_to_do(tmp_path):
    server = Weirgate(tmp_path, env={"HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"})
    server.start(until_ready=False)
    try:
        server.wait_for_log(r"config.json of \S+ is not in .* name it under \[models\]")
        key = server.customer(unmetered=True)[1]
        assert server.call(key, YES_NO, {"text": "a", "statement": "b"}).status == 503
    finally:
        server.stop()


def test_a_second_server_on_the_same_folder_is_refused(server):
    second = server.command("serve", "--listen", "127.0.0.1:0")
    assert second.returncode == 1 and "another weirgate server is using" in second.stderr


def test_a_change_on_the_command_line_holds_on_the_running_server(server):
    organization, key = server.customer("test")
    key_id = server.call(key, "GET /v1/account").json()["key"]["id"]
    server.command("org", "set", organization.split("/")[-1], "--suspended")
    assert server.call(key, "GET /v1/models").status == 403
    server.command("key", "revoke", key_id)
    assert server.call(key, "GET /v1/models").status == 401


def test_an_oversized_body_gets_its_refusal(server):
    reply = server.call(server.customer("test")[1], YES_NO, {"text": "x" * (17 << 20)})
    assert reply.status == 400 and "16 MiB" in reply.json()["error"]["message"]


def test_slow_clients_time_out(tmp_path):
    with Weirgate(tmp_path, GATEWAY_ONLY + "server.client_timeout = '200ms'") as server:
        head = f"POST /admin/v1/orgs HTTP/1.1\r\nauthorization: Bearer {ADMIN_TOKEN}\r\n"
        for sent, expected in [(head, b""), (head + "content-length: 9\r\n\r\n{", b"HTTP/1.1 408")]:
            with socket.create_connection(("127.0.0.1", server.port), timeout=30) as connection:
                connection.sendall(sent.encode())
                assert connection.recv(12) == expected


def test_no_secret_or_prompt_reaches_the_store_a_log_or_an_error(tmp_path):
    prompt = "zq7marked"
    with Weirgate(tmp_path, env={"WEIRGATE_LOG": "trace"}) as server:
        organization, key = server.customer(credit="10")
        token = server.admin("POST /tokens", {"name": "marked"})["token"]
        assert server.call(key, YES_NO, {"text": prompt, "statement": prompt}).status == 200
        errors = [
            server.call(key, YES_NO, {"text": [key], "statement": prompt}),
            server.call(key, f"GET /v1/models/{key}"),
            server.call(key, "GET /admin/v1/orgs"),
            server.call(token, "GET /v1/models"),
            server.call(token, f"DELETE /admin/v1/keys/{key}"),
            server.call(token, f"POST /admin/v1{organization}/keys", {"kind": key}),
            server.call(token, "POST /admin/v1/orgs", {"name": "a", "sail": token, key: 1}),
        ]
        assert all(reply.status >= 400 for reply in errors)
        lists = [
            server.admin(f"GET {path}") for path in ["/audit", "/tokens", organization + "/keys"]
        ]
        files = [server.log, *server.data.glob("weirgate.db*")]
        seen = repr(lists) + "".join(reply.text for reply in errors)
        seen += "".join(file.read_text(errors="replace") for file in files)
    for mark in [key[-30:], token[-30:], ADMIN_TOKEN, prompt]:
        assert mark not in seen


def test_everyday_cases_are_decided_well(server):
    report = server.command("eval", str(ROOT / "eval/everyday.jsonl"), "--json")
    summary = json.loads(report.stdout)
    assert summary["cases"] >= 150 and summary["accuracy"] >= 0.9


def test_commands_use_the_config_that_the_server_started_with(tmp_path):
    rules = GATEWAY_ONLY + "billing = { bundle = '5', tier1 = { paid = '5' } }"
    with Weirgate(tmp_path, rules) as server:
        organization = server.customer(credit="5")[0]
        refresh = [BINARY, "--data-dir", server.data, "org", "refresh", "Acme"]
        subprocess.run(refresh, check=True, capture_output=True)
        assert server.admin(f"GET {organization}")["tier"] == 1
