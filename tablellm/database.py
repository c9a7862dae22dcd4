"""Loaded tables, and the one path by which SQL reaches them."""

from typing import Any

from tablellm.engines.base import Limits, Result
from tablellm.engines.duckdb_engine import DuckDBEngine
from tablellm.tables.table import Table

DEFAULT_MAX_ROWS = 10_000


class Database:
    def __init__(self, limits: Limits | None = None) -> None:
        self.engine = DuckDBEngine(limits)
        self.tables: dict[str, Table] = {}

    def add(self, source: Any, name: str | None = None, **options: Any) -> list[Table]:
        """Load one more file or frame, and return its tables. `options` override guesses about how to read it."""
        from tablellm.tables.loader import load_source

        return load_source(self.engine, self.tables, source, name, **options)

    def sql(self, query: str, max_rows: int | None = DEFAULT_MAX_ROWS, **settings: Any) -> Result:
        """Run one query under the same guard as a model's."""
        from tablellm.sql.repair import expand

        return self.engine.query(expand(query, self.tables), max_rows)

    def __repr__(self) -> str:
        return f"Database({', '.join(self.tables)})"
