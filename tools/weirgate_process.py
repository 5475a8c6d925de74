"""Runs the binary on loopback, for the integration tests and the benchmarks."""

import http.client
import json
import os
import re
import signal
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

ROOT = Path(__file__).parent.parent
BINARY = Path(os.environ.get("WEIRGATE_BINARY", ROOT / "target/release/weirgate"))
ADMIN_TOKEN = "admin-token-of-the-tests"
GATEWAY_ONLY = "models.builtin = false\n"
# A first start downloads the models.
START_TIMEOUT_S = 900


def wait_until(
    condition: Callable[[], object], timeout_s: float = 60, pause_s: float = 0.002
) -> None:
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError("the condition never held")
        time.sleep(pause_s)


@dataclass
class Reply:
    status: int
    headers: http.client.HTTPMessage
    text: str

    def json(self) -> Any:
        return json.loads(self.text)


class Weirgate:
    """One server process. Its config, data and log are in `folder`."""

    def __init__(
        self,
        folder: Path,
        config: str = "",
        env: dict[str, str] | None = None,
        binary: Path | None = None,
    ) -> None:
        self.binary = binary or BINARY
        folder.mkdir(parents=True, exist_ok=True)
        self.data = folder / "data"
        self.log = folder / "log.txt"
        self.config = folder / "config.toml"
        self.config.write_text(config)
        self.env = os.environ | {"WEIRGATE_ADMIN_TOKEN": ADMIN_TOKEN} | (env or {})
        self.port = 0

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def start(self, until_ready: bool = True) -> Self:
        with self.log.open("w") as log:
            # Python ignores SIGXFSZ. Inheriting that lets a file size limit act as a full disk.
            self.process = subprocess.Popen(
                self.arguments("serve", "--listen", f"127.0.0.1:{self.port}"),
                env=self.env,
                stdout=log,
                stderr=log,
                restore_signals=False,
            )
        try:
            self.port = int(self.wait_for_log(r"listening on \S+:(\d+)")[1])
            if until_ready:
                self.wait_for_log(r'INFO ready|"ready"')
        except BaseException:
            self.stop(signal.SIGKILL)
            raise
        return self

    def wait_for_log(self, pattern: str) -> re.Match[str]:
        def find() -> re.Match[str] | None:
            return re.search(pattern, self.log.read_text())

        wait_until(lambda: find() or self.process.poll() is not None, START_TIMEOUT_S)
        if match := find():
            return match
        raise RuntimeError(f"the server ended:\n{self.log.read_text()}")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> int:
        self.process.send_signal(how)
        return self.process.wait(timeout=120)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def arguments(self, *arguments: str) -> list[str]:
        return [
            str(self.binary),
            "--data-dir",
            str(self.data),
            "--config",
            str(self.config),
            *arguments,
        ]

    def command(self, *arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            self.arguments(*arguments), env=self.env, capture_output=True, text=True, timeout=1800
        )

    def call(self, key: str, line: str, body: object = None) -> Reply:
        """`line` is a method and a path."""
        sent = None if body is None else json.dumps(body).encode()
        return self.send(key, line, "application/json", sent)

    def transcribe(self, key: str, audio: bytes) -> Reply:
        return self.send(key, "POST /v1/rakeaudio/transcribe", "application/octet-stream", audio)

    def send(self, key: str, line: str, content_type: str, body: bytes | None) -> Reply:
        method, path = line.split(" ")
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=300)
        try:
            headers = {"authorization": f"Bearer {key}", "content-type": content_type}
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def admin(self, line: str, body: object = None) -> Any:
        reply = self.call(ADMIN_TOKEN, line.replace(" ", " /admin/v1", 1), body)
        if reply.status != 200:
            raise RuntimeError(f"{line}: {reply.text}")
        return reply.json()

    def customer(
        self, kind: str = "production", credit: str = "", **settings: object
    ) -> tuple[str, str]:
        """Makes an organization and a key. Returns the organization's path, and the key."""
        path = "/orgs/" + self.admin("POST /orgs", {"name": "Acme", **settings})["id"]
        if credit:
            self.admin(f"POST {path}/payments", {"reference": path, "amount_usd": credit})
        return path, self.admin(f"POST {path}/keys", {"kind": kind})["key"]

    def reset_peak_memory_mb(self) -> float:
        Path(f"/proc/{self.process.pid}/clear_refs").write_text("5")
        return self.memory_mb()

    def memory_mb(self, field: str = "VmHWM") -> float:
        """The most that was ever resident, or another field of the process's status (Linux)."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{field}:")[1].split()[0]) / 1024


def engine_config(url: str, kind: str = "llama.cpp", model: str = "smol") -> str:
    """An engine whose tokens cost 1,000, 100 (cached) and 4,000 (output) billionths of a dollar."""
    return f"""
[[engines]]
model = "{model}"
kind = "{kind}"
urls = ["{url}"]
price = {{ input = "1", cached_input = "0.1", output = "4" }}
"""
