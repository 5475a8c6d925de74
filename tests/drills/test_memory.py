"""What the models take: for English alone, and all of them together."""

import json

from pictures import as_base64, house
from recordings import FIXTURES
from weirgate_process import ROOT, Weirgate


def test_english_stays_under_its_bound_and_every_model_under_the_other(tmp_path):
    with Weirgate(tmp_path) as server:
        server.wait_for_log("verify are loaded")
        key = server.customer(unmetered=True, tier_override=4)[1]

        def decide(capability, body):
            reply = server.call(key, f"POST /v1/decision-machine-1/{capability}", body)
            assert reply.status == 200, reply.text

        for name in ("everyday", "entities", "documents"):
            for line in (ROOT / f"eval/{name}.jsonl").read_text().splitlines()[::4]:
                case = json.loads(line)
                decide(case["capability"], case["request"])
        print(f"English peaked at {server.memory_mb():.0f} MB")
        assert server.memory_mb() < 1_500

        labels = ["building", "vehicle"]
        decide(
            "classify", {"text": "Das Haus hat ein rotes Dach und zwei Türen.", "labels": labels}
        )
        decide("classify", {"image": as_base64(house()), "labels": labels})
        for name in ("english", "german"):
            assert server.transcribe(key, (FIXTURES / f"{name}.opus").read_bytes()).status == 200
        server.wait_for_log("mDeBERTa.* is loaded")
        print(f"every model peaked at {server.memory_mb():.0f} MB")
        assert server.memory_mb() < 3_500
