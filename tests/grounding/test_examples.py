"""Every example shown to a small model must run, and must be something that its grammar lets it write."""

import pytest

import tablellm
from tablellm.grounding.examples import make_examples
from tablellm.grounding.grammar import select_grammar
from tablellm.grounding.roles import with_roles
from tablellm.grounding.schema import ground
from tablellm.sql.repair import repair
from tablellm.templates import Templates

BANK = Templates().examples("auto")["shapes"]
QUESTION = "Which product had quantity 3 or 5 and what revenue, for North or South in 2025?"


@pytest.fixture(scope="module")
def db(examples):
    return tablellm.load(examples / "sales.csv")


@pytest.fixture(scope="module")
def allows(db):
    llguidance = pytest.importorskip("llguidance")
    grammar = llguidance.grammar_from("gbnf", select_grammar(ground(db.tables, QUESTION, with_values=True)))
    tokenizer = llguidance.LLTokenizer("byte")

    def allows(sql):
        matcher = llguidance.LLMatcher(tokenizer, grammar, log_level=0)
        return matcher.consume_tokens(list(sql.encode())) and matcher.is_accepting()

    return allows


def every_example(db, bank=BANK):
    """No one question fills every slot, so each shape takes the first that fills its own."""
    questions = [
        "Was quantity between the 3 and the 5, by revenue, for North?",
        QUESTION,
        "Show the lowest and highest quantity and the unit price of each product, for North or South",
        "Is revenue by month higher or lower for North than South?",
        "Which month had quantity over the 3?",
    ]
    groundings = [with_roles(ground(db.tables, question, with_values=True)) for question in questions]
    shapes = [shape | {"cues": [], "unless": []} for shape in bank]
    filled = [[example for each in groundings for example in make_examples([shape], each, 1)] for shape in shapes]
    assert [shape["sql"] for shape, examples in zip(shapes, filled, strict=True) if not examples] == []
    return [examples[0] for examples in filled]


def test_every_shape_runs(db):
    for example in every_example(db):
        assert db.sql(repair(example.sql, db.tables).sql).columns


def test_the_grammar_allows_every_shape(db, allows):
    shown = [shape for shape in BANK if shape.get("shown", True)]
    assert [example.sql for example in every_example(db, shown) if not allows(example.sql)] == []


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT profit FROM sales",
        "SELECT * FROM orders",
        "SELECT * FROM sales WHERE region = 'Nord'",
        "DROP TABLE sales",
    ],
)
def test_the_grammar_refuses_what_is_not_there(allows, sql):
    assert not allows(sql)


def test_the_closest_shape_comes_last(db):
    grounding = ground(db.tables, "What share of revenue came from Lighting?", with_values=True)
    closest = make_examples(BANK, grounding, 3)[-1]
    assert "SUM(revenue) FILTER (WHERE category = 'Lighting') / SUM(revenue)" in closest.sql
