"""Runs a real nginx on loopback."""

import grp
import os
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from weirgate_process import wait_until


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def nginx(folder: Path, port: int, http_block: str) -> Iterator[int]:
    """One process, which listens on `port`. Yields its id."""
    folder.mkdir(exist_ok=True)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{kind}_temp_path {folder};" for kind in kinds)
    # As root it looks up its default user and group, which not every system has.
    user = f"user root {grp.getgrgid(os.getgid()).gr_name};" if os.geteuid() == 0 else ""
    main = f"{user} daemon off; master_process off; pid {folder}/pid;"
    main += " events { worker_connections 4096; }"
    (folder / "nginx.conf").write_text(f"{main} http {{ access_log off; {paths}\n{http_block}\n}}")
    process = subprocess.Popen(["nginx", "-e", folder / "error.txt", "-c", folder / "nginx.conf"])
    try:
        wait_until(lambda: is_listening(port), 20)
        yield process.pid
    finally:
        process.kill()
        process.wait()
