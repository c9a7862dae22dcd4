"""Constants that are compared with dates."""

import re
from contextlib import suppress
from datetime import datetime

from sqlglot import exp

from tablellm.sql.parsing import arguments, call_name, fill
from tablellm.sql.rules.draft import Draft, swap
from tablellm.sql.rules.kinds import comparisons, kind_of

ISO_DAY = re.compile(r"\d{4}-\d\d?-\d\d?")
# Spellings that name the month or open with the year, so that day and month cannot be confused.
_DAY_FORMATS = ("%B %d %Y", "%b %d %Y", "%d %B %Y", "%d %b %Y", "%Y %m %d", "%Y%m%d")
_MONTH_FORMATS = ("%Y %m", "%B %Y", "%b %Y")


def date_literals(draft: Draft) -> None:
    """A date compared with 'March 5, 2024', or with a whole month or year."""
    for _, subject, others in comparisons(draft):
        if kind_of(draft, subject) not in ("date", "timestamp") or not all(isinstance(o, exp.Literal) for o in others):
            continue
        if all(re.fullmatch(r"\d{4}", other.name) for other in others):
            swap(subject, fill("YEAR(x)", x=subject))
            for other in others:
                other.replace(exp.Literal.number(other.name))
        elif all(months := [_read_date(other.name, _MONTH_FORMATS) for other in others]):
            swap(subject, fill("STRFTIME(x, '%Y-%m')", x=subject))
            for other, month in zip(others, months, strict=True):
                other.replace(exp.Literal.string(month and month[:7]))
        else:
            for other in others:
                if day := _read_date(other.name, _DAY_FORMATS):
                    other.replace(exp.Literal.string(day))


def _read_date(text: str, formats: tuple[str, ...]) -> str | None:
    spaced = " ".join(re.findall(r"[^\s,./-]+", re.sub(r"(?<=\d)(st|nd|rd|th)\b", "", text)))
    for spelling in formats if re.search(r"\d{4}", text) else ():
        with suppress(ValueError):
            return datetime.strptime(spaced, spelling).date().isoformat()
    return None


def date_field_literals(draft: Draft) -> None:
    """`strftime(d, '%m') = '3'`, `MONTH(d) = 'March'` and `DAYNAME(d) = 'friday'` can never hold as written."""
    for _, subject, others in comparisons(draft):
        name = call_name(subject)
        field = next((node.name.lower() for node in arguments(subject) if not node.find(exp.Column)), name)
        for literal in (other for other in others if other.is_string):
            month = _read_date(f"{literal.name} 2000", ("%B %Y", "%b %Y"))
            if name in ("dayname", "monthname"):
                literal.set("this", literal.name.capitalize())
            elif name == "strftime" and field in ("%m", "%d", "%h") and literal.name.isdigit():
                literal.set("this", literal.name.zfill(2))
            elif name in ("month", "extract", "date_part", "strftime") and field in ("month", "%m") and month:
                literal.set("this", month[5:7])


def whole_days(draft: Draft) -> None:
    """A timestamp that is on, up to or between days: the last day counts to its end, not just its midnight."""
    for comparison, subject, others in comparisons(draft):
        includes_day = isinstance(comparison, exp.Between | exp.EQ | exp.NEQ | exp.In)
        includes_day |= isinstance(comparison, exp.LTE if subject.arg_key == "this" else exp.GTE)
        if includes_day and kind_of(draft, subject) == "timestamp" and all(map(_is_day, others)):
            swap(subject, fill("CAST(x AS DATE)", x=subject))


def _is_day(node: exp.Expr) -> bool:
    if isinstance(node, exp.Cast) and node.to.is_type("date"):
        node = node.this
    return isinstance(node, exp.CurrentDate) or bool(node.is_string and ISO_DAY.fullmatch(node.name))
