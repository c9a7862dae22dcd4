"""Answers that need no model."""

from dataclasses import replace
from typing import Any

from tablellm.answer import Answer
from tablellm.database import Database
from tablellm.errors import ModelUnavailable
from tablellm.models.base import Abilities, Model, Reply, Request
from tablellm.settings import Settings
from tablellm.sql.repair import expand
from tablellm.strategies.run import Attempt, Run, Turn
from tablellm.templates import Templates

OWN_QUERY = "Run my own query."


class _NoModel(Model):
    name = "none"

    @property
    def abilities(self) -> Abilities:
        return Abilities()

    def complete(self, request: Request) -> Reply:
        raise ModelUnavailable("This step has no model.")


def run_own(db: Database, query: str, settings: Settings, options: dict[str, Any]) -> Answer:
    """Exactly as the user wrote it. `options` serve any model calls in it."""
    result = db.sql(query, **options | {"max_rows": settings.max_rows})
    answer = _start(db, OWN_QUERY, settings).answer(Attempt(expand(query, db.tables), result))
    return replace(answer, written=query)


def run_written(db: Database, question: str, sql: str, settings: Settings, doubts: list[str] | None = None) -> Answer:
    """With the repairs that a model's query gets."""
    run = _start(db, question, settings)
    return replace(run.answer(run.execute(sql), doubts), written=sql, trace=run.trace)


def run_again(db: Database, turn: Turn, settings: Settings) -> Answer:
    doubts = [] if turn.sure else ["This answer was not sure when it was saved."]
    return replace(run_written(db, turn.question, turn.sql or "", settings, doubts), written=turn.written)


def explain(answer: Answer, question: str) -> Answer:
    """How an answer came about: its query in words, and the source rows as the result."""
    notes = [f'This is how "{answer.question}" was worked out. The data shows what happened, not its causes.']
    shown = answer.evidence or answer
    if answer.evidence:
        notes.append("These are the first source rows that the query used.")
    return Answer(
        question,
        answer.status,
        shown.columns,
        shown.rows,
        sql=answer.sql,
        reading=answer.reading,
        notes=notes + answer.notes,
    )


def _start(db: Database, question: str, settings: Settings) -> Run:
    return Run(db, question, _NoModel(), Templates(), settings, prompt_tokens=0)
