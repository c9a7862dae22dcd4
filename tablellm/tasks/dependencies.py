"""Infer a cell from the rest of its row, by what the other rows show.

A clue is a part of another cell: its whole value, a word, or its leading digits. Each kind of clue is first tried on
cells that are known, one left out at a time, and its record there is its confidence.
"""

import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from tablellm.sql.names import words
from tablellm.tasks.cells import Cells
from tablellm.tasks.job import same

_TRIAL_ROWS = 1_000
_MOST_WORDS, _VALUE_WORDS = 30, 4
_DIGIT_RUNS = (3, 6)  # an area code or a postal district; and an exchange within it
_ROWS_A_CLUE = 50
_STRONG = 0.85
_WORST_FIT = 0.05
_CODE = re.compile(r"(?<![^\W_])([^\W\d_]{2,3})[^\W\d_]?-?\d")  # the letters that open a model or part number

Clue = tuple[str, str]  # its kind, and the part itself
Records = dict[tuple[int, Hashable], Counter[bool]]  # how often each column's kinds of proposal were right and wrong


@dataclass(frozen=True)
class Inference:
    text: str
    confidence: float
    reason: str


@dataclass(frozen=True)
class _Proposal:
    key: str
    column: int
    kind: Hashable  # proposals of one column and kind share a record
    prior: float
    reason: str
    text: str | None = None  # of a value that the column does not hold yet
    ceiling: float = 1.0  # its own rows may show it to be worse than its kind


