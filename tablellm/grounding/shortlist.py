"""Among many tables, choose the few that are worth grounding a question in."""

import threading
from collections.abc import Mapping
from weakref import WeakKeyDictionary

from tablellm.engines.base import Engine
from tablellm.grounding.table_index import Hit, TableIndex
from tablellm.grounding.table_words import table_words
from tablellm.tables.links import spans_plain_files
from tablellm.tables.table import Table

_FEW_IN_ONE_SOURCE = 12  # up to here, matching each table's columns and values ranks them well enough
_FEW_FILES = 3  # the least that a prompt shows
_MOST_SHOWN = 40
_SHORTLIST = 20  # of more than a prompt can show
_KEPT_INDEXES = 4

_indexes: WeakKeyDictionary[Engine, dict[object, TableIndex]] = WeakKeyDictionary()
_building = threading.Lock()


def search(tables: Mapping[str, Table], question: str, *, with_values: bool = True) -> list[Hit]:
    """The index is built on first use, and again once tables have been added."""
    if not tables:
        return []
    key = with_values, tuple((name, table.caption) for name, table in tables.items())
    with _building:
        kept = _indexes.setdefault(next(iter(tables.values())).engine, {})
        if (index := kept.pop(key, None)) is None:
            index = TableIndex()
            index.add(table_words(tables, with_values=with_values))
        kept[key] = index
        if len(kept) > _KEPT_INDEXES:
            del kept[next(iter(kept))]
    return index.search(question)


def shortlist(tables: Mapping[str, Table], question: str, *, with_values: bool) -> dict[str, Table] | None:
    """The likeliest tables, best first, then their side tables. None where the tables are too few to need it."""
    mains = [table for table in tables.values() if not table.derived_from]
    if len(mains) <= (_FEW_FILES if spans_plain_files(mains) else _FEW_IN_ONE_SOURCE):
        return None
    ranked = [tables[hit.name] for hit in search(tables, question, with_values=with_values)]
    best = dict.fromkeys(tables.get(table.derived_from or "", table) for table in ranked)
    chosen = {table.name: table for table in list(best)[: _SHORTLIST if len(mains) > _MOST_SHOWN else None]}
    return chosen | {name: table for name, table in tables.items() if table.derived_from in chosen}


def choice_note(shown: list[Table], tables: Mapping[str, Table]) -> str | None:
    """What to tell the reader when the model did not see every table."""
    total = sum(not table.derived_from for table in tables.values())
    if sum(not table.derived_from for table in shown) >= total:
        return None
    return f"Of {total:,} tables, the model was shown those that match best: {', '.join(t.name for t in shown)}."
