"""An in-memory DuckDB that is open while data is loaded, and locked before any query runs."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from tablellm.engines.base import Limits, Result, quote_text
from tablellm.engines.deadline import Outcome, within
from tablellm.engines.duckdb_guard import guard
from tablellm.errors import QueryError, QueryStopped


class DuckDBEngine:
    dialect = "duckdb"

    def __init__(self, limits: Limits | None = None) -> None:
        self.limits = limits or Limits()
        self.folder = Path(tempfile.mkdtemp(prefix="tablellm-"))  # private; goes when the engine does
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        self._connection = self._connect()
        self._files: list[str] = []
        self._tables: frozenset[str] | None = None  # known once locked
        self._running: set[duckdb.DuckDBPyConnection] = set()
        self._lock = threading.RLock()

    @contextmanager
    def loading(self) -> Iterator[duckdb.DuckDBPyConnection]:
        """Lend the unguarded connection, to create tables and views. Only our own SQL may run on it."""
        with self._lock:
            if self._tables is not None:
                self._reopen()
            yield self._connection

    def allow_file(self, path: Path) -> None:
        """Keep a file readable after locking, for a view that reads it in place. Call this while loading."""
        self._files.append(str(path))

    def query(self, sql: str, max_rows: int | None = None, seconds: float | None = None) -> Result:
        def fetch(cursor: duckdb.DuckDBPyConnection) -> Result:
            cursor.execute(sql)
            columns = [_label(column[0]) for column in cursor.description]
            return Result.cut(
                columns, cursor.fetchall() if max_rows is None else cursor.fetchmany(max_rows + 1), max_rows
            )

        return self._guarded(sql, fetch, self.limits.seconds if seconds is None else seconds)

    def bind(self, sql: str) -> list[tuple[str, str]]:
        """Check a query without running it, and give the name and the type of each of its columns."""

        def describe(cursor: duckdb.DuckDBPyConnection) -> list[tuple[str, str]]:
            relation = cursor.sql(sql)
            return [(_label(name), kind.id) for name, kind in zip(relation.columns, relation.types, strict=True)]

        return self._guarded(sql, describe, self.limits.seconds)

    def interrupt(self) -> None:
        for cursor in list(self._running):
            cursor.interrupt()

    def _guarded(self, sql: str, use: Callable[[duckdb.DuckDBPyConnection], Outcome], seconds: float) -> Outcome:
        with self._lock:
            tables = self._lock_down()
            cursor = self._connection.cursor()
            self._running.add(cursor)

        def work() -> Outcome:
            try:
                guard(cursor, sql, tables)
                return use(cursor)
            except duckdb.OutOfMemoryException:
                raise QueryStopped(f"The query was stopped at the memory limit of {self.limits.memory}.") from None
            except (duckdb.Error, RecursionError, OverflowError, UnicodeError) as error:
                raise QueryError(str(error).split("\n\nLINE")[0].strip()) from None

        try:
            return within(seconds, work, cursor.interrupt)
        finally:
            self._running.discard(cursor)  # the last reference to it closes it

    def _connect(self) -> duckdb.DuckDBPyConnection:
        return duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "autoload_known_extensions": False,
                "python_enable_replacements": False,
                "memory_limit": self.limits.memory,
                "max_temp_directory_size": self.limits.disk,
                "temp_directory": tempfile.mkdtemp(dir=self.folder),
            }
        )

    def _lock_down(self) -> frozenset[str]:
        if self._tables is None:
            names = self._connection.execute("SHOW TABLES").fetchall()
            self._connection.execute(
                f"SET allowed_paths = [{', '.join(map(quote_text, self._files))}];"
                f"SET allowed_directories = [{quote_text(str(self.folder))}];"
                "SET enable_external_access = false; SET lock_configuration = true"
            )
            self._tables = frozenset(name.lower() for (name,) in names)
        return self._tables

    def _reopen(self) -> None:
        """A lock cannot be lifted, so move the data to a new instance. Running queries finish on the old one."""
        transfer = self.folder / "transfer.duckdb"
        attach = f"ATTACH {quote_text(str(transfer))} AS transfer"
        self._connection.execute(f"{attach}; COPY FROM DATABASE memory TO transfer; DETACH transfer")
        connection = self._connect()
        connection.execute(f"{attach}; COPY FROM DATABASE transfer TO memory; DETACH transfer")
        transfer.unlink()
        self._connection, self._tables = connection, None


def _label(column: str) -> str:
    return column.replace("count_star()", "count(*)")
