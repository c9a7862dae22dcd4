"""Cells as text for people to read."""

import re
from decimal import Decimal
from typing import Any

CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    return CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def show_cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.15g}" if abs(value) >= 1e9 else f"{value:.12g}"  # hides binary rounding noise
    if isinstance(value, Decimal):
        return f"{value:f}"
    return "" if value is None else str(value)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool)


def unique(names: list[str]) -> list[str]:
    """A repeated name gets a number."""
    found: list[str] = []
    for name in names:
        candidates = (f"{name}_{number}" if number > 1 else name for number in range(1, len(names) + 2))
        found.append(next(each for each in candidates if each not in found))
    return found
