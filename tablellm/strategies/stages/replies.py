"""Read the small formats that stages ask for, however a model dresses them."""

import re
from decimal import Decimal

_NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?")
_TRUTHS = dict.fromkeys(("true", "yes", "supported", "correct"), True)
_TRUTHS |= dict.fromkeys(("false", "no", "refuted", "incorrect"), False)
_UNKNOWN = re.compile(r"unknown|null|not enough info\w*|cannot be determined", re.I)


def labelled(reply: str, label: str) -> str | None:
    """The text after the last `label:`, to the end of its line."""
    found = re.findall(rf"\b(?:{label})[*_ ]*:[*\s]*(.*)", reply, re.I)
    return found[-1].strip() if found else None


def bare(text: str) -> str:
    """Without the emphasis, quotes and full stop around it. An abbreviation such as U.S. keeps its stop."""
    text = re.sub(r"(?<!\.[^\W\d])\.$", "", text.strip(" *`\t\r\n")).strip(" *`")
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def as_number(text: str) -> int | Decimal | None:
    """The number that the text is. One with a leading zero is a code, and stays text."""
    if not _NUMBER.fullmatch(text):
        return None
    number = Decimal(text.replace(",", ""))
    return number if "." in text else int(number)


def as_truth(text: str) -> bool | None:
    first = re.search(r"\w+", text.lower())
    return _TRUTHS.get(first[0]) if first else None


def is_unknown(text: str) -> bool:
    return _UNKNOWN.fullmatch(bare(text)) is not None
