"""Take what is not data out of a staged table: blank rows, footnotes, banners, repeated headers and totals.

DuckDB finds the few rows in question and adds up the others; the rules in `layout` judge those few.
"""

from tablellm.engines.base import quote_text
from tablellm.tables.draft import TEXT, Draft
from tablellm.tables.layout.cells import as_line, value_columns
from tablellm.tables.layout.footnotes import first_footnote, is_banner
from tablellm.tables.layout.totals import LABEL, Block, find_totals, is_label
from tablellm.tables.sheet import Row
from tablellm.tables.types.missing import is_marker
from tablellm.tables.types.numbers import decimal_mark, looks_like_number, loose_number, rough_value
from tablellm.tables.types.reading import shown
from tablellm.tables.workspace import Workspace

_EDGE_ROWS = 150  # at each end of the table, every row is looked at
_MOST_SUSPECTS = 50_000
_MOST_REMARKS = 20
_MOST_SUMMED_COLUMNS = 40
Placed = list[tuple[int, Row]]


def set_rows_aside(space: Workspace, draft: Draft, is_sheet: bool = True) -> None:
    """Frames and JSON have no footnotes, and their empty rows count."""
    if not any(field.type == TEXT for field in draft.fields):
        return
    rows = _fetch(space, draft, "true", 2 * _EDGE_ROWS)
    is_whole = len(rows) < 2 * _EDGE_ROWS
    if is_sheet and not (is_whole and all(any(row) for _, row in rows)):
        cells = ", ".join(field.cell for field in draft.fields)
        space.run(f"DELETE FROM {draft.relation} WHERE coalesce({cells}) IS NULL")
    if space.options.keep_rows:
        return
    rows = [(place, row) for place, row in (rows if is_whole else _suspects(space, draft)) if any(row)]
    if is_sheet and rows:
        gone = _not_data(draft, rows)
        _delete(space, draft, gone)
        rows = [(place, row) for place, row in rows if place not in gone]
    if len(rows) > 1:
        _move_totals(space, draft, rows, _blocks(space, draft, rows, is_whole))


def _fetch(space: Workspace, draft: Draft, condition: str, limit: int) -> Placed:
    cells = ", ".join(f"{field.cell}::VARCHAR" for field in draft.fields)
    found = space.run(f"SELECT rowid, {cells} FROM {draft.relation} WHERE {condition} LIMIT {limit}")
    return sorted((place, [cell or "" for cell in row]) for place, *row in found)


def _suspects(space: Workspace, draft: Draft) -> Placed:
    """The rows at both ends, and those between that have a total's label or one text only, or repeat the header."""
    texts = [field.cell for field in draft.fields if field.type == TEXT]
    [(last,)] = space.run(f"SELECT max(rowid) FROM {draft.relation}")
    at_ends = f"rowid < {_EDGE_ROWS} OR rowid > {(last or 0) - _EDGE_ROWS}"
    tests = [
        f"regexp_matches(concat_ws(' ', {', '.join(texts)}), {quote_text(LABEL)})",
        f"lower({draft.fields[0].cell}::VARCHAR) = {quote_text(draft.fields[0].name.lower())}",
    ]
    if len(texts) > 2:
        tests.append(f"{texts[0]} = {texts[1]} AND {texts[0]} = {texts[-1]}")
        tests.append(f"coalesce({', '.join(texts[1:])}) IS NULL")
    rows = _fetch(space, draft, " OR ".join([at_ends, *tests]), _MOST_SUSPECTS)
    if len(rows) < _MOST_SUSPECTS:
        return rows
    _note_totals_kept(draft, rows)
    return _fetch(space, draft, at_ends, _MOST_SUSPECTS)


