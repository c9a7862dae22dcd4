"""Files as their publishers saved them, against their known readings."""

import json

import pytest

from tablellm.engines.base import quote_name


def check_column(db, table, check):
    column = table.columns[check["column_index"]]
    values = [v for (v,) in db.sql(f"SELECT {quote_name(column.name)} FROM {table.sql_name}").rows if v is not None]
    assert (column.type, len(values), column.doubt) == (check["type"], check["non_null"], None), column.name
    if "sum" in check:
        assert float(sum(values)) == pytest.approx(check["sum"], rel=1e-12)
    elif "min" in check:
        assert (min(values).isoformat(), max(values).isoformat()) == (check["min"], check["max"])
    else:
        assert values[0] == check["first"]


def test_everyday_files(load, data):
    for line in (data / "everyday" / "files.jsonl").read_text(encoding="utf-8").splitlines():
        known = json.loads(line)
        loaded = load(data / "everyday" / "files" / known["file"])
        for expected in known["tables"]:
            table = next(each for each in loaded.tables if each.source.endswith(expected["sheet"] or ""))
            assert table.row_count == expected["n_rows"], known["file"]
            if "nested_json" not in known["mess"]:  # its columns are counted before they are flattened
                assert len(table.columns) == expected["n_columns"], known["file"]
            for check in expected["checks"]:
                check_column(loaded.db, table, check)
