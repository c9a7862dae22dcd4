"""Build the tuning set: `python eval/tuning/build.py OUT` writes OUT/files/*.csv and OUT/questions.jsonl.

The questions are model-written and model-labelled, on synthetic tables. This is a tuning set: a score on it is
not a held-out result.

Expected answers come from each question's SQL, run in plain DuckDB on the typed rows of tables.py, never through
tablellm. In that SQL a lone table is called `t`, and the tables of a pair go by their file names.
"""

import argparse
import csv
import json
import tomllib
from collections import Counter
from datetime import date
from decimal import Decimal
from pathlib import Path

import duckdb
from tables import data_sets

LEVELS = {"easy": 6, "medium": 5, "hard": 1, "unanswerable": 3}
TYPES = {bool: "BOOLEAN", int: "BIGINT", float: "DOUBLE", str: "VARCHAR", date: "DATE"}


def write_csv(path, table):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(column.header for column in table.columns)
        for row in table.rows:
            writer.writerow("" if v is None else column.show(v) for column, v in zip(table.columns, row, strict=True))


def load(db, name, table):
    # A column goes in as one JSON text, which is far faster than binding its values one by one.
    selects, texts = [], []
    for column, values in zip(table.columns, zip(*table.rows, strict=True), strict=True):
        (kind,) = {TYPES[type(value)] for value in values if value is not None}
        selects.append(f"""unnest(from_json(?, '["{kind}"]')) AS "{column.name}" """)
        texts.append(json.dumps(values, default=str))
    db.execute(f"CREATE TABLE {name} AS SELECT {', '.join(selects)}", texts)


def plain(value):
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float | Decimal):
        return float(f"{value:.12g}")  # drops the noise of floating-point sums
    return value


def run(db, sql):
    return [[plain(value) for value in row] for row in db.execute(sql).fetchall()]


def expected(db, label, sql):
    rows = run(db, sql)
    if all(value is None for row in rows for value in row):
        raise SystemExit(f"{label}: the query returns no rows or only NULL")
    # A tie that matters shows when it is broken one way and then the other.
    if " LIMIT " in sql and any(
        run(db, sql.replace(" LIMIT ", f", 1 {way} LIMIT ")) != rows for way in ("ASC", "DESC")
    ):
        raise SystemExit(f"{label}: there is a tie at or above the LIMIT")
    return rows


def records(name, half, files):
    spec = tomllib.loads((Path(__file__).parent / "questions" / f"{name}.toml").read_text(encoding="utf-8"))
    if spec["files"] != list(files):
        raise SystemExit(f"{name}: files should be {list(files)}")
    if Counter(entry["level"] for entry in spec["questions"]) != LEVELS:
        raise SystemExit(f"{name}: the levels should number {LEVELS}")
    lone = len(files) == 1
    with duckdb.connect(config={"threads": 1}) as db:
        for file, table in files.items():
            load(db, "t" if lone else Path(file).stem, table)
        for number, entry in enumerate(spec["questions"], 1):
            label = f"{name}-{number}"
            yield {
                "id": label,
                "file": spec["files"][0] if lone else spec["files"],
                "question": entry["question"],
                "level": entry["level"],
                "answer": None if entry["level"] == "unanswerable" else expected(db, label, entry["sql"]),
                "ordered": entry.get("ordered", False),
                "percent": entry.get("percent", False),
                "half": half,
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path, help="folder to write to")
    out = parser.parse_args().out
    (out / "files").mkdir(parents=True, exist_ok=True)
    lines = []
    for name, half, files in data_sets():
        for file, table in files.items():
            write_csv(out / "files" / file, table)
        lines += [json.dumps(record) + "\n" for record in records(name, half, files)]
    (out / "questions.jsonl").write_text("".join(lines), encoding="utf-8")
    print(f"Wrote {len(lines)} questions to {out}")


if __name__ == "__main__":
    main()