def _not_data(draft: Draft, rows: Placed) -> set[int]:
    body = [row for _, row in rows[:30]]
    columns = value_columns(body)
    tail = rows[-_EDGE_ROWS:]
    start = first_footnote(tail, body, columns)
    footnotes = {place: row for place, row in tail if start is not None and place >= start and not _is_sum(row)}
    names = [field.name.lower() for field in draft.fields]
    headers = {place for place, row in rows if len(row) > 1 and _repeats(row, names)}
    banners = {place: row for place, row in rows if place not in footnotes and is_banner(row, columns)}
    if 2 * len(banners) > len(rows):
        banners = {}
    lines = [line for row in footnotes.values() if not (line := as_line(row)).startswith("```")]
    draft.remarks += [f"Below the table: {line}" for line in lines[:_MOST_REMARKS]]
    if figures := [as_line(row) for row in footnotes.values() if any(map(looks_like_number, row[1:]))]:
        draft.notes.append(f"Lines below the table were not read as data: {shown(figures)}.")
    if headers:
        draft.remarks.append(f"The header came again {len(headers):,} time(s), and was left out.")
    if banners:
        draft.remarks += [f"Between the rows: {as_line(row)}" for row in list(banners.values())[:_MOST_REMARKS]]
        draft.notes.append(f"Headings between the rows were left out: {shown(map(as_line, banners.values()))}.")
    return {*footnotes, *headers, *banners}


def _is_sum(row: Row) -> bool:
    return any(map(is_label, row)) and any(map(looks_like_number, row))


def _repeats(row: Row, names: list[str]) -> bool:
    same = sum(" ".join(cell.lower().split()) == name for cell, name in zip(row, names, strict=True))
    return same > 1 and same >= 0.75 * sum(map(bool, row))


def _delete(space: Workspace, draft: Draft, places: set[int]) -> None:
    if places:
        space.run(f"DELETE FROM {draft.relation} WHERE rowid IN (SELECT unnest(?::BIGINT[]))", sorted(places))


def _move_totals(space: Workspace, draft: Draft, rows: Placed, blocks: list[Block]) -> None:
    places = {block.place for block in find_totals(blocks)}
    _note_totals_kept(draft, [(place, row) for place, row in rows if place not in places])
    if places:
        chosen = f"FROM {draft.relation} WHERE rowid IN (SELECT unnest(?::BIGINT[])) ORDER BY rowid"
        draft.totals = space.stage(chosen, sorted(places))
        _delete(space, draft, places)


def _note_totals_kept(draft: Draft, rows: Placed) -> None:
    note = 'Rows marked "Total" are among the data, so a sum over all rows may count twice.'
    if note not in draft.notes and any(cell.lower() == "total" for _, row in rows for cell in row):
        draft.notes.append(note)


def _blocks(space: Workspace, draft: Draft, rows: Placed, is_whole: bool) -> list[Block]:
    """Each of `rows` by itself, and each run of other rows added up."""
    marks = _number_columns(draft, rows)
    blocks = []
    for place, row in rows:
        numbers = [rough_value(row[index], mark) for index, mark in marks.items()]
        blocks.append(Block(place, 1, row, numbers, numbers))
    if is_whole:
        return blocks
    values = [loose_number(f"{draft.fields[index].cell}::VARCHAR", mark) for index, mark in marks.items()]
    sums, peaks = (", ".join(f"{total}({value})" for value in values) for total in ("sum", "max"))
    query = f"""
        SELECT min(data.rowid), count(*), [{sums}], [{peaks}] FROM {draft.relation} AS data
        ASOF JOIN (SELECT unnest(?::BIGINT[]) AS suspect) ON data.rowid >= suspect
        WHERE data.rowid > suspect GROUP BY suspect"""
    runs = space.run(query, [-1, *(place for place, _ in rows)])
    blocks += [Block(place, size, [""] * len(draft.fields), *numbers) for place, size, *numbers in runs]
    return sorted(blocks, key=lambda block: block.place)


def _number_columns(draft: Draft, rows: Placed) -> dict[int, str]:
    """The columns of numbers, each with its decimal mark."""
    marks: dict[int, str] = {}
    for index, field in enumerate(draft.fields):
        cells = [row[index] for _, row in rows[:40] if row[index] and not is_marker(row[index])]
        if len(marks) < _MOST_SUMMED_COLUMNS and 2 * sum(map(looks_like_number, cells)) > len(cells):
            given = draft.habits.decimal if field.type == TEXT else "."
            marks[index] = given or decimal_mark([cell.strip("-+()%$€£ ") for cell in cells])
    return marks
