"""A small shop, built straight on the engine so that these tests do not depend on how files are typed."""

from pathlib import Path

import pytest

from tablellm.engines.duckdb_engine import DuckDBEngine
from tablellm.tables.table import Column, ForeignKey, Part, Table

FIXTURES = Path(__file__).parent / "fixtures"
TYPES = {"VARCHAR": "text", "INTEGER": "integer", "BOOLEAN": "boolean", "DATE": "date", "TIMESTAMP": "timestamp"}
KEYS = {
    "orders": [ForeignKey(("customer_id",), "customers", ("id",)), ForeignKey(("product_id",), "products", ("id",))]
}
DETAILS = {
    "Place": {"parts": (Part("Place number", "integer", "TRY_CAST(regexp_extract(Place, '^\\d+') AS BIGINT)"),)},
    "Result": {
        "parts": (
            Part("Result for", "integer", "TRY_CAST(regexp_extract(Result, '(\\d+)-', 1) AS BIGINT)"),
            Part("Result outcome", "text", "left(Result, 1)"),
        )
    },
    "Unit Price ($)": {"unit": "$", "notes": ("Dollar signs were taken off.",)},
    "Sale Date": {"doubt": "Day and month could be swapped."},
}


@pytest.fixture(scope="session")
def shop():
    engine, tables = DuckDBEngine(), {}
    with engine.loading() as connection:
        connection.execute((FIXTURES / "shop.ddl").read_text(encoding="utf-8"))
        for (name,) in connection.execute("SHOW TABLES").fetchall():
            columns = [
                Column(column, "nested" if "STRUCT" in kind else TYPES.get(kind, "decimal"), **DETAILS.get(column, {}))
                for column, kind, *_ in connection.execute(f'DESCRIBE "{name}"').fetchall()
            ]
            [(count,)] = connection.execute(f'SELECT count(*) FROM "{name}"').fetchall()
            key = ("id",) if columns[0].name == "id" else ()
            tables[name] = Table(name, columns, count, engine, primary_key=key, foreign_keys=KEYS.get(name, []))
    tables["sales_totals"].derived_from = "sales"
    tables["sales"].notes.append("A totals row was set apart.")
    return tables


@pytest.fixture(scope="session")
def run(shop):
    return shop["sales"].engine.query
