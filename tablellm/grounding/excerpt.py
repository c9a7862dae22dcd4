"""The part of a table that goes into a prompt, and an account of what was left out."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

from tablellm.engines.base import Result, quote_name, quote_text
from tablellm.sql.names import words
from tablellm.tables.table import Table

_LETTERS_A_WORD = 20  # so that text without spaces is clipped too
_MOST_SEARCH_WORDS = 16
_SHRINK = 0.8


@dataclass(frozen=True)
class Excerpt:
    caption: str
    header: list[str]
    types: list[str]
    rows: dict[int, list[str]]  # by their number in the table, from 1; the last are the first to be cut
    missing_rows: int = 0
    missing_columns: int = 0
    clipped: bool = False

    @property
    def cuts(self) -> list[str]:
        """What was left out for want of room. Rows and columns that `pick` found irrelevant do not count."""
        counts = {"row(s)": self.missing_rows, "column(s)": self.missing_columns}
        cuts = [f"{count:,} {what}" for what, count in counts.items() if count]
        return [*cuts, "the ends of long cells"] if self.clipped else cuts

    def pick(self, rows: Collection[int] | None = None, columns: Collection[int] | None = None) -> Self:
        """Keep some rows, by number, and some columns, by position from 0."""
        kept = range(len(self.header)) if columns is None else sorted(columns)
        return replace(
            self,
            header=[self.header[index] for index in kept],
            types=[self.types[index] for index in kept],
            rows={n: [row[index] for index in kept] for n, row in self.rows.items() if rows is None or n in rows},
        )

    def cut(self, rows: int | None = None, columns: int | None = None, question: str = "") -> Self:
        """Keep the first rows and columns; a column that `question` names goes before the others."""
        asked = set(words(question))
        ranked = sorted(range(len(self.header)), key=lambda index: asked.isdisjoint(words(self.header[index])))
        kept = self.pick(set(list(self.rows)[:rows]), ranked[:columns])
        return replace(
            kept,
            missing_rows=self.missing_rows + len(self.rows) - len(kept.rows),
            missing_columns=self.missing_columns + len(self.header) - len(kept.header),
        )

    def clip(self, most_words: int) -> Self:
        rows = {number: [_clip(cell, most_words) for cell in row] for number, row in self.rows.items()}
        return replace(self, rows=rows, clipped=self.clipped or rows != self.rows)

    def shrinking(self, question: str) -> Iterator[Self]:
        """This excerpt, then ever smaller ones, down to one cell."""
        excerpt = self
        yield excerpt
        while max(rows := len(excerpt.rows), columns := len(excerpt.header)) > 1:
            if rows >= columns:
                excerpt = excerpt.cut(rows=int(rows * _SHRINK))
            else:
                excerpt = excerpt.cut(columns=int(columns * _SHRINK), question=question)
            yield excerpt

    def closest_rows(self, question: str, count: int) -> Result:
        """The rows that share most words with the question, as evidence for an answer that no query gave."""
        asked = set(words(question))
        ranked = sorted(self.rows.values(), key=lambda row: -len(asked.intersection(words(" ".join(row)))))
        return Result(self.header, [tuple(row) for row in ranked[:count]], truncated=len(ranked) > count)


def first_rows(table: Table, count: int) -> Excerpt:
    return _fetch(table, count, score=None)


def snapshot(table: Table, question: str, count: int) -> Excerpt:
    """A content snapshot: the rows that match the question best, where a rare word counts for more."""
    terms = sorted(set(re.findall(r"\d+|[^\W\d_]{2,}", question.lower())), key=lambda term: (-len(term), term))
    if not terms or table.row_count <= 1:
        return first_rows(table, count)
    text = f"lower(concat_ws(' ', {', '.join(_as_text(table))}))"
    tests = [_holds(text, term) for term in terms[:_MOST_SEARCH_WORDS]]
    counting = ", ".join(f"count_if({test})" for test in tests)
    [counts] = table.engine.query(f"SELECT {counting} FROM {table.sql_name}").rows
    weighted = [
        f"({test})::INTEGER * {math.log(table.row_count / found):.3f}"
        for test, found in zip(tests, counts, strict=True)
        if found
    ]
    return _fetch(table, count, " + ".join(weighted))


def _holds(text: str, term: str) -> str:
    """SQL for whether the text has this number, or a word that starts so. The cheap test spares most rows the other."""
    pattern = rf"(^|\D){term}($|\D)" if term.isdigit() else rf"(^|\PL){term}"
    return f"contains({text}, {quote_text(term)}) AND regexp_matches({text}, {quote_text(pattern)})"


def _as_text(table: Table) -> list[str]:
    return [f"{table.sql_name}.{quote_name(column.name)}::VARCHAR" for column in table.columns]


def _fetch(table: Table, count: int, score: str | None) -> Excerpt:
    # A column of the user's named rowid hides the engine's.
    number = "rowid + 1" if table.ordered and not table.column("rowid") else "row_number() OVER ()"
    order = f"ORDER BY {score} DESC, 1" if score else ""
    query = f"SELECT {number}, {', '.join(_as_text(table))} FROM {table.sql_name} {order} LIMIT {count}"
    rows = {number: _tidy(cells) for number, *cells in table.engine.query(query).rows}
    header = [
        f"{column.name} ({column.unit})" if column.unit and column.unit not in column.name else column.name
        for column in table.columns
    ]
    [caption] = _tidy([table.caption or table.name])
    return Excerpt(caption, _tidy(header), [column.type for column in table.columns], rows, table.row_count - len(rows))


def from_result(result: Result) -> Excerpt:
    rows = {number: _tidy(row) for number, row in enumerate(result.rows, 1)}
    return Excerpt("result", _tidy(result.columns), ["text"] * len(result.columns), rows)


def _tidy(cells: Sequence[object]) -> list[str]:
    """Each on one line, so that no cell can pass for a row."""
    return ["" if cell is None else " ".join(str(cell).split()) for cell in cells]


def _clip(cell: str, most_words: int) -> str:
    kept = " ".join(cell.split(" ")[:most_words])[: most_words * _LETTERS_A_WORD]
    return cell if kept == cell else f"{kept}..."
