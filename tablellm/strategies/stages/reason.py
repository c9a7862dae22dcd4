"""Have the model read cells, reason, and give the answer or the verdict in its own words."""

import re
from collections.abc import Sequence
from typing import Any

from tablellm.answer import Answer
from tablellm.grounding.excerpt import Excerpt
from tablellm.grounding.layouts import lay_out
from tablellm.strategies.run import EVIDENCE_ROWS, Run, Task
from tablellm.strategies.stages.prompt import fit, needs_cells
from tablellm.strategies.stages.replies import as_number, as_truth, bare, is_unknown, labelled
from tablellm.strategies.stages.verdict import with_verdict
from tablellm.strategies.stages.vote import poll, same_values, show_values
from tablellm.tables.table import Table

_ANSWERS = {"ask": r"[^\n ] [^\n]{0,120}", "verify": '("true" | "false" | "unknown")'}
_BARE_REPLY_WORDS = 4


def reason(
    run: Run, table: Table, excerpt: Excerpt, task: Task = "ask", facts: Sequence[str] = (), stage: str = "reason"
) -> Answer:
    """Answer from an excerpt of `table` and from `facts` about it. Whatever the model could not see is a doubt."""
    needs_cells(run, "This strategy")
    prompt = fit(run, stage, "reason", task, excerpt.shrinking(run.question), facts=facts)
    shown = prompt.shown
    opening = lay_out(shown.pick(rows=list(shown.rows)[:EVIDENCE_ROWS]), "marked-rows")
    run.step(stage, f"reading {len(shown.rows)} row(s), among them:\n{opening}", rows=sorted(shown.rows))
    grammar = rf'root ::= [^\n]{{10,240}} "\nAnswer: " {_ANSWERS[task]}'
    read = _read_answer if task == "ask" else _read_verdict
    tally = poll(run, stage, prompt.messages, read, key=same_values, label=_label, grammar=grammar)
    rows = tally.winner
    run.step(stage, "no reply held an answer" if rows is None else f"answer: {_label(rows)}", fallback=rows is None)

    doubts = [*_unseen(run, table, shown), *tally.doubts]
    answer = Answer(run.question, "unsure", evidence=shown.closest_rows(run.question, EVIDENCE_ROWS))
    if rows:
        answer.status, answer.columns, answer.rows = "unsure" if doubts else "answered", ["answer"], rows
        note = "The model gave this answer from reading the table; no query computed it."
    elif rows is None:
        note = "The model gave no usable answer."
    else:
        answer.status = "unsure" if doubts else "unanswerable"
        note = "The model found no answer in the table."
    answer.notes = [*doubts, note, *(f"Computed: {fact}" for fact in facts), *table.notes]
    return with_verdict(answer, rows[0][0] if rows else None) if task == "verify" else answer


def _unseen(run: Run, table: Table, shown: Excerpt) -> list[str]:
    doubts = [f"The table was cut; the model did not see {', '.join(shown.cuts)}."] if shown.cuts else []
    if sum(other.derived_from is None for other in run.db.tables.values()) > 1:
        doubts.append(f"This strategy reads one table, and read only {table.name}.")
    in_view = (column for column in table.columns if any(name.startswith(column.name) for name in shown.header))
    return [*doubts, *(column.doubt for column in in_view if column.doubt)]


def _answer_text(reply: str) -> str:
    if (text := labelled(reply, "answer|verdict")) is not None:
        return bare(text)
    if found := re.findall(r"\b(?:answer|claim|verdict) is:?\s*(.+)", reply, re.I):
        return bare(found[-1])
    return bare(reply) if len(reply.split()) <= _BARE_REPLY_WORDS else ""


def _read_answer(reply: str) -> list[tuple[Any, ...]] | None:
    """One row an item; no rows where the model says that it cannot tell."""
    text = _answer_text(reply)
    if is_unknown(text):
        return []
    items = [bare(item).replace("\\|", "|") for item in re.split(r"(?<!\\)\|", text)]
    return [(item if (number := as_number(item)) is None else number,) for item in items if item] or None


def _read_verdict(reply: str) -> list[tuple[Any, ...]] | None:
    text = _answer_text(reply)
    if is_unknown(text):
        return []
    return None if (truth := as_truth(text)) is None else [(truth,)]


def _label(rows: list[tuple[Any, ...]]) -> str:
    return show_values(rows) or "unknown"
