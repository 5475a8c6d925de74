"""A second Weirgate as the decision server behind a first, called by the real clients."""

import openai
import pytest
import typesafe_sdk

from weirgate_process import GATEWAY_ONLY, Weirgate, engine_config

STATE = {"message": "Water is dripping through the ceiling.", "flat": 12}
QUESTIONS = {
    "leak": {"type": "noul", "instructions": "Is a leak reported?"},
    "trade": {"type": "choice", "criteria": {"plumber": "pipes and leaks", "locksmith": None}},
    "urgency": {"type": "score", "criteria": ["can wait", "urgent"]},
}


def in_front_of(folder, url, kind, key, settings=""):
    engine = engine_config(url, kind, "judge") + 'systemone = true\napi_key_env = "JUDGE_KEY"\n'
    return Weirgate(folder, GATEWAY_ONLY + settings + engine, {"JUDGE_KEY": key})


def test_both_ledgers_agree(tmp_path, server):
    upstream, upstream_key = server.customer(credit="1", tier_override=4)
    with in_front_of(tmp_path, server.url, "openai", upstream_key) as front:
        customer, key = front.customer(credit="1", tier_override=4)
        client = typesafe_sdk.TypeSafeClient(api_key=key, base_url=front.url)
        result = client.system_one(model="judge", state=STATE, questions=QUESTIONS)
        assert (result.model, result.answers["trade"].choice) == ("judge", "plumber")
        listed = openai.OpenAI(api_key=key, base_url=f"{front.url}/v1").decisions.create(
            model="judge",
            input=STATE["message"],
            questions=[{"type": "predicate", "instructions": "Is a leak reported?"}],
        )
        assert listed.answers[0].probability > 0.5
        with pytest.raises(typesafe_sdk.TypeSafeBadRequestError, match="criteria"):
            one_level = {"urgency": {"type": "score", "criteria": ["urgent"]}}
            client.system_one(model="judge", state=STATE, questions=one_level)

        def billed(gateway, organization):
            calls = gateway.admin(f"GET {organization}/calls")["data"]
            return [call for call in calls if call["input_tokens"]]

        sold, bought = billed(front, customer), billed(server, upstream)
        tokens = [listed.usage.input_tokens, result.usage.input_tokens]
        assert [call["input_tokens"] for call in sold] == tokens
        assert [call["input_tokens"] for call in bought] == tokens
        assert [round(float(call["cost_usd"]) * 1e6) for call in sold] == tokens
        report = front.command("engines", "check")
        assert "ok  /v1/systemone: works, and reports its usage" in report.stdout, report.stderr
        assert "ok  options" in report.stdout


def test_it_decides_for_a_gateway_without_models(tmp_path, server):
    upstream, upstream_key = server.customer(unmetered=True)
    settings = 'decisions.engine = "judge"\n'
    with in_front_of(tmp_path, server.url, "openai", upstream_key, settings) as front:
        key = front.customer(unmetered=True)[1]
        body = {"state": STATE, "questions": QUESTIONS}
        reply = front.call(key, "POST /v1/systemone", body)
        assert reply.headers["x-decided-by"] == "engine", reply.text
        assert len(server.admin(f"GET {upstream}/calls")["data"]) == 1
        direct = server.call(upstream_key, "POST /v1/systemone", body).json()["answers"]
        assert reply.json()["answers"]["trade"]["probabilities"] == direct["trade"]["probabilities"]


def test_the_check_fails_a_real_server_that_does_not_decide(tmp_path, llama_url):
    report = in_front_of(tmp_path, llama_url, "llama.cpp", "unused").command("engines", "check")
    assert report.returncode != 0 and "It needs a decision model" in report.stderr, report.stderr
