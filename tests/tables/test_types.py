from datetime import date, datetime, time
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tablellm.errors import InputError
from tablellm.tables.grid import Grid


def column(cells, name="x"):
    return Grid([name, "other"], [[cell, "row"] for cell in cells])


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1,234", "12", "-5"], "integer", [1234, 12, -5]),
        (["1.234,5", "2,25"], "decimal", ["1234.5", "2.25"]),
        (["1\u202f234,5", "7"], "decimal", ["1234.5", "7"]),
        (["1'234.50", "12,34,567"], "decimal", ["1234.5", "1234567"]),
        (["$1,200.10", "($3.05)", "-$2", "$ -"], "decimal", ["1200.1", "-3.05", "-2", "0"]),
        (["12,50 €", "3,00-"], "decimal", ["12.5", "-3"]),
        (["+13%", "−4%"], "integer", [13, -4]),
        (["5 m2", "17 m2"], "integer", [5, 17]),
        (["12.0", "3.0"], "integer", [12, 3]),
        (["1.25E+02", "3.5e-1"], "decimal", ["125", "0.35"]),
        (["１２", "n/a", "#DIV/0!", "..", "NA"], "integer", [12, None, None, None, None]),
    ],
)
def test_numbers(load, cells, kind, values):
    loaded = load(column(cells))
    assert (loaded.types[0], loaded.values(0)) == (kind, [value and Decimal(value) for value in values])


@pytest.mark.parametrize(
    "cells",
    [
        ["00410", "12000"],
        ["4111111111111111", "5500000000000004"],
        ["+14155550123", "+442071838750"],
        ["1E5", "2E7"],
        ["12A", "14B"],
        ["1.2.10", "1.3.11"],
        ["NA", "FR", "DE"],
        ["Yes", "No"],
        ["None", "Mild", "-"],
        [".NET", ".com", ".org", ".io"],
        ["2020-02-30", "2020-02-01"],
    ],
)
def test_text_stays_as_written(load, cells):
    assert load(column(cells)).values(0) == cells


def test_markers_and_stray_spellings_among_words(load):
    loaded = load(column(["Chair", "Desk", "NA", "chair", "Chair", "Desk", "Chair", "Desk"]))
    assert loaded.values(0)[2:4] == [None, "Chair"]
    assert '"chair" read as "Chair"' in loaded.table.columns[0].notes[0]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("31/01/2024", date(2024, 1, 31)),
        ("1/31/24", date(2024, 1, 31)),
        ("02.01.2024", date(2024, 1, 2)),
        ("31-JAN-55", date(1955, 1, 31)),
        ("Tuesday, Sept. 1st, 2020", date(2020, 9, 1)),
        ("5. März 2020", date(2020, 3, 5)),
        ("2020年1月5日", date(2020, 1, 5)),
        ("45322", date(2024, 1, 31)),
        ("20240131", date(2024, 1, 31)),
        ("01/31/2024 12:00:00 AM", date(2024, 1, 31)),
        ("1/31/2024 3:04 PM", datetime(2024, 1, 31, 15, 4)),
        ("2024-01-31T10:00:00+02:00", datetime(2024, 1, 31, 10)),
        ("13:08", time(13, 8)),
        ("TRUE", True),
    ],
)
def test_dates_times_and_booleans(load, cell, value):
    assert load(column([cell], "date")).values(0) == [value]


def test_an_ambiguous_column_is_doubted_until_an_option_or_another_column_settles_it(read):
    text = "day;amount\n03/02/2020;1.234\n05/04/2020;2.500\n"
    day, amount = read(text).table.columns
    assert "--month-first" in day.doubt
    assert "--decimal" in amount.doubt
    told = read(text, day_first=False, decimal=".")
    shown = read("day;amount;due;tax\n03/02/2020;1.234;03/25/2020;0.5\n")
    for loaded in (told, shown):
        assert loaded.rows[0][:2] == (date(2020, 3, 2), Decimal("1.234"))
        assert not any(each.doubt for each in loaded.table.columns)


def test_the_last_cell_counts_as_much_as_the_first(read):
    rows = ["01/02/2020;1,000;5;7;;1.5"] * 4000 + ["01/25/2020;2,5;007;NA;3;0.125"]
    loaded = read("a;b;c;d;e;f\n" + "\n".join(rows))
    assert loaded.rows[0] == (date(2020, 1, 2), 1, "5", 7, None, 1.5)
    assert loaded.rows[-1] == (date(2020, 1, 25), 2.5, "007", None, 3, 0.125)
    assert not any(each.doubt for each in loaded.table.columns)


def test_money_adds_exactly_and_multiplies_without_overflow(read):
    db = read("a,b\n0.10,98765432109.87\n0.20,98765432109.87\n").db
    assert db.sql("SELECT sum(a), max(b * b) > 0 FROM data").rows == [(Decimal("0.30"), True)]


