"""Read the numbers in a question, however they are spelled."""

import re
from dataclasses import replace
from decimal import Decimal
from itertools import product

from tablellm.grounding.mentions import Mention
from tablellm.grounding.words import ORDINALS

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty"""
_NAMES = {name: value for value, name in enumerate(_SMALL.split())}
_NAMES |= {"negative": 0, "positive": 0, "once": 1, "twice": 2}
_SCALES = {"hundred": 2, "k": 3, "thousand": 3, "million": 6, "bn": 9, "billion": 9, "trillion": 12}
_DIGITS = r"\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d*\.?\d+"
_NUMBER = re.compile(
    rf"(?<![\w.:/])(?<!\w-)({_DIGITS}|{'|'.join(_NAMES)}|a(?= [mb]illion| thousand))"
    rf"(?: ?({'|'.join(_SCALES)}))?(?![\w/]|[.:]\d)",
    re.IGNORECASE,
)
_ORDINAL = re.compile(rf"(?i)\b({'|'.join(ORDINALS)}|\d+(?:st|nd|rd|th))[ -]")
_EQUALS = ("", "is", "was", "of", "#", "number", "no.")
_BOUND_BEFORE = re.compile(
    r"(?i)\b(than|over|under|above|below|least|most|top|bottom|first|last|between|and|to|the|after|before|which|by)\W*$"
)
_SIGN = re.compile(r"(?i)negative|positive")
_BOUND_AFTER = re.compile(r"(?i)\W*(\w+ )?(or |and |to |through |-)")


def number_mentions(question: str) -> list[Mention]:
    mentions = []
    for match in _NUMBER.finditer(question):
        written, scale = match[1].lower(), match[2]
        value = Decimal(1 if written == "a" else _NAMES.get(written, written.replace(",", "")))
        value *= 10 ** _SCALES[scale.lower()] if scale else 1
        # "One" and "two" often count nothing in the data: "which one", "of the two".
        sure = bool(scale) or written not in ("one", "two", "once", "twice", "negative", "positive")
        mentions.append(Mention("number", *match.span(), literals=(f"{value.normalize():f}",), sure=sure))
    return mentions


def ordinal_mentions(question: str, columns: list[Mention]) -> list[Mention]:
    """The 3 of "third class" and the 10 of "the 10th week". "The first game" is more likely a place in the table."""
    mentions = []
    for match, column in product(_ORDINAL.finditer(question), columns):
        field, written = column.fields[0], match[1].lower()
        is_graded = written != "first" or re.search("class|grade|place|position|rank|round|floor", field.alias)
        if column.start == match.end() and field.type == "integer" and not field.is_year and is_graded:
            value = ORDINALS.get(written, written)[:-2]
            if (
                not field.is_additive
                and field.profile.maximum is not None
                and int(value) <= field.profile.maximum <= 60
            ):
                mentions.append(Mention("number", *match.span(1), (field,), f"{{}} = {value}", (value,), sure=False))
    return mentions


def with_equalities(question: str, mentions: list[Mention]) -> list[Mention]:
    """A number right beside a numeric column's name ("13 points", "level 4") is a filter, unless it is a bound."""
    found = list(mentions)
    for index, number in enumerate(mentions):
        is_bound = _BOUND_BEFORE.search(question[: number.start]) or _BOUND_AFTER.match(question, number.end)
        is_bound = is_bound or _SIGN.match(question, number.start)
        for column in (
            mentions[max(index - 1, 0) : index + 2]
            if number.kind == "number" and not is_bound and not number.condition
            else ()
        ):
            gap = question[min(column.end, number.end) : max(column.start, number.start)].strip().lower()
            if column.kind == "column" and column.fields[0].is_number and gap in _EQUALS and not column.condition:
                found[index] = replace(number, fields=column.fields[:1], condition=f"{{}} = {number.literals[0]}")
    return found
