"""Ground a question together with what surrounds it: the turns before it."""

from dataclasses import dataclass, field, replace

from tablellm.grounding.schema import Grounding, ground
from tablellm.sql.names import plain_names
from tablellm.strategies.follow_ups.detect import is_follow_up
from tablellm.strategies.follow_ups.edits import edit_query
from tablellm.strategies.follow_ups.previous import Previous
from tablellm.strategies.run import Run


@dataclass(frozen=True)
class Understanding:
    question: str  # as the model is to read it
    grounding: Grounding
    previous: Previous | None = None  # the query that a small model builds on
    ready: str | None = None  # a query that needs no model
    doubts: list[str] = field(default_factory=list)


def understand(run: Run) -> Understanding:
    alone = Understanding(run.question, _ground(run, run.question))
    # A strong model reads the earlier turns and judges for itself.
    if not run.earlier or not run.model.abilities.small or not is_follow_up(alone.grounding):
        return alone
    last = run.earlier[-1]
    previous = Previous.of(last, run.db.tables)
    if previous is None:
        both = f"{last.question} {alone.question}"
        return Understanding(both, _ground(run, both))
    run.step("follow", f"Building on: {last.question}")
    # "Their names" are looked for in the tables under discussion first.
    near = ground({t.name: t for t in previous.tables}, alone.question, with_values=not run.settings.schema_only)
    near = replace(near, table_aliases=plain_names(list(run.db.tables)))
    ready = edit_query(previous, near) or edit_query(previous, alone.grounding)
    grounding = alone.grounding if set(previous.tables) <= set(alone.grounding.tables) else near
    doubts = [] if last.sure else ["It builds on an answer that was not sure."]
    return Understanding(alone.question, previous.carried_into(grounding), previous, ready, doubts)


def _ground(run: Run, question: str) -> Grounding:
    return ground(run.db.tables, question, with_values=not run.settings.schema_only)
