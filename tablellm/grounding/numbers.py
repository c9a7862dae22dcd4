"""Read the numbers in a question, however they are spelled."""

import re
from decimal import Decimal

from tablellm.grounding.mentions import Mention

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty"""
_NAMES = {name: value for value, name in enumerate(_SMALL.split())}
_SCALES = {"hundred": 2, "k": 3, "thousand": 3, "million": 6, "bn": 9, "billion": 9, "trillion": 12}
_NUMBER = re.compile(
    rf"(?<![\w.:/])(?<!\w-)(\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?|\d*\.?\d+|{'|'.join(_NAMES)}|a(?= (?:m|b)illion| thousand))"
    rf"(?: ?({'|'.join(_SCALES)}))?(?![\w/]|[.:]\d)",
    re.IGNORECASE,
)


def number_mentions(question: str) -> list[Mention]:
    mentions = []
    for match in _NUMBER.finditer(question):
        written, scale = match[1].lower(), match[2]
        value = Decimal(1 if written == "a" else _NAMES.get(written, written.replace(",", "")))
        value *= 10 ** _SCALES[scale.lower()] if scale else 1
        # "One" and "two" often count nothing in the data: "which one", "of the two".
        sure = bool(scale) or written not in ("one", "two")
        mentions.append(Mention("number", *match.span(), literals=(f"{value.normalize():f}",), sure=sure))
    return mentions
