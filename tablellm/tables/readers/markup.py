"""Tables in HTML and Markdown."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

from tablellm.errors import InputError
from tablellm.tables.options import check_width
from tablellm.tables.sheet import Row, Sheet, Span

_VOID = {"br", "img", "hr", "input", "meta", "link", "col", "wbr"}
_BREAKS = {"br", "p", "div", "li"}
_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6"}
_MOST_SPANNED = 1_000


def read_markdown(text: str) -> list[Sheet]:
    from markdown_it import MarkdownIt

    return read_html(MarkdownIt("commonmark").enable("table").render(unfenced(text)))


def unfenced(text: str) -> str:
    """Text copied from a chat comes with its code fence."""
    return re.sub(r"(?m)^```.*$", "", text)


def read_html(text: str) -> list[Sheet]:
    parser = _Parser()
    parser.feed(text)
    parser.close()
    # A table of tables, or of one row, lays out the page.
    tables = [table for table in parser.tables if len(table.rows) > 1 and (table.has_heads or not table.has_tables)]
    if not tables:
        raise InputError("it holds no table.")
    return [table.sheet() for table in tables]


@dataclass
class _Cell:
    is_head: bool
    height: int
    width: int
    text: list[str] = field(default_factory=list)


@dataclass
class _Table:
    title: str
    caption: list[str] = field(default_factory=list)
    rows: list[list[_Cell]] = field(default_factory=list)
    target: list[str] | None = None  # where text now goes
    in_head: bool = False
    has_tables: bool = False

    @property
    def has_heads(self) -> bool:
        return any(cell.is_head for row in self.rows for cell in row)

    def sheet(self) -> Sheet:
        grid: list[Row] = [[] for _ in self.rows]
        spans, covered = [], set[tuple[int, int]]()
        for top, row in enumerate(self.rows):
            left = 0
            for cell in row:
                while (top, left) in covered:
                    left += 1
                span = Span(top, left, min(top + cell.height, len(grid)) - 1, left + cell.width - 1)
                check_width(span.right + 1)
                grid[top] += [""] * (left - len(grid[top])) + [_joined(cell.text)]
                if cell.height > 1 or cell.width > 1:
                    spans.append(span)
                    covered |= {(y, x) for y in range(top + 1, span.bottom + 1) for x in range(left, span.right + 1)}
                left = span.right + 1
        width = max(map(len, grid))
        caption = _joined(self.caption) or self.title or None
        heads = next((at for at, row in enumerate(self.rows) if not all(cell.is_head for cell in row)), 1)
        is_marked = heads > 0 and (len(self.rows[0]) > 1 or width == 1) and len(self.rows[heads - 1]) > 1
        rows = [row + [""] * (width - len(row)) for row in grid]
        return Sheet(rows, spans=spans, name=caption, caption=caption, header_rows=heads if is_marked else None)


def _joined(pieces: list[str]) -> str:
    lines = (" ".join(line.split()) for line in "".join(pieces).split("\n"))
    return "\n".join(line for line in lines if line)


def _extent(value: str | None) -> int:
    digits = re.match(r"\s*([0-9]{1,9})", value or "")
    return min(max(int(digits[1]), 1), _MOST_SPANNED) if digits else 1


class _Parser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tables: list[_Table] = []
        self._open: list[_Table] = []
        self._heading: list[str] = []
        self._in_heading = False
        self._hidden: list[str] = []  # the hidden element that we are in, once for each of its kind that is open

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = dict(attrs)
        is_unseen = tag == "span" and re.search(r"display: *none", attributes.get("style") or "")  # sort keys
        if self._hidden or tag in ("script", "style") or is_unseen:
            self._hidden += [tag] if tag not in _VOID and self._hidden[:1] in ([], [tag]) else []
        elif tag == "table":
            for outer in self._open:
                outer.has_tables = True
            self._open.append(_Table(_joined(self._heading)))
            self.tables.append(self._open[-1])
            self._heading = []
        elif self._open:
            self._start_inside(self._open[-1], tag, attributes)
        elif tag in _HEADINGS:
            self._heading, self._in_heading = [], True

    def _start_inside(self, table: _Table, tag: str, attributes: dict[str, str | None]) -> None:
        if tag in ("thead", "tbody", "tfoot"):
            table.in_head = tag == "thead"
        elif tag == "caption":
            table.target = table.caption
        elif tag in _BREAKS and table.target is not None:
            table.target.append("\n")
        if tag == "tr" or (tag in ("td", "th") and not table.rows):
            table.rows.append([])
        if tag in ("td", "th"):
            size = _extent(attributes.get("rowspan")), _extent(attributes.get("colspan"))
            table.rows[-1].append(_Cell(tag == "th" or table.in_head, *size))
            table.target = table.rows[-1][-1].text

    def handle_endtag(self, tag: str) -> None:
        if self._hidden:
            if tag == self._hidden[-1]:
                self._hidden.pop()
        elif tag in _HEADINGS:
            self._in_heading = False
        elif self._open and tag == "table":
            self._open.pop()
        elif self._open and tag == "thead":
            self._open[-1].in_head = False
        elif self._open and tag in ("td", "th", "tr", "caption"):
            self._open[-1].target = None

    def handle_data(self, data: str) -> None:
        target = self._open[-1].target if self._open else self._heading if self._in_heading else None
        if target is not None and not self._hidden:
            target.append(data.replace("\n", " "))
