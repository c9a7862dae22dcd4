"""An engine whose data stays on a server.

An empty DuckDB copy of the catalog sees each query first. So the guard, the errors, and the names and types of a
result's columns are the same as for files, and only what `translate` writes reaches the server.
"""

import datetime
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from decimal import Decimal
from typing import Any, ClassVar

from tablellm.engines.base import Limits, Result, Row, quote_name
from tablellm.engines.catalog import Relation, Statistics, fold
from tablellm.engines.duckdb_engine import DuckDBEngine
from tablellm.engines.target import Target
from tablellm.engines.translate import translate


def _timestamp(value: Any) -> Any:
    if isinstance(value, datetime.datetime):
        return value.astimezone(datetime.UTC).replace(tzinfo=None) if value.tzinfo else value
    return datetime.datetime.combine(value, datetime.time()) if isinstance(value, datetime.date) else value


_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("tinyint", "smallint", "integer", "bigint", "hugeint"), int),
    **dict.fromkeys(("double", "float"), float),
    "decimal": lambda value: Decimal(str(value)),
    "timestamp": _timestamp,
}


def as_types(rows: Iterable[Iterable[Any]], types: list[str]) -> list[Row]:
    """Cells as DuckDB would return them: one server gives a Decimal for an average, another a float."""
    steps = [_CONVERSIONS.get(kind.lower().partition("(")[0]) for kind in types]
    return [
        tuple(step(cell) if step and cell is not None else cell for step, cell in zip(steps, row, strict=True))
        for row in rows
    ]


class RemoteEngine(ABC):
    target: ClassVar[Target]

    def __init__(self, shown: str, limits: Limits) -> None:
        self.dialect = self.target.dialect
        self.shown = shown  # the server's address, with no secret in it
        self.limits = limits
        self.relations: dict[str, Relation] = {}  # by the name that queries use, folded
        self._copy = DuckDBEngine(limits)

    def expose(self, relations: dict[str, Relation]) -> None:
        """Let queries read these tables, under these names."""
        with self._copy.loading() as connection:
            for name, relation in relations.items():
                columns = ", ".join(f"NULL::{field.type} AS {quote_name(field.name)}" for field in relation.fields)
                connection.execute(f"CREATE VIEW {quote_name(name)} AS SELECT {columns}")  # a view has no rowid
                self.relations[fold(name)] = relation

    def query(self, sql: str, max_rows: int | None = None, seconds: float | None = None) -> Result:
        columns = self._copy.bind(sql)
        written = translate(sql, self.relations, self.target, None if max_rows is None else max_rows + 1)
        rows = self.fetch(written, self.limits.seconds if seconds is None else seconds)
        return Result.cut([name for name, _ in columns], as_types(rows, [kind for _, kind in columns]), max_rows)

    def sample(self, relation: Relation, rows: int, seconds: float, spread: bool = False) -> list[Row]:
        """At most so many rows: the first that come, or ones `spread` over the table where the server can do that."""
        columns = ", ".join(field.expression for field in relation.fields)
        clause = self.sampling(relation, rows) if spread else ""
        found = self.fetch(f"SELECT {columns} FROM {relation.reference} {clause} LIMIT {rows}", seconds)
        return as_types(found, [field.type for field in relation.fields])

    def count(self, relations: list[Relation], most: int, seconds: float) -> list[int]:
        """Each table's rows, counting no further than `most`."""
        counts = (f"(SELECT count(*) FROM (SELECT 1 FROM {each.reference} LIMIT {most}) AS t)" for each in relations)
        return list(self.fetch(f"SELECT {', '.join(counts)}", seconds)[0])

    def sampling(self, relation: Relation, rows: int) -> str:
        return ""

    def statistics(self, relation: Relation) -> dict[str, Statistics]:
        """By each field's name, for those that have any."""
        return {}

    @abstractmethod
    def read_catalog(self) -> list[Relation]: ...

    @abstractmethod
    def estimate(self, relation: Relation, seconds: float) -> int:
        """A quick guess at the number of rows."""

    @abstractmethod
    def fetch(self, sql: str, seconds: float) -> list[Row]:
        """Run SQL of our own writing, in the server's dialect."""

    @abstractmethod
    def interrupt(self) -> None: ...
