"""The list of things that a question asks to be shown."""

import re
from dataclasses import dataclass, replace

from tablellm.grounding.cues import COMPARATIVE, SUPERLATIVE
from tablellm.grounding.mentions import Field, Mention, Span
from tablellm.grounding.owners import label_of
from tablellm.grounding.roles import functions_in
from tablellm.grounding.schema import Grounding

_COUNT = re.compile(r"\b(how many|number of|count( the number)?( of)?|the number\b|how often)")
_NOT_SHOWN = re.compile(
    rf"\b({SUPERLATIVE}|{COMPARATIVE}|by|order of|than|same|(in|de)creasing)( the| their| this)?( \w+)? $"
)
_CLAUSE = re.compile(
    r"\b(who|that|whose|with|without|where|when|ha(s|ve|d|ving)|by|than|order(ed)?|sorted|\w+ \w+ which)\b"
)
_AND = re.compile(
    r"(,|\b(and|along with|as well as|together with|with(?= (its|their|the number))))"
    r"( (also|what|is|are|show|list|give|find|return))*( (the|their|its|his|her|corresponding|each))*( [\w']+){0,2} $"
)
_LEAD = re.compile(r"((average|avg|mean|total|sum|median|max\w*|min\w*|highest|lowest)(,? and|,| of)? (the )?)*$")
_SENTENCE = re.compile(r"[?.;:] +|^(?:for|in|among|of)\b[^,?]+, ")


@dataclass(frozen=True)
class Output:
    start: int
    end: int
    field: Field | None  # None for a count of rows
    functions: tuple[str, ...] = ()


def find_outputs(grounding: Grounding) -> list[Output]:
    """Each sentence's first item, and those that "and" or a comma add to it. A later list replaces a bare "which"."""
    question = grounding.question.lower()
    starts = [0, *(match.end() for match in _SENTENCE.finditer(question))]
    found: list[Output] = []
    for item in _items(grounding):
        opening = max(start for start in starts if start <= item.start)
        earlier = [each for each in found if each.start >= opening]
        gap = question[earlier[-1].end if earlier else opening : item.start]
        if _continues(gap, item) if earlier else not _CLAUSE.search(re.sub("^(who|when|where)", "", gap)):
            found.append(item)
    columns = [item for item in found if not _is_thing(grounding, item)]
    is_replaced = any(item.field and not item.functions for item in columns)
    return columns if is_replaced else found


def _continues(gap: str, item: Output) -> bool:
    """Whether the words since the last item add this one to the list."""
    is_joined = _AND.search(gap) and (not _CLAUSE.search(gap) or re.search(r"\b(the|their|its)\b", gap[-20:]))
    return bool(is_joined or not gap.strip() or (not item.field and re.search(r"\band (\w+ )?$", gap)))


def _is_thing(grounding: Grounding, item: Output) -> bool:
    return bool(item.field) and any((thing.start, thing.end) == (item.start, item.end) for thing in grounding.things)


def _items(grounding: Grounding) -> list[Output]:
    question = grounding.question.lower()
    columns = [mention for mention in grounding.named_columns if mention.role not in ("tested", "sorted")]
    items = [_item(grounding, m) for m in columns if not re.fullmatch(SUPERLATIVE, question[m.start : m.end])]
    nouns: list[Span] = [*columns, *grounding.things]
    for thing in grounding.things:
        is_adjective = any(question[thing.end : noun.start] in (" ", "'s ", "' ") for noun in nouns)
        if not is_adjective and not any(item.start <= thing.start < item.end for item in items):
            items.append(Output(thing.start, thing.end, label_of(grounding, thing.table)))
    for match in _COUNT.finditer(question):
        if any(m.start <= match.start() + 4 < m.end for m in grounding.mentions):
            continue
        after = (item for item in items if re.fullmatch(r" ?(\w+ ){0,2}", question[match.end() : item.start]))
        counted = min((item for item in after if item.start >= match.end()), key=lambda item: item.start, default=None)
        items = [item for item in items if item is not counted]
        is_figure = counted and counted.functions and "by" not in question[: match.start()].split()
        if is_figure or not _NOT_SHOWN.search(question[: match.start()]):
            items.append(_count(grounding, match, counted))
    return sorted(items, key=lambda item: item.start)


def _item(grounding: Grounding, mention: Mention) -> Output:
    lead = _LEAD.search(grounding.question[: mention.start].lower())
    in_name = functions_in(mention.fields[0].alias.replace("_", " "))
    in_name += ("MAX", "MIN") if "top_n" in grounding.cues else ()
    functions = tuple(function for function in mention.functions if function not in in_name)
    return Output(lead.start() if lead and functions else mention.start, mention.end, mention.fields[0], functions)


def _count(grounding: Grounding, match: re.Match[str], counted: Output | None) -> Output:
    rows = Output(match.start(), counted.end if counted else match.end(), None)
    if not counted or not counted.field or _is_thing(grounding, counted):
        return rows
    lead = _LEAD.search(grounding.question[: match.start()].lower())
    if counted.field.is_measure:
        is_listed = (
            re.search(r"(,|\band)( the)? $", grounding.question[: match.start()]) and "each" not in grounding.cues
        )
        functions = counted.functions or (() if is_listed else ("SUM",))
        return replace(counted, start=lead.start() if lead else match.start(), functions=functions)
    is_distinct = "distinct" in grounding.cues or counted.field.is_category
    return replace(rows, field=counted.field, functions=("COUNT",)) if is_distinct else rows
