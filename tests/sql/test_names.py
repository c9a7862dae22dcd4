from hypothesis import given
from hypothesis import strategies as st

from tablellm.engines.base import quote_name
from tablellm.engines.duckdb_engine import DuckDBEngine
from tablellm.sql.names import RESERVED, column_aliases, plain_names
from tablellm.sql.repair import repair
from tablellm.tables.table import Column, Table


def test_aliases_are_plain():
    aliases = {
        "Unit Price ($)": "unit_price",
        "Growth %": "growth_pct",
        "Order": "order_",
        "2024": "col_2024",
        "CustomerID": "customer_id",
        "Größe à l'écran": "grosse_a_lecran",
        "销售 额": "销售_额",
        "मूल्य": "मूल्य",
        "?": "col",
    }
    assert plain_names(list(aliases)) == aliases


def test_an_alias_never_spells_another_name():
    assert plain_names(["a b", "A_B", "a-b"]) == {"a b": "a_b_2", "A_B": "a_b", "a-b": "a_b_3"}


def test_duckdbs_reserved_words_are_known():
    with DuckDBEngine().loading() as connection:
        query = "SELECT keyword_name FROM duckdb_keywords() WHERE keyword_category IN ('reserved', 'type_function')"
        assert {word for (word,) in connection.execute(query).fetchall()} <= RESERVED


HEADERS = st.text("aAbé2 _%.\"'-城И", min_size=1, max_size=5) | st.sampled_from([*sorted(RESERVED), "count", "date"])


@given(st.lists(HEADERS, min_size=1, max_size=8, unique_by=str.lower))
def test_every_alias_leads_back_to_its_column(names):
    engine = DuckDBEngine()
    with engine.loading() as connection:
        cells = ", ".join(f"{number} AS {quote_name(name)}" for number, name in enumerate(names))
        connection.execute(f"CREATE TABLE t AS SELECT {cells}")
    table = Table("t", [Column(name, "integer") for name in names], 1, engine)
    result = engine.query(repair(f"SELECT {', '.join(column_aliases(table).values())} FROM t", {"t": table}).sql)
    assert (result.columns, result.rows) == (names, [tuple(range(len(names)))])
