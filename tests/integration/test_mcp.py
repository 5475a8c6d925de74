"""The official Python client for MCP, against `/mcp` and the real models."""

import asyncio
import json
import re

import pytest
from jsonschema import validate
from mcp import Client
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client

EXAMPLES = [
    {"text": text, "label": label}
    for label, texts in {
        "shipping": ["Where is my parcel?", "The box never came", "Track my delivery"],
        "billing": ["I was charged twice", "Send the invoice again", "My card was declined"],
    }.items()
    for text in texts
]


def untimed(reply):
    return re.sub(r'"inference_ms": \d+', "", json.dumps(reply))


async def call_every_tool(url, key, mode):
    async with (
        create_mcp_http_client(headers={"Authorization": f"Bearer {key}"}) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        calls = {}
        for tool in (await client.list_tools()).tools:
            example = tool.description.partition("For example: ")[2]
            arguments = json.loads(example or '{"text": "My package is late"}')
            validate(arguments, tool.input_schema)
            calls[tool.name] = arguments, await client.call_tool(tool.name, arguments)
        return calls, await client.call_tool("yes-no", {"text": "No statement"})


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_each_tool_answers_as_its_route_and_is_in_the_ledger_once(server, mode):
    organization, key = server.customer(credit="10")
    assert server.call(key, "PUT /v1/classifiers/tickets", {"examples": EXAMPLES}).status == 200
    calls, refused = asyncio.run(call_every_tool(f"{server.url}/mcp", key, mode))
    assert refused.is_error and "statement" in refused.content[0].text

    by_tools = server.admin(f"GET {organization}/calls")["data"][:-1]
    assert len(by_tools) == len({call["request_id"] for call in by_tools}) == len(calls) == 9
    assert calls.pop("classify_tickets")[1].structured_content["label"] == "shipping"
    for (name, (arguments, result)), call in zip(calls.items(), by_tools[::-1], strict=False):
        reply = server.call(key, f"POST /v1/decision-machine-1/{name}", arguments)
        assert untimed(result.structured_content) == untimed(reply.json())
        by_route = server.admin(f"GET /requests/{reply.headers['x-request-id']}")
        assert call["cost_usd"] == by_route["cost_usd"] != "0.00"
