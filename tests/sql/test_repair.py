"""A case in fixtures/*.cases is a query, then `=> rows` or `error: text`, then any `note:`, `doubt:` or `columns:`."""

import ast
import re
from contextlib import suppress
from datetime import date
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tablellm.errors import QueryError
from tablellm.sql.describe import data_notes, evidence_query, used_columns
from tablellm.sql.dialects import to_sqlite
from tablellm.sql.reading import read_aloud
from tablellm.sql.repair import expand, repair
from tablellm.sql.rules import values

FIXTURES = Path(__file__).parent / "fixtures"
VALID = (FIXTURES / "valid.sql").read_text(encoding="utf-8").splitlines()


def read_cases():
    for path in sorted(FIXTURES.glob("*.cases")):
        for block in path.read_text(encoding="utf-8").strip().split("\n\n"):
            sql, *lines = (line for line in block.splitlines() if not line.startswith("--"))
            yield sql, dict(re.split(":? ", line, maxsplit=1) for line in lines)


CASES = list(read_cases())


def plain(cell):
    return str(cell) if isinstance(cell, date) else float(cell) if isinstance(cell, Decimal) else cell


@pytest.mark.parametrize(("sql", "expected"), CASES, ids=[sql[:70] for sql, _ in CASES])
def test_case(sql, expected, shop, run):
    repaired = repair(sql, shop)
    if "error" in expected:
        with pytest.raises(QueryError, match=expected["error"]):
            run(repaired.sql)
        return
    result = run(repaired.sql)
    assert [tuple(map(plain, row)) for row in result.rows] == ast.literal_eval(expected["=>"])
    told = expected.get("note") or expected.get("doubt")
    assert any(told in note for note in repaired.notes) if told else not repaired.notes
    assert bool(repaired.doubts) == ("doubt" in expected)
    if "columns" in expected:
        assert ", ".join(result.columns) == expected["columns"]
    assert run(repair(repaired.sql, shop).sql).rows == result.rows


@pytest.mark.parametrize("sql", VALID)
def test_a_valid_query_keeps_its_meaning(sql, shop, run):
    repaired = repair(sql, shop)
    assert run(repaired.sql).rows == run(sql).rows
    assert not repaired.notes
    assert expand(sql, shop) == sql


def test_any_name_means_the_only_table(shop, run):
    tables = {"sales": shop["sales"], "totals": shop["sales_totals"]}
    assert run(repair("SELECT COUNT(*) FROM df", tables).sql).rows == [(5,)]
    repaired = repair("SELECT MAX(purchases.units) FROM purchases", tables)
    assert run(repaired.sql).rows == [(7,)]
    assert repaired.notes == ("There is no table purchases, so sales was read.",)


def test_rows_of_something_else_are_not_counted_in_the_only_table(shop):
    assert "sales" not in repair("SELECT COUNT(*) FROM suppliers", {"sales": shop["sales"]}).sql


def test_a_large_table_is_searched_without_fetching_its_values(shop, run, monkeypatch):
    monkeypatch.setattr(values, "SMALL_TABLE", 1)
    sql = "SELECT COUNT(*) FROM sales WHERE product IN ('Lamp', 'CREME BRULEE', 'Notebok', 'Model 301')"
    repaired = repair(sql, shop)
    assert run(repaired.sql).rows == [(3,)]
    assert len(repaired.notes) == 2


def test_model_calls_pass_through(shop):
    sql = repair("SELECT llm_map('north', unit_price) FROM sales", shop).sql
    assert sql.lower() == """select llm_map('north', "unit price ($)") from sales"""


def test_expand_handles_parts_and_nothing_else(shop, run):
    sql = """SELECT Team, "Result for" FROM "Race Results" WHERE Team LIKE '%s' AND Team <> 'cats' ORDER BY Result"""
    assert run(expand(sql, shop)).rows == [("Owls", 7), ("Cats", 9), ("Bees", 21), ("Elks", 100)]
    for untouched in ('select  Place from "Race Results" -- as typed', "SELEC nonsense", "DROP TABLE sales"):
        assert expand(untouched, shop) == untouched


@pytest.mark.parametrize("sql", [" ", "SELECT " + " + ".join(["units"] * 3000) + " FROM sales WHERE code > 1"])
def test_hopeless_queries_fail_as_query_errors(sql, shop, run):
    with pytest.raises(QueryError):
        run(repair(sql, shop).sql)


TOKENS = [re.findall(r"""'[^']*'|"[^"]*"|\w+|[^\w\s]+?""", sql) for sql in VALID + [sql for sql, _ in CASES]]


@settings(max_examples=200)
@given(st.sampled_from(TOKENS), st.sampled_from(TOKENS), st.data())
def test_spliced_queries_raise_nothing_but_query_errors(shop, first, second, data):
    start, source = data.draw(st.integers(0, len(first))), data.draw(st.integers(0, len(second)))
    cut, added = data.draw(st.integers(0, 3)), data.draw(st.integers(0, 3))
    sql = " ".join(first[:start] + second[source : source + added] + first[start + cut :])
    with suppress(QueryError):
        assert repair(sql, shop).sql
    assert "\n" not in to_sqlite(expand(sql, shop), shop)
    assert all(shop[table].column(column) for table, column in used_columns(sql, shop))
    for text in (*data_notes(sql, shop)[0], evidence_query(sql), read_aloud(sql)):
        assert text is None or text.strip()
