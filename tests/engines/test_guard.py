import _thread
import hashlib
import threading

import duckdb
import pytest

import tablellm
from tablellm.engines.base import Limits
from tablellm.engines.duckdb_engine import DuckDBEngine
from tablellm.errors import QueryError, QueryRefused, QueryStopped

ENDLESS = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r) SELECT count(*) FROM r"


def make_engine(**limits):
    engine = DuckDBEngine(Limits(**limits))
    with engine.loading() as connection:
        connection.execute("CREATE TABLE t AS SELECT range AS n FROM range(1000)")
    return engine


@pytest.fixture(scope="module")
def engine():
    return make_engine()


@pytest.mark.parametrize(
    "sql",
    [
        "DROP TABLE t",
        "DELETE FROM t",
        "UPDATE t SET n = 0",
        "INSERT INTO t VALUES (1)",
        "CREATE TABLE u AS SELECT 1",
        "WITH gone AS (DELETE FROM t RETURNING *) SELECT * FROM gone",
        "SELECT 1; DROP TABLE t",
        "SELECT 1; SELECT 2",
        "ATTACH '{folder}/new.duckdb'",
        "COPY t TO '{folder}/out.csv'",
        "EXPORT DATABASE '{folder}/dump'",
        "INSTALL httpfs",
        "LOAD json",
        "SET enable_external_access = true",
        "PRAGMA database_list",
        "CALL checkpoint()",
        "EXPLAIN ANALYZE DELETE FROM t",
        "SELECT * FROM '{folder}/secret.csv'",
        "SELECT * FROM read_csv('{folder}/secret.csv')",
        "SELECT (SELECT content FROM read_text('{folder}/secret.csv'))",
        "SELECT * FROM glob('{folder}/*')",
        "SELECT * FROM query('SELECT 1')",
        "SELECT * FROM duckdb_settings()",
        "SELECT * FROM pg_catalog.pg_settings",
        "SELECT * FROM (WITH pg_settings AS (SELECT 1) SELECT 1), pg_settings",
        "SELECT current_setting('temp_directory')",
        "SELECT * FROM t, (DESCRIBE t)",
        "SELECT system.main.repeat('x', 5)",
        "",
    ],
)
def test_anything_but_a_query_of_loaded_tables_is_refused(engine, tmp_path, sql):
    (tmp_path / "secret.csv").write_text("password\nhunter2\n")
    with pytest.raises(QueryRefused):
        engine.query(sql.format(folder=tmp_path))
    assert engine.query("SELECT count(*), max(n) FROM t").rows == [(1000, 999)]
    assert [path.name for path in tmp_path.iterdir()] == ["secret.csv"]


def test_the_lock_holds_where_a_name_slips_past_the_check(engine, tmp_path):
    secret = tmp_path / "secret.csv"
    secret.write_text("password\nhunter2\n")
    with pytest.raises(QueryError, match="Permission"):
        engine.query(f'SELECT * FROM (WITH "{secret}" AS (SELECT 1) SELECT 1), "{secret}"')


def test_python_variables_are_out_of_reach(engine):
    private = duckdb.sql("SELECT 42").to_arrow_table()  # noqa: F841
    with pytest.raises(QueryError):
        engine.query("SELECT * FROM (WITH private AS (SELECT 1) SELECT 1), private")


@pytest.mark.parametrize(
    ("sql", "rows"),
    [
        ("SELECT 'a; DROP TABLE t' -- comment", [("a; DROP TABLE t",)]),
        ("WITH x AS (SELECT n FROM t WHERE n < 2) SELECT sum(n) FROM x;", [(1,)]),
        ("FROM main.T SELECT max(n)", [(999,)]),
        ("SELECT repeat('ab', 2), lpad('7', 3, '0'), range(2)", [("abab", "007", [0, 1])]),
        ("SELECT len(generate_series(DATE '2024-01-01', DATE '2024-12-31', INTERVAL 1 DAY))", [(366,)]),
    ],
)
def test_ordinary_queries_run(engine, sql, rows):
    assert engine.query(sql).rows == rows


@pytest.mark.parametrize("sql", [ENDLESS, "SELECT sum(a.n * b.n + c.n * d.n) FROM t a, t b, t c, t d"])
def test_a_long_query_is_stopped(sql):
    engine = make_engine(seconds=0.3)
    with pytest.raises(QueryStopped, match=r"0\.3 s"):
        engine.query(sql)
    assert engine.query("SELECT 1").rows == [(1,)]


def test_a_greedy_query_is_stopped():
    with pytest.raises(QueryStopped, match="memory"):
        make_engine(memory="30MB", disk="1MB").query("SELECT list(a.n + b.n + c.n) FROM t a, t b, t c")


@pytest.mark.parametrize("call", ["repeat('x', 2000000000)", "range(3000000000)", "rpad('', 2000000000, 'x')"])
def test_a_huge_value_is_never_built(engine, call):
    with pytest.raises(QueryError, match="at most"):
        engine.query(f"SELECT length({call})")


def test_rows_are_limited_without_computing_the_rest(engine):
    result = engine.query("SELECT * FROM t a, t b, t c, t d", max_rows=5)
    assert (len(result.rows), result.truncated) == (5, True)
    assert not engine.query("SELECT * FROM t", max_rows=1000).truncated


def test_ctrl_c_stops_a_query(engine):
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        engine.query(ENDLESS)
    assert engine.query("SELECT 1").rows == [(1,)]


def test_a_file_can_be_added_after_locking_and_sources_stay_unchanged(examples, tmp_path):
    parquet = tmp_path / "extra.parquet"
    duckdb.sql("SELECT 7 AS n").write_parquet(str(parquet))
    before = hashlib.sha256(parquet.read_bytes()).digest()
    db = tablellm.load(parquet)
    assert db.sql("SELECT n FROM extra").rows == [(7,)]
    db.add(examples / "customers.csv")
    assert db.sql("SELECT count(*), max(n) FROM customers, extra").rows == [(8, 7)]
    with pytest.raises(QueryRefused):
        db.sql(f"COPY (SELECT 1) TO '{parquet}'")
    assert hashlib.sha256(parquet.read_bytes()).digest() == before
