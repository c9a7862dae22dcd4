"""What the typing rules take and give."""

from collections.abc import Iterable
from dataclasses import dataclass

from tablellm.engines.base import quote_text
from tablellm.tables.table import ColumnType, Part


@dataclass(frozen=True)
class Habits:
    """How the file writes what one column alone may leave open."""

    decimal: str | None = None
    day_first: bool | None = None
    separator: str | None = None  # of a delimited file: it hints at both


@dataclass(frozen=True)
class Reading:
    type: ColumnType
    value: str  # SQL for the typed value; NULL for a cell that does not bear this reading out
    unit: str | None = None
    notes: tuple[str, ...] = ()
    doubt: str | None = None
    parts: tuple[Part, ...] = ()
    missing: tuple[str, ...] = ()  # the cells that mean "no value"
    shows: Habits = Habits()


def matches(cell: str, pattern: str) -> str:
    """Our patterns keep to the syntax that Python and DuckDB share."""
    return f"regexp_full_match({cell}, {quote_text(pattern)})"


def extract(cell: str, pattern: str, group: int = 1) -> str:
    return f"regexp_extract({cell}, {quote_text(pattern)}, {group})"


def substitute(cell: str, pattern: str, replacement: str = "") -> str:
    return f"regexp_replace({cell}, {quote_text(pattern)}, {quote_text(replacement)}, 'g')"


def text_list(texts: Iterable[str]) -> str:
    return ", ".join(map(quote_text, texts))


def shown(texts: Iterable[str], most: int = 3) -> str:
    """Quote a few cells for a note."""
    listed = list(texts)
    quoted = ", ".join(f'"{text[:40]}"' for text in listed[:most])
    return quoted + (f" and {len(listed) - most:,} more" if len(listed) > most else "")
