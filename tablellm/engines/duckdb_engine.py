"""An in-memory DuckDB that is open while data is loaded, and locked before any query runs."""

import shutil
import tempfile
import threading
import time
import weakref
from collections.abc import Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from pathlib import Path

import duckdb

from tablellm.engines.base import Limits, Result, quote_text
from tablellm.engines.duckdb_guard import guard
from tablellm.errors import QueryError, QueryStopped

_POLL_SECONDS = 0.1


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
        with self._lock:
            tables = self._lock_down()
            cursor = self._connection.cursor()
            self._running.add(cursor)
        outcome: Future[Result] = Future()
        # On its own thread, so that the limit and Ctrl-C hold even while DuckDB ignores an interrupt.
        threading.Thread(target=self._execute, args=(cursor, sql, tables, max_rows, outcome), daemon=True).start()
        seconds = self.limits.seconds if seconds is None else seconds
        deadline = time.monotonic() + seconds
        try:
            while not wait([outcome], _POLL_SECONDS).done:
                if time.monotonic() > deadline:
                    raise QueryStopped(f"The query was stopped after {seconds:g} s.")
            return outcome.result()
        finally:
            self._stop(cursor, outcome)

    def interrupt(self) -> None:
        for cursor in list(self._running):
            cursor.interrupt()

    def _execute(
        self,
        cursor: duckdb.DuckDBPyConnection,
        sql: str,
        tables: frozenset[str],
        max_rows: int | None,
        outcome: Future[Result],
    ) -> None:
        try:
            guard(cursor, sql, tables)
            cursor.execute(sql)
            columns = [column[0].replace("count_star()", "count(*)") for column in cursor.description]
            rows = cursor.fetchall() if max_rows is None else cursor.fetchmany(max_rows + 1)
            truncated = max_rows is not None and len(rows) > max_rows
            outcome.set_result(Result(columns, rows[:max_rows], truncated))
        except duckdb.OutOfMemoryException:
            outcome.set_exception(QueryStopped(f"The query was stopped at the memory limit of {self.limits.memory}."))
        except (duckdb.Error, RecursionError, OverflowError, UnicodeError) as error:
            outcome.set_exception(QueryError(str(error).split("\n\nLINE")[0].strip()))
        except BaseException as error:
            outcome.set_exception(error)

    def _stop(self, cursor: duckdb.DuckDBPyConnection, outcome: Future[Result]) -> None:
        self._running.discard(cursor)
        # An interrupt that lands between two statements is lost, so send it until it takes.
        for _ in range(20):
            if outcome.done():
                cursor.close()
                return
            cursor.interrupt()
            wait([outcome], _POLL_SECONDS)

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
