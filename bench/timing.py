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
