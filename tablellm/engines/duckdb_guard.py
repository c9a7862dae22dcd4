"""Decide whether DuckDB may run a statement.

The check reads the tree from DuckDB's own parser, so what is checked is what would run. The locked configuration
behind it would stop file access too, but not writes to tables.
"""

import json
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

import duckdb

from tablellm.errors import QueryError, QueryRefused

_SOURCES = {"BASE_TABLE", "SUBQUERY", "JOIN", "EMPTY", "EXPRESSION_LIST", "PIVOT", "TABLE_FUNCTION"}
_QUERIES = {"SELECT_NODE", "SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "CTE_NODE"}
_TABLE_FUNCTIONS = {"unnest", "range", "generate_series", "json_each", "json_tree"}
_STATE_FUNCTIONS = {
    *("current_setting", "getenv", "getvariable", "nextval", "setval", "currval", "setseed", "write_log"),
    *("sleep_ms", "json_serialize_plan"),
}
_LISTED_TABLES = 20
_CATALOG_PREFIXES = ("duckdb_", "pg_", "sqlite_", "pragma_")

# These build a value of any size outside the memory limit, and ignore an interrupt meanwhile.
# Each is shadowed by a macro that checks the size first: name -> (parameters, size) for each overload.
MAX_BUILT_LENGTH = 100_000
_SERIES = [
    ("a", "abs(a)"),
    ("a, b", "abs(b - a)"),
    ("a, b, c", "abs({b} - {a}) / {c}".format(**{name: f"__magnitude({name})" for name in "abc"})),
]
_BUILDERS = {
    "repeat": [("a, b", "length(a) * b")],
    "lpad": [("a, b, c", "b")],
    "rpad": [("a, b, c", "b")],
    "bitstring": [("a, b", "b")],
    "list_resize": [("a, b", "b"), ("a, b, c", "b")],
    "array_resize": [("a, b", "b"), ("a, b, c", "b")],
    "range": _SERIES,
    "generate_series": _SERIES,
}
_MAGNITUDE = """CREATE TEMP MACRO __magnitude(x) AS coalesce(
    try_cast(x::VARCHAR AS DOUBLE),
    epoch(try_cast(x::VARCHAR AS TIMESTAMP)),
    epoch(try_cast(x::VARCHAR AS INTERVAL)))"""


def guard(cursor: duckdb.DuckDBPyConnection, sql: str, tables: frozenset[str]) -> None:
    """Raise unless `sql` is one query over `tables` (in lower case), and make `cursor` ready to run it."""
    nodes = list(_walk(_parse(cursor, sql)))
    local_names = {entry["key"].lower() for node in nodes for entry in node.get("cte_map", {}).get("map", [])}
    called = set()
    for node in nodes:
        kind = node.get("type")
        if node.get("class") == "FUNCTION":
            called.add(_checked_function(node))
        elif kind == "BASE_TABLE":
            _check_table(node, tables, local_names)
        elif kind == "TABLE_FUNCTION" and node["function"]["function_name"].lower() not in _TABLE_FUNCTIONS:
            raise QueryRefused(f"{node['function']['function_name']}() is refused: a query reads loaded tables only.")
        elif isinstance(kind, str) and kind.endswith("_NODE") and kind not in _QUERIES:
            raise QueryRefused("Only queries (SELECT) can run; this one holds a statement that changes data.")
        if "from_table" in node:
            _check_source(node["from_table"])
    _limit_builders(cursor, called & _BUILDERS.keys())


def _parse(cursor: duckdb.DuckDBPyConnection, sql: str) -> Any:
    if "\0" in sql:
        raise QueryError("The query holds a NUL character.")
    [(text,)] = cursor.execute("SELECT json_serialize_sql(?::VARCHAR, skip_null := true)", [sql]).fetchall()
    tree = json.loads(text)
    if tree["error"]:
        if tree["error_type"] == "parser":
            raise QueryError(f"Parser Error: {tree['error_message']}")
        raise QueryRefused("Only one query (SELECT) can run; anything that writes, attaches or sets is refused.")
    if len(tree["statements"]) != 1:
        raise QueryRefused(f"Only one query can run at a time; this text holds {len(tree['statements'])}.")
    return tree["statements"][0]


def _walk(tree: Any) -> Iterator[dict[str, Any]]:
    pending = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, dict):
            yield item
            pending.extend(item.values())
        elif isinstance(item, list):
            pending.extend(item)


def _check_source(source: dict[str, Any]) -> None:
    if source["type"] not in _SOURCES:
        raise QueryRefused("Only queries (SELECT) can run; use `describe` to see the tables.")


def _check_table(node: dict[str, Any], tables: frozenset[str], local_names: set[str]) -> None:
    name = node["table_name"].lower()
    in_our_schema = (node.get("catalog_name") or "memory", node.get("schema_name") or "main") == ("memory", "main")
    # A CTE's name is in scope for only part of a query; elsewhere it must not fall through to the catalog.
    is_local = name in local_names and not name.startswith(_CATALOG_PREFIXES)
    if not in_our_schema or not (name in tables or is_local):
        label = "The tables are" if len(tables) <= _LISTED_TABLES else "The nearest names are"
        listed = sorted(get_close_matches(name, tables, _LISTED_TABLES, cutoff=0))
        raise QueryRefused(f"There is no table {node['table_name']!r}. {label}: {', '.join(listed)}.")


def _checked_function(node: dict[str, Any]) -> str:
    name: str = node["function_name"].lower()
    if name in _STATE_FUNCTIONS or name.startswith(_CATALOG_PREFIXES) or (name in _BUILDERS and node.get("schema")):
        raise QueryRefused(f"{name}() is refused: a query reads loaded tables only.")
    return name


def _limit_builders(cursor: duckdb.DuckDBPyConnection, names: set[str]) -> None:
    if names:
        cursor.execute(_MAGNITUDE)
    for name in names:
        refusal = f"error('{name}() may build at most {MAX_BUILT_LENGTH} items')"
        # The check sits inside the first argument: beside the call, constant folding would still run it.
        overloads = (
            f"({parameters}) AS system.main.{name}"
            f"(CASE WHEN {size} > {MAX_BUILT_LENGTH} THEN {refusal} ELSE a END{parameters[1:]})"
            for parameters, size in _BUILDERS[name]
        )
        cursor.execute(f"CREATE TEMP MACRO {name}{', '.join(overloads)}")
