"""Overrides for each guess about a file, and the limits on what is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from tablellm.errors import InputError, SettingsError

MAX_COLUMNS = 5_000
MAX_CELL_LENGTH = 1_000_000
FORMATS = ("csv", "json", "html", "markdown")  # the binary formats are known by their first bytes
TYPES = ("text", "number", "date")


@dataclass(frozen=True)
class ReadOptions:
    """None leaves the choice to the file."""

    format: str | None = None
    encoding: str | None = None
    separator: str | None = None
    sheet: str | None = None
    skip_rows: int | None = None
    header_rows: int | None = None
    decimal: str | None = None
    day_first: bool | None = None
    missing: Sequence[str] = ()
    types: Mapping[str, str] = field(default_factory=dict)
    keep_rows: bool = False

    def __post_init__(self) -> None:
        counts = (self.skip_rows or 0, self.header_rows or 0)
        checks = {
            f"format is one of {', '.join(FORMATS)}": self.format in (None, *FORMATS),
            "sheet is a name, not a number": self.sheet is None or isinstance(self.sheet, str),
            "separator is one character": self.separator is None or len(self.separator.strip('\r\n"')) == 1,
            "skip_rows and header_rows are counts": all(isinstance(count, int) and count >= 0 for count in counts),
            'decimal is "." or ","': self.decimal in (None, ".", ","),
            "missing is a list of texts": not isinstance(self.missing, str),
            f"types maps columns to {', '.join(TYPES)}": set(self.types.values()) <= set(TYPES),
        }
        for rule, holds in checks.items():
            if not holds:
                raise SettingsError(f"A reading option is wrong: {rule}.")
        try:
            "a".encode(self.encoding or "utf-8")
        except LookupError:
            raise SettingsError(f"There is no encoding {self.encoding!r}.") from None

    def type_of(self, column: str) -> str | None:
        return next((kind for name, kind in self.types.items() if name.lower() == column.lower()), None)


def read_options(given: Mapping[str, Any]) -> ReadOptions:
    known = [option.name for option in fields(ReadOptions)]
    if unknown := given.keys() - known:
        raise SettingsError(f"There is no reading option {min(unknown)!r}. The options are: {', '.join(known)}.")
    return ReadOptions(**{name: value for name, value in given.items() if value is not None})


def check_width(columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(f"it has {columns:,} columns, and the limit is {MAX_COLUMNS:,}.")
