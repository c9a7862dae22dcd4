"""Columns whose value settles another's, as a product does its category."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

from tablellm.tasks.cells import Cells

_MOST_COLUMNS = 60
_FIRST_ROWS = 300  # most pairs fail on these
_LEAST_REPEATS = 8
_LEAST_SHARE = 0.95


@dataclass(frozen=True)
class Determinant:
    source: int
    target: int
    usual: dict[str, tuple[str, int]]  # for each value of the source: the target's, and in how many rows


def find_determinants(cells: Cells) -> Iterator[Determinant]:
    for source, target in permutations(range(min(len(cells.names), _MOST_COLUMNS)), 2):
        if cells.table.columns[source].type == "decimal":  # amounts coincide; they identify nothing
            continue
        sources, targets = cells.texts[source], cells.texts[target]
        _, repeats, misses, _ = _agreement(sources[:_FIRST_ROWS], targets[:_FIRST_ROWS])
        if misses > 2 + repeats / 5:
            continue
        usual, repeats, misses, unusual = _agreement(sources, targets)
        # Against the target's own commonest value, which any column would seem to settle.
        if repeats >= _LEAST_REPEATS and unusual * repeats >= 3 and misses <= (1 - _LEAST_SHARE) * unusual * repeats:
            yield Determinant(source, target, usual)


def _agreement(sources: list[str], targets: list[str]) -> tuple[dict[str, tuple[str, int]], int, int, float]:
    """The usual values; rows that repeat a source; rows that disagree; and the share without the commonest target."""
    pairs = Counter(pair for pair in zip(sources, targets, strict=True) if all(pair))
    usual = {source: (target, count) for (source, target), count in reversed(pairs.most_common())}
    counts: Counter[str] = Counter()
    for (_, target), count in pairs.items():
        counts[target] += count
    total = pairs.total()
    unusual = 1 - max(counts.values(), default=0) / (total or 1)
    return usual, total - len(usual), total - sum(count for _, count in usual.values()), unusual
