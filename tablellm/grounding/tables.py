"""Choose the tables that a question needs, and find where it names them."""

from dataclasses import dataclass
from itertools import groupby

from tablellm.grounding.mentions import Mention
from tablellm.grounding.words import GLUE, GLUE_STEMS, OPERATION_STEMS, Word, stems, without_commands
from tablellm.sql.names import plain_names
from tablellm.tables.table import Table

_FILLER = GLUE_STEMS | set(stems("ref tbl dim fact data list table info"))


@dataclass(frozen=True)
class Thing:
    """A stretch of the question that names a table's rows, as "students" does."""

    start: int
    end: int
    table: Table
    is_whole: bool  # it holds all of the name


def own_stems(table: Table) -> frozenset[str]:
    name = frozenset(stems(plain_names([table.name])[table.name]))
    return name - _FILLER or name


def find_things(question: str, tables: list[Table], mentions: list[Mention]) -> list[Thing]:
    """The fullest match wins. Half a name will do for words that are no column's."""
    found, words = [], without_commands(question)
    for table in (table for table in tables if not _only_links(table)):
        name = own_stems(table)
        for is_name, group in groupby(words, lambda word: word.stem in name):  # noqa: B023
            run = list(group)
            share = len({word.stem for word in run}) / len(name) if is_name else 0
            thing = Thing(run[0].start, run[-1].end, table, share == 1)
            others = [m for m in mentions if m.overlaps(thing)]
            is_inside = any(m.end > thing.end or (m.kind != "column" and m.sure) for m in others)
            if not is_inside and (share == 1 or (share >= 0.5 and not any(m.sure for m in others))):
                found.append((-len(run), -share, thing))
    things: list[Thing] = []
    for *_, thing in sorted(found, key=lambda each: each[:2]):
        if not any(other.start < thing.end and thing.start < other.end for other in things):
            things.append(thing)
    return sorted(things, key=lambda thing: thing.start)


def _only_links(table: Table) -> bool:
    """Where train_station only pairs trains with stations, "train stations" are stations."""
    linked = {stem for key in table.foreign_keys for stem in stems(key.table)}
    return len(table.columns) == len(table.foreign_keys) and own_stems(table) <= linked


def name_share(table: Table, words: list[Word]) -> float:
    """How much of the table's name the question holds. A side table's name counts without its main table's."""
    name = set(stems(plain_names([table.name])[table.name]))
    if table.derived_from:
        name -= {*stems(table.derived_from), *OPERATION_STEMS}
    return len(name & {word.stem for word in words if word.text.lower() not in GLUE}) / len(name) if name else 0.0


def rank_tables(tables: list[Table], words: list[Word], mentions: list[Mention]) -> list[Table]:
    """Order the tables, best first. A side table is kept only if the question has something that it alone holds."""
    if len(tables) == 1:
        return tables
    scores = {table: 2 * name_share(table, words) for table in tables}
    needed = {table for table in tables if not table.derived_from or scores[table] == 2}
    for mention in mentions:
        homes = {field.table for field in mention.fields}
        for table in homes:
            scores[table] += (1 if mention.sure else 0.5) / len(homes)
        if all(table.derived_from for table in homes):
            needed |= homes
    kept = [table for table in tables if table in needed]
    # A table that links two wanted ones is wanted too.
    links = {
        table: sorted(scores[other] for other in kept if any(key.table == other.name for key in table.foreign_keys))
        for table in kept
    }
    for table in kept:
        scores[table] = max([scores[table], *(0.99 * score for score in links[table][-2:-1])])
    return sorted(kept, key=lambda table: (bool(table.derived_from), -scores[table]))
