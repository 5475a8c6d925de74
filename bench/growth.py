"""What ten times the text, the labels or the fields costs.

Run: scripts/python checks python bench/growth.py
"""

from functools import partial

from timing import customer, interleaved_mean_ms, print_row

TOWNS = ["Oslo", "Lisbon", "Leeds", "Turin", "Ghent", "Lyon", "Bergen"]


def text(characters: int) -> str:
    lines = (f"On day {n} Ida Brandt paid ${n * 7} in {TOWNS[n % 7]}. " for n in range(600))
    return "".join(lines)[:characters]


def requests(size: int, turn: int) -> dict[str, tuple[str, dict[str, object]]]:
    """Names change with the turn, so that no cache helps."""
    names = [f"payment {turn} of day {n}" for n in range(8 * size)]
    schema = {"properties": {name: {"type": "number"} for name in names[: 2 * size]}}
    long, short = text(2000 * size), text(300)
    return {
        "classify, text": ("classify", {"text": long, "labels": ["travel", "health"]}),
        "classify, labels": ("classify", {"text": short, "labels": dict.fromkeys(names, "")}),
        "answer, text": ("answer", {"text": long, "question": "Who paid?"}),
        "entities, text": ("entities", {"text": long, "types": ["person", "city"]}),
        "extract, text": ("extract", {"text": long, "schema": {"properties": {"payer": {}}}}),
        "extract, fields": ("extract", {"text": short, "schema": schema}),
    }


def main() -> None:
    with customer() as caller:

        def call(name: str, size: int, turn: int) -> None:
            caller.decide(*requests(size, turn)[name])

        print_row("work", "once, ms", "ten times, ms", "ratio")
        for name in requests(1, 0):
            small, large = interleaved_mean_ms(2, partial(call, name, 1), partial(call, name, 10))
            print_row(name, f"{small:.0f}", f"{large:.0f}", f"{large / small:.1f}")
        print(f"peak memory with every model loaded: {caller.server.memory_mb():.0f} MB")


if __name__ == "__main__":
    main()
