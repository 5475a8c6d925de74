"""The hosted service's own Python client, with only its base URL changed."""

import milliseconds
import pydantic
import pytest

LEAK = "Water is dripping through my kitchen ceiling, please send someone now!"
RENT = "Which account should I pay next month's rent into?"


def connect(server, key, **options):
    return milliseconds.DecisionMachine(key, base_url=server.url, **options)


@pytest.fixture
def client(server):
    return connect(server, server.customer(credit="10")[1])


def test_yes_no_and_its_usage(client):
    result = client.yes_no(LEAK, "Is a leak reported?", when_false="Everything is dry")
    assert result.answer and result.probability > 0.8
    assert result.usage.input_chars == len(LEAK)
    assert result.usage.input_tokens > 196 and result.usage.inference_ms > 0
    assert result.usage.rate_limit.remaining_requests == 999


def test_batches_keep_their_order(client):
    statements = ["The tenant reports a leak.", "The tenant asks about paying."]
    results = client.yes_no([LEAK, RENT], statements)
    assert [[result.answer for result in row] for row in results] == [[True, False], [False, True]]
    labels = {"repairs": "Something is broken", "payments": "Rent and deposits", "other": ""}
    assert [result.label for result in client.classify([RENT, LEAK], labels)] == [
        "payments",
        "repairs",
    ]


def test_classify_tree(client):
    tree = {"repair": {"labels": {"plumbing": "", "electrics": ""}}, "rent": "Paying rent"}
    result = client.classify_tree(LEAK, tree)
    assert list(result.path) == ["repair", "plumbing"]
    assert [level.label for level in result.levels] == ["repair", "plumbing"]


def test_rate(client):
    result = client.rate(LEAK, ["not urgent", "somewhat urgent", "very urgent"])
    assert result.label == "very urgent" and result.score > 1.4


def test_400(client):
    with pytest.raises(milliseconds.InvalidRequestError) as refusal:
        client.classify_tree(LEAK, {"a": {"labels": {"only": ""}}, "b": ""})
    assert refusal.value.status == 400
    assert refusal.value.api_message == "tree.a.labels: each level needs 2 to 64 labels"


def test_401(server):
    with pytest.raises(milliseconds.AuthenticationError):
        connect(server, "test_sk-" + "x" * 40).classify(LEAK, ["a", "b"])


def test_429_and_the_clients_own_retry(server):
    key = server.customer("test")[1]
    connect(server, key).yes_no(["hi"] * 30, "It is a greeting.")
    with pytest.raises(milliseconds.RateLimitError) as refusal:
        connect(server, key, max_retries=0).yes_no(["hi"] * 30, "It is a greeting.")
    assert 1 <= refusal.value.retry_after <= 60
    assert connect(server, key).yes_no("Hello there!", "It is a greeting.").answer


def test_spent_credit(server):
    key = server.customer(tier_override=1)[1]
    with pytest.raises(milliseconds.QuotaExceededError):
        connect(server, key).classify(LEAK, ["a", "b"])


NOTE = "Ida Brandt rents the flat in Oslo.\nRent: £1,150.00\nDeposit: £900.00"


def test_answer_and_entities(client):
    found, missing = client.answer(NOTE, ["Who rents the flat?", "What colour is the door?"])
    assert (NOTE[slice(*found.span)], missing.answer) == ("Ida Brandt", None)
    entities = client.entities(NOTE, ["person", "city"])
    assert [(entity.type, entity.text) for entity in entities] == [
        ("person", "Ida Brandt"),
        ("city", "Oslo"),
    ]


def test_extract_with_a_pydantic_schema_and_verify(client):
    class Lease(pydantic.BaseModel):
        tenant: str | None
        rent: float | None
        end_date: str | None

    assert client.extract(NOTE, Lease) == Lease(tenant="Ida Brandt", rent=1150, end_date=None)
    assert client.verify(NOTE, "rent", 1150).matches
    assert not client.verify(NOTE, "rent", 900).matches
