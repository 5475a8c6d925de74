"""A learnt classifier, beside `sentence-transformers` with a logistic regression.

Both files are CSV with the columns `text` and `label`. The cases are repeated to fill a batch;
neither side remembers a text.

Run: scripts/python peers python bench/learnt.py EXAMPLES CASES [--before OTHER_BINARY]
"""

import argparse
import csv
import itertools
import statistics
import tempfile
import time
from functools import partial
from pathlib import Path

from sentence_transformers import SentenceTransformer
from sklearn.linear_model import LogisticRegression

from timing import Customer, customer, interleaved_mean_ms, print_ratio, print_row
from weirgate_process import BINARY, Weirgate

PEERS = ["all-mpnet-base-v2", "all-MiniLM-L6-v2"]
BATCH_ROWS = 1_500
ROUNDS = 2

Rows = list[dict[str, str]]


def read(path: Path) -> Rows:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def share_right(labels: list[str], cases: Rows) -> str:
    right = [label == case["label"] for label, case in zip(labels, cases, strict=False)]
    return f"{statistics.mean(right):.1%} right"


def classify_ms(caller: Customer, body: dict[str, object]) -> float:
    started = time.perf_counter()
    caller.decide("classify", body)
    return (time.perf_counter() - started) * 1000


def compare_calls(own: Customer, before: Customer, examples: Rows, cases: Rows) -> None:
    """One call at a time, by mean time, since only some texts need the larger encoder."""
    labels = {example["label"]: "" for example in examples}
    rivals: list[tuple[Customer, dict[str, object]]] = [
        (own, {"classifier": "bench"}),
        (own, {"labels": labels, "examples": examples}),
        (before, {"labels": labels}),
    ]
    times_ms = [
        [classify_ms(caller, body | {"text": case["text"]}) for caller, body in rivals]
        for case in cases[:1] + cases
    ]
    *own_means, before_ms = (statistics.mean(each) for each in zip(*times_ms[1:], strict=True))
    for work, own_ms in zip(["a stored classifier", "its examples"], own_means, strict=True):
        figures = f"{own_ms:.1f} ms", f"{before_ms:.1f} ms"
        print_ratio(f"classify with {work}", "no examples", *figures, before_ms / own_ms)


def compare_batches(server: Weirgate, folder: Path, examples: Rows, cases: Rows) -> None:
    texts = [case["text"] for case in itertools.islice(itertools.cycle(cases), BATCH_ROWS)]
    rows, out = folder / "rows.csv", folder / "out.csv"
    with rows.open("w", newline="") as file:
        csv.writer(file).writerows([text] for text in ["text", *texts])

    def ours(_: int) -> None:
        out.unlink(missing_ok=True)
        options = ["--classifier", "bench", "--url", server.url, "--out", str(out)]
        server.command("batch", str(rows), *options).check_returncode()

    def theirs(encoder: SentenceTransformer, head: LogisticRegression, _: int) -> list[str]:
        return list(head.predict(encoder.encode(texts, normalize_embeddings=True)))

    for name in PEERS:
        encoder = SentenceTransformer(f"sentence-transformers/{name}")
        names = sorted({example["label"] for example in examples})
        taught = [row["text"] for row in examples] + [name.replace("_", " ") for name in names]
        head = LogisticRegression(C=30, max_iter=500).fit(
            encoder.encode(taught, normalize_embeddings=True),
            [row["label"] for row in examples] + names,
        )
        peer = partial(theirs, encoder, head)
        own_ms, peer_ms = interleaved_mean_ms(ROUNDS, ours, peer)
        own_right = share_right([row["label"] for row in read(out)], cases)
        print_ratio(
            "batch with a stored classifier",
            f"sentence-transformers, {name}",
            f"{BATCH_ROWS / own_ms * 1000:,.0f} rows a second, {own_right}",
            f"{BATCH_ROWS / peer_ms * 1000:,.0f} rows a second, {share_right(peer(0), cases)}",
            peer_ms / own_ms,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", type=Path)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--before", type=Path, default=BINARY, help="decides without examples")
    arguments = parser.parse_args()
    examples, cases = read(arguments.examples), read(arguments.cases)
    with tempfile.TemporaryDirectory() as folder, customer() as own:
        started = time.perf_counter()
        own.call("PUT /v1/classifiers/bench", {"examples": examples})
        print_row(f"learning {len(examples)} examples", f"{time.perf_counter() - started:.1f} s")
        with customer(arguments.before) as before:
            compare_calls(own, before, examples, cases)
        own.server.env["WEIRGATE_KEY"] = own.key
        compare_batches(own.server, Path(folder), examples, cases)


if __name__ == "__main__":
    main()
