"""The rough type of an expression, and the comparisons in a query."""

from collections.abc import Iterator
from typing import Literal

from sqlglot import exp

from tablellm.sql.parsing import arguments, call_name
from tablellm.sql.rules.draft import PART, Draft
from tablellm.tables.table import ColumnType

Kind = Literal["text", "number", "boolean", "date", "timestamp", "time", "nested"]

ORDERINGS = (exp.GT, exp.GTE, exp.LT, exp.LTE)
ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.IntDiv, exp.Mod, exp.Pow, exp.Neg)
DATE_FIELDS = {"year", "quarter", "month", "week", "day", "dayofweek", "dayofmonth", "dayofyear", "isodow", "hour"}
# Functions by what their first argument must be.
OF_NUMBERS = {"sum", "avg", "mean", "median", "stddev", "stddev_pop", "stddev_samp", "variance", "abs", "round"}
OF_NUMBERS |= {"floor", "ceil", "ceiling", "sqrt", "ln", "quantile_cont"}
_TEXT_TO_TEXT = {"lower", "upper", "trim", "ltrim", "rtrim", "substr", "substring", "replace", "left", "right"}
_TEXT_TO_TEXT |= {"split_part", "regexp_extract", "regexp_replace"}
OF_TEXT = _TEXT_TO_TEXT | {"length", "instr", "starts_with", "ends_with", "contains", "regexp_matches"}

_RETURNS: dict[str, Kind] = {
    **dict.fromkeys(_TEXT_TO_TEXT | {"strftime", "concat", "monthname", "dayname"}, "text"),
    **dict.fromkeys(OF_NUMBERS - {"median", "quantile_cont", "avg"} | DATE_FIELDS, "number"),
    **dict.fromkeys(("count", "length", "instr", "extract", "date_part", "date_diff", "julian", "epoch"), "number"),
    **dict.fromkeys(("current_date", "make_date"), "date"),
    **dict.fromkeys(("localtimestamp", "current_timestamp", "strptime"), "timestamp"),
}


def kind_of(draft: Draft, node: exp.Expr) -> Kind | None:
    """None where it is not plain to see: the rules then leave the expression alone."""
    while isinstance(node, exp.Paren) and PART not in node.meta:
        node = node.this
    if PART in node.meta:
        return as_kind(node.meta[PART])
    if isinstance(node, exp.Column) and (field := draft.field(node)):
        return kind_of(draft, field.expression) if field.expression else as_kind(field.type)
    if isinstance(node, exp.Column | exp.Alias):
        named = node.this if isinstance(node, exp.Alias) else draft.referent(node)
        return None if named is node else kind_of(draft, named)
    if isinstance(node, exp.Subquery):
        return kind_of(draft, node.selects[0]) if len(node.selects) == 1 else None
    if isinstance(node, exp.Literal | exp.DPipe):
        return "number" if node.is_number else "text"
    if isinstance(node, exp.Cast):
        return _cast_kind(node.to)
    if isinstance(node, ARITHMETIC):
        # Remembered, or a sum of hundreds of columns would be walked once for each.
        if node.meta.get("is_number") or all(kind_of(draft, x) in ("number", "text") for x in node.iter_expressions()):
            node.meta["is_number"] = True
            return "number"
        return None
    if isinstance(node, exp.Predicate | exp.Connector | exp.Boolean):
        return "boolean"
    if call_name(node) in ("min", "max", "first", "any_value", "arg_min", "arg_max") and arguments(node):
        return kind_of(draft, arguments(node)[0])
    if call_name(node) in ("avg", "median") and arguments(node):
        return "number" if kind_of(draft, arguments(node)[0]) in ("number", "text") else None
    return _RETURNS.get(call_name(node))


def as_kind(column_type: ColumnType | None) -> Kind | None:
    return "number" if column_type == "integer" or column_type == "decimal" else column_type


def _cast_kind(to: exp.DataType) -> Kind | None:
    if to.is_type(*exp.DataType.NUMERIC_TYPES):
        return "number"
    if to.is_type(*exp.DataType.TEXT_TYPES):
        return "text"
    return "date" if to.is_type("date") else "timestamp" if to.is_type("timestamp", "timestampntz") else None


def comparisons(draft: Draft) -> Iterator[tuple[exp.Expr, exp.Expr, list[exp.Expr]]]:
    """Each comparison, with its subject and what that is compared with. A constant is the subject only of another."""
    for node in draft.nodes(exp.Predicate):
        if isinstance(node, (exp.EQ, exp.NEQ, *ORDERINGS)):
            is_reversed = isinstance(node.this, exp.Literal)
            yield (node, node.expression, [node.this]) if is_reversed else (node, node.this, [node.expression])
        elif isinstance(node, exp.Between):
            yield node, node.this, [node.args["low"], node.args["high"]]
        elif isinstance(node, exp.In) and (others := node.expressions or [node.args.get("query")])[0]:
            yield node, node.this, list(others)


def value_slot(node: exp.Expr) -> exp.Expr:
    """Where to convert an operand: for a subquery, on its one output, since it may have many rows."""
    if isinstance(node, exp.Subquery) and isinstance(node.this, exp.Select) and len(node.selects) == 1:
        return node.selects[0].unalias()
    return node
