import csv
import datetime
import zipfile
from decimal import Decimal
from xml.etree import ElementTree

import pyarrow.parquet
import pytest
from markdown_it import MarkdownIt
from python_calamine import CalamineWorkbook

from tablellm.answer import Answer
from tablellm.cli.draw import print_chart
from tablellm.cli.main import main
from tablellm.cli.render import print_rows
from tablellm.errors import InputError

DAY = datetime.date(2024, 1, 5)
ODD = ["=1+1", "@SUM(A1)", "-2+3", "a|b\nc", "<script>x</script>", "\x1b[31mred", "$5 to $9^", "_Zoë"]


def answer(columns, rows):
    return Answer("Question?", "answered", columns, rows)


@pytest.fixture
def odd():
    return answer(["=name", "n"], [(text, -index) for index, text in enumerate(ODD)])


def test_csv_defuses_formulas_but_not_numbers(odd, tmp_path):
    with odd.export(tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.reader(file))
    assert rows[:5] == [["'=name", "n"], ["'=1+1", "0"], ["'@SUM(A1)", "-1"], ["'-2+3", "-2"], ["a|b\nc", "-3"]]


def test_xlsx_keeps_types_and_holds_no_formula(tmp_path):
    path = answer(list("abcde"), [("=1+1", Decimal("1.50"), DAY, 4111111111111111, True)]).export(tmp_path / "a.xlsx")
    assert CalamineWorkbook.from_path(path).get_sheet_by_index(0).to_python()[1] == [
        "=1+1",
        1.5,
        DAY,
        "4111111111111111",
        True,
    ]
    assert b"<f>" not in zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml")
    with pytest.raises(InputError, match="32,767"):
        answer(["a"], [("x" * 40_000,)]).export(tmp_path / "b.xlsx")


def test_parquet_keeps_types_and_repeated_names(tmp_path):
    path = answer(["a", "a", "b"], [(DAY, Decimal("1.50"), 2**70)]).export(tmp_path / "a.parquet")
    assert pyarrow.parquet.read_table(path).to_pylist() == [{"a": DAY, "a_2": Decimal("1.50"), "b": str(2**70)}]


def test_markdown_cells_stay_in_their_places(odd, tmp_path):
    page = MarkdownIt("commonmark").enable("table").render(odd.export(tmp_path / "a.md").read_text())
    assert page.count("<td") == 2 * len(ODD)
    assert "a|b<br>c" in page
    assert "<script>" not in page
    assert "\x1b" not in page


def test_ask_output_is_whole_and_replaces_nothing_unasked(sales, serve, capsys):
    server = serve("SELECT product FROM sales")
    command = [
        "ask",
        str(sales),
        "List products",
        "--model",
        "openai:fake",
        "--base-url",
        server.url,
        "--max-rows",
        "2",
    ]
    out = sales.with_name("out.csv")
    out.write_text("kept")
    assert main([*command, "--output", "out.csv"]) == 1
    assert main([*command, "--output", "out.txt"]) == 1
    assert main([*command, "--output", "sales.csv", "--force"]) == 1
    assert "already exists" in (messages := capsys.readouterr().err)
    assert "is an input" in messages
    assert not server.bodies
    assert main([*command, "--output", "out.csv", "--force"]) == 0
    assert out.read_text().split() == ["product", "Desk", "Lamp", "Desk", "Pen", "Lamp", "Pen", "Desk"]


@pytest.mark.parametrize(
    ("columns", "rows", "kind", "series"),
    [
        (["k", "v"], [("a", 1), (None, -2)], "bar", {"v": [1, -2]}),
        (["v", "month"], [(3, "2024-03"), (1, "2024-01"), (2, "2024-02")], "line", {"v": [1, 2, 3]}),
        (["year", "v"], [(2022, 1), (2023, None), (2024, 1)], "line", {"v": [1, None, 1]}),
        (["k", "g", "v"], [("a", "x", 1), ("a", "y", 2), ("b", "y", 3)], "bar", {"x": [1, None], "y": [2, 3]}),
        (["year", "month", "per_month"], [(2024, 12, 1), (2025, 2, 3), (2025, 1, 2)], "line", {"per_month": [1, 2, 3]}),
        (["x", "y"], [(2.5, 1), (1.5, 4)], "scatter", {"y": [4, 1]}),
        (["low", "high"], [(1, 9)], "bar", {"value": [1, 9]}),
        (["k"], [("a",), ("b",), ("b",)], "bar", {"rows": [2, 1]}),
        (["v"], [(0,), (0,), (12,), (float("inf"),)], "histogram", {"rows": [2, *[0] * 10, 1]}),
    ],
)
def test_the_shape_picks_the_chart(columns, rows, kind, series, capsys):
    chart = answer(columns, rows).plot()
    assert (chart.kind, chart.series) == (kind, series)
    print_chart(chart)
    assert len(capsys.readouterr().out.splitlines()) > 2
    assert chart.figure().axes[0].has_data()


def test_a_chart_says_what_it_leaves_out():
    assert "30 of 100" in answer(["k", "v"], [(f"k{n}", n) for n in range(100)]).plot().notes[0]
    with pytest.raises(InputError, match="more than one value"):
        answer(["v"], [(1,)]).plot()


def test_labels_stay_text_in_every_format(odd, tmp_path, capsys):
    chart = odd.plot()
    assert chart.save(tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "$5 to $9^" in ElementTree.parse(chart.save(tmp_path / "a.svg")).getroot().itertext()
    assert "<script>" not in chart.save(tmp_path / "a.html").read_text() + odd._repr_html_()
    print_chart(chart)
    assert "\x1b" not in capsys.readouterr().out


def test_a_narrow_terminal_keeps_the_columns_that_the_query_names(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "40")
    print_rows([*"abcd", "last"], [(DAY, DAY, DAY, DAY, 123456)], sql="SELECT SUM(last) FROM t")
    out = capsys.readouterr().out
    assert (out.count("2024-01-05"), "123456" in out, "2 more columns" in out) == (2, True, True)
