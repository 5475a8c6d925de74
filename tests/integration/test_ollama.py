"""A real Ollama with a context of 512 tokens, which it cuts prompts down to without a word."""

import pytest

from ollama_process import ollama_server
from weirgate_process import GATEWAY_ONLY, Weirgate, engine_config


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ollama")
    with ollama_server(folder, 512) as url:
        decisions = '[decisions]\nengine = "smol"\ntimeout = "5m"\n'
        with Weirgate(folder, GATEWAY_ONLY + engine_config(url, "ollama") + decisions) as running:
            yield running


def test_a_decision_rests_on_the_whole_text_or_is_refused(gateway):
    _, key = gateway.customer(credit="10")

    def ask(sentences):
        body = {"text": "The tide came in. " * sentences, "statement": "It is about the sea."}
        return gateway.call(key, "POST /v1/decision-machine-1/yes-no", body)

    assert ask(45).status == 200
    refused = ask(400)
    assert (refused.status, refused.json()["error"]["code"]) == (400, "context_length_exceeded")


def test_a_message_stream_is_charged_by_its_last_count(gateway):
    organization, key = gateway.customer(credit="10")
    body = {
        "model": "smol",
        "max_tokens": 3,
        "messages": [{"role": "user", "content": "1 2 " * 20}],
    }
    whole = gateway.call(key, "POST /v1/messages", body).json()["usage"]
    assert gateway.call(key, "POST /v1/messages", body | {"stream": True}).status == 200
    call = gateway.admin(f"GET {organization}/calls")["data"][0]
    assert (call["input_tokens"], call["estimated"]) == (whole["input_tokens"], False)
