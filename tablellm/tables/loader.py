"""Load one source into an engine."""

import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from tablellm.engines.base import quote_name, quote_text
from tablellm.engines.duckdb_engine import DuckDBEngine
from tablellm.errors import InputError
from tablellm.tables.grid import Grid
from tablellm.tables.names import column_names, identifier, unused
from tablellm.tables.table import Column, ForeignKey, Table

_TYPES = {"INT": "integer", "DOUBLE": "decimal", "DECIMAL": "decimal", "BOOL": "boolean", "DATE": "date"}
_TYPES |= {"TIMESTAMP": "timestamp", "TIME": "time"}


def load_source(
    engine: DuckDBEngine, tables: dict[str, Table], source: Any, name: str | None, **options: Any
) -> list[Table]:
    def create(label: str, data: Any) -> Table:
        label = unused(label, tables)
        if not isinstance(data, str):
            connection.register("__source", data)
            data = "__source"
        connection.execute(f"CREATE TABLE {quote_name(label)} AS FROM {data}")
        connection.unregister("__source")
        described = connection.execute(f"DESCRIBE {quote_name(label)}").fetchall()
        columns = [Column(r[0], next((v for k, v in _TYPES.items() if k in r[1]), "text")) for r in described]
        [(count,)] = connection.execute(f"SELECT count(*) FROM {quote_name(label)}").fetchall()
        tables[label] = Table(label, columns, count, engine)
        return tables[label]

    try:
        with engine.loading() as connection:
            if isinstance(source, Grid):
                cells = {n: _typed([r[i] for r in source.rows]) for i, n in enumerate(column_names(source.header))}
                table = create(name or "data", pa.table(cells))
                table.caption = source.caption
                return [table]
            if isinstance(source, list):
                return [create(name or "data", pa.Table.from_pylist(source))]
            if not isinstance(source, str | Path):
                return [create(name or "data", pa.table(dict(source) if isinstance(source, Mapping) else source))]
            path = Path(source)
            if path.suffix not in (".sqlite", ".db"):
                return [create(name or identifier(path.stem), quote_text(str(path)))]
            lite = sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)
            lite.text_factory = lambda raw: raw.decode(errors="replace")
            loaded = []
            for (label,) in lite.execute(
                "SELECT name FROM sqlite_master WHERE type='table' AND name NOT LIKE 'sqlite_%'"
            ):
                cursor = lite.execute(f"SELECT * FROM {quote_name(label)}")
                rows = cursor.fetchall()
                table = create(
                    label, pa.table({d[0]: _typed([r[i] for r in rows]) for i, d in enumerate(cursor.description)})
                )
                table.primary_key = tuple(r[1] for r in lite.execute(f"PRAGMA table_info({quote_name(label)})") if r[5])
                keys = lite.execute(f"PRAGMA foreign_key_list({quote_name(label)})")
                table.foreign_keys = [ForeignKey((r[3],), r[2], (r[4] or r[3],)) for r in keys]
                loaded.append(table)
            return loaded
    except (duckdb.Error, sqlite3.Error) as error:
        raise InputError(f"Cannot read {name or source}: {error}") from error


def _typed(values: list[Any]) -> Any:
    text = pa.array([None if value in (None, "") else str(value) for value in values], pa.string())
    for kind in (pa.int64(), pa.float64()):
        try:
            return text.cast(kind)
        except pa.ArrowInvalid:
            continue
    return text
