"""Function calling and the Responses API on the built-in model, through the openai client."""

import json

import openai
import pydantic
import pytest

MODEL = "decision-machine-1"


def function(name, description, required, **properties):
    parameters = {"type": "object", "properties": properties, "required": required}
    return {"name": name, "description": description, "parameters": parameters}


def text(description):
    return {"type": "string", "description": description}


FUNCTIONS = [
    function(
        "get_weather",
        "Get the weather forecast for a city",
        ["city"],
        city=text("The city"),
        unit={"type": "string", "enum": ["celsius", "fahrenheit"]},
    ),
    function(
        "book_train",
        "Book a train ticket",
        ["origin", "destination"],
        origin=text("Departure city"),
        destination=text("Arrival city"),
        date=text("Travel date"),
        seat={"type": "string", "enum": ["window", "aisle"]},
    ),
]
TOOLS = [{"type": "function", "function": own} for own in FUNCTIONS]
FLAT_TOOLS = [{"type": "function", **own} for own in FUNCTIONS]
RAIN = "What is the weather in Lisbon?"
TRAIN = "Book a train from Leeds to York on June 9."


class Lease(pydantic.BaseModel):
    tenant: str
    rent: float


@pytest.fixture(scope="module")
def client(server):
    key = server.customer(unmetered=True, tier_override=4)[1]
    return openai.OpenAI(api_key=key, base_url=f"{server.url}/v1", max_retries=0)


def messages(*turns):
    """The user and the assistant speak in turn."""
    return [{"role": ("user", "assistant")[at % 2], "content": it} for at, it in enumerate(turns)]


def called(client, *turns, **options):
    request = {"model": MODEL, "messages": messages(*turns), "tools": TOOLS, **options}
    choice = client.chat.completions.create(**request).choices[0]
    if not choice.message.tool_calls:
        assert (choice.message.content, choice.finish_reason) == ("", "stop")
        return None
    (call,) = choice.message.tool_calls
    return call.function.name, json.loads(call.function.arguments)


@pytest.mark.parametrize(
    "turns",
    [
        ["Hello, how are you?"],
        ["Write a poem about my cat."],
        [RAIN, "It is sunny.", "Thank you, that is all."],
        [RAIN, "It is sunny.", "Tell me about the history of Porto."],
    ],
    ids=str,
)
def test_no_tool_is_called_where_none_fits_but_only_under_auto(client, turns):
    assert called(client, *turns, tool_choice="auto") is None
    assert called(client, *turns) is not None
    assert called(client, *turns, tool_choice="required") is not None


def test_a_lone_tool_is_not_called_for_small_talk(client):
    options = {"tools": TOOLS[:1], "tool_choice": "auto"}
    assert called(client, "Good morning!", **options) is None
    assert called(client, RAIN, **options) == ("get_weather", {"city": "Lisbon"})


def test_a_loop_ends_after_the_tools_result_whole_and_streamed(client):
    history = messages(RAIN)
    request = {"model": MODEL, "messages": history, "tools": TOOLS, "tool_choice": "auto"}
    first = client.chat.completions.create(**request).choices[0].message
    history += [first, {"role": "tool", "tool_call_id": first.tool_calls[0].id, "content": "Dry"}]
    whole = client.chat.completions.create(**request).choices[0]
    chunks = [chunk.choices[0] for chunk in client.chat.completions.create(**request, stream=True)]
    for message, end in ((whole.message, whole), (chunks[0].delta, chunks[-1])):
        assert (message.content, message.tool_calls, end.finish_reason) == ("", None, "stop")
    del request["tool_choice"]
    assert client.chat.completions.create(**request).choices[0].finish_reason == "tool_calls"


@pytest.mark.parametrize("options", [{}, {"tool_choice": "auto"}], ids=str)
def test_later_turns_override_and_nothing_is_invented(client, options):
    trip = {"origin": "Leeds", "destination": "York", "date": "June 9"}
    for turns, expected in [
        ([RAIN], ("get_weather", {"city": "Lisbon"})),
        ([RAIN, "Sunny.", TRAIN], ("book_train", trip)),
        ([RAIN, "Sunny.", "And in Porto?"], ("get_weather", {"city": "Porto"})),
        (
            [TRAIN, "One moment.", "Sorry, I want to go to Durham instead."],
            ("book_train", trip | {"destination": "Durham"}),
        ),
        ([TRAIN, "Shall I book it?", "Yes, please."], ("book_train", trip)),
        (["I need a train to York."], ("book_train", {"origin": None, "destination": "York"})),
        (
            ["I need a train to York.", "From where?", "Leeds"],
            ("book_train", {"origin": "Leeds", "destination": "York"}),
        ),
    ]:
        assert called(client, *turns, **options) == expected, turns


def test_responses_parse_whole_and_streamed(client):
    lease, expected = "Tenant: Ida Brandt\nRent: £1,150.00", Lease(tenant="Ida Brandt", rent=1150)
    parts = [{"role": "user", "content": [{"type": "input_text", "text": lease}]}]
    for sent in (lease, messages(lease), parts):
        response = client.responses.parse(model=MODEL, input=sent, text_format=Lease)
        assert response.output_parsed == expected and response.usage.input_tokens > 0
    with client.responses.stream(model=MODEL, input=lease, text_format=Lease) as stream:
        deltas = [event.delta for event in stream if event.type == "response.output_text.delta"]
        assert stream.get_final_response().output_parsed == expected
    assert Lease.model_validate_json("".join(deltas)) == expected


def test_responses_call_a_tool_and_end(client):
    history = messages(RAIN)
    request = {"model": MODEL, "input": history, "tools": FLAT_TOOLS, "tool_choice": "auto"}
    with client.responses.stream(**request) as stream:
        streamed = stream.get_final_response()
    whole = client.responses.create(**request)
    openai.types.responses.Response.model_validate(whole.to_dict())
    for (call,) in (streamed.output, whole.output):
        assert (call.name, json.loads(call.arguments)) == ("get_weather", {"city": "Lisbon"})
    history += [call, {"type": "function_call_output", "call_id": call.call_id, "output": "Dry"}]
    last = client.responses.parse(**request, text_format=Lease)
    assert (last.status, last.output, last.output_text) == ("completed", [], "")


def test_responses_refuses_what_it_cannot_do(client):
    for options, message in [
        ({}, "does not chat"),
        ({"tools": [{"type": "web_search"}]}, "only tools of type"),
        ({"tools": FLAT_TOOLS, "previous_response_id": "resp_1"}, "not stored"),
    ]:
        with pytest.raises(openai.BadRequestError, match=message):
            client.responses.create(model=MODEL, input=RAIN, **options)
