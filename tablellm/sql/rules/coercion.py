"""Convert between text, numbers and dates where other engines would, and DuckDB would fail or mislead."""

import re

from sqlglot import exp

from tablellm.sql.parsing import arguments, call_name, fill, write
from tablellm.sql.rules.dates import ISO_DAY
from tablellm.sql.rules.draft import Draft, swap
from tablellm.sql.rules.kinds import ARITHMETIC, DATE_FIELDS, OF_NUMBERS, OF_TEXT, comparisons, kind_of, value_slot
from tablellm.sql.rules.values import column_cells, means_missing

_NUMBER = re.compile(r"[+-]?(?:\d{1,3}(?:,\d{3})+|\d+)?(?:\.\d+)?(?<=\d)")
_LOST_CELLS = 100  # looked at; far more than a column has ways to mark a missing value
_EXACT_DIGITS = 15  # that a DOUBLE holds
_OF_DATES = {"strftime": (0,), "date_trunc": (1,), "date_part": (1,), "extract": (1,), "date_diff": (1, 2)}
_OF_DATES |= dict.fromkeys((*DATE_FIELDS, "monthname", "dayname", "julian", "epoch"), (0,)) | {"datediff": (1, 2)}


def coerce_arguments(draft: Draft) -> None:
    """`SUM(text)`, `text + 1`, `YEAR(text)`, `LENGTH(number)`, `date LIKE '2024%'`, `AVG(boolean)`."""
    for node in draft.nodes(exp.Func, exp.Binary, exp.Neg):
        name, given = call_name(node), arguments(node)
        if isinstance(node, ARITHMETIC):
            _coerce_operands(draft, given)
        elif name in OF_NUMBERS and given:
            if name != "sum" and kind_of(draft, given[0]) == "boolean":
                swap(given[0], fill("CAST(x AS INT)", x=given[0]))
            elif name not in ("median", "quantile_cont") or _is_numeric_text(draft, given[0]):
                _to_number(draft, given[0])
        elif (name in OF_TEXT and given) or isinstance(node, exp.Like | exp.ILike):
            if kind_of(draft, given[0]) in ("number", "date", "timestamp", "time", "boolean"):
                swap(given[0], fill("CAST(x AS TEXT)", x=given[0]))
        elif type(node) is exp.Cast and kind_of(draft, node) == "number" and draft.field(node.this):
            if kind_of(draft, node.this) == "text":
                _doubt_lost_cells(draft, node.this, "DOUBLE")
                swap(node, exp.TryCast(this=node.this.copy(), to=node.args["to"]))
        elif name in _OF_DATES:
            _coerce_dates(draft, node, [given[position] for position in _OF_DATES[name] if position < len(given)])


def _coerce_operands(draft: Draft, operands: list[exp.Expr]) -> None:
    kinds = {kind_of(draft, operand) for operand in operands}
    for operand in operands:
        is_day = operand.is_string and ISO_DAY.fullmatch(operand.name)
        if is_day or kinds & {"date", "timestamp"} or any(isinstance(other, exp.Interval) for other in operands):
            if is_day or not operand.is_string:
                _to_date(draft, operand)
        elif kinds <= {"number", "text"}:
            _to_number(draft, operand)


def _coerce_dates(draft: Draft, call: exp.Expr, dates: list[exp.Expr]) -> None:
    given = arguments(call)
    wants_year = call_name(call) == "year" or any(a.name in ("%Y", "year", "YEAR") for a in given if a not in dates)
    field = draft.field(dates[0]) if len(dates) == 1 else None
    if wants_year and field and field.type == "integer" and call_name(call) != "date_trunc":
        swap(call, dates[0].copy())  # the column already holds years
        return
    for node in dates:
        _to_date(draft, node)


