"""Where another engine reads the same words differently, say what DuckDB means. The tree must carry its types."""

import re
from collections.abc import Callable
from typing import Any

from sqlglot import exp

from tablellm.engines.functions import DATE_CODES, SYNONYMS
from tablellm.engines.target import POSTGRES, Target
from tablellm.errors import QueryRefused

Kind = exp.DataType.Type
_TYPES = {
    Kind.BOOLEAN: ("BOOLEAN", "BOOLEAN"),
    Kind.DATE: ("DATE", "DATE"),
    Kind.TIME: ("TIME", "TIME"),
    **dict.fromkeys((Kind.TEXT, Kind.VARCHAR, Kind.CHAR), ("TEXT", "STRING")),
    **dict.fromkeys((Kind.DOUBLE, Kind.FLOAT), ("FLOAT8", "DOUBLE")),
    **dict.fromkeys((Kind.TIMESTAMP, Kind.TIMESTAMPNTZ, Kind.DATETIME), ("TIMESTAMP", "TIMESTAMP_NTZ")),
    **dict.fromkeys(exp.DataType.INTEGER_TYPES - {Kind.BIT}, ("BIGINT", "BIGINT")),
}
_WHOLE = "year quarter month day hour minute second week dayofweek isodow dayofyear length instr date_diff count_if"
_RETURNS = {
    **dict.fromkeys((*_WHOLE.split(), "row_number", "rank", "dense_rank"), Kind.BIGINT),
    **dict.fromkeys(("lower", "upper", "replace", "substr", "left", "right", "split_part", "concat"), Kind.TEXT),
    **dict.fromkeys(("contains", "starts_with", "ends_with", "regexp_matches"), Kind.BOOLEAN),
    **dict.fromkeys(("date", "today", "last_day", "make_date"), Kind.DATE),
}
_PASSES_ON = {"lag", "lead", "first", "first_value", "last_value", "arg_max", "arg_min", "greatest", "least", "nullif"}
_SECONDS = {"second": 1, "minute": 60, "hour": 3600}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_INTERVALS = {"week": "'7' DAY", "quarter": "'3' MONTH"}
_INTERVALS |= {unit: f"'1' {unit}" for unit in ("year", "month", "day", *_SECONDS)}


def keep_meaning(tree: exp.Expr, target: Target) -> None:
    for query in list(tree.find_all(exp.Select, exp.SetOperation)):
        _group_by_outputs(query)
        _sort_by_outputs(query)
    for node in list(tree.dfs())[::-1]:  # inner nodes first, since a finished call is text
        kind = _kind(node)
        if (rule := _RULES.get(type(node))) and (new := rule(node, target)) and new is not node:
            new.type = exp.DataType(this=kind)
            node.replace(new)


def _kind(node: exp.Expr) -> Any:
    if isinstance(node, exp.Anonymous | exp.AnonymousAggFunc):
        name = _name(node)
        return _kind(node.expressions[0]) if name in _PASSES_ON else _RETURNS.get(name, Kind.UNKNOWN)
    if isinstance(node, exp.Paren | exp.Window | exp.Order | exp.Min | exp.Max):
        return _kind(node.this) if node.this else Kind.UNKNOWN
    if isinstance(node, exp.Sub) and _kind(node.this) == _kind(node.expression) == Kind.DATE:
        return Kind.BIGINT
    return node.type.this if node.type else Kind.UNKNOWN


def _name(call: exp.Expr) -> str:
    return SYNONYMS.get(call.name.lower(), call.name.lower())


def _is_whole(node: exp.Expr) -> bool:
    return _kind(node) in exp.DataType.INTEGER_TYPES


def _is_text(node: exp.Expr) -> bool:
    return _kind(node) in exp.DataType.TEXT_TYPES


def _as(node: exp.Expr, kind: Any, target: Target) -> exp.Expr:
    return target.call("cast to", node, _TYPES[kind][target.column])


def _group_by_outputs(query: exp.Query) -> None:
    group = query.args.get("group")
    if group and group.args.get("all"):
        keys = [e.unalias().copy() for e in query.selects if e.find(exp.Column) and not e.find(exp.AggFunc, exp.Window)]
        query.set("group", exp.Group(expressions=keys) if keys else None)


def _call(call: exp.Expr, target: Target) -> exp.Expr:
    name, given = _name(call), list(call.expressions)
    if name == "date_part":
        return _date_field(given[0], given[1], target)
    if name == "date_diff":
        return _date_diff(_unit(given[0]), _dated(given[1], target), _dated(given[2], target), target)
    if name == "strftime":
        date, layout = given[::-1] if given[0].is_string and "%" in given[0].name else given
        return _strftime(date, layout, target)
    if name == "first" and isinstance(given[0], exp.Order) and len(given[0].expressions) == 1:
        [key] = given[0].expressions
        return target.call("arg_max" if key.args.get("desc") else "arg_min", given[0].this, key.this)
    return target.call(name, *given)


