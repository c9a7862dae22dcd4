import bz2
import gzip
import io
import json
import lzma
import sqlite3
import zipfile
from contextlib import closing
from datetime import date, datetime
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tablellm.database import Database
from tablellm.errors import InputError, SettingsError
from tablellm.tables.table import ForeignKey

CSV = b"name,n\nAnn,1\nBob,2\n"
ROWS = [("Ann", 1), ("Bob", 2)]
COLUMNS = {"name": ["Ann", "Bob"], "n": [1, 2]}
RECORDS = [{"name": "Ann", "n": 1}, {"name": "Bob", "n": 2}]


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def ods(sheets):
    def cell(value):
        typed = '"string"' if isinstance(value, str) else f'"float" office:value="{value}"'
        return f"<table:table-cell office:value-type={typed}><text:p>{value}</text:p></table:table-cell>"

    def sheet(name, rows):
        lines = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
        return f'<table:table table:name="{name}">{lines}</table:table>'

    body = "".join(sheet(*each) for each in sheets.items())
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    return zipped(
        {"mimetype": kind, "META-INF/manifest.xml": "<manifest/>", "content.xml": f"<office:body>{body}</office:body>"}
    )


FILES = {
    "a.csv.gz": gzip.compress(CSV),
    "a.csv.bz2": bz2.compress(CSV),
    "a.csv.xz": lzma.compress(CSV),
    "a.csv.zst": pa.compress(CSV, "zstd", asbytes=True),
    "a.zip": zipped({"../../a.csv": CSV, "readme.txt": "Hello", "__MACOSX/._a.csv": "x"}),
    "a[1].csv": CSV,
    "a.ods": ods({"Sheet1": [("name", "n"), *ROWS], "Empty": []}),
    "a.md": "Text.\n\n| name | n |\n|---|--:|\n| **Ann** | 1 |\n| [Bob](x) | 2 |\n",
    "html.xls": "<html><table><tr><th>name<th>n<tr><td><span style='display:none'>z</span>Ann<td>1"
    "<tr><td>Bob<td>2</table>",
    "records.json": json.dumps(RECORDS),
    "lines.jsonl": "\n".join(map(json.dumps, RECORDS)),
    "wrapped.txt": json.dumps({"page": 1, "result": {"people": RECORDS}}),
    "paged.json": json.dumps([{"page": 1}, RECORDS]),
    "columns.json": json.dumps(COLUMNS),
    "pandas.json": pd.DataFrame(COLUMNS).to_json(),
    "split.json": pd.DataFrame(COLUMNS).to_json(orient="split"),
    "arrays.json": json.dumps([["name", "n"], *ROWS]),
}


@pytest.mark.parametrize("name", FILES)
def test_files(read, name):
    loaded = read(FILES[name], name)
    assert (len(loaded.tables), loaded.names, loaded.rows) == (1, ["name", "n"], ROWS)


@pytest.mark.parametrize("make", [dict, pd.DataFrame, pl.DataFrame, pl.LazyFrame, pa.table, lambda _: RECORDS])
def test_objects(load, make):
    assert load(make(COLUMNS)).rows == ROWS


def test_an_untidy_pandas_frame(load):
    moments = pd.to_datetime(["2025-01-01 23:00", None]).tz_localize("Asia/Tokyo")
    cells = {"mixed": [1, "n/a"], 7: [0.5, float("nan")], "at": moments, "price": ["$1,200", "$5"]}
    frame = pd.DataFrame(cells, index=pd.Index(["a", "b"], name="key")).astype({"price": "category"})
    loaded = load(frame)
    assert loaded.names == ["key", "mixed", "7", "at", "price"]
    assert loaded.rows == [("a", 1, 0.5, datetime(2025, 1, 1, 23), 1200), ("b", None, None, None, 5)]


def test_merged_cells(read):
    head = "<tr><th rowspan=2>City<th colspan=2>People<tr><th>2019<th>2020"
    loaded = read(f"<table><caption>Census</caption>{head}<tr><td rowspan=2>Rome<td rowspan=2>5<td>2<tr><td>4</table>")
    assert (loaded.table.caption, loaded.names) == ("Census", ["City", "People / 2019", "People / 2020"])
    assert loaded.rows == [("Rome", 5, 2), ("Rome", None, 4)]


def test_sheets_of_one_shape_are_also_one_table(read):
    header = ("day", "n")
    sheets = {"Jan": [header, ("03/01/2025", 1)], "Feb": [header, ("25/02/2025", 2)], "Total": [header, ("Both", 3)]}
    loaded = read(ods(sheets), "Sales 25.ods")
    assert {t.name: t.derived_from for t in loaded.tables} == {
        "sales_25": None,
        "jan": "sales_25",
        "feb": "sales_25",
        "total": None,
    }
    assert loaded.rows == [(date(2025, 1, 3), 1, "Jan"), (date(2025, 2, 25), 2, "Feb")]
    assert loaded.rows_of("feb") == [(date(2025, 2, 25), 2)]
    assert read(ods(sheets), "a.ods", sheet="feb").values(1) == [2]


def test_nested_lists_become_linked_tables(load, examples):
    loaded = load(examples / "orders.json")
    assert loaded.tables[1].foreign_keys == [ForeignKey(("parent_key",), "orders", ("row_key",))]
    query = (
        "SELECT customer_city, sum(quantity * price) FROM orders JOIN orders_items ON row_key = parent_key GROUP BY 1"
    )
    assert sorted(loaded.db.sql(query).rows) == [("Leeds", Decimal("30.4")), ("York", Decimal("42.6"))]


