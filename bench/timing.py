"""Times rivals in turns, so that a change in the machine's load hits them alike."""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from weirgate_process import Weirgate

# A rival's threads may spin for a moment after its call has returned.
SETTLE_S = 0.05
UNLIMITED = "limits.tier4 = { requests_per_minute = 1_000_000, tokens_per_minute = 1_000_000_000 }"

# It is called with the round's number.
Rival = Callable[[int], object]


@dataclass
class Customer:
    server: Weirgate
    key: str

    def call(self, line: str, body: object = None) -> Any:
        reply = self.server.call(self.key, line, body)
        if reply.status != 200:
            raise RuntimeError(reply.text)
        return reply.json()

    def decide(self, capability: str, body: object) -> Any:
        return self.call(f"POST /v1/decision-machine-1/{capability}", body)


@contextmanager
def customer(binary: Path | None = None) -> Iterator[Customer]:
    """One without limits, of a fresh server that has loaded its English models."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Weirgate(Path(folder), UNLIMITED, binary=binary) as server,
    ):
        server.wait_for_log("verify are loaded")
        yield Customer(server, server.customer(unmetered=True, tier_override=4)[1])


def interleaved_mean_ms(rounds: int, *rivals: Rival, warms_up: bool = True) -> list[float]:
    """The rounds count from 1. Round 0 warms up, and is not timed."""
    times_ms: list[list[float]] = [[] for _ in rivals]
    for round_number in range(0 if warms_up else 1, rounds + 1):
        for rival, times in zip(rivals, times_ms, strict=True):
            time.sleep(SETTLE_S)
            started = time.perf_counter()
            rival(round_number)
            times.append((time.perf_counter() - started) * 1000)
    return [statistics.mean(times[-rounds:]) for times in times_ms]


def print_row(*cells: object) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def print_ratio(work: str, peer: str, own_figure: str, peer_figure: str, ratio: float) -> None:
    """A row that bench/chart.py can read."""
    print_row(work, own_figure, peer, peer_figure, f"{ratio:.2f}" if ratio < 10 else f"{ratio:.0f}")


def compare_times(
    work: str, rounds: int, own: Rival, peers: Mapping[str, Rival], warms_up: bool = True
) -> None:
    """Prints a row for the fastest peer, and the others' times to standard error."""
    own_ms, *all_ms = interleaved_mean_ms(rounds, own, *peers.values(), warms_up=warms_up)
    (peer_ms, peer), *slower = sorted(zip(all_ms, peers, strict=True))
    print_ratio(work, peer, f"{own_ms:,.0f} ms", f"{peer_ms:,.0f} ms", peer_ms / own_ms)
    for time_ms, name in slower:
        print(f"{name} took {time_ms:,.0f} ms", file=sys.stderr)