@pytest.mark.parametrize(
    "cells",
    [
        ["$5", "€6"],
        ["5 kg", "300 g"],
        ["1,5", "2.5", "3.25"],
        ["13/01/2020", "01/13/2020"],
        ["12.5", "-999", "3", "-999"],
    ],
)
def test_values_that_cannot_be_compared_are_doubted(load, cells):
    assert load(column(cells)).table.columns[0].doubt


def test_types_and_markers_can_be_given(read):
    text = "zip,code,n\n12345,007,5\n23456,010,lost\n"
    loaded = read(text, types={"ZIP": "text", "code": "number"}, missing=["lost"])
    assert loaded.rows == [("12345", 7, 5), ("23456", 10, None)]
    with pytest.raises(InputError, match=r'"n" cannot be read as numbers.*"lost"'):
        read(text, types={"n": "number"})


@pytest.mark.parametrize(
    ("cells", "parts"),
    [
        (["3rd", "T-12th", "DNF"], {"x_number": [3, 12, None]}),
        (["12[a]", "1,300"], {"x_number": [12, 1300]}),
        (["$1.2 million", "$300K"], {"x_number": [1_200_000, 300_000]}),
        (["£5m", "£2bn"], {"x_number": [5e6, 2e9]}),
        (["W 21-7", "L 3–10 (OT)"], {"x_first": [21, 3], "x_second": [7, 10], "x_outcome": ["W", "L"]}),
        (["1:02.5", "59.1", "1:00:00"], {"x_seconds": [62.5, 59.1, 3600]}),
        (["1998-2001", "1999–00", "2005–present"], {"x_start": [1998, 1999, 2005], "x_end": [2001, 2000, None]}),
        (["Rome (ITA)", "Oslo (NOR)", "Bye"], {"x_name": ["Rome", "Oslo", "Bye"], "x_detail": ["ITA", "NOR", None]}),
        (["May 2009", "3 June 2010*"], {"x_date": [date(2009, 5, 1), date(2010, 6, 3)]}),
        (["7:30 pm", "11 a.m."], {"x_time": [time(19, 30), time(11)]}),
        (["6 ft 2 in", "5'11\""], {"x_inches": [74, 71]}),
        (["750-67-8428", "226-31-3081"], {}),
        (["12 Mill Lane", "3 Harbour Road"], {}),
    ],
)
def test_compound_cells_stay_as_written_and_have_parts(load, cells, parts):
    loaded = load(column(cells))
    found = {
        part.name: [value for (value,) in loaded.db.sql(f"SELECT {part.expression} FROM data").rows]
        for part in loaded.table.columns[0].parts
    }
    assert (loaded.values(0), found) == (cells, parts)


@settings(max_examples=20)
@given(
    amounts=st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=1, max_size=3),
    marks=st.sampled_from([",.", ".,", " ,", "'."]),
    shape=st.sampled_from(["{}", "${}", "{} €", "EUR {}"]),
)
def test_amounts_come_back_from_any_spelling(load, amounts, marks, shape):
    cells = [shape.format(f"{amount:,.2f}".translate(str.maketrans(",.", marks))) for amount in amounts]
    assert load(column(cells)).values(0) == amounts


@settings(max_examples=20)
@given(
    days=st.lists(st.dates(date(1950, 1, 1), date(2049, 12, 31)), max_size=4),
    spelling=st.sampled_from(["%d/%m/%Y", "%m/%d/%y", "%d.%m.%y", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y", "%a %d-%b-%y"]),
)
def test_dates_come_back_from_any_spelling(load, days, spelling):
    days = [*days, date(2024, 1, 31)]
    assert load(column([day.strftime(spelling) for day in days])).values(0) == days


@settings(max_examples=30)
@given(st.lists(st.text("0123456789 .,-–:/()$%eE'aMay\\", max_size=10), min_size=1, max_size=3))
def test_no_cell_is_lost_without_a_note_and_no_part_fails(load, cells):
    loaded = load(column(cells), keep_rows=True)
    first = loaded.table.columns[0]
    lost = [cell for cell, value in zip(cells, loaded.values(0), strict=True) if cell.strip() and value is None]
    assert not lost or "read as missing" in first.notes[0]
    for part in first.parts:
        assert len(loaded.db.sql(f"SELECT {part.expression} FROM data").rows) == len(cells)


def test_cells_that_an_export_protects_are_unwrapped(load):
    assert load(column(['="00410"', '="10001"'])).values(0) == ["00410", "10001"]


def test_hours_and_minutes_add_up_as_minutes(load):
    loaded = load(column(["1h 40m", "2h", "55m"], "runs"))
    assert loaded.db.sql(f"SELECT sum(runs) FROM {loaded.table.sql_name}").rows == [(275,)]
