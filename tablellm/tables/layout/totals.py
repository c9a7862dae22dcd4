"""Tell totals from data. A label alone is seldom proof ("Total Recall" is a film), so the numbers must agree."""

import re
from bisect import bisect_left, bisect_right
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
    sums = _Sums(blocks, left_out=set(labelled))
    proven = {index for index in labelled if _is_total(blocks, index, labelled, sums)}
    # Suspects that were data belong in the sums of the others. The last row gets that second hearing.
    if labelled and labelled[-1] not in proven and len(proven) < len(labelled) - 1:
        others = sorted({*proven, labelled[-1]})
        proven |= {labelled[-1]} if _is_total(blocks, labelled[-1], others, _Sums(blocks, set(others))) else set()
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


def _is_total(blocks: list[Block], index: int, totals: list[int], sums: _Sums) -> bool:
    """Whether the row adds up the rows since the last total, those up to the next, all above it, or all."""
    block, count = blocks[index], len(blocks)
    before, after = bisect_left(totals, index), bisect_right(totals, index)
    start, end = totals[before - 1] + 1 if before else 0, totals[after] if after < len(totals) else count
    neighbour = blocks[index - 1 if index else 1]
    least_rows, least_digits, tolerance = _proof_needed(block, neighbour)
    for run in {(start, index), (index + 1, end), (0, index), (0, count)}:
        agreeing = _agreeing(block, sums.of(*run), tolerance)
        is_ample = 2 * len(agreeing) >= sum(map(bool, block.sums)) or _digits(agreeing) >= 4
        if agreeing and is_ample and sums.size(*run) >= least_rows and _digits(agreeing) >= least_digits:
            return True
    is_at_edge = bool(sums.size(0, index)) != bool(sums.size(index + 1, count))
    return is_at_edge and _is_edge_total(block, neighbour, sums, is_last=bool(sums.size(0, index)))


def _proof_needed(block: Block, neighbour: Block) -> tuple[int, int, float]:
    """The fewest rows added, the fewest digits that agree, and how closely. The plainer the label, the less."""
    label = _label(block)
    if _BARE_LABEL.fullmatch(label):
        return 1 if _is_lone(block) or _is_sparse(block, neighbour) else 2, 0, 1e-3
    if not _TOTAL_WORD.search(label):
        return 2, 4, 1e-6
    if _is_sparse(block, neighbour) or _TOTAL_WORD.sub("", label).strip(" :-") in neighbour.cells:
        return 1, 0, 1e-3
    return 2, 2 if _is_lone(block) else 4, 1e-4


def _is_lone(block: Block) -> bool:
    return len({cell for cell in block.cells if is_word(cell)}) == 1


def _is_sparse(block: Block, neighbour: Block) -> bool:
    """Whether the row leaves blank, or fills with its label, what a row of data describes."""
    has_gap = any(is_word(other) and not own for own, other in zip(block.cells, neighbour.cells, strict=True))
    return has_gap or block.cells.count(_label(block)) > 1


def _is_edge_total(block: Block, neighbour: Block, sums: _Sums, is_last: bool) -> bool:
    """A first or last row need not add up exactly: the table may list only some of what it counts."""
    label, everything, size = _label(block), sums.of(0, len(sums.sizes) - 1), sums.sizes[-1]
    if _MEAN_LABEL.fullmatch(label):
        return size > 1 and bool(_agreeing(block, [each / size for each in everything], 0.02))
    pairs = _pairs(block, sums.peaks)
    tops = [own for own, peak in pairs if own > peak]
    ends_sparsely = (
        is_last and _is_sparse(block, neighbour) and (bool(tops) or label == next(filter(None, block.cells)))
    )
    if _BARE_LABEL.fullmatch(label):
        is_plain = label == block.cells[0] and (tops or not pairs or label.lower() != "total")  # Total is a firm too
        return ends_sparsely or bool(is_last and is_plain) or (_is_lone(block) and 2 * len(tops) >= max(1, len(pairs)))
    is_near = size > 9 and bool(set(tops) & set(_agreeing(block, everything, 0.15)))
    return bool(_TOTAL_WORD.search(label) and tops) and (ends_sparsely or is_near)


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
    lacks_its_key = not blocks[last].cells[0] and blocks[0].cells[0]  # as a statement's closing line has no date
    is_nameless = lacks_its_key and not any(map(is_word, blocks[last].cells))
    if _adds_up(blocks[last], sums, 0, last, 2 if is_nameless else 3 if lacks_its_key else _PROOF_DIGITS):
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
