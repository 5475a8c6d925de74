"""An engine that answers at once: 10 tokens in, and as many out as its cap allows."""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN = "~"
PROMPT_TOKENS = 10
USAGE = {"input_tokens": PROMPT_TOKENS, "output_tokens": 0}
MESSAGE = {"type": "message", "content": [], "usage": USAGE}
RESPONSE = {"status": "completed", "output": [], "usage": USAGE}
# The least that each other route takes for an answer: whole, and as the events of a stream.
OTHER_ANSWERS: dict[str, tuple[object, list[object]]] = {
    "/v1/embeddings": ({"data": [{"embedding": [0.0]}]}, []),
    "/v1/messages/count_tokens": ({"input_tokens": PROMPT_TOKENS}, []),
    "/v1/messages": (
        MESSAGE,
        [{"type": "message_start", "message": MESSAGE}, {"type": "message_stop"}],
    ),
    "/v1/responses": (RESPONSE, [{"type": "response.completed", "response": RESPONSE}]),
}


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self.answer("{}")

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        if self.path in OTHER_ANSWERS:
            whole, parts = OTHER_ANSWERS[self.path]
            stream = "".join(f"data: {json.dumps(part)}\n\n" for part in parts)
            return self.answer(stream if parts and request.get("stream") else json.dumps(whole))
        count = request.get("max_tokens", 0)
        usage = {"prompt_tokens": PROMPT_TOKENS, "completion_tokens": count}
        if not request.get("stream"):
            message = {"index": 0, "message": {"content": TOKEN * count}}
            return self.answer(json.dumps({"choices": [message], "usage": usage}))
        token = json.dumps({"choices": [{"index": 0, "delta": {"content": TOKEN}}]})
        events = [token] * count + [json.dumps({"choices": [], "usage": usage}), "[DONE]"]
        self.answer("".join(f"data: {event}\n\n" for event in events))

    def answer(self, body: str) -> None:
        self.wfile.write(f"HTTP/1.1 200 OK\r\ncontent-length: {len(body)}\r\n\r\n{body}".encode())

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()


class Server(ThreadingHTTPServer):
    request_queue_size = 256


@contextmanager
def mock_engine() -> Iterator[str]:
    """Yields its base URL."""
    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
