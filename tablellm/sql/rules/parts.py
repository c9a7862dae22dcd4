"""Compound cells such as "3rd" or "W 21-7": compute on their parts, and show them as written."""

import re

from sqlglot import exp

from tablellm.sql.names import identifier
from tablellm.sql.parsing import arguments, call_name, fill, write
from tablellm.sql.rules.draft import PART, Draft, swap
from tablellm.sql.rules.kinds import (
    ARITHMETIC,
    DATE_FIELDS,
    OF_NUMBERS,
    as_kind,
    comparisons,
    kind_of,
    value_slot,
)
from tablellm.tables.table import Part

_PLAIN_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_ISO_DATE = re.compile(r"\d{4}-\d\d(-\d\d( [\d:]+)?)?")


def measure_compounds(draft: Draft) -> None:
    """A compound column that is sorted, computed on or compared by size stands for its first part."""
    if not any(column.parts for table in draft.tables.values() for column in table.columns):
        return
    for comparison, subject, others in comparisons(draft):
        _measure_comparison(draft, comparison, subject, others)
    for node in draft.nodes(exp.Ordered, exp.Func, *ARITHMETIC):
        name = call_name(node)
        if isinstance(node, exp.Ordered) and not isinstance(node.parent and node.parent.parent, exp.SetOperation):
            _measure(draft, node.this)
        elif isinstance(node, ARITHMETIC) or name in OF_NUMBERS or name in ("greatest", "least"):
            for operand in arguments(node):
                _measure(draft, operand)
        elif name in DATE_FIELDS or name in ("strftime", "extract", "date_diff", "julian", "date_trunc", "date_part"):
            for operand in arguments(node):
                _measure(draft, operand, "date")
        elif isinstance(node, exp.Cast) and kind_of(draft, node) in ("number", "date"):
            _measure(draft, node.this, kind_of(draft, node))
        elif name in ("arg_min", "arg_max", "min_by", "max_by") and len(node.expressions) > 1:
            _measure(draft, node.expressions[1])
    for extreme in draft.nodes(exp.Min, exp.Max):
        if len(given := arguments(extreme)) == 1 and (part := _measuring_part(draft, given[0])):
            swap(extreme, fill(f"ARG_{call_name(extreme).upper()}(x, y)", x=given[0], y=_applied(part, given[0])))


def _measure_comparison(draft: Draft, comparison: exp.Expr, subject: exp.Expr, others: list[exp.Expr]) -> None:
    by_size = not isinstance(comparison, exp.EQ | exp.NEQ | exp.In)
    sides = [subject, *others]
    part = next(filter(None, (_measuring_part(draft, side) for side in sides)), None)
    if not part or any(side.is_string and not re.search(r"\d", side.name) for side in sides):
        return
    is_extreme = any(isinstance(value_slot(side), exp.Min | exp.Max) for side in sides)
    kinds = {kind_of(draft, side) for side in sides}
    if not (by_size or is_extreme or kinds & {"number", "date", "timestamp"}):
        return
    for side in sides:
        if not side.is_string:
            _measure(draft, side, "number" if "number" in kinds and as_kind(part.type) != "date" else None)
        elif not _PLAIN_NUMBER.fullmatch(side.name) and not (part.type == "date" and _ISO_DATE.fullmatch(side.name)):
            side.replace(_applied(part, side))  # time < '1:02.5'


def _measure(draft: Draft, node: exp.Expr, kind: str | None = None) -> None:
    if not (part := _measuring_part(draft, node, kind)):
        return
    slot = value_slot(node)
    cell = draft.referent(slot)
    if isinstance(cell, exp.Min | exp.Max):
        swap(slot, type(cell)(this=_applied(part, arguments(cell)[0])))
    elif call_name(cell) == "first":
        picked = swap(slot, cell.copy())
        arguments(picked)[0].replace(_applied(part, arguments(cell)[0]))
    else:
        swap(slot, _applied(part, cell))


def _measuring_part(draft: Draft, node: exp.Expr, kind: str | None = None) -> Part | None:
    field = draft.cells(node)
    if not field or field.part or not field.column or field.type != "text":
        return None
    parts = [part for part in field.column.parts if kind is None or as_kind(part.type) == kind]
    return parts[0] if parts and parts[0].type != "text" else None


def expand_parts(draft: Draft) -> None:
    """A part is named like a column, but exists only as an expression."""
    found = [(column, field) for column in draft.nodes(exp.Column) if (field := draft.field(column)) and field.part]
    for column, field in found:
        if field.part and field.column:
            cell = exp.Column(this=identifier(field.column.name), table=column.args.get("table"))
            swap(column, _applied(field.part, cell))


def _applied(part: Part, cell: exp.Expr) -> exp.Expr:
    """The part's expression over `cell`. The comment names it, for people and for `read_aloud`."""
    applied = exp.Paren(this=fill(part.expression))
    for column in list(applied.find_all(exp.Column)):
        column.replace(cell.copy())
    applied.meta[PART] = part.type
    if isinstance(cell, exp.Column | exp.Literal):
        applied.add_comments([f" {write(cell) if cell.is_string else part.name} "])
    return applied
