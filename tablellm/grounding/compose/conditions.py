"""The WHERE and HAVING of a composed query."""

import re

from tablellm.grounding.bounds import operator_of
from tablellm.grounding.compose.clauses import Clauses
from tablellm.grounding.filters import all_of, by_column
from tablellm.grounding.joins import Joins
from tablellm.grounding.mentions import Mention

_NEAR = 45  # letters between an aggregate and the number that bounds it


def wheres(clauses: Clauses) -> list[str]:
    """Two for a question about "both", whose results are intersected."""
    groups = by_column((m for m in clauses.grounding.mentions if m.start < clauses.end), clauses.joins)
    pair = next((group for group in groups if len(group) == 2 and _wants_both(clauses, *group)), None)
    choices = [[[one] if group is pair else group for group in groups] for one in pair] if pair else [groups]
    tests = [[all_of(clauses.grounding, each, clauses.joins), _subquery(clauses)] for each in choices]
    return [f" WHERE {' AND '.join(filter(None, each))}" if any(each) else "" for each in tests]


def _wants_both(clauses: Clauses, first: Mention, second: Mention) -> bool:
    is_related = first.fields[0].table is not clauses.subject and first.kind == "value"
    has_and = re.search(r"\b(and|as well as)\b", clauses.question[first.end : second.start])
    return "both" in clauses.grounding.cues or bool(is_related and has_and)


def _subquery(clauses: Clauses) -> str:
    grounding, than = clauses.grounding, clauses.than
    if clauses.end == len(clauses.question):
        return ""
    inner = Joins(grounding, clauses.lacked or clauses.tables_named(clauses.end, len(clauses.question)))
    groups = by_column((mention for mention in grounding.mentions if mention.start >= clauses.end), inner)
    source = inner.sql + (f" WHERE {all_of(grounding, groups, inner)}" if groups else "")
    if clauses.lacked and inner.links:
        key = inner.column(clauses.subject, inner.links[0].columns[0][0])
        return f"{key} NOT IN (SELECT {key} FROM {source})"
    measures = [m for m in grounding.mentions if m.kind == "column" and m.fields[0].is_quantity]
    if not than or not measures:
        return ""
    field = min(measures, key=lambda mention: abs(mention.start - clauses.end)).fields[0]
    least = ("minimum", "lowest", "smallest", *(("any", "some") if than["more"] else ("all", "every")))
    function = "AVG" if than["what"] in ("average", "mean") else "MIN" if than["what"] in least else "MAX"
    sign = ">" if than["more"] else "<"
    return f"{clauses.joins.name(field)} {sign} (SELECT {function}({inner.name(field)}) FROM {source})"


def having(clauses: Clauses) -> str:
    """A number that bounds no column bounds a group's figure, or else its count of rows."""
    mentions = clauses.grounding.mentions
    for number in (m for m in mentions if m.kind == "number" and not m.condition and m.start < clauses.end):
        is_exact = re.search(r"\b(only|exactly|just|has|have|with) $", clauses.question[: number.start])
        if operator := operator_of(clauses.question, number) or ("=" if is_exact else None):
            near = [m for m in mentions if m.functions and abs(m.start - number.start) < _NEAR]
            figure = f"{near[-1].functions[-1]}({clauses.joins.name(near[-1].fields[0])})" if near else "COUNT(*)"
            return f" HAVING {figure} {operator} {number.literals[0]}"
    return ""
