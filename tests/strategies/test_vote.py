import datetime
from decimal import Decimal

from hypothesis import given
from hypothesis import strategies as st
from scripted import ScriptedModel

import tablellm
from tablellm.models.base import Completion
from tablellm.strategies.stages.vote import same_values


def vote(db, model, **reason):
    return tablellm.ask(db, "Who?", model=model, strategy="direct", stages={"reason": reason})


def test_results_are_compared_as_values():
    assert same_values([(3,), (0.1 + 0.2,)]) == same_values([(Decimal("0.30"),), (3.0,)])
    assert same_values([("Oslo ", datetime.datetime(2024, 5, 1))]) == same_values([("oslo", datetime.date(2024, 5, 1))])
    assert same_values([(10**15,)]) != same_values([(10**15 + 1,)])
    assert same_values([(1,), (1,)]) != same_values([(1,)])
    assert same_values([(None,)]) != same_values([("None",)])


@given(st.lists(st.tuples(st.floats() | st.integers() | st.text() | st.none())))
def test_row_order_never_splits_a_vote(rows):
    assert same_values(rows) == same_values(rows[::-1])


def test_the_majority_wins(medals):
    answer = vote(medals, ScriptedModel(["Answer: 4", "Answer: 3", "Answer: 3.0"]), samples=3)
    assert (answer.status, answer.value) == ("answered", 3)


def test_a_tie_goes_to_the_first_and_is_unsure(medals):
    answer = vote(medals, ScriptedModel(["Answer: Peru", "Answer: Kenya"]), samples=2)
    assert (answer.status, answer.value) == ("unsure", "Peru")
    assert "Kenya" in answer.notes[0]


def test_log_probability_weighs_a_vote_by_the_token(medals):
    short = Completion("Answer: Peru", logprob=-4.0, tokens=2)
    long = Completion("Answer: Kenya", logprob=-5.0, tokens=50)
    assert vote(medals, ScriptedModel([short, short, long]), samples=3).value == "Kenya"


def test_sampling_stops_once_settled(medals):
    model = ScriptedModel(["Answer: a"] * 3 + ["Answer: b"] * 2, ["Answer: a"] * 5)
    assert vote(medals, model, samples=20).value == "a"
    assert [(request.n, request.seed) for request in model.requests] == [(5, 0), (5, 5)]


def test_an_open_vote_draws_every_sample(medals):
    model = ScriptedModel(["Answer: a", "Answer: b"], ["Answer: a", "Answer: b"], ["Answer: b"])
    assert vote(medals, model, samples=5, round=2).value == "b"
    assert [request.n for request in model.requests] == [2, 2, 1]