def test_folders_globs_and_clashing_names(tmp_path):
    for name in ("old/sales_1.csv", "old/sales_2.csv", "new/sales_1.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(CSV)
    db = Database()
    assert db.add(str(tmp_path / "old" / "*.csv"))[0].row_count == 4
    assert db.sql("SELECT DISTINCT file FROM sales ORDER BY 1").rows == [("sales_1",), ("sales_2",)]
    db.add(tmp_path / "new")
    assert list(db.tables) == ["sales", "sales_1", "sales_2", "new_sales_1"]


@pytest.mark.parametrize("name", ["a.parquet", "a [1].parquet"])
def test_parquet_stays_readable_when_more_is_loaded(tmp_path, name):
    pq.write_table(pa.table(COLUMNS), tmp_path / name)
    db = Database()
    db.add(tmp_path / name, "a")
    assert db.sql("FROM a").rows == ROWS
    db.add(RECORDS, "b")
    assert db.sql("FROM a UNION ALL FROM b").rows == ROWS * 2


def test_a_partitioned_parquet_folder_is_one_table(load, tmp_path):
    pq.write_to_dataset(pa.table(COLUMNS), tmp_path / "people", partition_cols=["n"])
    loaded = load(tmp_path / "people")
    assert (loaded.table.name, sorted(loaded.rows), loaded.table.ordered) == ("people", ROWS, False)


SCHEMA = """CREATE TABLE Shop (id INTEGER PRIMARY KEY, name TEXT); INSERT INTO Shop VALUES (1, ' 007'), (2, 'Total');
    CREATE TABLE sale (shop INTEGER REFERENCES Shop, price DOUBLE); INSERT INTO sale VALUES (1, 2.5);"""


@pytest.mark.parametrize("kind", ["sqlite", "duckdb"])
def test_databases_keep_keys_and_values_and_are_not_touched(load, tmp_path, kind):
    path = tmp_path / "shop.db"
    with closing(sqlite3.connect(path) if kind == "sqlite" else duckdb.connect(path)) as connection:
        (connection.executescript if kind == "sqlite" else connection.execute)(SCHEMA)
    before = path.read_bytes()
    loaded = load(path)
    assert (loaded.rows, loaded.table.primary_key) == ([(1, " 007"), (2, "Total")], ("id",))
    assert loaded.tables[1].foreign_keys == [ForeignKey(("shop",), "Shop", ("id",))]
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_loose_sqlite_values_and_rows_still_in_the_log(load, tmp_path):
    with closing(sqlite3.connect(tmp_path / "live.sqlite")) as connection:
        connection.executescript(
            "PRAGMA journal_mode = wal; CREATE TABLE t (n INT, mixed INT, bad TEXT);"
            "INSERT INTO t VALUES (1, 2, CAST(x'41ff' AS TEXT)), ('', 'two', NULL);"
        )
        assert load(tmp_path / "live.sqlite").rows == [(1, "2", "A\ufffd"), (None, "two", None)]


BAD = {
    "empty.csv": (b"", "empty"),
    "blank.csv": (b" \n,,\n", "empty"),
    "noise.csv": (bytes(range(256)) * 20, "binary"),
    "scan.csv": (b"%PDF-1.7", "PDF"),
    "cut.csv.gz": (gzip.compress(CSV)[:-9], "damaged"),
    "cut.xlsx": (ods({})[:60], "damaged"),
    "cut.sqlite": (b"SQLite format 3\0" + b"x" * 200, "damaged"),
    "cut.parquet": (b"PAR1" + b"x" * 20, "cut.parquet"),
    "cut.json": (b'[{"a": 1},', "not valid JSON"),
    "deep.json": (b"[" * 100_000, "nested too deeply"),
    "page.html": (b"<html><p>Hello", "no table"),
    "wide.csv": (b"a," * 6000, "limit is 5,000"),
    "long.csv": (b"a,b\n1," + b"x" * 1_000_001, "limit of 1,000,000"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(read, name):
    content, cause = BAD[name]
    with pytest.raises(InputError, match=cause) as refusal:
        read(content, name)
    assert name in str(refusal.value)


def test_a_file_that_unpacks_without_end_is_refused(read, monkeypatch):
    monkeypatch.setattr("tablellm.tables.readers.files._FREELY_UNPACKED_BYTES", 10**6)
    for content in (gzip.compress(b"0" * 10**7), zipped({"a.csv": b"0" * 10**7})):
        with pytest.raises(InputError, match="unpacks to more than"):
            read(content)


def test_a_failed_load_changes_nothing(tmp_path):
    (tmp_path / "a.csv").write_text("n,m\n1,2\n")
    (tmp_path / "b.csv").write_text("n,k\nmany,2\n")
    db = Database()
    db.add(RECORDS, "kept")
    for source in (tmp_path, tmp_path / "absent.csv", "https://example.org/a.csv", 5, {"a": [1], "b": []}):
        with pytest.raises(InputError):
            db.add(source, types={"n": "number"})
    with pytest.raises(SettingsError, match="seperator"):
        db.add(tmp_path, seperator=";")
    assert (list(db.tables), db.sql("FROM kept").rows) == (["kept"], ROWS)
    assert db.add(tmp_path / "a.csv")[0].name == "a"
