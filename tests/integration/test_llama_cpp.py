"""A real llama-server behind Weirgate, through the official openai and anthropic clients."""

from decimal import Decimal

import anthropic
import openai
import pytest

from free_port import free_port
from llama_process import llama_server
from store_processes import store_config
from weirgate_process import GATEWAY_ONLY, Weirgate, engine_config, wait_until

QUESTION = [{"role": "user", "content": "Tell me a long story about the sea."}]


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, llama_url):
    folder = tmp_path_factory.mktemp("gateway")
    with llama_server(folder, "--embeddings", "--pooling", "mean") as embeddings_url:
        config = engine_config(llama_url) + engine_config(embeddings_url, model="embed")
        with Weirgate(folder, GATEWAY_ONLY + config) as running:
            yield running


class Customer:
    def __init__(self, gateway, **settings):
        self.gateway = gateway
        self.organization, key = gateway.customer(**settings)
        self.openai = openai.OpenAI(api_key=key, base_url=f"{gateway.url}/v1", max_retries=0)
        self.anthropic = anthropic.Anthropic(api_key=key, base_url=gateway.url, max_retries=0)

    def calls(self):
        return self.gateway.admin(f"GET {self.organization}/calls")["data"]

    def assert_charged(self, prompt, cached, output):
        call = self.calls()[0]
        counts = [call[name] for name in ("input_tokens", "cached_tokens", "output_tokens")]
        assert counts == [prompt, cached, output] and not call["estimated"]
        cost = (prompt - cached) * 1000 + cached * 100 + output * 4000
        assert Decimal(call["cost_usd"]) * 10**9 == cost

    def assert_charged_chat(self, usage):
        cached = usage.prompt_tokens_details.cached_tokens
        self.assert_charged(usage.prompt_tokens, cached, usage.completion_tokens)


@pytest.fixture
def customer(gateway):
    return Customer(gateway, credit="10")


def test_a_second_turn_pays_the_cached_price_for_the_first(customer):
    chat = customer.openai.chat.completions
    first = chat.create(model="smol", messages=QUESTION, max_tokens=12, temperature=0)
    assert first.model == "smol" and first.choices[0].message.content
    customer.assert_charged_chat(first.usage)

    answer = {"role": "assistant", "content": first.choices[0].message.content}
    turn = [*QUESTION, answer, {"role": "user", "content": "Go on."}]
    options = {"include_usage": True}
    chunks = list(
        chat.create(model="smol", messages=turn, max_tokens=8, stream=True, stream_options=options)
    )
    assert chunks[-1].usage.prompt_tokens_details.cached_tokens >= first.usage.prompt_tokens
    customer.assert_charged_chat(chunks[-1].usage)


def test_a_stream_without_usage_is_charged_for_every_choice(customer):
    chunks = customer.openai.chat.completions.create(
        model="smol", messages=QUESTION, max_tokens=6, n=2, temperature=0, stream=True
    )
    assert all(chunk.choices and chunk.usage is None for chunk in chunks)
    assert (customer.calls()[0]["output_tokens"], customer.calls()[0]["estimated"]) == (12, False)


def test_completions_and_embeddings(customer):
    completion = customer.openai.completions.create(model="smol", prompt="The sea", max_tokens=5)
    customer.assert_charged_chat(completion.usage)
    embeddings = customer.openai.embeddings.create(model="embed", input=["The sea", "A boat"])
    assert len(embeddings.data) == 2
    customer.assert_charged(embeddings.usage.prompt_tokens, 0, 0)


@pytest.mark.parametrize("stream", [False, True])
def test_responses(customer, stream):
    reply = customer.openai.responses.create(
        model="smol", input=QUESTION, max_output_tokens=7, stream=stream
    )
    usage = (list(reply)[-1].response if stream else reply).usage
    cached = usage.input_tokens_details.cached_tokens
    customer.assert_charged(usage.input_tokens, cached, usage.output_tokens)
    assert 0 < usage.output_tokens <= 7


def test_messages(customer):
    messages, request = customer.anthropic.messages, {"model": "smol", "messages": QUESTION}
    prompt_tokens = messages.count_tokens(**request).input_tokens
    usage = messages.create(**request, max_tokens=7).usage
    customer.assert_charged(prompt_tokens, usage.cache_read_input_tokens, usage.output_tokens)
    with messages.stream(**request, max_tokens=7) as stream:
        usage = stream.get_final_message().usage
    assert usage.input_tokens + usage.cache_read_input_tokens == prompt_tokens
    assert usage.cache_read_input_tokens > 0
    customer.assert_charged(prompt_tokens, usage.cache_read_input_tokens, usage.output_tokens)


