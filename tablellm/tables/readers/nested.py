"""Draft typed, perhaps nested, rows: objects spread into columns, and lists of objects become tables of their own."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from tablellm.engines.base import quote_name, quote_text
from tablellm.errors import InputError
from tablellm.tables.draft import TEXT, Draft, Field, cleaned
from tablellm.tables.names import column_names, identifier, unused
from tablellm.tables.options import check_width
from tablellm.tables.set_aside import set_rows_aside
from tablellm.tables.table import ForeignKey
from tablellm.tables.types.reading import Habits
from tablellm.tables.workspace import Workspace

_MOST_SPREAD_ITEMS = 4  # a pair or a triple, such as a score or a point, becomes columns
Leaf = tuple[str, str, Any]  # a column's name, its SQL, and its DuckDB type


def draft_rows(space: Workspace, query: str, from_text: bool) -> Draft:
    """`from_text` says that the fractions were written in decimal, so that they can be kept exact."""
    draft = _draft(space, query, from_text)
    if not draft.lists:
        set_rows_aside(space, draft, is_sheet=False)
    return draft


def _draft(space: Workspace, query: str, from_text: bool) -> Draft:
    relation = f"({query})"
    described = space.connection.sql(query)
    columns = [(name, quote_name(name), kind) for name, kind in zip(described.columns, described.types, strict=True)]
    if any(kind.id in ("list", "array", "struct") for _, _, kind in columns):
        relation = space.stage(query)  # it is read several times
    leaves = [leaf for column in columns for leaf in _leaves(space, relation, *column)]
    check_width(len(leaves))
    if not leaves:
        raise InputError("it has no columns.")
    lists = [leaf for leaf in leaves if _holds_objects(leaf[2])]
    if lists:
        leaves.append(("row_key", "rowid + 1", "BIGINT"))
    values = [_value(space, leaf, from_text) for leaf in leaves]
    names = column_names(f"{name}_count" if _holds_objects(kind) else name for name, _, kind in leaves)
    select = ", ".join(f"{sql} AS c{index}" for index, (sql, _) in enumerate(values))
    fields = [Field(name, f"c{index}", values[index][1]) for index, name in enumerate(names)]
    draft = Draft(space.stage(f"SELECT {select} FROM {relation}"), fields)
    draft.habits = Habits(space.options.decimal, space.options.day_first)
    if lists:
        draft.primary_key = (names[-1],)
        draft.lists = [_list_draft(space, relation, leaf, names[-1], from_text) for leaf in lists]
    return draft


def _holds_objects(kind: Any) -> bool:
    return getattr(kind, "id", None) == "list" and kind.children[0][1].id == "struct"


def _leaves(space: Workspace, relation: str, name: str, sql: str, kind: Any) -> Iterator[Leaf]:
    if kind.id == "struct" and len(kind.children) <= 200:
        for key, inner in kind.children:
            yield from _leaves(space, relation, f"{name}_{key}", f"struct_extract({sql}, {quote_text(key)})", inner)
        return
    if kind.id == "list" and kind.children[0][1].id in ("bigint", "double", "integer", "ubigint", "hugeint"):
        [(least, most)] = space.run(f"SELECT min(len({sql})), max(len({sql})) FROM {relation}")
        if least == most and 1 < (most or 0) <= _MOST_SPREAD_ITEMS:
            yield from ((f"{name}_{at}", f"{sql}[{at}]", kind.children[0][1]) for at in range(1, most + 1))
            return
    yield name, sql, kind


def _value(space: Workspace, leaf: Leaf, from_text: bool) -> tuple[str, str]:
    name, sql, kind = leaf
    written = str(kind)
    if _holds_objects(kind):
        return f"coalesce(len({sql}), 0)", "BIGINT"
    if written == "JSON":  # values of mixed types
        return cleaned(f"({sql} ->> '$')"), TEXT
    if written == "DOUBLE" and from_text:
        return f"nullif({sql}, 'NaN')::VARCHAR", TEXT
    if written.startswith(("ENUM(", "VARCHAR", "UUID", '"NULL"')) and not written.endswith("]"):
        return cleaned(f"{sql}::VARCHAR"), TEXT
    return (f"{sql}::VARCHAR", TEXT) if space.options.type_of(name) else (sql, written)


def _list_draft(space: Workspace, relation: str, leaf: Leaf, key: str, from_text: bool) -> tuple[Draft, ForeignKey]:
    name, sql, kind = leaf
    members = [member for member, _ in kind.children[0][1].children]
    parent = unused("parent_key", members)
    items = f"SELECT unnest({sql}) AS item, rowid + 1 AS parent FROM {relation}"
    query = f"SELECT parent AS {parent}, unnest(item) FROM ({items})"
    draft = replace(_draft(space, query, from_text), name=identifier(name) or "items")
    return draft, ForeignKey((parent,), "", (key,))
