"""Find the header, the titles above it, and the name of each column."""

import re
from dataclasses import dataclass
from itertools import pairwise

from tablellm.tables.layout.cells import as_line, filled, is_value, is_word, value_columns
from tablellm.tables.names import tidy
from tablellm.tables.options import ReadOptions
from tablellm.tables.sheet import Row, Sheet, Span
from tablellm.tables.types.dates import looks_like_date
from tablellm.tables.types.numbers import CURRENCY, UNIT

_SEARCHED_ROWS = 150
_BODY_ROWS = 20
_MOST_HEADER_ROWS = 4
_MOST_DETAIL_ROWS = 40
_UNIT = re.compile(rf"(?:in )?(?:{CURRENCY}|{UNIT})(?:/\w+)?")
_PERIOD = re.compile(r"(1[89]|20|21)[0-9]{2}(\.0)?")


@dataclass(frozen=True)
class Header:
    names: list[str]  # empty where a column has none
    units: list[str]
    data_start: int  # the index of the first row below it
    caption: str | None
    cells: int  # how many its rows have, named or not; 0 if there is no header


def find_header(sheet: Sheet, options: ReadOptions) -> Header:
    skipped = options.skip_rows or 0
    head = sheet.rows[: skipped + _SEARCHED_ROWS]
    width = max(map(len, head), default=0)
    rows = [[tidy(cell) for cell in row] + [""] * (width - len(row)) for row in head]
    count = sheet.header_rows if options.header_rows is None else options.header_rows
    is_placed = options.skip_rows is not None or sheet.header_rows is not None
    top = skipped if is_placed else _first_table_row(rows)
    end = top + (_header_height(rows, top) if count is None else count)
    while not is_placed and end > top > 0 and end - top < (_MOST_HEADER_ROWS if count is None else count + 1):
        if not _names_groups(rows[top - 1], rows[top], top - 1, sheet.spans) or count == 1:
            break
        top -= 1
        end = end if count is None else top + count
    levels = rows[top:end]
    units = levels.pop() if len(levels) > 1 and _holds_units(levels[-1]) else [""] * width
    names = _paths(levels, top, sheet.spans) if levels else [""] * width
    cells = max(map(len, head[top:end]), default=0)
    if len(levels) == 1 and _lacks_first_name(head[top], head[end:]):
        names, cells = ["", *names[:-1]], cells + 1
    titles = [line for row in rows[:top] if (line := as_line(row).lstrip("# ")) and not line.startswith("```")]
    caption = "\n".join(filter(None, [sheet.caption, *titles])) or None
    return Header(names, [unit.strip("()[]-") for unit in units], end, caption, cells)


def starts_table(rows: list[Row]) -> bool:
    """Whether the first of these tidy rows is plainly a header for the others."""
    columns = value_columns([row for row in rows[1:_BODY_ROWS] if any(row)])
    return (
        len(filled(rows[0])) > 1 and bool(columns) and _names_values(rows[0], rows[1:_BODY_ROWS], columns, every=True)
    )


def _first_table_row(rows: list[Row]) -> int:
    """The first row that is about as full as the data, and is no comment or export detail."""
    counts = [len(filled(row)) for row in rows]
    ranked = sorted(count for count in counts if count)
    full = max(ranked[-2:][0], ranked[-1] if len(ranked) < 6 else 0) if ranked else 0
    for index in range(len(rows)):
        below = next((at for at in range(index + 1, len(rows)) if counts[at]), None)
        if not counts[index] or (counts[index] <= full / 2 and not _is_sparse_start(rows, counts, index)):
            continue
        if below is None or not _is_preamble(rows, counts, index, below):
            return index
    return next((index for index, count in enumerate(counts) if count), 0)


def _is_sparse_start(rows: list[Row], counts: list[int], index: int) -> bool:
    """A header that names only some columns: the data starts right below it."""
    below = rows[index + 1 : index + _BODY_ROWS]
    if counts[index] < 2 or not below or any(map(is_value, rows[index])) or rows[index][0].endswith(":"):
        return False
    columns = value_columns(below)
    return counts[index + 1] > counts[index] and bool(columns) and not _names_values(below[0], below[1:], columns)


def _is_preamble(rows: list[Row], counts: list[int], index: int, below: int) -> bool:
    row = rows[index]
    first = next(cell for cell in row if cell)
    if re.match(r"#\s*\w|```|//", first) and (counts[index] < max(counts) or _has_header_below(rows, below)):
        return True
    if (first.endswith(":") or ": " in first) and counts[index] < counts[below]:
        return True
    if first.endswith(":") and counts[index] <= 2 < max(counts):
        return True
    if max(counts) == 1:
        return below > index + 1 and is_word(as_line(rows[below])) and len(first.split()) > 1
    return _precedes_fuller_table(rows, counts, index)


def _precedes_fuller_table(rows: list[Row], counts: list[int], index: int) -> bool:
    """An account's details, say: pairs of name and value, or a short block that is no table and ends in a blank row."""
    fuller = next(
        (at for at in range(index, min(index + _MOST_DETAIL_ROWS, len(rows))) if counts[at] > counts[index]), 0
    )
    if not fuller:
        return False
    block = rows[index:fuller]
    if all(counts[index:fuller]) and counts[index] != 2:
        return False
    if all(counts[index:fuller]):
        is_pairs = bool(rows[index][0]) and not any(any(row[2:]) for row in block)
        may_be_header = len(block) == 1 and rows[index][1].isalpha() and not (index and counts[index - 1] == 2)
        return is_pairs and not may_be_header and starts_table(rows[fuller:])
    is_table = counts[index : index + 3] == [counts[index]] * 3 and starts_table(block)
    return not is_table and (starts_table(rows[fuller:]) or not any(any(map(is_value, row)) for row in rows[fuller:]))


