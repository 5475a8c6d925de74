"""Requests a second through one core, beside nginx, SMG and LiteLLM.

The gateways take turns on the first core. wrk, with 32 connections, and an nginx that plays an
instant engine share the second. Weirgate checks a key, its buckets, its credit and two budgets,
and writes its ledger and request records. `--soak` loads it alone for ten minutes instead, and
reports its memory.
"""

import json
import os
import re
import signal
import statistics
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from free_port import free_port
from nginx_process import nginx
from timing import print_ratio
from weirgate_process import GATEWAY_ONLY, Weirgate, engine_config, wait_until

GATEWAY_CORE, LOAD_CORE = sorted(os.sched_getaffinity(0))[:2]
ROUNDS, ROUND_S, SOAK_MINUTES, STREAMED_TOKENS = 5, 3, 10, 16
PATH, PEER_KEY = "/v1/chat/completions", "sk-bench"
HEAD = {"id": "chatcmpl-1", "created": 1800000000, "model": "smol"}
USAGE = {"prompt_tokens": 12, "completion_tokens": STREAMED_TOKENS, "total_tokens": 28}
LIMITS = (
    "limits.key = { requests_per_minute = 1_000_000_000, tokens_per_minute = 10_000_000_000 }\n"
)


def answer(is_stream: bool) -> str:
    if not is_stream:
        message = {"role": "assistant", "content": "word " * STREAMED_TOKENS}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        return json.dumps(HEAD | {"object": "chat.completion", "choices": [choice], "usage": USAGE})
    deltas: list[dict[str, str]] = [{"content": "word "}] * STREAMED_TOKENS + [{}]
    chunks: list[dict[str, object]] = [
        {"choices": [{"index": 0, "delta": delta, "finish_reason": None if delta else "stop"}]}
        for delta in deltas
    ]
    chunks.append({"choices": [], "usage": USAGE})
    events = [
        json.dumps(HEAD | {"object": "chat.completion.chunk"} | chunk, separators=(",", ":"))
        for chunk in chunks
    ]
    return "".join(f"data: {event}\n\n" for event in [*events, "[DONE]"])


def engine_block(port: int, is_stream: bool) -> str:
    kind = "text/event-stream" if is_stream else "application/json"
    return f"""server {{
        listen 127.0.0.1:{port}; keepalive_requests 1000000000; default_type application/json;
        location = {PATH} {{ default_type {kind}; return 200 '{answer(is_stream)}'; }}
        location / {{ return 200 '{{"object":"list","data":[{{"id":"smol","object":"model"}}]}}'; }}
    }}"""


def limit_req_block(port: int, engine_port: int) -> str:
    return f"""limit_req_zone $http_authorization zone=keys:1m rate=1000000r/s;
    upstream engine {{
        server 127.0.0.1:{engine_port}; keepalive 64; keepalive_requests 1000000000;
    }}
    server {{
        listen 127.0.0.1:{port}; keepalive_requests 1000000000;
        location / {{
            limit_req zone=keys burst=100000 nodelay;
            proxy_pass http://engine; proxy_http_version 1.1; proxy_set_header Connection "";
        }}
    }}"""


def request_body(is_stream: bool) -> str:
    return json.dumps(
        {
            "model": "smol",
            "stream": is_stream,
            "max_tokens": 64,
            "messages": [{"role": "user", "content": "Say a few words."}],
        }
    )


def serves(port: int, key: str, is_stream: bool) -> bool:
    headers = {"content-type": "application/json", "authorization": f"Bearer {key}"}
    try:
        request = urllib.request.Request(
            f"http://127.0.0.1:{port}{PATH}", request_body(is_stream).encode(), headers
        )
        return b"word" in urllib.request.urlopen(request, timeout=5).read()
    except OSError:
        return False