class Dependencies:
    def __init__(self, cells: Cells, target: int) -> None:
        self._cells = cells
        self._is_text = [column.type == "text" for column in cells.table.columns]
        self._target = target
        self._sources = [index for index in range(len(cells.names)) if index != target]
        texts = cells.texts[target]
        keys = {text: same(text) if self._is_text[target] else text for text in set(texts)}
        self._keys = [keys[text] for text in texts]
        self.known = [row for row, text in enumerate(texts) if text]
        self._counts = Counter(self._keys[row] for row in self.known)
        spellings = Counter(texts[row] for row in self.known).most_common()
        self.spelling = {keys[text]: text for text, _ in reversed(spellings)}
        self._tallies = {column: self._tally(column) for column in self._sources}
        self._rows_with: dict[tuple[int, Clue], list[int]] = {}
        self.trial_rows = random.Random(0).sample(self.known, min(len(self.known), _TRIAL_ROWS))
        trials = [(list(self._proposals(row)), self._keys[row]) for row in self.trial_rows]
        self._overall = _records((each, key) for proposals, key in trials for each in proposals)
        # A weak clue is used only in rows that have no strong one, which are the harder rows. So it is tried there too.
        self._when_needed = _records((each, key) for proposals, key in trials for each in self._leading(proposals))

    def infer(self, row: int) -> Inference | None:
        """The row's own value, if it has one, plays no part."""
        odds: dict[str, list[tuple[float, _Proposal]]] = defaultdict(list)
        for proposal in self._proposals(row):
            chance = _rate(self._when_needed, proposal, _rate(self._overall, proposal, proposal.prior) ** 2)
            chance = min(chance, proposal.ceiling)
            # A clue that does little better than the value's own frequency is chance, not a dependency.
            if 1 - chance <= 1 - (share := self._share(proposal.key)) - share * (1 - share):
                odds[proposal.key].append((chance / (1 - chance) * self._fit(row, proposal.key), proposal))
        if not odds:
            return None
        strongest = {key: max(found, key=lambda each: each[0]) for key, found in odds.items()}
        key = max(odds, key=lambda key: sum(each[0] for each in odds[key]))
        own, proposal = strongest[key]
        confidence = own / (1 + sum(each[0] for each in strongest.values()))
        return Inference(self.spelling.get(key) or proposal.text or "", confidence, proposal.reason)

    def _share(self, key: str) -> float:
        return self._counts[key] / len(self.known)

    def _fit(self, row: int, key: str) -> float:
        """Low where one of the row's clues is common, and has never gone with this value."""
        clues = ((column, clue) for column in self._sources for clue in self._clues(row, column) if clue[0] != "has")
        tallies = (self._tallies[column].get(clue, Counter()) for column, clue in clues)
        never = (tally.total() for tally in tallies if tally[key] <= (key == self._keys[row]))
        return max(_WORST_FIT, (1 - self._share(key)) ** max(never, default=0))

    def _leading(self, proposals: list[_Proposal]) -> list[_Proposal]:
        chances = [_rate(self._overall, each, each.prior) for each in proposals]
        return [
            each for each, chance in zip(proposals, chances, strict=True) if max(chances) < max(_STRONG, chance + 0.1)
        ]

    def telling_columns(self) -> list[int]:
        """The other columns, those whose clues were most often right first."""
        hits: Counter[int] = Counter()
        for (column, _), record in self._overall.items():
            hits[column] += record[True] ** 2 // record.total()
        return sorted(self._sources, key=lambda column: -hits[column])

    def similar_rows(self, row: int, count: int) -> list[int]:
        """Known rows that share rare clues with this one, the likest last."""
        if not self._rows_with:
            self._index_rows()
        scores: dict[int, float] = defaultdict(float)
        for column in self._sources:
            for clue in self._clues(row, column):
                for other in self._rows_with.get((column, clue), ()):
                    scores[other] += math.log(len(self.known) / self._tallies[column][clue].total())
        ranked = [*sorted(scores, key=lambda other: -scores[other])[: count + 1], *self.trial_rows[: count + 1]]
        return [other for other in dict.fromkeys(ranked) if other != row][:count][::-1]

    def _index_rows(self) -> None:
        for row in self.known:
            for column in self._sources:
                for clue in self._clues(row, column):
                    if len(rows := self._rows_with.setdefault((column, clue), [])) < _ROWS_A_CLUE:
                        rows.append(row)

    def _clues(self, row: int, column: int) -> tuple[Clue, ...]:
        return _clues(self._cells.texts[column][row], self._is_text[column] and self._is_text[self._target])

    def _tally(self, column: int) -> dict[Clue, Counter[str]]:
        texts, in_parts = self._cells.texts[column], self._is_text[column] and self._is_text[self._target]
        tallies: dict[Clue, Counter[str]] = defaultdict(Counter)
        for (text, key), count in Counter((texts[row], self._keys[row]) for row in self.known).items():
            for clue in _clues(text, in_parts):
                tallies[clue][key] += count
        return dict(tallies)

    def _proposals(self, row: int) -> Iterator[_Proposal]:
        """The best of each column and kind of clue."""
        for column in self._sources:
            best: dict[str, _Proposal] = {}
            for clue in self._clues(row, column):
                proposal = self._by_clue(row, column, clue)
                if proposal and (clue[0] not in best or proposal.prior > best[clue[0]].prior):
                    best[clue[0]] = proposal
            yield from best.values()
            if self._is_text[column] and self._is_text[self._target]:
                yield from self._by_mention(row, column)

    def _by_clue(self, row: int, column: int, clue: Clue) -> _Proposal | None:
        tally, own = self._tallies[column].get(clue, Counter()), self._keys[row]
        total = tally.total() - (own in tally)
        if not total:
            return None
        count, key = max((count - (key == own), key) for key, count in tally.most_common(2))
        kind = (clue[0], int(4 * count / total), min(total.bit_length(), 3))
        reason = f'{count} of the {total} other row(s) whose {self._cells.names[column]} {clue[0]} "{clue[1]}" have it.'
        return _Proposal(key, column, kind, count / (total + 2), reason, ceiling=(count + 1) / (total + 1))

    def _by_mention(self, row: int, column: int) -> Iterator[_Proposal]:
        """The value is written in another cell: one that the column already holds, or else that cell's first word."""
        text, name = self._cells.texts[column][row], self._cells.names[column]
        found = words(text)[:_MOST_WORDS]
        for start in range(len(found)):
            for key in ("".join(found[start : start + size]) for size in range(_VALUE_WORDS, 0, -1)):
                if self._counts[key] > (key == self._keys[row]):
                    yield _Proposal(key, column, ("mention", start == 0), 0.3, f"The row's {name} mentions it.")
                    return
        if found and (first := same(text.split()[0])):
            reason = f"It is the first word of the row's {name}."
            yield _Proposal(first, column, ("copy", first.isalpha()), 0.01, reason, text.split()[0])


def _records(tried: Iterable[tuple[_Proposal, str]]) -> Records:
    records: Records = defaultdict(Counter)
    for proposal, key in tried:
        records[proposal.column, proposal.kind][proposal.key == key] += 1
    return dict(records)


def _rate(records: Records, proposal: _Proposal, prior: float) -> float:
    record = records.get((proposal.column, proposal.kind), Counter())
    return (record[True] + prior) / (record.total() + 1)


@lru_cache(maxsize=200_000)
def _clues(text: str, in_parts: bool) -> tuple[Clue, ...]:
    if not text or not in_parts:
        return (("is", text),) if text else ()
    found = words(text)[:_MOST_WORDS]
    clues = [("is", text), *(("starts with", word) for word in found[:1]), *(("has", word) for word in found[1:])]
    digits = "".join(filter(str.isdigit, text))
    if 2 * len(digits) > len(text):
        runs = [(f"has the first {run} digits", digits[:run]) for run in _DIGIT_RUNS if len(digits) > run]
        return (("is", text), *runs)
    clues += [("has a code starting with", letters.upper()) for letters in _CODE.findall(text)[:3]]
    return tuple(dict.fromkeys(clues))
