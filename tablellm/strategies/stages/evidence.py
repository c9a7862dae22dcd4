"""Choose the cells that a model reads: by cutting the table, or by having it vote on columns and rows."""

import re
from collections.abc import Iterator

from tablellm.grounding.excerpt import Excerpt, first_rows, snapshot
from tablellm.grounding.schema import ground
from tablellm.models.base import Message
from tablellm.sql.names import words
from tablellm.strategies.run import Run
from tablellm.strategies.stages.grammars import one_of
from tablellm.strategies.stages.options import options
from tablellm.strategies.stages.prompt import fit, needs_cells
from tablellm.strategies.stages.replies import labelled
from tablellm.strategies.stages.vote import Tally, poll
from tablellm.tables.table import Table

LONG_CELL_WORDS = 100
_WORDS_TO_CHOOSE_BY = 12
_LEAST_TOKENS_A_ROW = 4
_ROWS_GRAMMAR = 'root ::= "Rows: " ("all" | "none" | number (", " number){0,29})\nnumber ::= [1-9] [0-9]{0,8}'


def main_table(run: Run) -> Table:
    """The table that suits the question best, for the strategies that read only one."""
    needs_cells(run, "This strategy")
    table = ground(run.db.tables, run.question, with_values=True).tables[0]
    run.chose([table])
    return table


def truncate(run: Run, table: Table) -> Excerpt:
    chosen = options(run, "truncate")
    if chosen["mode"] == "budget":  # the stage that shows it cuts it to fit
        return snapshot(table, run.question, run.prompt_tokens // _LEAST_TOKENS_A_ROW).clip(LONG_CELL_WORDS)
    return first_rows(table, chosen["rows"]).cut(columns=chosen["columns"]).clip(chosen["words"])


def sub_table(run: Run, table: Table) -> Excerpt:
    """DATER's evidence decomposition."""
    chosen = options(run, "rows")
    excerpt = snapshot(table, run.question, chosen["chunk_rows"] * chosen["chunks"])
    return choose_rows(run, choose_columns(run, excerpt)).clip(LONG_CELL_WORDS)


def glance(run: Run, stage: str, excerpt: Excerpt) -> Iterator[Excerpt]:
    """A few short rows, for a stage that needs only to see what the columns hold."""
    return excerpt.cut(options(run, stage)["rows"]).clip(_WORDS_TO_CHOOSE_BY).shrinking(run.question)


def choose_columns(run: Run, excerpt: Excerpt) -> Excerpt:
    prompt = fit(run, "columns", "columns", "ask", glance(run, "columns", excerpt))
    excerpt = excerpt.cut(columns=len(prompt.shown.header), question=run.question)
    tally = poll(
        run,
        "columns",
        prompt.messages,
        lambda reply: named_in(labelled(reply, "columns?") or reply, excerpt.header) or None,
        label=lambda choice: ", ".join(excerpt.header[index] for index in choice),
        grammar=f'root ::= "Columns: " name (" | " name){{0,5}}\nname ::= {one_of(excerpt.header)}',
    )
    kept = excerpt.pick(columns=_union(run, "columns", tally) or None)
    summary = f"kept {', '.join(kept.header)}" if tally.candidates else "no usable reply; kept every column"
    run.step("columns", summary, fallback=not tally.candidates, columns=kept.header)
    return kept


def named_in(text: str, names: list[str]) -> list[int]:
    """The positions of the names that the text holds. A name found only inside a longer one does not count."""
    rest = f" {'  '.join(words(text))} "
    items = {item.strip() for item in re.split(r"[|,]", text)}
    found = {index for index, name in enumerate(names) if name in items}
    for index in sorted(range(len(names)), key=lambda index: (index not in found, -len(words(names[index])))):
        if (name := f" {'  '.join(words(names[index]))} ").strip() and name in rest:
            found.add(index)
            rest = rest.replace(name, " | ")
    return sorted(found)


def choose_rows(run: Run, excerpt: Excerpt) -> Excerpt:
    """Vote on rows, a chunk at a time. Rows that no chunk had room for count as cut."""
    chosen = options(run, "rows")
    unread = excerpt.clip(_WORDS_TO_CHOOSE_BY)
    kept: set[int] = set()
    for _ in range(chosen["chunks"]):
        if not unread.rows:
            break
        chunks = unread.cut(chosen["chunk_rows"]).shrinking(run.question)
        prompt = fit(run, "rows", "rows", "ask", chunks)
        kept |= _choose_in_chunk(run, prompt.messages, set(prompt.shown.rows))
        unread = unread.pick(rows=unread.rows.keys() - prompt.shown.rows.keys())
    read = excerpt.cut(len(excerpt.rows) - len(unread.rows))
    summary = f"kept {len(kept)} of {len(read.rows)} rows: {_listed(sorted(kept))}"
    run.step("rows", summary if kept else "no row was chosen; kept them all", fallback=not kept, rows=sorted(kept))
    return read.pick(rows=kept or None)


def _choose_in_chunk(run: Run, messages: tuple[Message, ...], numbers: set[int]) -> set[int]:
    tally = poll(run, "rows", messages, lambda reply: _read_rows(reply, numbers), label=_listed, grammar=_ROWS_GRAMMAR)
    if not tally.candidates:
        run.step("rows", f"no usable reply; kept all {len(numbers)} rows of this chunk", fallback=True)
        return numbers
    return _union(run, "rows", tally)


def _read_rows(reply: str, numbers: set[int]) -> list[int] | None:
    text = labelled(reply, "rows?") or reply
    ranges = [
        (int(low), int(high or low)) for low, high in re.findall(r"(\d{1,12})(?:\s*(?:-|–|to)\s*(\d{1,12}))?", text)
    ]
    if re.match(r"\W*(all|every)\b", text, re.I):
        return sorted(numbers)
    if re.match(r"\W*none\b", text, re.I):
        return []
    return sorted(number for number in numbers if any(low <= number <= high for low, high in ranges)) or None


def _union(run: Run, stage: str, tally: Tally[list[int]]) -> set[int]:
    return {item for candidate in tally.ranked[: options(run, stage)["keep"]] for item in candidate.choice}


def _listed(numbers: list[int]) -> str:
    return ", ".join(map(str, numbers[:20])) + (", ..." if len(numbers) > 20 else "") or "none"
