"""The `vllm:` back end's own logic, on a stand-in for the package. test_contract.py runs it on the real one."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from tablellm.errors import ContextOverflow, ModelUnavailable, SettingsError
from tablellm.models import registry
from tablellm.models.base import Completion, Message, Request
from tablellm.models.vllm_engine import VLLMModel


@pytest.fixture
def engines(monkeypatch):
    """Each engine started. It echoes the prompt."""
    started = []

    class Engine:
        def __init__(self, **options):
            started.append(self)
            self.options, self.batches, self.threads = options, [], set()
            if "no_such_option" in options:
                raise TypeError("unexpected keyword argument 'no_such_option'")

        def chat(self, conversations, parameters, **options):
            self.batches.append(parameters)
            self.threads.add(threading.get_ident())
            return [
                output(messages[-1]["content"], each) for messages, each in zip(conversations, parameters, strict=True)
            ]

    def output(text, parameters):
        if text == "too long":
            raise ValueError("The decoder prompt (length 9) is longer than the maximum model length of 8.")
        sample = SimpleNamespace(text=text, finish_reason="stop", cumulative_logprob=-1.0, token_ids=[1, 2])
        return SimpleNamespace(outputs=[sample] * parameters.n, prompt_token_ids=[0] * 7, num_cached_tokens=4)

    parameters = SimpleNamespace(SamplingParams=SimpleNamespace, StructuredOutputsParams=SimpleNamespace)
    monkeypatch.setitem(sys.modules, "vllm", SimpleNamespace(LLM=Engine))
    monkeypatch.setitem(sys.modules, "vllm.sampling_params", parameters)
    monkeypatch.setitem(sys.modules, "transformers", None)
    monkeypatch.setattr("os.environ", dict(os.environ))
    registry._in_process.cache_clear()
    return started


def request(text, **sampling):
    return Request((Message("user", text),), **sampling)


def test_options_pass_through_and_the_engine_starts_once_on_first_use(engines):
    options = {"tensor_parallel_size": 4, "distributed_executor_backend": "ray", "max_model_len": 900, "small": True}
    model = registry.open_model("vllm:org/name", None, options, cache=False)
    assert (model.abilities.context_tokens, model.abilities.small, engines) == (900, True, [])
    model.complete(request("a"))
    registry.open_model("vllm:org/name", None, dict(options), cache=False).complete(request("b"))
    [engine] = engines
    assert engine.options["enable_prefix_caching"]
    assert (engine.options["tensor_parallel_size"], engine.options["distributed_executor_backend"]) == (4, "ray")
    assert "small" not in engine.options
    assert os.environ["VLLM_NO_USAGE_STATS"] == "1"


def test_sampling_and_usage(engines):
    model = VLLMModel("m")
    reply = model.complete(request("<think>Hm</think>a; b", n=3, temperature=0.5, grammar="root ::= x", stop=(";",)))
    assert reply.completions == (Completion("a", "stop", -1.0, 2),) * 3
    assert (reply.usage.prompt_tokens, reply.usage.cached_tokens, reply.usage.completion_tokens) == (7, 4, 6)
    assert engines[0].batches[0][0].structured_outputs.grammar == "root ::= x"
    assert len(model.complete(request("a", n=3)).completions) == 1


def test_concurrent_questions_share_batches_across_stages(engines):
    model = VLLMModel("m")

    def question(number):  # half have two stages, and half three
        return [model.complete(request(f"{number}.{stage}")).completions[0].text for stage in range(2 + number % 2)]

    with ThreadPoolExecutor(20) as pool:
        answers = list(pool.map(question, range(20)))
    assert answers == [[f"{number}.{stage}" for stage in range(2 + number % 2)] for number in range(20)]
    assert len(engines[0].batches) <= 6
    assert len(engines[0].threads) == 1


def test_one_bad_request_fails_alone(engines):
    model = VLLMModel("m")
    with ThreadPoolExecutor(4) as pool:
        futures = [pool.submit(model.complete, request(text)) for text in ("a", "too long", "b", "c")]
    assert [type(future.exception()) for future in futures] == [type(None), ContextOverflow, type(None), type(None)]


def test_an_engine_that_cannot_start(engines):
    with pytest.raises(ModelUnavailable, match="no_such_option"):
        VLLMModel("m", no_such_option=1).complete(request("a"))
    with pytest.raises(SettingsError, match="concurrency"):
        VLLMModel("m", concurrency=0)
