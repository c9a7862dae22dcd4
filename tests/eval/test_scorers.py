import datetime
import sqlite3
from contextlib import closing
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tablellm.errors import QueryError
from tablellm.eval.benchmarks.canonical import guess_canonical
from tablellm.eval.benchmarks.wikitq import as_items
from tablellm.eval.scorers.denotation import denotation_miss
from tablellm.eval.scorers.execution import execution_miss, result_miss, run_sqlite
from tablellm.eval.scorers.rows import rows_miss
from tablellm.eval.stats import difference_interval, mcnemar_p, wilson_interval


@pytest.mark.parametrize(
    ("predicted", "targets", "right"),
    [
        (["Malmo"], ["Malmö"], True),
        (['"Blue Moon"[3] (live)'], ["blue moon."], True),
        (["2–1"], ["2-1"], True),
        (["b", "a", "A"], ["a", "b"], True),
        (["12500"], ["12,500"], True),
        (["9.0"], ["9 days"], True),
        (["1999-05-02"], ["2 May 1999"], True),
        (["xx-05-02"], ["May 2"], True),
        (["1999-xx-xx"], ["1999"], True),
        (["12,500"], ["12500"], False),
        (["12_500"], ["12500"], False),
        (["1999-05-02"], ["May 2"], False),
        (["3.33"], ["3.333"], False),
        (["2.9999999"], ["3"], False),
        (["a", "b"], ["a"], False),
        (["a, b"], ["a", "b"], False),
        (["1"], ["yes"], False),
        (["[a]"], ["[b]"], False),
        ([], ["a"], False),
        (["a" + "[1]" * 60 + " b"], ["a"], False),  # must not backtrack without end
    ],
)
def test_denotation(predicted, targets, right):
    assert (denotation_miss(predicted, targets, [guess_canonical(target) for target in targets]) is None) == right


@given(st.lists(st.text(), min_size=1, max_size=4))
def test_any_targets_match_themselves(targets):
    assert denotation_miss(targets[::-1], targets, targets) is None


def test_cells_are_written_as_the_official_scorer_reads_them():
    cells = [Decimal("1200.00"), 0.1 * 3 * 10, 1e20, True, datetime.datetime(2001, 2, 3), "a\tb\nc", None, [1, 2]]
    items = [item for cell in cells for item in as_items(cell)]
    assert items == ["1200", "3", "1" + "0" * 20, "yes", "2001-02-03", "a b c", "1", "2"]


@pytest.fixture
def pets(tmp_path):
    path = tmp_path / "odd name?" / "pets.sqlite"
    path.parent.mkdir()
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            "CREATE TABLE pet (name, age); INSERT INTO pet VALUES ('Rex', 3), ('Tib', 3), ('distinct', 9)"
        )
    return path


@pytest.mark.parametrize(
    ("predicted", "gold", "cause"),
    [
        ("SELECT age, name FROM pet ORDER BY 1 DESC", "SELECT name, age FROM pet", None),
        ("SELECT age FROM pet ORDER BY 1 DESC", "SELECT age FROM pet ORDER BY age", "wrong value"),
        ("SELECT DISTINCT age FROM pet;", "SELECT age FROM pet", None),
        ("SELECT age FROM pet GROUP BY 1", "SELECT DISTINCT age FROM pet", "wrong number of rows"),
        ("SELECT age FROM pet WHERE name = 'distinct'", "SELECT 9", None),
        ("SELECT age FROM pet WHERE age > = 9", "SELECT 9.0", None),
        ("SELECT '9'", "SELECT 9", "wrong value"),
        ("SELECT 9, 9", "SELECT 9", "wrong number of columns"),
        ("SELECT * FROM pet WHERE 0", "SELECT age FROM pet WHERE 0", None),
        ("", "SELECT age FROM pet WHERE 0", "fails in SQLite"),
        ("SELECT 1", "SELECT nothing FROM pet", "the gold query fails"),
    ],
)
def test_execution(pets, predicted, gold, cause):
    assert execution_miss(predicted, gold, pets) == cause


def test_predicted_sql_can_only_read(pets):
    before, other = pets.read_bytes(), pets.parent / "other.db"
    for sql in ("DROP TABLE pet", f"ATTACH '{other}' AS o", f"VACUUM INTO '{other}'", "PRAGMA table_info(pet)"):
        with pytest.raises(QueryError):
            run_sqlite(pets, sql)
    assert list(pets.parent.iterdir()) == [pets]
    assert pets.read_bytes() == before


def test_endless_queries_stop(pets):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT {} FROM n"
    assert execution_miss(endless.format("i"), "SELECT 1", pets) == "wrong number of rows"
    with pytest.raises(QueryError, match="interrupted"):
        run_sqlite(pets, endless.format("max(i)"), seconds=0.05)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.sampled_from("ab")), min_size=1), st.randoms())
def test_rows_and_columns_may_come_in_any_order(rows, chance):
    order = chance.sample(range(3), 3)
    moved = [tuple(row[index] for index in order) for row in chance.sample(rows, len(rows))]
    spoiled = [(7, 7, 7), *moved[1:]]
    for miss in (result_miss, rows_miss):
        assert miss(moved, rows, ordered=False) is None
        assert miss(spoiled, rows, ordered=False) == "wrong value"


@pytest.mark.parametrize(
    ("rows", "wanted", "options", "cause"),
    [
        ([["x", 1, "LEEDS"]], [["Leeds"]], {}, None),
        ([["x", 1, 2, "Leeds"]], [["Leeds"]], {}, "wrong number of columns"),
        ([[Decimal("6.94")]], [[6.9403]], {}, None),
        ([[6.9]], [[6.9403]], {}, "wrong value"),
        ([[0.345]], [[34.5]], {"percent": True}, None),
        ([[0.345]], [[34.5]], {}, "wrong value"),
        ([["a", 0.1], ["b", 20]], [["a", 10], ["b", 20]], {"percent": True}, "wrong value"),
        ([[datetime.datetime(2020, 1, 2)]], [["2020-01-02"]], {}, None),
        ([[datetime.datetime(2020, 1, 2, 9)]], [["2020-01-02"]], {}, "wrong value"),
        ([[115]], [["115"]], {}, None),
        ([[115]], [["00115"]], {}, "wrong value"),
        ([[True]], [[1]], {}, "wrong value"),
        ([[None]], [[0]], {}, "wrong value"),
        ([["b"], ["a"]], [["a"], ["b"]], {"ordered": True}, "wrong order"),
        ([["a", 2], ["b", 1]], [["a", 1], ["b", 2]], {}, "wrong value"),
        ([[1, 2]], [[1, 1]], {}, "wrong value"),
        ([["a"], ["a"]], [["a"]], {}, "wrong number of rows"),
    ],
)
def test_own_questions(rows, wanted, options, cause):
    assert rows_miss(rows, wanted, **options) == cause


def test_statistics_match_values_worked_by_formula():
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson_interval(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    assert mcnemar_p(1, 7) == mcnemar_p(7, 1) == 18 / 256
    assert mcnemar_p(0, 0) == mcnemar_p(900, 900) == 1
    assert difference_interval(7, 1, 21) == pytest.approx((0.0134, 0.5084), abs=1e-4)
