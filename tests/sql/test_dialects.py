import sqlite3
from contextlib import closing
from datetime import date

import pytest

from tablellm.engines.base import quote_name
from tablellm.sql.dialects import to_sqlite
from tablellm.sql.repair import repair


def as_stored(rows):
    return [tuple(str(cell) if isinstance(cell, date | dict) else cell for cell in row) for row in rows]


@pytest.fixture(scope="module")
def sqlite(shop, run):
    with closing(sqlite3.connect(":memory:")) as connection:
        for table in shop.values():
            result = run(f"SELECT * FROM {table.sql_name}")
            connection.execute(f"CREATE TABLE {table.sql_name} ({', '.join(map(quote_name, result.columns))})")
            slots = ", ".join("?" * len(result.columns))
            connection.executemany(f"INSERT INTO {table.sql_name} VALUES ({slots})", as_stored(result.rows))
        yield connection


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT product,\n MAX(units) FROM sales -- the best",
        "SELECT ARG_MIN(product, unit_price) FROM sales",
        "SELECT region, ARG_MAX(product, unit_price) FROM sales GROUP BY region ORDER BY 1",
        "SELECT region, COUNT(*) FROM sales GROUP BY ALL ORDER BY 1",
        "SELECT name, SUM(quantity) / 4 FROM customers c JOIN orders ON c.id = customer_id GROUP BY c.id ORDER BY 1",
        "SELECT product FROM sales ORDER BY units LIMIT 1",
        "SELECT YEAR(sale_date), QUARTER(logged), EXTRACT(month FROM sale_date), strftime(logged, '%H') FROM sales",
        "SELECT date_diff('day', sale_date, DATE '2025-03-01'), julianday(logged) > 2460400 FROM sales",
        "SELECT COUNT(*) FROM sales WHERE logged BETWEEN '2024-03-01' AND '2024-03-31' AND product LIKE '%O%'",
        "SELECT SUM(amount), COUNT_IF(units > 2) FROM sales WHERE amount > 5",
        "SELECT left(product, 2), right(product, 2), contains(product, 'a'), 'two\nlines' FROM sales",
        "SELECT product FROM sales WHERE row_id = 0",
        "SELECT product FROM sales QUALIFY ROW_NUMBER() OVER (ORDER BY units DESC) = 1",
        "(SELECT title FROM products ORDER BY price LIMIT 1) UNION ALL (SELECT name FROM customers WHERE id = 2)",
    ],
)
def test_sqlite_gives_the_same_rows(sql, shop, run, sqlite):
    repaired = repair(sql, shop).sql
    translated = to_sqlite(repaired, shop)
    assert "\n" not in translated
    assert sqlite.execute(translated).fetchall() == as_stored(run(repaired).rows)


def test_names_survive_the_official_scorer(shop):
    assert "value" not in to_sqlite("SELECT value_points FROM t", shop)
