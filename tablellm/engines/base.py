"""What every engine offers: one guarded query in, rows out."""

from dataclasses import dataclass
from typing import Any, Protocol

Row = tuple[Any, ...]


@dataclass(frozen=True)
class Limits:
    seconds: float = 30.0
    memory: str = "4GB"  # past this, the engine spills to a private folder
    disk: str = "20GB"  # the most that it may spill


@dataclass(frozen=True)
class Result:
    columns: list[str]
    rows: list[Row]
    truncated: bool = False

    @classmethod
    def cut(cls, columns: list[str], rows: list[Row], max_rows: int | None) -> "Result":
        return cls(columns, rows[:max_rows], max_rows is not None and len(rows) > max_rows)

    @property
    def has_values(self) -> bool:
        return any(cell is not None for row in self.rows for cell in row)


class Engine(Protocol):
    dialect: str  # as sqlglot names it

    def query(self, sql: str, max_rows: int | None = None, seconds: float | None = None) -> Result:
        """Run one read-only query in DuckDB's SQL, or raise `QueryError`. `seconds` replaces the time limit."""

    def interrupt(self) -> None:
        """Stop every running query. Any thread may call this."""


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