def _unit(node: exp.Expr) -> str:
    if not (node.is_string or isinstance(node, exp.Var)) or not node.name.isalpha():
        raise QueryRefused("A unit of time must be written out, such as 'day'.")
    return node.name.lower().removesuffix("s")


def _dated(node: exp.Expr, target: Target) -> exp.Expr:
    return _as(node, Kind.TIMESTAMP, target) if node.is_string else node


def _date_field(unit: exp.Expr, date: exp.Expr, target: Target) -> exp.Expr:
    return target.call(_unit(unit), _dated(date, target))


def _date_diff(unit: str, start: exp.Expr, end: exp.Expr, target: Target) -> exp.Expr:
    """DuckDB counts the boundaries that are crossed, but for weeks."""

    def count(date: exp.Expr) -> exp.Expr:
        if unit in _SECONDS:
            return target.call("floor", target.call("true division", target.call("epoch", date), str(_SECONDS[unit])))
        months = target.call("year", date) * 12 + target.call("month", date) - 1
        return target.call("whole division", months, str(_MONTHS[unit]))

    if unit in ("day", "week"):
        days = target.call("days between", start, end)
        return days if unit == "day" else target.call("whole division", days, "7")
    if unit not in _SECONDS | _MONTHS:
        raise QueryRefused(f"date_diff() in {unit}s cannot run on {target.name}.")
    return exp.Paren(this=count(end) - count(start))


def _strftime(date: exp.Expr, layout: exp.Expr, target: Target) -> exp.Expr:
    if layout.is_string and layout.name == "%w":
        return _as(target.call("dayofweek", date), Kind.TEXT, target)
    pieces = re.findall(r"%-?.?|[^%]+", layout.name)
    if not layout.is_string or any(re.search("[%'\"\\\\]", piece) and piece not in DATE_CODES for piece in pieces):
        raise QueryRefused(f"On {target.name}, strftime() takes a written format of {' '.join(DATE_CODES)}.")
    mark = '"' if target is POSTGRES else "'"
    spelt = (DATE_CODES[piece][target.column] if piece in DATE_CODES else mark + piece + mark for piece in pieces)
    return target.call("strftime", _dated(date, target), exp.Literal.string("".join(spelt)))


def _cast(cast: exp.Expr, target: Target) -> exp.Expr:
    value, wanted = cast.this, cast.args["to"]
    if wanted.is_type("decimal"):
        name = f"DECIMAL({', '.join(str(int(size.name)) for size in wanted.expressions) or '18, 3'})"
    elif wanted.this in _TYPES:
        name = _TYPES[wanted.this][target.column]
    else:
        raise QueryRefused(f"A cast to {wanted.sql('duckdb')} cannot run on {target.name}.")
    is_number = wanted.this in exp.DataType.NUMERIC_TYPES
    if is_number and _kind(value) == Kind.BOOLEAN:
        return target.call("cast to", target.call("cast to", value, "INT"), name)
    exact = "DECIMAL(38, 12)" if name == "BIGINT" else name  # DuckDB rounds to a whole number; Spark would cut
    if isinstance(cast, exp.TryCast) and name not in _TYPES[Kind.TEXT]:
        if not is_number and wanted.this not in exp.DataType.TEMPORAL_TYPES:
            raise QueryRefused(f"TRY_CAST to {name} cannot run on {target.name}.")
        value = target.call("try number" if is_number else "try date", _as(value, Kind.TEXT, target), exact)
    elif name == "BIGINT" and not _is_whole(value):
        value = target.call("cast to", value, exact) if _is_text(value) else value
    if name == "BIGINT" and not _is_whole(value):
        value = target.call("round", value)
    return target.call("cast to", value, name)


def _add_or_subtract(node: exp.Expr, target: Target) -> exp.Expr | None:
    left, right = node.this, node.expression
    if _kind(left) == _kind(right) == Kind.DATE:
        return target.call("days between", right, left)
    if _kind(left) == Kind.DATE and _is_whole(right):
        return target.call("add days", left, right if isinstance(node, exp.Add) else -right)
    return None


def _multiply(node: exp.Expr, target: Target) -> None:
    """Two 32-bit columns overflow at about two billion."""
    if _is_whole(node.this) and _is_whole(node.expression):
        node.set("this", _as(node.this, Kind.BIGINT, target))


