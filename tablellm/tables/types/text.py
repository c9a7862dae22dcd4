"""Columns that stay text."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection
from itertools import islice

from tablellm.engines.base import quote_text
from tablellm.tables.types.dates import looks_like_date
from tablellm.tables.types.missing import is_marker, text_markers
from tablellm.tables.types.numbers import looks_like_number, misfits_of_mark
from tablellm.tables.types.parts import find_parts, mixed_units
from tablellm.tables.types.reading import Reading, shown, substitute, text_list

_INDENT = r"^\.+ ?([A-Z][a-z])"
_KEPT_AS_TEXT = r'^="([^"]*)"$'  # exports write ="00410" so that a spreadsheet keeps the zeros
_MOST_CATEGORIES = 200


def read_text(name: str, cell: str, counts: Counter[str], also_missing: Collection[str], refuted: list[str]) -> Reading:
    markers = [*text_markers(counts), *also_missing]
    value, notes = cell, []
    if sum(re.match(_INDENT, text) is not None for text in counts) > max(2, len(counts) / 2):
        value = substitute(cell, _INDENT, r"\1")
        notes.append("leading dots taken off")
    elif any(re.match(_KEPT_AS_TEXT, text) for text in counts):
        value = substitute(cell, _KEPT_AS_TEXT, r"\1")
        notes.append('the ="..." around cells taken off')
    elif spellings := _stray_spellings(counts):
        cases = " ".join(f"WHEN {quote_text(odd)} THEN {quote_text(usual)}" for odd, usual in spellings.items())
        value = f"CASE {cell} {cases} ELSE {cell} END"
        notes.append(f"{shown(spellings)} read as {shown(dict.fromkeys(spellings.values()))}")
    values = Counter({text: count for text, count in counts.items() if text not in markers and not is_marker(text)})
    parts = find_parts(name, values)
    if parts and parts[0].name.endswith("_day"):
        notes.append("the dates have no year, so they are compared as if in 2000")
    if strays := refuted or _strays(values):
        notes.append(f"kept as text because of {shown(strays)}")
    return Reading(
        "text",
        f"CASE WHEN {cell} NOT IN ({text_list(markers)}) THEN {value} END",
        notes=tuple(notes),
        doubt=_doubt(name, values, bool(parts), bool(strays)),
        parts=parts,
        missing=tuple(marker for marker in markers if marker in counts),
    )


def _doubt(name: str, values: Counter[str], has_parts: bool, has_strays: bool) -> str | None:
    if not has_parts:
        has_dates = any(map(looks_like_date, islice(values, 3))) and (has_strays or all(map(looks_like_date, values)))
        return (
            f'The dates in "{name}" follow no one order of day and month, so they sort as text.' if has_dates else None
        )
    if units := mixed_units(values):
        return f'"{name}" mixes units ({shown(units)}), so its numbers cannot be added or compared as they stand.'
    if (odd := misfits_of_mark(values)) and not all(map(looks_like_date, odd)):
        return f'"{name}" mixes decimal marks, so {shown(odd)} may be misread.'
    return None


def _stray_spellings(counts: Counter[str]) -> dict[str, str]:
    """Among categories, map "desk" and "Desk." to the commoner "Desk". Short codes may differ by case."""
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
