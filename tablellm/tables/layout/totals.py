"""Tell totals from data. A label alone is seldom proof ("Total Recall" is a film), so the numbers must agree."""

import re
from collections import defaultdict
from dataclasses import dataclass
from itertools import accumulate

from tablellm.tables.layout.cells import is_word
from tablellm.tables.sheet import Row

_TOTAL = (
    r"(?:sub-? ?|grand ?)?tot(?:als?|aux|ale|ali|aal|ales|alt)|sum|summe|summa|somme|suma|gesamt(?:summe|ergebnis)?"
    r"|insgesamt|zwischensumme|razem|ogółem|celkem|toplam|yhteensä|итого|всего|合計|合计|総計|總計|总计|小計|小计|합계|총계"
)
_SUMMARY = r"average|avg|mean|median|overall|all|world|career|ergebnis|ensemble"
LABEL = rf"(?i)(?:^|[ (*:])(?:{_TOTAL}|{_SUMMARY})(?:$|[ ).*:,\[])"  # for Python and DuckDB alike
_BARE_LABEL = re.compile(
    rf"(?i)\W*(?:(?:grand|overall|career|sous)[ -])?(?:{_TOTAL})(?: g[eé]n[eé]ral)?(?: ?\(.*\))?\W*"
)
_TOTAL_WORD = re.compile(rf"(?i)(?<!\w)(?:{_TOTAL})(?!\w)")
_MEAN_LABEL = re.compile(r"(?i)\W*(\w+ )?(average|avg|mean|median)\W*")
_PROOF_DIGITS = 7  # so many digits do not agree by chance


@dataclass(frozen=True)
class Block:
    """One row that may be a total, or a run of rows that are not. Its numbers are by column."""

    place: int
    size: int
    cells: Row  # of its first row
    sums: list[float | None]
    peaks: list[float | None]


def is_label(text: str) -> bool:
    return re.search(LABEL, text) is not None


def find_totals(blocks: list[Block]) -> list[Block]:
    labelled = [index for index, block in enumerate(blocks) if block.size == 1 and any(map(is_label, block.cells))]
    suspects = set(labelled)
    sums = _Sums(blocks, left_out=suspects)
    proven = {index for index in labelled if _is_total(blocks, index, suspects, sums)}
    if proven != suspects:  # the suspects that were data belong in the sums
        sums = _Sums(blocks, left_out=proven | {len(blocks) - 1} & suspects)
        proven |= {index for index in labelled if _is_total(blocks, index, proven | {index}, sums)}
    found = _by_label(blocks, labelled, proven)
    rest = [block for index, block in enumerate(blocks) if index not in found]
    return sorted([*(blocks[index] for index in found), *_unlabelled(rest)], key=lambda block: block.place)


class _Sums:
    """Running sums, so that any run of blocks is added up at once."""

    def __init__(self, blocks: list[Block], left_out: set[int]) -> None:
        kept = [index not in left_out for index in range(len(blocks))]
        self.sizes = [0, *accumulate(block.size * keep for block, keep in zip(blocks, kept, strict=True))]
        columns = zip(*(block.sums for block in blocks), strict=True)
        self.columns = [[0.0, *accumulate((x or 0.0) * k for x, k in zip(c, kept, strict=True))] for c in columns]
        peaks = zip(*(block.peaks for block, keep in zip(blocks, kept, strict=True) if keep), strict=True)
        self.peaks = [max((x for x in column if x is not None), default=0.0) for column in peaks]

    def size(self, start: int, end: int) -> int:
        return self.sizes[end] - self.sizes[start]

    def of(self, start: int, end: int) -> list[float]:
        return [column[end] - column[start] for column in self.columns]


def _pairs(block: Block, sums: list[float]) -> list[tuple[float, float]]:
    return [(own, other) for own, other in zip(block.sums, sums, strict=True) if own]


def _agreeing(block: Block, sums: list[float], tolerance: float) -> list[float]:
    return [own for own, other in _pairs(block, sums) if abs(own - other) <= tolerance * abs(own)]


def _label(block: Block) -> str:
    return next(cell for cell in block.cells if is_label(cell))


def _is_total(blocks: list[Block], index: int, totals: set[int], sums: _Sums) -> bool:
    block, label, count = blocks[index], _label(blocks[index]), len(blocks)
    is_bare, says_total = bool(_BARE_LABEL.fullmatch(label)), bool(_TOTAL_WORD.search(label))
    start = next((at + 1 for at in range(index - 1, -1, -1) if at in totals), 0)
    end = next((at for at in range(index + 1, count) if at in totals), count)
    numbers = sum(bool(own) for own in block.sums)
    is_lone = len({cell for cell in block.cells if is_word(cell)}) == 1
    for run in {(start, index), (index + 1, end), (0, index), (0, count)}:
        agreeing = _agreeing(block, sums.of(*run), 1e-3 if says_total else 1e-6)
        is_ample = 2 * len(agreeing) >= numbers or _digits(agreeing) >= 4
        if agreeing and sums.size(*run) > (not (says_total and is_lone)) and is_ample:
            if is_bare or _digits(agreeing) >= (2 if says_total and is_lone else 4):
                return True
    if not sums.size(0, count) or (sums.size(0, index) and sums.size(index + 1, count)):
        return False
    return _is_edge_total(block, blocks[max(start, index - 1) if index else 1], sums, is_last=index > 0)


