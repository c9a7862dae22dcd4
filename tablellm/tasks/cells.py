"""One table's cells, in memory, as the tasks read them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from tablellm.api import as_database
from tablellm.engines.base import Row, quote_name, quote_text
from tablellm.errors import InputError
from tablellm.output.text import show_cell
from tablellm.tables.table import Table

MAX_CELLS = 2_000_000
_PROMPT_COLUMNS, _PROMPT_LETTERS = 12, 100


@dataclass
class Cells:
    table: Table
    rows: list[Row]

    @cached_property
    def names(self) -> list[str]:
        return [column.name for column in self.table.columns]

    @cached_property
    def texts(self) -> list[list[str]]:
        """By column. An empty cell is the empty text."""
        return [[show_cell(row[index]).strip() for row in self.rows] for index in range(len(self.table.columns))]

    @property
    def notes(self) -> list[str]:
        """How the table differs from its file."""
        columns = self.table.columns
        return [*self.table.notes, *(note for each in columns for note in (each.doubt, *each.notes) if note)]

    def positions(self, names: str | Sequence[str]) -> list[int]:
        found = []
        for name in [names] if isinstance(names, str) else names:
            if (column := self.table.column(str(name))) is None:
                raise InputError(f"{self.table.name} has no column {name!r}. It has: {', '.join(self.names)}.")
            found.append(self.table.columns.index(column))
        return list(dict.fromkeys(found))

    def is_unique(self, column: int) -> bool:
        """Over the whole table, of which these rows may be a sample."""
        return bool(self._aggregate(f"count(DISTINCT {quote_name(self.names[column])}) = count(*)"))

    def holds(self, column: int, text: str) -> bool:
        """Over the whole table, in any letter case."""
        cell = f"lower(CAST({quote_name(self.names[column])} AS VARCHAR))"
        return bool(self._aggregate(f"bool_or({cell} = lower({quote_text(text)}))"))

    def _aggregate(self, expression: str) -> Any:
        return self.table.engine.query(f"SELECT {expression} FROM {self.table.sql_name}").rows[0][0]

    def in_words(self, row: int, columns: Iterable[int]) -> str:
        """A row for a prompt."""
        shown = [column for column in columns if self.texts[column][row]][:_PROMPT_COLUMNS]
        return "; ".join(f"{self.table.columns[column].name}: {clip(self.texts[column][row])}" for column in shown)


def clip(text: str, letters: int = _PROMPT_LETTERS) -> str:
    return " ".join(text.split())[:letters]


def read_cells(source: Any, sample: int | None = None) -> Cells:
    """All the rows of a source that holds one table; or at most `sample` of them, whatever its size."""
    table = source if isinstance(source, Table) else _only_table(source)
    if sample is None and table.row_count * len(table.columns) > MAX_CELLS:
        raise InputError(
            f"{table.name} has {table.row_count * len(table.columns):,} cells, and this task holds at most "
            f"{MAX_CELLS:,}. Select the rows and columns that matter first."
        )
    names = ", ".join(quote_name(column.name) for column in table.columns)
    spread = sample and table.ordered and table.row_count > sample
    where = f" WHERE hash(rowid) % {table.row_count} < {sample}" if spread else ""
    rows = table.engine.query(f"SELECT {names} FROM {table.sql_name}{where}", sample).rows
    return Cells(table, rows)


def _only_table(source: Any) -> Table:
    tables = [table for table in as_database(source).tables.values() if not table.derived_from]
    if len(tables) != 1:
        names = ", ".join(table.name for table in tables[:20])
        raise InputError(f"This task takes one table, not {names}. Give --table NAME, or db.tables[NAME] in Python.")
    return tables[0]
