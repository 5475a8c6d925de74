"""Each capability over HTTP, beside the same model in the faster of two runtimes.

The peer makes one pass for each statement, label, level or field. `entities` and a long `extract`
have no such counterpart, and are timed beside an earlier Weirgate.

Run: scripts/python peers python bench/decisions.py --before BINARY [--cases FOLDER]
"""

import argparse
import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from runtimes import ENTAIL, SPAN, Pass, passes
from timing import Customer, compare_times, customer
from weirgate_process import ROOT

Request = dict[str, Any]

# The work, its capability, how many rows are timed, a public set, and the project's stand-in.
BESIDE_RUNTIMES = [
    ("yes-no", "yes-no", 40, "boolq", "ordinary"),
    ("classify, 4 labels", "classify", 23, "news", "news"),
    ("rate", "rate", 40, "sst5", "ordinary"),
    ("answer", "answer", 60, "squad2", "news"),
    ("extract", "extract", 16, "sroie", "paperwork"),
]
BESIDE_BEFORE = [
    ("entities", "entities", 24, "crossner", "entities"),
    ("extract, 20 fields of 6,000 characters", "extract", 2, "long", "long"),
]


def pairs(capability: str, request: Request) -> Iterator[tuple[str, str]]:
    text = request["text"]
    match capability:
        case "yes-no":
            yield text, request["statement"]
        case "classify":
            yield from ((text, f"This example is {label}.") for label in request["labels"])
        case "rate":
            yield from ((text, f"The rating is: {level}.") for level in request["scale"])
        case "answer":
            yield request["question"], text
        case _:
            for name, field in request["schema"]["properties"].items():
                yield f"What is the {field.get('description', name)}?", text


def requests_of(file: Path, capability: str, count: int) -> list[Request]:
    """Evenly spaced ones, with one more to warm up on. An odd step avoids always even rows."""
    cases = [json.loads(line) for line in file.read_text().splitlines()]
    own = [case["request"] for case in cases if case["capability"] == capability]
    return own[:: max(1, len(own) // (count + 1) - 1) | 1][: count + 1]


def by_weirgate(caller: Customer, capability: str, requests: list[Request], turn: int) -> None:
    caller.decide(capability, requests[turn])


def by_runtime(run: Pass, capability: str, requests: list[Request], turn: int) -> None:
    for pair in pairs(capability, requests[turn]):
        run(*pair)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--before", type=Path, required=True, help="release 0.1.0")
    parser.add_argument("--cases", type=Path, default=ROOT / "eval", help="has boolq.jsonl, ...")
    arguments = parser.parse_known_args()[0]

    runtimes = {name: passes(name) for name in (ENTAIL, SPAN)}
    with customer() as own, customer(arguments.before) as before:
        for row in BESIDE_RUNTIMES + BESIDE_BEFORE:
            work, capability, count, public, stand_in = row
            file = arguments.cases / f"{public}.jsonl"
            file = file if file.exists() else ROOT / f"eval/{stand_in}.jsonl"
            requests = requests_of(file, capability, count)
            model = runtimes[SPAN if capability in ("answer", "extract") else ENTAIL]
            peers = {it: partial(by_runtime, model[it], capability, requests) for it in model}
            if row in BESIDE_BEFORE:
                peers = {"release 0.1.0": partial(by_weirgate, before, capability, requests)}
            ours = partial(by_weirgate, own, capability, requests)
            compare_times(f"{work} ({file.stem})", len(requests) - 1, ours, peers)


if __name__ == "__main__":
    main()
