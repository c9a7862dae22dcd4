"""What a search knows of one table: the words of its title, headers and cells, and its links."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import date
from pathlib import PurePath

from tablellm.engines.base import quote_name
from tablellm.errors import QueryError
from tablellm.grounding.value_index import LONGEST_VALUE
from tablellm.grounding.words import stems
from tablellm.tables.links import keyed_sources
from tablellm.tables.remote import RemoteTable
from tablellm.tables.table import Table

BREAK = "_"  # stands between two cells, so that no phrase spans them
_WHOLE_ROWS = 2_000  # a larger table gives only its text columns' commonest values
_MOST_VALUES = 20_000  # of such a table
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


@dataclass(frozen=True)
class TableWords:
    name: str
    source: str
    family: str  # shared by the tables of one database, and by a table and its side tables
    links: list[str]  # the tables that its keys refer to
    is_side: bool
    fields: dict[str, str]  # title, origin, headers and cells, as stems with spaces between


def table_words(tables: Mapping[str, Table], *, with_values: bool = True) -> Iterable[TableWords]:
    databases = keyed_sources(tables.values())
    for table in tables.values():
        in_database = table.source in databases
        origin = PurePath(table.source).stem if in_database else table.derived_from or ""
        own_name = table.name.removeprefix(f"{origin.lower()}_")  # the prefix that a clash gave it
        fields = {
            "title": _stemmed([_HUMP.sub(" ", own_name), table.caption or ""]),
            "origin": _stemmed([origin]),
            "headers": _stemmed(_HUMP.sub(" ", column.name) for column in table.columns),
            "cells": _stemmed(_cells(table) if with_values else ()),
        }
        family = table.source if in_database else table.derived_from or table.name
        links = [key.table for key in table.foreign_keys]
        yield TableWords(table.name, table.source, family, links, bool(table.derived_from), fields)


def _stemmed(texts: Iterable[str]) -> str:
    return f" {BREAK} ".join(" ".join(stems(text)) for text in dict.fromkeys(texts) if text)


def _cells(table: Table) -> list[str]:
    try:
        values = _values(table)
    except QueryError:
        return []  # it can still be found by its names
    return [_spelt(value)[: 2 * LONGEST_VALUE] for value in values if value is not None]


def _values(table: Table) -> list[object]:
    texts = [column.name for column in table.columns if column.type == "text"]
    if isinstance(table, RemoteTable):
        rows = table.first_rows()
        return [*(value for name in texts for value in table.common_values(name)), *(c for row in rows for c in row)]
    if table.row_count <= _WHOLE_ROWS:
        return [cell for row in table.engine.query(f"SELECT * FROM {table.sql_name}").rows for cell in row]
    values: list[object] = []
    for name in map(quote_name, texts):
        commonest = f"SELECT {name} FROM {table.sql_name} GROUP BY 1 ORDER BY count(*) DESC, 1"
        values += [value for (value,) in table.engine.query(f"{commonest} LIMIT {_MOST_VALUES // len(texts)}").rows]
    return values


def _spelt(value: object) -> str:
    """A date as a question would name it."""
    return f"{value:%B} {value.day} {value.year}" if isinstance(value, date) else str(value)
