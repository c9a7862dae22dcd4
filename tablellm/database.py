"""Loaded tables, and the one path by which SQL reaches them."""

import threading
from typing import Any

from tablellm.engines.base import Engine, Limits, Result
from tablellm.engines.duckdb_engine import DuckDBEngine
from tablellm.errors import InputError, SettingsError
from tablellm.tables.links import infer_links, spans_plain_files
from tablellm.tables.table import Table

DEFAULT_MAX_ROWS = 10_000


class Database:
    def __init__(self, limits: Limits | None = None) -> None:
        self._limits = limits or Limits()
        self.engine: Engine = DuckDBEngine(self._limits)
        self._tables: dict[str, Table] = {}
        self._is_linked = True
        self._lock = threading.Lock()

    @property
    def tables(self) -> dict[str, Table]:
        """Keys between plain files are inferred on first use, so once for however many files were added."""
        with self._lock:
            tables = [] if self._is_linked else list(self._tables.values())
            if isinstance(self.engine, DuckDBEngine) and spans_plain_files(tables):
                with self.engine.loading() as connection:
                    infer_links(connection, tables)
            self._is_linked = True
        return self._tables

    def add(self, source: Any, name: str | None = None, **options: Any) -> list[Table]:
        """Load one more file, frame or URL, and return its tables. `options` override guesses about a file."""
        from tablellm.tables.loader import load_source
        from tablellm.tables.servers import ONE_PLACE, connect, is_on_server

        with self._lock:
            if is_on_server(source):
                current = self.engine if self._tables else None
                self.engine, added = connect(source, name, current, list(self._tables), self._limits)
                self._tables.update({table.name: table for table in added})
                return added
            if not isinstance(self.engine, DuckDBEngine):
                raise InputError(ONE_PLACE)
            added = load_source(self.engine, self._tables, source, name, **options)
            self._is_linked = False
            return added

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
