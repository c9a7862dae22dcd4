import csv
import io
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

CLEAN = "city,sales,units\nGenève,1250.5,3\nKöln,80.25,4\nSão Paulo,9,5\n"
ROWS = [("Genève", Decimal("1250.5"), 3), ("Köln", Decimal("80.25"), 4), ("São Paulo", 9, 5)]
RESAVED = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes with padding": CLEAN.replace(",", " | "),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "sep line": "sep=^\r\n" + CLEAN.replace(",", "^"),
    "cp1252": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-le"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "separate accents": CLEAN.replace("ö", "o\u0308"),
    "title": "Sales, by city\n\n" + CLEAN,
    "comments": "# exported by hand, in May, at noon\n#\n" + CLEAN,
    "export details": "Report,Sales\nMade,2025-01-05\nUser,Ann\n" + CLEAN,
    "account details": "Account:,123\n\nFrom:,2025-01-01\nTo:,2025-02-01\n\n" + CLEAN,
    "margins": "\n,,,,\n" + "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "blank rows": CLEAN.replace("\nK", "\n\n,,\nK") + ",,\n",
    "units": CLEAN.replace("units\n", "units\n,€,pcs\n"),
    "header again": CLEAN.replace("\nK", "\ncity,sales,units\nK"),
    "footnotes": CLEAN + "\n1 Provisional.\nSource: our shop,2025\n",
    "total": CLEAN + "Total,1339.75,12\n",
    "unlabelled total": CLEAN + ",1339.75,12\n",
    "code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("way", RESAVED)
def test_a_file_reads_the_same_however_it_is_saved(read, way):
    loaded = read(RESAVED[way])
    assert (loaded.names, loaded.rows) == (["city", "sales", "units"], ROWS)


@pytest.mark.parametrize(
    ("text", "names", "count"),
    [
        ("a,A,,rowid\n1,2,3,4\n", ["a", "A_2", "column_3", "rowid_2"], 1),
        ("5.1,3,iris\n4.9,2,rose\n", ["column_1", "column_2", "column_3"], 2),
        ("Country,2019,2020\nA,1950,2010\nB,2000,1999\n", ["Country", "2019", "2020"], 2),
        (
            ",2019,,2020,\nArea,In,Out,In,Out\nN,1,2,3,4\n",
            ["Area", "2019 / In", "2019 / Out", "2020 / In", "2020 / Out"],
            1,
        ),
        ('"mpg" "cyl"\n"Big car" 21 6\n"Small car" 22.8 4\n', ["column_1", "mpg", "cyl"], 2),
        ("amount\n1,5\n2,25\n", ["amount"], 2),
        ("#,name\n1,Ann\n2,Bob\n", ["#", "name"], 2),
        ("name,age,city\nAnn,30,York\nBob,40\nCy\n", ["name", "age", "city"], 3),
        ("a,b\n", ["a", "b"], 0),
    ],
)
def test_headers(read, text, names, count):
    loaded = read(text)
    assert (loaded.names, loaded.table.row_count) == (names, count)


@pytest.mark.parametrize(
    "text",
    [
        "q1,q2,q3\nYes,No,No\nYes,Yes,Yes\nNo,Yes,No\nNo,No,No",
        "state,a,b\nOhio,(D),(D)\nIowa,1,2\nUtah,3,4\nMaine,5,6",
        "site,a,b\nPond,<0.5,<1\nLake,1,2\nWell,3,4\nBog,5,6",
        ",a,b,c\nAnn,1,2,3\nBob,5,7,9\nCy,2,2,2\nDi,8,1,4",
        "name,a,b\nAnn,1,2\nBob,5,7\nCy,2,2\n*Di,8,",
        "Year,10,20,30\n2001,5,6,7\n2002,5,6,8\n2003,1,2,9\n2004,4,4,4",
        "day,kind,minutes,seen\n2020-06-21,Ring,5,Asia\n2021-06-10,Ring,4,Arctic\n2022-10-25,Part,7,Europe\n2024-04-08,Total,4,",
    ],
)
def test_odd_rows_of_data_stay_data(read, text):
    assert read(text).table.row_count == 4


