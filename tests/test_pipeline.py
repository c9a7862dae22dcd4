import threading
import time

import pytest
from fake_server import reply
from scripted import ScriptedModel

import tablellm
from tablellm.answer import Answer
from tablellm.errors import ContextOverflow, ModelError, ModelUnavailable, SettingsError, TokenCapReached
from tablellm.models.base import Message
from tablellm.pipeline import Pipeline


@pytest.fixture(scope="module")
def db():
    return tablellm.load([{"a": 1}])


def relay(run):
    """A strategy that answers with the model's reply to the question."""
    [completion] = run.generate("relay", (Message("user", run.question),), max_tokens=5)
    return Answer(run.question, "answered", ["reply"], [(completion.text,)])


def echo(request):
    return request.messages[0].content


def pipeline(model, **settings):
    return Pipeline(model=model, **{"strategy": relay} | settings)


@pytest.mark.parametrize("concurrency", [1, 4])
def test_a_batch_keeps_its_order_and_outlives_one_failure(db, concurrency):
    def respond(request):
        time.sleep(0.02 if echo(request) == "slow" else 0)
        if echo(request) == "bad":
            raise ModelError("Not this one.")
        return echo(request)

    model = ScriptedModel(respond, repeat=True, concurrency=concurrency)
    answers = list(pipeline(model).answer_many(db, iter(["slow", "bad", " ", "quick"])))
    assert [answer.value for answer in answers] == ["slow", None, None, "quick"]
    assert (answers[1].status, answers[1].notes) == ("error", ["Not this one."])
    assert list(pipeline(model).answer_many(db, [])) == []


def test_a_doomed_batch_stops_and_keeps_finished_answers_in_place(db):
    others_done = threading.Event()

    def respond(request):
        if echo(request) == "3":
            others_done.set()
        if echo(request) not in ("0", "2"):
            others_done.wait(5)
            raise ModelUnavailable("No quota.")
        return echo(request)

    model = ScriptedModel(respond, repeat=True, concurrency=2)
    yielded = []
    with pytest.raises(ModelUnavailable, match="No quota") as raised:
        yielded.extend(pipeline(model).answer_many(db, map(str, range(100))))
    assert [(answer.status, answer.value) for answer in yielded] == [
        ("answered", "0"),
        ("error", None),
        ("answered", "2"),
    ]
    assert raised.value.answers == yielded
    assert len(model.requests) == 4


def test_a_bug_in_a_strategy_is_not_hidden(db):
    with pytest.raises(ZeroDivisionError):
        list(pipeline(ScriptedModel(concurrency=2), strategy=lambda run: 1 / 0).answer_many(db, ["a", "b"]))


@pytest.mark.parametrize("concurrency", [1, 16])
def test_the_token_cap_is_passed_by_one_call_at_most(db, concurrency):
    model = ScriptedModel(lambda request: time.sleep(0.005) or "Hi", repeat=True, concurrency=concurrency)
    capped = pipeline(model, token_cap=100)
    with pytest.raises(TokenCapReached, match="100 tokens") as raised:
        list(capped.answer_many(db, ["A question of some length"] * 100))
    finished = [answer for answer in raised.value.answers if answer.status == "answered"]
    assert len(finished) == len(model.requests)
    assert 100 <= capped.usage.tokens < 100 + finished[0].usage.tokens


def test_replayed_calls_do_not_count_towards_the_cap(db, serve):
    settings = serve("Hi").settings | {"strategy": relay}
    tablellm.ask(db, "a", **settings)
    answers = tablellm.ask_many(db, ["a"] * 3, token_cap=1, **settings)
    assert [answer.usage.replayed_calls for answer in answers] == [1, 1, 1]


def test_prices(db, serve):
    server = serve(reply("Hi", prompt_tokens=100, completion_tokens=10, prompt_tokens_details={"cached_tokens": 60}))
    prices = {"input_price": 2, "output_price": 8.0, "cached_price": 0.5}
    priced = Pipeline(strategy=relay, model_options=prices, **server.settings)
    assert priced.answer(db, "a").usage.cost == pytest.approx((40 * 2 + 60 * 0.5 + 10 * 8) / 1e6)
    assert priced.cost(1_000_000, 500_000) == 6
    assert pipeline(ScriptedModel()).cost(1, 1) is None
    with pytest.raises(SettingsError, match="output_price"):
        pipeline(ScriptedModel(), model_options={"input_price": 1})


def test_preview_sends_nothing(db):
    model = ScriptedModel()
    assert echo(pipeline(model).preview(db, " Hello ")) == "Hello"
    assert pipeline(model, strategy=lambda run: Answer(run.question, "unanswerable")).preview(db, "Hello") is None
    assert not model.requests


def test_an_overflow_shrinks_the_prompt_from_its_real_size(db):
    def fill(run):
        run.generate("fill", (Message("user", "word " * min(1000, run.prompt_tokens // 2)),))
        return Answer(run.question, "answered")

    model = ScriptedModel(ContextOverflow("Too long."), "Hi")
    answer = pipeline(model, strategy=fill).answer(db, "a")
    assert len(model.prompts[1]) < 0.6 * len(model.prompts[0])
    assert [step.stage for step in answer.trace] == ["shrink", "fill"]


def test_a_budget_shrunk_too_far_grows_again(db):
    def needs_700(run):
        if run.prompt_tokens < 700:
            raise ContextOverflow("The barest prompt does not fit.")
        run.generate("fill", (Message("user", "word " * run.prompt_tokens),))
        return Answer(run.question, "answered")

    model = ScriptedModel(ContextOverflow("Too long."), "Hi")
    assert pipeline(model, strategy=needs_700, prompt_tokens=1000).answer(db, "a").status == "answered"
    assert 700 <= model.prompts[1].count("word") < 1000


def test_a_prompt_that_cannot_shrink_is_an_error(db):
    with pytest.raises(ContextOverflow):
        pipeline(ScriptedModel(ContextOverflow("Too long."), repeat=True)).answer(db, "a")
