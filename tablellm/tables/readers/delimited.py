"""CSV and its kin."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from tablellm.engines.base import quote_text
from tablellm.errors import InputError
from tablellm.tables.layout.cells import is_value
from tablellm.tables.options import MAX_CELL_LENGTH, ReadOptions
from tablellm.tables.readers.files import exact_pattern
from tablellm.tables.sheet import Row, Sheet
from tablellm.tables.types.numbers import looks_like_number

SMALL_BYTES = 1 << 20  # a larger file is streamed
_HEAD_ROWS = 300
_SEPARATORS = "\t;|,"
_NO_SEPARATOR = "\x1f"
_MAX_LINE_LENGTH = 20 * MAX_CELL_LENGTH


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quote: str = '"'
    escape: str | None = None

    def reader(self, lines: Iterable[str], **more: Any) -> Iterator[Row]:
        settings = {"delimiter": self.separator, "quotechar": self.quote, "escapechar": self.escape, **more}
        return csv.reader(lines, skipinitialspace=True, **settings)


def read_delimited(path: Path, options: ReadOptions) -> Sheet:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))
    head = list(islice(_lines(path), _HEAD_ROWS))
    declared = re.fullmatch(r'"?sep=(.)"?[\s,;]*', head[0], re.IGNORECASE) if head else None  # a hint for Excel
    start = int(declared is not None)
    dialect = _dialect(head[start:], options.separator or (declared[1] if declared else None))
    rows = _rows(islice(_lines(path), start, None), dialect)
    sheet = Sheet([], separator=dialect.separator)
    if path.stat().st_size <= SMALL_BYTES:
        sheet.rows = list(rows)
        return sheet
    sheet.rows, sheet.rest = list(islice(rows, _HEAD_ROWS + (options.skip_rows or 0))), rows
    if not _may_end_in_quote(path, dialect):
        sheet.scan = lambda skip, width, pads: _scan(path, dialect, start + skip, width, pads)
    return sheet


def _lines(path: Path) -> Iterator[str]:
    with path.open(encoding="utf-8-sig") as file:
        while line := file.readline(_MAX_LINE_LENGTH):
            if len(line) == _MAX_LINE_LENGTH:
                raise InputError(f"a line is longer than the limit of {_MAX_LINE_LENGTH:,} characters.")
            yield line.rstrip("\x1a")  # DOS ends a file with it


def _rows(lines: Iterable[str], dialect: _Dialect) -> Iterator[Row]:
    """A stray quote spoils only its own line: it never swallows the rows below."""
    source, again, record = iter(lines), deque[str](), list[str]()

    def feed() -> Iterator[str]:
        while (line := again.popleft() if again else next(source, None)) is not None:
            record.append(line)
            yield line

    while True:
        try:
            for row in dialect.reader(feed(), strict=True):
                record.clear()
                yield row
            return
        except csv.Error:
            line, *later = record
            record.clear()
            again.extendleft(reversed(later))
            yield _loose_row(line.rstrip("\n"), dialect)


def _loose_row(line: str, dialect: _Dialect) -> Row:
    """A cell is quoted only if a quote ends it too; any other quote is text."""
    separator, quote = re.escape(dialect.separator), dialect.quote
    cell = re.compile(rf" *{quote}(.*?){quote} *(?:({separator})|$)|([^{separator}]*)({separator})?")
    row, at = [], 0
    while match := cell.match(line, at):
        row.append(match[3] if match[1] is None else match[1].replace(quote * 2, quote))
        if not (match[2] or match[4]):
            break
        at = match.end()
    return row


def _dialect(lines: list[str], separator: str | None) -> _Dialect:
    lines = [line for line in lines if line.strip()]
    lines = [line for line in lines if not line.startswith("#")][:100] or lines
    text = "".join(lines)
    separators = [separator] if separator else [each for each in _SEPARATORS if each in text]
    dialects = [_Dialect(each) for each in separators]
    if re.search(r'\\"[^,;\t|\n]', text):
        dialects += [_Dialect(each, escape="\\") for each in separators]
    dialects += [_Dialect(each, quote="'", escape="\\") for each in separators if text.count(f"'{each}'") > 1]
    scores = {dialect: _score(lines, dialect) for dialect in dialects}
    best = max(scores, key=scores.__getitem__, default=None)
    if best and (separator or scores[best]):
        return best
    spaced = list(_rows((line.strip() for line in lines), _Dialect(" ")))
    is_spaced = (
        len(spaced) > 2 and len({len(row) for row in spaced[1:]}) == 1 and 0 <= len(spaced[1]) - len(spaced[0]) < 2
    )
    if is_spaced and len(spaced[0]) > 1 and is_value(spaced[1][-1]) and not is_value(lines[1].strip()):
        return _Dialect(" ")
    return _Dialect(_NO_SEPARATOR)


def _score(lines: list[str], dialect: _Dialect) -> float:
    """The right dialect splits most rows, splits them alike, and leaves no other separator or quote in the cells."""
    rows = list(_rows(lines, dialect))
    split = [row for row in rows if len(row) > 1]
    if not split or _is_one_column(rows, dialect.separator):
        return 0.0
    cells = [cell for row in split[:30] for cell in row[:100]]
    clean = sum(not re.search(r"""[\t;|]|,\S|^['"]|\\""", cell) or looks_like_number(cell) for cell in cells)
    alike = Counter(map(len, split)).most_common(1)[0][1]
    return (len(split) + alike) / len(rows) + clean / len(cells)


def _is_one_column(rows: list[Row], separator: str) -> bool:
    """Under a lone name, "12,5" and "Smith, Ann" are each one cell. A title over a table has a header between."""
    if len(rows[0]) > 1:
        return False
    split = [row for row in rows if len(row) > 1]
    if separator == "," and all(looks_like_number(",".join(row)) for row in split):
        return True
    return 2 * len(split) < len(rows) and len(rows[-1]) + len(rows[-2]) < 4 and not any(map(is_value, split[-1]))


def _may_end_in_quote(path: Path, dialect: _Dialect) -> bool:
    """DuckDB drops, without a word, all that follows a quote which is never closed."""
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 2 * MAX_CELL_LENGTH))
        before, quote, _ = file.read().decode(errors="ignore").replace(dialect.quote * 2, "").rpartition(dialect.quote)
    return bool(quote) and before.rstrip(" ").endswith((dialect.separator, "\n", "\r"))


def _scan(path: Path, dialect: _Dialect, skip: int, width: int, pads: bool) -> str:
    """DuckDB pads rows on one thread only, if a cell may hold a line break."""
    columns = ", ".join(f"c{index}: 'VARCHAR'" for index in range(width))
    return (
        f"read_csv({exact_pattern(path)}, auto_detect = false, header = false, skip = {skip}, columns = {{{columns}}}, "
        f"delim = {quote_text(dialect.separator)}, quote = {quote_text(dialect.quote)}, compression = 'none', "
        f"escape = {quote_text(dialect.escape or dialect.quote)}, hive_partitioning = false, "
        f"max_line_size = {MAX_CELL_LENGTH}, null_padding = {pads}, parallel = {not pads})"
    )
