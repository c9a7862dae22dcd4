"""First impressions of single cells and rows."""

import re
from collections.abc import Sequence
from functools import lru_cache

from tablellm.tables.sheet import Row
from tablellm.tables.types.dates import looks_like_date
from tablellm.tables.types.missing import is_marker
from tablellm.tables.types.numbers import looks_like_number

_ENOUGH_CELLS = 12


@lru_cache(maxsize=4096)
def is_value(cell: str) -> bool:
    """A number, a date or a time: something that a header seldom holds."""
    if not re.search("[0-9]", cell):
        return cell.lower() in ("true", "false")
    return looks_like_number(cell) or bool(re.fullmatch(r"[0-9]+(:[0-9.]+)+", cell)) or looks_like_date(cell)


def is_word(cell: str) -> bool:
    return bool(cell) and not is_value(cell) and not is_marker(cell)


def filled(row: Sequence[str]) -> list[int]:
    return [index for index, cell in enumerate(row) if cell]


def value_columns(rows: Sequence[Row]) -> set[int]:
    """The columns that hold mostly values. The rows are of one width."""
    columns = ([cell for cell in cells if cell][:_ENOUGH_CELLS] for cells in zip(*rows, strict=True))
    return {index for index, cells in enumerate(columns) if sum(map(is_value, cells)) > sum(map(is_word, cells))}


def as_line(row: Sequence[str]) -> str:
    return " ".join(dict.fromkeys(cell for cell in row if cell))