@contextmanager
def peer(folder: Path, is_stream: bool, *command: str) -> Iterator[int]:
    port = free_port()
    env = os.environ | {
        "LITELLM_LOCAL_MODEL_COST_MAP": "True",
        "LITELLM_TELEMETRY": "False",
        "LITELLM_MASTER_KEY": PEER_KEY,
    }
    with (folder / f"{command[0]}.txt").open("w") as log:
        process = subprocess.Popen(
            [*command, "--host", "127.0.0.1", "--port", str(port)],
            stdout=log,
            stderr=log,
            env=env,
            cwd=folder,
            start_new_session=True,
        )
    try:
        wait_until(lambda: serves(port, PEER_KEY, is_stream), 120, pause_s=0.5)
        yield port
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def requests_per_second(folder: Path, port: int, key: str, is_stream: bool, seconds: int) -> float:
    (folder / "post.lua").write_text(
        f"wrk.method = 'POST'\nwrk.body = [==[{request_body(is_stream)}]==]"
    )
    load = ["wrk", "-t1", "-c32", f"-d{seconds}s", "--timeout=30s", "-s", str(folder / "post.lua")]
    headers = ["-H", f"authorization: Bearer {key}", "-H", "content-type: application/json"]
    report = subprocess.check_output(
        ["taskset", "-c", str(LOAD_CORE), *load, *headers, f"http://127.0.0.1:{port}{PATH}"],
        text=True,
    )
    if "Non-2xx" in report:
        raise RuntimeError(report)
    return float(re.findall(r"Requests/sec: +([\d.]+)", report)[0])


@contextmanager
def metering(is_stream: bool) -> Iterator[tuple[Path, int, Weirgate, str]]:
    """Yields a folder, the engine's port, Weirgate and its key."""
    with ExitStack() as stack:
        folder, engine_port = Path(stack.enter_context(tempfile.TemporaryDirectory())), free_port()
        os.sched_setaffinity(0, {LOAD_CORE})
        stack.enter_context(
            nginx(folder / "engine", engine_port, engine_block(engine_port, is_stream))
        )
        os.sched_setaffinity(0, {GATEWAY_CORE})
        config = (
            GATEWAY_ONLY + LIMITS + engine_config(f"http://127.0.0.1:{engine_port}/v1", "openai")
        )
        server = stack.enter_context(Weirgate(folder, config))
        organization = server.customer(credit="1000000", budget_usd="1000000")[0]
        settings = {"kind": "production", "budget_usd": "1000000"}
        yield (
            folder,
            engine_port,
            server,
            server.admin(f"POST {organization}/keys", settings)["key"],
        )


def compare(is_stream: bool) -> None:
    with metering(is_stream) as (folder, engine_port, server, key), ExitStack() as stack:
        engine_url, ports = (
            f"http://127.0.0.1:{engine_port}",
            {"Weirgate": server.port, "nginx": free_port()},
        )
        stack.enter_context(
            nginx(folder / "proxy", ports["nginx"], limit_req_block(ports["nginx"], engine_port))
        )
        smg = [
            "smg",
            "launch",
            "--worker-urls",
            engine_url,
            "--backend",
            "openai",
            "--log-level",
            "error",
            "--prometheus-host",
            "127.0.0.1",
            "--prometheus-port",
            str(free_port()),
        ]
        ports["SMG"] = stack.enter_context(peer(folder, is_stream, *smg))
        model = {"model": "openai/smol", "api_base": f"{engine_url}/v1", "api_key": "none"}
        (folder / "litellm.yaml").write_text(
            json.dumps({"model_list": [{"model_name": "smol", "litellm_params": model}]})
        )
        ports["LiteLLM"] = stack.enter_context(
            peer(folder, is_stream, "litellm", "--config", "litellm.yaml")
        )

        rates: dict[str, list[float]] = {name: [] for name in ports}
        for _ in range(ROUNDS):
            for name, port in ports.items():
                own_key = key if name == "Weirgate" else PEER_KEY
                rates[name].append(requests_per_second(folder, port, own_key, is_stream, ROUND_S))
                # One last call, which ends once the gateway has finished what wrk left it.
                serves(port, own_key, is_stream)
        own = statistics.median(rates.pop("Weirgate"))
        for name, rate in ((name, statistics.median(measured)) for name, measured in rates.items()):
            print_ratio(
                f"gateway, {'streamed' if is_stream else 'whole'}",
                name,
                f"{own:,.0f} a second",
                f"{rate:,.0f} a second",
                own / rate,
            )
        print(f"Weirgate's memory peaked at {server.memory_mb():.0f} MB", file=sys.stderr)


def soak() -> None:
    with metering(is_stream=True) as (folder, _, server, key):
        for minute in range(1, SOAK_MINUTES + 1):
            rate = requests_per_second(folder, server.port, key, True, 60)
            print(
                f"minute {minute}: {rate:,.0f} a second, {server.memory_mb('VmRSS'):.1f} MB",
                flush=True,
            )


if __name__ == "__main__":
    if "--soak" in sys.argv:
        soak()
    else:
        compare(is_stream=False)
        compare(is_stream=True)
