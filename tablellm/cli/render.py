"""Show results in a terminal. Cells and replies are text: never markup, never an escape sequence."""

import json
import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from tablellm.answer import Answer, to_json
from tablellm.engines.base import Row

SHOWN_ROWS = 50
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STATUS_STYLES = {"answered": "green", "unsure": "yellow", "unanswerable": "yellow", "error": "red"}


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def plain(text: str, style: str = "") -> Text:
    return Text(printable(text), style=style)


def console(stderr: bool = False) -> Console:
    terminal = Console(stderr=stderr, highlight=False)
    if not terminal.is_terminal:
        terminal.width = 10_000  # a pipe gets whole lines
    return terminal


def print_json(value: Any) -> None:
    line = json.dumps(to_json(value), ensure_ascii=False)
    print(_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", line), flush=True)


def show_cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.15g}" if abs(value) >= 1e9 else f"{value:.12g}"  # hides binary rounding noise
    if isinstance(value, Decimal):
        return f"{value:f}"
    return "" if value is None else str(value)


def print_rows(columns: Sequence[str], rows: Sequence[Row]) -> None:
    """A terminal gets the first rows and a count of the rest; a pipe gets them all."""
    out = console()
    shown = rows[:SHOWN_ROWS] if out.is_terminal else rows
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(columns):
        is_number = all(isinstance(row[index], int | float | Decimal | None) for row in shown)
        table.add_column(plain(name), justify="right" if is_number else "left", overflow="fold")
    for row in shown:
        table.add_row(*(plain(show_cell(cell)) for cell in row))
    out.print(table)
    if len(shown) < len(rows):
        out.print(plain(f"... and {len(rows) - len(shown):,} more rows; --json or a pipe gets them all.", "dim"))


def print_answer(answer: Answer) -> None:
    out = console()
    if answer.rows:
        print_rows(answer.columns, answer.rows)
        out.print()
    if answer.verdict and answer.evidence and answer.evidence.rows:
        out.print(plain("Evidence:", "dim"))
        print_rows(answer.evidence.columns, answer.evidence.rows)
        out.print()
    lines = [("Status", answer.status), ("Reading", answer.reading), ("SQL", answer.sql)]
    if answer.verdict:
        lines[0] = ("Verdict", answer.verdict.replace("_", " "))
    for label, text in [*lines, *(("Note", note) for note in answer.notes)]:
        if text:
            style = _STATUS_STYLES[answer.status] if label == lines[0][0] else ""
            out.print(Text.assemble((f"{label}: ", "dim"), plain(text, style)), soft_wrap=True)
