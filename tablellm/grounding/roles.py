"""What each column that a question names is there for: to be shown, ranked by, added up, grouped by or tested."""

import re
from dataclasses import replace

from tablellm.engines.base import quote_text
from tablellm.grounding.bounds import operator_of, with_bounds
from tablellm.grounding.cues import COMPARATIVE, SUPERLATIVE
from tablellm.grounding.mentions import Field, Mention, Role
from tablellm.grounding.owners import with_owners
from tablellm.grounding.schema import Grounding
from tablellm.grounding.words import split, stems

_FUNCTIONS = {
    "AVG": "average|avg|mean",
    "SUM": "total|sum|combined",
    "MEDIAN": "median",
    "MAX": "max|maximum|highest|largest|greatest|biggest",
    "MIN": "min|minimum|lowest|smallest",
}
_FUNCTION = "|".join(_FUNCTIONS.values())
_AGGREGATED = re.compile(rf"\b((?:(?:{_FUNCTION})(?:,? and|,)? (?:the )?)+)(?:\w+ of |of )?(?:\w+ )?$")
_OPENING = r"(^\W*(\w+ ){0,2}|[,.:-] *(\w+ )?)"
# The words before a column's name, by the role that they give it. The first that fits counts.
_BEFORE: dict[Role, str] = {
    "sorted": r"\b(order (of|by)|(ordered|sorted|sort)( \w+){0,3} by)( [\w']+){0,3} $",
    "subject": rf"{_OPENING}(which|what|whose) ((is|was|are|were) the |\w+ )?$|^name (an?|the|one) (\w+ )?$",
    "ranked": rf"(?<!at )\b({SUPERLATIVE}|{COMPARATIVE})( (number|amount) of)?( (?!than)\w+){{0,2}} $",
    "counted": r"\b(how many|how much|(number|count|amount) of)( (?!of|are|is|was|were|do|did|ha[sdv])\w+){0,2} $",
    "grouped": r"\b(each|every|per|(?<!ed )by)( of the| the( \w+'s)?| type of)? $",
}
_PATTERNS = {role: re.compile(pattern) for role, pattern in _BEFORE.items()}
_ENDS_WITH_BY = re.compile(r"\b(by|per|each)( \w+)? $")  # "billed by species", "by customer segment"
_LACKING = re.compile(r"(\b(no|not|non|without|never)|n't)[ -](\w+ ){0,2}$")
_DENIED = re.compile(r"(\b(not|outside|without)|n't) (\w+ ){0,4}\W?$")
_NO = {"true": "false", "1": "0", "'Yes'": "'No'", "'yes'": "'no'", "'Y'": "'N'"}


def with_roles(grounding: Grounding) -> Grounding:
    """These are guesses from English wording. They shape examples and candidates, and never overrule a model."""
    mentions = [mention for mention in grounding.mentions if not _is_chance(grounding, mention)]
    grounding = with_owners(replace(grounding, mentions=mentions))
    fields = sorted(grounding.fields, key=lambda field: grounding.tables.index(field.table))
    mentions = with_bounds(grounding, fields)
    mentions = [
        _with_role(grounding, mention, mentions) if mention.kind == "column" else _if_denied(grounding, mention)
        for mention in mentions
    ]
    cues = set(grounding.cues)
    free = [mention for mention in mentions if mention.kind == "number" and not mention.condition]
    if not any(operator_of(grounding.question.lower(), mention) for mention in free):
        cues.discard("threshold")
    if any(mention.role == "lacking" for mention in mentions):
        cues -= {"negation", "missing"}
    if any(m.role == "grouped" and not m.fields[0].is_measure for m in mentions) and "extreme" not in cues:
        cues.add("each")
    return replace(grounding, mentions=mentions, cues=frozenset(cues))


def _is_chance(grounding: Grounding, mention: Mention) -> bool:
    """A number or a part of a cell is no filter if it is in the table's title, or is the kind of thing asked for."""
    text = grounding.text_of(mention)
    if mention.kind == "number" and len(text) > 1 and not operator_of(grounding.question.lower(), mention):
        return set(stems(text)) <= set(stems(grounding.tables[0].caption or ""))
    if mention.kind != "value" or (" LIKE " not in mention.sql() and stems(text) == stems(mention.literals[0])):
        return False
    table = mention.fields[0].table
    is_title = set(stems(text)) <= set(stems(f"{table.name} {table.caption or ''}"))
    is_kind = re.search(
        r"\b(most|least|fewest|which|what|each|per|\w+est|\d) $", grounding.question[: mention.start].lower()
    )
    return is_title or bool(is_kind and not mention.sure)


