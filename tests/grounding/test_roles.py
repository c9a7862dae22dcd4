"""The closest query shape, filled with the question's own words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tablellm
from tablellm.grounding.examples import make_examples
from tablellm.grounding.roles import with_roles
from tablellm.grounding.schema import ground
from tablellm.grounding.stand_ins import with_stand_ins
from tablellm.sql.parsing import parse
from tablellm.sql.repair import repair
from tablellm.templates import Templates

BANK = Templates().examples("auto")["shapes"]


@pytest.fixture(scope="module")
def boats():
    names = ["vessel", "port", "seats", "length_m", "rank", "ins_flg", "crew"]
    rows = [
        ("Tern", "Oban", 180, 41.5, 2, "Y", "Cook"),
        ("Skua", "Oban", 60, 22.0, 4, "N", "Cook, Pilot"),
        ("Puffin", "Uig", 310, 77.5, 1, "Y", "Pilot"),
        ("Gannet", "Uig", 95, 30.0, 3, "Y", "Purser"),
    ]
    return tablellm.load({"boats": [dict(zip(names, row, strict=True)) for row in rows]})


def closest(db, question):
    return make_examples(BANK, with_roles(ground(db.tables, question, with_values=True)), 1)[0].sql


@pytest.mark.parametrize(
    ("question", "rows"),
    [
        ("What is the average length of those with more than 100 seats?", [(59.5,)]),
        ("How many have between 90 and 200 seats?", [(2,)]),
        ("How many have 180 seats or more?", [(2,)]),
        ("What are the lowest and highest seats in Oban?", [(60, 180)]),
        ("List the vessels in descending order of seats.", [("Puffin",), ("Tern",), ("Gannet",), ("Skua",)]),
        ("Which vessel has the highest rank?", [("Puffin",)]),
        ("Which has fewer seats, Tern or Gannet?", [("Gannet",)]),
        ("How many fewer seats does Skua have than Tern?", [(120,)]),
        ("How many are not insured?", [(1,)]),
        ("How many have a pilot?", [(2,)]),
        ("avarage seats in Uig", [(202.5,)]),
    ],
)
def test_the_closest_shape_answers_a_plain_question(boats, question, rows):
    assert boats.sql(repair(closest(boats, question), boats.tables).sql).rows == rows


WORDS = """which who how many much more than less over between and or not by each per top highest oldest average total
    percent 3 100 2,000 twice negative vessel port seats length rank insured Oban Uig Tern Skua pilot sorted ' {} ,"""


@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=10).map(" ".join))
def test_any_question_gives_examples_that_parse(boats, question):
    grounding = with_roles(ground(boats.tables, question, with_values=True))
    examples = make_examples(BANK, grounding, 3) + make_examples(BANK, with_stand_ins(grounding), 3)
    assert examples
    assert all(parse(example.sql) for example in examples)
