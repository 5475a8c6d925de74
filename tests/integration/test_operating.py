"""TLS, nginx, CORS, signals, logs and metrics."""

import json
import re
import signal
import ssl

import httpx
import pytest
import trustme

from browsing import chromium, sign_in
from free_port import free_port
from nginx_process import nginx
from nodes import BODY, CHAT, Stream, nodes
from weirgate_process import ADMIN_TOKEN, GATEWAY_ONLY, ROOT, Weirgate, engine_config, wait_until


def client_of(url, authority, key=ADMIN_TOKEN):
    trust = ssl.create_default_context(cafile=authority)
    return httpx.Client(
        base_url=url, verify=trust, headers={"authorization": f"Bearer {key}"}, trust_env=False
    )


def assert_stream_and_console_work(url, authority):
    admin = client_of(f"{url}/admin/v1", authority)
    path = "/orgs/" + admin.post("/orgs", json={"name": "Acme", "plan": "api-small"}).json()["id"]
    client = client_of(
        url, authority, admin.post(f"{path}/keys", json={"kind": "production"}).json()["key"]
    )
    # The answer is over two seconds of pace, and would fit a proxy's buffer.
    with client.stream(*CHAT.split(), json=BODY | {"stream": True, "max_tokens": 60}) as stream:
        lines = stream.iter_lines()
        next(lines)
        assert client.get("/v1/account").json()["pace"]["running_requests"] == 1
        assert "".join(lines).count("~") == 59
    assert admin.post(f"{path}/links").json()["url"].startswith(f"{url}/console/link/")
    with chromium() as browser:
        page = browser.new_page(ignore_https_errors=True)
        sign_in(page, url)
        [cookie] = page.context.cookies()
        assert cookie["secure"] and cookie["httpOnly"]


def test_behind_nginx_with_the_manuals_configuration(tmp_path, engine_url, tls):
    (authority, certificate), port = tls, free_port()
    url, block = f"https://127.0.0.1:{port}", (ROOT / "deploy/nginx.conf").read_text()
    config = "\n".join(re.findall(r"^#   (.*)", block, re.MULTILINE)).replace(
        "https://api.example.com", url
    )
    with nodes(tmp_path, engine_url, [config]) as [server]:
        block = block.replace(":8700", f":{server.port}").replace(
            "listen 443", f"listen 127.0.0.1:{port}"
        )
        with nginx(tmp_path, port, re.sub(r"/etc/ssl/[\w.]+", str(certificate), block)):
            assert_stream_and_console_work(url, authority)

        def attempt(address):
            headers = {"x-forwarded-for": f"192.0.2.9, {address}", "origin": url}
            return httpx.post(
                f"{server.url}/console/sign-in",
                data={"token": "no"},
                headers=headers,
                trust_env=False,
            ).status_code

        assert 429 in [attempt("192.0.2.1") for _ in range(14)] and attempt("192.0.2.2") == 401


def test_tls_and_a_renewed_certificate(tmp_path, engine_url, tls):
    authority, certificate = tls
    own = tmp_path / "own.pem"
    own.write_bytes(certificate.read_bytes())
    with nodes(
        tmp_path, engine_url, ['server = { tls_cert = "../own.pem", tls_key = "../own.pem" }\n']
    ) as [server]:
        url = f"https://127.0.0.1:{server.port}"
        assert_stream_and_console_work(url, authority)
        trustme.CA().issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(own)
        server.process.send_signal(signal.SIGHUP)
        server.wait_for_log("INFO reloaded")
        with pytest.raises(httpx.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
            client_of(url, authority).get("/healthz")


def test_sighup_takes_a_good_file_and_nothing_of_a_bad_one(tmp_path, engine_url):
    with nodes(tmp_path, engine_url, [""]) as [server]:
        organization, key = server.customer(credit="10")
        stream = Stream(server, server.customer(plan="api-small")[1])
        changed = server.config.read_text().replace('output = "4"', 'output = "9"')
        changed += engine_config(engine_url, model="new") + "[plans.gold]\ntokens_per_second = 9\n"
        for text, logged, cost, status in (
            (changed + "oops = 1", "nothing was reloaded", "0.00005", 404),
            (changed, "INFO reloaded", "0.0001", 200),
        ):
            server.config.write_text(text)
            server.process.send_signal(signal.SIGHUP)
            server.wait_for_log(logged)
            server.call(key, CHAT, BODY)
            assert server.admin(f"GET {organization}/calls")["data"][0]["cost_usd"] == cost
            assert server.call(key, CHAT, BODY | {"model": "new"}).status == status
        assert server.admin(f"PATCH {organization}", {"plan": "gold"})["plan"] == "gold"
        sent = stream.tokens
        wait_until(lambda: stream.tokens > sent)


def test_sigterm_fails_readyz_drains_and_settles_what_is_left(tmp_path, engine_url):
    with nodes(tmp_path, engine_url, ['server.drain = "4s"\n']) as [server]:
        organization, key = server.customer(plan="api-small")
        stream = Stream(server, key)
        wait_until(lambda: stream.tokens)
        server.process.terminate()
        server.wait_for_log("stopping once")
        sent = stream.tokens
        assert (
            server.call("", "GET /readyz").json()["draining"]
            and server.call(key, CHAT, BODY).status == 503
        )
        assert server.process.wait(60) == 0
        stream.join()
        recorded = server.start().admin(f"GET {organization}/usage")["totals"]["output_tokens"]
        assert sent < stream.tokens == recorded


def test_cors_logs_and_metrics(tmp_path, engine_url):
    origin, env = (
        "https://app.example.com",
        {"WEIRGATE_LOG_FORMAT": "json", "WEIRGATE_LOG": "weirgate=debug"},
    )
    config = GATEWAY_ONLY + f'server.cors_origins = ["{origin}/"]\n' + engine_config(engine_url)
    with Weirgate(tmp_path, config, env) as server:
        client, key = (
            httpx.Client(base_url=server.url, trust_env=False),
            server.customer(credit="10")[1],
        )
        asking = {
            "access-control-request-method": "POST",
            "access-control-request-headers": "authorization",
        }
        for page, allowed in ((origin, origin), ("https://other.example.com", None)):
            preflight = client.options("/v1/chat/completions", headers={"origin": page, **asking})
            assert (
                preflight.status_code,
                preflight.headers.get("access-control-allow-origin"),
            ) == (200, allowed)
        reply = client.post(
            "/v1/chat/completions",
            json=BODY,
            headers={"origin": origin, "authorization": f"Bearer {key}"},
        )
        assert reply.headers["x-ratelimit-remaining-requests"] == "4999"
        assert "x-ratelimit-remaining-requests" in reply.headers["access-control-expose-headers"]

        server.call(key, f"GET /v1/{key}")
        lines = [json.loads(line) for line in server.log.read_text().splitlines()]
        assert [
            line["status"]
            for line in lines
            if line.get("span") == {"id": reply.headers["x-request-id"], "name": "request"}
            and "status" in line
        ] == [200]
        metrics = server.call(ADMIN_TOKEN, "GET /metrics").text
        assert 'weirgate_tokens_total{kind="output",model="smol"} 10' in metrics
        assert 'weirgate_refusals_total{cause="unknown_route"} 1' in metrics
        assert key not in metrics + server.log.read_text()
