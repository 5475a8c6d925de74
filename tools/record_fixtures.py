"""Record what `transformers` computes in f32, as the reference for the tests of `nn`.

Run: scripts/python peers python tools/record_fixtures.py
"""

import json
from pathlib import Path

import torch
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

FIXTURES = Path(__file__).parent.parent / "crates/nn/tests/fixtures"
CLASSIFIERS = {
    "deberta": "MoritzLaurer/deberta-v3-base-zeroshot-v2.0",
    "roberta": "cross-encoder/nli-MiniLM2-L6-H768",
    "bart": "facebook/bart-large-mnli",
}
EMBEDDERS = {
    "bert": "sentence-transformers/all-MiniLM-L6-v2",
    "mpnet": "sentence-transformers/all-mpnet-base-v2",
}
# The long one reaches the far, shared buckets of relative attention.
PAIRS = [
    ("Water is dripping through the kitchen ceiling.", "The tenant reports a leak."),
    ("ok", "This text is about football."),
    ("Café Zoë refunded €12,50 on 3/4, didn't they? 🙂", "Money was not returned."),
    (" ".join(f"Flat {n} paid its rent on day {n * 7 % 28}." for n in range(34)), "Rent was paid."),
]


def outputs(model_name: str, is_classifier: bool) -> list[dict[str, object]]:
    tokenizer = AutoTokenizer.from_pretrained(model_name)
    kind = AutoModelForSequenceClassification if is_classifier else AutoModel
    model = kind.from_pretrained(model_name, dtype=torch.float32).eval()
    cases: list[dict[str, object]] = []
    for pair in PAIRS:
        texts = pair if is_classifier else pair[:1]
        inputs = tokenizer(*texts, return_tensors="pt")
        result = model(**inputs)
        if is_classifier:
            values = result.logits[0]
        else:
            values = torch.nn.functional.normalize(result.last_hidden_state.mean(1))[0, :32]
        cases.append({"texts": texts, "values": [round(value, 6) for value in values.tolist()]})
    return cases


def main() -> None:
    torch.set_grad_enabled(False)
    for family, model_name in (CLASSIFIERS | EMBEDDERS).items():
        fixture = {"model": model_name, "cases": outputs(model_name, family in CLASSIFIERS)}
        text = json.dumps(fixture, ensure_ascii=False)
        (FIXTURES / f"{family}.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
