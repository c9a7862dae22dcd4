"""A stretch of a question that code has tied to the data."""

import re
from dataclasses import dataclass, replace
from typing import Literal, Protocol

from tablellm.grounding.words import stems
from tablellm.tables.table import ColumnProfile, ColumnType, Table

_AMOUNTS = frozenset(stems("revenue sales amount total quantity qty units profit cost spend income orders hours value"))
_LABELS = {"id", "year", "season", "code", "number", "num", "no", "class", "category", "key", "zip"}
_RATES = frozenset(stems("per rate average avg pct percentage ratio"))

# Of a named column: what is asked about; sorted, ranked or grouped by; counted; only the name of a filter or a table;
# or a yes-or-no column whose no rows are meant.
Role = Literal["subject", "sorted", "ranked", "grouped", "counted", "tested", "owner", "lacking"]


@dataclass(frozen=True, eq=False)
class Field:
    """A column, or a part of a compound one, as prompts name it."""

    table: Table
    name: str
    alias: str
    type: ColumnType
    part_of: str | None = None

    @property
    def is_number(self) -> bool:
        return self.type in ("integer", "decimal")

    @property
    def is_date(self) -> bool:
        return self.type in ("date", "timestamp")

    @property
    def is_additive(self) -> bool:
        """Its name says that it adds up over rows, as revenue does and a price does not."""
        name = set(stems(self.alias))
        return self.is_number and bool(name & _AMOUNTS) and not name & _RATES and "unit_" not in self.alias

    @property
    def is_measure(self) -> bool:
        """A quantity, as against a number that only labels its row."""
        column = self.table.column(self.name)
        is_compound = (
            column and column.parts and column.parts[0].name.endswith(("_number", "_seconds", "_minutes", "_inches"))
        )
        is_key = self.name in self.table.primary_key or any(self.name in key.columns for key in self.table.foreign_keys)
        is_label = self.alias.rpartition("_")[2] in _LABELS or self.alias in ("month", "week", "quarter")
        return bool(self.is_number or is_compound) and not is_key and not is_label

    @property
    def is_quantity(self) -> bool:
        """A measure, even if its database stores it as text."""
        is_figures = self.type == "text" and self.holds_digits and self.alias.rpartition("_")[2] not in _LABELS
        return self.is_measure or is_figures

    @property
    def is_year(self) -> bool:
        return bool(self.values) and all(re.match(r"(1[6-9]|20)\d\d\b", str(value)) for value in self.values[:5])

    @property
    def holds_digits(self) -> bool:
        """Its cells are mostly digits, as a code's or a score's are."""
        letters = "".join(map(str, self.values[:5]))
        return 2 * sum(map(str.isdigit, letters)) >= len(letters) > 0

    @property
    def is_wordy(self) -> bool:
        column = self.table.column(self.name)
        is_dated = column and any(part.type == "date" for part in column.parts)
        return self.type == "text" and not (self.is_measure or self.holds_digits or is_dated)

    @property
    def is_unique(self) -> bool:
        return self.distinct > 0.9 * self.table.row_count

    @property
    def is_serial(self) -> bool:
        """It numbers the rows."""
        return self.is_unique and self.profile.minimum == 1 and self.profile.maximum == self.table.row_count

    @property
    def is_category(self) -> bool:
        """Each of its values stands for many rows."""
        return self.distinct * 3 <= self.table.row_count

    @property
    def values(self) -> tuple[object, ...]:
        return () if self.part_of else self.profile.common

    @property
    def distinct(self) -> int:
        return self.profile.distinct

    @property
    def profile(self) -> ColumnProfile:
        """A part has that of its column."""
        return self.table.profile[self.part_of or self.name]


class Span(Protocol):
    """A stretch of the question's characters."""

    @property
    def start(self) -> int: ...

    @property
    def end(self) -> int: ...


@dataclass(frozen=True)
class Mention:
    kind: Literal["column", "value", "date", "number"]
    start: int  # in the question's characters
    end: int
    fields: tuple[Field, ...] = ()  # where it could belong, likeliest first
    condition: str | None = None  # SQL with `{}` for the column
    literals: tuple[str, ...] = ()  # what a query that heeds it would hold
    sure: bool = True  # a query that leaves out a sure mention is doubtful
    role: Role | None = None
    functions: tuple[str, ...] = ()  # the aggregates that the words before it ask for

    def overlaps(self, other: Span) -> bool:
        return self.start < other.end and other.start < self.end

    def preferring(self, tables: list[Table]) -> "Mention":
        """Among columns of one name, put the one from the best table first."""
        aliases = [field.alias for field in self.fields]
        fields = sorted(self.fields, key=lambda field: (aliases.index(field.alias), tables.index(field.table)))
        return replace(self, fields=tuple(fields))

    def sql(self, qualifier: str = "") -> str:
        """The condition, on the likeliest field."""
        head, quote, tail = (self.condition or "").partition("'")  # a cell may hold braces too
        fields = self.fields if self.is_on_either_side else self.fields[:1]
        conditions = [head.replace("{}", qualifier + field.alias) + quote + tail for field in fields]
        return conditions[0] if len(conditions) == 1 else f"({' OR '.join(conditions)})"

    @property
    def is_needed(self) -> bool:
        """It is clear enough to join its table for."""
        is_kind = self.kind == "value" and self.fields[0].distinct <= 6 and self.fields[0].is_category
        return bool(self.fields) and (self.sure or is_kind or self.role in ("ranked", "subject", "sorted", "grouped"))

    @property
    def is_closed_period(self) -> bool:
        """As "in 2024" is, and "before 1960" is not."""
        return self.kind == "date" and not re.search("[<>]", self.sql())

    @property
    def is_negated(self) -> bool:
        return (self.condition or "").startswith(("{} !=", "{} NOT"))

    @property
    def is_on_either_side(self) -> bool:
        """The value is in columns such as team1 and team2, which hold one kind of thing."""
        kinds = {(field.table, re.sub(r"\d+$|home|away|_", "", field.alias)) for field in self.fields}
        return self.kind == "value" and not self.is_negated and len(self.fields) > 1 and len(kinds) == 1
