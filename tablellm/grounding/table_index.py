"""Rank tables by the words that they share with a question. SQLite's full-text index says which table holds what."""

import json
import math
import sqlite3
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tablellm.grounding.table_words import BREAK, TableWords
from tablellm.grounding.words import GLUE, OPERATION_STEMS, split

FIELDS = ("title", "origin", "headers", "cells")
# Chosen on WikiTableQuestions' and Spider's training questions; eval/retrieval.py measures them.
_FIELD_WEIGHTS = (2.0, 1.0, 1.5, 1.0)
_LENGTH_COSTS = (0.3, 0.0, 0.2, 0.2)  # a word counts for less in a long field, by this power of its length
_OPERATION, _PAIR = 0.4, 0.5  # a word such as "total", and two words in a row, against an ordinary word
_FAMILY, _LINKED, _SIDE = 0.75, 1.0, 0.9
_MOST_WORDS = 100
_SCHEMA = f"""
    CREATE TABLE IF NOT EXISTS tables (id INTEGER PRIMARY KEY, owner, name, source, family, links, is_side, lengths);
    CREATE INDEX IF NOT EXISTS owners ON tables (owner);
    CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5({", ".join(FIELDS)}, tokenize = "ascii tokenchars '.{BREAK}'");
"""

Scores = NDArray[np.float64]


@dataclass(frozen=True)
class Hit:
    name: str
    source: str
    score: float  # 0 if nothing in the table, or in those related to it, matches
    owner: str


class TableIndex:
    """Tables are added and removed by `owner`, such as their file. The caller commits."""

    def __init__(self, connection: sqlite3.Connection | None = None) -> None:
        self._connection = connection or sqlite3.connect(":memory:", check_same_thread=False)
        self._connection.executescript(_SCHEMA)
        self._lock = threading.Lock()

    def add(self, tables: Iterable[TableWords], owner: str = "") -> None:
        self.__dict__.pop("_layout", None)
        for table in tables:
            texts = [table.fields[field] for field in FIELDS]
            lengths = json.dumps([len(set(text.split()) - {BREAK}) for text in texts])
            row = owner, table.name, table.source, table.family, json.dumps(table.links), table.is_side, lengths
            number = self._connection.execute("INSERT INTO tables VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)", row).lastrowid
            self._connection.execute(
                f"INSERT INTO words (rowid, {', '.join(FIELDS)}) VALUES (?, ?, ?, ?, ?)", (number, *texts)
            )

    def remove(self, owner: str) -> None:
        self.__dict__.pop("_layout", None)
        self._connection.execute("DELETE FROM words WHERE rowid IN (SELECT id FROM tables WHERE owner = ?)", [owner])
        self._connection.execute("DELETE FROM tables WHERE owner = ?", [owner])

    def search(self, question: str) -> list[Hit]:
        """Every table, best first. A question's words may be spread over linked tables, or over one database."""
        with self._lock:
            layout = self._layout
            scores = np.zeros(len(layout.rows))
            for phrase, weight in _phrases(question).items():
                own = self._strengths(phrase)
                if holders := np.count_nonzero(own):
                    rarity = math.log(1 + (len(own) - holders + 0.5) / (holders + 0.5))
                    related = _FAMILY * layout.best_in_family(own) + _LINKED * layout.best_near(own)
                    scores += weight * rarity * (own + related)
        scores *= np.where(layout.is_side, _SIDE, 1.0)
        order, values = np.argsort(-scores, kind="stable").tolist(), scores.tolist()
        return [Hit(layout.rows[at][2], layout.rows[at][3], values[at], layout.rows[at][1]) for at in order]

    def _strengths(self, phrase: str) -> Scores:
        """For each table, the weight of the best field that holds the phrase."""
        layout = self._layout
        best = np.zeros(len(layout.rows))
        for column, field in enumerate(FIELDS):
            rows = self._connection.execute("SELECT rowid FROM words WHERE words MATCH ?", [f'{field}: "{phrase}"'])
            places = [layout.places[number] for (number,) in rows if number in layout.places]
            best[places] = np.maximum(best[places], layout.weights[places, column])
        return best

    @cached_property
    def _layout(self) -> "_Layout":
        return _Layout(self._connection.execute("SELECT * FROM tables ORDER BY owner, id").fetchall())


class _Layout:
    """The tables as arrays: their sizes, families and links."""

    def __init__(self, rows: list[tuple[int, str, str, str, str, str, bool, str]]) -> None:
        self.rows = rows
        self.places = {row[0]: place for place, row in enumerate(rows)}
        self.is_side = np.array([row[6] for row in rows], dtype=bool)
        lengths = np.array(json.loads(f"[{','.join(row[7] for row in rows)}]"), dtype=float).reshape(-1, len(FIELDS))
        relative = (lengths + 1) / (np.median(lengths, axis=0) + 1) if rows else lengths
        self.weights: Scores = _FIELD_WEIGHTS / relative**_LENGTH_COSTS
        families: dict[tuple[str, str], int] = {}
        self._families = np.array([families.setdefault((row[1], row[4]), len(families)) for row in rows], dtype=int)
        named = {(row[1], row[2]): place for place, row in enumerate(rows)}
        links = [
            (at, named[r[1], name]) for at, r in enumerate(rows) for name in json.loads(r[5]) if (r[1], name) in named
        ]
        self._links = np.array(links + [link[::-1] for link in links], dtype=int).reshape(-1, 2)

    def best_in_family(self, values: Scores) -> Scores:
        best = np.zeros_like(values)
        np.maximum.at(best, self._families, values)
        return np.take(best, self._families)

    def best_near(self, values: Scores) -> Scores:
        best = values.copy()
        np.maximum.at(best, self._links[:, 0], values[self._links[:, 1]])
        return best


def _phrases(question: str) -> dict[str, float]:
    """The question's words and pairs of words, with how much each says about which table is meant."""
    words = [word for word in split(question)[:_MOST_WORDS] if word.stem]
    weights = [
        0.0 if word.text.lower() in GLUE else _OPERATION if word.stem in OPERATION_STEMS else 1.0 for word in words
    ]
    weighted = [(word.stem, weight) for word, weight in zip(words, weights, strict=True)]
    pairs = [(f"{a} {b}", _PAIR * min(x, y)) for (a, x), (b, y) in pairwise(weighted)]
    return {phrase: weight for phrase, weight in weighted + pairs if weight}