def _is_edge_total(block: Block, neighbour: Block, sums: _Sums, is_last: bool) -> bool:
    """A first or last row need not add up exactly: the table may list only some of what it counts."""
    label, everything = _label(block), sums.of(0, len(sums.sizes) - 1)
    size = sums.sizes[-1]
    if _MEAN_LABEL.fullmatch(label):
        return size > 1 and bool(_agreeing(block, [each / size for each in everything], 0.02))
    pairs = _pairs(block, sums.peaks)
    tops = sum(own > peak for own, peak in pairs)
    is_sparse = any(is_word(other) and not own for own, other in zip(block.cells, neighbour.cells, strict=True))
    is_sparse = is_sparse or block.cells.count(label) > 1
    if _BARE_LABEL.fullmatch(label):
        is_lone = len({cell for cell in block.cells if is_word(cell)}) == 1
        is_plain = label == block.cells[0] and (
            tops > 0 or label.lower() not in ("total", "sum")
        )  # Total is a firm too
        return (is_last and (is_sparse or is_plain or (is_lone and not pairs))) or (
            is_lone and 2 * tops >= max(1, len(pairs))
        )
    close = _agreeing(block, everything, 0.15)
    is_near = size > 9 and any(own > peak and own in close for own, peak in pairs)
    return bool(_TOTAL_WORD.search(label)) and tops > 0 and ((is_last and is_sparse) or is_near)


def _by_label(blocks: list[Block], labelled: list[int], proven: set[int]) -> set[int]:
    """Rows with one label stand or fall together, so that no group keeps its total while another loses it."""
    groups = defaultdict(set)
    for index in labelled:
        label = _label(blocks[index])
        groups[label.lower(), blocks[index].cells.index(label)].add(index)
    return {index for group in groups.values() if 2 * len(group & proven) >= len(group) for index in group}


def _digits(numbers: list[float]) -> int:
    return sum(len(f"{abs(number):.2f}".replace(".", "").strip("0")) for number in numbers)


def _unlabelled(blocks: list[Block]) -> list[Block]:
    """A last row that adds up the rest, or a first row that adds up the rows below it, as a country does its states."""
    if len(blocks) < 3:
        return []
    sums, last = _Sums(blocks, set()), len(blocks) - 1
    is_nameless = not any(map(is_word, blocks[last].cells)) and not blocks[last].cells[0] and blocks[0].cells[0]
    if _adds_up(blocks[last], sums, 0, last, 2 if is_nameless else _PROOF_DIGITS):
        return [blocks[last]]
    found: dict[int, Block] = {}
    index = 0
    while index < last and (end := _end_of_parts(blocks, sums, index, index + 1)):
        found[index] = blocks[index]
        start = index + 1
        while finer := _end_of_parts(blocks, sums, index, end):  # regions, then the states that make them up again
            found |= dict(enumerate(blocks[start:end], start))
            start, end = end, finer
        index = end
    return list(found.values()) or _nested(blocks, sums)


def _nested(blocks: list[Block], sums: _Sums) -> list[Block]:
    """A whole, then each region followed by its own parts: the rows below add up to the whole twice."""
    regions, index = [], 1
    while index < len(blocks) and (end := _end_of_parts(blocks, sums, index, index + 1)):
        regions.append(blocks[index])
        index = end
    halves = [each / 2 for each in sums.of(1, index)]
    return [blocks[0], *regions] if len(regions) > 1 and _agreeing(blocks[0], halves, 1e-6) else []


def _end_of_parts(blocks: list[Block], sums: _Sums, whole: int, start: int) -> int | None:
    if not any(map(is_word, blocks[whole].cells)):
        return None
    ends = range(start + 1, len(blocks) + 1)
    return next((end for end in ends if _adds_up(blocks[whole], sums, start, end, _PROOF_DIGITS)), None)


def _adds_up(block: Block, sums: _Sums, start: int, end: int, digits: int) -> bool:
    if block.size > 1 or sums.size(start, end) < (3 if digits == _PROOF_DIGITS else 2):
        return False
    agreeing = _agreeing(block, sums.of(start, end), 1e-9)
    return _digits(agreeing) >= digits and 2 * len(agreeing) >= sum(bool(own) for own in block.sums)
