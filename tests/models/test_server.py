"""Requests and replies of the `openai:` back end. Error texts follow the shapes that real servers use."""

import pytest
from fake_server import Raw, choice, error, reply

from tablellm.errors import ContextOverflow, ModelError
from tablellm.models.base import Message, Request
from tablellm.models.registry import open_model
from tablellm.models.server import model as server_model

HELLO = (Message("system", "Be brief."), Message("user", "Hello"))
GRAMMAR = 'root ::= "a" | "b"'
VLLM = {"/v1/models": {"data": [{"id": "fake", "owned_by": "vllm", "root": "org/weights", "max_model_len": 4096}]}}
LLAMA = {
    "/v1/models": {"data": [{"id": "m.gguf", "owned_by": "llamacpp", "meta": {"n_params": 10**9, "size": 5}}]},
    "/props": {"default_generation_settings": {"n_ctx": 2048}, "total_slots": 2},
}
OLLAMA = {
    "/v1/models": {"data": [{"id": "fake:latest", "owned_by": "library"}]},
    "/api/tags": {"models": [{"name": "fake:latest", "digest": "abc", "details": {"parameter_size": "8.2B"}}]},
}


def connect(server, cache=False, **options):
    return open_model("openai:fake", server.url, options, cache=cache)


def texts(model, **sampling):
    return [completion.text for completion in model.complete(Request(HELLO, **sampling)).completions]


def test_an_unknown_server_gets_only_the_plainest_fields(serve):
    server = serve("Hi")
    model = connect(server)
    assert texts(model, n=3, grammar=GRAMMAR) == ["Hi"]
    assert server.bodies[0].keys() == {"model", "messages", "max_tokens", "temperature"}
    assert (model.abilities.grammar, model.abilities.small) == (False, False)


@pytest.mark.parametrize(
    ("pages", "context", "grammar", "small"),
    [(VLLM, 4096, True, False), (LLAMA, 2048, True, True), (OLLAMA, 4096, False, False)],
)
def test_abilities_come_from_the_server(serve, pages, context, grammar, small):
    server = serve("Hi", pages=pages)
    abilities = connect(server).abilities
    assert (abilities.context_tokens, abilities.grammar, abilities.small) == (context, grammar, small)
    assert connect(server, small=not small, context_tokens=999).abilities.small is not small
    assert not server.bodies


@pytest.mark.parametrize("listing", [[], {"data": "x"}, {"data": [None]}, {"data": [{"id": 3}]}, "<html>"])
def test_an_odd_listing_is_no_obstacle(serve, listing):
    assert texts(connect(serve("Hi", pages={"/v1/models": listing}))) == ["Hi"]


@pytest.mark.parametrize(
    ("pages", "sent"), [(VLLM, {"structured_outputs": {"grammar": GRAMMAR}}), (LLAMA, {"grammar": GRAMMAR})]
)
def test_a_grammar_is_tried_once_then_sent_in_the_servers_field(serve, pages, sent):
    server = serve("zq7", "a", pages=pages)
    model = connect(server)
    assert texts(model, grammar=GRAMMAR) + texts(model, grammar=GRAMMAR) == ["a", "a"]
    assert len(server.bodies) == 3
    assert sent.items() <= server.bodies[-1].items()


def test_one_grammar_that_is_refused_does_not_cost_the_others(serve):
    server = serve("zq7", error(400, "Invalid grammar specification."), "Hi", pages=VLLM)
    model = connect(server)
    assert texts(model, grammar="root ::= (") + texts(model, grammar=GRAMMAR) == ["Hi", "Hi"]
    assert ["structured_outputs" in body for body in server.bodies] == [True, True, False, True]


def test_a_grammar_that_is_ignored_is_given_up(serve):
    server = serve("Hello!", pages=VLLM)
    model = connect(server)
    texts(model, grammar=GRAMMAR)
    assert not model.abilities.grammar
    assert "structured_outputs" not in server.bodies[-1]


