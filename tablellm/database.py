"""Loaded tables, and the one path by which SQL reaches them."""

from typing import Any

from tablellm.engines.base import Limits, Result
from tablellm.engines.duckdb_engine import DuckDBEngine
from tablellm.errors import InputError, SettingsError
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
        """Run one query under the same guard as a model's. `settings`, as for `ask`, serve its model calls."""
        from tablellm.sql.model_calls import has_model_calls
        from tablellm.sql.repair import expand

        if not isinstance(query, str):
            raise InputError(f"A query is text, not {type(query).__name__}.")
        if max_rows is not None and (not isinstance(max_rows, int) or max_rows < 0):
            raise SettingsError(f"max_rows must be a whole number or None, not {max_rows!r}.")
        query = expand(query, self.tables)
        if not has_model_calls(query):
            return self.engine.query(query, max_rows)

        from tablellm.pipeline import Pipeline
        from tablellm.strategies.binder import run_as_written

        answer = Pipeline("ask", **settings | {"strategy": run_as_written, "max_rows": max_rows}).answer(self, query)
        return Result(answer.columns, answer.rows, answer.truncated)

    def __repr__(self) -> str:
        return f"Database({', '.join(self.tables)})"
