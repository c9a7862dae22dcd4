import datetime as dt
import sys
from decimal import Decimal

import pytest
from scripted import ScriptedModel

import tablellm
from tablellm.cli.main import main
from tablellm.errors import InputError, QueryError, QueryStopped
from tablellm.tables.table import ForeignKey


def test_declared_keys_are_read(postgres):
    orders = postgres.tables["orders"]
    assert (orders.primary_key, orders.ordered) == (("id",), False)
    assert orders.foreign_keys == [ForeignKey(("customer_id",), "Customers", ("id",))]


def test_the_transaction_is_read_only_behind_the_guard(postgres):
    with pytest.raises(QueryError, match="read-only transaction"):
        postgres.engine.fetch("DELETE FROM public.lines", 5)
    with pytest.raises(QueryError, match="multiple commands"):
        postgres.engine.fetch("COMMIT; DELETE FROM public.lines", 5)
    assert postgres.engine.fetch("SELECT current_setting('statement_timeout')", 5) == [("5s",)]


def test_a_slow_query_is_stopped_and_the_next_one_runs(postgres):
    with pytest.raises(QueryStopped, match=r"after 0\.3 s"):
        postgres.engine.query(f"SELECT count(*) FROM {', '.join(f'lines t{n}' for n in range(16))}", seconds=0.3)
    assert postgres.sql("SELECT count(*) FROM orders").rows == [(4,)]


def test_questions_run_side_by_side(postgres):
    model = ScriptedModel("SELECT count(*) FROM orders", repeat=True, concurrency=4)
    assert [answer.value for answer in tablellm.ask_many(postgres, ["How many orders?"] * 8, model=model)] == [4] * 8


def test_schemas_views_and_odd_types(new_database):
    url, connection = new_database()
    connection.execute("""
        CREATE SCHEMA archive; CREATE TYPE mood AS ENUM ('glad', 'sad');
        CREATE TABLE things (m mood, j json, tags int[], c char(4), r real, cash money,
            at timestamptz, "a" int, "A" int);
        INSERT INTO things VALUES ('sad', '{"k": 1}', '{1,2}', 'ab', 0.1, 2.5, '2025-01-01 01:00+02', 1, 2);
        CREATE TABLE archive.things (x int); COMMENT ON TABLE archive.things IS 'Old things';
        CREATE VIEW broken AS SELECT 1 AS x FROM things WHERE 1 / (a - 1) = 0;
        CREATE TABLE parts (x int) PARTITION BY LIST (x); CREATE TABLE part_1 PARTITION OF parts FOR VALUES IN (1);
        CREATE FUNCTION public.lower(bigint) RETURNS text LANGUAGE sql AS 'SELECT ''stand-in'''""")
    db = tablellm.load(url)
    assert list(db.tables) == ["broken", "parts", "things", "archive_things"]
    assert db.tables["archive_things"].caption == "Old things"
    assert db.tables["broken"].profile["x"].non_null == 0
    assert db.sql("SELECT * FROM things WHERE m LIKE 's%'").rows == [
        ("sad", '{"k": 1}', "{1,2}", "ab", 0.1, Decimal("2.50"), dt.datetime(2024, 12, 31, 23), 1, 2)
    ]
    with pytest.raises(QueryError, match="does not exist"):
        db.engine.fetch("SELECT lower(1::bigint)", 5)


@pytest.mark.parametrize("analyzed", [True, False])
def test_a_large_table_is_profiled_and_matched_by_bounded_queries(new_database, analyzed):
    url, connection = new_database()
    connection.execute("""CREATE TABLE visits WITH (autovacuum_enabled = false) AS SELECT n AS id,
        (ARRAY['North', 'South'])[n % 2 + 1] AS region,
        CASE n WHEN 199999 THEN 'Quill Harbour' ELSE 'p' || n END AS place,
        DATE '2020-01-01' + n / 100 AS day FROM generate_series(1, 200000) n""")
    connection.execute("ANALYZE" if analyzed else "SELECT")
    db = tablellm.load(url)
    sent, fetch = [], db.engine.fetch
    db.engine.fetch = lambda sql, *rest: sent.append(sql) or fetch(sql, *rest)
    table = db.tables["visits"]
    assert 80_000 < table.row_count < 400_000
    assert set(table.profile["region"].common) == {"North", "South"}
    assert (table.profile["day"].minimum.year, table.profile["day"].maximum.year) == (2020, 2025)
    model = ScriptedModel("SELECT count(*) FROM visits WHERE place = 'quill harbour'", repeat=True)
    assert tablellm.ask(db, "How many visits to quill harbour?", model=model).value == 1
    assert "place = 'Quill Harbour'" in model.prompts[0]
    assert all("LIMIT" in sql or "pg_stats" in sql for sql in sent)


def test_a_dropped_connection_is_replaced(new_database):
    url, connection = new_database()
    connection.execute("CREATE TABLE t AS SELECT 1 AS x")
    db = tablellm.load(url)
    connection.execute(
        "SELECT pg_terminate_backend(pid, 1000) FROM pg_stat_activity "
        "WHERE datname = current_database() AND application_name = 'tablellm'"
    )
    assert db.sql("SELECT x FROM t").rows == [(1,)]


def test_the_password_is_in_no_output_trace_or_prompt(postgres_url, postgres, capsys):
    password = postgres_url.split(":")[2].partition("@")[0]
    model = ScriptedModel("SELECT count(*) FROM orders")
    answer = tablellm.ask(postgres_url, "How many orders?", model=model)
    assert main(["describe", postgres_url, "--json"]) == main(["find", postgres_url, "shipping"]) == 0
    assert main(["describe", postgres_url.replace(password, password + "x")]) == 1
    printed = str(capsys.readouterr())
    assert "authentication failed" in printed and "postgresql://127.0.0.1" in printed and answer.value == 4
    assert password not in f"{printed} {answer} {answer.trace} {model.prompts} {postgres} {postgres.tables}"


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:hunter2@127.0.0.1:{}/shop",
        "postgresql+psycopg://me@127.0.0.1:{}/shop?password=hunter2",
        "postgresql://me:x@hunter2@127.0.0.1:{}/shop",
        "postgresql://me:hunter2/x@127.0.0.1:{}/shop",
        "postgresql://me:hunter2?a=b@127.0.0.1:{}/shop?odd",
        "postgresql://me:hunter2%zz@127.0.0.1:{}/shop",
        "mysql://me:hunter2@127.0.0.1:{}/shop",
        "host=127.0.0.1 port={} password=hunter2",
    ],
)
def test_a_url_that_fails_is_not_quoted(url, closed_port):
    with pytest.raises(InputError) as caught:
        tablellm.load(url.format(closed_port))
    assert "hunter2" not in str(caught.value) and caught.value.__cause__ is None


def test_a_missing_extra_is_named(monkeypatch, closed_port):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    monkeypatch.delitem(sys.modules, "tablellm.engines.postgres", raising=False)
    with pytest.raises(InputError, match=r"\[postgres\]"):
        tablellm.load(f"postgresql://127.0.0.1:{closed_port}/shop")