def test_guesses_about_layout_can_be_overridden(read):
    assert read("Ann,York\nBob,Hull\n", header_rows=0).table.row_count == 2
    assert read("x,y\na,b\n1,2\n", skip_rows=1).names == ["a", "b"]
    assert read("a:b\n1:2\n", separator=":").rows == [(1, 2)]
    assert read("name\nDvořák\n".encode("cp852"), encoding="cp852").rows == [("Dvořák",)]
    assert read(RESAVED["total"], keep_rows=True).table.row_count == 4


def test_a_stray_quote_swallows_no_rows(read):
    loaded = read('id,name,n\n1,"Bob,5\n2,12" pipe,6\n3,"two\nlines",7\n')
    assert loaded.rows == [(1, '"Bob', 5), (2, '12" pipe', 6), (3, "two\nlines", 7)]


def test_a_row_with_too_many_cells_is_kept_and_doubted(read):
    loaded = read("name,n\nBob,5\nAnn,1,200\nCy,7\n")
    assert loaded.rows[1] == ("Ann", 1, 200)
    assert '"Ann"' in loaded.table.columns[1].doubt


def test_tables_one_below_another(read):
    loaded = read("Sales\nRegion,Q1,Q2\nN,1,2\nS,3,4\n\nStaff\nName,Age\nAnn,30\nBob,40\n")
    assert [(table.caption, table.row_count) for table in loaded.tables] == [("Sales", 2), ("Staff", 2)]


@pytest.mark.parametrize(
    ("text", "totals"),
    [
        (
            "r,p,n\nE,Ann,100\nE,Bob,250\nE Total,,350\nW,Cy,70\nW Total,,70\nGrand Total,,420",
            ["E Total", "W Total", "Grand Total"],
        ),
        ("r,sex,n\nA,Total,301\nA,M,150\nA,F,151\nB,Total,77\nB,M,40\nB,F,37", ["A", "B"]),
        ("id,n\n1,5\n2,6\nSumme,11\nAverage,5.5", ["Summe", "Average"]),
        ("area,a,b\nLand,6543,9876\nX,1111,2222\nY,2222,3333\nZ,3210,4321", ["Land"]),
        ("film,year,gross\nAlien,1979,104\nHeat,1995,187\nTotal Recall,1990,261", []),
        ("firm,sales\nShell,380\nBP,240\nTotal,260", []),
        ("team,gold,silver\nA,6,3\nB,3,1\nC,2,1\nD,1,1", []),
    ],
)
def test_totals_are_set_apart_and_data_is_not(read, text, totals):
    loaded = read(text)
    side = [row[0] for table in loaded.tables[1:] for row in loaded.rows_of(table.name)]
    assert side == totals
    assert loaded.table.row_count + len(side) == text.count("\n")
    assert all(table.derived_from == "data" and table.name in loaded.table.notes[-1] for table in loaded.tables[1:])


def test_subtotals_deep_in_a_long_table(read):
    groups = ["".join(f"g{g},x,{n}\n" for n in range(400)) + f"g{g} total,,79800\n" for g in range(3)]
    loaded = read("group,item,n\n" + "".join(groups))
    assert (sum(loaded.values(2)), len(loaded.rows_of("data_totals"))) == (3 * 79800, 3)
    assert loaded.db.sql("SELECT n FROM data WHERE rowid = 400").rows == [(0,)]


@settings(max_examples=25)
@given(
    names=st.lists(st.from_regex(r'x[a-c ,;|\t"\n]{0,6}y', fullmatch=True), min_size=2, max_size=5),
    separator=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_csv_writer_wrote_comes_back(load, names, separator, quoting):
    rows = [(number, name, 7) for number, name in enumerate(names)]
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, quoting=quoting).writerows([("id", "name", "size"), *rows])
    assert load(io.StringIO(stream.getvalue())).rows == rows


def test_a_statements_closing_line_is_set_apart(read):
    lines = [
        "Date,Item,Out,In",
        "2025-03-01,Pay,,900",
        "2025-03-02,Rent,700,",
        "2025-03-04,Tea,5.5,",
        "2025-03-09,Bus,3,",
    ]
    loaded = read("\n".join([*lines, ",Closing balance,708.5,900"]))
    assert loaded.values(1) == ["Pay", "Rent", "Tea", "Bus"]
