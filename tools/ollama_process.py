"""Runs a real Ollama on loopback, with the model that scripts/integration makes."""

import os
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from free_port import free_port
from llama_process import answers
from weirgate_process import ROOT, wait_until


@contextmanager
def ollama_server(folder: Path, context_tokens: int) -> Iterator[str]:
    """Yields its base URL, up to /v1. The model is named smol."""
    address = f"127.0.0.1:{free_port()}"
    env = os.environ | {
        "HOME": str(folder),
        "OLLAMA_HOST": address,
        "OLLAMA_NO_CLOUD": "1",
        "OLLAMA_CONTEXT_LENGTH": str(context_tokens),
    }
    (folder / "Modelfile").write_text(f"FROM {(ROOT / 'target/smol.gguf').resolve()}\n")
    with (folder / "ollama.txt").open("w") as log:
        # It starts a runner, which ends with its group.
        process = subprocess.Popen(
            ["ollama", "serve"], env=env, stdout=log, stderr=log, start_new_session=True
        )
        try:
            wait_until(lambda: answers(f"http://{address}/"), 120)
            create = ["ollama", "create", "smol"]
            subprocess.run(create, cwd=folder, env=env, stdout=log, stderr=log, check=True)
            yield f"http://{address}/v1"
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
