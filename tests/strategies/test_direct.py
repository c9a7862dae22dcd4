import pytest
from scripted import ScriptedModel

import tablellm
from tablellm.errors import InputError, SettingsError
from tablellm.models.base import Completion


def ask(db, model, question="Who won most gold?", **settings):
    return tablellm.ask(db, question, model=model, strategy="direct", **settings)


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("Norway has 7.\nAnswer: Norway", "Norway"),
        ("**Answer:** 1,234.", 1234),
        ("So the answer is 'Kenya'.", "Kenya"),
        ("Answer: Kenya | Peru", ["Kenya", "Peru"]),
        ("Final answer:\n007", "007"),
        ("Answer: U.S.", "U.S."),
        ("Norway", "Norway"),
    ],
)
def test_reads_the_answer_and_says_that_the_model_gave_it(medals, reply, value):
    answer = ask(medals, ScriptedModel(reply))
    assert (answer.status, answer.value, answer.sql) == ("answered", value, None)
    assert "no query computed it" in answer.notes[0]


@pytest.mark.parametrize("reply", ["I would rather talk about other things.", Completion("Answer: Nor", "length")])
def test_an_unusable_reply_falls_back_visibly(medals, fallbacks, reply):
    answer = ask(medals, ScriptedModel(reply))
    assert (answer.status, answer.rows, fallbacks(answer)) == ("unsure", [], ["reason"])


def test_unknown_is_unanswerable_only_if_the_whole_table_was_seen(medals, long_table):
    assert ask(medals, ScriptedModel("Answer: unknown")).status == "unanswerable"
    assert ask(long_table, ScriptedModel("Answer: unknown")).status == "unsure"


def test_any_cut_makes_the_answer_unsure(long_table, load_text):
    wide = load_text(wide=",".join("abcdefghi") + "\n" + ",".join("123456789") + "\n")
    wordy = load_text(wordy="id,text\n1," + "word " * 10 + "hidden\n")
    for db, seen, unseen, cut in [
        (long_table, "| 22 |", "| 23 |", "98 row(s)"),
        (wide, "| h |", "| i |", "1 column(s)"),
        (wordy, "word...", "hidden", "long cells"),
    ]:
        model = ScriptedModel("Answer: 1")
        answer = ask(db, model)
        assert seen in model.prompts[0] and unseen not in model.prompts[0]
        assert answer.status == "unsure" and cut in answer.notes[0]


def test_budget_mode_keeps_the_rows_that_match(long_table):
    stages = {"truncate": {"mode": "budget"}}
    model = ScriptedModel("Answer: 110", repeat=True)
    assert ask(long_table, model, "Which lap did Zola run?", stages=stages, prompt_tokens=500).status == "unsure"
    assert "| Zola | 110 |" in model.prompts[0] and "| other | 109 |" not in model.prompts[0]
    assert ask(long_table, model, stages=stages).status == "answered"


@pytest.mark.parametrize(
    ("layout", "text"),
    [
        ("markdown", "| Kenya | Nairobi | 3 |"),
        ("marked-rows", "row 2: Kenya | Nairobi | 3"),
        ("typed-cells", "nation [text] Kenya | city [text] Nairobi | gold [integer] 3"),
        ("by-column", "nation: Norway | Kenya | Peru"),
        ("sentences", "In row 2, nation is Kenya; city is Nairobi"),
    ],
)
def test_layouts(medals, layout, text):
    model = ScriptedModel("Answer: x")
    ask(medals, model, stages={"reason": {"layout": layout}})
    assert text in model.prompts[0]


def test_examples_are_dropped_before_rows(medals):
    model = ScriptedModel("Answer: x", repeat=True)
    ask(medals, model)
    size = sum(model.count_tokens(message.content) + 5 for message in model.requests[0].messages)
    assert ask(medals, model, prompt_tokens=size - 1).status == "answered"
    assert len(model.requests[1].messages) == len(model.requests[0].messages) - 2
    with pytest.raises(InputError, match="does not fit"):
        ask(medals, model, prompt_tokens=20)


def test_one_table_of_several_is_a_doubt(shop):
    assert ask(shop, ScriptedModel("Answer: 3")).status == "unsure"


@pytest.mark.parametrize("strategy", ["direct", "dater"])
def test_schema_only_is_refused_before_any_call(medals, strategy):
    with pytest.raises(SettingsError, match="schema_only"):
        tablellm.ask(medals, "Who?", model=ScriptedModel(), strategy=strategy, schema_only=True)
