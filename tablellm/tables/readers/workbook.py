"""Excel and OpenDocument workbooks."""

import re
import zipfile
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from tablellm.errors import InputError
from tablellm.tables.readers.files import check_unpacked, unpacked_limit
from tablellm.tables.sheet import Sheet, Span
from tablellm.tables.types.reading import shown

MAX_WORKBOOK_BYTES = 2 * 10**9  # unpacked; a workbook is read in memory
MAX_SHEET_CELLS = 50_000_000


def read_workbook(path: Path, only: str | None) -> list[Sheet]:
    if zipfile.is_zipfile(path):
        _check_size(path)
    try:
        with path.open("rb") as file:  # by its content, whatever its suffix
            book = CalamineWorkbook.from_filelike(file)
        listed = [each for each in book.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
        chosen = [each for each in listed if only is None or each.name.strip().lower() == only.strip().lower()]
        if not chosen:
            raise InputError(f'it has no sheet "{only}". Its sheets are {shown((each.name for each in listed), 20)}.')
        return [_sheet(book, each.name, each.visible != SheetVisibleEnum.Visible) for each in chosen]
    except PasswordError as error:
        raise InputError("it is locked with a password.") from error
    except CalamineError as error:
        raise InputError(f"it is damaged, or not a workbook ({error}).") from error


def _check_size(path: Path) -> None:
    """The reader lays out the whole rectangle in use, so one far-off cell could take all memory."""
    with zipfile.ZipFile(path) as archive:
        size = sum(each.file_size for each in archive.infolist())
        check_unpacked(size, min(MAX_WORKBOOK_BYTES, unpacked_limit(path)))
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                text = archive.read(name)
                far = re.findall(rb'<c r="([A-Z]{2,3})[0-9]+"[^>/]*><(?:[vf]|is)', text)
                last = text.rfind(b"<c r=", 0, max(text.rfind(b"</v>"), text.rfind(b"</is>")))
                height = re.match(rb'<c r="[A-Z]+([0-9]+)', text[last : last + 20])
                width = max(map(_column_number, set(far)), default=26)
                if height and width * int(height[1]) > MAX_SHEET_CELLS:
                    raise InputError(f"a sheet spans more than the limit of {MAX_SHEET_CELLS:,} cells.")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**power for power, letter in enumerate(reversed(letters)))


def _sheet(book: CalamineWorkbook, name: str, is_hidden: bool) -> Sheet:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
        merged = sheet.merged_cell_ranges or []
    except MergedCellsNotSupported:  # in OpenDocument; a header's groups are then told from its gaps
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), []
    cells = sheet.to_python(skip_empty_area=False)
    spans = [Span(*start, *end) for start, end in merged]
    spans = [span for span in spans if span.top < len(cells) and span.left < len(cells[0])]
    rows = [[cell if type(cell) is str else _text(cell) for cell in row] for row in cells]
    remarks = ["The sheet is hidden in the workbook."] if is_hidden else []
    return Sheet(rows, spans=spans, name=name, is_hidden=is_hidden, remarks=remarks)


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return str(int(cell)) if cell.is_integer() and abs(cell) < 1e18 else f"{cell:.15g}"  # the digits Excel shows
    if isinstance(cell, datetime):
        return (cell + timedelta(milliseconds=500)).replace(microsecond=0).isoformat(" ")
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(cell)
