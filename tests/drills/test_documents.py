"""Accuracy on the project's own documents and states, however they were saved."""

import json
import re

from weirgate_process import ROOT

DOCUMENTS = ROOT / "eval/documents.jsonl"


def accuracy(server, path):
    return json.loads(server.command("eval", str(path), "--json").stdout)["accuracy"]


def test_accuracy_does_not_fall(server):
    assert accuracy(server, DOCUMENTS) >= 0.85
    assert accuracy(server, ROOT / "eval/paperwork.jsonl") >= 0.9
    assert accuracy(server, ROOT / "eval/messy.jsonl") >= 0.9
    assert accuracy(server, ROOT / "eval/long.jsonl") >= 0.8
    assert accuracy(server, ROOT / "eval/states.jsonl") >= 0.7


def test_every_document_reads_the_same_as_users_save_it(server):
    key = server.customer(unmetered=True)[1]
    for line in DOCUMENTS.read_text().splitlines():
        request = json.loads(line)["request"]
        text = request["text"]
        saved = "\ufeff" + re.sub(r"(?<![.!?]) {2,}", "\t", text).replace(" ", "\xa0")
        replies = [
            server.call(key, "POST /v1/decision-machine-1/extract", request | {"text": variant})
            for variant in (text, saved.replace("\n", "\r\n"))
        ]
        assert replies[0].status == 200 and replies[0].text == replies[1].text
    assert server.memory_mb() < 1500
