"""Time connecting to, profiling and grounding on one large PostgreSQL table, in a throwaway server.

.ci/postgres python eval/postgres_speed.py [--rows 10000000]
"""

import argparse
import os
import time

import psycopg

import tablellm
from tablellm.grounding.schema import ground

TABLE = """CREATE UNLOGGED TABLE sales WITH (autovacuum_enabled = false) AS SELECT
    n AS id, (ARRAY['North', 'South', 'East', 'West'])[n % 4 + 1] AS region, 'Customer ' || n % 1000003 AS customer,
    DATE '2015-01-01' + (n::bigint * 3650 / {rows})::int AS day, (n % 9973 / 100.0)::numeric(8, 2) AS amount
    FROM generate_series(1, {rows}) n"""


def measure(label: str, url: str) -> None:
    started = time.perf_counter()
    db = tablellm.load(url)
    days = db.tables["sales"].profile["day"]
    profiled = time.perf_counter()
    hints = ground(db.tables, "What is the total amount for Customer 71234?", with_values=True).hints
    print(f"{label}: connect and profile {profiled - started:.2f} s, ground {time.perf_counter() - profiled:.2f} s")
    print(f"  about {db.tables['sales'].row_count:,} rows, {days.minimum} to {days.maximum}; {hints}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    rows, url = parser.parse_args().rows, os.environ["TABLELLM_TEST_POSTGRES"]
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(TABLE.format(rows=rows))
        measure("no statistics (imports included)", url)
        connection.execute("ANALYZE sales")
        measure("after ANALYZE", url)
        connection.execute("DROP TABLE sales")


if __name__ == "__main__":
    main()
