"""Write a question's filters as one SQL condition."""

import re
from collections.abc import Iterable, Sequence

from tablellm.engines.base import quote_text
from tablellm.grounding.joins import Joins
from tablellm.grounding.mentions import Field, Mention
from tablellm.grounding.schema import Grounding

Group = Sequence[Mention]  # the filters on one column


def by_column(mentions: Iterable[Mention], joins: Joins) -> list[list[Mention]]:
    groups: dict[Field, list[Mention]] = {}
    for mention in mentions:
        if mention.condition and mention.fields[0].table in joins.tables:
            groups.setdefault(mention.fields[0], []).append(mention)
    return list(groups.values())


def all_of(grounding: Grounding, groups: Sequence[Group], joins: Joins) -> str:
    """Two columns with "or" between them are alternatives."""
    clauses: list[list[str]] = []
    for index, group in enumerate(groups):
        gap = grounding.question[groups[index - 1][-1].end : group[0].start] if index else ""
        if re.search(r"\bor\b(?! (more|less|fewer|above|below|higher|lower|over|under|later|earlier)\b(?! than))", gap):
            clauses[-1].append(one_column(grounding, group, joins))
        else:
            clauses.append([one_column(grounding, group, joins)])
    return " AND ".join(each[0] if len(each) == 1 else f"({' OR '.join(each)})" for each in clauses)


def one_column(grounding: Grounding, group: Group, joins: Joins) -> str:
    conditions = list(dict.fromkeys(mention.sql(joins.qualifier(mention.fields[0])) for mention in group))
    if len(conditions) == 1:
        return conditions[0]
    signs = {(mention.condition or "").partition("} ")[2].lstrip(") ")[:1] for mention in group}
    if any(mention.is_negated for mention in group) or (signs & {"<", ">"} and "or" not in grounding.cues):
        return " AND ".join(conditions)
    if all(mention.kind == "value" and " LIKE " not in mention.sql() for mention in group):
        listed = ", ".join(quote_text(literal) for mention in group for literal in mention.literals)
        return f"{joins.name(group[0].fields[0])} IN ({listed})"
    return f"({' OR '.join(conditions)})"
