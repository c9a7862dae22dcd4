"""An answer as HTML, for notebooks."""

import html
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from tablellm.engines.base import Row
from tablellm.output.text import is_number, printable, show_cell

if TYPE_CHECKING:
    from tablellm.answer import Answer

_SHOWN_ROWS = 50
_COLOURS = {"answered": "#1a7f37", "unsure": "#9a6700", "unanswerable": "#9a6700", "error": "#cf222e"}


def escape(value: Any) -> str:
    return html.escape(printable(show_cell(value)))


def table_html(columns: Sequence[str], rows: Sequence[Row], marked: Collection[str] = ()) -> str:
    def cell(name: str, value: Any) -> str:
        text = f"<mark>{escape(value)}</mark>" if name.lower() in marked else escape(value)
        return f'<td style="text-align:{"right" if is_number(value) else "left"}">{text}</td>'

    head = "".join(f"<th>{escape(name)}</th>" for name in columns)
    body = "".join(f"<tr>{''.join(map(cell, columns, row))}</tr>" for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"


def answer_html(answer: "Answer") -> str:
    status = (answer.verdict or answer.status).replace("_", " ")
    parts = [f'<p><b style="color:{_COLOURS[answer.status]}">{status}</b> {escape(answer.reading)}</p>']
    if answer.rows:
        parts.append(table_html(answer.columns, answer.rows[:_SHOWN_ROWS]))
    if len(answer.rows) > _SHOWN_ROWS:
        parts.append(f"<p>... and {len(answer.rows) - _SHOWN_ROWS:,} more rows</p>")
    parts += [f"<p>Note: {escape(note)}</p>" for note in answer.notes]
    if answer.sql:
        parts.append(f'<pre style="white-space:pre-wrap">{escape(answer.sql)}</pre>')
    if answer.evidence and answer.evidence.rows:
        rows = table_html(answer.evidence.columns, answer.evidence.rows, named_columns(answer.sql))
        parts.append(f"<details open><summary>Evidence: the first source rows</summary>{rows}</details>")
    # The classes stop a notebook from reading "$5 to $9" as mathematics.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def named_columns(sql: str | None) -> set[str]:
    """In lower case."""
    from sqlglot import exp

    from tablellm.sql.parsing import parse

    tree = parse(sql or "")
    return {column.name.lower() for column in tree.find_all(exp.Column)} if tree else set()
