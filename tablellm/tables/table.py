"""A table is a handle on an engine, with what was learned while reading it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

from tablellm.engines.base import Engine, quote_name

ColumnType = Literal["text", "integer", "decimal", "boolean", "date", "timestamp", "time", "nested"]


@dataclass(frozen=True)
class Part:
    """A value inside compound cells, such as the 3 of "3rd". Queries name it like a column; `SELECT *` omits it."""

    name: str
    type: ColumnType
    expression: str  # DuckDB SQL that computes it from its column, which it names unqualified


@dataclass(frozen=True)
class Column:
    name: str  # the header as written, made unique and trimmed
    type: ColumnType
    unit: str | None = None  # taken off the cells: "$", "%", "km"
    notes: tuple[str, ...] = ()  # conversions worth telling, each a sentence; an answer using the column repeats them
    doubt: str | None = None  # a guess that the file could not settle, and the option that does; answers turn unsure
    parts: tuple[Part, ...] = ()  # the first is what the column sorts, compares and sums by

    @property
    def is_number(self) -> bool:
        return self.type in ("integer", "decimal")

    @property
    def is_date(self) -> bool:
        return self.type in ("date", "timestamp")


@dataclass(frozen=True)
class ForeignKey:
    columns: tuple[str, ...]
    table: str
    references: tuple[str, ...]


@dataclass(frozen=True)
class ColumnProfile:
    non_null: int
    distinct: int  # exact on small tables, an estimate on large ones
    minimum: Any
    maximum: Any
    common: tuple[Any, ...]  # up to COMMON_VALUES values, commonest first, ties in a fixed order


COMMON_VALUES = 24


@dataclass(eq=False)
class Table:
    name: str
    columns: list[Column]
    row_count: int
    engine: Engine = field(repr=False)
    source: str = ""  # the file, and the sheet if any
    caption: str | None = None
    notes: list[str] = field(default_factory=list)  # about the rows (totals set apart, say); answers repeat them
    primary_key: tuple[str, ...] = ()
    foreign_keys: list[ForeignKey] = field(default_factory=list)
    ordered: bool = True  # rows keep the source's order, which queries reach as `rowid`, counting from 0
    derived_from: str | None = None  # names the main table, on a side one: its totals, one of its sheets, a nested list
    remarks: list[str] = field(default_factory=list)  # for `describe` alone: footnotes, the encoding, and the like

    @property
    def sql_name(self) -> str:
        return quote_name(self.name)

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name.lower() == name.lower()), None)

    @cached_property
    def profile(self) -> dict[str, ColumnProfile]:
        from tablellm.tables.profile import profile_table

        return profile_table(self)
