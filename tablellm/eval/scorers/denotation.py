"""WikiTableQuestions' denotation match, by the rules of its evaluator 1.0.2."""

import contextlib
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

Date = tuple[int | None, ...]  # year, month, day; None where unknown

_TOLERANCE = 1e-6
_TO_ASCII = str.maketrans(dict.fromkeys("‘’´`", "'") | dict.fromkeys("“”", '"') | dict.fromkeys("‐‑‒–—−", "-"))
_CITATION = re.compile(r"(?:(?<=.)\[[^\]]*\]|\A\[[0-9]+\]|[•♦†‡*#+])+\Z", re.DOTALL)
_ASIDE = re.compile(r"(?: \([^)]*\))+\Z")
_QUOTED = re.compile(r'\A"([^"]*)"\Z')


@dataclass(frozen=True)
class _Item:
    text: str
    value: float | Date | None

    def matches(self, other: "_Item") -> bool:
        if self.text == other.text:
            return True
        if isinstance(self.value, int | float) and isinstance(other.value, int | float):
            return abs(self.value - other.value) < _TOLERANCE
        return self.value is not None and self.value == other.value


def denotation_miss(predicted: Sequence[str], targets: Sequence[str], canonical: Sequence[str]) -> str | None:
    """Compare two sets of items. `canonical` is each target as a number or yyyy-mm-dd date, where it is one."""
    wanted = _distinct(_item(*pair) for pair in zip(targets, canonical, strict=True))
    given = _distinct(_item(text, text) for text in predicted)
    if len(wanted) != len(given):
        return "wrong number of values"
    return None if all(any(target.matches(item) for item in given) for target in wanted) else "wrong value"


def normalize(text: str) -> str:
    """Drop accents, trailing citations and asides, outer quotes, a final full stop, case and extra spaces."""
    text = "".join(char for char in unicodedata.normalize("NFKD", text) if unicodedata.category(char) != "Mn")
    text, before = text.translate(_TO_ASCII), None
    while text != before:
        before = text
        text = _CITATION.sub("", text.strip())
        text = _ASIDE.sub("", text.strip())
        text = _QUOTED.sub(r"\1", text.strip())
    return " ".join(text.removesuffix(".").lower().split())


def _item(text: str, canonical: str) -> _Item:
    canonical = canonical or text
    if "_" in canonical:  # Python 3 reads 1_000 as a number; the official evaluator, in Python 2, does not
        return _Item(normalize(text), None)
    number = _number(canonical)
    return _Item(normalize(text), _date(canonical) if number is None else number)


def _distinct(items: Iterable[_Item]) -> list[_Item]:
    """Numbers and dates repeat by value, anything else by text. The first spelling stays."""
    seen: dict[object, _Item] = {}
    for item in items:
        seen.setdefault(item.text if item.value is None else item.value, item)
    return list(seen.values())


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    if not math.isfinite(number):
        return None
    with contextlib.suppress(ValueError):
        return int(text)  # exact, however long
    # Truncating, as the official evaluator does: 2.9999999 counts as 2.
    return int(number) if abs(number - round(number)) < _TOLERANCE else number


def _date(text: str) -> Date | int | None:
    """A date with only its year known counts as a number."""
    try:
        year, month, day = (
            None if part == "xx" or (index, part) == (0, "xxxx") else int(part)
            for index, part in enumerate(text.lower().split("-"))
        )
    except ValueError:
        return None
    if month not in (None, *range(1, 13)) or day not in (None, *range(1, 32)):
        return None
    return year if month is None and day is None else (year, month, day)
