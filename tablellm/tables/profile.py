"""Counts, ranges and common values of each column."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from tablellm.engines.base import quote_name
from tablellm.tables.table import COMMON_VALUES, Column, ColumnProfile, Table

SAMPLE_CELLS = 200_000
_LEAST_SAMPLE_ROWS = 1_000
_SECONDS = 3600.0  # a profile is part of loading, which the limit on a query does not cover


def profile_table(table: Table) -> dict[str, ColumnProfile]:
    """A table that fits the sample is counted exactly, in one query. The same data always gives the same profile."""
    size = max(_LEAST_SAMPLE_ROWS, SAMPLE_CELLS // len(table.columns))
    rows = table.engine.query(_sample_query(table, size), seconds=_SECONDS).rows
    counts = [count_values([row[index] for row in rows]) for index in range(len(table.columns))]
    if table.row_count <= size:
        return {column.name: exact_profile(each) for column, each in zip(table.columns, counts, strict=True)}
    totals = ", ".join(f"count({x}), min({x}), max({x})" for x in map(_comparable, table.columns))
    [row] = table.engine.query(f"SELECT {totals} FROM {table.sql_name}", seconds=_SECONDS).rows
    return {
        column.name: estimated_profile(counts[index], *row[3 * index : 3 * index + 3])
        for index, column in enumerate(table.columns)
    }


def _comparable(column: Column) -> str:
    return quote_name(column.name) + ("::VARCHAR" if column.type == "nested" else "")


def _sample_query(table: Table, size: int) -> str:
    select = f"SELECT {', '.join(map(_comparable, table.columns))} FROM {table.sql_name}"
    if table.row_count <= size:
        return select
    if table.ordered:
        return f"{select} WHERE hash(rowid) % {table.row_count} < {size}"
    return f"{select} LIMIT {size}"


def count_values(values: Sequence[Any]) -> Counter[Any]:
    return Counter(value for value in values if value is not None and value == value)  # NaN is not equal to itself


def _common(counts: Counter[Any]) -> tuple[Any, ...]:
    return tuple(value for value, _ in counts.most_common(COMMON_VALUES))  # ties stay in the table's order


def exact_profile(counts: Counter[Any]) -> ColumnProfile:
    low, high = min(counts, default=None), max(counts, default=None)
    return ColumnProfile(counts.total(), len(counts), low, high, _common(counts))


def estimated_profile(counts: Counter[Any], non_null: int, low: Any, high: Any) -> ColumnProfile:
    """Haas and Stokes's estimate: the more values that the sample holds just once, the more it has not seen."""
    seen, once = counts.total(), sum(count == 1 for count in counts.values())
    distinct = seen * len(counts) / (seen - once + once * seen / non_null) if seen else non_null
    return ColumnProfile(non_null, round(distinct), low, high, _common(counts))
