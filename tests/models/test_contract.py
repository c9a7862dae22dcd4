"""What every back end must do, on a real model. To check your own server or GPU:

    TABLELLM_TEST_MODEL=openai:NAME TABLELLM_TEST_BASE_URL=http://localhost:8000/v1 pytest tests/models/test_contract.py

TABLELLM_TEST_OPTIONS holds model options as JSON. Without a model named, the local back end runs a tiny one.
"""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from scripted import ScriptedModel

import tablellm
from tablellm.errors import ContextOverflow
from tablellm.models.base import Message, Request
from tablellm.models.registry import open_model
from tablellm.pipeline import Pipeline

pytestmark = pytest.mark.real_model

CITIES = [{"city": "Oslo", "people": 700}, {"city": "Bergen", "people": 290}, {"city": "Bodø", "people": 50}]


@pytest.fixture(scope="module")
def model():
    name = os.environ.get("TABLELLM_TEST_MODEL")
    if not name:
        pytest.importorskip("transformers")
    options = json.loads(os.environ.get("TABLELLM_TEST_OPTIONS", "{}"))
    url = os.environ.get("TABLELLM_TEST_BASE_URL")
    return open_model(name or "local:HuggingFaceTB/SmolLM2-135M-Instruct", url, options, cache=False)


@pytest.fixture
def constrained(model):
    """A back end that claims grammars is held to it."""
    if not model.abilities.grammar:
        pytest.skip("this back end takes no grammar")
    return model


def complete(model, text, **sampling):
    return model.complete(Request((Message("system", "Be brief."), Message("user", text)), **sampling))


def test_a_reply_and_its_usage(model):
    reply = complete(model, "What is the capital of France?", max_tokens=100)
    [completion] = reply.completions
    assert ("Paris" in completion.text, completion.finish) == (True, "stop")
    assert reply.usage.calls >= 1
    assert reply.usage.prompt_tokens >= max(8, reply.usage.cached_tokens)
    assert reply.usage.completion_tokens >= completion.tokens > 0
    assert completion.logprob is None or completion.logprob <= 0


def test_a_reply_past_the_limit_is_marked_or_whole(model):
    """A back end may add room for reasoning, and the reply may use it."""
    [completion] = complete(model, "List the twelve months, January to December.", max_tokens=4).completions
    assert completion.finish == "length" or "December" in completion.text


def test_stop_strings(model):
    [completion] = complete(model, "What is the capital of France?", max_tokens=100, stop=("aris",)).completions
    assert (completion.text.endswith("P"), completion.finish) == (True, "stop")


def test_as_many_samples_as_asked_and_not_all_alike(model):
    reply = complete(model, "Invent a name for a boat.", max_tokens=12, n=5, temperature=1.0)
    assert len(reply.completions) == 5
    assert len({completion.text for completion in reply.completions}) > 1


def test_several_at_temperature_0(model):
    reply = complete(model, "Name a colour.", max_tokens=12, n=3)
    assert len({completion.text for completion in reply.completions}) == len(reply.completions)
    assert len(reply.completions) > 1 if model.abilities.beams else len(reply.completions) == 1


def test_concurrent_requests_get_their_own_replies(model):
    capitals = {"France": "Paris", "Japan": "Tokyo", "Italy": "Rome", "Germany": "Berlin"}
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(
            lambda country: complete(model, f"What is the capital of {country}?", max_tokens=20), capitals
        )
    assert all(city in reply.completions[0].text for city, reply in zip(capitals.values(), replies, strict=True))


def test_the_token_count_is_not_too_low(model):
    rows = "".join(f"{number * 7919} | Bodø | 2024-03-{number % 28 + 1:02} | 12.5\n" for number in range(10))
    short, long = (complete(model, f"{text}Say yes.", max_tokens=20).usage for text in ("", rows))
    assert model.count_tokens(rows) >= 0.95 * (long.prompt_tokens / long.calls - short.prompt_tokens / short.calls)


def test_a_grammar_takes_effect(constrained):
    reply = complete(constrained, "Say hello.", grammar='root ::= "Bodø-" [0-9] [0-9]', n=2, temperature=1.0)
    assert all(re.fullmatch(r"Bodø-\d\d", completion.text) for completion in reply.completions)
    assert all(completion.logprob < 0 for completion in reply.completions)


@pytest.mark.parametrize("strategy", ["auto", "binder"])
def test_the_sql_grammars_take_effect(constrained, strategy):
    """llama-server ignores a grammar that it cannot parse."""
    scripted = ScriptedModel(grammar=True, small=True)
    request = Pipeline(model=scripted, strategy=strategy).preview(tablellm.load({"cities": CITIES}), "Which city?")
    [completion] = complete(constrained, "Say hello.", grammar=request.grammar, max_tokens=20).completions
    assert completion.text.startswith("SELECT ")


def test_too_long_a_prompt_is_an_overflow(model):
    if model.abilities.context_tokens > 16_384:
        pytest.skip("filling this context would cost too much")
    with pytest.raises(ContextOverflow):
        complete(model, "one two " * model.abilities.context_tokens, max_tokens=8)


@pytest.mark.parametrize("strategy", ["auto", "direct", "dater", "binder", "din-sql"])
def test_each_strategy_reaches_an_answer(model, strategy):
    """Not a right one: that depends on the model."""
    if not os.environ.get("TABLELLM_TEST_MODEL"):
        pytest.skip("slow: name a model in TABLELLM_TEST_MODEL")
    answer = tablellm.ask({"cities": CITIES}, "How many people live in Oslo?", model=model, strategy=strategy)
    assert answer.status in ("answered", "unsure", "unanswerable")
    assert any(reply["text"] for step in answer.trace for reply in step.detail.get("replies", ()))
