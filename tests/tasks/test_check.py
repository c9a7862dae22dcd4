import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import ScriptedModel

import tablellm
from tablellm.tables.grid import Grid


def test_a_clean_table_has_no_flags(sales):
    assert tablellm.check(sales, model=ScriptedModel()).rows == []


@pytest.mark.parametrize(
    ("column", "value", "reason"),
    [
        ("region", "Furniture", "more like a value of category"),
        ("region", "Norht", 'nearly "North"'),
        ("quantity", "a few", "not a number"),
        ("revenue", "12.00", "revenue = quantity * unit_price"),
    ],
)
def test_a_bad_cell_is_flagged_with_its_reason(sales, column, value, reason):
    sales[7][column] = value
    [flag] = tablellm.check(sales, use_model=False).rows
    assert (flag.row, flag.column) == (8, column)
    assert reason in flag.reason


def test_a_cell_at_odds_with_its_row(sales):
    sales[7]["category"] = next(row["category"] for row in sales if row["category"] != sales[7]["category"])
    [flag] = tablellm.check(sales, use_model=False).rows
    assert (flag.row, flag.column) == (8, "category")
    assert "whose product is" in flag.reason


def test_a_lone_outlier_is_flagged_but_not_a_long_tail():
    assert [flag.value for flag in tablellm.check({"age": [*range(20, 60), 4500]}, use_model=False).rows] == [4500]
    assert tablellm.check({"income": [2**power for power in range(30)]}, use_model=False).rows == []


@pytest.mark.parametrize(("letter", "flagged"), [("B", [(8, "region", "model")]), ("A", [])])
def test_the_model_settles_a_faint_sign(sales, answering, monkeypatch, letter, flagged):
    monkeypatch.setattr("tablellm.tasks.check._CLEAR", 1e9)
    sales[7]["region"] = "Furniture"
    monkeypatch.setattr("tablellm.tasks.check._broken_dependencies", lambda *_: [])
    report = tablellm.check(sales, model=answering(lambda value: letter))
    assert [(flag.row, flag.column, flag.source) for flag in report.rows] == flagged


cells = st.sampled_from(
    ["", "0", "1", "-3", "2.5", "1e400", "NaN", "yes", "2024-01-05", "Ünï", "-", "=A1", "a b", "\u200b"]
)


@settings(max_examples=20)
@given(
    st.lists(st.lists(cells, min_size=3, max_size=3), min_size=1, max_size=12).filter(lambda rows: any(map(any, rows)))
)
def test_no_table_breaks_a_task(rows):
    db = tablellm.load(Grid(["a", "b", "c"], rows))
    [table] = (table for table in db.tables.values() if not table.derived_from)
    original = db.sql(f"SELECT * FROM {table.sql_name}").rows
    filled = tablellm.fill(db, use_model=False)
    assert all(
        old in (None, new)
        for was, now in zip(original, filled.rows, strict=True)
        for old, new in zip(was, now, strict=False)
    )
    assert all(1 <= flag.row <= table.row_count for flag in tablellm.check(db, use_model=False).rows)
    assert len(tablellm.annotate(db, use_model=False).rows) == len(table.columns)
    assert len(tablellm.match(db, db, "a", use_model=False).rows) == table.row_count
