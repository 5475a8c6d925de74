"""Runs a real llama-server on loopback, with the model that scripts/integration makes."""

import subprocess
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from free_port import free_port
from weirgate_process import ROOT, wait_until


def answers(url: str) -> bool:
    try:
        urllib.request.urlopen(url, timeout=5).close()
    except OSError:
        return False
    return True


@contextmanager
def llama_server(folder: Path, *options: str) -> Iterator[str]:
    """Yields its base URL, up to /v1."""
    port = free_port()
    model = ["--model", str(ROOT / "target/smol.gguf"), "--ctx-size", "8192", "--parallel", "2"]
    command = ["llama-server", "--host", "127.0.0.1", "--port", str(port), *model, *options]
    with (folder / "llama.txt").open("w") as log:
        process = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        wait_until(lambda: answers(f"http://127.0.0.1:{port}/health"), 120)
        yield f"http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        process.wait()
