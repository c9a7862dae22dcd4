"""The match for a user's own questions: the expected rows, with at most two extra columns."""

import json
import math
import re
from collections.abc import Sequence
from itertools import product
from typing import Any

from tablellm.answer import to_json

EXTRA_COLUMNS = 2
_HALF_A_HUNDREDTH = 0.005 + 1e-9
_TIMESTAMP = re.compile(r"\A(\d{4}-\d\d-\d\d)[t ](\d\d:\d\d:\d\d)\Z")

Rows = Sequence[Sequence[Any]]


def rows_miss(given: Rows, wanted: Rows, ordered: bool = False, percent: bool = False) -> str | None:
    """Text is compared without case and fractions to two decimals; with `percent`, 0.345 may stand for 34.5."""
    if len(given) != len(wanted):
        return "wrong number of rows"
    if not wanted:
        return None
    if not 0 <= len(given[0]) - len(wanted[0]) <= EXTRA_COLUMNS:
        return "wrong number of columns"
    columns = list(zip(*to_json(given), strict=True))
    choices = [_candidates(columns, column, percent) for column in zip(*wanted, strict=True)]
    pairings = [
        list(zip(*(cells for _, cells in choice), strict=True))
        for choice in product(*choices)
        if len({index for index, _ in choice}) == len(choice)
    ]
    if any(all(map(_same_row, rows, wanted)) for rows in pairings):
        return None
    if any(_same_bag(rows, wanted) for rows in pairings):
        return "wrong order" if ordered else None
    return "wrong value"


def _candidates(columns: Rows, wanted: Sequence[Any], percent: bool) -> list[tuple[int, Sequence[Any]]]:
    """The given columns, by position, that hold the values of one expected column."""
    readings = list(enumerate(columns))
    if percent:
        readings += [(index, [_times_100(cell) for cell in column]) for index, column in enumerate(columns)]
    return [(index, cells) for index, cells in readings if _same_bag(list(zip(cells)), list(zip(wanted)))]


def _same_bag(given: Rows, wanted: Rows) -> bool:
    # Near-equal numbers cannot be hashed. Once both sides are sorted, a row's match is nearly always the first left.
    left = sorted(given, key=_sort_key)
    for row in sorted(wanted, key=_sort_key):
        index = next((index for index, candidate in enumerate(left) if _same_row(candidate, row)), None)
        if index is None:
            return False
        del left[index]
    return True


def _same_row(given: Sequence[Any], wanted: Sequence[Any]) -> bool:
    return all(map(_same_cell, given, wanted))


def _same_cell(given: Any, wanted: Any) -> bool:
    if given is None or wanted is None:
        return given is wanted
    if isinstance(wanted, bool) or not isinstance(wanted, int | float):
        return _text(given) == _text(wanted)
    number = _number(given)
    if number is None:
        return False
    return abs(number - wanted) <= _HALF_A_HUNDREDTH or round(number, 2) == round(wanted, 2)


def _text(cell: Any) -> str:
    text = (cell if isinstance(cell, str) else json.dumps(cell)).strip().casefold()
    return _TIMESTAMP.sub(lambda match: match[1] if match[2] == "00:00:00" else f"{match[1]} {match[2]}", text)


def _number(cell: Any) -> float | None:
    if isinstance(cell, int):
        return None if isinstance(cell, bool) else cell
    try:
        return number if math.isfinite(number := float(cell)) else None
    except (TypeError, ValueError):
        return None


def _times_100(cell: Any) -> Any:
    return cell if (number := _number(cell)) is None else number * 100


def _sort_key(row: Sequence[Any]) -> list[tuple[float, str]]:
    return [(0, _text(cell)) if (number := _number(cell)) is None else (number, "") for cell in row]
