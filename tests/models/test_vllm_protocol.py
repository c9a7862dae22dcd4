"""Our requests and grammars against vLLM's own classes. These need the package, but no GPU and no weights."""

import dataclasses

import pytest
from scripted import ScriptedModel

import tablellm
from tablellm.models.base import Message, Request
from tablellm.models.server.dialect import Dialect
from tablellm.models.server.services import SERVICES
from tablellm.models.vllm_engine import VLLMModel

pytest.importorskip("vllm")

GRAMMAR = 'root ::= "a" | "b"'
REQUESTS = [
    Request((Message("user", "Hello"),)),
    Request((Message("user", "Hello"),), max_tokens=99, n=3, temperature=0.7, grammar=GRAMMAR, stop=(";",), seed=2),
]


def assert_asks_for(parameters, request):
    assert (parameters.n, parameters.temperature) == (request.n, request.temperature)
    assert (parameters.max_tokens, tuple(parameters.stop)) == (request.max_tokens, request.stop)
    assert (parameters.structured_outputs and parameters.structured_outputs.grammar) == request.grammar
    assert parameters.logprobs is not None


@pytest.mark.parametrize("request_", REQUESTS)
def test_the_server_knows_every_field_that_we_send(request_):
    from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest

    dialect = Dialect(SERVICES["vllm"], None, None)
    dialect.reasons = False
    parsed = ChatCompletionRequest(model="m", **dialect.write(request_, 0, request_.max_tokens))
    assert not parsed.model_extra
    assert_asks_for(parsed.to_sampling_params(request_.max_tokens, {}), request_)


@pytest.mark.parametrize("request_", REQUESTS)
def test_sampling_parameters_in_process(request_, tmp_path):
    assert_asks_for(VLLMModel(str(tmp_path)).sampling_parameters(request_), request_)


def test_the_engine_knows_the_options_that_we_set_and_document(tmp_path):
    from vllm.engine.arg_utils import EngineArgs

    documented = {"tensor_parallel_size", "pipeline_parallel_size", "distributed_executor_backend", "max_model_len"}
    ours = VLLMModel(str(tmp_path)).identity()["engine"].keys()
    assert documented | ours <= {field.name for field in dataclasses.fields(EngineArgs)}


@pytest.mark.parametrize("task", ["ask", "verify"])
def test_xgrammar_compiles_every_strategys_grammars(task, examples):
    import xgrammar
    from vllm.sampling_params import SamplingParams, StructuredOutputsParams
    from vllm.v1.structured_output.backend_xgrammar import validate_xgrammar_grammar

    odd = [{'say "hi"': "a\\b'c", "größe [m²]": 1.5, "表": "東京", "when": "2024-01-01"}] * 3
    grammars = set()
    for db in (tablellm.load(*examples.glob("*.csv")), tablellm.load({"odd": odd})):
        for strategy in ("auto", "direct", "dater", "binder", *["din-sql"] * (task == "ask")):
            model = ScriptedModel("The count is {...}", repeat=True, small=True, grammar=True)
            getattr(tablellm, task)(db, "How many in 東京 or North in 2024?", model=model, strategy=strategy)
            grammars |= {request.grammar for request in model.requests if request.grammar}
    assert len(grammars) > 5
    for grammar in grammars:
        xgrammar.Grammar.from_ebnf(grammar)
        validate_xgrammar_grammar(SamplingParams(structured_outputs=StructuredOutputsParams(grammar=grammar)))
