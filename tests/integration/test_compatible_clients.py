"""The openai and typesafe clients, and jevcompat, against the built-in model."""

import json
import subprocess

import openai
import pydantic
import pytest
import typesafe_sdk

from weirgate_process import Weirgate

MODEL = "decision-machine-1"
LEASE = [{"role": "user", "content": "Tenant: Ida Brandt\nRent: £1,150.00 a month"}]


class Landlord(pydantic.BaseModel):
    phone: str | None


class Lease(pydantic.BaseModel):
    tenant: str
    rent: float
    landlord: Landlord


@pytest.fixture
def client(server, key):
    return openai.OpenAI(api_key=key, base_url=f"{server.url}/v1", max_retries=0)


def test_parse_whole_and_streamed(client):
    expected = Lease(tenant="Ida Brandt", rent=1150, landlord=Landlord(phone=None))
    request = {"model": MODEL, "messages": LEASE, "response_format": Lease}
    assert client.chat.completions.parse(**request).choices[0].message.parsed == expected
    with client.chat.completions.stream(**request) as stream:
        assert stream.get_final_completion().choices[0].message.parsed == expected


def test_tools(client):
    def tool(name, description, field):
        parameters = {"type": "object", "properties": {field: {"type": "string"}}}
        function = {"name": name, "description": description, "parameters": parameters}
        return {"type": "function", "function": function}

    tools = [tool("track_order", "Find a parcel", "order_id"), tool("weather", "Forecast", "city")]
    messages = [{"role": "user", "content": "Will it rain in Lisbon tomorrow?"}]
    reply = client.chat.completions.create(model=MODEL, messages=messages, tools=tools)
    function = reply.choices[0].message.tool_calls[0].function
    assert (function.name, json.loads(function.arguments)) == ("weather", {"city": "Lisbon"})
    with pytest.raises(openai.BadRequestError, match="does not chat"):
        client.chat.completions.create(model=MODEL, messages=messages)


def test_decisions(client):
    trades = [{"value": "plumber"}, {"value": "painter"}]
    urgency = [{"label": "can wait"}, {"label": "urgent"}]
    questions = [
        {"type": "predicate", "name": "leak", "instructions": "Is a leak reported?"},
        {"type": "choice", "instructions": "Who should come?", "choices": trades},
        {"type": "score", "instructions": "How urgent?", "levels": urgency},
    ]
    text = [{"role": "user", "content": "A pipe has burst and water is leaking everywhere!"}]
    leak, trade, rush = client.decisions.create(
        model=MODEL, input=text, questions=questions
    ).answers
    assert (leak.name, trade.choice) == ("leak", "plumber")
    assert leak.probability > 0.5 and rush.score > 0.5


def test_a_choice_of_true_or_false_answers_its_question(client):
    choices = [{"value": False}, {"value": True}]
    questions = [
        {"type": "choice", "instructions": asked, "choices": choices}
        for asked in ("Is this about shipping?", "Does the customer want a refund?")
    ]
    text = "I was charged twice. Please refund me."
    answers = client.decisions.create(model=MODEL, input=text, questions=questions).answers
    assert [answer.choice for answer in answers] == [False, True]


def test_typesafe_with_a_zstd_body(server, key):
    client = typesafe_sdk.TypeSafeClient(api_key=key, base_url=server.url)
    # The client compresses a body of 1,024 bytes or more.
    state = {"message": "Water is dripping through the ceiling.", "notes": "None so far. " * 90}
    questions = {
        "leak": {"type": "noul", "instructions": "Is a leak reported?"},
        "trade": {"type": "choice", "criteria": {"plumber": "pipes and leaks", "locksmith": None}},
    }
    result = client.system_one(state=state, questions=questions)
    assert result.raw_http_response.request.headers["content-encoding"] == "zstd"
    assert result.answers["leak"].noul > 0.5 and result.answers["trade"].choice == "plumber"
    assert result.request_id


def test_jevcompat_passes_every_must(tmp_path):
    with Weirgate(tmp_path, "limits.choice_options = 255") as server:
        key = server.customer(unmetered=True, tier_override=4)[1]
        command = ["jevcompat", "test", server.url, "--key", key]
        report = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert report.returncode == 0, report.stdout