def _divide(node: exp.Expr, target: Target) -> exp.Expr:
    is_whole = isinstance(node, exp.IntDiv) and not {_kind(node.this), _kind(node.expression)} & exp.DataType.REAL_TYPES
    return target.call("whole division" if is_whole else "true division", node.this, node.expression)


def _interval(node: exp.Expr, target: Target) -> exp.Expr:
    if not (unit := node.args.get("unit")) or _unit(unit) not in _INTERVALS:
        raise QueryRefused(f"On {target.name}, write an interval as a number and one unit: INTERVAL 3 DAY.")
    return target.call("interval of", target.call("cast to", node.this, "INT"), _INTERVALS[_unit(unit)])


def _like(node: exp.Expr, target: Target) -> None:
    """In DuckDB a backslash escapes nothing."""
    pattern = node.expression
    if not isinstance(node.parent, exp.Escape) and not (pattern.is_string and "\\" not in pattern.name):
        node.set("expression", target.call("plain pattern", pattern))


def _sum(node: exp.Expr, target: Target) -> None:
    if _kind(node.this) == Kind.BOOLEAN:
        node.set("this", target.call("cast to", node.this, "INT"))
    elif isinstance(node, exp.Avg) and _kind(node.this) == Kind.DECIMAL:  # Spark would keep four more digits only
        node.set("this", _as(node.this, Kind.DOUBLE, target))


def _in_byte_order(node: exp.Expr, target: Target) -> None:
    """DuckDB orders text by its bytes; a server may order it by a language's rules."""
    if _is_text(node.this) and not node.this.is_string:
        node.set("this", target.call("byte order", node.this))


def _sort_by_outputs(query: exp.Query) -> None:
    """Under DISTINCT or UNION a sort key must be one of the outputs, so it is the output that takes the order."""
    if not (order := query.args.get("order")):
        return
    if isinstance(first := order.expressions[0].this, exp.Var) and first.name.upper() == "ALL":
        keys = [order.expressions[0].copy() for _ in query.selects]
        order.set("expressions", keys)
        for key, each in zip(keys, query.selects, strict=True):
            key.set("this", exp.column(each.alias, quoted=True))
    for key in order.expressions:
        name = key.this.name if isinstance(key.this, exp.Column) and not key.this.table else None
        if output := next((o for o in query.selects if o.alias and (o.alias == name or o.this == key.this)), None):
            key.set("this", exp.column(output.alias, quoted=True))
            output.meta["is_sorted"] = True


def _window(node: exp.Expr, target: Target) -> None:
    """Spark numbers rows only in some order."""
    if not node.args.get("order") and not node.args.get("alias") and node.this.name.startswith("row_number("):
        node.set("order", exp.Order(expressions=[exp.Literal.number(1)]))


def _struct(node: exp.Expr, target: Target) -> exp.Expr:
    """Only as a key that compares equal even where it holds NULL."""
    if not node.find_ancestor(exp.In):
        raise QueryRefused(f"A struct cannot be built on {target.name}.")
    return target.call("row text", *(entry.expression or entry for entry in node.expressions))


def _substring(node: exp.Expr, target: Target) -> exp.Expr:
    given = (node.this, node.args.get("start") or exp.Literal.number(1), node.args.get("length"))
    return target.call("substr", *(each for each in given if each))


_RULES: dict[type[exp.Expr], Callable[[Any, Target], exp.Expr | None]] = {
    **dict.fromkeys((exp.Anonymous, exp.AnonymousAggFunc), _call),
    **dict.fromkeys((exp.Cast, exp.TryCast), _cast),
    **dict.fromkeys((exp.Add, exp.Sub), _add_or_subtract),
    **dict.fromkeys((exp.Div, exp.IntDiv), _divide),
    **dict.fromkeys((exp.Like, exp.ILike), _like),
    **dict.fromkeys((exp.Sum, exp.Avg), _sum),
    **dict.fromkeys((exp.Min, exp.Max, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.Between), _in_byte_order),
    exp.Mul: _multiply,
    exp.Mod: lambda node, target: target.call("mod", node.this, node.expression),
    exp.Extract: lambda node, target: _date_field(node.this, node.expression, target),
    exp.DayOfWeek: lambda node, target: target.call("dayofweek", node.this),
    exp.DayOfWeekIso: lambda node, target: target.call("isodow", node.this),
    exp.Interval: _interval,
    exp.Ordered: _in_byte_order,
    exp.Alias: lambda node, target: _in_byte_order(node, target) if node.meta.get("is_sorted") else None,
    exp.Window: _window,
    exp.Struct: _struct,
    exp.Substring: _substring,
}
