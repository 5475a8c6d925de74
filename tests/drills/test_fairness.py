"""One organization's costliest requests starve nobody, fit in memory, and are paid if left."""

import http.client
import json
import random
import select
import threading
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pictures import as_base64, dense_page, house
from recordings import RATE, encode, speech
from weirgate_process import Weirgate, wait_until

MEMORY_CAP_MB = 2500
LONGEST_WAIT_S = 2
WATCHED_S = 5
ONE_LINE = {"text": "The tap drips.", "statement": "Something leaks."}
WORDS = ["Ida", "Brandt", "paid", "the", "rent", "in", "Oslo", "boiler", "leaks", "Monday", "$450"]


def prose(characters, seed=0):
    chance = random.Random(seed)
    sentences = (" ".join(chance.choices(WORDS, k=8)) + "." for _ in range(characters // 20))
    return " ".join(sentences)[:characters]


def proses(count, characters):
    return [prose(characters, seed) for seed in range(count)]


def described(count, characters):
    return {f"kind {at}": text for at, text in enumerate(proses(count, characters))}


def schema(field_count, as_rows=False):
    fields = {"properties": {f"f{index}": {} for index in range(field_count)}}
    return {"properties": {"rows": {"type": "array", "items": fields}}} if as_rows else fields


def table(row_count):
    return "name,count\n" + "".join(f"part {row},{row}\n" for row in range(row_count))


def batch(capability, **body):
    return f"/v1/decision-machine-1/{capability}", {"texts": proses(32, 20_000), **body}


def picture(image, detail="high"):
    body = {"image": as_base64(image), "detail": detail, "labels": ["lease", "building"]}
    return "/v1/decision-machine-1/classify", body


def recording():
    talk = np.resize(speech(), 3600 * RATE)
    return "/v1/rakeaudio/transcribe", encode(talk, "wav", "pcm_u8")


def cells():
    body = {"text": table(1000), "schema": schema(1000, as_rows=True), "evidence": True}
    return "/v1/decision-machine-1/extract", body


def chat(tool_count=128):
    tools = [
        {"function": {"name": name, "description": text, "parameters": schema(900)}}
        for name, text in described(tool_count, 4000).items()
    ]
    messages = [{"role": "user", "content": prose(20_000)}]
    body = {"model": "decision-machine-1", "messages": messages, "tools": tools}
    return "/v1/chat/completions", body


def systemone(option_characters=4000):
    question = {"type": "choice", "criteria": described(64, option_characters)}
    questions = {f"q{index}": question for index in range(32)}
    return "/v1/systemone", {"state": prose(20_000), "questions": questions}


def decisions():
    choices = [{"value": name, "description": text} for name, text in described(255, 100).items()]
    questions = [{"type": "choice", "choices": choices}] * 300
    return "/v1/decisions", {"input": prose(20_000), "questions": questions}


COSTLIEST = {
    "yes-no": lambda: batch("yes-no", statements=proses(32, 4000), when_true=prose(4000)),
    "classify": lambda: batch("classify", labels=described(4096, 3500)),
    "classify-tree": lambda: batch(
        "classify-tree", tree={f"b{at}": {"labels": described(63, 3500)} for at in range(64)}
    ),
    "rate": lambda: batch("rate", scale=proses(10, 4000)),
    "answer": lambda: batch("answer", questions=proses(32, 4000)),
    "entities": lambda: batch("entities", types=described(4096, 400)),
    "extract": lambda: batch("extract", schema=schema(300), evidence=True),
    "cells": cells,
    "verify": lambda: batch("verify", field={"name": "a", "description": prose(4000)}, value="b"),
    "chat": chat,
    "systemone": systemone,
    "decisions": decisions,
    "page": lambda: picture(dense_page()),
    "photograph": lambda: picture(house()),
    "megapixels": lambda: picture(Image.new("RGBA", (7070, 7070), (9, 99, 199, 200))),
    "audio": recording,
}


def resident_mb(pid):
    """Of a process and its children."""
    with suppress(OSError, IndexError):
        own = Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0]
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [child for listed in lists for child in listed.read_text().split()]
        # Until a child has started its own program, it shares the parent's memory and shows it all.
        command = Path(f"/proc/{pid}/cmdline").read_bytes()
        started = [it for it in children if Path(f"/proc/{it}/cmdline").read_bytes() != command]
        return int(own) / 1024 + sum(map(resident_mb, started))
    return 0


@pytest.fixture(scope="module")
def capped(tmp_path_factory):
    """Every model is loaded. Past the cap it is killed, as a container would be."""
    with Weirgate(tmp_path_factory.mktemp("capped")) as server:

        def enforce():
            while server.process.poll() is None:
                if resident_mb(server.process.pid) > MEMORY_CAP_MB:
                    server.process.kill()
                time.sleep(0.05)

        threading.Thread(target=enforce, daemon=True).start()
        server.wait_for_log("verify are loaded")
        key, (path, body) = customer(server)[1], picture(house().resize((320, 240)), "low")
        wait_until(lambda: server.call(key, f"POST {path}", body).status == 200, 900, 1)
        sound = encode(speech(), "flac", "flac")
        wait_until(lambda: server.transcribe(key, sound).status == 200, 900, 1)
        yield server


def customer(server):
    return server.customer(credit="100", tier_override=4)


@contextmanager
def running(server, key, path, body):
    """Sends a request, and hangs up at the end."""
    is_audio = isinstance(body, bytes)
    content_type = "audio/wav" if is_audio else "application/json"
    headers = {"authorization": f"Bearer {key}", "content-type": content_type}
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=300)) as connection:
        connection.request("POST", path, body if is_audio else json.dumps(body), headers)
        yield connection


