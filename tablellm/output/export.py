"""Save a result as CSV, xlsx, Parquet or Markdown."""

import csv
import datetime
import io
import math
import re
from collections.abc import Callable, Sequence
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tablellm.engines.base import Result
from tablellm.errors import InputError
from tablellm.output.files import check_target, write_file
from tablellm.output.text import is_number, printable, show_cell, unique

if TYPE_CHECKING:
    import pandas

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\r]")
_PLAIN_NUMBER = re.compile(r"[+-]?[\d.,]*%?")
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$]|(?<![^\W_])_|_(?![^\W_])")
_SHEET_ROWS, _SHEET_COLUMNS, _SHEET_CELL, _SHEET_DIGITS = 1_048_575, 16_384, 32_767, 15
_FITTED_ROWS = 500  # the columns are made wide enough for these; measuring every cell is slow
_DATE_FORMATS = {datetime.date: "yyyy-mm-dd", datetime.datetime: "yyyy-mm-dd hh:mm:ss", datetime.time: "hh:mm:ss"}


def export(result: Result, path: str | Path, overwrite: bool = False) -> Path:
    """The file's ending picks the format."""
    target = check_target(path, overwrite, WRITERS)
    if not result.columns:
        raise InputError("There is no result to save.")
    if result.truncated:
        raise InputError("This is only the start of the result. Ask again with max_rows=None to save it whole.")
    return write_file(target, WRITERS[target.suffix.lower()](result), overwrite)


def to_frame(columns: list[str], rows: Sequence[Sequence[Any]]) -> "pandas.DataFrame":
    try:
        import pandas
    except ImportError as error:
        raise InputError("to_pandas needs pandas: pip install pandas") from error
    return pandas.DataFrame.from_records(rows, columns=columns, coerce_float=True)


def _csv(result: Result) -> bytes:
    def cell(value: Any) -> str:
        if is_number(value):
            return repr(value) if isinstance(value, float) else show_cell(value)
        text = show_cell(value)
        # CSV has no types, so a spreadsheet would run such text. A leading apostrophe is its sign for "this is text".
        return f"'{text}" if _FORMULA.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text

    buffer = io.StringIO()
    csv.writer(buffer).writerows(map(cell, row) for row in [result.columns, *result.rows])
    text = buffer.getvalue()
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")  # Excel needs the mark to see UTF-8


def _markdown(result: Result) -> bytes:
    def line(row: Any) -> str:
        cells = (_MARKUP.sub(r"\\\g<0>", printable(show_cell(cell).replace("\r\n", "\n"))) for cell in row)
        return "| " + " | ".join(cell.replace("\n", "<br>") for cell in cells) + " |\n"

    rule = [
        "---:" if any(is_number(row[i]) for row in result.rows[:100]) else "---" for i in range(len(result.columns))
    ]
    return "".join(map(line, [result.columns, rule, *result.rows])).encode()


def _parquet(result: Result) -> bytes:
    import pyarrow
    import pyarrow.parquet

    def column(index: int) -> Any:
        values = [row[index] for row in result.rows]
        try:
            return pyarrow.array(values)
        except (pyarrow.ArrowException, OverflowError):  # such as integers past 64 bits
            return pyarrow.array([None if value is None else show_cell(value) for value in values])

    buffer = io.BytesIO()
    table = pyarrow.table(list(map(column, range(len(result.columns)))), names=unique(result.columns))
    pyarrow.parquet.write_table(table, buffer)
    return buffer.getvalue()


def _xlsx(result: Result) -> bytes:
    import xlsxwriter

    if len(result.rows) > _SHEET_ROWS or len(result.columns) > _SHEET_COLUMNS:
        raise InputError(f"A sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns. Use .csv or .parquet.")
    buffer = io.BytesIO()
    book = xlsxwriter.Workbook(buffer, {"in_memory": True})
    sheet, bold = book.add_worksheet("Result"), book.add_format({"bold": True})
    formats = {kind: book.add_format({"num_format": pattern}) for kind, pattern in _DATE_FORMATS.items()}
    for row, cells in enumerate([result.columns, *result.rows]):
        for column, cell in enumerate(cells):
            if isinstance(cell, bool):
                sheet.write_boolean(row, column, cell)
            elif _fits_a_sheet_as_number(cell):
                sheet.write_number(row, column, float(cell))
            elif type(cell) in formats and getattr(cell, "year", 1901) > 1900 and not getattr(cell, "tzinfo", None):
                sheet.write_datetime(row, column, cell, formats[type(cell)])
            elif cell is not None and sheet.write_string(row, column, show_cell(cell), None if row else bold):
                raise InputError(f"A sheet's cell holds {_SHEET_CELL:,} characters. Use .csv or .parquet.")
        if row == min(len(result.rows), _FITTED_ROWS):
            sheet.autofit()
    sheet.freeze_panes(1, 0)
    book.close()
    return buffer.getvalue()


def _fits_a_sheet_as_number(cell: Any) -> bool:
    """A longer whole number, such as a card's, would lose its last digits."""
    if not is_number(cell) or not math.isfinite(cell):
        return False
    return not isinstance(cell, int | Decimal) or abs(cell) < 10**_SHEET_DIGITS


WRITERS: dict[str, Callable[[Result], bytes]] = {".csv": _csv, ".xlsx": _xlsx, ".parquet": _parquet, ".md": _markdown}
