"""Show results in a terminal. Cells and replies are text: never markup, never an escape sequence."""

import datetime
import json
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

from tablellm.answer import Answer, to_json
from tablellm.engines.base import Row
from tablellm.models.base import Usage
from tablellm.output.html import named_columns
from tablellm.output.text import CONTROL
from tablellm.output.text import printable as printable
from tablellm.output.text import show_cell as show_cell
from tablellm.sql.describe import with_part_names

SHOWN_ROWS = 50
_GAP, _LONGEST_WORD = 3, 10
_REST = "--json or a pipe"
_STATUS_STYLES = {"answered": "green", "unsure": "yellow", "unanswerable": "yellow", "error": "red"}


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style=style)


def console(stderr: bool = False) -> Console:
    terminal = Console(stderr=stderr, highlight=False)
    if not terminal.is_terminal:
        terminal.width = 10_000  # a pipe gets whole lines
    return terminal


def print_json(value: Any) -> None:
    line = json.dumps(to_json(value), ensure_ascii=False)
    print(CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", line), flush=True)


def print_rows(columns: Sequence[str], rows: Sequence[Row], rest: str = _REST, sql: str | None = None) -> None:
    """A terminal gets the first rows and a count of the rest; a pipe gets them all."""
    out = console()
    if not out.is_terminal and len(rows) > SHOWN_ROWS:
        _pipe_rows(out, columns, rows)
        return
    shown = rows[:SHOWN_ROWS]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    widths = _fitting(columns, shown, out.width, sql) if out.is_terminal else dict.fromkeys(range(len(columns)))
    for index, least in widths.items():
        justify: JustifyMethod = "right" if _holds_numbers(shown, index) else "left"
        table.add_column(plain(columns[index]), justify=justify, overflow="fold", min_width=least)
    for row in shown:
        table.add_row(*(plain(show_cell(row[index])) for index in widths))
    out.print(table)
    left_out = {"rows": len(rows) - len(shown), "columns": len(columns) - len(table.columns)}
    if more := " and ".join(f"{count:,} more {kind}" for kind, count in left_out.items() if count):
        out.print(plain(f"... and {more}; {rest} gets them all.", "dim"))


def _holds_numbers(rows: Sequence[Row], index: int) -> bool:
    return all(isinstance(row[index], int | float | Decimal | None) for row in rows)


def _pipe_rows(out: Console, columns: Sequence[str], rows: Sequence[Row]) -> None:
    """The same layout, a line a row. Rich takes a second for every 15,000 cells."""
    padded = []
    for index, name in enumerate(columns):
        texts = [printable(show_cell(cell)).replace("\n", "\\n") for cell in (name, *(row[index] for row in rows))]
        sizes = [len(text) if text.isascii() else cell_len(text) for text in texts]
        width, pad = max(sizes), str.rjust if _holds_numbers(rows, index) else str.ljust
        padded.append([pad(text, width + len(text) - size) for text, size in zip(texts, sizes, strict=True)])
    header, *lines = map((" " * _GAP).join, zip(*padded, strict=True))
    rule = ("-" if out.options.ascii_only else "─") * cell_len(header)
    print(header, rule, *lines, sep="\n", file=out.file)


def _fitting(columns: Sequence[str], rows: Sequence[Row], room: int, sql: str | None) -> dict[int, Any]:
    """The least width of each column that there is room for. Those that the query names get room first."""
    named = named_columns(sql) if sql else set()
    widths: dict[int, int] = {}
    for index in sorted(range(len(columns)), key=lambda index: columns[index].lower() not in named):
        least = _least_width(columns[index], [row[index] for row in rows])
        if least <= room or not widths:
            widths[index] = least
            room -= least + _GAP
    return dict(sorted(widths.items()))


def _least_width(name: str, cells: Sequence[Any]) -> int:
    """Text may wrap, but a number or a date that is broken across lines misleads."""
    words = [word for text in (name, *cells) if isinstance(text, str) for word in text.split()]
    whole = [len(show_cell(cell)) for cell in cells if isinstance(cell, int | float | Decimal | datetime.date)]
    return max([min(max(map(len, words), default=1), _LONGEST_WORD), *whole])


def print_usage(usage: Usage) -> None:
    if usage.calls:
        replayed = f" ({usage.replayed_calls:,} replayed from the cache)" if usage.replayed_calls else ""
        tokens = f"{usage.prompt_tokens:,} prompt and {usage.completion_tokens:,} completion tokens"
        cost = f", cost {usage.cost:.4f}" if usage.cost else ""
        console(stderr=True).print(plain(f"{usage.calls:,} call(s){replayed}, {tokens}{cost}", "dim"))


def print_answer(answer: Answer, rest: str = _REST) -> None:
    out = console()
    if answer.rows:
        print_rows(answer.columns, answer.rows, rest, answer.sql)
        out.print()
    if answer.verdict and answer.evidence and answer.evidence.rows:
        out.print(plain("Evidence:", "dim"))
        print_rows(answer.evidence.columns, answer.evidence.rows, "a wider window", answer.sql)
        out.print()
    lines = [("Status", answer.status), ("Reading", answer.reading), ("SQL", with_part_names(answer.sql or ""))]
    if answer.verdict:
        lines[0] = ("Verdict", answer.verdict.replace("_", " "))
    if answer.confidence is not None:
        lines.insert(1, ("Confidence", f"{answer.confidence:.0%}"))
    for label, text in [*lines, *(("Note", note) for note in answer.notes)]:
        if text:
            style = _STATUS_STYLES[answer.status] if label == lines[0][0] else ""
            out.print(Text.assemble((f"{label}: ", "dim"), plain(text, style)), soft_wrap=label == "SQL")
