import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tablellm.models.reasoning import split_reasoning
from tablellm.models.server.failures import read_failure
from tablellm.models.server.replies import read_samples, read_usage

UNTAGGED = st.text(st.characters(exclude_characters="<["))
FIELDS = st.sampled_from(
    ["error", "detail", "message", "content", "logprobs", "logprob", "finish_reason", "text", "type"]
)
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner) | st.dictionaries(FIELDS, inner),
    max_leaves=8,
)


@pytest.mark.parametrize(
    ("text", "visible"),
    [
        ("Let's see.\n</think>\n\nSELECT 1", "SELECT 1"),
        ("[THINK]Hm[/THINK]SELECT 1", "SELECT 1"),
        ("<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>final<|message|>SELECT 1", "SELECT 1"),
        ("It's easy.</think>SELECT 'a'", "SELECT 'a'"),
        ("\n<think>SELECT 0", ""),
        ("<think>Hm</think>SELECT '</think>'", "SELECT '</think>'"),
    ],
)
def test_reasoning_is_removed(text, visible):
    assert split_reasoning(text) == (visible, True)


def test_a_tag_in_a_string_is_data():
    query = "SELECT * FROM logs WHERE reply LIKE '%<think>%</think>%'"
    assert split_reasoning(query) == (query, False)


@given(UNTAGGED, UNTAGGED)
def test_only_the_answer_is_left(thought, answer):
    assert split_reasoning(answer) == (answer, False)
    assert split_reasoning(f"<think>{thought}</think>{answer}") == (answer.lstrip(), True)


@given(st.dictionaries(FIELDS, JSON), JSON)
def test_any_json_can_be_read(choice, other):
    reply = {"choices": [choice], "usage": other}
    assert isinstance(read_samples(reply)[0].completion.text, str)
    assert read_usage(reply, 5, 2).prompt_tokens == 5
    assert str(read_failure(400, json.dumps(other))).startswith("HTTP 400")
