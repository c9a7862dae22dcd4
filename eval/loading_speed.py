"""Time loading and profiling: a small table of compound cells, and a clean CSV against DuckDB's own load of it.

python eval/loading_speed.py --megabytes 1000
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb

from tablellm.database import Database
from tablellm.engines.base import quote_text
from tablellm.tables.grid import Grid

ORDERS = """
    SELECT i AS order_id, DATE '2015-01-01' + (hash(i, 1) % 3650)::INT AS day,
        'Customer ' || substr(md5((hash(i, 2) % 1000000)::VARCHAR), 1, 10) AS customer,
        ['North', 'South', 'East', 'West'][1 + (hash(i, 3) % 4)::INT] AS region,
        ['Desk', 'Office chair', 'Lamp', 'Bookshelf', 'Notebook'][1 + (hash(i, 4) % 5)::INT] AS product,
        1 + hash(i, 5) % 20 AS quantity, (hash(i, 6) % 100000 / 100)::DECIMAL(9, 2) AS price,
        TIMESTAMP '2015-01-01' + to_seconds((hash(i, 7) % 300000000)::BIGINT) AS shipped
    FROM range({rows}) AS numbers(i)"""
BYTES_A_ROW = 82


def season() -> Grid:
    """A table of WikiTableQuestions' usual size and make."""
    header = ["Week", "Date", "Opponent", "Result", "Rank", "Attendance"]
    rows = [
        [f"{n}", f"October {n}, 1998", f"Team {n} (USA)", f"W {20 + n}–{n}", f"{n + 3}th", f"{40_000 + 731 * n:,}"]
        for n in range(1, 26)
    ]
    return Grid(header, rows)


def load_and_profile(source: Path | Grid) -> None:
    for table in Database().add(source):
        assert table.profile


def duckdb_load(path: Path) -> None:
    with duckdb.connect() as connection:
        connection.execute(f"CREATE TABLE orders AS FROM read_csv({quote_text(str(path))})")


def seconds(work: Callable[[], None]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_csv(megabytes: float, repeats: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path, rows = Path(folder) / "orders.csv", int(megabytes * 1e6 / BYTES_A_ROW)
        duckdb.execute(f"COPY ({ORDERS.format(rows=rows)}) TO {quote_text(str(path))}")
        runs = [(seconds(partial(load_and_profile, path)), seconds(partial(duckdb_load, path))) for _ in range(repeats)]
        ours, theirs = (statistics.median(times) for times in zip(*runs, strict=True))
        size = f"{path.stat().st_size / 1e6:,.0f} MB, {rows:,} rows"
    print(f"{size}: {ours:.2f} s, DuckDB alone {theirs:.2f} s, ratio {ours / theirs:.2f}")
    return ours


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=100, help="the larger CSV; a tenth of it is timed too")
    parser.add_argument("--repeats", type=int, default=3, help="each figure is the median of these")
    args = parser.parse_args()
    small = statistics.median(seconds(partial(load_and_profile, season())) for _ in range(30))
    print(f"25 rows of compound cells, with a new engine each time: {small * 1000:.0f} ms")
    tenth, whole = time_csv(args.megabytes / 10, args.repeats), time_csv(args.megabytes, args.repeats)
    print(f"Ten times the rows took {whole / tenth:.1f} times as long.")


if __name__ == "__main__":
    main()