@pytest.mark.parametrize("at_a_time", [1, 2, 5])
def test_missing_samples_are_topped_up_with_other_seeds(serve, at_a_time):
    def sample(body):
        count = min(at_a_time, body.get("n", 1))
        return reply(*[str(body["seed"] + index) for index in range(count)], prompt_tokens=30, completion_tokens=count)

    server = serve(sample)
    result = connect(server).complete(Request(HELLO, n=5, temperature=0.7))
    assert len({completion.text for completion in result.completions}) == 5
    assert (result.usage.calls, result.usage.completion_tokens) == (len(server.bodies), 5)
    assert len(server.bodies) == -(-5 // at_a_time)


def test_transformers_serve_is_told_to_sample(serve):
    card = {"id": "org/name", "owned_by": "org", "status": {"value": "unloaded"}}
    server = serve("Hi", pages={"/v1/models": {"data": [card]}})
    texts(connect(server), temperature=0.5)
    assert "do_sample" in server.bodies[0]["generation_config"]


def test_llama_server_is_asked_for_no_more_samples_than_its_slots(serve):
    server = serve("Hi", pages=LLAMA)
    assert len(texts(connect(server), n=5, temperature=1.0)) == 5
    assert sorted(body.get("n", 1) for body in server.bodies) == [1, 2, 2]
    assert (server.bodies[0]["top_k"], server.bodies[0]["min_p"]) == (0, 0)


@pytest.mark.parametrize(
    ("parameter", "refusal"),
    [
        ("temperature", error(400, "Unsupported value.", param="temperature")),
        ("temperature", error(400, "`temperature` is deprecated for this model.")),
        ("max_tokens", error(400, "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")),
        ("logprobs", error(403, "You are not allowed to request logprobs from this model")),
        ("seed", Raw(400, [{"error": {"message": 'Invalid JSON payload received. Unknown name "seed".'}}])),
        ("n", error(400, "Multiple candidates is not enabled for this model")),
        ("n", error(400, "n: Input should be 1")),
        ("n", Raw(422, {"detail": [{"loc": ["body", "n"], "msg": "Not permitted", "input": "temperature seed"}]})),
    ],
)
def test_a_refused_parameter_is_dropped_once_and_remembered(serve, parameter, refusal):
    server = serve(lambda body: refusal if parameter in body else "Hi")
    assert texts(connect(server, cache=True), n=2, temperature=0.5) == ["Hi", "Hi"]
    server_model._shared_dialect.cache_clear()  # as in a new process
    assert texts(connect(server, cache=True), n=2, temperature=0.6) == ["Hi", "Hi"]
    assert sum(parameter in body for body in server.bodies) == 1
    assert server.bodies[0].keys() - server.bodies[1].keys() == {parameter}


def test_a_model_without_a_system_role_gets_it_from_the_user(serve):
    server = serve(error(400, "System role not supported"), "Hi")
    texts(connect(server))
    assert server.bodies[-1]["messages"] == [{"role": "user", "content": "Be brief.\n\nHello"}]


def test_the_users_own_fields_are_never_dropped(serve):
    server = serve(error(400, "Unknown parameter: reasoning_effort"))
    with pytest.raises(ModelError, match="reasoning_effort"):
        texts(connect(server, extra_body={"reasoning_effort": "low"}))
    assert len(server.bodies) == 1


def test_a_refusal_that_dropping_does_not_cure_ends(serve):
    with pytest.raises(ModelError, match="HTTP 400"):
        texts(connect(serve(error(400, "No max_tokens, max_completion_tokens, temperature or system role here."))))


@pytest.mark.parametrize(
    ("served", "text", "finish"),
    [
        (choice("<think>SELECT 0</think>\nSELECT 1"), "SELECT 1", "stop"),
        (choice("SELECT 1", reasoning_content="SELECT 0"), "SELECT 1", "stop"),
        (choice([{"type": "thinking", "text": "no"}, {"type": "text", "text": "SELECT 1"}]), "SELECT 1", "stop"),
        (choice("<think>SELECT 0", "length"), "", "length"),
        (choice(None, reasoning="SELECT 0"), "", "length"),
        (choice("SELECT * FROM t", "length"), "SELECT * FROM t", "length"),
        (choice("SELECT * FROM t", "abort"), "SELECT * FROM t", "length"),
        (choice(None, refusal="I cannot."), "I cannot.", "refusal"),
        (choice("SELECT", "content_filter"), "", "refusal"),
        ({"message": None, "finish_reason": None, "logprobs": {"content": None}}, "", "stop"),
    ],
)
def test_every_shape_of_choice(serve, served, text, finish):
    server = serve(reply(served, prompt_tokens=None, prompt_tokens_details=None))
    [completion] = connect(server).complete(Request(HELLO)).completions
    assert (completion.text, completion.finish) == (text, finish)


def test_a_filtered_prompt_is_a_refusal(serve):
    server = serve(error(400, "The prompt was filtered.", code="content_filter"))
    assert connect(server).complete(Request(HELLO)).completions[0].finish == "refusal"


@pytest.mark.parametrize("starved", [choice(None, "length"), choice("<think>Hm", "length"), choice("Hm; so", "length")])
def test_a_reasoning_model_is_given_room_and_no_stop_strings(serve, starved):
    server = serve(lambda body: reply(starved) if body["max_tokens"] < 1000 else "Hm; so.</think>SELECT 1; Done.")
    model = connect(server)
    assert texts(model, stop=(";",)) == texts(model, stop=(";",)) == ["SELECT 1"]
    assert len(server.bodies) == 3
    assert not any("stop" in body for body in server.bodies)


def test_a_plain_model_keeps_its_limit_and_its_stop_strings(serve):
    server = serve("Hi", reply(choice("On and on", "length")))
    model = connect(server)
    texts(model)
    assert model.complete(Request(HELLO, 4, stop=(";", "\n"))).completions[0].finish == "length"
    assert [(body["max_tokens"], body.get("stop")) for body in server.bodies[1:]] == [(4, [";"])]


def test_hidden_reasoning_gets_room_only_while_it_may_need_it(serve):
    server = serve("Hi", "Hi", reply(choice("SELECT", "length")), "SELECT 1")
    model = connect(server, service="anthropic")
    assert [texts(model) for _ in range(4)] == [["Hi"], ["Hi"], ["SELECT 1"], ["SELECT 1"]]
    assert [body["max_tokens"] > 256 for body in server.bodies] == [True, False, False, True, True]


def test_room_for_reasoning_yields_to_the_models_limits(serve):
    too_long = error(400, "max_tokens is too large: this model supports at most 4096 completion tokens")
    server = serve(lambda body: too_long if body["max_tokens"] > 4096 else "Hi")
    assert texts(connect(server, reasoning_tokens=8000)) == ["Hi"]
    small_context = serve("Hi", pages=VLLM)
    texts(connect(small_context, reasoning_tokens=8000))
    assert 3000 < small_context.bodies[0]["max_tokens"] < 4096


def test_usage_and_log_probabilities(serve):
    scored = choice("Hi") | {"logprobs": {"content": [{"logprob": -0.5}, {"logprob": -0.25}]}}
    server = serve(
        reply(scored, prompt_tokens=40, completion_tokens=2, prompt_tokens_details={"cached_tokens": 32}), "Hi"
    )
    result = connect(server).complete(Request(HELLO))
    assert (result.completions[0].logprob, result.completions[0].tokens) == (-0.75, 2)
    assert (result.usage.prompt_tokens, result.usage.cached_tokens, result.usage.completion_tokens) == (40, 32, 2)
    unreported = connect(server).complete(Request(HELLO)).usage
    assert unreported.prompt_tokens > 0 < unreported.completion_tokens


@pytest.mark.parametrize(
    "message",
    [
        "This model's maximum context length is 2048 tokens. However, you requested 3000 (max_tokens 256).",
        "request (3000 tokens) exceeds the available context size (2048 tokens), try increasing it",
        "prompt is too long: 3000 tokens > 2048 maximum",
    ],
)
def test_an_overflow_tells_the_context_size(serve, message):
    server = serve(error(400, message))
    model = connect(server)
    with pytest.raises(ContextOverflow):
        texts(model)
    assert (model.abilities.context_tokens, len(server.bodies)) == (2048, 1)


@pytest.mark.parametrize(
    ("pages", "read", "is_cut"), [(None, 2050, True), (OLLAMA, 1777, True), (None, 100, False), (OLLAMA, 8192, False)]
)
def test_a_prompt_that_the_server_cut_is_an_overflow(serve, pages, read, is_cut):
    model = connect(serve(reply("A guess", prompt_tokens=read), pages=pages))
    request = Request((Message("user", "north | apples | 12\n" * 1200),))
    if is_cut:
        with pytest.raises(ContextOverflow, match=f"only {read:,}"):
            model.complete(request)
    else:
        assert model.complete(request).usage.prompt_tokens == read


def test_cached_replies_replay_with_the_server_down_but_not_for_other_weights(serve):
    server = serve("first", "second", pages=dict(LLAMA))
    assert texts(connect(server, cache=True)) == ["first"]
    server.pages["/props"] = LLAMA["/props"] | {"model_path": "other.gguf"}
    live = connect(server, cache=True)
    assert texts(live) == ["second"]
    server.stop()
    replaying = connect(server, cache=True)
    assert (texts(replaying), replaying.abilities) == (["second"], live.abilities)
