"""A query means on a server what it means on DuckDB."""

import pytest
from scripted import ScriptedModel

import tablellm
from tablellm.errors import QueryError, QueryRefused, QueryStopped

QUERIES = r"""
SELECT * FROM customers ORDER BY id
FROM ORDERS ORDER BY shipping DESC, id
SELECT "full name", CITY FROM customers ORDER BY city, "Full Name" DESC
SELECT DISTINCT item FROM lines ORDER BY item
SELECT min(item), max(item), count(*), count(DISTINCT item), sum(quantity), avg(quantity), sum(item > 'a') FROM lines
SELECT item, sum(quantity) AS n FROM lines GROUP BY ALL HAVING n > 2 ORDER BY 1
SELECT upper(item) AS big, count(*) FROM lines WHERE big <> 'GLUE' GROUP BY big ORDER BY big
SELECT quantity / 2, quantity // 2, -quantity // 2, quantity % 2, quantity * quantity, 2 ** 3 FROM lines ORDER BY 1
SELECT round(kilos, 1), round(kilos), kilos::INT, ceil(kilos), trunc(kilos), greatest(kilos, 1) FROM lines ORDER BY kilos
SELECT sum(shipping), avg(shipping), round(100.0 * count(shipping) / count(*), 2), sum(shipping) / 3 FROM orders
SELECT median(quantity), quantile_cont(kilos, 0.25), stddev(kilos), mode(order_id), count_if(kilos > 1) FROM lines
SELECT arg_max(item, kilos), min_by(item, quantity), first(item ORDER BY quantity DESC) FROM lines
SELECT count(*) FILTER (WHERE vip), sum(vip), avg(vip::INT), bool_or(vip), string_agg(city, '|' ORDER BY id) FROM customers
SELECT year(placed), month(placed), quarter(placed), week(placed), dayofweek(placed), isodow(placed) FROM orders ORDER BY id
SELECT dayname(placed), monthname(placed), hour(paid_at), extract(dow FROM placed), date_part('day', placed) FROM orders ORDER BY id
SELECT strftime(placed, '%Y-%m') AS m, strftime(min(paid_at), '%-d %B, at %H:%M'), count(*) FROM orders GROUP BY 1 ORDER BY 1
SELECT date_trunc('month', placed), date(paid_at), last_day(placed), epoch(paid_at) FROM orders ORDER BY id
SELECT placed + INTERVAL 1 MONTH, placed - INTERVAL '2 weeks', placed + 3, placed - DATE '2024-01-01' FROM orders ORDER BY id
SELECT date_diff('day', placed, paid_at), date_diff('month', placed, paid_at), datediff('year', placed, paid_at), date_diff('hour', placed, paid_at) FROM orders ORDER BY id
SELECT id FROM orders WHERE placed BETWEEN '2024-06-01' AND '2025-03-03' AND placed < current_date ORDER BY id
SELECT id, placed - lag(placed) OVER (ORDER BY id), sum(shipping) OVER (ORDER BY id ROWS 1 PRECEDING) FROM orders ORDER BY id
SELECT id FROM customers WHERE "Full Name" ILIKE 'émile%' OR "Full Name" LIKE '%\ $%' OR "Full Name" = 'bo O''Neil' ORDER BY id
SELECT '${env:HOME}', '%s {0}', id FROM customers WHERE contains("Full Name", '${env:HOME}') AND city IS NULL
SELECT left(item, 2), right(item, -1), substr(item, -2), substring(item, 2, 2), instr(item, 'a'), item || quantity, concat(item, NULL), trim(item), length(item) FROM lines ORDER BY quantity
SELECT try_cast(code AS DOUBLE), try_cast(code AS INT), try_cast(code AS DATE), split_part("Full Name", ' ', 2), coalesce(city, '?') FROM customers ORDER BY id
SELECT c.id, o.id, CASE WHEN shipping > 5 THEN 'dear' ELSE 'cheap' END FROM customers c LEFT JOIN orders o ON o.customer_id = c.id ORDER BY c.id, o.id
SELECT item, quantity FROM lines QUALIFY row_number() OVER (PARTITION BY item ORDER BY quantity DESC) = 1 ORDER BY item
WITH big AS (SELECT * EXCLUDE (kilos) FROM lines WHERE quantity > 2) SELECT max(n) FROM (SELECT count(*) n FROM big GROUP BY item)
WITH orders AS (SELECT id FROM orders WHERE id > 2) SELECT count(*) FROM orders
SELECT city FROM customers WHERE id < 3 UNION SELECT item FROM lines ORDER BY 1 LIMIT 3 OFFSET 1
SELECT id FROM customers c WHERE NOT EXISTS (SELECT 1 FROM orders WHERE customer_id = c.id) OR id IN (SELECT 1) ORDER BY id
SELECT city, count(*) FROM customers GROUP BY ROLLUP (city) ORDER BY 2, 1
SELECT id, count(*) FROM orders JOIN customers USING (id) WHERE city IS DISTINCT FROM 'Oslo' GROUP BY id ORDER BY ALL
""".strip().splitlines()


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


def test_a_slow_query_is_stopped_and_the_next_one_runs(remote):
    joined = ", ".join(f"lines t{number}" for number in range(16))
    total = " + ".join(f"t{number}.quantity::BIGINT" for number in range(16))
    with pytest.raises(QueryStopped, match="after 1 s"):
        remote.engine.query(f"SELECT sum({total}) FROM {joined}", seconds=1)
    assert remote.sql("SELECT count(*) FROM orders").rows == [(4,)]


def test_files_do_not_mix_with_a_server(remote, examples):
    with pytest.raises(tablellm.TableLLMError, match="one place"):
        remote.add(examples / "sales.csv")
