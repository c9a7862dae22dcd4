"""The ORDER BY and LIMIT of a composed query."""

import re

from tablellm.grounding.bounds import operator_of
from tablellm.grounding.compose.clauses import Clauses
from tablellm.grounding.cues import SUPERLATIVE
from tablellm.grounding.mentions import Mention, Span
from tablellm.grounding.slots import Slots

_TOP = re.compile(rf"(?<!at )\b({SUPERLATIVE}|latest|earliest)\b")
_SORT = re.compile(r"\b(sort(ed)?|order(ed)?)\b[\w ]* by\b|\border of\b|\balphabetic|\b(asc|desc)ending\b")


def order_by(clauses: Clauses) -> tuple[str, str]:
    """The sort key with its direction, and the LIMIT clause. Either may be empty."""
    mentions, slots = clauses.grounding.mentions, Slots(clauses.grounding)
    if sort := _SORT.search(clauses.question):
        return _sort_key(clauses, slots, sort.start()) + slots.values["ORDER"], ""
    taken: list[Span] = [*clauses.outputs, *(m for m in mentions if m.sure and m.role != "ranked")]
    tops = _TOP.finditer(clauses.question, 0, clauses.end)
    free = [top for top in tops if not any(span.start <= top.start() < span.end for span in taken)]
    if not (top := max(free, key=lambda top: top[0] != "top", default=None)):
        return "", ""
    numbers = (m for m in mentions if m.kind == "number" and not m.condition and m.start < top.end() + 2)
    count = next((m.literals[0] for m in numbers if not operator_of(clauses.question, m)), 1)
    return _rank_key(clauses, slots, top), f" LIMIT {count}"


def _rank_key(clauses: Clauses, slots: Slots, top: re.Match[str]) -> str:
    rest, joins, spare = clauses.question[top.start() :], clauses.joins, clauses.spare_columns
    ranked = [m for m in spare if m.role == "ranked" and (m.fields[0].is_quantity or m.fields[0].is_date)]
    if re.match(r"latest|earliest|newest|most recent", rest) or (top[0] == "oldest" and not ranked):
        fields = [f for f in [*(m.fields[0] for m in spare), *clauses.grounding.fields] if f.table in joins.tables]
        times = [field for field in fields if field.is_date or field.is_year or "date" in field.alias]
        return f"{joins.name(times[0])} {'ASC' if top[0] in ('earliest', 'oldest') else 'DESC'}" if times else ""
    if ranked:
        return f"{_measure(clauses, slots, ranked[0])} {slots.values['DESC']}"
    if re.match(r"(most|fewest|least)\b|\w+ (number|count|amount)", rest):
        return f"COUNT(*) {slots.values['DESC']}"
    shown = [output.field for output in clauses.outputs if output.field and output.field.is_measure]
    return f"{joins.name(shown[-1])} {slots.values['DESC']}" if shown else ""


def _sort_key(clauses: Clauses, slots: Slots, start: int) -> str:
    named = [m for m in clauses.grounding.named_columns if m.start > start]
    named = [mention for mention in named if mention.fields[0].table in clauses.joins.tables]
    is_count = re.search(r"\b(count|number|frequency)\b", clauses.question[start:])
    if is_count and not any(mention.fields[0].is_measure for mention in named):
        return "COUNT(*)"
    if named and (named[0].role == "sorted" or named[0] in clauses.spare_columns):
        return _measure(clauses, slots, named[0])
    return next(iter(clauses.plain), "1")


def _measure(clauses: Clauses, slots: Slots, mention: Mention) -> str:
    name = clauses.joins.name(mention.fields[0])
    functions = [each for each in mention.functions if each in ("SUM", "AVG", "MEDIAN") and each.lower() not in name]
    if functions and not mention.fields[0].alias.startswith(("total", "average")):
        return f"{functions[0]}({name})"
    return f"SUM({name})" if "adds_up" in slots.cues and not clauses.joins.links else name
