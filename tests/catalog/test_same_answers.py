"""A query means on a server what it means on DuckDB."""

from pathlib import Path

import pytest
from scripted import ScriptedModel

import tablellm
from tablellm.errors import QueryError, QueryRefused

QUERIES = (Path(__file__).parent / "same.sql").read_text(encoding="utf-8").splitlines()


def assert_same(theirs, ours):
    assert theirs.columns == ours.columns
    assert [[type(cell) for cell in row] for row in theirs.rows] == [[type(cell) for cell in row] for row in ours.rows]
    assert theirs.rows == [tuple(pytest.approx(c) if isinstance(c, float) else c for c in row) for row in ours.rows]


@pytest.mark.parametrize("sql", QUERIES, ids=range(len(QUERIES)))
def test_a_query_gives_the_same_columns_types_and_rows(remote, local, sql):
    assert_same(remote.sql(sql), local.sql(sql))


@pytest.mark.parametrize(
    ("question", "reply", "status"),
    [
        ("How many customers are in oslo?", "SELECT count(*) FROM customers WHERE city = 'oslo'", "answered"),
        (
            "Which city has the most customers?",
            "SELECT city FROM customers GROUP BY 1 ORDER BY count(*) DESC LIMIT 1",
            "answered",
        ),
        ("Who is the first customer?", "SELECT full_name, min(id) FROM customers", "answered"),
        (
            "Total shipping in 2024?",
            "SELECT sum(shipping) FROM orders WHERE strftime('%Y', placed) = '2024'",
            "answered",
        ),
        ("Total shipping?", "SELECT sum(shipping) FROM orders o JOIN lines l ON l.order_id = o.id", "unsure"),
    ],
)
def test_a_scripted_question_gets_the_same_answer(remote, local, question, reply, status):
    theirs, ours = (tablellm.ask(db, question, model=ScriptedModel(reply, repeat=True)) for db in (remote, local))
    assert_same(theirs, ours)
    assert (theirs.status, theirs.notes) == (status, ours.notes)
    assert sorted(theirs.evidence.rows) == sorted(ours.evidence.rows)


def test_small_tables_have_the_same_profiles(remote, local):
    for name, table in local.tables.items():
        assert (remote.tables[name].columns, remote.tables[name].row_count) == (table.columns, table.row_count)
        assert remote.tables[name].profile == table.profile


def test_rows_are_capped(remote):
    result = remote.sql("SELECT id FROM orders ORDER BY id DESC", max_rows=2)
    assert (result.rows, result.truncated) == ([(4,), (3,)], True)


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM orders",
        "SELECT 1; DROP TABLE orders",
        "WITH gone AS (DELETE FROM orders RETURNING *) SELECT * FROM gone",
        "SELECT * INTO copy FROM orders",
        "SELECT * FROM orders FOR UPDATE",
        "SET statement_timeout = 0",
        "SELECT pg_read_file('PG_VERSION')",
        "SELECT ('PG_VERSION'::text).pg_read_file",
        "SELECT set_config('statement_timeout', '0', false)",
        "SELECT query_to_xml('SELECT 1', true, true, '')",
        "SELECT lo_import('PG_VERSION')",
        "SELECT reflect('java.lang.System', 'getProperty', 'user.name')",
        "SELECT * FROM pg_shadow",
        "SELECT * FROM information_schema.tables",
        "SELECT * FROM text.`notes.txt`",
        "SELECT current_user",
        "SELECT version()",
        "SELECT 'orders'::regclass",
        "SELECT (WITH secret AS (SELECT 1) SELECT 1) FROM secret",
        "SELECT rowid FROM orders",
    ],
)
def test_what_is_not_a_plain_query_never_reaches_the_server(remote, sql, monkeypatch):
    monkeypatch.setattr(remote.engine, "fetch", lambda *_: pytest.fail("it was sent"))
    with pytest.raises(QueryError):
        remote.sql(sql)


def test_an_unlisted_function_is_named_with_its_neighbours(remote):
    with pytest.raises(QueryRefused, match=r"regexp_extract\(\) is not among.*regexp_matches"):
        remote.sql("SELECT regexp_extract(item, 'a') FROM lines")


@pytest.mark.parametrize("strategy", ["direct", "dater", "binder", "din-sql"])
def test_other_strategies_can_read_a_server(remote, strategy):
    model = ScriptedModel("SELECT count(*) FROM lines", repeat=True)
    answer = tablellm.ask(remote, "How many lines are for a nail?", model=model, strategy=strategy)
    assert answer.status != "error" and "100000" in model.prompts[0]


def test_files_do_not_mix_with_a_server(remote, examples):
    with pytest.raises(tablellm.TableLLMError, match="one place"):
        remote.add(examples / "sales.csv")
