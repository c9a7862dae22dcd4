"""Find cells that look more like another column's than like their own."""

import math
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

from tablellm.sql.names import words

_NUMBER = re.compile(r"-?\d[\d,]*(?:\.\d+)?")
_RUN = re.compile(r"\d+|[^\W\d_]+(?:[ .'’-]+[^\W\d_]+)*")
_SHAPE_LENGTH = 12
_PLENTY = 25  # a cell whose form this many others share is at home
_FEW, _OPEN = 0.01, 0.2  # shares of a column: with the same feature; and with one that no other has
_CLOSE = 0.1  # of a column's span
_MOST_COLUMNS = 60

# How much each view of a cell counts; the views overlap, so none counts in full.
WEIGHTS = {
    "value": 0.5,
    "kind": 0.3,
    "shape": 0.3,
    "digits": 0.3,
    "size": 0.3,
    "length": 0.3,
    "first": 0.2,
    "last": 0.2,
}
_FORM = ("kind", "shape", "digits", "size", "length")
ORDER_WEIGHT = 2.0
_EXPECTED = 2.0  # taken off the evidence for each sign that a cell is at home


@dataclass(frozen=True)
class Stray:
    row: int
    column: int
    home: int  # the column that it fits best
    evidence: float  # the log of how much better


class _Column:
    def __init__(self, texts: Sequence[str]) -> None:
        values = Counter(filter(None, texts))
        self.size = values.total()
        self.commonest = [text for text, count in values.most_common(1) if 2 * count > self.size]
        numbers = {text: leading_number(text) or 0.0 for text in values if kind_of(text) == "number"}
        self.numbers = sorted(numbers[text] for text in values.elements() if text in numbers)
        self.counts: dict[str, Counter[Hashable]] = {view: Counter() for view in WEIGHTS}
        for text, count in values.items():
            for view, feature in views(text).items():
                self.counts[view][feature] += count
        self.singles = {view: sum(count == 1 for count in counts.values()) for view, counts in self.counts.items()}

    def chance(self, view: str, feature: Hashable, overall: float, own: bool) -> float:
        """Good and Turing's rule: a column expects something new as often as it holds something just once."""
        count = self.counts[view][feature] - own
        novelty = self.singles[view] - (own and count == 0) + 0.5
        return (count + novelty * overall) / (self.size - own + novelty)

    def is_surprised_by(self, text: str) -> bool:
        """A column of ever new values, such as totals, has no reason to disown one that another column also holds."""
        counts = ((self.counts[view][feature] - 1, self.singles[view]) for view, feature in views(text).items())
        return any(count <= _FEW * self.size and singles - 1 <= _OPEN * self.size for count, singles in counts)

    def has_room_for(self, text: str) -> bool:
        """A number that is written like the column's others and lies close to one, however far out in its tail."""
        if kind_of(text) != "number" or self.counts["shape"][views(text)["shape"]] < 2:
            return False
        number = leading_number(text) or 0.0
        place = bisect_left(self.numbers, number)
        near = [*self.numbers[max(0, place - 1) : place], *self.numbers[place + 1 : place + 2]]
        span = self.numbers[-2] - self.numbers[1] if len(self.numbers) > _PLENTY else 0
        return any(abs(other - number) < _CLOSE * span for other in near)


def find_strays(texts: Sequence[Sequence[str]], least: float) -> Iterator[Stray]:
    """`texts` is by column."""
    columns = [_Column(column) for column in texts]
    overall = {view: sum((column.counts[view] for column in columns), Counter()) for view in WEIGHTS}
    total = sum(column.size for column in columns)

    def fit(text: str, column: int, own: bool) -> float:
        return sum(
            WEIGHTS[view] * math.log(columns[column].chance(view, feature, overall[view][feature] / total, own))
            for view, feature in views(text).items()
        )

    for index, column in enumerate(texts):
        near = sorted(range(len(texts)), key=lambda other: abs(other - index))[1:_MOST_COLUMNS]
        own = columns[index]
        # Columns that are mostly one and the same value, as flags are mostly 0, are of one kind.
        others = [
            i for i in near if columns[i].size > 1 and not (own.commonest and own.commonest == columns[i].commonest)
        ]
        judged = {}
        for text in set(column) - {""} if others and own.size > 3 and not set(column) <= {"", "0", "1"} else ():
            if min(own.counts[view][views(text)[view]] for view in _FORM) < _PLENTY:
                best, home = max((fit(text, other, False), other) for other in others)
                expected = own.has_room_for(text) + (not own.is_surprised_by(text))
                judged[text] = home, best - fit(text, index, True) - _EXPECTED * expected
        if not judged:
            continue
        order = _order_evidence(column)
        for row, text in enumerate(column):
            if text in judged and (evidence := judged[text][1] + ORDER_WEIGHT * order.get(row, 0)) >= least:
                yield Stray(row, index, judged[text][0], evidence)


def _order_evidence(texts: Sequence[str]) -> dict[int, int]:
    """In a column of numbers that is sorted: 1 for a cell out of its place, and -1 for one between its neighbours."""
    numbers = [(row, number) for row, text in enumerate(texts) if (number := leading_number(text)) is not None]
    if len(numbers) < 6:
        return {}
    values = [number for _, number in numbers]
    if sum((b > a) - (b < a) for a, b in pairwise(values)) < 0:
        values = [-value for value in values]
    padded = [-math.inf, *values, math.inf]
    found = {}
    for (row, _), before, own, after in zip(numbers, padded, values, padded[2:], strict=False):
        found[row] = -1 if before <= own <= after else 1 if before <= after else 0
    return found if list(found.values()).count(-1) >= 0.7 * len(found) else {}


def leading_number(text: str) -> float | None:
    return float(found[0].replace(",", "")) if (found := _NUMBER.match(text)) else None


def kind_of(text: str) -> str:
    if _NUMBER.fullmatch(text):
        return "number"
    return "text" if not any(map(str.isdigit, text)) else "mixed" if any(map(str.isalpha, text)) else "figures"


@lru_cache(maxsize=200_000)
def views(text: str) -> dict[str, Hashable]:
    text = text[:200]
    parts = words(text) or [text]
    number, kind = leading_number(text), kind_of(text)
    return {
        "value": text.casefold(),
        "kind": kind,
        "shape": _RUN.sub(lambda run: "9" if run[0].isdigit() else "a", text)[:_SHAPE_LENGTH],
        "digits": re.sub(r"\d", "9", _RUN.sub(_word_shape, text))[:_SHAPE_LENGTH],
        "size": None if number is None else round(math.copysign(2 * math.log2(1 + abs(number)), number) / 1.5),
        "length": round(2 * math.log2(len(text)) / 1.5),
        "first": parts[0] if kind != "number" else None,
        "last": parts[-1] if kind != "number" else None,
    }


def _word_shape(run: re.Match[str]) -> str:
    text = run[0]
    if text.isdigit():
        return text
    return ("X" if text.isupper() else "x" if text.islower() else "Xx") + " " * min(text.count(" "), 2)
