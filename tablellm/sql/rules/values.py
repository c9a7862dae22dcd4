"""Snap a text literal that matches no cell to the cells that are plainly the same value, spelt another way."""

import re
import unicodedata
from weakref import WeakKeyDictionary

from rapidfuzz.distance import OSA
from sqlglot import exp

from tablellm.engines.base import quote_name, quote_text
from tablellm.sql.names import identifier, words
from tablellm.sql.parsing import call_name
from tablellm.sql.rules.draft import Draft, swap
from tablellm.sql.rules.kinds import comparisons
from tablellm.sql.scope import Field
from tablellm.tables.table import Table

SMALL_TABLE = 20_000  # rows; up to here a column's values are fetched once and kept
MAX_CANDIDATES = 200
MAX_LITERALS = 20  # looked up in a large table, for one query
MIN_MISSPELT_LENGTH = 6

_MARKS = str.maketrans(dict.fromkeys("‐‑‒–—−", "-") | dict.fromkeys('‘’´`“”"', "'"))
# Signs that tell values apart (A+ and A-, C and C#, <5 and >5) are kept; those that are only style are not.
_SIGN = re.compile(r"[^\w\s.,'_-]|(?<!\w)-(?=\d)|(?<=\w)-(?!\s*\w)|[.,](?=\d)(?<![^\W\d].)")
_ASIDE = re.compile(r"\s*(?:\([^()]*\)|\[[^\[\]]*\]|[*†‡]+)\s*$")
_VALUES: "WeakKeyDictionary[Table, dict[str, frozenset[str]]]" = WeakKeyDictionary()


def snap_values(draft: Draft) -> None:
    lookups = 0
    for comparison, subject, others in list(comparisons(draft)) + list(_simple_cases(draft)):
        field = draft.field(subject)
        if not isinstance(comparison, exp.EQ | exp.NEQ | exp.In | exp.If) or not field or not field.table:
            continue
        for literal in (other for other in others if other.is_string and other.name.strip() and field.type == "text"):
            lookups += field.table.row_count > SMALL_TABLE
            if lookups <= MAX_LITERALS:
                _snap(draft, comparison, subject, literal, field)


def _simple_cases(draft: Draft) -> list[tuple[exp.Expr, exp.Expr, list[exp.Expr]]]:
    return [(when, case.this, [when.this]) for case in draft.nodes(exp.Case) if case.this for when in case.args["ifs"]]


def _snap(draft: Draft, comparison: exp.Expr, subject: exp.Expr, literal: exp.Expr, field: Field) -> None:
    text = literal.name
    candidates = _candidates(draft, field, text)
    if text in candidates:
        return
    if padded := sorted(cell for cell in candidates if cell.strip() == text):
        # Only databases keep such padding, and their own queries would not match it either.
        draft.doubts.append(f"No {field.name} is exactly {text!r}: the data has {padded[0]!r}, with spaces around it.")
        return
    cells = same_value(text, candidates)
    if not cells and isinstance(comparison, exp.EQ | exp.NEQ) and _compare_part(draft, subject, literal, field):
        return
    cells = cells or _without_aside(text, candidates) or misspelt(text, candidates)
    if not cells or (len(cells) > 1 and isinstance(comparison, exp.If)):
        return
    draft.notes.append(f"No {field.name} is exactly {text!r}, so it was read as {' or '.join(map(repr, cells))}.")
    literals = [exp.Literal.string(cell) for cell in cells]
    if len(cells) == 1 or isinstance(comparison, exp.In):
        literal.replace(literals[0] if len(cells) == 1 else literals)
    else:
        among = exp.In(this=subject.copy(), expressions=literals)
        swap(comparison, among if isinstance(comparison, exp.EQ) else exp.Not(this=among))


def _compare_part(draft: Draft, subject: exp.Expr, literal: exp.Expr, field: Field) -> bool:
    """`result = 'W'`, where the cells are like "W 21-7"."""
    binding = draft.binding(subject)
    for other in binding.source.fields.all if binding and not field.part else []:
        if other.part and other.column is field.column and other.type == "text":
            cells = same_value(literal.name, _candidates(draft, other, literal.name))
            if len(cells) == 1:
                draft.notes.append(f"No {field.name} is exactly {literal.name!r}, so {other.name} was compared.")
                subject.set("this", identifier(other.name))
                literal.replace(exp.Literal.string(cells[0]))
                return True
    return False


def column_cells(field: Field) -> str:
    """A query for the field's cells, as `cell`."""
    assert field.table and field.column
    value = field.part.expression if field.part else quote_name(field.column.name)
    return f"SELECT CAST({value} AS VARCHAR) AS cell FROM {field.table.sql_name}"


def _candidates(draft: Draft, field: Field, text: str) -> frozenset[str]:
    """Cells among which any match must be: all of a small table's, the nearest of a large one's."""
    assert field.table
    cells = column_cells(field)
    if field.table.row_count <= SMALL_TABLE:
        known = _VALUES.setdefault(field.table, {})
        if cells not in known and (rows := draft.probe(f"SELECT DISTINCT cell FROM ({cells})", SMALL_TABLE)):
            known[cells] = frozenset(cell for (cell,) in rows if cell is not None)
        return known.get(cells, frozenset())
    if draft.probe(f"SELECT 1 FROM ({cells}) WHERE cell = {quote_text(text)} LIMIT 1", 1) != []:
        return frozenset([text])
    # Digits never differ, so they make a cheap first test.
    digits = "%".join(["", *re.findall(r"\d+", text), ""])
    nearness = f"jaro_similarity(lower(strip_accents(trim(cell))), lower(strip_accents({quote_text(text)})), 0.8)"
    near = f"SELECT DISTINCT cell FROM ({cells}) WHERE cell LIKE '{digits}' AND abs(length(cell) - {len(text)}) <= 4"
    rows = draft.probe(f"FROM ({near}) WHERE {nearness} > 0 ORDER BY {nearness} DESC, cell", MAX_CANDIDATES)
    return frozenset(cell for (cell,) in rows or [])


def same_value(text: str, cells: frozenset[str]) -> list[str]:
    """The cells that differ only by case, accents, spacing or the style of their punctuation."""
    key = _key(text)
    return sorted(cell for cell in cells if abs(len(cell) - len(text)) <= len(text) + 4 and _key(cell) == key)


def _key(text: str) -> tuple[str, ...]:
    text = unicodedata.normalize("NFKC", text.translate(_MARKS))
    signs = [sign for sign in _SIGN.findall(text) if unicodedata.category(sign)[0] != "M"]
    return "".join(words(text)) or text.strip(), *re.findall(r"\d+", text), *signs


def _without_aside(text: str, cells: frozenset[str]) -> list[str]:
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
    if len(b) < MIN_MISSPELT_LENGTH or not (a + b).isascii() or not (a + b).isalpha() or OSA.distance(a, b) != 1:
        return False
    return sorted(a) == sorted(b) or (len(a) != len(b) and a[0] == b[0] and a[-1] == b[-1])


def fold_literals(draft: Draft) -> None:
    """`LOWER(region) = 'North'` can never hold."""
    for comparison, subject, others in comparisons(draft):
        if isinstance(comparison, exp.EQ | exp.NEQ | exp.In) and call_name(subject) in ("lower", "upper"):
            for literal in (other for other in others if other.is_string):
                literal.set("this", literal.name.lower() if call_name(subject) == "lower" else literal.name.upper())
