"""HTTPS to an engine, and a client that stops reading."""

import json
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme

from weirgate_process import GATEWAY_ONLY, Weirgate, engine_config, wait_until

CHAT = "POST /v1/chat/completions"
EVENT = b'data: {"choices":[{"delta":{"content":"%s"}}]}\n\n' % (b"word " * 2000)
MOST_EVENTS = 50_000


class Engine(BaseHTTPRequestHandler):
    """Answers at once, or streams half a gigabyte as fast as it is read."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.send_response(200)
        if not request["stream"]:
            answer = json.dumps({"choices": [{}], "key": self.headers["authorization"]}).encode()
            self.send_header("content-length", str(len(answer)))
            self.end_headers()
            self.wfile.write(answer)
            return
        self.end_headers()
        with suppress(OSError):
            for _ in range(MOST_EVENTS):
                self.wfile.write(EVENT)

    def log_message(self, *_):
        pass


@contextmanager
def engine_port(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), Engine) as engine:
        if tls:
            engine.socket = tls.wrap_socket(engine.socket, server_side=True)
        threading.Thread(target=engine.serve_forever, daemon=True).start()
        yield engine.server_port
        engine.shutdown()


def test_an_https_engine_is_verified_and_its_key_stays_out_of_the_log(tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    with engine_port(tls) as port:
        config = engine_config(f"https://127.0.0.1:{port}/v1") + 'api_key_env = "ENGINE_KEY"'
        for trusted, status in [(authority, 200), (trustme.CA(), 503)]:
            trusted.cert_pem.write_to_path(tmp_path / "ca.pem")
            env = {"ENGINE_KEY": "zq7marked", "SSL_CERT_FILE": str(tmp_path / "ca.pem")}
            with Weirgate(
                tmp_path, GATEWAY_ONLY + config, env | {"WEIRGATE_LOG": "trace"}
            ) as server:
                reply = server.call(server.customer(unmetered=True)[1], CHAT, {"model": "smol"})
                assert reply.status == status
                assert ("Bearer zq7marked" in reply.text) == (status == 200)
                assert "zq7marked" not in server.log.read_text() + str(server.admin("GET /engines"))


def test_a_client_that_stops_reading_costs_bounded_memory_and_then_its_connection(tmp_path):
    with engine_port() as port:
        config = (
            GATEWAY_ONLY + "server.client_timeout = '1s'\nplans.fast.tokens_per_second = 900000"
        )
        config += engine_config(f"http://127.0.0.1:{port}") + "max_completion_tokens = 1000000000"
        with Weirgate(tmp_path, config) as server:
            organization, key = server.customer(plan="fast")
            idle_mb = server.memory_mb()
            body = '{"model":"smol","stream":true}'
            head = f"{CHAT} HTTP/1.1\r\nauthorization: Bearer {key}\r\ncontent-length: {len(body)}"
            with socket.create_connection(("127.0.0.1", server.port)) as connection:
                connection.sendall(f"{head}\r\n\r\n{body}".encode())
                wait_until(lambda: server.admin(f"GET {organization}/calls")["data"])
            assert server.admin(f"GET {organization}/calls")["data"][0]["outcome"] == "abandoned"
            assert server.memory_mb() - idle_mb < 13
