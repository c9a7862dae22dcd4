"""Rows below or amid the data that are not data: footnotes, banners and the header again."""

import re
from itertools import pairwise

from tablellm.tables.layout.cells import filled, is_value, is_word
from tablellm.tables.sheet import Row

_NOTE = re.compile(
    r"(?i)((foot)?notes?|sources?|quelle|fuente|fonte|legend|key|remarks?|disclaimer)\s*[:.\-–(]|(foot)?notes?$|sources?$"
    r"|(data (from|source|as of|extracted)|last (updated?|modified)|(generated|exported|printed|prepared|downloaded"
    r"|created|retrieved) (on|at|by|from)|end of (report|file|data)|copyright|page [0-9]+ of)\b"
    r"|[*†‡©※注]|# |```|[-=_]{4,}|\(?[0-9]+ rows?( affected)?\)?$|(\([0-9a-z]\)|\[[0-9a-z]\]|[0-9]/) ?\w"
)
_PROSE_WORDS = 7


def first_footnote(tail: list[tuple[int, Row]], body: list[Row], columns: set[int]) -> int | None:
    """Where the footnotes start among the last rows, each given with its place. Blank rows show as gaps in those."""
    width = len(body[0])
    most_cells = 1 if width < 4 else 2 if width < 8 else 3
    usual = sorted(len(filled(row)) for row in body)[len(body) * 3 // 4]
    start = None
    for (before, _), (place, row) in reversed(list(pairwise(tail))):
        at = filled(row)
        texts = len(set(row) - {""})
        if texts > max(most_cells, 2 * (":" in row[at[0]])) or (texts > 1 and len(at) >= usual):
            break
        if at[0] not in columns and ":" not in row[at[0]] and any(is_value(row[index]) for index in at[1:]):
            break
        if _opens_notes(row, at, columns, body, is_parted=place > before + 1 and usual > 1):
            start = place
    return start


def _opens_notes(row: Row, at: list[int], columns: set[int], body: list[Row], is_parted: bool) -> bool:
    first = row[at[0]]
    if _NOTE.match(first) or first.endswith(":"):
        return len(row) > 1 or at[0] in columns or first.startswith("```")
    if not is_word(first) or len(row) == 1:
        return False
    usual_words = sorted(len(each[at[0]].split()) for each in body)[len(body) * 3 // 4]
    is_prose = len(first.split()) >= max(_PROSE_WORDS, 2 * usual_words)
    is_alone = len(at) == 1 or (bool(columns) and len(set(row) - {""}) == 1)
    return at[0] in columns or (is_alone and (is_parted or is_prose))


def is_banner(row: Row, columns: set[int]) -> bool:
    """One text across a whole row, or alone where a value belongs. `columns` are those of values."""
    texts = set(row) - {""}
    if len(texts) != 1 or len(row) < 3 or any(is_value(text) for text in texts):
        return False
    return bool(re.fullmatch(r"[-=_+ ]{3,}", min(texts))) or (
        is_word(row[0]) and (0 in columns or (all(row) and bool(columns)))
    )
