"""Other dialects' functions, in DuckDB's words."""

import re

import sqlglot
from sqlglot import exp

from tablellm.sql.parsing import arguments, call_name, fill, write
from tablellm.sql.rules.draft import Draft, swap

# (name, number of arguments) -> DuckDB's SQL, with the arguments as a, b and c.
_TRANSLATIONS = {
    ("iif", 3): "CASE WHEN a THEN b ELSE c END",
    ("nvl", 2): "COALESCE(a, b)",
    ("isnull", 2): "COALESCE(a, b)",
    ("total", 1): "COALESCE(SUM(a), 0)",
    ("std", 1): "STDDEV_POP(a)",
    ("stdev", 1): "STDDEV(a)",
    ("locate", 2): "INSTR(b, a)",
    ("charindex", 2): "INSTR(b, a)",
    ("to_number", 1): "CAST(a AS DOUBLE)",
    ("curdate", 0): "CURRENT_DATE",
    ("getdate", 0): "LOCALTIMESTAMP",
    ("now", 0): "LOCALTIMESTAMP",  # without a time zone, like the tables' timestamps
    ("datetime", 1): "CAST(a AS TIMESTAMP)",
    ("date", 1): "CAST(a AS DATE)",
    ("time", 1): "CAST(a AS TIME)",
    ("to_date", 1): "CAST(a AS DATE)",
    ("julianday", 1): "JULIAN(a) - 0.5",  # DuckDB's Julian day starts at midnight
    ("unixepoch", 1): "EPOCH(a)",
    ("unix_timestamp", 1): "EPOCH(a)",
    ("datediff", 2): "DATE_DIFF('day', b, a)",
    ("date_diff", 2): "DATE_DIFF('day', b, a)",
    ("date_sub", 2): "a - b",
}
# Those with a format string, which sqlglot translates: name -> the dialect that it comes from.
_FORMATTED = {"date_format": "mysql", "str_to_date": "mysql", "to_char": "postgres", "to_date": "postgres"}
_UNIT_FIRST = {"datediff", "date_diff", "timestampdiff", "dateadd", "datepart", "date_part", "date_trunc"}
_UNITS = {"year", "quarter", "month", "week", "day", "hour", "minute", "second"}
_SQLITE_DATES = {"date": 0, "datetime": 0, "time": 0, "julianday": 0, "unixepoch": 0, "strftime": 1}  # date's position
_SHIFT = re.compile(r"([+-]?)\s*(\d+) (year|month|day|hour|minute|second)s?")
_START = re.compile(r"start of (year|month|day)")


def sqlite_dates(draft: Draft) -> None:
    """`date('now', '-1 month')`, and strftime with its format first."""
    for call in draft.nodes(exp.Anonymous):
        position = _SQLITE_DATES.get(call_name(call))
        if position is None or len(call.expressions) <= position:
            continue
        if position and not (call.expressions[0].is_string and "%" in call.expressions[0].name):
            continue
        value, *modifiers = call.expressions[position:]
        if value.is_string and value.name.lower() == "now":
            value = fill("LOCALTIMESTAMP")
        for modifier in modifiers:
            value = value and _modified(value, modifier.name.lower().strip() if modifier.is_string else "")
        if value and position and call.expressions[0].name == "%s":
            swap(call, fill("EPOCH(a)", a=value))
        elif value:
            call.set("expressions", [value, *call.expressions[:position]])


def _modified(value: exp.Expr, modifier: str) -> exp.Expr | None:
    if modifier == "unixepoch":
        return fill("MAKE_TIMESTAMP(CAST(a AS BIGINT) * 1000000)", a=value)
    value = fill("CAST(a AS TIMESTAMP)", a=value) if value.is_string else value
    if shift := _SHIFT.fullmatch(modifier):
        return fill(f"a {shift[1] or '+'} INTERVAL {shift[2]} {shift[3]}", a=value)
    if start := _START.fullmatch(modifier):
        return fill(f"DATE_TRUNC('{start[1]}', a)", a=value)
    return value if modifier == "localtime" else None


def bare_units(draft: Draft) -> None:
    """`DATEDIFF(day, a, b)`, `DATEADD(month, 1, a)` and `TIMESTAMPDIFF(YEAR, a, b)`."""
    for call in draft.nodes(exp.Anonymous):
        name, given = call_name(call), call.expressions
        if name not in _UNIT_FIRST or len(given) != (3 if "diff" in name or "add" in name else 2):
            continue
        if (unit := given[0].name.lower()) not in _UNITS:
            continue
        if name == "dateadd":
            swap(call, fill(f"b + INTERVAL (a) {unit}", a=given[1], b=given[2]))
        elif name == "timestampdiff":  # whole units that have passed, where DATE_DIFF counts the boundaries crossed
            swap(call, fill(f"DATE_SUB('{unit}', a, b)", a=given[1], b=given[2]))
        elif isinstance(given[0], exp.Column):
            given[0].replace(exp.Literal.string(unit))


def foreign_functions(draft: Draft) -> None:
    for call in draft.nodes(exp.Func):
        name, given = call_name(call), arguments(call)
        template = _TRANSLATIONS.get((name, len(given)))
        if name in _FORMATTED and len(given) == 2 and given[1].is_string and not re.search("[09]", given[1].name):
            template = sqlglot.transpile(f"{name}(a, {given[1].sql(_FORMATTED[name])})", _FORMATTED[name], "duckdb")[0]
        if name == "substring_index" and len(given) == 3 and write(given[2]) in ("1", "-1"):
            template = "SPLIT_PART(a, b, c)"
        if template and isinstance(call, exp.Anonymous | exp.AnonymousAggFunc):
            swap(call, fill(template, **dict(zip("abc", given, strict=False))))
        elif isinstance(call, exp.Min | exp.Max) and len(given) > 1 and not _asks_for_top(given):
            swap(call, exp.Anonymous(this="LEAST" if name == "min" else "GREATEST", expressions=given))


def _asks_for_top(given: list[exp.Expr]) -> bool:
    """DuckDB's MAX(x, 3) lists the three highest; SQLite's MAX(x, y) is the higher of two."""
    return len(given) == 2 and given[1].is_int and given[1].to_py() > 1


def full_precision(draft: Draft) -> None:
    """In DuckDB, REAL and FLOAT keep seven digits, and a bare DECIMAL three decimals."""
    for cast in draft.nodes(exp.Cast):
        if cast.to.is_type("float") or (cast.to.is_type("decimal") and cast.to.sql() == "DECIMAL(18, 3)"):
            cast.set("to", exp.DataType.build("double"))


def like_ignores_case(draft: Draft) -> None:
    for like in draft.nodes(exp.Like):
        pattern = like.expression
        if not pattern.is_string or pattern.name.lower() != pattern.name.upper():
            like.replace(exp.ILike(**like.args))
