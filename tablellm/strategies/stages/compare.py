"""Compare a value as a claim words it with one that a query found."""

import calendar
import datetime
import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from rapidfuzz import fuzz

from tablellm.grounding.words import ORDINALS
from tablellm.sql.names import words

TESTS: dict[str, Callable[[Any, Any], bool]] = {
    **{"=": operator.eq, "!=": operator.ne},
    **{"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
}
_CARDINALS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty"""
_RATIOS = {"half": 0.5, "halved": 0.5, "twice": 2, "double": 2, "doubled": 2, "triple": 3, "tripled": 3}
_NUMBER_WORDS = {
    **{word: number for number, word in enumerate(_CARDINALS.split())},
    **{word: number for number, word in enumerate(ORDINALS, 1)},
    **{"no": 0, "none": 0, "never": 0, "once": 1, "both": 2, "dozen": 12, **_RATIOS},
}
_SCALES = {"k": 10**3, "thousand": 10**3, "million": 10**6, "bn": 10**9, "billion": 10**9, "trillion": 10**12}
_NUMBER = re.compile(
    rf"((?:(?<![\w)])[-−])?(?:\d{{1,3}}(?:,\d{{3}})+(?!\d)|\d{{1,24}})(?:\.\d{{1,24}})?|\b(?:{'|'.join(_NUMBER_WORDS)})\b)"
    rf"(?: ?({'|'.join(_SCALES)})\b)?",
    re.I,
)
_ROUGHLY = re.compile(rf"\b(?:about|around|roughly|approximately|nearly|almost|{'|'.join(_RATIOS)})\b|~", re.I)
_PERCENT = re.compile(r"%|\bper ?cent", re.I)
_MONTHS = {name.lower(): n for names in (calendar.month_name, calendar.month_abbr) for n, name in enumerate(names) if n}
_ROUGH_ERROR, _ROUNDING_ERROR = Decimal("0.05"), Decimal("0.02")
_NEARLY_THE_SAME = 88


@dataclass(frozen=True)
class Outcome:
    holds: bool
    doubt: str | None = None  # with one, `holds` is only the better guess


@dataclass(frozen=True)
class Number:
    value: Decimal
    step: Decimal  # of its last digit: 100,000 in "1.2 million"


def numbers_in(text: str) -> list[Number]:
    numbers = []
    for written, scale in _NUMBER.findall(text):
        value = Decimal(str(_NUMBER_WORDS.get(written.lower(), written.replace(",", "").replace("−", "-"))))
        factor = _SCALES.get(scale.lower(), 1)
        numbers.append(Number(value * factor, Decimal(1).scaleb(int(value.as_tuple().exponent)) * factor))
    return numbers


def compare_values(found: Any, test: str, other: Any) -> Outcome:
    """Both sides were computed."""
    left, right = _comparable(found), _comparable(other)
    if type(left) is not type(right):
        return compare(found, test, str(other), claim="")
    if isinstance(left, str) and test not in ("=", "!="):
        return _compare_texts(str(found), test, str(other))
    return Outcome(TESTS[test](left, right))


def _comparable(cell: Any) -> Any:
    if isinstance(cell, float):
        return Decimal(f"{cell:.12g}")  # without the noise of binary sums
    if isinstance(cell, int | Decimal):
        return Decimal(cell)
    return cell if isinstance(cell, datetime.date | datetime.time) else " ".join(words(str(cell)))


def compare(found: Any, test: str, claimed: str, claim: str) -> Outcome:
    """Whether `found test claimed` holds, allowing for how the claim rounds and spells its values."""
    if isinstance(found, bool) and claimed.lower() in ("true", "false", "yes", "no"):
        return Outcome(TESTS[test](found, claimed.lower() in ("true", "yes")))
    if isinstance(found, datetime.date):
        return _compare_dates(found, test, claimed)
    if not isinstance(found, int | float | Decimal):
        return _compare_texts(str(found), test, claimed)
    numbers = numbers_in(claimed)
    if not numbers or not (value := _comparable(found)).is_finite():
        return Outcome(False, f"{found} cannot be compared with {claimed}.")
    # The claim may round more coarsely than the model copied it: "1.2 million" as 1200000.
    number = next((each for each in numbers_in(claim) if each.value == numbers[0].value), numbers[0])
    outcome = _compare_numbers(value, test, number, roughly=bool(_ROUGHLY.search(claim)))
    if _PERCENT.search(claim) and 0 < abs(value) <= 1 < abs(number.value):
        as_percent = _compare_numbers(value * 100, test, number, roughly=bool(_ROUGHLY.search(claim)))
        if as_percent.holds != outcome.holds:
            return Outcome(as_percent.holds, f"{found} may be a fraction or a percentage.")
    return outcome


def _compare_numbers(found: Decimal, test: str, claimed: Number, roughly: bool) -> Outcome:
    gap = abs(found - claimed.value)
    if test not in ("=", "!=") or not gap:
        return Outcome(TESTS[test](found, claimed.value))
    rounds_to_it = gap <= claimed.step / 2
    allowed = _ROUGH_ERROR if roughly else _ROUNDING_ERROR if rounds_to_it else 0
    if gap <= allowed * abs(claimed.value):
        return Outcome(test == "=")
    if rounds_to_it:
        return Outcome(test == "=", f"{found:f} is {claimed.value:f} only when coarsely rounded.")
    return Outcome(test != "=")


def _compare_dates(found: datetime.date, test: str, claimed: str) -> Outcome:
    """On the parts that the claim gives: "May 2024" says nothing of the day."""
    if iso := re.search(r"(\d{4}) ?- ?(\d\d?)(?: ?- ?(\d\d?))?", claimed):
        parts = [int(part) if part else None for part in iso.groups()]
    else:
        digits = re.findall(r"\d+", claimed)
        month = next((_MONTHS[word] for word in words(claimed) if word in _MONTHS), None)
        year, day = (next((int(each) for each in digits if len(each) in sizes), None) for sizes in ((4,), (1, 2)))
        parts = [year, month, day] if month or not day else []  # 03/04/2024 has two readings
    pairs = [(ours, theirs) for ours, theirs in zip(found.timetuple(), parts, strict=False) if theirs is not None]
    if not pairs:
        return Outcome(False, f"{found} cannot be compared with {claimed}.")
    return Outcome(TESTS[test](*zip(*pairs, strict=True)))


def _compare_texts(found: str, test: str, claimed: str) -> Outcome:
    ours, theirs = words(found), words(claimed)
    values = [[number.value for number in numbers_in(text)] for text in (found, claimed)]
    if test not in ("=", "!="):
        holds = TESTS[test](*values) if all(values) else TESTS[test](ours, theirs)
        return Outcome(holds, f"{found} is text, so its order is a guess.")
    if _spelling(found) == _spelling(claimed):
        return Outcome(test == "=")
    is_part = bool(ours and theirs) and (_within(ours, theirs) or _within(theirs, ours))
    is_alike = values[0] == values[1] and fuzz.ratio(" ".join(ours), " ".join(theirs)) >= _NEARLY_THE_SAME
    if is_part or is_alike:
        return Outcome(test == "=", f"{found} is like {claimed}, but not the same.")
    return Outcome(test != "=")


def _spelling(text: str) -> tuple[list[str], list[str]]:
    """Case, accents, spacing and punctuation do not tell two values apart, but the signs in "A+" and "C#" do."""
    return [word for word in words(text) if word != "the"], re.findall(r"[+#]|-$|^-", text.strip())


def _within(part: list[str], whole: list[str]) -> bool:
    return f" {' '.join(part)} " in f" {' '.join(whole)} "
