"""Runs real PostgreSQL and Valkey servers on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from free_port import free_port
from weirgate_process import wait_until

PASSWORD = "the-stores-password"
# PostgreSQL refuses to run as root.
USER = "nobody" if os.geteuid() == 0 else None


class Service:
    """`certificate` is a PEM file with its key; with it, the service speaks only TLS."""

    STOP_SIGNAL = signal.SIGKILL
    READY_LINE = "eady to accept"

    def __init__(self, *options: str, certificate: Path | None = None) -> None:
        self.folder, self.port, self.options = Path(tempfile.mkdtemp()), free_port(), options
        self.certificate = certificate and Path(shutil.copy(certificate, self.folder))
        for path in (self.folder, *self.folder.iterdir()):
            path.chmod(0o700)
            if USER:
                shutil.chown(path, USER)

    def command(self) -> list[str]:
        raise NotImplementedError

    def start(self) -> None:
        log = self.folder / "log.txt"
        with log.open("w") as output:
            self.process = subprocess.Popen(
                [*self.command(), *self.options],
                stdout=output,
                stderr=output,
                user=USER,
                cwd=self.folder,
            )
        wait_until(lambda: self.READY_LINE in log.read_text() or self.process.poll() is not None)
        if self.process.poll() is not None:
            raise RuntimeError(log.read_text())

    def signal_all(self, how: signal.Signals) -> None:
        pid = self.process.pid
        self.process.send_signal(how)
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            with suppress(ProcessLookupError):
                os.kill(int(child), how)

    def stop(self) -> None:
        self.process.send_signal(self.STOP_SIGNAL)
        self.process.wait(timeout=60)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        shutil.rmtree(self.folder)


def program(name: str) -> str:
    return shutil.which(name) or name


class Postgres(Service):
    # It ends without a checkpoint, as in a crash.
    STOP_SIGNAL = signal.SIGQUIT

    def command(self) -> list[str]:
        data = self.folder / "data"
        if not data.exists():
            (self.folder / "password").write_text(PASSWORD)
            options = [
                "--username=weirgate",
                "--pwfile=password",
                "--auth=scram-sha-256",
                "--no-sync",
                "--encoding=UTF8",
                "--locale=C",
            ]
            subprocess.run(
                [program("initdb"), *options, data],
                user=USER,
                cwd=self.folder,
                check=True,
                capture_output=True,
            )
        settings = [
            f"port={self.port}",
            "listen_addresses=127.0.0.1",
            "unix_socket_directories=",
            "max_connections=300",
        ]
        if self.certificate:
            settings += [
                "ssl=on",
                f"ssl_cert_file={self.certificate}",
                f"ssl_key_file={self.certificate}",
            ]
        return [program("postgres"), "-D", str(data), *(f"--{setting}" for setting in settings)]

    def url(self, database: str = "postgres") -> str:
        return f"postgres://weirgate:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def query(self, url: str, sql: str) -> str:
        return subprocess.check_output(
            ["psql", "--no-align", "--tuples-only", "--command", sql, url], text=True
        ).strip()

    @contextmanager
    def transaction(self, url: str, sql: str) -> Iterator[None]:
        """Runs `sql`, which returns no rows, and keeps its locks until the block ends."""
        with subprocess.Popen(
            ["psql", "--quiet", "--set=ON_ERROR_STOP=1", url],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        ) as session:
            print(f"BEGIN; {sql};\n\\echo done", file=session.stdin, flush=True)
            if not (session.stdout and session.stdout.readline()):
                raise RuntimeError(f"failed: {sql}")
            yield

    def new_database(self) -> str:
        name = f"db{uuid.uuid4().hex}"
        self.query(self.url(), f"CREATE DATABASE {name}")
        return self.url(name)


class PgBouncer(Service):
    """In front of `postgres`. `settings` are lines of its config."""

    READY_LINE = "process up"

    def __init__(self, postgres: Postgres, settings: str) -> None:
        super().__init__()
        (self.folder / "users.txt").write_text(f'"weirgate" "{PASSWORD}"')
        (self.folder / "config.ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={postgres.port}\n[pgbouncer]\n"
            f"listen_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            f"auth_type = scram-sha-256\nauth_file = users.txt\n{settings}\n"
        )

    def command(self) -> list[str]:
        return [program("pgbouncer"), "config.ini"]


class Valkey(Service):
    def command(self) -> list[str]:
        listen = ["--port", str(self.port)]
        if self.certificate:
            files = [
                "--tls-cert-file",
                str(self.certificate),
                "--tls-key-file",
                str(self.certificate),
            ]
            listen = [
                "--port",
                "0",
                "--tls-port",
                str(self.port),
                "--tls-auth-clients",
                "no",
                *files,
            ]
        return [
            program("valkey-server"),
            "--bind",
            "127.0.0.1",
            *listen,
            "--requirepass",
            PASSWORD,
            "--save",
            "",
        ]

    @property
    def url(self) -> str:
        return f"{'rediss' if self.certificate else 'redis'}://default:{PASSWORD}@127.0.0.1:{self.port}"

    def run(self, *command: str) -> str:
        return subprocess.check_output(
            ["valkey-cli", "--no-auth-warning", "-u", self.url, *command], text=True
        )


def store_config(database: str, limits: str) -> str:
    return f'store = {{ database = "{database}", limits = "{limits}" }}\n'
