"""Fits the temperatures on files of cases, and prints each file's calibration error as shipped.

Run: scripts/python checks python tools/fit_temperatures.py eval/{everyday,ordinary,hard}.jsonl
A factor multiplies the capability's temperature in crates/decide, so it is near 1 when they fit.
A tree's levels are rescaled one by one, which only approximates rescaling its leaves.
"""

import json
import math
import sys
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from weirgate_process import Weirgate

FACTORS = [2 ** (step / 16) for step in range(-32, 33)]
BLURS = [step / 50 for step in range(11)]
# BLUR_PER_LEVEL of rate.rs, which is undone before another is tried.
SHIPPED_BLUR = 0.1
MOST_BLURRED_LEVELS = 3
# Half of the last decimal that a reply has, spread over the options that were rounded to 0.
LEAST_SCORE = 1e-5
BINS = 10


def blurring(levels: int, blur: float) -> Any:
    neighbours = np.eye(levels, k=1) + np.eye(levels, k=-1)
    neighbours[0, 0] = neighbours[-1, -1] = 1
    share = blur * min(levels - 2, MOST_BLURRED_LEVELS)
    return (1 - share) * np.eye(levels) + share / 2 * neighbours


def rescaled(scores: Any, factor: float) -> Any:
    weights = np.maximum(scores, LEAST_SCORE) ** (1 / factor)
    return weights / weights.sum()


@dataclass
class Answered:
    case: Any
    reply: Any

    def group(self) -> str:
        if self.case["capability"] == "yes-no":
            return "question" if self.case["request"]["statement"].endswith("?") else "statement"
        return str(self.case["capability"]).removesuffix("-tree")

    def gap(self, factor: float, blur: float) -> tuple[float, float]:
        """The answer's probability, and by how much that exceeds the truth."""
        expected, reply = self.case["expected"], self.reply
        if self.group() == "rate":
            levels = len(reply["scores"])
            sharp = np.linalg.solve(blurring(levels, SHIPPED_BLUR), reply["scores"])
            scores = blurring(levels, blur) @ rescaled(sharp, factor)
            level = int(scores.argmax())
            stated, is_right = (
                scores[level],
                expected in (level, self.case["request"]["scale"][level]),
            )
        elif self.group() == "classify":
            choices = [list(level["scores"].values()) for level in reply.get("levels", [reply])]
            stated = math.prod(rescaled(scores, factor).max() for scores in choices)
            is_right = reply["label"] == expected
        else:
            stated = rescaled([reply["probability"], 1 - reply["probability"]], factor).max()
            is_right = reply["answer"] == expected
        return stated, stated - is_right


def shipped_error(answers: list[Answered]) -> float:
    gaps = [0.0] * BINS
    for stated, gap in (answer.gap(1, SHIPPED_BLUR) for answer in answers):
        gaps[min(int(stated * BINS), BINS - 1)] += gap
    return sum(map(abs, gaps)) / len(answers)


def fit(answers: list[Answered], blurs: list[float]) -> tuple[float, float]:
    """The factor and the blur with the least squared error."""
    return min(
        ((factor, blur) for factor in FACTORS for blur in blurs),
        key=lambda setting: sum(answer.gap(*setting)[1] ** 2 for answer in answers),
    )


def main() -> None:
    groups: dict[str, dict[str, list[Answered]]] = defaultdict(lambda: defaultdict(list))
    with tempfile.TemporaryDirectory() as folder, Weirgate(Path(folder)) as server:
        key = server.customer(unmetered=True, tier_override=4)[1]
        for file in map(Path, sys.argv[1:]):
            for case in map(json.loads, file.read_text().splitlines()):
                route = f"POST /v1/decision-machine-1/{case['capability']}"
                answer = Answered(case, server.call(key, route, case["request"]).json())
                groups[answer.group()][file.stem].append(answer)
    for group, sets in groups.items():
        answers = [answer for own in sets.values() for answer in own]
        factor, blur = fit(answers, BLURS if group == "rate" else [0])
        print(f"{group}: factor {factor:.2f}" + (f", blur {blur}" if group == "rate" else ""))
        for name, own in sets.items():
            print(f"  {name}: {len(own)} cases, calibration error {shipped_error(own):.3f}")


if __name__ == "__main__":
    main()