def _if_denied(grounding: Grounding, mention: Mention) -> Mention:
    """Across a join, "has no X" means more than a row that is not X, and a shape of its own says so."""
    is_plain = mention.kind == "value" and (mention.condition or "").startswith("{} = ")
    if (
        is_plain
        and mention.fields[0].table is grounding.tables[0]
        and _DENIED.search(grounding.question[: mention.start])
    ):
        return replace(mention, role="lacking", condition=f"{{}} != {quote_text(mention.literals[0])}")
    return mention


def _with_role(grounding: Grounding, mention: Mention, mentions: list[Mention]) -> Mention:
    before, text = grounding.question[: mention.start].lower(), grounding.text_of(mention).lower()
    field = mention.fields[0]
    role = next((role for role, pattern in _PATTERNS.items() if pattern.search(before)), None)
    if not role and field.is_category and not field.is_number and _ENDS_WITH_BY.search(before):
        role = "grouped" if re.match(r" ?($|[,.?])", grounding.question[mention.end :]) else None
    if mention.condition:
        if role == "grouped":
            return replace(mention, role=role, condition=None)
        no = _NO.get(mention.condition.rpartition(" ")[2])
        return replace(mention, role="lacking", condition=f"{{}} = {no}") if no and _LACKING.search(before) else mention
    if role in ("subject", "counted") and field.is_measure and (label := _label_named(grounding, mention)):
        return replace(mention, fields=(label,), role=role)
    if re.match(rf"({SUPERLATIVE}|{COMPARATIVE})\b", text) and field.is_quantity and role != "sorted":
        role = "ranked"
    elif field.is_measure and role in ("grouped", "subject") and "extreme" in grounding.cues:
        role = "ranked" if role == "grouped" or re.search(SUPERLATIVE, before) else role
    elif role == "ranked" and not (field.is_measure or field.is_date) and re.search(r"common|popular|frequent", before):
        role = "subject"
    if _only_names_a_filter(mention, role, mentions):
        role = "tested"
    elif role in (None, "sorted") and _only_names_a_table(grounding, mention, before):
        role = "owner"
    found = (
        _AGGREGATED.search(f"{before}{text.split()[0]} ")
        if field.is_number or field.is_quantity or field.is_date
        else None
    )
    return replace(mention, role=role, functions=functions_in(found[1] if found else ""))


def functions_in(text: str) -> tuple[str, ...]:
    """The aggregates that its words stand for."""
    return tuple(name for word in split(text) for name, words in _FUNCTIONS.items() if word.text in words.split("|"))


def _label_named(grounding: Grounding, mention: Mention) -> Field | None:
    """In "which district", the word means district_name rather than district_spending."""
    own = set(stems(grounding.text_of(mention))[:1])
    labels = (field for field in grounding.fields if field.type == "text" and not field.is_measure)
    return next((field for field in labels if set(stems(field.alias)) - {"nam"} == own and not mention.sure), None)


def _only_names_a_filter(mention: Mention, role: Role | None, mentions: list[Mention]) -> bool:
    """As "city" does in "the city of Leeds", and "taller" in "taller than 1.80"."""
    on_it = [other for other in mentions if other.condition and set(other.fields[:1]) & set(mention.fields)]
    twins = [other for other in mentions if other.kind == "column" and other.fields[:1] == mention.fields[:1]]
    tests = (test for test in on_it if not any(mention.start < twin.start < test.start for twin in twins))
    return any(
        max(test.start - mention.end, mention.start - test.end) < (40 if role is None else 20)
        for test in tests
        if role is None or (role in ("ranked", "counted") and test.kind == "number")
    )


def _only_names_a_table(grounding: Grounding, mention: Mention, before: str) -> bool:
    """As "player" does in "the age of each player", though that table has a column of this name."""
    own = set(stems(grounding.text_of(mention)))
    is_table = any(own <= set(stems(table.name)) for table in grounding.tables)
    is_owner = re.search(r"\b(of|for|all|each)( the| all)? $", before) and mention is not grounding.mentions[0]
    is_adjective = any(other.kind == "column" and 0 < other.start - mention.end <= 3 for other in grounding.mentions)
    return is_table and bool(is_owner or is_adjective)
