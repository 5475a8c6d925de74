"""Runs the commands and the config of the README and of the getting-started page, as written."""

import os
import re
import subprocess

import pytest

from free_port import free_port
from weirgate_process import BINARY, ROOT, wait_until

# The install drill runs the first, and .ci/run the second.
RUN_ELSEWHERE = ("cargo install", "cargo test")


@pytest.mark.parametrize("page", ["README.md", "docs/getting-started.md"])
def test_a_page_works_as_written(page, tmp_path, llama_url):
    port, servers, printed = free_port(), [], ""
    env = os.environ | {
        "WEIRGATE_DATA_DIR": str(tmp_path / "data"),
        "WEIRGATE_LISTEN": f"127.0.0.1:{port}",
    }
    env["PATH"] = f"{BINARY.parent}:{env['PATH']}"
    text = (
        (ROOT / page)
        .read_text()
        .replace(":8700", f":{port}")
        .replace("http://127.0.0.1:8081/v1", llama_url)
    )

    def serve(command):
        for server in servers:
            server.terminate()
            server.wait()
        log = tmp_path / "log.txt"
        with log.open("w") as output:
            folder = ROOT if command.startswith("cargo") else tmp_path
            servers.append(
                subprocess.Popen(command.split(), env=env, cwd=folder, stdout=output, stderr=output)
            )
        wait_until(lambda: "INFO ready" in log.read_text(), 900)
        env["KEY"] = re.search(r"prod_sk-\w+", (tmp_path / "data/first-start.txt").read_text())[0]

    try:
        for language, block in re.findall(r"```(sh|toml|python)\n(.*?)```", text, re.DOTALL):
            if language == "toml":
                (tmp_path / "weirgate.toml").write_text(block)
            elif re.fullmatch(r"[^\n]* serve\b.*\n", block):
                serve(block)
            elif not block.startswith(RUN_ELSEWHERE):
                program = ["python", "-c"] if language == "python" else ["bash", "-euc"]
                printed += subprocess.check_output(
                    [*program, block], env=env, cwd=tmp_path, text=True
                )
    finally:
        for server in servers:
            server.kill()
            server.wait()
    assert '"label":"billing"' in printed and '"error"' not in printed
    assert '"completion_tokens"' in printed
