"""Columns that stay text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection

from tablellm.engines.base import quote_text
from tablellm.tables.types.dates import looks_like_date
from tablellm.tables.types.missing import is_marker, text_markers
from tablellm.tables.types.numbers import looks_like_number
from tablellm.tables.types.parts import find_parts, mixed_units
from tablellm.tables.types.reading import Reading, shown, substitute, text_list

_INDENT = r"^\.+ ?([A-Z][a-z])"
_MOST_CATEGORIES = 200


def read_text(name: str, cell: str, counts: Counter[str], also_missing: Collection[str], refuted: list[str]) -> Reading:
    markers = [*text_markers(counts), *also_missing]
    value, notes = cell, []
    if sum(re.match(_INDENT, text) is not None for text in counts) > max(2, len(counts) / 2):
        value = substitute(cell, _INDENT, r"\1")
        notes.append("leading dots taken off")
    elif spellings := _stray_spellings(counts):
        cases = " ".join(f"WHEN {quote_text(odd)} THEN {quote_text(usual)}" for odd, usual in spellings.items())
        value = f"CASE {cell} {cases} ELSE {cell} END"
        notes.append(f"{shown(spellings)} read as {shown(dict.fromkeys(spellings.values()))}")
    values = Counter({text: count for text, count in counts.items() if text not in markers and not is_marker(text)})
    parts = find_parts(name, values)
    doubt = None
    if parts and (units := mixed_units(values)):
        doubt = f'"{name}" mixes units ({shown(units)}), so its numbers cannot be added or compared as they stand.'
    elif strays := refuted or _strays(values):
        notes.append(f"kept as text because of {shown(strays)}")
        doubt = None if parts else f'"{name}" has dates or numbers that no one spelling explains, so it sorts as text.'
    return Reading(
        "text",
        f"CASE WHEN {cell} NOT IN ({text_list(markers)}) THEN {value} END",
        notes=tuple(notes),
        doubt=doubt,
        parts=parts,
        missing=tuple(marker for marker in markers if marker in counts),
    )


def _stray_spellings(counts: Counter[str]) -> dict[str, str]:
    """Among categories, map "furniture" and "Furniture." to the commoner "Furniture". Short codes may differ by case."""
    if len(counts) > min(_MOST_CATEGORIES, counts.total() / 2):
        return {}
    usual: dict[str, str] = {}
    strays = {}
    for text, count in counts.most_common():
        key = " ".join(unicodedata.normalize("NFKC", text).casefold().rstrip(".").split())
        first = usual.setdefault(key, text)
        if first != text and len(key) > 2 and count < counts[first] and not re.search(r"[0-9]", key):
            strays[text] = first
    return strays


def _strays(values: Counter[str]) -> list[str]:
    """The few cells that keep a column from being numbers or dates."""
    allowed = values.total() // 5
    for fits in (looks_like_number, looks_like_date):
        strays = []
        for text, count in values.items():
            if not fits(text):
                strays += [text] * count
                if len(strays) > allowed:
                    break
        else:
            return list(dict.fromkeys(strays))
    return []
