"""Search a folder's tables through an index that is kept in the cache, and follows the files as they change."""

import hashlib
import os
import sqlite3
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from tablellm.api import as_database
from tablellm.engines.base import Limits
from tablellm.engines.duckdb_engine import DuckDBEngine
from tablellm.errors import InputError, SettingsError
from tablellm.grounding.shortlist import search
from tablellm.grounding.table_index import Hit, TableIndex
from tablellm.grounding.table_words import table_words
from tablellm.paths import cache_folder
from tablellm.tables.loader import load_source
from tablellm.tables.names import identifier
from tablellm.tables.options import read_options
from tablellm.tables.readers.files import data_names
from tablellm.tables.table import Table

FORMAT = 1  # raise it when what is indexed changes, the stemming included
_LOCK_SECONDS = 600  # another process may be indexing a large file

OnFile = Callable[[int, int], None] | None  # told how many of the changed files are done, and how many there are


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    unread: list[str]  # why each file that could not be read was left out


def find(tables: Any, question: str, limit: int | None = None) -> list[str]:
    """The names of the tables, those that suit the question best first. A folder's index is kept between calls."""
    if not isinstance(question, str) or not question.strip():
        raise InputError("Give a question, or a few words, to search for.")
    if limit is not None and (not isinstance(limit, int) or limit < 1):
        raise SettingsError(f"limit must be a whole number above 0, or None, not {limit!r}.")
    if not (folder := as_folder(tables)):
        return [hit.name for hit in search(as_database(tables).tables, question)[:limit]]
    found = search_folder(folder, question)
    for problem in found.unread:
        warnings.warn(problem, stacklevel=2)
    return [hit.name for hit in found.hits[:limit]]


def as_folder(source: Any) -> Path | None:
    with suppress(OSError, RuntimeError):
        if isinstance(source, str | os.PathLike) and source and (path := Path(source).expanduser()).is_dir():
            return path
    return None


def search_folder(
    folder: Path, question: str, limits: Limits | None = None, on_file: OnFile = None, **options: Any
) -> Found:
    """Each file is read on its own, and only when it is new or has changed. `options` are those for reading."""
    folder = folder.resolve()
    key = hashlib.sha256(os.fsencode(f"{folder}\0{read_options(options)}")).hexdigest()[:32]
    try:
        path = cache_folder("indexes") / f"{key}-v{FORMAT}.sqlite"
        if not path.exists():
            _open.cache_clear()  # the cache has been cleared
        try:
            return _open(path, folder).search(question, limits, on_file, options)
        except sqlite3.DatabaseError as error:
            if isinstance(error, sqlite3.OperationalError):
                raise
            path.unlink()  # it is damaged, and nothing in it is more than a copy
            _open.cache_clear()
            return _open(path, folder).search(question, limits, on_file, options)
    except (OSError, sqlite3.Error) as error:
        raise InputError(f"Cannot index {folder}: {error}") from error


class _FolderIndex:
    def __init__(self, path: Path, folder: Path) -> None:
        self._folder = folder
        self._connection = sqlite3.connect(path, timeout=_LOCK_SECONDS, check_same_thread=False)
        self._connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
            "CREATE TABLE IF NOT EXISTS files (name PRIMARY KEY, stamp, problem)"
        )
        self._index = TableIndex(self._connection)
        self._stamps: dict[str, str] = {}
        self._lock = threading.Lock()

    def search(self, question: str, limits: Limits | None, on_file: OnFile, options: dict[str, Any]) -> Found:
        with self._lock:
            if (stamps := _stamps(self._folder)) != self._stamps:
                self._refresh(stamps, limits, on_file, options)
            unread = self._connection.execute("SELECT problem FROM files WHERE problem NOTNULL ORDER BY name")
            return Found(self._named_apart(self._index.search(question)), [problem for (problem,) in unread])

    def _refresh(self, stamps: dict[str, str], limits: Limits | None, on_file: OnFile, options: dict[str, Any]) -> None:
        known = dict(self._connection.execute("SELECT name, stamp FROM files"))
        changed = sorted(name for name in known.keys() | stamps.keys() if known.get(name) != stamps.get(name))
        for done, name in enumerate(changed):
            if on_file:
                on_file(done, len(changed))
            with self._connection:  # a file at a time, so that an interrupted run keeps its work
                self._index.remove(name)
                self._connection.execute("DELETE FROM files WHERE name = ?", [name])
                if name in stamps:
                    problem = self._add(name, limits, options)
                    self._connection.execute("INSERT INTO files VALUES (?, ?, ?)", [name, stamps[name], problem])
        self._index = TableIndex(self._connection)  # another process may have done some of the work
        self._stamps = stamps

    def _add(self, name: str, limits: Limits | None, options: dict[str, Any]) -> str | None:
        tables: dict[str, Table] = {}
        try:
            load_source(DuckDBEngine(limits), tables, self._folder / name, **options)
        except InputError as error:
            return str(error)
        self._index.add(table_words(tables), name)
        return None

    def _named_apart(self, hits: list[Hit]) -> list[Hit]:
        """As in loading, the first file keeps a name, and a later one's is prefixed with where it is from."""
        first: dict[str, str] = {}
        for hit in hits:
            first[hit.name.lower()] = min(hit.owner, first.get(hit.name.lower(), hit.owner))
        return [hit if first[hit.name.lower()] == hit.owner else replace(hit, name=self._prefixed(hit)) for hit in hits]

    def _prefixed(self, hit: Hit) -> str:
        file = self._folder / hit.owner
        origin = file.parent.name if identifier(file.stem) in hit.name.lower() else file.stem
        return identifier(f"{origin}_{hit.name}")


_open = lru_cache(maxsize=8)(_FolderIndex)


def _stamps(folder: Path) -> dict[str, str]:
    entries = dict(_walk(str(folder), ""))
    try:
        names = data_names(list(entries))
    except InputError as error:
        raise InputError(f"Cannot read {folder}: {error}") from None
    # The change time also moves when a file is replaced by one of the same size and date.
    stats = {name: entries[name].stat() for name in names}
    return {name: f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}" for name, stat in stats.items()}


def _walk(folder: str, prefix: str) -> Iterator[tuple[str, os.DirEntry[str]]]:
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.is_file():
                yield prefix + entry.name, entry
            elif entry.is_dir(follow_symlinks=False) and entry.name[0] != "." and os.access(entry, os.R_OK):
                yield from _walk(entry.path, f"{prefix}{entry.name}/")
