"""Load a large, regular file in one pass, with no staged copy. At the first sign of mess, give way to staging."""

from dataclasses import replace

from tablellm.tables.convert import Misfit, create, take_samples
from tablellm.tables.draft import Draft, cleaned
from tablellm.tables.layout.header import Header
from tablellm.tables.layout.totals import is_label
from tablellm.tables.set_aside import set_rows_aside
from tablellm.tables.sheet import Sheet
from tablellm.tables.staging import SCAN_ERRORS, checked_header, checked_scan, new_draft
from tablellm.tables.table import Table
from tablellm.tables.types.columns import choose_readings
from tablellm.tables.workspace import Workspace

_END_ROWS = 1_000


def load_directly(space: Workspace, sheet: Sheet, name: str, source: str) -> Table | None:
    header = checked_header(space, sheet)
    scan, columns = checked_scan(space, sheet, header, pads=False), list(range(len(header.names)))
    if scan is None:
        return None
    draft = new_draft(space, sheet, header, "", columns)
    draft.source = source
    try:
        table = _create(space, draft, header, scan, name)
    except (Misfit, *SCAN_ERRORS):
        return None
    if table and _ends_oddly(space, table):
        space.run(f"DROP TABLE {table.sql_name}")
        return None
    return table


def _create(space: Workspace, draft: Draft, header: Header, scan: str, name: str) -> Table | None:
    cells = [field.cell for field in draft.fields]
    draft.relation = space.stage(f"SELECT {cleaned('COLUMNS(*)')} FROM {scan} LIMIT 3000")
    if _holds_other_rows(space, draft):
        return None
    samples = take_samples(space, draft)
    if any(not name and not sample.counts for name, sample in zip(header.names, samples, strict=True)):
        return None
    readings = choose_readings(samples, draft.habits, space.options)
    # A typed column skips the cleaning, since a cell that needs it does not fit.
    values = [cleaned(c) if reading.type == "text" else c for c, reading in zip(cells, readings, strict=True)]
    named = ", ".join(f"{value} AS {cell}" for value, cell in zip(values, cells, strict=True))
    draft.relation = f"(FROM (SELECT {named} FROM {scan}) WHERE coalesce({', '.join(cells)}) IS NOT NULL)"
    return create(space, draft, name, samples, readings)


def _holds_other_rows(space: Workspace, draft: Draft) -> bool:
    trial = replace(draft, notes=[], remarks=[])
    set_rows_aside(space, trial)
    return bool(trial.totals or trial.notes or trial.remarks)


def _ends_oddly(space: Workspace, table: Table) -> bool:
    """Whether the last row has a total's label or blanks that the rows before it lack."""
    *before, last = space.run(f"FROM {table.sql_name} WHERE rowid >= {table.row_count - _END_ROWS} ORDER BY rowid")
    is_sparse = last.count(None) > max((row.count(None) for row in before[:-50]), default=0)
    return not space.options.keep_rows and (is_sparse or any(isinstance(cell, str) and is_label(cell) for cell in last))
