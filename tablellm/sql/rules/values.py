"""Snap a text literal that matches no cell to the cells that are plainly the same value, spelt another way."""

import re
from weakref import WeakKeyDictionary

from sqlglot import exp

from tablellm.engines.base import quote_name, quote_text
from tablellm.sql.names import identifier, words
from tablellm.sql.parsing import call_name, conjuncts, fill
from tablellm.sql.rules.draft import Draft, swap
from tablellm.sql.rules.kinds import comparisons
from tablellm.sql.scope import Field
from tablellm.sql.spelling import misspelt, same_value, without_aside
from tablellm.tables.table import Table
from tablellm.tables.types.missing import is_marker

SMALL_TABLE = 2_000  # rows; up to here a column's values are fetched once and kept
MAX_CANDIDATES = 200
MAX_LITERALS = 20  # looked up in a large table, for one query

_WORDS_FOR_EMPTY = {"", "none", "null", "nan", "n/a"}
_PART_SPELLINGS = {"integer": r"[1-9]\d*|0", "decimal": r"([1-9]\d*|0)(\.\d+)?", "date": r"\d{4}-\d\d?-\d\d?"}
_VALUES: "WeakKeyDictionary[Table, dict[str, frozenset[str]]]" = WeakKeyDictionary()


def snap_values(draft: Draft) -> None:
    lookups = 0
    for comparison, subject, others in list(comparisons(draft)) + list(_simple_cases(draft)):
        field = draft.field(subject)
        if not isinstance(comparison, exp.EQ | exp.NEQ | exp.In | exp.If) or not field or not field.table:
            continue
        for literal in (other for other in others if other.is_string and field.type == "text"):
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
    if not cells and isinstance(comparison, exp.EQ | exp.NEQ):
        readings = (_read_as_part, _read_as_missing, _read_as_total)
        if meaning := next(filter(None, (read(draft, comparison, subject, literal) for read in readings)), None):
            draft.notes.append(f"No {field.name} is exactly {text!r}, so {meaning}.")
            return
    cells = cells or without_aside(text, candidates) or misspelt(text, candidates)
    if not cells or (len(cells) > 1 and isinstance(comparison, exp.If)):
        return
    draft.notes.append(f"No {field.name} is exactly {text!r}, so it was read as {' or '.join(map(repr, cells))}.")
    literals = [exp.Literal.string(cell) for cell in cells]
    if len(cells) == 1 or isinstance(comparison, exp.In):
        literal.replace(literals[0] if len(cells) == 1 else literals)
    else:
        among = exp.In(this=subject.copy(), expressions=literals)
        swap(comparison, among if isinstance(comparison, exp.EQ) else exp.Not(this=among))


def _read_as_part(draft: Draft, comparison: exp.Expr, subject: exp.Expr, literal: exp.Expr) -> str | None:
    """`result = 'W'` among cells like "W 21-7", or `place = '3'` among cells like "3rd"."""
    binding = draft.binding(subject)
    if not binding or binding.field.part:
        return None
    parts = [field for field in binding.source.fields.all if field.part and field.column is binding.field.column]
    for part in parts:
        pattern = _PART_SPELLINGS.get(part.type or "") if part is parts[0] else None
        cells = same_value(literal.name, _candidates(draft, part, literal.name)) if part.type == "text" else []
        if len(cells) == 1 or (pattern and re.fullmatch(pattern, literal.name)):
            subject.set("this", identifier(part.name))
            literal.set("this", cells[0] if cells else literal.name)
            return f"{part.name} was compared"
    return None


def _read_as_missing(draft: Draft, comparison: exp.Expr, subject: exp.Expr, literal: exp.Expr) -> str | None:
    if literal.name.lower() not in _WORDS_FOR_EMPTY:
        return None
    swap(comparison, fill("x IS NULL" if isinstance(comparison, exp.EQ) else "x IS NOT NULL", x=subject))
    return "it was read as an empty cell"


def _read_as_total(draft: Draft, comparison: exp.Expr, subject: exp.Expr, literal: exp.Expr) -> str | None:
    """`nation = 'Total'`, where the totals rows were set apart in a table of their own."""
    binding, select = draft.binding(subject), subject.parent_select
    if not binding or not (main := binding.source.table) or not select or not isinstance(comparison, exp.EQ):
        return None
    if select.args.get("joins") or not any(comparison is term for term in conjuncts(select.args.get("where"))):
        return None
    for side in draft.tables.values():
        holds_totals = side.derived_from is not None and side.name == f"{main.name}_totals"
        field = draft.fields_of(side).exact(subject.name) if holds_totals else None
        if field and len(cells := same_value(literal.name, _candidates(draft, field, literal.name))) == 1:
            binding.source.node.replace(exp.Table(this=identifier(side.name)).as_(identifier(binding.source.name)))
            literal.set("this", cells[0])
            draft.forget()
            return f"the row {cells[0]!r} of {side.name} was read"
    return None


def means_missing(text: str) -> bool:
    """Among numbers or dates."""
    return not text.strip() or is_marker(text.strip())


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
    # One slip leaves the start or the end whole, which is far cheaper to test than nearness.
    typed = words(text) or [text]
    size = max(1, min(4, (len("".join(typed)) - 1) // 2))
    head, tail = quote_text(typed[0][:size]), quote_text(typed[-1][-size:])
    folded = f"SELECT cell, lower(strip_accents(cell)) AS low FROM ({cells}) WHERE abs(length(cell) - {len(text)}) <= 4"
    near = f"SELECT DISTINCT cell, low FROM ({folded}) WHERE contains(low, {head}) OR contains(low, {tail})"
    nearest = f"ORDER BY jaro_similarity(low, {quote_text(' '.join(typed))}) DESC, cell LIMIT {MAX_CANDIDATES}"
    query = f"SELECT cell FROM ({near}) {nearest}"
    if field.table.engine.dialect != "duckdb":  # a server has no measure of nearness
        query = f"SELECT DISTINCT cell FROM ({cells}) WHERE lower(trim(cell)) = {quote_text(text.strip().lower())}"
    rows = draft.probe(query, MAX_CANDIDATES)
    return frozenset(cell for (cell,) in rows or [])


def fold_literals(draft: Draft) -> None:
    """`LOWER(region) = 'North'` can never hold."""
    for comparison, subject, others in comparisons(draft):
        if isinstance(comparison, exp.EQ | exp.NEQ | exp.In) and call_name(subject) in ("lower", "upper"):
            for literal in (other for other in others if other.is_string):
                literal.set("this", literal.name.lower() if call_name(subject) == "lower" else literal.name.upper())
