"""Write a repaired query in SQLite's dialect, which is the form that Spider's scorer runs."""

import re
from collections.abc import Mapping

import sqlglot
from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError

from tablellm.sql.parsing import aggregates, arguments, call_name, fill, parse, write
from tablellm.tables.table import Table

_DATE_FIELDS = {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H", "minute": "%M", "dayofweek": "%w", "dow": "%w"}
_TRANSLATIONS = {
    ("julian", 1): "JULIANDAY(a) + 0.5",
    ("epoch", 1): "CAST(STRFTIME(a, '%s') AS INT)",
    ("quarter", 1): "(CAST(STRFTIME(a, '%m') AS INT) + 2) // 3",
    ("localtimestamp", 0): "CURRENT_TIMESTAMP",
    ("today", 0): "CURRENT_DATE",
    ("contains", 2): "INSTR(a, b) > 0",
    ("starts_with", 2): "INSTR(a, b) = 1",
    ("ends_with", 2): "SUBSTR(a, -LENGTH(b)) = b",
    ("left", 2): "SUBSTR(a, 1, b)",
    ("right", 2): "SUBSTR(a, -(b))",
    ("mean", 1): "AVG(a)",
    ("first", 1): "a",  # SQLite takes a column that is not grouped from one row of the group
    ("any_value", 1): "a",
    **{(name, 1): f"CAST(STRFTIME(a, '{code}') AS INT)" for name, code in _DATE_FIELDS.items()},
}
_EXTREMES = {"arg_max": "MAX", "max_by": "MAX", "arg_min": "MIN", "min_by": "MIN"}


def to_sqlite(sql: str, tables: Mapping[str, Table]) -> str:
    """One line. A query that cannot be translated is returned as it is, and fails in SQLite."""
    if tree := parse(sql):
        try:
            sql = _translate(tree.copy(), tables)
        except (SqlglotError, RecursionError, ValueError):
            sql = sql.strip()
    return re.sub(r"\s*[\t\r\n]\s*", " ", sql)


def _translate(tree: exp.Expr, tables: Mapping[str, Table]) -> str:
    for node in list(tree.walk())[::-1]:
        if isinstance(node, exp.Func):
            _translate_call(node)
        elif isinstance(node, exp.Select) and node.args.get("group") and node.args["group"].args.get("all"):
            keys = [output.unalias().copy() for output in node.expressions if not aggregates(output)]
            node.set("group", exp.Group(expressions=keys) if keys else None)
        elif isinstance(node, exp.NullSafeEQ | exp.NullSafeNEQ):  # the scorer deletes every DISTINCT
            same = exp.Is(this=node.this, expression=node.expression)
            node.replace(same if isinstance(node, exp.NullSafeEQ) else exp.Not(this=same))
        elif isinstance(node, exp.ILike):
            node.replace(exp.Like(**node.args))  # SQLite's LIKE ignores case
        elif isinstance(node, exp.Column) and node.name == "rowid" and not _has_column(tables, "rowid"):
            node.replace(fill("(a - 1)", a=node))
        elif isinstance(node, exp.Identifier):
            node.set("this", node.name.replace("value", "VALUE"))  # the scorer overwrites "value" with 1
        elif node.is_string and re.search(r"[\t\r\n]", node.name):
            node.replace(_without_breaks(node.name))
    tree = sqlglot.parse_one(write(tree), "duckdb")
    for query in list(tree.find_all(exp.Subquery)):
        if isinstance(query.parent, exp.SetOperation):  # SQLite takes no brackets around an operand
            query.replace(exp.select("*").from_(query.copy()))
    return tree.sql("sqlite", comments=False, unsupported_level=ErrorLevel.IGNORE)


def _translate_call(call: exp.Func) -> None:
    name, given = call_name(call), arguments(call)
    if name in ("extract", "date_part") and len(given) == 2:
        name, given = given[0].name.lower(), given[1:]
    if template := _TRANSLATIONS.get((name, len(given))):
        _replace(call, fill(template, **dict(zip("ab", given, strict=False))))
    if name == "first" and (ordered := call.find(exp.Ordered)):
        _from_extreme_row(call, given[0], fill("MAX(a)" if ordered.args.get("desc") else "MIN(a)", a=ordered.this))
    elif name in _EXTREMES and len(given) == 2:
        _from_extreme_row(call, given[0], fill(f"{_EXTREMES[name]}(a)", a=given[1]))


def _from_extreme_row(call: exp.Expr, value: exp.Expr, extreme: exp.Expr) -> None:
    """SQLite reads a bare column from the row of the query's MIN or MAX."""
    select = call.parent_select
    _replace(call, value.copy())
    if not select or extreme in aggregates(select):
        return
    if select.args.get("group") or aggregates(select):
        select.having(fill("a IS a", a=extreme), copy=False)
    else:
        order = exp.Ordered(this=extreme.this, desc=isinstance(extreme, exp.Max), nulls_first=False)
        select.order_by(order, append=False, copy=False).limit(1, copy=False)


def _replace(old: exp.Expr, new: exp.Expr) -> None:
    old.replace(exp.Paren(this=new) if isinstance(new, exp.Binary) else new)


def _without_breaks(text: str) -> exp.Expr:
    pieces = re.split(r"([\t\r\n])", text)
    spelt = (f"CHR({ord(piece)})" if i % 2 else write(exp.Literal.string(piece)) for i, piece in enumerate(pieces))
    return fill(f"({' || '.join(spelt)})")


def _has_column(tables: Mapping[str, Table], name: str) -> bool:
    return any(table.column(name) for table in tables.values())
