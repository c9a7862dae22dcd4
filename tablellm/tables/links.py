"""Infer the keys between plain files, from column names and from how far their values overlap."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import duckdb

from tablellm.engines.base import quote_name
from tablellm.tables.table import Column, ForeignKey, Table

_HEAD_ROWS = 5_000
_MOST_LOOSE_TABLES = 30  # among more, columns agree by chance, so a link must name the table that it refers to
_LEAST_UNNAMED_VALUES = 4
_KEY_WORDS = {"id", "key", "code", "no", "nr", "num", "number", "ref", "sku", "uuid"}
_LABEL_WORDS = {"name", "title"}
_ENDING = re.compile(r"(?<=...)(?:ies|y|es|e|(?<!s)s)$")

# How well the names agree, and the share of a column's values that must then be found.
_NAMES_TABLE, _SAME_NAME, _UNNAMED = 2, 1, 0
_LEAST_OVERLAP = {_NAMES_TABLE: 0.6, _SAME_NAME: 0.75, _UNNAMED: 0.95}


@dataclass(frozen=True)
class InferredKey(ForeignKey):
    basis: str


def keyed_sources(tables: Iterable[Table]) -> set[str]:
    """The sources that declare keys of their own."""
    return {
        table.source
        for table in tables
        if not table.derived_from
        and (table.primary_key or any(not isinstance(key, InferredKey) for key in table.foreign_keys))
    }


def spans_plain_files(tables: list[Table]) -> bool:
    """Whether the tables come from several files or frames, not all of which declare keys."""
    mains = [table for table in tables if not table.derived_from]
    # A sheet's source is its file's, a comma and its title. A frame's is the name of its type.
    origins = {id(table) if table.source.isidentifier() else table.source.partition(", ")[0] for table in mains}
    return len(origins) > 1 and not {table.source for table in mains} <= keyed_sources(mains)


def infer_links(connection: duckdb.DuckDBPyConnection, tables: list[Table]) -> None:
    """Give each column of a plain table the one key that fits it best. Where two fit equally, it gets none."""
    mains = [table for table in tables if not table.derived_from]
    for table in mains:
        table.foreign_keys = [key for key in table.foreign_keys if not isinstance(key, InferredKey)]
    declared, values = keyed_sources(mains), _Values(connection)
    by_word: dict[str, list[Table]] = defaultdict(list)
    for table in mains:
        for word in _subject(table):
            by_word[word].append(table)
    for table in (table for table in mains if table.source not in declared):
        for column in (column for column in table.columns if column.type in ("text", "integer")):
            named = [other for word in _words(column.name) for other in by_word.get(word, ())]
            others = mains if len(mains) <= _MOST_LOOSE_TABLES else named if len(named) <= _MOST_LOOSE_TABLES else []
            fits = sorted(_fits(values, table, column, dict.fromkeys(others)), key=lambda fit: fit[0], reverse=True)
            if fits and (len(fits) == 1 or fits[0][0] > fits[1][0]):
                table.foreign_keys.append(fits[0][1])


def _fits(
    values: "_Values", table: Table, column: Column, others: Iterable[Table]
) -> Iterator[tuple[tuple[int, float], InferredKey]]:
    for other in others:
        if other is table or any(_points_back(key, table, column) for key in other.foreign_keys):
            continue
        for target in (target for target in other.columns if target.type == column.type):
            agreement = _agreement(table, column, other, target, values)
            if agreement is None or (agreement == _UNNAMED and not _is_telling(values, table, column, other)):
                continue
            overlap = values.overlap(table, column, other, target)
            if overlap >= _LEAST_OVERLAP[agreement]:
                basis = f"inferred: {overlap:.0%} of the values checked are there"
                yield (agreement, overlap), InferredKey((column.name,), other.name, (target.name,), basis)


def _points_back(key: ForeignKey, table: Table, column: Column) -> bool:
    return key.table == table.name and key.references == (column.name,)


def _agreement(table: Table, column: Column, other: Table, target: Column, values: "_Values") -> int | None:
    """None where the names rule a link out. Small whole numbers overlap by chance, so they need names that agree."""
    own, theirs = _words(column.name), _words(target.name)
    marks = _KEY_WORDS | _LABEL_WORDS
    subject, own_subject = _subject(other), _subject(table)
    is_own_name = own <= (marks - {"sku", "uuid"}) | own_subject and not (own & subject and subject < own_subject)
    if is_own_name and not values.repeats(table, column):
        return None  # the table's own id or name: others refer to it
    is_key_like = column.type == "text" or own & _KEY_WORDS or own <= subject
    if (
        own & subject
        and is_key_like
        and theirs
        and theirs <= subject | (marks if column.type == "text" else _KEY_WORDS)
    ):
        return _NAMES_TABLE
    if own == theirs and (column.type == "text" or own & _KEY_WORDS or any(word.endswith("id") for word in own)):
        return _SAME_NAME
    return _UNNAMED if column.type == "text" else None


def _is_telling(values: "_Values", table: Table, column: Column, other: Table) -> bool:
    """With no help from the names, only text that repeats, and has several values, may refer to a small table."""
    is_varied = values.distinct(table, column) >= _LEAST_UNNAMED_VALUES
    return other.row_count <= _HEAD_ROWS and is_varied and values.repeats(table, column)


def _subject(table: Table) -> frozenset[str]:
    return frozenset(word for word in _words(table.name) - _KEY_WORDS if len(word) > 1 and not word.isdigit())


@cache
def _words(name: str) -> frozenset[str]:
    """In lower case, and roughly in the singular."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).replace("#", " no ").lower()
    found = re.findall(r"[^\W_]+", spaced)
    return frozenset(word if word in _KEY_WORDS | _LABEL_WORDS else _ENDING.sub("", word) for word in found)


