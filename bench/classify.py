"""`classify` over HTTP, beside the `transformers` zero-shot pipeline.

The pipeline runs as it comes, with BART-large-MNLI, and once with Weirgate's model in one batch.

Run: scripts/python peers python bench/classify.py
"""

import tempfile
from functools import partial
from pathlib import Path

from transformers import pipeline

from timing import compare_times
from weirgate_process import Weirgate

OWN_MODEL = "MoritzLaurer/deberta-v3-base-zeroshot-v2.0"
TICKETS = [
    "I was charged twice for my order last week and nobody has answered my emails.",
    "My new card still has not arrived, can you tell me where it is?",
    "The app closes whenever I try to change the address on my account.",
    "How do I cancel the transfer that I made to my landlord this morning?",
]
NEWS = [
    "The central bank left its main interest rate unchanged on Thursday, saying that inflation "
    "had eased more quickly than it expected over the summer but that wages were still rising "
    "too fast for comfort. Shares in housebuilders climbed after the announcement, while the "
    "currency slipped against the dollar. Most economists now expect a first cut in the spring.",
    "A late header from the captain gave the visitors a two-one win on Saturday and lifted them "
    "to the top of the table for the first time in nine years. The home side, who had led since "
    "the tenth minute, finished with ten players after their goalkeeper was sent off, and their "
    "manager said afterwards that the club would appeal against the decision.",
]
THINGS = [
    "card",
    "transfer",
    "account",
    "refund",
    "loan",
    "fee",
    "password",
    "statement",
    "deposit",
    "address",
    "limit",
]
WISHES = ["cancel", "change", "missing", "new", "blocked", "question about", "wrong"]
CASES = [
    ("a ticket, 3 labels", TICKETS, ["billing", "delivery", "technical support"], 12),
    ("a news paragraph, 4 labels", NEWS, ["world", "sport", "business", "science"], 8),
    ("a ticket, 77 labels", TICKETS, [f"{w} {t}" for t in THINGS for w in WISHES], 4),
]


def main() -> None:
    peer = pipeline("zero-shot-classification", model="facebook/bart-large-mnli")
    with tempfile.TemporaryDirectory() as folder, Weirgate(Path(folder)) as server:
        server.wait_for_log("verify are loaded")
        key = server.customer(unmetered=True)[1]

        def ours(texts: list[str], labels: list[str], turn: int) -> None:
            body = {"text": texts[turn % len(texts)], "labels": dict.fromkeys(labels, "")}
            reply = server.call(key, "POST /v1/decision-machine-1/classify", body)
            if reply.status != 200:
                raise RuntimeError(reply.text)

        def theirs(texts: list[str], labels: list[str], turn: int) -> None:
            peer(texts[turn % len(texts)], labels)

        for name, texts, labels, rounds in CASES:
            rivals = [partial(rival, texts, labels) for rival in (ours, theirs)]
            compare_times(f"classify, {name}", "transformers", rounds, *rivals)

        name, texts, labels, rounds = CASES[1]
        peer = pipeline("zero-shot-classification", OWN_MODEL, batch_size=4, dtype="float32")
        rivals = [partial(rival, texts, labels) for rival in (ours, theirs)]
        compare_times(f"classify, {name}", "transformers, same model", rounds, *rivals)


if __name__ == "__main__":
    main()
