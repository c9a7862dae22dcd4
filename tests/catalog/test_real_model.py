"""The default model answers through each engine. It takes minutes, so it runs only when asked for."""

import os

import pytest

import tablellm

pytestmark = [
    pytest.mark.real_model,
    pytest.mark.skipif(
        not os.environ.get("TABLELLM_TEST_DEFAULT_MODEL"), reason="TABLELLM_TEST_DEFAULT_MODEL is not set"
    ),
]


@pytest.mark.parametrize("engine", ["local", "postgres", "spark"])
@pytest.mark.parametrize(
    ("question", "value"), [("How many customers are in oslo?", 2), ("What is the total shipping in 2024?", 11.75)]
)
def test_the_default_model_answers(engine, question, value, request, monkeypatch):
    monkeypatch.delenv("TABLELLM_HOME")  # where the prepared weights are
    answer = tablellm.ask(request.getfixturevalue(engine), question, cache=False)
    print(engine, answer.status, answer.sql)
    assert answer.value == value
