"""With `schema_only`, no cell value is in any request, whatever the model replies and whatever then goes wrong."""

import itertools
import re

import pytest
from scripted import ScriptedModel

import tablellm
from tablellm.errors import SettingsError

ORDERS = """\
order_id,customer,placed,amount,place,remark
73190461,Zephyrine Quoll,1843-11-23,"$48,213.57",3rd (Xanthic),Vorpal
73190462,Zephyrine Quoll,1843-11-24,$913.57,1st (Xanthic),Vorpal
73190463,Obadiah Numbat,1843-12-25,Unknowable,2nd (Xanthic),Vorpal
Total,,,"$49,127.14",,
"""
CUSTOMERS = "customer,town\nZephyrine Quoll,Wollombi\nObadiah Numbat,Yackandandah\n"
CELLS = re.compile(
    r"zephyrine|quoll|obadiah|numbat|wollombi|yackandandah|xanthic|vorpal|unknowable|7319046|1843|13\.57|127\.14", re.I
)
QUESTIONS = [
    "How much did Zephyrin Quol of Wolombi spend last year?",
    "Which order had the highest amount in November?",
]
QUERIES = [
    "SELECT CAST(customer AS INTEGER) FROM orders",  # the engine's error quotes a cell
    "SELECT error(remark) FROM orders",
    "SELECT amount FROM orders WHERE customer = 'zephyrin quol'",  # a repair or a check knows the true spelling
    "SELECT amount FROM orders WHERE placed = '2020-01-01'",
    "SELECT SUM(amount), MAX(placed) FROM orders",
    "SELECT town FROM customers WHERE town = 'Wolombi'",
    "SELECT llm_map('Is it a name?', customer) FROM orders",
    "SELECT llm_answer('Who is first?', (SELECT customer FROM orders))",
    "SELECT missing FROM orders",
    "No query today.",
]
SQL_STRATEGIES = [
    ("ask", "auto"),
    ("ask", "binder"),
    ("ask", "din-sql"),
    ("ask", "plain-sql"),
    ("verify", "auto"),
    ("verify", "binder"),
]
READING_STRATEGIES = [
    ("ask", "direct"),
    ("ask", "dater"),
    ("ask", "plain-text"),
    ("verify", "direct"),
    ("verify", "dater"),
]


@pytest.fixture(scope="module")
def db(tmp_path_factory):
    folder = tmp_path_factory.mktemp("secret")
    (folder / "orders.csv").write_text(ORDERS)
    (folder / "customers.csv").write_text(CUSTOMERS)
    return tablellm.load(folder / "orders.csv", folder / "customers.csv")


def cells_sent(db, task, strategy, small, schema_only):
    requests = []
    for question, query in zip(itertools.cycle(QUESTIONS), QUERIES):
        model = ScriptedModel(query, repeat=True, small=small, grammar=small, beams=small)
        getattr(tablellm, task)(db, question, model=model, strategy=strategy, schema_only=schema_only)
        assert model.requests
        requests += model.requests
    return set(CELLS.findall(repr(requests)))


@pytest.mark.parametrize("small", [False, True])
@pytest.mark.parametrize(("task", "strategy"), SQL_STRATEGIES)
def test_no_cell_is_sent(db, task, strategy, small):
    assert not cells_sent(db, task, strategy, small, schema_only=True)


def test_the_check_sees_cells_when_they_are_allowed(db):
    assert cells_sent(db, "ask", "auto", small=False, schema_only=False)


@pytest.mark.parametrize(("task", "strategy"), READING_STRATEGIES)
def test_a_strategy_that_must_read_cells_refuses(db, task, strategy):
    model = ScriptedModel()
    with pytest.raises(SettingsError, match=r"schema.only"):
        getattr(tablellm, task)(db, QUESTIONS[0], model=model, strategy=strategy, schema_only=True)
    assert not model.requests
