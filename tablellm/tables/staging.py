"""Move a sheet's data rows into DuckDB."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice

import duckdb

from tablellm.errors import InputError
from tablellm.tables.draft import Draft, Field, cleaned
from tablellm.tables.layout.blocks import spread_labels
from tablellm.tables.layout.header import Header, find_header
from tablellm.tables.names import column_names
from tablellm.tables.options import MAX_CELL_LENGTH, check_width
from tablellm.tables.set_aside import set_rows_aside
from tablellm.tables.sheet import Row, Sheet
from tablellm.tables.types.reading import Habits
from tablellm.tables.workspace import Workspace

_BATCH_CELLS = 200_000
SCAN_ERRORS = (duckdb.InvalidInputException,)  # ragged rows, stray quotes or mixed line ends


def draft_sheet(space: Workspace, sheet: Sheet) -> Draft:
    header = checked_header(space, sheet)
    spread_labels(sheet, header.data_start)
    relation, width = _scanned(space, sheet, header) or _inserted(space, sheet, header)
    names = [*header.names, *[""] * (width - len(header.names))]
    counts = [0] * width
    if not all(names):
        [row] = space.run(f"SELECT {', '.join(f'count(c{index})' for index in range(width))} FROM {relation}")
        counts = list(row)
    draft = new_draft(
        space, sheet, header, relation, [index for index in range(width) if names[index] or counts[index]]
    )
    if header.cells and (spilled := max(counts[header.cells :], default=0)):
        [(first,)] = space.run(f"SELECT c0 FROM {relation} WHERE {draft.fields[-1].cell} IS NOT NULL LIMIT 1")
        draft.doubt = (
            f'{spilled:,} row(s) have more cells than the header, such as the one that starts "{(first or "")[:40]}". '
            f'An unquoted separator may have shifted their cells; the extra ones are in "{draft.fields[-1].name}".'
        )
    set_rows_aside(space, draft)
    return draft


def checked_header(space: Workspace, sheet: Sheet) -> Header:
    check_width(max(map(len, sheet.rows), default=0))
    return find_header(sheet, space.options)


def new_draft(space: Workspace, sheet: Sheet, header: Header, relation: str, kept: list[int]) -> Draft:
    """A draft of these columns of the relation, which names them c0, c1 and so on."""
    if not kept:
        raise InputError("it holds no rows" + (" past those skipped." if space.options.skip_rows else "."))
    padding = [""] * (kept[-1] + 1)
    names = column_names((header.names + padding)[index] for index in kept)
    units = header.units + padding
    fields = [Field(name, f"c{index}", unit=units[index] or None) for name, index in zip(names, kept, strict=True)]
    habits = Habits(space.options.decimal, space.options.day_first, sheet.separator)
    draft = Draft(relation, fields, caption=header.caption, habits=habits, remarks=list(sheet.remarks))
    if not header.cells and space.options.header_rows is None:
        draft.notes.append("The first row was read as data, not as a header; --header-rows 1 overrides that.")
    return draft


def checked_scan(space: Workspace, sheet: Sheet, header: Header, pads: bool) -> str | None:
    """SQL for DuckDB's own, faster reading of a large file, if it reads the first rows as we do."""
    if sheet.scan is None:
        return None
    width = len(header.names)
    rows = [
        [cell.strip() for cell in row] + [""] * (width - len(row)) for row in sheet.rows[header.data_start :] if row
    ]
    scan = sheet.scan(header.data_start, width, pads)
    with suppress(*SCAN_ERRORS):
        if rows == [[(cell or "").strip() for cell in row] for row in space.run(f"FROM {scan} LIMIT {len(rows)}")]:
            return scan
    return None


def _scanned(space: Workspace, sheet: Sheet, header: Header) -> tuple[str, int] | None:
    with suppress(*SCAN_ERRORS):
        if scan := checked_scan(space, sheet, header, pads=True):
            return space.stage(f"SELECT {cleaned('COLUMNS(*)')} FROM {scan}"), len(header.names)
    return None


def _inserted(space: Workspace, sheet: Sheet, header: Header) -> tuple[str, int]:
    width = max(1, len(header.names))
    rows: Iterator[Row] = chain(sheet.rows[header.data_start :], sheet.rest or ())
    relation = None
    while (batch := list(islice(rows, _BATCH_CELLS // width))) or relation is None:
        if max(map(len, chain.from_iterable(batch)), default=0) > MAX_CELL_LENGTH:
            raise InputError(f"a cell is longer than the limit of {MAX_CELL_LENGTH:,} characters.")
        needed = max(width, *map(len, batch), 0)
        check_width(needed)
        cells = ", ".join(f"cells[{index + 1}] AS c{index}" for index in range(needed))
        tidy_rows = f"SELECT list_transform(unnest(?::VARCHAR[][]), lambda cell: {cleaned('cell')}) AS cells"
        query = f"SELECT {cells} FROM ({tidy_rows})"
        if relation is None:
            relation = space.stage(query, batch)
        else:
            for index in range(width, needed):
                space.run(f"ALTER TABLE {relation} ADD COLUMN c{index} VARCHAR")
            space.run(f"INSERT INTO {relation} {query}", batch)
        width = needed
    return relation, width