def coerce_comparisons(draft: Draft) -> None:
    """Text against a number compares as numbers, and text against a date as dates."""
    for comparison, subject, others in comparisons(draft):
        kind, other_kinds = kind_of(draft, subject), {kind_of(draft, other) for other in others}
        if kind in ("number", "date", "timestamp") and _is_missing_marker(comparison, others[0]):
            swap(comparison, fill("x IS NULL" if isinstance(comparison, exp.EQ) else "x IS NOT NULL", x=subject))
        elif kind == "number" and isinstance(comparison, exp.NEQ) and _is_word(others[0]):
            swap(comparison, fill("x IS NOT NULL", x=subject))  # year <> 'Total'
        elif kind == "text" and "number" in other_kinds:
            _text_against_numbers(draft, comparison, subject, others)
        elif kind == "number":
            field = draft.cells(subject)
            for other in others:
                _to_number(draft, other, field.column.unit if field and field.column else None)
        elif kind == "text" and other_kinds & {"date", "timestamp"}:
            _to_date(draft, subject)
        elif kind in ("date", "timestamp"):
            for other in (other for other in others if not other.is_string):
                _to_date(draft, other)


def _is_missing_marker(comparison: exp.Expr, other: exp.Expr) -> bool:
    return isinstance(comparison, exp.EQ | exp.NEQ) and other.is_string and means_missing(other.name)


def _is_word(node: exp.Expr) -> bool:
    return node.is_string and not re.search(r"\d", node.name)


def _text_against_numbers(draft: Draft, comparison: exp.Expr, subject: exp.Expr, others: list[exp.Expr]) -> None:
    is_equality = isinstance(comparison, exp.EQ | exp.NEQ | exp.In)
    is_code = any(other.is_string or (other.is_int and len(other.name) > _EXACT_DIGITS) for other in others)
    if is_equality and is_code:
        for other in (other for other in others if other.is_number):
            other.replace(exp.Literal.string(write(other)))
    elif isinstance(comparison, exp.NEQ) and others[0].is_number:  # a cell that is no number still differs from it
        swap(comparison, fill("COALESCE(TRY_CAST(x AS DOUBLE) <> y, x IS NOT NULL)", x=subject, y=others[0]))
    else:
        for node in (subject, *others):
            _to_number(draft, node, check=not is_equality)


def _to_number(draft: Draft, node: exp.Expr, unit: str | None = None, check: bool = True) -> None:
    if node.is_string:
        text = node.name.replace(unit or "", "").strip()
        if _NUMBER.fullmatch(text):
            node.replace(exp.Literal.number(text.replace(",", "").removeprefix("+")))
    elif kind_of(draft, node) == "text":
        node = value_slot(node)
        if isinstance(node, exp.Min | exp.Max):
            node = arguments(node)[0]  # as text, '9' would be above '10'
        if check:
            _doubt_lost_cells(draft, node, "DOUBLE")
        swap(node, fill("TRY_CAST(x AS DOUBLE)", x=node))


def _to_date(draft: Draft, node: exp.Expr) -> None:
    if node.is_string:
        swap(node, fill("CAST(x AS DATE)" if ISO_DAY.fullmatch(node.name) else "CAST(x AS TIMESTAMP)", x=node))
    elif kind_of(draft, node) == "text":
        node = value_slot(node)
        _doubt_lost_cells(draft, node, "TIMESTAMP")
        swap(node, fill("TRY_CAST(x AS TIMESTAMP)", x=node))


def _lost_cell(draft: Draft, node: exp.Expr, sql_type: str) -> str | None:
    """A cell that says something, yet that the conversion would turn into NULL."""
    field = draft.cells(node)
    if not field or not field.table:
        return None
    lost = (
        f"SELECT DISTINCT cell FROM ({column_cells(field)}) WHERE cell <> '' AND TRY_CAST(cell AS {sql_type}) IS NULL"
    )
    rows = draft.probe(f"{lost} ORDER BY cell", _LOST_CELLS) or []
    return next((str(cell) for (cell,) in rows if not means_missing(cell)), None)


def _is_numeric_text(draft: Draft, node: exp.Expr) -> bool:
    return kind_of(draft, node) == "text" and _lost_cell(draft, node, "DOUBLE") is None


def _doubt_lost_cells(draft: Draft, node: exp.Expr, sql_type: str) -> None:
    if (cell := _lost_cell(draft, node, sql_type)) is not None:
        wanted = "numbers" if sql_type == "DOUBLE" else "dates"
        name = node.name or write(node)
        draft.doubts.append(
            f"{name} is text, and cells such as {cell[:40]!r} are left out because they are not {wanted}."
        )
