"""Decisions by a real llama-server. Its model is tiny, so these check the path and not its wits."""

import json

import pytest

from weirgate_process import GATEWAY_ONLY, Weirgate, engine_config

TEXT = "Ida Brandt pays a rent of $1,150 for her flat in Oslo."


def test_each_capability_keeps_its_shape_and_its_spans(tmp_path, llama_url):
    config = GATEWAY_ONLY + 'decisions.engine = "smol"\n' + engine_config(llama_url)
    with Weirgate(tmp_path, config) as server:
        key = server.customer(unmetered=True)[1]

        def decide(capability, **body):
            line = f"POST /v1/decision-machine-1/{capability}"
            reply = server.call(key, line, {"text": TEXT, **body})
            assert (reply.status, reply.headers["x-decided-by"]) == (200, "engine"), reply.text
            return reply.json()

        scores = decide("classify", labels=["housing", "sport", "food"])["scores"]
        assert sum(scores.values()) == pytest.approx(1, abs=0.002) and max(scores.values()) < 1
        assert decide("classify", labels=["food", "housing", "sport"])["scores"] == pytest.approx(
            scores, abs=0.05
        )
        assert 0 < decide("yes-no", statement="Someone pays rent.")["probability"] < 1
        assert 0 < decide("rate", scale=["cheap", "fair", "dear"])["score"] < 2
        tree = {
            "home": {"labels": {"rent": "", "repair": ""}},
            "work": {"labels": {"pay": "", "leave": ""}},
        }
        assert len(decide("classify-tree", tree=tree)["path"]) == 2
        answers = decide("answer", questions=["Who pays?", "Which city?", "How much?"])["results"]
        spans = [{**answer, "text": answer["answer"]} for answer in answers if answer["answer"]]
        spans += decide("entities", types=["person", "city"])["entities"]
        assert spans and all(TEXT[span["start"] : span["end"]] == span["text"] for span in spans)
        schema = {
            "type": "object",
            "properties": {"city": {"type": "string"}, "rent": {"type": "number"}},
        }
        assert list(decide("extract", schema=schema)["data"]) == ["city", "rent"]
        assert not decide("verify", field={"name": "city"}, value="Paris")["matches"]
        questions = {"rent": {"type": "noul", "instructions": "Is rent paid?"}}
        reply = server.call(key, "POST /v1/systemone", {"state": TEXT, "questions": questions})
        assert reply.headers["x-decided-by"] == "engine"


def test_eval_reports_the_share_escalated(tmp_path, llama_url):
    settings = 'decisions = { engine = "smol", escalate_below = 0.5 }\n'
    server = Weirgate(tmp_path, settings + engine_config(llama_url))
    requests = [
        {"text": text, "labels": ["billing", "shipping"]}
        for text in (
            "I was charged twice on my last invoice.",
            "Hyvää huomenta kaikille ystävilleni",
        )
    ]
    cases = [{"capability": "classify", "request": one, "expected": "billing"} for one in requests]
    (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, cases)))
    assert "50.0% escalated" in server.command("eval", str(tmp_path / "cases.jsonl")).stdout
