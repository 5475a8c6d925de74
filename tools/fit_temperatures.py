"""For each file of cases, the calibration error at a temperature fitted on the other files.

Run: scripts/python checks python tools/fit_temperatures.py FILE...
A factor multiplies the capability's TEMPERATURE in crates/decide. A tree's levels are rescaled one
by one, which only approximates rescaling its leaves.
"""

import json
import math
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

from weirgate_process import Weirgate

# classify and classify-tree share one temperature.
GROUPS = {"classify": "classify", "classify-tree": "classify", "yes-no": "yes-no", "rate": "rate"}
FACTORS = [2 ** (step / 16) for step in range(-32, 33)]
# Half of the last decimal that a reply has, spread over the options that were rounded to 0.
LEAST_SCORE = 1e-5
BINS = 10

# The scores of each choice on the way to an answer, and whether the answer was right.
Outcome = tuple[list[list[float]], bool]


def outcome(case: Any, reply: Any) -> Outcome:
    expected = case["expected"]
    if case["capability"] == "yes-no":
        return [[reply["probability"], 1 - reply["probability"]]], reply["answer"] == expected
    if case["capability"] == "rate":
        return [reply["scores"]], expected in (reply["level"], reply["label"])
    choices = [list(level["scores"].values()) for level in reply.get("levels", [reply])]
    return choices, reply["label"] == expected


def stated(choices: list[list[float]], factor: float) -> float:
    rescaled = [[max(score, LEAST_SCORE) ** (1 / factor) for score in scores] for scores in choices]
    return float(math.prod(max(weights) / sum(weights) for weights in rescaled))


def calibration_error(outcomes: list[Outcome], factor: float) -> float:
    gaps = [0.0] * BINS
    for choices, is_right in outcomes:
        probability = stated(choices, factor)
        gaps[min(int(probability * BINS), BINS - 1)] += probability - is_right
    return sum(map(abs, gaps)) / len(outcomes)


def fit(outcomes: list[Outcome]) -> float:
    """The factor with the least squared error."""
    return min(
        FACTORS,
        key=lambda factor: sum(
            (stated(choices, factor) - is_right) ** 2 for choices, is_right in outcomes
        ),
    )


def main() -> None:
    groups: dict[str, dict[str, list[Outcome]]] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as folder, Weirgate(Path(folder)) as server:
        key = server.customer(unmetered=True, tier_override=4)[1]
        for file in map(Path, sys.argv[1:]):
            for case in map(json.loads, file.read_text().splitlines()):
                if group := GROUPS.get(case["capability"]):
                    reply = server.call(
                        key, f"POST /v1/decision-machine-1/{case['capability']}", case["request"]
                    )
                    groups[group][file.stem].append(outcome(case, reply.json()))
    for group, sets in groups.items():
        print(f"{group}: factor {fit([one for own in sets.values() for one in own]):.2f} on all")
        for name, own in sets.items():
            accuracy = sum(is_right for _, is_right in own) / len(own)
            line = f"  {name}: {len(own)} cases, {accuracy:.1%} right"
            line += f", error {calibration_error(own, 1):.3f} as shipped"
            if others := [one for other in sets.values() if other is not own for one in other]:
                factor = fit(others)
                line += (
                    f", {calibration_error(own, factor):.3f} at the others' factor of {factor:.2f}"
                )
            print(line)


if __name__ == "__main__":
    main()
