"""Settle which table each named column is in: "the names and ids of students" are the students' own."""

import re
from dataclasses import replace

from tablellm.grounding.columns import name_stems
from tablellm.grounding.joins import Joins
from tablellm.grounding.mentions import Field, Mention
from tablellm.grounding.schema import Grounding
from tablellm.grounding.tables import find_things, own_stems
from tablellm.grounding.words import GLUE_STEMS, shortens, split, stems
from tablellm.tables.table import Table

_NAME, _ID = frozenset(stems("name")), frozenset(stems("id"))
_NAMING = frozenset(stems("name title"))
_ITEM = r"(?:(?!(?:and|of|for|in|with|who|that|whose|by|from|ha[sv]e?)\b)\w+\b ?){1,3}"
_OF = re.compile(
    rf"(?:(?:,? and|,) (?:the )?{_ITEM})* ?\b(?:of|for) (?:(?:all|of|the|each|every|an?) )*(?:[\w-]+ ){{0,2}}"
)
_COUNTING = re.compile(r"\b(number of|many|most|fewest|least) (\w+ )?$")


def with_owners(grounding: Grounding) -> Grounding:
    """The table that the question is about comes first, and each mention's own column first."""
    things = find_things(grounding.question, grounding.tables, grounding.mentions)
    grounding = replace(grounding, things=things)
    mentions = _with_shared_words(grounding)
    grounding = replace(grounding, mentions=mentions)
    if len(grounding.tables) == 1:
        return grounding
    owned = {m: found for m in _heads(grounding) if (found := _in_owner(grounding, m))}
    mentions = sorted([*(owned.pop(m, m) for m in mentions), *owned.values()], key=lambda m: m.start)
    subject = _subject(replace(grounding, mentions=mentions))
    tables = [subject, *(table for table in grounding.tables if table is not subject)]
    return _nearest(replace(grounding, tables=tables, mentions=mentions))


def label_of(grounding: Grounding, table: Table) -> Field | None:
    """The column that says which of the table's things a row is."""

    def unlikeness(field: Field) -> tuple[bool, ...]:
        rest = _own_part(field)
        is_named = bool(name_stems(field) & _NAMING)
        return not (rest <= _NAMING and field.type == "text"), not is_named, not field.is_wordy

    fields = [field for field in grounding.fields if field.table is table and not field.part_of]
    return min(fields, key=unlikeness, default=None)


def _own_part(field: Field) -> frozenset[str]:
    """The words of its name that are not its table's, in full or cut short."""
    table = own_stems(field.table)
    return frozenset(
        s for s in name_stems(field) if not any(s == t or shortens(s, t) or t.startswith(s) for t in table)
    )


def _with_shared_words(grounding: Grounding) -> list[Mention]:
    """In "first and last name" and in "full name", two columns are named."""
    found = list(grounding.mentions)
    for mention in (m for m in grounding.mentions if m.kind == "column" and not m.condition):
        before = re.search(r"\b(\w+)(,? and|,)? $", grounding.question[: mention.start].lower())
        if not before or any(m.sure and m.start <= before.start() < m.end for m in grounding.mentions):
            continue
        said = stems(grounding.text_of(mention))
        home = (_in_owner(grounding, mention) or mention).fields[0].table
        siblings = {_own_part(field): field for field in grounding.fields if field.table is home}
        first, last = (siblings.get(frozenset(stems(name))) for name in ("first name", "last name"))
        twin = siblings.get(frozenset([*stems(before[1]), *said[1:]])) if before[2] and said[1:] else None
        if before[1] == "full" and first and last:
            found[found.index(mention)] = replace(mention, fields=(last,))
            twin = first
        if twin:
            found = [m for m in found if not m.start <= before.start() < m.end]
            found.append(Mention("column", *before.span(1), (twin,)))
    return sorted(found, key=lambda mention: mention.start)


def _heads(grounding: Grounding) -> list[Mention]:
    """The named columns, and any "name" or "id" that fits no column's name."""
    bare = [
        Mention("column", word.start, word.end, sure=False)
        for word in split(grounding.question)[1:]
        if word.text.lower() in ("name", "names", "id", "ids")
        and not any(m.start <= word.start < m.end for m in grounding.mentions)
    ]
    return [*(m for m in grounding.mentions if m.kind == "column" and not m.condition), *bare]


def _in_owner(grounding: Grounding, mention: Mention) -> Mention | None:
    question = grounding.question.lower()
    things = [t for t in grounding.things if (t.start, t.end) != (mention.start, mention.end)]
    things = [t for t in things if mention.start <= t.start < mention.end or not _COUNTING.search(question[: t.start])]
    owners = [
        *(t for t in things if mention.start <= t.start < mention.end),
        *(t for t in things if question[t.end : mention.start] in (" ", "'s ", "' ") and t.end < mention.start),
        *(t for t in things if t.start > mention.end and _OF.fullmatch(question, mention.end, t.start)),
    ]
    said = frozenset(stems(grounding.text_of(mention))) - GLUE_STEMS
    is_stated = bool(owners)
    for owner in owners or things[:1]:
        wanted = said - own_stems(owner.table)
        fields = [f for f in grounding.fields if f.table is owner.table and not f.part_of]
        fitting = [f for f in fields if wanted and wanted <= name_stems(f)]
        field = min(fitting, key=lambda f: (len(_own_part(f)), f not in mention.fields), default=None)
        if wanted == _ID and len(owner.table.primary_key) == 1:
            field = next((f for f in fields if f.name == owner.table.primary_key[0]), field)
        if wanted == _NAME and (not field or _own_part(field) != _NAME) and (is_stated or not mention.sure):
            label = label_of(grounding, owner.table)
            field = label if label and _own_part(label) <= _NAMING else field
        if field and (is_stated or field in mention.fields or not mention.sure or _own_part(field) == wanted):
            rivals = [f for f in mention.fields if f.table is field.table] if field in mention.fields else []
            return replace(mention, fields=tuple(dict.fromkeys([field, *rivals])))
    return None


def _subject(grounding: Grounding) -> Table:
    """That of whatever is named first."""
    things, columns = grounding.things, grounding.named_columns
    if things and (not columns or things[0].start <= columns[0].start):
        return things[0].table
    homes = [field.table for field in columns[0].fields] if columns else grounding.tables[:1]
    return next((thing.table for thing in things if thing.table in homes), homes[0])


def _nearest(grounding: Grounding) -> Grounding:
    """What several tables hold is taken from the one that needs the fewest further joins."""
    homes = ({field.table for field in m.fields} for m in grounding.mentions if m.sure)
    named = [thing.table for thing in grounding.things]
    joins = Joins(grounding, [table for tables in homes if len(tables) == 1 for table in tables])

    def distance(field: Field) -> tuple[int, bool]:
        is_read = field.table in joins.tables
        return 0 if is_read else len(joins.route_to([field.table])) or 9, field.table not in named

    return replace(
        grounding, mentions=[replace(m, fields=tuple(sorted(m.fields, key=distance))) for m in grounding.mentions]
    )
