"""Rows of text cells, as a reader hands them over: titles, header, data and footnotes alike."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

Row = list[str]


@dataclass(frozen=True)
class Span:
    """Merged cells. The value stands in the first; the ends are inclusive."""

    top: int
    left: int
    bottom: int
    right: int


@dataclass
class Sheet:
    rows: list[Row]  # all of them, or the first ones if there is a `rest`
    rest: Iterator[Row] | None = None
    # (rows to skip, width, whether short rows are padded) -> SQL that reads a large file's other rows
    scan: Callable[[int, int, bool], str] | None = None
    spans: list[Span] = field(default_factory=list)
    name: str | None = None  # within its file
    caption: str | None = None
    header_rows: int | None = None  # where the format tells
    separator: str | None = None
    is_hidden: bool = False
    remarks: list[str] = field(default_factory=list)
