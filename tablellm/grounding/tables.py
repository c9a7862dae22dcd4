"""Choose the tables that a question needs."""

from tablellm.grounding.mentions import Mention
from tablellm.grounding.words import GLUE, OPERATION_STEMS, Word, stems
from tablellm.sql.names import plain_names
from tablellm.tables.table import Table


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
