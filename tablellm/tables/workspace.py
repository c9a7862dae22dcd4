"""The unguarded connection while one source loads, with the staging tables and files that it needs."""

import shutil
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import duckdb

from tablellm.engines.base import quote_name
from tablellm.engines.duckdb_engine import DuckDBEngine
from tablellm.tables.names import identifier, unused
from tablellm.tables.options import ReadOptions
from tablellm.tables.table import Table


@dataclass
class Workspace:
    engine: DuckDBEngine
    connection: duckdb.DuckDBPyConnection
    options: ReadOptions
    taken: set[str]  # table names, in lower case
    tables: list[Table] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)  # read in place, so they must stay readable
    _staged: list[str] = field(default_factory=list)
    _numbers: "count[int]" = field(default_factory=count)

    def run(self, sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql, parameters or None).fetchall()

    def stage(self, query: str, *parameters: Any) -> str:
        """Keep a query's rows, in order, until the load ends."""
        name = f"__stage_{next(self._numbers)}"
        self.run(f"CREATE TEMP TABLE {name} AS {query}", *parameters)
        self._staged.append(name)
        return name

    def describe(self, relation: str) -> list[tuple[str, str]]:
        return [(name, kind) for name, kind, *_ in self.run(f"DESCRIBE FROM {relation}")]

    @property
    def folder(self) -> Path:
        return self.engine.folder / "loading"

    def new_path(self, name: str) -> Path:
        """A place for a file that is kept until the load ends."""
        folder = self.folder / str(next(self._numbers))
        folder.mkdir(parents=True)
        return folder / name

    def plain_name(self, text: str) -> str:
        """Make a table name that needs no quotes from a file's or a sheet's."""
        name = identifier(text) or "data"
        if name[0].isdigit():
            return f"t_{name}"
        reserved = "SELECT 1 FROM duckdb_keywords() WHERE keyword_name = ? AND keyword_category != 'unreserved'"
        return f"{name}_table" if self.run(reserved, name) else name

    def claim(self, name: str, source: str = "") -> str:
        """Reserve a name. One that is taken is prefixed with its source."""
        if name.lower() in self.taken and identifier(source) not in ("", name.lower()):
            name = self.plain_name(f"{source}_{name}")
        name = unused(name, self.taken)
        self.taken.add(name.lower())
        return name

    def clear(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        if self._staged:
            self.run("; ".join(f"DROP TABLE IF EXISTS {name}" for name in self._staged))

    def undo(self, kept: set[str]) -> None:
        """Drop every table and view whose name, in lower case, is not in `kept`."""
        made = "SELECT table_name, table_type FROM information_schema.tables WHERE table_catalog = 'memory'"
        for name, kind in self.run(made):
            if name.lower() not in kept:
                self.run(f"DROP {'VIEW' if kind == 'VIEW' else 'TABLE'} {quote_name(name)}")
