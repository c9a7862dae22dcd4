"""How alike two records are in their spelling, and which of many records are worth comparing with one."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

from rapidfuzz import fuzz

from tablellm.grounding.words import ORDINALS
from tablellm.sql.names import words

Record = tuple[str, ...]  # a mention, then any cells that help to tell it from its namesakes

_RAREST_PIECES, _LONGEST_POSTING, _COMPARED = 24, 500, 12
_MISSPELT = 80
_UNSUPPORTED = 0.9  # for a mention that is only similar, where the other cells mostly differ
_MOST_WORDS = 30
_IDLE = {"the", "and"}  # one source writes "Ivy, The" or "&"


class Likeness:
    """Words count by their rarity, and match across misspelling and abbreviation. Numbers match only themselves."""

    def __init__(self, reference: Sequence[Record], mentions: Sequence[Record]) -> None:
        self._reference = reference
        every = [*reference, *mentions]
        self._weights = [_rarity(column) for column in zip(*every, strict=True)]
        self._holders: dict[str, list[int]] = defaultdict(list)
        self._spelled: dict[Record, list[int]] = defaultdict(list)
        for row, record in enumerate(reference):
            self._spelled[_spelling(record)].append(row)
            for piece in _pieces(record):
                self._holders[piece].append(row)

    def shortlist(self, mention: Record) -> list[tuple[int, float]]:
        """Reference rows with their likeness from 0 to 1, the likest first."""
        if rows := self._spelled.get(_spelling(mention)):
            return [(row, 1.0) for row in rows[:_COMPARED]]
        postings = sorted(filter(None, map(self._holders.get, _pieces(mention))), key=len)[:_RAREST_PIECES]
        shared: dict[int, float] = defaultdict(float)
        # A piece that most rows hold says next to nothing, and would make the work grow with the square of the rows.
        for rows in [rows for rows in postings if len(rows) <= _LONGEST_POSTING] or postings[:1]:
            for row in rows[:_LONGEST_POSTING]:
                shared[row] += 1 / len(rows)
        closest = heapq.nlargest(_COMPARED, shared, key=shared.__getitem__)
        scored = [(row, self._score(mention, self._reference[row])) for row in closest]
        return sorted(scored, key=lambda pair: (-pair[1], pair[0]))

    def _score(self, mention: Record, record: Record) -> float:
        """The mention counts twice as much as all the cells that help it together. An empty cell says nothing."""
        fields = zip(mention, record, self._weights, strict=True)
        first, *rest = (
            _overlap(ours, theirs, weights) if ours and theirs else None for ours, theirs, weights in fields
        )
        helping = [score for score in rest if score is not None]
        if not helping:
            return first or 0.0
        own, helped = first or 0.0, sum(helping) / len(helping)
        return (2 * own + helped) / 3 * (_UNSUPPORTED if own < 1 and helped < 0.5 else 1)


def _rarity(texts: Sequence[str]) -> dict[str, float]:
    counts = Counter(word for text in texts for word in set(_words(text)))
    return {word: math.log(1 + len(texts) / count) for word, count in counts.items()}


def _overlap(ours: str, theirs: str, weights: dict[str, float]) -> float:
    """Mostly how much of the shorter lies in the longer, since one source often adds a qualifier."""
    left, right = _words(ours), _words(theirs)
    if _spelling((ours,)) == _spelling((theirs,)):
        return 1.0
    if not left or not right:
        return 0.0
    covered = [
        sum(weights[word] * max(_alike(word, other) for other in others) for word in own)
        / sum(map(weights.__getitem__, own))
        for own, others in ((left, right), (right, left))
    ]
    return 0.7 * max(covered) + 0.3 * min(covered)


@lru_cache(maxsize=100_000)
def _alike(word: str, other: str) -> float:
    if word == other:
        return 1.0
    if any(map(str.isdigit, word + other)):
        return 0.0
    short, long = sorted((word, other), key=len)
    letters = iter(long)
    if len(short) <= 4 and short[0] == long[0] and all(letter in letters for letter in short):  # "blvd", "st", "n"
        return 0.8
    return fuzz.ratio(word, other, score_cutoff=_MISSPELT) / 100


@lru_cache(maxsize=100_000)
def _words(text: str) -> list[str]:
    found = words(text.replace("'", "").replace("’", ""))[:_MOST_WORDS]
    return [ORDINALS.get(word, word) for word in found if word not in _IDLE] or found


@lru_cache(maxsize=100_000)
def _spelling(record: Record) -> Record:
    return tuple("".join(_words(text)) if any(map(str.isalpha, text)) else text for text in record)


def _pieces(record: Record) -> list[str]:
    """Whole words, and the mention's runs of three letters, which survive a misspelling."""
    joined = "".join(_words(record[0]))
    runs = [joined[start : start + 3] for start in range(len(joined) - 2)]
    return list(dict.fromkeys([*(f" {word}" for text in record for word in _words(text)), *runs]))
