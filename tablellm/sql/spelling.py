"""When two spellings are one value. In doubt, they are two."""

import re
import unicodedata
from functools import lru_cache

from rapidfuzz.distance import OSA

from tablellm.sql.names import words

MIN_MISSPELT_LENGTH = 6

_MARKS = str.maketrans(dict.fromkeys("‐‑‒–—−", "-") | dict.fromkeys('‘’´`“”"', "'"))
# Signs that tell values apart (A+ and A-, C and C#, <5 and >5) are kept; those that are only style are not.
_SIGN = re.compile(r"[^\w\s.,;'_-]|(?<!\w)-(?=\d)|(?<=\w)-(?!\s*\w)|[.,](?=\d)(?<![^\W\d].)")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}\b)")
_ASIDE = re.compile(r"\s*(?:\([^()]*\)|\[[^\[\]]*\]|[*†‡]+)\s*$")


def same_value(text: str, cells: frozenset[str]) -> list[str]:
    """The cells that differ only by case, accents, spacing or the style of their punctuation."""
    key = _key(text)
    return sorted(cell for cell in cells if abs(len(cell) - len(text)) <= len(text) + 4 and _key(cell) == key)


@lru_cache(maxsize=20_000)
def _key(text: str) -> tuple[str, ...]:
    text = _THOUSANDS.sub("", unicodedata.normalize("NFKC", text.translate(_MARKS)))
    signs = [sign for sign in _SIGN.findall(text) if unicodedata.category(sign)[0] != "M"]
    return "".join(words(text)) or text.strip(), *re.findall(r"\d+", text), *signs


def without_aside(text: str, cells: frozenset[str]) -> list[str]:
    """'Ann Lee' for "Ann Lee (captain)". Cells with different asides may be different things, such as two Parises."""
    key = _key(text)
    found = sorted(cell for cell in cells if (bare := _ASIDE.sub("", cell)) != cell and _key(bare) == key)
    return found if len(found) == 1 else []


def misspelt(text: str, cells: frozenset[str]) -> list[str]:
    """The spellings of the one value that is a slip of the finger away."""
    typed = words(text)
    near = (cell for cell in cells if abs(len(cell) - len(text)) <= 2 and _key(cell)[1:] == _key(text)[1:])
    found = sorted(cell for cell in near if _is_slip(typed, words(cell)))
    return found if len({_key(cell) for cell in found}) == 1 else []


def _is_slip(typed: list[str], meant: list[str]) -> bool:
    """One long word with a letter dropped, added or swapped inside it.

    A changed letter, or another start or ending, too often makes another name: Iceland and Ireland, Daniel and Daniela.
    """
    differing = [(a, b) for a, b in zip(typed, meant, strict=False) if a != b]
    if len(typed) != len(meant) or len(differing) != 1:
        return False
    [(a, b)] = differing
    if (
        min(len(a), len(b)) < MIN_MISSPELT_LENGTH
        or not (a + b).isascii()
        or not (a + b).isalpha()
        or OSA.distance(a, b) != 1
    ):
        return False
    return sorted(a) == sorted(b) or (len(a) != len(b) and a[0] == b[0] and a[-1] == b[-1])