def test_the_engines_refusal_reaches_the_client(customer):
    too_long = [{"role": "user", "content": "word " * 5000}]
    with pytest.raises(openai.BadRequestError, match="exceeds the available context") as refusal:
        customer.openai.chat.completions.create(model="smol", messages=too_long, stream=True)
    assert refusal.value.code == "context_length_exceeded"
    assert customer.calls()[0]["cost_usd"] == "0.00"


def test_a_callers_mistake_is_a_400_though_the_engine_says_500(customer):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,QUJD"}}
    for fields, message in [
        ({"messages": [{"role": "user", "content": [image]}]}, "image input is not supported"),
        ({"messages": [{"content": "Hi"}]}, "Missing 'role'"),
        ({"messages": QUESTION, "tools": [{"type": "function", "function": {}}]}, "parse tools"),
    ]:
        for stream in (False, True):
            with pytest.raises(openai.BadRequestError, match=message):
                customer.openai.chat.completions.create(model="smol", stream=stream, **fields)
    with pytest.raises(openai.BadRequestError, match="does not serve this route"):
        customer.openai.embeddings.create(model="smol", input="The sea")
    with pytest.raises(openai.BadRequestError, match="one answer"):
        customer.openai.responses.create(model="smol", input="Hi", extra_body={"n": 2})
    assert {call["cost_usd"] for call in customer.calls()} == {"0.00"}


def test_the_cached_count_tells_nothing_of_another_organization(gateway, customer):
    rules = {"role": "system", "content": "The door code is 4711, and it is secret. " * 20}
    request = {"model": "smol", "messages": [rules, *QUESTION], "max_tokens": 1}
    customer.openai.chat.completions.create(**request)
    other = Customer(gateway, credit="10")
    first = other.openai.chat.completions.create(**request, extra_body={"return_progress": True})
    assert first.usage.prompt_tokens_details.cached_tokens == first.timings["cache_n"] == 0
    assert first.timings["prompt_n"] == first.usage.prompt_tokens
    other.assert_charged_chat(first.usage)

    request["messages"][1] = {"role": "user", "content": "Name a fish."}
    usage = other.openai.chat.completions.create(**request).usage
    assert 0.8 * usage.prompt_tokens < usage.prompt_tokens_details.cached_tokens
    other.assert_charged_chat(usage)


def test_a_conversation_keeps_its_discount_on_another_node(tmp_path, llama_url, postgres, valkey):
    config = (
        GATEWAY_ONLY + store_config(postgres.new_database(), valkey.url) + engine_config(llama_url)
    )
    with Weirgate(tmp_path / "a", config) as first, Weirgate(tmp_path / "b", config) as second:
        _, key = first.customer(credit="10")
        body = {"model": "smol", "messages": QUESTION, "max_tokens": 4}
        answer = first.call(key, "POST /v1/chat/completions", body).json()
        body["messages"] = [*QUESTION, answer["choices"][0]["message"], *QUESTION]
        usage = second.call(key, "POST /v1/chat/completions", body).json()["usage"]
        assert usage["prompt_tokens_details"]["cached_tokens"] == answer["usage"]["prompt_tokens"]


def test_hanging_up_on_a_plan_records_what_was_served(gateway):
    customer = Customer(gateway, plan="api-small")
    with customer.openai.chat.completions.create(
        model="smol", messages=QUESTION, stream=True, extra_body={"ignore_eos": True}
    ) as stream:
        assert stream.response.headers["x-ratelimit-limit-plan-tokens-per-second"] == "25"
        for _ in range(11):
            next(stream)
    wait_until(customer.calls)
    call = customer.calls()[0]
    assert (call["outcome"], call["estimated"], call["cost_usd"]) == ("abandoned", False, "0.00")
    assert 10 <= call["output_tokens"] < 500


@pytest.mark.parametrize("stream", [False, True])
def test_every_prompt_of_a_list_is_charged(customer, stream):
    prompts = ["Hi", "one two three four " * 50]
    reply = customer.openai.completions.create(
        model="smol", prompt=prompts, max_tokens=2, stream=stream
    )
    if stream:
        list(reply)
    assert 200 <= customer.calls()[0]["input_tokens"] <= (203 if stream else 260)


def test_engines_check_says_what_works(gateway, tmp_path):
    report = gateway.command("engines", "check")
    assert report.returncode == 0
    assert "ok  cached tokens" in report.stdout and "no  /v1/embeddings" in report.stdout
    down = Weirgate(tmp_path, engine_config(f"http://127.0.0.1:{free_port()}"))
    report = down.command("engines", "check")
    assert report.returncode == 1 and "cannot be reached" in report.stderr
