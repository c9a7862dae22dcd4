"""Prepare a whole sheet: spread merged labels, and part tables that stand one below another."""

from dataclasses import replace

from tablellm.tables.layout.cells import filled, is_value, value_columns
from tablellm.tables.layout.header import find_header, starts_table
from tablellm.tables.names import tidy
from tablellm.tables.options import ReadOptions
from tablellm.tables.sheet import Row, Sheet

_MOST_TITLE_ROWS = 4
_LOOK = 12


def spread_labels(sheet: Sheet, data_start: int) -> None:
    """A label merged over several rows belongs to each. An amount does not: it would be added twice."""
    for span in sheet.spans:
        cell = sheet.rows[span.top][span.left] if data_start <= span.top < len(sheet.rows) else ""
        if cell and (span.left == 0 or not is_value(cell) or (cell[:4].isdigit() and "-" in cell)):
            for row in sheet.rows[span.top + 1 : span.bottom + 1]:
                row[span.left] = cell


def split_tables(sheet: Sheet, options: ReadOptions) -> list[Sheet]:
    """Another table starts after a blank row, at a header unlike the first one."""
    sheets = []
    is_fixed = options.keep_rows or options.header_rows is not None or sheet.header_rows is not None
    while not is_fixed and sheet.rest is None and (cut := _next_table(sheet, options)):
        spans = [replace(span, top=span.top - cut, bottom=span.bottom - cut) for span in sheet.spans if span.top >= cut]
        sheets.append(replace(sheet, rows=sheet.rows[:cut], spans=[span for span in sheet.spans if span.top < cut]))
        sheet = replace(sheet, rows=sheet.rows[cut:], spans=spans, caption=None)
        if options.skip_rows:
            break
    return [*sheets, sheet]


def _next_table(sheet: Sheet, options: ReadOptions) -> int | None:
    blanks = [index for index, row in enumerate(sheet.rows[:-2]) if not "".join(row).strip()]
    if not blanks:
        return None
    header = find_header(sheet, options)
    for blank in blanks:
        if blank <= header.data_start:
            continue
        above = _tidied(sheet.rows[max(header.data_start, blank - _LOOK) : blank], len(header.names))
        below = _tidied(sheet.rows[blank + 1 : blank + 1 + _LOOK], len(header.names))
        top = next((at for at, row in enumerate(below[:_MOST_TITLE_ROWS]) if len(filled(row)) > 1), None)
        if top is None or not (columns := value_columns(above)) or below[top][: len(header.names)] == header.names:
            continue
        block = below[top : next((at for at in range(top, len(below)) if not any(below[at])), len(below))]
        is_data = any(is_value(block[0][index]) for index in columns) and not is_value(header.names[min(columns)])
        if len(block) > 1 and not is_data and starts_table(block):
            return blank + 1
    return None


def _tidied(rows: list[Row], least_width: int) -> list[Row]:
    width = max(least_width, *map(len, rows))
    return [[tidy(cell) for cell in row] + [""] * (width - len(row)) for row in rows]
