"""Times rivals in turns, so that a change in the machine's load hits them alike."""

import statistics
import time
from collections.abc import Callable

# A rival's threads may spin for a moment after its call has returned.
SETTLE_S = 0.05


def interleaved_median_ms(rounds: int, *rivals: Callable[[int], object]) -> list[float]:
    """Each rival is called with the round's number. Round 0 warms up, and is not counted."""
    times_ms: list[list[float]] = [[] for _ in rivals]
    for round_number in range(rounds + 1):
        for rival, times in zip(rivals, times_ms, strict=True):
            time.sleep(SETTLE_S)
            started = time.perf_counter()
            rival(round_number)
            times.append((time.perf_counter() - started) * 1000)
    return [statistics.median(times[1:]) for times in times_ms]


def print_row(*cells: object) -> None:
    print("| " + " | ".join(str(cell) for cell in cells) + " |", flush=True)


def print_ratio(work: str, peer: str, own_figure: str, peer_figure: str, ratio: float) -> None:
    """A row that bench/chart.py can read."""
    print_row(work, own_figure, peer, peer_figure, f"{ratio:.2f}" if ratio < 10 else f"{ratio:.0f}")


def compare_times(work: str, peer: str, rounds: int, *rivals: Callable[[int], object]) -> None:
    own_ms, peer_ms = interleaved_median_ms(rounds, *rivals)
    print_ratio(work, peer, f"{own_ms:,.1f} ms", f"{peer_ms:,.1f} ms", peer_ms / own_ms)
