"""5,000 paced streams at once: 625 organizations on API Small, each with its 8 places.

The engine answers at once with more than the gateway may read ahead, which is the worst case for
memory. Run: scripts/python checks python bench/paced_streams.py
"""

import asyncio
import json
import resource
import tempfile
from collections import Counter
from contextlib import suppress
from functools import partial
from pathlib import Path

from weirgate_process import GATEWAY_ONLY, Weirgate, engine_config

ORGANIZATIONS, PLACES, TOKENS_PER_SECOND = 625, 8, 25
WARM_UP_S, MEASURED_S = 10, 40
TOKEN = b"~"
CHUNK = {
    "id": "chatcmpl-0123456789abcdef0123456789abcdef",
    "object": "chat.completion.chunk",
    "created": 1800000000,
    "model": "smol",
    "choices": [{"index": 0, "delta": {"content": TOKEN.decode()}, "finish_reason": None}],
}
ANSWER = f"data: {json.dumps(CHUNK)}\n\n".encode() * 400 + b"data: [DONE]\n\n"
BODY = '{"model":"smol","stream":true,"messages":[{"role":"user","content":"Hi"}]}'


async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError, asyncio.CancelledError):
        while request := await reader.read(65536):
            if request.startswith(b"GET") or request.endswith(b"}"):
                writer.write(
                    b"HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n" % len(ANSWER) + ANSWER
                )
    writer.close()


class TokenCounter(asyncio.Protocol):
    def __init__(self, key: str, tokens: Counter[str]) -> None:
        self.key, self.tokens = key, tokens

    def data_received(self, data: bytes) -> None:
        self.tokens[self.key] += data.count(TOKEN)


async def measure(server: Weirgate, keys: list[str]) -> None:
    loop, tokens, connections = asyncio.get_running_loop(), Counter[str](), []
    for key in keys * PLACES:
        counter = partial(TokenCounter, key, tokens)
        connection, _ = await loop.create_connection(counter, "127.0.0.1", server.port)
        head = f"POST /v1/chat/completions HTTP/1.1\r\nauthorization: Bearer {key}\r\n"
        connection.write(f"{head}content-length: {len(BODY)}\r\n\r\n{BODY}".encode())
        connections.append(connection)
    await asyncio.sleep(WARM_UP_S)
    tokens.clear()
    started = loop.time()
    await asyncio.sleep(MEASURED_S)
    expected = TOKENS_PER_SECOND * (loop.time() - started)
    shares = sorted(tokens[key] / expected for key in keys)
    accounts = [server.call(key, "GET /v1/account").json() for key in keys]
    running = sum(account["pace"]["running_requests"] for account in accounts)
    print(
        f"{running} streams; each organization got {shares[0]:.1%} to {shares[-1]:.1%} of its pace"
    )
    print(f"peak memory {server.memory_mb():.0f} MB")
    for connection in connections:
        connection.close()


async def main() -> None:
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    engine = await asyncio.start_server(answer, "127.0.0.1", 0, backlog=4096)
    url = f"http://127.0.0.1:{engine.sockets[0].getsockname()[1]}/v1"
    config = GATEWAY_ONLY + engine_config(url, "openai") + "max_requests = 5000"
    with tempfile.TemporaryDirectory() as folder, Weirgate(Path(folder), config) as server:
        keys = [server.customer(plan="api-small")[1] for _ in range(ORGANIZATIONS)]
        await measure(server, keys)
        await asyncio.sleep(1)


if __name__ == "__main__":
    asyncio.run(main())