def _has_header_below(rows: list[Row], below: int) -> bool:
    return as_line(rows[below]).startswith("#") or starts_table(rows[below:])


def _header_height(rows: list[Row], top: int) -> int:
    body = [row for row in rows[top + 1 : top + 1 + _BODY_ROWS] if any(row)]
    if not body:
        return int(top < len(rows) and not all(is_value(cell) for cell in rows[top] if cell))
    columns = value_columns(body[len(body) // 4 :])
    if not columns:
        return 1
    if not _names_values(rows[top], body, columns):
        return 0
    height = 1
    while height < _MOST_HEADER_ROWS and top + height + 1 < len(rows):
        upper, row, *below = rows[top + height - 1 : top + height + _BODY_ROWS]
        if not _continues_header(upper, row, below, columns):
            break
        height += 1
    return height


def _names_values(row: Row, below: list[Row], columns: set[int], every: bool = False) -> bool:
    """Whether the row names these columns of values, and is not one more row of them."""
    named = [index for index in sorted(columns) if row[index]]
    words = sum(not is_value(row[index]) and (is_word(row[index]) or row[index].isalpha()) for index in named)
    values = [index for index in named if is_value(row[index])]
    if not values:
        return bool(words) or not (named or every)
    return _are_periods(row, below, values) or (not every and any(is_word(row[index]) for index in named))


def _are_periods(row: Row, below: list[Row], columns: list[int]) -> bool:
    """Years, dates or 1, 2, 3 across the top, over columns that hold something else."""
    cells = [row[index] for index in columns]
    under = [each[index] for each in below[:5] for index in columns if each[index]]
    for is_period in (_PERIOD.fullmatch, looks_like_date):
        if all(map(is_period, cells)):
            is_run = _counts_up(cells) and not _counts_up([below[0][index] for index in columns] if below else cells)
            return is_run or sum(bool(is_period(cell)) for cell in under) < len(under) * 0.8
    is_numbered = len(cells) > 2 and _counts_up(cells) and int(cells[0]) <= 1
    return is_numbered and (len(cells) > 4 or is_word(row[0]) or cells[0] == "0")


def _counts_up(cells: list[str]) -> bool:
    are_whole = len(cells) > 1 and all(cell.isdecimal() and len(cell) < 5 for cell in cells)
    return are_whole and all(int(a) + 1 == int(b) for a, b in pairwise(cells))


def _continues_header(upper: Row, row: Row, below: list[Row], columns: set[int]) -> bool:
    if not _names_values(row, below, columns, every=True):
        return _holds_units(row) and any(row[index] for index in columns)
    named = [index for index in columns if row[index]]
    has_groups = len({upper[index] for index in named} - {""}) < len(named)
    labels = [row[index] for index in range(len(row)) if index not in columns and any(each[index] for each in below)]
    has_words = any(is_word(row[index]) for index in columns)
    names_all = len(columns) > 1 and all(is_word(row[index]) and row[index][0].isalpha() for index in columns)
    is_varied = len({row[index] for index in columns}) > 1  # "pending" in every column is data
    return (
        has_groups or _holds_units(row) or (has_words and bool(labels) and not any(labels)) or (names_all and is_varied)
    )


def _holds_units(row: Row) -> bool:
    cells = [cell for cell in row if cell and cell != "-"]
    units = sum(bool(_UNIT.fullmatch(cell.strip("()[]")) or (cell[0] in "([" and is_word(cell))) for cell in cells)
    is_unitless = not cells and "-" in row
    return is_unitless or (2 * units > len(cells) and not any(map(is_value, cells)))


def _names_groups(row: Row, lower: Row, index: int, spans: list[Span]) -> bool:
    """Whether a sparse row right above the header groups its columns, and is no title or export detail."""
    at = filled(row)
    if not at or at == [filled(lower)[0]] or at[0] < filled(lower)[0] - 1 or row[at[0]].startswith("#"):
        return False
    if any(span.top == index and span.left in at and span.left > 0 for span in spans):
        return True
    is_detail = at == [at[0], at[0] + 1] and bool(lower[at[0]]) and at[0] == filled(lower)[0]
    is_detail = is_detail or any(row[each].endswith(":") or ": " in row[each] for each in at)
    return not is_detail and (len(at) > 1 or len(row[at[0]].split()) <= 3)


def _paths(levels: list[Row], top: int, spans: list[Span]) -> list[str]:
    """Join stacked names into paths, such as "Population / 2019"."""
    levels = [list(level) for level in levels]
    for depth, level in enumerate(levels):
        merged = [span for span in spans if span.top == top + depth and span.right > span.left]
        for span in merged:
            for index in range(span.left + 1, min(span.right + 1, len(level))):
                level[index] = level[span.left]
        for index in range(1, len(level)) if not merged and depth < len(levels) - 1 else ():
            has_lower = all(any(lower[at] for lower in levels[depth + 1 :]) for at in (index - 1, index))
            same_group = all(upper[index] == upper[index - 1] for upper in levels[:depth])
            if not level[index] and has_lower and same_group:
                level[index] = level[index - 1]
    return [" / ".join(dict.fromkeys(filter(None, path))) for path in zip(*levels, strict=True)]


def _lacks_first_name(header: Row, body: list[Row]) -> bool:
    """R writes row names under no name, so that the header is one cell short."""
    rows = [row for row in body if row]
    is_short = len(rows) > 1 and all(len(row) == len(header) + 1 and row[-1].strip() for row in rows)
    return is_short and len({row[0] for row in rows}) == len(rows)
