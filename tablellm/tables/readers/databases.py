"""SQLite and DuckDB files. Their tables keep their names, keys and values."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from tablellm.engines.base import quote_name, quote_text
from tablellm.errors import InputError
from tablellm.tables.convert import typed_column
from tablellm.tables.draft import widened
from tablellm.tables.readers.files import File
from tablellm.tables.table import ForeignKey, Table
from tablellm.tables.workspace import Workspace

_BATCH_ROWS = 50_000


def load_database(space: Workspace, file: File, name: str | None) -> None:
    """A `name` renames a lone table, and prefixes several."""
    try:
        found = list((_sqlite_tables if file.format == "sqlite" else _duckdb_tables)(space, file, name))
    except sqlite3.Error as error:
        raise InputError(f"it is damaged or locked ({error}).") from error
    if not found:
        raise InputError("it holds no table.")
    by_name = {written.lower(): table for written, table in found}
    for _, table in found:
        keys = (_resolved(key, table, by_name.get(key.table.lower())) for key in table.foreign_keys)
        table.foreign_keys = [key for key in keys if key]
        space.tables.append(table)


def _resolved(key: ForeignKey, table: Table, target: Table | None) -> ForeignKey | None:
    """SQLite accepts a key in any letter case, with no target columns, or to a table that is not there."""
    if target is None:
        return None
    own = [column.name for name in key.columns if (column := table.column(name))]
    other = [column.name for name in key.references or target.primary_key if (column := target.column(name))]
    return ForeignKey(tuple(own), target.name, tuple(other)) if len(own) == len(other) == len(key.columns) else None


def _claim(space: Workspace, written: str, file: File, name: str | None, count: int) -> str:
    return space.claim(written if name is None else name if count == 1 else f"{name}_{written}", file.stem)


def _table(space: Workspace, name: str, file: File, types: list[tuple[str, str]]) -> Table:
    [(count,)] = space.run(f"SELECT count(*) FROM {quote_name(name)}")
    is_ordered = all(column.lower() != "rowid" for column, _ in types)
    return Table(name, [typed_column(*each) for each in types], count, space.engine, file.shown, ordered=is_ordered)


def _sqlite_tables(space: Workspace, file: File, name: str | None) -> Iterator[tuple[str, Table]]:
    with closing(_open_sqlite(space, file.path.resolve())) as source:
        source.text_factory = lambda raw: raw.decode(errors="replace")
        plain = {row[1] for row in source.execute("PRAGMA main.table_list") if row[2] == "table"}
        listed = source.execute(
            "SELECT name FROM sqlite_master WHERE type = 'table' AND substr(name, 1, 7) != 'sqlite_'"
        )
        names = [written for (written,) in listed.fetchall() if written in plain]
        for written in names:
            info = [row for row in source.execute(f"PRAGMA table_xinfo({quote_name(written)})") if row[6] != 1]
            types = [(row[1], _sqlite_type(source, written, row[1], row[2])) for row in info]
            claimed = _claim(space, written, file, name, len(names))
            _copy_rows(space, source, written, claimed, types)
            table = _table(space, claimed, file, types)
            table.primary_key = tuple(row[1] for row in sorted(info, key=lambda row: row[5]) if row[5])
            table.foreign_keys = _sqlite_keys(source, written)
            yield written, table


def _open_sqlite(space: Workspace, path: Path) -> sqlite3.Connection:
    """Even a read-only connection writes beside a database that has a log, so such a one is read from a copy."""
    logs = [log for suffix in ("-wal", "-journal") if (log := Path(f"{path}{suffix}")).exists()]
    if not logs:
        return sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)
    copy = space.new_path(path.name)
    for each in (path, *logs):
        shutil.copyfile(each, copy.parent / each.name)
    return sqlite3.connect(copy)


def _sqlite_type(source: sqlite3.Connection, table: str, column: str, declared: str) -> str:
    """By what the column holds, since SQLite lets any column hold anything. Among numbers, '' is no value."""
    cell = quote_name(column)
    held = {
        kind
        for (kind,) in source.execute(f"SELECT DISTINCT typeof({cell}) FROM {quote_name(table)} WHERE {cell} != ''")
    }
    if not held:
        is_real = any(word in declared.upper() for word in ("REAL", "FLOA", "DOUB", "DEC", "NUM"))
        return "BIGINT" if "INT" in declared.upper() else "DOUBLE" if is_real else "VARCHAR"
    if held <= {"integer", "real"}:
        return "DOUBLE" if "real" in held else "BIGINT"
    return "BLOB" if "blob" in held else "VARCHAR"


def _copy_rows(
    space: Workspace, source: sqlite3.Connection, written: str, name: str, types: list[tuple[str, str]]
) -> None:
    casts = {"VARCHAR": "CAST({} AS TEXT)", "BLOB": "CAST({} AS BLOB)", "DOUBLE": "nullif({}, '') * 1.0"}
    cells = ", ".join(casts.get(kind, "nullif({}, '')").format(quote_name(column)) for column, kind in types)
    space.run(f"CREATE TABLE {quote_name(name)} ({', '.join(f'{quote_name(c)} {kind}' for c, kind in types)})")
    cursor = source.execute(f"SELECT {cells} FROM {quote_name(written)} NOT INDEXED")
    insert = f"INSERT INTO {quote_name(name)} SELECT {', '.join(f'unnest(?::{kind}[])' for _, kind in types)}"
    while rows := cursor.fetchmany(_BATCH_ROWS):
        space.run(insert, *map(list, zip(*rows, strict=True)))


def _sqlite_keys(source: sqlite3.Connection, table: str) -> list[ForeignKey]:
    keys = []
    for _, group in groupby(source.execute(f"PRAGMA foreign_key_list({quote_name(table)})"), key=lambda row: row[0]):
        rows = list(group)
        keys.append(ForeignKey(tuple(row[3] for row in rows), rows[0][2], tuple(row[4] for row in rows if row[4])))
    return keys[::-1]  # SQLite lists the last one first


def _duckdb_tables(space: Workspace, file: File, name: str | None) -> Iterator[tuple[str, Table]]:
    space.run(f"ATTACH {quote_text(str(file.path))} AS __source (READ_ONLY, TYPE duckdb)")
    try:
        listed = space.run(
            "SELECT schema_name, table_name FROM duckdb_tables() WHERE database_name = '__source' ORDER BY 1, 2"
        )
        for schema, written in listed:
            relation = f"__source.{quote_name(schema)}.{quote_name(written)}"
            prefix = "" if schema == "main" else f"{schema}_"
            claimed = _claim(space, prefix + written, file, name, len(listed))
            types = space.describe(relation)
            values = ", ".join(f"{widened(quote_name(column), kind)} AS {quote_name(column)}" for column, kind in types)
            space.run(f"CREATE TABLE {quote_name(claimed)} AS SELECT {values} FROM {relation}")
            yield (
                prefix + written,
                _with_keys(_table(space, claimed, file, types), _constraints(space, schema, written), prefix),
            )
    finally:
        space.run("DETACH __source")


def _constraints(space: Workspace, schema: str, table: str) -> list[tuple[Any, ...]]:
    return space.run(
        "SELECT constraint_type, constraint_column_names, referenced_table, referenced_column_names "
        "FROM duckdb_constraints() WHERE database_name = '__source' AND schema_name = ? AND table_name = ?",
        *(schema, table),
    )


def _with_keys(table: Table, constraints: list[tuple[Any, ...]], prefix: str) -> Table:
    primary = next((tuple(columns) for kind, columns, _, _ in constraints if kind == "PRIMARY KEY"), ())
    foreign = [
        ForeignKey(tuple(columns), prefix + target, tuple(references))
        for kind, columns, target, references in constraints
        if kind == "FOREIGN KEY"
    ]
    return replace(table, primary_key=primary, foreign_keys=foreign)
