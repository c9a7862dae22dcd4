"""Find the cells that share words with a question, misspelt or not, without scanning the table again."""

import threading
from collections import defaultdict
from collections.abc import Iterable
from weakref import WeakKeyDictionary

from rapidfuzz import process
from rapidfuzz.distance import OSA

from tablellm.engines.base import quote_name, quote_text
from tablellm.errors import QueryError
from tablellm.grounding.words import Word, is_content, stems
from tablellm.tables.remote import RemoteTable
from tablellm.tables.table import Table

MOST_VALUES = 2_000_000  # a table's columns are indexed, least varied first, up to this many distinct values
LONGEST_VALUE = 100
_MOST_CANDIDATES = 3_000
_LONGEST_PHRASE = 5
_INDEXING_SECONDS = 600.0
_LOOKUP_SECONDS = 2.0

Cell = tuple[str, str]  # column, value


class ValueIndex:
    def __init__(self, table: Table) -> None:
        self._cells: list[Cell] = []
        self._postings: dict[str, list[int]] = defaultdict(list)
        self._unindexed: list[str] = []
        self._last_lookup: tuple[str, list[Cell]] = "", []  # one question may be grounded twice
        texts = [column.name for column in table.columns if column.type == "text"]
        counts = _distinct_counts(table, texts)
        for name in sorted(texts, key=counts.__getitem__):
            if len(self._cells) + counts[name] > MOST_VALUES and not isinstance(table, RemoteTable):
                self._unindexed.append(name)
                continue
            if isinstance(table, RemoteTable) and not table.is_small and 1 in table.sample[name].values():
                self._unindexed.append(name)  # values seen just once suggest others that were not seen at all
            for value in _distinct_values(table, name):
                for stem in set(stems(value)):
                    self._postings[stem].append(len(self._cells))
                self._cells.append((name, value))
        self._by_shape: dict[tuple[str, int], list[str]] = defaultdict(list)  # by first letter and length
        for stem in self._postings:
            if not stem[:1].isdigit():
                self._by_shape[stem[:1], len(stem)].append(stem)

    def spellings(self, stem: str) -> list[str]:
        """The indexed stems that `stem` is, or else may be a misspelling of."""
        if stem in self._postings:
            return [stem]
        if len(stem) < 4 or not stem.isalpha():
            return []
        edits = 1 if len(stem) < 8 else 2
        return [
            near
            for length in range(max(4, len(stem) - edits), len(stem) + edits + 1)
            for first in dict.fromkeys(stem[:2])  # the first two letters may be swapped
            for near, _, _ in process.extract(
                stem, self._by_shape.get((first, length), ()), scorer=OSA.distance, score_cutoff=edits
            )
            # Short words are often one letter apart by chance; a swap or a slip inside a longer one is not.
            if sorted(near) == sorted(stem) or (max(length, len(stem)) > 4 and near[0] == stem[0])
        ]

    def cells(self, wanted: set[str]) -> list[Cell]:
        """Cells that hold any of the stems; where that is too many, those that hold the most."""
        counts: dict[int, int] = defaultdict(int)
        for stem in wanted:
            postings = self._postings.get(stem, [])
            for index in postings[: _MOST_CANDIDATES * 30]:
                counts[index] += 1 + (len(postings) < _MOST_CANDIDATES)
        best = sorted(counts, key=lambda index: (-counts[index], index))[:_MOST_CANDIDATES]
        return [self._cells[index] for index in best]

    def unindexed_cells(self, table: Table, question: str, words: list[Word]) -> list[Cell]:
        """In columns too varied to index, the cells that the question spells exactly, but for case."""
        if not self._unindexed:
            return []
        spans = [(first, last) for index, first in enumerate(words) for last in words[index : index + _LONGEST_PHRASE]]
        if isinstance(table, RemoteTable):
            phrases = {question[a.start : b.end] for a, b in spans if is_content(a) and is_content(b)}
            asked, cells = self._last_lookup
            if asked != question:
                cells = self._remote_cells(table, phrases) if phrases else []
                self._last_lookup = question, cells
            return cells
        listed = _listed(question[first.start : last.end].lower() for first, last in spans)
        query = "SELECT DISTINCT {0} FROM {1} WHERE lower({0}) IN ({2})"
        return [
            (name, value)
            for name in self._unindexed
            for (value,) in table.engine.query(query.format(quote_name(name), table.sql_name, listed)).rows
        ]

    def _remote_cells(self, table: Table, phrases: set[str]) -> list[Cell]:
        """One short query for values that the sample lacks. Plain equality lets the server use an index."""
        spellings = {spelt for text in phrases for spelt in (text, text.lower(), text.upper(), text.title())}
        listed = _listed(spellings - {value for _, value in self._cells})
        tests = {name: f"{name} IN ({listed})" for name in map(quote_name, self._unindexed)}
        found = ", ".join(f"CASE WHEN {test} THEN {name} END" for name, test in tests.items())
        query = f"SELECT {found} FROM {table.sql_name} WHERE {' OR '.join(tests.values())}"
        try:
            rows = table.engine.query(query, _MOST_CANDIDATES, _LOOKUP_SECONDS).rows
        except QueryError:
            return []  # the question goes on without the hint
        return sorted({cell for row in rows for cell in zip(self._unindexed, row, strict=True) if cell[1]})


def _listed(texts: Iterable[str]) -> str:
    return ", ".join(map(quote_text, sorted(set(texts)))) or "NULL"


def _distinct_counts(table: Table, names: list[str]) -> dict[str, int]:
    """A profile's estimate can be many times too high, so no column is left out on its word alone."""
    counts = {name: table.profile[name].distinct for name in names}
    if sum(counts.values()) <= MOST_VALUES or isinstance(table, RemoteTable):
        return counts
    totals = ", ".join(f"approx_count_distinct({quote_name(name)})" for name in names)
    [row] = table.engine.query(f"SELECT {totals} FROM {table.sql_name}", seconds=_INDEXING_SECONDS).rows
    return dict(zip(names, row, strict=True))


def _distinct_values(table: Table, name: str) -> list[str]:
    profile = table.profile[name]
    if isinstance(table, RemoteTable):
        known = {*table.common_values(name), *table.sample[name]}
        return sorted(value for value in map(str, known) if len(value) <= LONGEST_VALUE)
    if profile.distinct <= len(profile.common) and table.row_count <= 1_000:
        return [str(value) for value in profile.common if len(str(value)) <= LONGEST_VALUE]
    column = f"{quote_name(name)}::VARCHAR"
    query = f"SELECT DISTINCT {column} FROM {table.sql_name} WHERE length({column}) <= {LONGEST_VALUE} ORDER BY 1"
    return [value for (value,) in table.engine.query(query, MOST_VALUES, _INDEXING_SECONDS).rows]


_indexes: WeakKeyDictionary[Table, ValueIndex] = WeakKeyDictionary()
_building = threading.Lock()


def index_of(table: Table) -> ValueIndex:
    with _building:
        if table not in _indexes:
            _indexes[table] = ValueIndex(table)
        return _indexes[table]
