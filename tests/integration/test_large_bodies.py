"""A body is in memory once, and only while its call runs."""

import threading
from concurrent.futures import ThreadPoolExecutor

from mock_engine import Handler, Server
from weirgate_process import GATEWAY_ONLY, Weirgate, engine_config, wait_until

CALLS, BODY_MB = 24, 15


def test_large_bodies_are_kept_once_and_given_back(tmp_path):
    all_arrived = threading.Barrier(CALLS)

    class Waiting(Handler):
        def do_POST(self):
            for _ in range(int(self.headers["content-length"]) >> 20):
                self.rfile.read(1 << 20)
            self.rfile.read(int(self.headers["content-length"]) % (1 << 20))
            all_arrived.wait(timeout=300)
            self.answer('{"choices":[{"message":{"content":"a"}}],"usage":{"prompt_tokens":1}}')

    image = b"data:image/png;base64," + b"QUJD" * (BODY_MB << 18)
    body = b'{"model":"smol","messages":[{"content":[{"image_url":"%s"}]}]}' % image
    with Server(("127.0.0.1", 0), Waiting) as engine:
        threading.Thread(target=engine.serve_forever, daemon=True).start()
        config = engine_config(f"http://127.0.0.1:{engine.server_port}/v1", "vllm")
        with Weirgate(tmp_path, GATEWAY_ONLY + config) as gateway:
            _, key = gateway.customer(unmetered=True)
            before = gateway.reset_peak_memory_mb()

            def call(_):
                return gateway.send(key, "POST /v1/chat/completions", "application/json", body)

            with ThreadPoolExecutor(CALLS) as pool:
                assert {reply.status for reply in pool.map(call, range(CALLS))} == {200}
            assert gateway.memory_mb() - before < 1.2 * CALLS * BODY_MB
            wait_until(lambda: gateway.memory_mb("VmRSS") - before < 50, 10)
        engine.shutdown()