def is_answered(connection):
    return bool(select.select([connection.sock], [], [], 0)[0])


def assert_served_meanwhile(server, goes_on):
    key, waits_s = customer(server)[1], []
    while goes_on():
        started = time.monotonic()
        reply = server.call(key, "POST /v1/decision-machine-1/yes-no", ONE_LINE)
        waits_s.append(time.monotonic() - started)
        assert reply.status == 200, reply.text
        time.sleep(0.1)
    print(f"the longest wait was {max(waits_s):.2f} s, and the peak {server.memory_mb():.0f} MB")
    assert max(waits_s) < LONGEST_WAIT_S
    assert server.memory_mb() < MEMORY_CAP_MB


@pytest.mark.parametrize("name", COSTLIEST)
def test_a_one_line_call_is_served_beside_two_of_the_costliest(capped, name):
    key, request = customer(capped)[1], COSTLIEST[name]()
    with running(capped, key, *request) as first, running(capped, key, *request) as second:
        end = time.monotonic() + WATCHED_S
        assert_served_meanwhile(capped, lambda: time.monotonic() < end)
        for connection in filter(is_answered, (first, second)):
            response = connection.getresponse()
            assert response.status == 200, response.read()


def test_a_million_cells_are_answered_whole(capped):
    path, body = cells()
    body["schema"]["properties"]["rows"]["items"]["properties"]["f0"] = {"description": "name"}
    with running(capped, customer(capped)[1], path, body) as connection:
        assert_served_meanwhile(capped, lambda: not is_answered(connection))
        assert len(json.load(connection.getresponse())["data"]["rows"]) == 1000


def test_two_dense_pages_do_not_hold_up_another_organizations_image(capped):
    key, page = customer(capped)[1], picture(dense_page())
    path, body = picture(dense_page(2).crop((0, 0, 1200, 100)))
    with running(capped, key, *page) as first, running(capped, key, *page):
        time.sleep(2)
        assert capped.call(customer(capped)[1], f"POST {path}", body).status == 200
        assert not is_answered(first)


# These are soon parsed, so their time is the models'.
LONG_AT_THE_MODELS = {name: COSTLIEST[name] for name in ("yes-no", "extract", "page", "audio")} | {
    "chat": lambda: chat(tool_count=1),
    "systemone": lambda: systemone(option_characters=40),
}


@pytest.mark.parametrize("name", LONG_AT_THE_MODELS)
def test_a_caller_who_leaves_pays_for_the_share_that_was_done(capped, name):
    (organization, key), (path, body) = customer(capped), LONG_AT_THE_MODELS[name]()
    with running(capped, key, path, body):
        time.sleep(WATCHED_S)
    wait_until(lambda: capped.admin(f"GET {organization}/calls")["data"], pause_s=0.1)
    [call] = capped.admin(f"GET {organization}/calls")["data"]
    whole_tokens = {"page": 4200, "audio": 2_500_000}.get(name) or len(json.dumps(body)) / 3.8
    assert call["outcome"] == "abandoned"
    assert 0 < call["input_tokens"] < whole_tokens / 2
    assert float(capped.admin(f"GET {organization}")["balance_usd"]) < 100