class _Values:
    """Looks at the first rows of each table, and at the whole of one only to confirm a likely key."""

    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection
        self._heads: dict[Table, dict[str, list[Any]]] = {}
        self._sets: dict[tuple[Table, str], set[Any]] = {}

    def head(self, table: Table) -> dict[str, list[Any]]:
        if table not in self._heads:
            names = [column.name for column in table.columns if column.type in ("text", "integer")]
            query = f"SELECT {', '.join(map(quote_name, names))} FROM {table.sql_name} LIMIT {_HEAD_ROWS}"
            rows = self._connection.execute(query).fetchall()
            self._heads[table] = {name: [r[at] for r in rows if r[at] is not None] for at, name in enumerate(names)}
        return self._heads[table]

    def repeats(self, table: Table, column: Column) -> bool:
        return self.distinct(table, column) < len(self.head(table)[column.name])

    def distinct(self, table: Table, column: Column) -> int:
        return len(self._set(table, column))

    def overlap(self, table: Table, column: Column, other: Table, target: Column) -> float:
        """The share of the column's values that the target holds; 0 unless the target holds each value once."""
        keys, wanted = self._set(other, target), self._set(table, column)
        if not wanted or self.repeats(other, target) or len(keys) < 0.9 * min(other.row_count, _HEAD_ROWS):
            return 0.0
        if other.row_count <= _HEAD_ROWS:
            return len(wanted & keys) / len(wanted)
        name = quote_name(target.name)
        counts = f"count({name}), count(DISTINCT {name}), count(*) FILTER ({name} IN (SELECT unnest(?)))"
        query = f"SELECT {counts} FROM {other.sql_name}"
        [(filled, distinct, found)] = self._connection.execute(query, [list(wanted)]).fetchall()
        return float(found / len(wanted)) if filled == distinct else 0.0

    def _set(self, table: Table, column: Column) -> set[Any]:
        if (table, column.name) not in self._sets:
            self._sets[table, column.name] = set(self.head(table)[column.name])
        return self._sets[table, column.name]
