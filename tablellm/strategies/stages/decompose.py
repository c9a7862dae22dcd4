"""Split a question into statements with masked values, and fill each mask by SQL."""

import re
from collections.abc import Sequence

from tablellm.grounding.excerpt import Excerpt
from tablellm.strategies.run import Run, Task
from tablellm.strategies.stages.evidence import glance
from tablellm.strategies.stages.options import options
from tablellm.strategies.stages.prompt import fit, needs_cells
from tablellm.strategies.stages.queries import Schema, vote_on_queries
from tablellm.strategies.stages.vote import poll, show_values

MASK = "{...}"
_ANY_MASK = re.compile(r"\{[.… ?]*\}|\[(?:mask|\?|\.\.\.)\]|<mask>|_{3,}", re.I)
_LIST_MARK = re.compile(r"^\s*(?:[-*•]|\d+[.)]|(?:sub-?question|statement) ?\d*:)\s+", re.I)
_GRAMMAR = r"""root ::= line ("\n" line)?
line ::= [^\n{?]{5,140} ("{...}" [^\n{]{0,60} | "?")"""
_MOST_MASKS = 3
_FILLED_ROWS = 20
_FILLED_LETTERS = 600


def decompose(run: Run, excerpt: Excerpt, task: Task = "ask") -> list[str]:
    needs_cells(run, "This strategy")
    prompt = fit(run, "decompose", "decompose", task, glance(run, "decompose", excerpt))
    tally = poll(run, "decompose", prompt.messages, _read_statements, label=" ".join, grammar=_GRAMMAR)
    statements = (tally.winner or [])[: options(run, "decompose")["most"]]
    summary = " / ".join(statements) or "no usable reply; going on without sub-questions"
    run.step("decompose", summary, fallback=not statements, statements=statements)
    return statements


def _read_statements(reply: str) -> list[str] | None:
    lines = (_ANY_MASK.sub(MASK, _LIST_MARK.sub("", line)).strip() for line in reply.splitlines())
    masked = (f"{line} {MASK}" if line.endswith("?") and MASK not in line else line for line in lines)
    return list(dict.fromkeys(line for line in masked if 1 <= line.count(MASK) <= _MOST_MASKS)) or None


def backfill(run: Run, statements: Sequence[str]) -> list[str]:
    """The statements with each mask filled from the whole data. One that cannot be filled is dropped."""
    needs_cells(run, "Backfilling")
    return [fact for statement in statements if (fact := _fill(run, statement))]


def _fill(run: Run, statement: str) -> str | None:
    filled, *rest = statement.split(MASK)
    for index, after in enumerate(rest):
        one_mask = filled + MASK + "something".join(rest[index:])
        schema = Schema(run, one_mask)
        prompt = fit(run, "backfill", "backfill", "ask", schema.texts(), question=one_mask, hints=schema.hints)
        query = vote_on_queries(run, "backfill", prompt.messages, schema.grammar())
        if not query.rows:
            run.step("backfill", f"found no value; dropped: {statement}")
            return None
        filled += _in_words(query.rows) + after
    run.step("backfill", f"filled: {filled}", statement=statement, filled=filled)
    return filled


def _in_words(rows: Sequence[Sequence[object]]) -> str:
    text = show_values(rows[:_FILLED_ROWS])
    is_whole = len(rows) <= _FILLED_ROWS and len(text) <= _FILLED_LETTERS
    return text if is_whole else f"{text[:_FILLED_LETTERS]} (and more)"
